"""LLP that chooses its own settings."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from llp._utils.checks import check_number, random_generator
from llp._utils.linalg import BATCH_ROWS, dense, one_blas_thread
from llp._utils.types import Array, Matrix
from llp.estimators.base import SemiSupervisedClassifier
from llp.estimators.cv.active import doubtful_and_diverse
from llp.estimators.cv.averaging import Average, accuracy_with_interval, nested_probabilities
from llp.estimators.cv.candidates import Candidate, Fitted, fit_candidates
from llp.estimators.cv.representations import Representations, Scaler
from llp.graph import check_graph
from llp.model_selection import deal_folds
from llp.objective import class_scores, labeled_rows


class LogisticLabelPropagationCV(SemiSupervisedClassifier):
    """LLP for one's own data: it scales the features, and chooses its form, ridge and trust in the graph.

    Twenty candidates (linear and kernel forms, with and without propagation) are cross-validated on the
    labeled rows, with the unlabeled rows in every training fold. The prediction is their calibrated average,
    weighted by how well each did. The result does not depend on the order of the rows or the classes' names.

    Parameters
    ----------
    similarity, n_neighbors, unlabeled
        As in `LogisticLabelPropagation`. The graph is built once, on the scaled features.
    cv : int
        The number of folds.
    random_state : int, RandomState or None
        Seeds the folds and the kernels' landmark rows.
    verbose : bool
        Show progress on stderr.

    Attributes
    ----------
    cv_score_, cv_interval_ : float and (float, float)
        Cross-validated accuracy, with its 95% interval. NaN if fewer than ten labels can be tested.
    supervised_score_, supervised_interval_
        The same, on the same folds, for the average of the candidates that do not use the graph.
    cv_proba_ : (n_labeled, n_classes)
        The held-out probabilities of the labeled rows, in row order. NaN for a class's only label.
    cv_results_ : DataFrame
        Each candidate's settings, held-out Brier score and accuracy, and weight; heaviest first.
    best_params_ : dict
        The settings of the heaviest candidate.
    graph_trust_ : float
        The total weight, from 0 to 1, of the candidates that propagate labels.
    classes_, transduction_
    """

    def __init__(
        self,
        *,
        similarity: str = "linear_neighborhood",
        n_neighbors: int = 10,
        cv: int = 5,
        unlabeled: Any = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.similarity = similarity
        self.n_neighbors = n_neighbors
        self.cv = cv
        self.unlabeled = unlabeled
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, graph: ArrayLike | None = None) -> Self:
        """Fit to labeled and unlabeled rows. `graph` is a ready N x N similarity, dense or sparse."""
        check_number(self.cv, "cv", 2, whole=True)
        rows, given = self._training_data(X, y)
        order = _content_order(rows, random_generator(self.random_state))
        if graph is not None:
            graph = check_graph(graph, len(given))[order][:, order]
        Y = given[order]
        labeled = labeled_rows(Y)

        self._scaler = Scaler(rows[order])
        scaled = self._scaler.scale(rows[order])
        compact = self._scaler.compact(scaled)
        S = self._graph(compact, Y, graph)
        S = S * (len(Y) / (S.sum() or 1))
        self._views = Representations(self._scaler, scaled, compact, S, labeled)
        features = partial(self._views.features, scaled=scaled, compact=compact)
        progress = partial(tqdm, desc="Trying models", disable=not self.verbose, ncols=80, mininterval=1)
        fold = deal_folds(pd.factorize(Y[labeled].argmax(axis=1))[0], self.cv)
        with one_blas_thread():
            held_out = self._combine(fit_candidates(features, S, Y, fold, progress), Y[labeled], fold)
        self.cv_proba_ = held_out[np.argsort(order[labeled])]
        self._transduce(given, self._probabilities(rows).argmax(axis=1))
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each class, in the order of `classes_`."""
        return self._probabilities(self._rows(X))

    def embed(self, X: ArrayLike) -> Array:
        """The rows as the graph sees them: scaled, and reduced to at most 200 dimensions."""
        rows = self._rows(X)
        return self._scaler.compact(self._scaler.scale(rows))

    def rows_to_label(self, X: ArrayLike, n_rows: int = 10) -> Array:
        """Positions in X of the rows whose labels would teach the most. Pass rows that have no label yet."""
        check_number(n_rows, "n_rows", 1, whole=True)
        return doubtful_and_diverse(self.embed(X), self.predict_proba(X), n_rows)

    def summary(self) -> str:
        """What was chosen, and how well it did, in words."""
        check_is_fitted(self)
        best = self.cv_results_.iloc[0]
        text = (
            f"Models that propagate labels have {self.graph_trust_:.0%} of the weight. The heaviest ({best.weight:.0%}): "
            f"{best.form}, alpha={best.alpha:g}, {'with' if best.propagates else 'without'} propagation.\n"
        )
        if np.isnan(self.cv_score_):
            return text + "There are too few labels to estimate the accuracy."
        template = "{:.0%} ({:.0%} to {:.0%})"
        ours = template.format(self.cv_score_, *self.cv_interval_)
        supervised = template.format(self.supervised_score_, *self.supervised_interval_)
        text += f"Estimated accuracy, with 95% interval: {ours}; "
        return text + f"from the labeled rows alone: {supervised}."

    def _combine(self, fitted: dict[Candidate, Fitted], Y: Array, fold: Array) -> Array:
        """Weigh the candidates and set the estimates. Returns the labeled rows' held-out probabilities."""
        scores, tested = np.array([one.held_out_scores for one in fitted.values()]), fold >= 0
        prior = np.array([candidate.prior for candidate in fitted], dtype=float)
        self._average = Average.fit(scores[:, tested], Y[tested], prior)
        self._weights = {candidate: one.W for candidate, one in fitted.items()}

        held_out = nested_probabilities(scores, Y, fold, prior)
        self.cv_score_, self.cv_interval_ = accuracy_with_interval(held_out, Y)
        free = np.array([not candidate.uses_graph for candidate in fitted])
        supervised = nested_probabilities(scores[free], Y, fold, prior[free])
        self.supervised_score_, self.supervised_interval_ = accuracy_with_interval(supervised, Y)

        correct = pd.DataFrame(scores[:, tested].argmax(axis=2) == Y[tested].argmax(axis=1))
        results = pd.DataFrame(list(fitted)).assign(
            brier=self._average.brier, accuracy=correct.mean(axis=1), weight=self._average.weight
        )
        self.cv_results_ = results.sort_values("weight", ascending=False, kind="stable", ignore_index=True)
        self.best_params_ = self.cv_results_[["form", "alpha", "propagates"]].to_dict("records")[0]
        self.graph_trust_ = float(results.weight[results.propagates].sum())
        return held_out

    def _probabilities(self, X: Matrix) -> Array:
        P = np.empty((X.shape[0], len(self.classes_)))
        forms = {candidate.form for candidate in self._weights}
        for batch in gen_batches(X.shape[0], BATCH_ROWS):
            scaled = self._scaler.scale(X[batch])
            compact = self._scaler.compact(scaled)
            views = {form: self._views.features(form, scaled, compact) for form in forms}
            scores = [class_scores(views[candidate.form], W) for candidate, W in self._weights.items()]
            P[batch] = self._average(np.array(scores))
        return P


def _content_order(X: Matrix, rng: np.random.RandomState) -> Array:
    """A random order of the rows that depends on their values, and not on their units or given order."""
    span = dense(X.max(axis=0) - X.min(axis=0)).ravel()
    projection = X @ (rng.standard_normal(X.shape[1]) / np.where(span > 0, span, np.inf))
    return np.argsort(projection, kind="stable")[rng.permutation(X.shape[0])]
