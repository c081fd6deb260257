"""The protocol of section 4.2, the methods that it compares, and what is recorded of each fit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from llp import LogisticLabelPropagation, baselines
from llp._utils.types import Array, Matrix
from llp.datasets import hide_labels, load_uci
from llp.experiments.trials import Row, seeded
from llp.graph import linear_neighborhood_graph
from llp.objective import LLPCost, objective

FOLDS = REPEATS = (0, 1, 2)

PAPER_METHODS = ("LLP", "LR", "SLR", "SVM", "LapSVM", "DA", "SDA")
METHODS: dict[str, Callable[..., Any]] = {
    "LLP": LogisticLabelPropagation,
    "LLP eta=0": partial(LogisticLabelPropagation, eta=0),
    "LR": baselines.SupervisedLogistic,
    "SLR": baselines.SemiSupervisedLogistic,
    "SVM": baselines.LinearSVM,
    "LapSVM": baselines.LaplacianSVM,
    "DA": baselines.DiscriminantSVM,
    "SDA": baselines.SemiSupervisedDiscriminantSVM,
    "Ridge LR": baselines.RidgeLogistic,
    "One-vs-rest SVM": baselines.OneVsRestSVM,
}


@dataclass(frozen=True)
class Split:
    """Training rows with their partial labels (-1: hidden) and graph, and test rows."""

    X: Matrix
    y: Array
    graph: Matrix
    X_test: Matrix
    y_test: Array


def uci_split(dataset: str, ratio: float, fold: int, repeat: int) -> Split:
    """One of three stratified folds, standardised on its training rows, of which `ratio` keep their label."""
    full = _fold(dataset, fold, repeat)
    y = hide_labels(full.y, ratio=ratio, random_state=seeded(dataset, ratio, fold, repeat))
    return Split(full.X, y, full.graph, full.X_test, full.y_test)


@lru_cache(maxsize=4)
def _fold(dataset: str, fold: int, repeat: int) -> Split:
    X, y = load_uci(dataset)
    folds = StratifiedKFold(len(FOLDS), shuffle=True, random_state=seeded(dataset, repeat))
    train, test = list(folds.split(X, y))[fold]
    X = StandardScaler().fit(X[train]).transform(X)
    return Split(X[train], y[train], linear_neighborhood_graph(X[train]), X[test], y[test])


def evaluate(method: str, model: Any, split: Split, **fit_params: Any) -> Row:
    """Fit a model to a split and describe the outcome."""
    model.fit(split.X, split.y, graph=split.graph, **fit_params)
    labeled = split.y >= 0
    row = {
        "method": method,
        "n_test": len(split.y_test),
        "n_correct": int(np.sum(model.predict(split.X_test) == split.y_test)),
        "n_labeled": int(labeled.sum()),
        "n_labeled_correct": int(np.sum(model.predict(split.X[labeled]) == split.y[labeled])),
    }
    if hasattr(model, "best_params_"):
        row["setting"] = " ".join(f"{name}={value:g}" for name, value in model.best_params_.items())
    if hasattr(model, "n_iter_"):
        row["n_iter"] = model.n_iter_
    if hasattr(model, "objective_"):
        row["objective"] = model.objective_
    if isinstance(model, LogisticLabelPropagation):
        row |= probe(split, model.eta_, model.alpha)
    return row


def label_matrix(y: Array) -> Array:
    """Y for classes 0 to C - 1 and -1 for no label."""
    return (y[:, None] == np.arange(y.max() + 1)).astype(float)


def probe(split: Split, eta: Array, alpha: float = 0.0) -> Row:
    """The objective and the length of its gradient at fixed weights.

    Accuracy is a poor check: it wanders with the solver's rounding, and survives many faults. These two
    numbers do not wander, and depend on the split, the graph, eta, the objective and the gradient.
    """
    Y, n_features = label_matrix(split.y), split.X.shape[1]
    W = seeded("probe").standard_normal((n_features + 1, Y.shape[1])) / 4
    value, gradient = objective(W, split.X, LLPCost(split.graph, Y, eta), alpha)
    return {"probe_objective": value, "probe_gradient": float(np.linalg.norm(gradient))}
