"""Eq. 11, the model that the paper rejects: does its solution jump between two extremes as eta varies?"""

import numpy as np

from llp._utils.types import Array, Matrix
from llp.datasets import UCI_TABLES
from llp.experiments.protocol import FOLDS, label_matrix, uci_split
from llp.experiments.trials import Experiment, Row, grid
from llp.harmonic import harmonic_solution
from llp.initialization import propagation_start
from llp.objective import AlternativeCost, class_scores, softmax
from llp.solver import solve
from llp.solver.design import Design

LOG_ETAS = tuple(half / 2 for half in range(-8, 7))  # powers of ten


def fit(X: Matrix, y: Array, S: Matrix, eta: float) -> tuple[Array, int]:
    """Weights that minimise Eq. 11 from the paper's start, and the iterations taken."""
    design, Y = Design(X), label_matrix(y)
    solution = solve(design, AlternativeCost(S, Y, eta), propagation_start(design, harmonic_solution(S, Y)))
    return design.to_given(solution.W), len(solution.history) - 1


def trial(dataset: str, fold: int, log_eta: float) -> list[Row]:
    split = uci_split(dataset, 0.1, fold, repeat=0)
    W, n_iter = fit(split.X, split.y, split.graph, 10**log_eta)
    P = softmax(class_scores(split.X_test, W))[0]
    n_correct = int(np.sum(P.argmax(axis=1) == split.y_test))
    variation = float(np.abs(P - P.mean(axis=0)).sum(axis=1).mean() / 2)  # 0 if all rows get one prediction
    return [
        {
            "method": "Eq. 11",
            "n_test": len(P),
            "n_correct": n_correct,
            "n_iter": n_iter,
            "variation": variation,
        }
    ]


EXPERIMENT = Experiment(
    "alternative",
    trial,
    grid(dataset=UCI_TABLES, fold=FOLDS, log_eta=LOG_ETAS),
    grid(dataset=["waveform"], fold=[0], log_eta=[-1.0, 0.0]),
    unstable_share=0.1,  # at the smallest etas the probabilities are nearly level, and rounding picks the class
)
