"""Table 1: adaptive against constant eta with 40% labeled, on the paper's graph and on Gaussian ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from llp import LogisticLabelPropagation
from llp._utils.linalg import mean_squared_distance
from llp.experiments.claims import CLOSE, TIE, Claim, published, verdict
from llp.experiments.data import papers_data
from llp.experiments.laboratory import DataSets, named_data
from llp.experiments.plots.style import color, legend_below, line, panels
from llp.experiments.protocol import FOLDS, Split, fold_split
from llp.experiments.statistics import accuracies, half_width, lead, with_interval
from llp.experiments.text import by_name, count, listing, percent, signed, with_spread
from llp.experiments.trials import Experiment, Methods, Trial, grid
from llp.graph import gaussian_graph

ETAS: dict[str, float | str] = {"adaptive": "auto", "eta=1": 1, "eta=5": 5, "eta=10": 10}
METHODS = {name: LogisticLabelPropagation(eta=eta) for name, eta in ETAS.items()}
CONSTANTS = list(ETAS)[1:]

# A Gaussian's width is its sigma^2 as a share of the mean squared distance.
TABLE_WIDTH = 0.5
WIDTHS = (1 / 32, 1 / 8, TABLE_WIDTH, 2.0)


def experiment(
    methods: Methods, datasets: DataSets, ratio: float, widths: Sequence[float] = (), repeats: int = 3
) -> Experiment:
    """On the paper's graph or, given `widths`, on a Gaussian graph of each."""
    data, trials = named_data(datasets), []
    for key in grid(dataset=list(data), repeat=range(repeats), fold=FOLDS):
        split = partial(fold_split, data[key["dataset"]], key["fold"], key["repeat"], ratio=ratio)
        if not len(widths):
            trials.append(Trial(key | {"graph": "neighbourhood"}, split, methods))
        for width in widths:
            trials.append(
                Trial(key | {"graph": "Gaussian", "width": width}, partial(gaussian, split, width), methods)
            )
    return Experiment(trials, "eta", claims=claims)


def gaussian(make_split: Callable[[], Split], width: float) -> Split:
    split = make_split()
    return replace(
        split, graph=gaussian_graph(split.X, sigma=np.sqrt(width * mean_squared_distance(split.X)))
    )


def accuracy(trials: pd.DataFrame, part: str) -> pd.DataFrame:
    """Table "1a" is on the paper's graph, and "1b" on the Gaussian one that has the most trials."""
    rows = trials[trials.graph == ("neighbourhood" if part == "1a" else "Gaussian")]
    if part == "1b":
        rows = rows[rows.width == rows.width.mode()[0]]
    return accuracies(rows, ["dataset", "repeat", "fold"])


def table(trials: pd.DataFrame, part: str) -> pd.DataFrame:
    """Table "1a" or "1b": our mean ± standard deviation in percent, and the paper's, each with its rank."""
    splits = accuracy(trials, part).groupby("dataset", sort=False)
    paper = published(part)
    parts = {
        "ours": splits.agg(with_spread).T + _ranks(splits.mean().T),
        "paper": paper.map(percent) + _ranks(paper),
    }
    both = pd.concat(parts, names=["", "η"]).swaplevel()[parts["ours"].columns].fillna("")
    return both.loc[
        [
            (method, source)
            for method in parts["ours"].index
            for source in parts
            if method in parts[source].index
        ]
    ]


def paired_table(trials: pd.DataFrame, part: str) -> pd.DataFrame:
    """The adaptive eta less each constant on the same splits: points and 95% interval."""
    return (
        lead(accuracy(trials, part), "adaptive")
        .groupby("dataset", sort=False)
        .agg(with_interval)
        .T.rename_axis("The rule's lead over")
    )


def sweep(trials: pd.DataFrame) -> pd.DataFrame:
    """Accuracy on the Gaussian graphs, for the splits and methods that all widths have."""
    rows = trials[(trials.graph == "Gaussian") & (trials.repeat == 0)]
    return accuracies(rows, ["dataset", "width", "fold"]).dropna(axis=1).sort_index()


def width_table(trials: pd.DataFrame) -> pd.DataFrame:
    """For each width, the adaptive eta's lead, and how far the two rows are from the paper's."""
    mean = sweep(trials).groupby(["dataset", "width"]).mean()
    miss = mean.sub(published("1b").T.reindex(columns=mean.columns), level="dataset").abs().mean(axis=1)
    columns = {
        "Mean lead of adaptive over η = 1": (mean.adaptive - mean["eta=1"])
        .groupby("width")
        .mean()
        .map(signed),
        "Mean distance from Table 1(b)": miss.groupby("width").mean().map(percent),
    }
    return pd.DataFrame(columns).rename(index="{:g}".format).rename_axis("σ² / mean squared distance")


def claims(trials: pd.DataFrame) -> list[Claim]:
    mean = {part: accuracy(trials, part).groupby("dataset").mean() for part in ("1a", "1b")}
    miss = {part: mean[part] - published(part).T for part in ("1a", "1b")}
    close = miss["1b"].stack().abs() <= CLOSE
    margin = mean["1a"].adaptive - mean["1a"][CONSTANTS].max(axis=1)
    level = (mean["1a"].adaptive - mean["1a"]["eta=1"]).abs() <= TIE
    paired = lead(accuracy(trials, "1b"), "adaptive").groupby("dataset")
    significant = (paired.mean() > paired.agg(half_width)).all(axis=1)
    paper = published("1b")
    return [
        Claim(
            "Table 1(a)",
            "LLP's accuracy with 40% labeled",
            "within 2 points on each table",
            by_name(published("1a").loc["adaptive"].map(percent)),
            by_name(accuracy(trials, "1a").adaptive.groupby("dataset").agg(with_spread)),
            verdict(miss["1a"].adaptive.abs() <= CLOSE),
        ),
        Claim(
            "Table 1(a)",
            "adaptive η does well, and η = 1 about as well",
            "on each table it is at most half a point behind the best constant, and within that of η = 1",
            "first or second on every table",
            f"lead over the best constant, in points: {by_name(margin.map(signed))}",
            verdict((margin >= -TIE) & level),
        ),
        Claim(
            "Table 1(b)",
            "on a Gaussian graph, adaptive η is significantly better than constants",
            "on each table, the 95% interval of its lead over each constant is above zero",
            f"lead over the best constant: {by_name((paper.iloc[0] - paper.iloc[1:].max()).map(signed))}",
            f"{by_name(paired.mean().min(axis=1).map(signed))}; significant on "
            f"{listing(significant.index[significant])}",
            verdict(significant),
        ),
        Claim(
            "Table 1(b)",
            "the accuracies themselves",
            "each of the 24 is within 2 points",
            "24 values, at a width not stated",
            f"{count(close)}; the mean miss is {percent(miss['1b'].abs().mean(axis=None))} points",
            verdict(close),
        ),
    ]


def _ranks(means: pd.DataFrame) -> pd.DataFrame:
    return means.round(10).rank(ascending=False, method="min").map(" ({:.0f})".format)


def widths(trials: pd.DataFrame) -> Figure:
    """Mean and standard deviation over three folds, with the published values as dotted lines."""
    splits, paper = 100 * sweep(trials), 100 * published("1b")
    values = splits.index.unique("width")
    figure, axes = panels(trials.dataset.unique(), "σ² / mean squared distance", "Test accuracy (%)")
    for dataset, ax in axes.items():
        for method in splits:
            groups, style = splits.loc[dataset, method].groupby("width"), line(method)
            ax.errorbar(values, groups.mean(), groups.std(), **style)
            if method in paper.index and dataset in paper:
                label = f"{style['label']}, published"
                ax.axhline(paper.loc[method, dataset], color=color(method), ls=":", label=label)
        ax.set_xscale("log", base=2)
        ax.set_xticks(values, [f"1/{1 / width:g}" if width < 1 else f"{width:g}" for width in values])
    legend_below(figure)
    return figure


# Dense graphs are slow, so the sweep over widths uses the first repeat and the two extreme rows only.
EXPERIMENT = (
    experiment(METHODS, papers_data(), 0.4)
    + experiment(METHODS, papers_data(), 0.4, [TABLE_WIDTH])
    + experiment(
        {name: METHODS[name] for name in ("adaptive", "eta=1")},
        papers_data(),
        0.4,
        [1 / 32, 1 / 8, 2],
        repeats=1,
    )
)
