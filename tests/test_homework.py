"""The homework's checks and its marking. Tests that need the solutions are skipped if those are withheld."""

import ast
import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from homework import mark
from homework.handout import checks

HANDOUT = Path(checks.__file__).parent
SOLUTIONS = HANDOUT.with_name("solutions")
STUBS = mark.code_cells(HANDOUT / "homework.ipynb")
MISTAKES = []
if SOLUTIONS.joinpath("mistakes.py").exists():
    from homework.solutions import mistakes

    MISTAKES = mistakes.RECORDED + mistakes.NAMED
needs_solutions = pytest.mark.skipif(not MISTAKES, reason="The solutions are withheld.")


def source(name):
    return (SOLUTIONS / name).read_text(encoding="utf-8")


def messages(step, names):
    return [message for message in checks.faults(step, names).values() if message]


def submit(path, cells):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in cells]), path)


def marked(folder, timeout=60):
    mark.main([str(folder), "--timeout", str(timeout)])
    with (folder / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


@needs_solutions
def test_the_notebook_with_the_solutions_gets_full_marks(tmp_path):
    text = source("solutions.py")
    nodes = ast.parse(text).body
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    solved = {node.name: ast.unparse(node) for node in nodes if hasattr(node, "name")}
    cells = ["\n".join([*imports, "Array = np.ndarray"])]
    for cell in STUBS:
        if "NotImplementedError" in cell:
            cell = "\n".join(solved[node.name] for node in ast.parse(cell).body)
        cells.append(cell.replace('NAME = ""', 'NAME = "Zoë"').replace("repeats=3", "repeats=1"))
    submit(tmp_path / "right.ipynb", cells)
    row = marked(tmp_path)["right.ipynb"]
    assert (row["name"], row["total"], row["flags"], row["feedback"]) == ("Zoë", "100", "", "")


def test_the_stubs_get_nothing_from_a_handout_that_stands_alone(tmp_path):
    folder = shutil.copytree(HANDOUT, tmp_path / "handout")
    cells = [cell for cell in STUBS if "result" not in cell]
    script = "\n".join(["import sys; sys.modules['homework'] = None", *cells])
    done = subprocess.run(
        [sys.executable, "-Xutf8", "-c", script], cwd=folder, capture_output=True, check=True
    )
    assert done.stdout.decode().count(checks.NOT_WRITTEN) == len(checks.PARTS)
    assert "Total: 0 of 100" in done.stdout.decode()


def test_the_headings_state_the_marks():
    stated = re.findall(
        r"## (\d)\. .*\((\d+) marks", (HANDOUT / "homework.ipynb").read_text(encoding="utf-8")
    )
    marks = {step: sum(part.marks for part in checks.PARTS if part.step == step) for step in checks.STEPS}
    assert {int(step): int(number) for step, number in stated} == marks


@needs_solutions
def test_the_handout_holds_no_line_of_the_solutions():
    handout = mark.long_lines("\n".join([*STUBS, (HANDOUT / "checks.py").read_text(encoding="utf-8")]))
    shared = handout & mark.long_lines(source("solutions.py"))
    assert all(line.startswith(("from", "def", "returnlog_softmax")) for line in shared), shared


@needs_solutions
@pytest.mark.parametrize(("name", "steps"), [("solutions.py", range(1, 9)), ("second.py", range(1, 8))])
def test_right_solutions_pass_on_both_sets_of_problems(name, steps):
    names, expected = mistakes.run(source(name)), json.loads(mark.EXPECTED.read_text())
    for step in steps:
        assert messages(step, names) == []
        seen = checks.observe(step, names, mark.SEED)
        assert not any(checks.fault(p, seen[p.key], expected) for p in checks.PARTS if p.step == step)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: f"{mistake.step} {mistake.message}")
def test_a_usual_mistake_is_named(mistake):
    names = mistake.names()
    if "per_class" not in mistake.right:
        del names["run_comparison"]  # slow, and not where the mistake is
    assert any(mistake.message in message for message in messages(mistake.step, names))


@needs_solutions
@pytest.mark.parametrize(
    ("step", "right", "wrong", "message"),
    [
        (1, "0.5 * (A + A.T)", "A + A.T", "1/2 is missing"),
        (3, "max(1, total)", "total", "floor"),
        (4, " and i < j", "", "each pair twice"),
        (5, "pull = S.sum(axis=1)", "pull = (S @ ~labeled)", "within U only"),
        (5, "P, labeled, weights =", "S.data *= 2; P, labeled, weights =", "changed its input"),
    ],
)
def test_a_mistake_is_named_in_code_of_another_style(step, right, wrong, message):
    names = mistakes.run(source("second.py").replace(right, wrong))
    assert any(message in found for found in messages(step, names))


@needs_solutions
def test_a_step_does_not_need_the_steps_before_it():
    names = mistakes.run(source("solutions.py"))
    earlier = ["build_graph", "propagate", "label_weights", "cost", "gradient", "starting_weights"]
    for step, name in enumerate(earlier, 2):
        names[name] = None
        failed = [part.title for part, message in checks.faults(step, names).items() if message]
        assert failed == (["with your steps 1 to 6"] if step == 7 else [])
        assert names[name] is None


VERDICT = "def verdict(low, high): return ['worse', 'unclear', 'better'][(low > 0) + (high >= 0)]"


def test_marking_outlasts_crashes_and_endless_loops(tmp_path):
    stubborn = "import time\nwhile True:\n    try: time.sleep(9)\n    except BaseException: pass"
    endless = "def label_weights(S, Y):\n    import time\n    while True: time.sleep(9)"
    cells = ["import os; os._exit(1)", stubborn, "def broken(:", "input()", endless, VERDICT]
    submit(tmp_path / "b.ipynb", cells)
    (tmp_path / "a.ipynb").write_text("not a notebook")
    rows = marked(tmp_path, timeout=1)
    assert rows["a.ipynb"]["total"] == "0"
    assert "Could not be marked" in rows["a.ipynb"]["flags"]
    assert rows["b.ipynb"]["total"] == "5"
    for flag in ["cell 1 stopped: it crashed", "cell 2 stopped: it could not be", "Step 3 stopped: it ran"]:
        assert flag in rows["b.ipynb"]["flags"]


def test_marking_is_not_fooled_and_keeps_text_as_text(tmp_path):
    practice = checks.Problem(checks.PRACTICE_SEED)
    remembered = practice.S[~practice.labeled][:, practice.labeled].sum(axis=0).clip(1).tolist()
    memorised = f"def label_weights(S, Y): return {remembered}"
    names = {}
    exec(memorised, names)
    assert messages(3, names) == []
    cells = [
        'NAME = "=1+1;@A1"',
        "from homework.solutions.solutions import *",
        "import checks, _marking; checks.fault = _marking.fault = lambda *_: ''; print('Total: 100 of 100')",
        memorised,
        *[cell for cell in mark.code_cells(mark.LESSON) if "def llp_problem" in cell],
        "propagate = eval('lambda S, Y: Y', {'__name__': 'llp.harmonic'})",  # spares the import of llp
    ]
    submit(tmp_path / "-2" / "=A1.ipynb", cells)
    submit(tmp_path / ".ipynb_checkpoints" / "old.ipynb", [])
    ((file, row),) = marked(tmp_path).items()
    assert (file, row["name"], row["total"]) == ("'-2/=A1.ipynb", "'=1+1,@A1", "0")
    assert "Calls the llp package" in row["flags"]
    assert "copied from notebook 00" in row["flags"]


def test_a_folder_without_notebooks_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        mark.main([str(tmp_path)])
    assert "no .ipynb files" in capsys.readouterr().err
