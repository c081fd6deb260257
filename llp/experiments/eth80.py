"""Table 3: the seven methods on ETH-80, and LLP's relation to label propagation there."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from llp import LogisticLabelPropagation
from llp._utils.types import Array, Matrix
from llp.baselines._tuned import TunedLinearClassifier
from llp.datasets.bag_of_features import normalize_counts
from llp.experiments import eth80_protocol as protocol
from llp.experiments.protocol import METHODS, PAPER_METHODS, Split, evaluate, label_matrix
from llp.experiments.trials import Experiment, Row, grid
from llp.graph import linear_neighborhood_graph
from llp.graph.smoothness import GraphBasis
from llp.harmonic import harmonic_solution
from llp.initialization import propagation_start
from llp.model_selection import deal_folds
from llp.solver.design import Design

# Are the test images among the unlabeled rows, as in the paper, or left out of graph and vocabulary?
INCLUDED, LEFT_OUT = "included", "left out"
RIDGES = (0.1, 0.01, 0.001)


def trial(test_images: str, fold: int, pair: int) -> list[Row]:
    without_fold = None if test_images == INCLUDED else fold
    X, used, graph, design, basis = _geometry(without_fold)
    test, truth = protocol.is_test(fold), protocol.INDEX["category"].to_numpy()
    objects = protocol.INDEX["object"].to_numpy()[used]
    split = Split(X[used], protocol.partial_labels(fold, pair)[used], graph, X[test], truth[test])

    def run(method: str, model: Any) -> Row:
        shared = {"groups": objects, "basis": basis} if isinstance(model, TunedLinearClassifier) else {}
        return evaluate(method, model, split, **shared) | _outcome(split, model.predict(split.X_test))

    # This is LLP's own start, made here so that all trials on these rows share one Gram matrix.
    harmonic = harmonic_solution(graph, label_matrix(split.y))
    llp = LogisticLabelPropagation(init=propagation_start(design, harmonic))
    rows = [run("LLP", llp), *(run(method, METHODS[method]()) for method in (*PAPER_METHODS[1:], "Ridge LR"))]
    if test_images == INCLUDED:
        propagated = harmonic.argmax(axis=1)[test]
        agreeing = {"n_as_llp": int(np.sum(propagated == llp.predict(split.X_test)))}
        rows.append({"method": "Label propagation", **_outcome(split, propagated), **agreeing})
        model = _choose_ridge(split, objects)
        rows.append(run("Ridge LLP", model) | {"setting": f"alpha={model.alpha:g}"})
    return [row | {"features": protocol.fingerprint(protocol.word_counts(without_fold))} for row in rows]


@lru_cache(maxsize=1)
def _geometry(without_fold: int | None) -> tuple[Matrix, Array, Matrix, Design, GraphBasis]:
    """All histograms, a mask of those that training may see, and what depends on those alone."""
    X = normalize_counts(protocol.word_counts(without_fold), "hellinger")
    used = np.ones(X.shape[0], dtype=bool) if without_fold is None else ~protocol.is_test(without_fold)
    graph = linear_neighborhood_graph(X[used])
    return X, used, graph, Design(X[used]), GraphBasis(X[used], graph)


def _choose_ridge(split: Split, objects: Array) -> LogisticLabelPropagation:
    """LLP with the ridge that best labels one half of the labeled training objects from the other half."""
    labeled = np.flatnonzero(split.y >= 0)
    half = deal_folds(split.y[labeled], 2, objects[labeled])
    n_correct = np.zeros(len(RIDGES))
    for held_out in (labeled[half == 0], labeled[half == 1]):
        inner = replace(split, y=np.where(np.isin(np.arange(len(split.y)), held_out), -1, split.y))
        model = LogisticLabelPropagation(init="zeros", tol=1e-4)
        for index, alpha in enumerate(RIDGES):
            model.set_params(alpha=alpha).fit(inner.X, inner.y, graph=inner.graph)
            n_correct[index] += np.sum(model.transduction_[held_out] == split.y[held_out])
            model.set_params(init=np.vstack([model.coef_.T, model.intercept_]))
    return LogisticLabelPropagation(alpha=RIDGES[n_correct.argmax()], init="zeros")


def _outcome(split: Split, predicted: Array) -> Row:
    confusion = confusion_matrix(split.y_test, predicted)
    counts = " ".join(map(str, confusion.ravel()))
    return {"n_test": len(predicted), "n_correct": int(confusion.trace()), "confusion": counts}


EXPERIMENT = Experiment(
    "eth80",
    trial,
    grid(test_images=[INCLUDED, LEFT_OUT], fold=protocol.FOLDS, pair=protocol.PAIRS),
    spot_keys=[],
    prepare=protocol.prepare,
    batch_size=len(protocol.PAIRS),
)
