"""Could some plausible setting give Table 3's LR (at chance) and SVM? Every setting tried is recorded."""

from collections.abc import Iterator

import numpy as np
from sklearn.svm import SVC

from llp._utils.sklearn import logistic_regression
from llp._utils.types import Array
from llp.datasets.bag_of_features import normalize_counts
from llp.experiments import eth80_protocol as protocol
from llp.experiments.protocol import label_matrix
from llp.experiments.trials import Experiment, Row, grid
from llp.graph.smoothness import GraphBasis
from llp.objective import softmax

NORMS = {"raw counts": None, "sum 1": "l1", "length 1": "l2", "Hellinger": "hellinger"}


def trial(norm: str, fold: int, pair: int) -> list[Row]:
    counts = protocol.word_counts()
    X, y, test = (
        normalize_counts(counts, NORMS[norm]),
        protocol.partial_labels(fold, pair),
        protocol.is_test(fold),
    )
    truth = protocol.INDEX["category"].to_numpy()[test]
    # Every fit below stays in the span of the 128 labeled rows, so it can be made there, exactly.
    basis = GraphBasis(X[y >= 0])
    axes = basis.to_features(np.eye(basis.coordinates.shape[1] + 1)[:, :-1])[:-1]
    shared = {"n_test": len(truth), "features": protocol.fingerprint(counts)}
    return [
        {"method": method, "n_correct": int(np.sum(predicted == truth)), **shared}
        for method, predicted in _predictions(basis.coordinates, y[y >= 0], X[test] @ axes)
    ]


def _predictions(Z: Array, y: Array, Z_test: Array) -> Iterator[tuple[str, Array]]:
    models = {
        "LR, converged": logistic_regression(C=np.inf, tol=1e-8, max_iter=10_000),
        "LR, ridge 1": logistic_regression(C=1, tol=1e-8, max_iter=10_000),
        "SVM, C = 1": SVC(kernel="linear", C=1),
        "SVM, hard margin": SVC(kernel="linear", C=1e6),
    }
    for name, model in models.items():
        yield name, model.fit(Z, y).predict(Z_test)
    for n_steps in (1, 10, 100, 1000):
        yield f"LR, Eq. 3, to step {n_steps}", (Z_test @ _descend(Z, y, n_steps, 0)).argmax(axis=1)
    yield "LR, Eq. 3 with ridge 1", (Z_test @ _descend(Z, y, 1000, 1)).argmax(axis=1)


def _descend(Z: Array, y: Array, n_steps: int, ridge: float) -> Array:
    """Eq. 1-3 to the letter: C - 1 weight vectors, no intercept, gradient descent from zero.

    The step is 1 / (the bound on the curvature), the textbook choice that is sure to lower the cost.
    """
    Y = label_matrix(y)
    W, step = np.zeros((Z.shape[1], Y.shape[1])), 1 / (np.linalg.norm(Z, 2) ** 2 / 2 + ridge)
    for _ in range(n_steps):
        W[:, :-1] -= step * (Z.T @ (softmax(Z @ W)[0] - Y) + ridge * W)[:, :-1]
    return W


EXPERIMENT = Experiment(
    "eth80_baselines",
    trial,
    grid(norm=list(NORMS), fold=protocol.FOLDS, pair=protocol.PAIRS),
    spot_keys=[],
    prepare=protocol.prepare,
)
