"""What someone with few labels would use today, each given a fair chance.

Every peer chooses its settings, and whether its features are standardised or scaled to [0, 1], by
three-fold accuracy on the labeled rows. The unlabeled rows are in every training fold.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.semi_supervised import LabelPropagation, LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVC

from llp._utils.sklearn import logistic_regression
from llp._utils.types import Array
from llp.baselines._tuned import coordinate_search, tuning_folds
from llp.experiments.protocol import Split
from llp.experiments.trials import Row
from llp.graph.neighbors import nearest_neighbors


@dataclass(frozen=True)
class Peer:
    """`fit(rows, y, **settings)` returns a model. The first value of each setting wins ties."""

    fit: Callable[..., Any]
    grid: dict[str, list[float]]
    is_graph_method: bool = False  # it labels its training rows by `transduction_`
    final: dict[str, float] = field(default_factory=dict)  # settings for the last fit alone


class ScaledRows:
    """Training rows on one scale, with the two lengths that kernel widths are multiples of."""

    def __init__(self, X: Array, unit_range: bool) -> None:
        self.scaler = (MinMaxScaler() if unit_range else StandardScaler()).fit(X)
        self.X = self.scaler.transform(X)
        self.variance = self.X.var(axis=0).sum()
        self.near = np.median(nearest_neighbors(self.X, 10)[1])  # a squared distance


def _logistic(rows: ScaledRows, C: float) -> LogisticRegression:
    return logistic_regression(C=C * rows.X.shape[1] / rows.variance, max_iter=1000, warm_start=True)


def _fit_logistic(rows: ScaledRows, y: Array, C: float) -> Any:
    return _logistic(rows, C).fit(rows.X[y >= 0], y[y >= 0])


def _fit_svm(rows: ScaledRows, y: Array, C: float, width: float) -> Any:
    return SVC(C=C, gamma=1 / (width * rows.variance)).fit(rows.X[y >= 0], y[y >= 0])


def _fit_self_training(rows: ScaledRows, y: Array, C: float, threshold: float) -> Any:
    return SelfTrainingClassifier(_logistic(rows, C), threshold=threshold).fit(rows.X, y)


def _fit_graph(
    make: Any, rows: ScaledRows, y: Array, width: float = 1, max_iter: float = 100, **settings: float
) -> Any:
    return make(gamma=1 / (width * rows.near), max_iter=max_iter, **settings).fit(rows.X, y)


def _graph_peer(method: Any, kernel: str, **grid: list[float]) -> Peer:
    """Settings are tried with 100 iterations. The last fit gets 1,000, the larger of scikit-learn's defaults."""
    return Peer(partial(_fit_graph, partial(method, kernel)), grid, True, {"max_iter": 1000})


NEIGHBORS: list[float] = [10, 5, 20]
_WIDTHS, _ALPHAS = [0.3, 0.1, 1.0], [0.8, 0.2, 0.95]
SUPERVISED = {
    "Ridge LR": Peer(_fit_logistic, {"C": [1, 0.1, 10, 100]}),
    "RBF SVM": Peer(_fit_svm, {"C": [10, 1, 100], "width": [1, 4, 0.25]}),
}
SEMI_SUPERVISED = {
    "LabelSpreading kNN": _graph_peer(LabelSpreading, "knn", n_neighbors=NEIGHBORS, alpha=_ALPHAS),
    "LabelSpreading RBF": _graph_peer(LabelSpreading, "rbf", width=_WIDTHS, alpha=_ALPHAS),
    "LabelPropagation kNN": _graph_peer(LabelPropagation, "knn", n_neighbors=NEIGHBORS),
    "LabelPropagation RBF": _graph_peer(LabelPropagation, "rbf", width=_WIDTHS),
    "Self-training": Peer(_fit_self_training, {"C": [1, 10], "threshold": [0.75, 0.95]}),
}


def evaluate_peers(peers: dict[str, Peer], split: Split, truth: Array) -> list[Row]:
    """Tune and fit each peer, and count what it gets right among the unlabeled rows and the test rows."""
    scaled = cache(partial(ScaledRows, split.X))
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore")  # poor settings are among those tried
        return [{"method": name} | _evaluate(peer, scaled, split, truth) for name, peer in peers.items()]


def _evaluate(peer: Peer, scaled: Callable[[float], ScaledRows], split: Split, truth: Array) -> Row:
    labeled, unlabeled = np.flatnonzero(split.y >= 0), split.y < 0
    folds = [labeled[test] for _, test in tuning_folds(split.y[labeled])]

    def fit(y: Array, wanted: Array, unit_range: float, **settings: float) -> tuple[Any, Array]:
        rows = scaled(unit_range)
        model = peer.fit(rows, y, **settings)
        return model, model.transduction_[wanted] if peer.is_graph_method else model.predict(rows.X[wanted])

    def n_correct(**settings: float) -> float:
        hidden = [np.where(np.isin(np.arange(len(truth)), fold), -1, split.y) for fold in folds]
        return sum(
            np.sum(fit(y, fold, **settings)[1] == split.y[fold])
            for y, fold in zip(hidden, folds, strict=True)
        )

    best = coordinate_search({"unit_range": [0, 1], **peer.grid}, n_correct, extra_decades=0)
    model, guessed = fit(split.y, unlabeled, **best, **peer.final)
    row = {
        "setting": " ".join(f"{name}={value:g}" for name, value in best.items()),
        "n_unlabeled": int(unlabeled.sum()),
        "n_unlabeled_correct": int(np.sum(guessed == truth[unlabeled])),
    }
    if hasattr(model, "predict"):
        predicted = model.predict(scaled(best["unit_range"]).scaler.transform(split.X_test))
        row |= {"n_test": len(predicted), "n_correct": int(np.sum(predicted == split.y_test))}
    return row
