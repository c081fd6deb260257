import re
import shutil

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from llp._utils.paths import ROOT
from llp.cli import main, site
from llp.cli.reproduce import minutes_left

EXPERIMENT = """
from dataclasses import replace
from llp.experiments import Run
from llp.experiments.record import recorded_fits
from llp.experiments.studies import toy

drifted = replace(toy.EXPERIMENT, trials=toy.EXPERIMENT.trials[:1], name="drifted")
recorded_fits()[drifted.fits()[1].id]["n_correct"] = 100
Run(RECOMPUTE, OUT).trials(drifted)
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    folder = tmp_path / "course"
    folder.mkdir()
    for name, code in {"01_fine": "1 + 1", "02_broken": "1 / 0", "03_drifted": EXPERIMENT}.items():
        parameters = new_code_cell("RECOMPUTE = False\nOUT = None", metadata={"tags": ["parameters"]})
        notebook = new_notebook(
            cells=[new_markdown_cell(f"# {name}\n\nWhy?"), parameters, new_code_cell(code)]
        )
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, folder / f"{name}.ipynb")
    for module in ("reproduce", "site"):
        monkeypatch.setattr(f"llp.cli.{module}.NOTEBOOKS", folder)
    monkeypatch.setattr("llp.cli.reproduce.write_site", lambda *_: [])  # test_site.py builds one
    monkeypatch.chdir(tmp_path)
    return tmp_path / "build"


def test_a_failing_notebook_costs_only_itself_and_drift_is_reported(course, capsys):
    assert main(["reproduce"]) == 1
    summary, progress = capsys.readouterr()
    assert re.search(r"drifted: 2/2 .* about \d+ min left in all", progress)
    assert "ZeroDivisionError" in summary
    assert "DIFFERS from the record" in summary
    assert summary.endswith("FAILED: 02_broken\n")
    kept = sorted(path.name for path in (course / "notebooks").iterdir())
    assert kept == ["01_fine.ipynb", "02_broken.failed.ipynb", "03_drifted.ipynb"]
    assert pd.read_csv(course / "results" / "drifted.csv").n_correct[1] == 194


def test_the_time_left_follows_the_pace_so_far():
    assert minutes_left([540, 600, 60], [], 0) == 20
    assert minutes_left([540, 600, 60], [1140], 120) == 20  # this machine is half as fast
    assert minutes_left([540, 600, 60], [1140], 9999) == 3


def test_strict_fails_on_drift(course, capsys):
    assert main(["reproduce", "3", "--strict"]) == 1
    assert capsys.readouterr().out.endswith("FAILED: 03_drifted\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["42"], "no notebook '42'; choose from"),
        (["--out", str(ROOT / "LICENSE" / "below")], "cannot write to"),
        (["--out", str(ROOT)], "overwrite the project's own notebooks"),
    ],
)
def test_a_wrong_request_gets_one_line(arguments, message, capsys):
    assert main(["reproduce", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_failing_site_loses_neither_results_nor_summary(course, capsys, monkeypatch, tmp_path):
    source = shutil.copytree(site._SOURCE, tmp_path / "source")
    (source / "conf.py").write_text("raise RuntimeError('no theme')")
    monkeypatch.setattr(site, "_SOURCE", source)
    monkeypatch.setattr("llp.cli.reproduce.write_site", site.write_site)
    (course / "html").mkdir(parents=True)
    (course / "html" / "index.html").write_text("the last site")
    assert main(["reproduce", "3"]) == 1
    summary, errors = capsys.readouterr()
    assert "DIFFERS from the record" in summary
    assert summary.endswith("FAILED: the site\n")
    assert "no theme" in errors
    assert (course / "results" / "drifted.csv").is_file()
    assert (course / "html" / "index.html").read_text() == "the last site"
