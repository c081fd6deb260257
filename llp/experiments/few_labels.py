"""`LogisticLabelPropagationCV` against today's tools, on nine tables with few labels."""

from dataclasses import replace
from functools import cache

import numpy as np
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler

from llp import HarmonicLabelPropagation, LogisticLabelPropagation, LogisticLabelPropagationCV
from llp._utils.types import Array
from llp.datasets import UCI_TABLES, hide_labels, load_uci
from llp.estimators.base import SemiSupervisedClassifier
from llp.experiments.peers import SEMI_SUPERVISED, SUPERVISED, evaluate_peers
from llp.experiments.protocol import FOLDS, Split
from llp.experiments.trials import Experiment, Row, grid, seeded
from llp.graph import linear_neighborhood_graph

_BUNDLED = {"digits": datasets.load_digits, "wine": datasets.load_wine, "cancer": datasets.load_breast_cancer}
TABLES = (*UCI_TABLES, *_BUNDLED)
BUDGETS = ("5 per class", "10%")
OURS = "LLP CV"
MAX_TRAINING_ROWS = 1500  # tuning the peers' dense graphs on more would take most of an hour
CONFIDENCE_BINS = np.linspace(0, 1, 11)
PROBABILITY_FLOOR = 1e-6  # in the log loss, or one sure mistake would outweigh all other rows


@cache
def load(dataset: str) -> tuple[Array, Array]:
    return _BUNDLED[dataset](return_X_y=True) if dataset in _BUNDLED else load_uci(dataset)


def split(dataset: str, budget: str, fold: int, repeat: int) -> tuple[Split, Array]:
    """Raw features, without a graph, and the training rows' true classes. A budget is "N per class" or "N%"."""
    X, y = load(dataset)
    rng = seeded("few labels", dataset, repeat)
    train, test = list(StratifiedKFold(len(FOLDS), shuffle=True, random_state=rng).split(X, y))[fold]
    if len(train) > MAX_TRAINING_ROWS + len(np.unique(y)):
        train = train_test_split(train, train_size=MAX_TRAINING_ROWS, stratify=y[train], random_state=rng)[0]
    rng = seeded(dataset, budget, fold, repeat)
    if budget.endswith("%"):
        partial = hide_labels(y[train], ratio=int(budget[:-1]) / 100, random_state=rng)
    else:
        partial = hide_labels(y[train], per_class=int(budget.split()[0]), random_state=rng)
    return Split(X[train], partial, None, X[test], y[test]), y[train]


def evaluate(method: str, model: SemiSupervisedClassifier, data: Split, truth: Array) -> Row:
    """Fit, count the right answers, and measure the probabilities on the unlabeled rows."""
    model.fit(data.X, data.y, graph=data.graph)
    P, hidden = model.predict_proba(data.X[data.y < 0]), truth[data.y < 0]
    right, confidence = P.argmax(axis=1) == hidden, P.max(axis=1)
    bins = [np.histogram(confidence, CONFIDENCE_BINS, weights=w)[0] for w in (None, 1.0 * right, confidence)]
    row = {
        "method": method,
        "n_test": len(data.y_test),
        "n_correct": int(np.sum(model.predict(data.X_test) == data.y_test)),
        "n_unlabeled": len(hidden),
        "n_unlabeled_correct": int(right.sum()),
        "log_loss": round(-np.log(np.maximum(P[np.arange(len(P)), hidden], PROBABILITY_FLOOR)).mean(), 4),
        "reliability": " ".join(f"{round(value, 1):g}" for value in np.concatenate(bins)),
    }
    reported = ("n_iter", "cv_score", "supervised_score", "graph_trust")
    return row | {
        name: round(getattr(model, f"{name}_"), 4) for name in reported if hasattr(model, f"{name}_")
    }


def standardized(data: Split) -> Split:
    """The split as the paper's methods get it: standardised, with the paper's graph."""
    scaler = StandardScaler().fit(data.X)
    X = scaler.transform(data.X)
    return replace(data, X=X, X_test=scaler.transform(data.X_test), graph=linear_neighborhood_graph(X))


def trial(dataset: str, repeat: int, fold: int, budget: str) -> list[Row]:
    data, truth = split(dataset, budget, fold, repeat)
    scaled = standardized(data)
    return [
        evaluate(OURS, LogisticLabelPropagationCV(), data, truth),
        evaluate("LLP", LogisticLabelPropagation(), scaled, truth),
        evaluate("Label propagation", HarmonicLabelPropagation(), scaled, truth),
        *evaluate_peers(SUPERVISED | SEMI_SUPERVISED, data, truth),
    ]


EXPERIMENT = Experiment(
    "few_labels",
    trial,
    grid(dataset=TABLES, repeat=(0, 1), fold=FOLDS, budget=BUDGETS),
    grid(dataset=["cancer"], repeat=[0], fold=[0], budget=["10%"]),
)
