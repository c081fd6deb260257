"""The generated parts of the docs. Each stands between <!-- begin NAME --> and <!-- end -->."""

import re
from collections.abc import Callable
from functools import partial

import pandas as pd

from llp_lab._files import DATA
from llp_lab.experiments.claims import Claim, evidence, verdicts_table
from llp_lab.experiments.formatting import markdown_table, percent
from llp_lab.experiments.studies import (
    alternative,
    banking77,
    cost_sizes,
    eta,
    eth80,
    eth80_pairs,
    few_labels,
    kernels,
    neighbors,
    one_label,
    starts,
    toy,
    uci,
)
from llp_lab.experiments.trials import Experiment

DOCUMENTS = ("README.md", "docs/replication.md", "docs/choosing.md", "docs/text.md")
_SECTION_4 = [study.EXPERIMENT for study in (toy, uci, eta, starts, eth80)]
_UNTESTED = [study.EXPERIMENT for study in (alternative, few_labels, one_label)]
_OUR_QUESTIONS = [neighbors.UCI, eth80_pairs.EXPERIMENT, neighbors.ETH80, kernels.EXPERIMENT]


def regenerate(document: str) -> str:
    """The document with every generated part computed afresh from the recorded trials."""
    return re.sub(
        r"(<!-- begin (\S+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}{_text(_PARTS[match[2]]())}\n{match[3]}",
        document,
        flags=re.DOTALL,
    )


def _text(part: pd.DataFrame | str) -> str:
    return part if isinstance(part, str) else markdown_table(part)


def _claims(*experiments: Experiment) -> list[Claim]:
    claims = [claim for one in experiments for claim in one.claims(one.recorded())]
    return sorted(claims, key=lambda claim: claim.source)


def _evidence(source: str, *experiments: Experiment) -> str:
    return evidence([claim for claim in _claims(*experiments) if claim.source == source])


def _headlines() -> pd.DataFrame:
    """The first claim about each figure and table. Its verdict links to the section that it opens."""
    first: dict[str, Claim] = {}
    for claim in _claims(*_SECTION_4):
        first.setdefault(claim.source, claim)
    table = verdicts_table(list(first.values()))
    sections = [re.sub(r"[.()]", "", source).lower().replace(" ", "-") for source in first]
    table["Verdict"] = [
        f"[{verdict}](docs/replication.md#{section})"
        for verdict, section in zip(table["Verdict"], sections, strict=True)
    ]
    return table


def _with_and_without_graph(trials: pd.DataFrame, methods: list[str] | None = None) -> pd.DataFrame:
    chosen = trials if methods is None else trials[trials.method.isin(methods)]
    return few_labels.table(few_labels.with_graph_left_out(chosen))


def _transduction(query: str, rows: str) -> pd.DataFrame:
    """Mean accuracy in some trials of benchmarks/transduction.py, with a column for each method."""
    trials = pd.read_csv(DATA / "benchmarks" / "transduction.csv").query(query)
    means = trials.eval("right = n_correct / n_test").pivot_table("right", rows, "method", sort=False)
    return means.map(percent, na_action="ignore").fillna("").rename_axis("Data set")


def _one_label() -> pd.DataFrame:
    groups = {"All 19": "part == 'few'", "Eleven set aside": "set_aside == True"}
    groups["Text vectors"] = "dataset.str.startswith('vectors')"
    means = pd.concat({name: _transduction(query, "per_class") for name, query in groups.items()})
    return means.rename(index=int, level=1).rename_axis(["Data sets", "Labels a class"])


def _parts() -> pd.DataFrame:
    means = pd.read_csv(DATA / "benchmarks" / "parts.csv", index_col=0)
    return (100 * (means.iloc[0] - means.iloc[1:])).map("{:z.2f}".format, na_action="ignore").fillna("")


_PARTS: dict[str, Callable[[], pd.DataFrame | str]] = {
    "headlines": _headlines,
    "claims": lambda: verdicts_table(_claims(*_SECTION_4)),
    "fig-3": partial(_evidence, "Fig. 3", toy.EXPERIMENT),
    "fig-4": partial(_evidence, "Fig. 4", uci.EXPERIMENT),
    "fig-5": partial(_evidence, "Fig. 5", uci.EXPERIMENT),
    "table-1a": partial(_evidence, "Table 1(a)", eta.EXPERIMENT),
    "table-1b": partial(_evidence, "Table 1(b)", eta.EXPERIMENT),
    "table-2": partial(_evidence, "Table 2", starts.EXPERIMENT),
    "table-3": partial(_evidence, "Table 3", eth80.EXPERIMENT),
    "method-claims": lambda: verdicts_table(_claims(*_UNTESTED)),
    "method-evidence": lambda: evidence(_claims(*_UNTESTED)),
    "questions": lambda: verdicts_table(_claims(*_OUR_QUESTIONS)),
    "question-evidence": lambda: evidence(_claims(*_OUR_QUESTIONS)),
    "uci-neighbors": lambda: neighbors.uci_table(neighbors.UCI.recorded()),
    "fitted-widths": lambda: eta.fitted_table(eta.EXPERIMENT.recorded()),
    "cost-sizes": lambda: cost_sizes.table(cost_sizes.EXPERIMENT.recorded()),
    "all-pairs": lambda: eth80_pairs.table(eth80_pairs.EXPERIMENT.recorded()),
    "eth80-neighbors": lambda: neighbors.eth80_table(neighbors.ETH80.recorded()),
    "banking77": lambda: banking77.table(banking77.EXPERIMENT.recorded()),
    "table3": lambda: eth80.table(eth80.EXPERIMENT.recorded()),
    "few-labels": lambda: few_labels.table(few_labels.EXPERIMENT.recorded()),
    "graph-adds": lambda: _with_and_without_graph(few_labels.EXPERIMENT.recorded(), [few_labels.OURS]),
    "set-aside": lambda: _with_and_without_graph(few_labels.mixed_tables().query("set_aside")),
    "developed-on": lambda: _with_and_without_graph(few_labels.mixed_tables().query("not set_aside")),
    "each-set-aside": lambda: few_labels.table_by_data_set(few_labels.mixed_tables().query("set_aside")),
    "honesty": lambda: few_labels.honesty(
        {
            "Nine numeric": few_labels.EXPERIMENT.recorded(),
            "Eight set aside": few_labels.mixed_tables().query("set_aside"),
            "Sixteen others": few_labels.mixed_tables().query("not set_aside"),
        }
    ),
    "one-label": _one_label,
    "given-graph": partial(_transduction, "part == 'graph'", "dataset"),
    "parts": _parts,
    "paired": lambda: uci.paired_table(uci.EXPERIMENT.recorded()),
}
