"""The published numbers, the form of a claim, and how its verdict is decided."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from llp._utils.paths import DATA

REPLICATED, PARTLY, NOT_REPLICATED = "replicated", "partly", "not replicated"
CLOSE = 0.02  # an accuracy this near the published one matches it
TIE = 0.005  # accuracies this near each other are level


@dataclass(frozen=True)
class Claim:
    source: str
    claim: str
    criterion: str
    published: str
    ours: str
    verdict: str


def verdict(holds: Sequence[bool] | pd.Series, needed: float = 1.0) -> str:
    """Replicated if the share `needed` of the cases hold, and partly if half that share do."""
    share = np.mean(holds)
    return REPLICATED if share >= needed else PARTLY if share >= needed / 2 else NOT_REPLICATED


def claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    rows = [(f"{c.source}: {c.claim}", c.criterion, c.published, c.ours, f"**{c.verdict}**") for c in claims]
    return pd.DataFrame(rows, columns=["Claim", "Criterion", "Published", "Ours", "Verdict"])


def published(table: str) -> pd.DataFrame:
    """One of the paper's tables ("1a", "1b", "2" or "3"): methods down, data sets across."""
    numbers = pd.read_csv(DATA / "published.csv", dtype={"table": str})
    numbers = numbers[numbers.table == table]
    return numbers.pivot(index="method", columns="dataset", values="value").loc[numbers.method.unique()]
