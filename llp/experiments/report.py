"""The generated parts of the docs. Each stands between <!-- begin NAME --> and <!-- end -->."""

import re
from collections.abc import Callable

import pandas as pd

from llp.experiments.claims import Claim, claims_table
from llp.experiments.studies import alternative, eta, eth80, few_labels, kernels, starts, toy, uci
from llp.experiments.text import markdown_table
from llp.experiments.trials import Experiment

DOCUMENTS = ("README.md", "docs/replication.md", "docs/choosing.md")
_SECTION_4 = [study.EXPERIMENT for study in (toy, uci, eta, starts, eth80)]
_SECTION_3 = [study.EXPERIMENT for study in (alternative, few_labels, kernels)]


def regenerate(document: str) -> str:
    """The document with every generated part computed afresh from the recorded trials."""
    return re.sub(
        r"(<!-- begin (\S+) -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}{markdown_table(_TABLES[match[2]]())}\n{match[3]}",
        document,
        flags=re.DOTALL,
    )


def _claims(*experiments: Experiment) -> list[Claim]:
    return [claim for one in experiments for claim in one.claims(one.recorded())]


def _headlines() -> pd.DataFrame:
    """The first claim about each figure and table."""
    rows = [(claim.source, claim.claim, f"**{claim.verdict}**") for claim in _claims(*_SECTION_4)]
    table = pd.DataFrame(rows, columns=["In the paper", "Claim", "Verdict"])
    return table.drop_duplicates("In the paper").reset_index(drop=True)


_TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "headlines": _headlines,
    "claims": lambda: claims_table(_claims(*_SECTION_4)),
    "method-claims": lambda: claims_table(_claims(*_SECTION_3)),
    "table3": lambda: eth80.table(eth80.EXPERIMENT.recorded()),
    "few-labels": lambda: few_labels.table(few_labels.EXPERIMENT.recorded()),
    "goals": lambda: few_labels.goals(few_labels.EXPERIMENT.recorded()),
    "paired": lambda: uci.paired_table(uci.EXPERIMENT.recorded()),
}
