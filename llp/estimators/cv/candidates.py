"""The candidate models, fitted to several labelings of the same rows with all other work shared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from llp._utils.types import Array, Matrix
from llp.estimators.cv.cost import BalancedCost, expected_shares, label_weights
from llp.estimators.cv.representations import GRAPH_FREE, LINEAR, MANHATTAN, SPECTRAL, WHITE_LINEAR, WHITE_RBF
from llp.objective import LogLoss, class_scores, labeled_rows
from llp.solver import solve
from llp.solver.design import Design

_FORMS = (MANHATTAN, LINEAR, WHITE_LINEAR, WHITE_RBF, SPECTRAL)  # the first also estimates the class shares
_RIDGES = (0.01, 0.001)
_STARTING_RIDGE, _PROPAGATING_RIDGE = 0.01, 0.03

# A fixed budget of iterations bounds the time. Stopping early only regularises a little more.
_SUPERVISED_STEPS, _PROPAGATING_STEPS = 60, 30
_SUPERVISED_TOL, _PROPAGATING_TOL = 1e-4, 1e-3


@dataclass(frozen=True)
class Candidate:
    form: str
    alpha: float
    propagates: bool

    @property
    def prior(self) -> float:
        """Two of a form's three candidates do not propagate, and only one of the five forms is local."""
        return (2 if self.propagates else 1.5) * (2 if self.form == SPECTRAL else 1)

    @property
    def uses_graph(self) -> bool:
        return self.propagates or (self.form in _FORMS and self.form not in GRAPH_FREE)


@dataclass(frozen=True)
class Fitted:
    """A candidate's scores for each labeled row when its fold was hidden, and its weights from all labels."""

    held_out_scores: Array
    W: Array


def ridge_path(design: Design, Y: Array, ridges: Sequence[float]) -> list[Array]:
    """The weights of logistic regression with each ridge. Each fit starts from the one before."""
    log_loss = LogLoss(Y, label_weights(Y)[:, None])
    path, W = [], np.zeros((design.X.shape[1] + 1, Y.shape[1]))
    for alpha in ridges:
        W = solve(design, log_loss, W, alpha=alpha, tol=_SUPERVISED_TOL, max_iter=_SUPERVISED_STEPS).W
        path.append(design.to_given(W))
    return path


def fit_candidates(
    features: Callable[[str], Matrix], S: Matrix, Y: Array, fold: Array, progress: Callable[[list], Iterable]
) -> dict[Candidate, Fitted]:
    """`fold` has an entry for each labeled row, -1 for those never hidden. Hidden rows count as unlabeled."""
    labeled = np.flatnonzero(labeled_rows(Y))
    hidden = [fold == k for k in np.unique(fold[fold >= 0])] + [np.zeros(len(fold), dtype=bool)]
    costs: dict[int, BalancedCost] = {}
    results: dict[Candidate, Fitted] = {}
    for form, index in progress(list(product(_FORMS, range(len(hidden))))):
        if index == 0:
            F = features(form)
            all_rows, labeled_only = Design(F), Design(F[labeled])
        known = Y.copy()
        known[labeled[hidden[index]]] = 0

        path = ridge_path(labeled_only, known[labeled], _RIDGES)
        weights = {Candidate(form, alpha, False): W for alpha, W in zip(_RIDGES, path, strict=True)}
        if len(labeled) < len(Y):
            start = weights[Candidate(form, _STARTING_RIDGE, False)]
            if index not in costs:
                predicted = class_scores(F, start).argmax(axis=1)[~labeled_rows(known)]
                costs[index] = BalancedCost(S, known, expected_shares(known, predicted))
            start = all_rows.from_given(start)
            W = solve(
                all_rows,
                costs[index],
                start,
                alpha=_PROPAGATING_RIDGE,
                tol=_PROPAGATING_TOL,
                max_iter=_PROPAGATING_STEPS,
            ).W
            weights[Candidate(form, _PROPAGATING_RIDGE, True)] = all_rows.to_given(W)

        for candidate, W in weights.items():  # the last labeling hides nothing, so its weights are kept
            scores = results[candidate].held_out_scores if index else np.zeros((len(labeled), Y.shape[1]))
            scores[hidden[index]] = class_scores(F[labeled[hidden[index]]], W)
            results[candidate] = Fitted(scores, W)
    return results
