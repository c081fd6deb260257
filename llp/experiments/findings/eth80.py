"""Table 3."""

import numpy as np
import pandas as pd

from llp._utils.types import Array
from llp.experiments.eth80 import INCLUDED, LEFT_OUT
from llp.experiments.findings.common import (
    CLOSE,
    TIE,
    Claim,
    accuracies,
    by_name,
    count,
    published,
    verdict,
    with_interval,
)
from llp.experiments.protocol import PAPER_METHODS
from llp.experiments.text import listing, percent, signed


def accuracy(trials: pd.DataFrame, test_images: str = INCLUDED) -> pd.DataFrame:
    return accuracies(trials[trials.test_images == test_images], ["pair", "fold"])


def by_pair(trials: pd.DataFrame, test_images: str = INCLUDED) -> pd.DataFrame:
    """Five-fold accuracy for each pair of labeled views: one row is one run of the paper's experiment."""
    return accuracy(trials, test_images).groupby("pair").mean()


def table(trials: pd.DataFrame) -> pd.DataFrame:
    """Percent: the mean over five pairs of views (lowest to highest). The lead has a 95% interval."""
    by_fold = accuracy(trials).groupby("fold").mean()
    lead = by_fold.drop(columns="LLP").rsub(by_fold.LLP, axis=0)
    columns = {
        "Published": published("3").eth80.map(percent),
        "Ours": by_pair(trials).apply(_with_range),
        "LLP's lead": lead.apply(with_interval, test_over_train=0.25),
        "Test images left out": by_pair(trials, LEFT_OUT).apply(_with_range),
    }
    return pd.DataFrame(columns).reindex(by_fold.columns).fillna("").rename_axis("Method")


def confusion(trials: pd.DataFrame, method: str) -> Array:
    """The share of each true category (rows) given each category (columns), over all folds and pairs."""
    rows = trials[(trials.test_images == INCLUDED) & (trials.method == method)]
    counts = np.array(rows.confusion.str.split().tolist(), dtype=int).sum(axis=0).reshape(8, 8)
    return counts / counts.sum(axis=1, keepdims=True)


def propagation_summary(trials: pd.DataFrame) -> str:
    """How far unpenalised LLP is label propagation here, and what a ridge changes."""
    rows = trials[trials.test_images == INCLUDED].set_index("method")
    llp, propagation, mean = rows.loc["LLP"], rows.loc["Label propagation"], accuracy(trials).mean()
    return (
        f"LLP's solver took no step in {count(llp.n_iter == 0)} fits, and LLP agreed with label propagation on "
        f"{propagation.n_as_llp.sum():,.0f} of {propagation.n_test.sum():,} test predictions. A ridge chosen on "
        f"the labeled training objects moved its accuracy from {percent(mean.LLP)}% to {percent(mean['Ridge LLP'])}%."
    )


def ridge_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Percent for each pair of views, with and without a ridge."""
    pairs = by_pair(trials)[["LLP", "Ridge LLP", "LR", "Ridge LR"]]
    return pairs.map(percent).rename(index="pair {}".format).T.rename_axis("Method")


def settings_table(settings: pd.DataFrame) -> pd.DataFrame:
    """Accuracy of LR and the SVM under each setting and histogram scaling: mean (range over pairs)."""
    pairs = accuracies(settings, ["norm", "pair", "fold"]).groupby(["norm", "pair"]).mean()
    return (
        pairs.groupby("norm").agg(_with_range).T[settings.norm.unique()].sort_index().rename_axis("Setting")
    )


def claims(trials: pd.DataFrame) -> list[Claim]:
    pairs, paper = by_pair(trials)[list(PAPER_METHODS)], published("3").eth80
    mean, rivals = pairs.mean(), list(PAPER_METHODS[1:])
    in_range = paper.between(pairs.min() - CLOSE, pairs.max() + CLOSE)
    best = pairs.LLP > pairs[rivals].max(axis=1)
    return [
        Claim(
            "Table 3",
            "LLP is the best of the seven methods on ETH-80",
            "it is the most accurate for each pair of labeled views",
            by_name(paper.map(percent)),
            f"best for {count(best)} pairs; means: {by_name(mean.map(percent))}",
            verdict(best),
        ),
        Claim(
            "Table 3",
            "LLP's accuracy",
            "the published value is within 2 points of our range over pairs of views",
            percent(paper.LLP),
            _with_range(pairs.LLP),
            verdict([in_range.LLP]),
        ),
        Claim(
            "Table 3",
            "the competitors' accuracies, with LR at chance",
            "the same, for each of the six",
            f"LR {percent(paper.LR)}; chance is 12.5",
            f"holds for {listing(name for name in rivals if in_range[name])}; LR {_with_range(pairs.LR)}",
            verdict(in_range[rivals]),
        ),
        Claim(
            "Table 3",
            "SLR stays where LR starts it",
            "the two are level for each pair of views",
            "equal",
            f"SLR less LR: {signed(mean.SLR - mean.LR)} points",
            verdict((pairs.SLR - pairs.LR).abs() <= TIE),
        ),
    ]


def _with_range(values: pd.Series) -> str:
    return f"{percent(values.mean())} ({percent(values.min())} to {percent(values.max())})"
