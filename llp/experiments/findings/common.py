"""Accuracies, paired differences, the published numbers, and the form of a claim."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from llp._utils.paths import DATA
from llp.experiments.text import signed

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


def accuracies(trials: pd.DataFrame, index: Sequence[str]) -> pd.DataFrame:
    """Test accuracy with a row for each split and a column for each method."""
    table = trials.assign(accuracy=trials.n_correct / trials.n_test)
    return table.pivot(index=list(index), columns="method", values="accuracy")[trials.method.unique()]


def half_width(differences: pd.Series, test_over_train: float = 0.5) -> float:
    """Half of a 95% interval for the mean of paired differences over cross-validation splits.

    Splits share rows, so the plain standard error is too small. The variance is inflated by the ratio of
    test to training rows, after Nadeau and Bengio (2003).
    """
    n = len(differences)
    return float(stats.t.ppf(0.975, n - 1) * differences.std() * np.sqrt(1 / n + test_over_train))


def with_interval(differences: pd.Series, test_over_train: float = 0.5) -> str:
    """A mean difference and its 95% interval, in points."""
    mean, half = differences.mean(), half_width(differences, test_over_train)
    return f"{signed(mean)} ({signed(mean - half)}, {signed(mean + half)})"


def count(holds: pd.Series) -> str:
    return f"{holds.sum()} of {len(holds)}"


def by_name(values: pd.Series) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())
