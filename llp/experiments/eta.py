"""Table 1: adaptive against constant eta with 40% labeled, on the paper's graph and on Gaussian ones."""

from dataclasses import replace

import numpy as np

from llp import LogisticLabelPropagation
from llp._utils.linalg import mean_squared_distance
from llp.datasets import UCI_TABLES
from llp.experiments.protocol import FOLDS, REPEATS, evaluate, uci_split
from llp.experiments.trials import Experiment, Row, grid
from llp.graph import gaussian_graph

ETAS: dict[str, float | str] = {"adaptive": "auto", "eta=1": 1, "eta=5": 5, "eta=10": 10}

# A Gaussian's sigma^2 as a share of the mean squared distance. Width 0 stands for the paper's own graph.
NEIGHBORHOOD, TABLE_WIDTH = 0.0, 0.5
WIDTHS = (1 / 32, 1 / 8, TABLE_WIDTH, 2.0)


def trial(dataset: str, repeat: int, fold: int, width: float) -> list[Row]:
    split = uci_split(dataset, 0.4, fold, repeat)
    if width != NEIGHBORHOOD:
        sigma = np.sqrt(width * mean_squared_distance(split.X))
        split = replace(split, graph=gaussian_graph(split.X, sigma=sigma))
    methods = list(ETAS) if width in (NEIGHBORHOOD, TABLE_WIDTH) else ["adaptive", "eta=1"]
    return [evaluate(method, LogisticLabelPropagation(eta=ETAS[method]), split) for method in methods]


# Dense graphs are slow, so the sweep over widths uses the first repeat and the two extreme rows only.
EXPERIMENT = Experiment(
    "eta",
    trial,
    [
        key
        for key in grid(dataset=UCI_TABLES, repeat=REPEATS, fold=FOLDS, width=(NEIGHBORHOOD, *WIDTHS))
        if key["repeat"] == 0 or key["width"] in (NEIGHBORHOOD, TABLE_WIDTH)
    ],
    grid(dataset=["heart", "vowel"], repeat=[0], fold=[0], width=[NEIGHBORHOOD, TABLE_WIDTH]),
)
