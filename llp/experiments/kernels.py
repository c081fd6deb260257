"""Kernel LLP, which the paper defines and never evaluates, under the protocol of section 4.2."""

from typing import Any, Self

import numpy as np
from sklearn.svm import SVC

from llp import (
    HarmonicLabelPropagation,
    KernelLogisticLabelPropagation,
    LogisticGRF,
    LogisticLabelPropagation,
)
from llp._utils.types import Array, Matrix
from llp.baselines._tuned import coordinate_search, tuning_folds
from llp.datasets import UCI_TABLES
from llp.experiments.protocol import FOLDS, REPEATS, evaluate, uci_split
from llp.experiments.trials import Experiment, Row, grid

RATIOS = (0.1, 0.2, 0.4)
N_COMPONENTS = 300


class TunedRBFSVM:
    """An RBF SVM on the labeled rows, with C and the width chosen as the paper's competitors' are."""

    def fit(self, X: Matrix, y: Array, graph: Any = None) -> Self:
        gamma = 1 / X.var(axis=0).sum()
        X, y = X[y >= 0], y[y >= 0]
        folds = tuning_folds(y)

        def n_correct(C: float, width: float) -> float:
            svm = SVC(C=C, gamma=gamma / width)
            return sum(
                np.sum(svm.fit(X[train], y[train]).predict(X[test]) == y[test]) for train, test in folds
            )

        self.best_params_ = coordinate_search({"C": [10, 1, 100], "width": [1, 4, 0.25]}, n_correct)
        self.svm_ = SVC(C=self.best_params_["C"], gamma=gamma / self.best_params_["width"]).fit(X, y)
        return self

    def predict(self, X: Matrix) -> Array:
        return self.svm_.predict(X)


def trial(dataset: str, repeat: int, fold: int, ratio: float) -> list[Row]:
    split = uci_split(dataset, ratio, fold, repeat)
    models = {
        "Kernel LLP": KernelLogisticLabelPropagation(n_components=N_COMPONENTS),
        "LLP": LogisticLabelPropagation(),
        "RBF SVM": TunedRBFSVM(),
        "Label propagation": HarmonicLabelPropagation(),
        "RBF GRF": LogisticGRF("rbf", n_components=N_COMPONENTS),
    }
    return [evaluate(method, model, split) for method, model in models.items()]


EXPERIMENT = Experiment(
    "kernels",
    trial,
    grid(dataset=UCI_TABLES, repeat=REPEATS, fold=FOLDS, ratio=RATIOS),
    grid(dataset=["heart"], repeat=[0], fold=[0], ratio=[0.2, 0.4]),
)
