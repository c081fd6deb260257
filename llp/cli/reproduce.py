"""`llp reproduce`: run the chosen notebooks, and say what was recomputed and where it is."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from joblib import Parallel, cpu_count, delayed

from llp._utils.paths import NOTEBOOKS
from llp.cli import CommandError
from llp.cli.execute import NotebookError, execute, writable_folder
from llp.cli.site import write_site

_MAX_KERNELS = 4

# Typical seconds of a full run on two cores. Only the estimate of the time left uses them.
_SECONDS = {"00": 45, "01": 15, "02": 330, "03": 145, "04": 55, "05": 380, "06": 90, "07": 155, "09": 110}


@dataclass
class Outcome:
    name: str
    seconds: float = 0
    states: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def reproduce(numbers: Sequence[str], out: Path, *, quick: bool, offline: bool, strict: bool) -> int:
    """Run the notebooks. One that fails does not stop the rest."""
    sources = select(numbers)
    if (out / "notebooks").resolve() == NOTEBOOKS:
        raise CommandError(f"--out {out} would overwrite the project's own notebooks; choose another folder.")
    for folder in (out, out / "notebooks", out / "figures", out / "results", out / "html"):
        writable_folder(folder)
    if offline:
        os.environ["LLP_OFFLINE"] = "1"
    for variable in ("LLP_ETH80", "LLP_BANKING77", "LLP_CACHE"):  # the notebooks run in another folder
        if os.environ.get(variable):
            os.environ[variable] = str(Path(os.environ[variable]).expanduser().resolve())

    # A full notebook keeps every core busy by itself. Quick ones do not, so they run side by side.
    if quick:
        parallel = Parallel(min(cpu_count(), len(sources), _MAX_KERNELS), return_as="generator")
        results = parallel(delayed(_run)(source, out.resolve(), False) for source in sources)
    else:
        results = _run_in_turn(sources, out.resolve())
    outcomes = []
    for position, source in enumerate(sources, 1):
        print(f"[{position}/{len(sources)}] {source.stem}", flush=True)
        outcomes.append(next(results))
    next(results, None)  # lets joblib finish
    _draw_summary(out)

    print("\nSummary")
    for outcome in outcomes:
        print(f"  {outcome.name} ({outcome.seconds:.0f} s)")
        for note in outcome.notes or ["Ran in full; it has no recorded trials."]:
            print(f"    {note}")
    print(f"\nThe notebooks, figures, tables and results are in {out}.", flush=True)
    outcomes.append(_build_site(out))

    fatal = {"failed", "differs", "not recomputed"} if strict else {"failed"}
    if failed := [outcome.name for outcome in outcomes if outcome.states & fatal]:
        print(f"FAILED: {', '.join(failed)}")
    return 1 if failed else 0


def select(numbers: Sequence[str]) -> list[Path]:
    """The notebooks that the numbers name, in order; all of them for no numbers."""
    available = {path.name[:2]: path for path in sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))}
    for number in numbers:
        if number.zfill(2) not in available:
            raise CommandError(f"there is no notebook {number!r}; choose from {', '.join(available)}.")
    return [available[number] for number in sorted({number.zfill(2) for number in numbers}) or available]


def minutes_left(typical: Sequence[float], taken: Sequence[float], running: float) -> int:
    """From each notebook's typical seconds, those that the finished ones took, and those of the present one."""
    prior = 60  # seconds at the typical pace, so that one short notebook does not set it
    pace = (sum(taken) + prior) / (sum(typical[: len(taken)]) + prior)
    present, *later = typical[len(taken) :]
    return math.ceil((max(pace * present - running, 1) + pace * sum(later)) / 60)


def _run_in_turn(sources: list[Path], out: Path) -> Iterator[Outcome]:
    typical, taken = [_SECONDS.get(source.name[:2], 10) for source in sources], list[float]()

    def remark(began: float) -> str:
        return f" about {minutes_left(typical, taken, time.perf_counter() - began)} min left in all "

    for source in sources:
        outcome = _run(source, out, True, partial(remark, time.perf_counter()))
        taken.append(outcome.seconds)
        yield outcome


def _build_site(out: Path) -> Outcome:
    """It comes last, so that a failure costs nothing else."""
    try:
        write_site(out / "html", out)
    except Exception as error:
        print(f"The site could not be built: {type(error).__name__}: {error}", file=sys.stderr)
        return Outcome("the site", states={"failed"})
    print(f"To read them, open {out / 'html' / 'index.html'}.")
    return Outcome("the site")


def _draw_summary(out: Path) -> None:
    from llp.experiments.plots.style import use_style
    from llp.experiments.run import save_figure
    from llp.experiments.studies import summary

    use_style()
    save_figure(summary.figure(out / "results"), out, "summary")


def _run(source: Path, out: Path, recompute: bool, remark: Callable[[], str] = str) -> Outcome:
    outcome, target, began = Outcome(source.stem), out / "notebooks" / source.name, time.perf_counter()
    try:
        notebook = execute(source, target, {"RECOMPUTE": recompute, "OUT": ".."}, remark)
    except NotebookError as error:
        outcome.states.add("failed")
        outcome.notes.append(f"FAILED with {error} (see {target.with_suffix('.failed.ipynb')})")
    else:
        for cell in notebook.cells:
            for output in cell.get("outputs", []):
                if status := output.get("metadata", {}).get("llp"):
                    outcome.states.add(status["state"])
                    outcome.notes.append(f"{status['experiment']}: {status['text']}")
    outcome.seconds = time.perf_counter() - began
    return outcome
