"""The candidates that can ignore a column of a table, or put a threshold on one.

What they learn about the columns comes from the labels, so all of it is learnt again in each fold.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from llp._utils import Array, Matrix, dense, unit_scale
from llp.estimators.cv.candidates import (
    FOREST,
    JOINT,
    STANDARD,
    WEIGHTED,
    Candidate,
    label_weights,
    ridge_path,
)
from llp.estimators.cv.representations import Scaler
from llp.estimators.kernel import KernelMap
from llp.objective import class_scores
from llp.solver.design import Design

# Only pickles of release 8c2f295 have these two.
SPARSE, KERNEL = Candidate("sparse linear", 0.35, False), Candidate("column-weighted kernel", 0.01, False)

N_TREES, N_FOLD_TREES = 100, 20  # a fold's forest serves only to weigh the final one
_MAX_TREE_ROWS, _MAX_TREE_COLUMNS = 500, 30  # these bound the time of a tree
_VOTE_FLOOR = 0.05  # shared among the classes, so that one with no vote has a finite score
_N_TYPICAL = 500  # rows; enough to rank a value among its column's, and to measure a spread
_INDICATOR_SPREAD = 0.7  # of an even yes-or-no column, where a number's is 1
_SHARE_BESIDE_TEXT = 0.5  # the other columns' spread, where the text's is 1


@dataclass(frozen=True)
class RankedRows:
    """Rows of a table as standardised values and as ranks, with the coordinates of any text beside them."""

    values: Array
    ranks: Array
    text: Array

    def take(self, rows: Any) -> Self:
        return type(self)(self.values[rows], self.ranks[rows], self.text[rows])


class Ranker:
    """Turns the ordinary columns into `RankedRows`, without looking at the labels.

    Trees get ranks, which are whole numbers, so that neither units nor rounding can change a split.
    """

    def __init__(self, X: Matrix, scaler: Scaler, labeled: Array) -> None:
        self.scaler = scaler
        spread = np.where(scaler.is_indicator, _INDICATOR_SPREAD * scaler.evenness, 1)
        deviation = scaler.scale(X).std(axis=0)
        self.factor = spread / np.where(deviation > 0, deviation, np.inf)
        typical = np.union1d(np.flatnonzero(labeled)[:_N_TYPICAL], np.arange(len(labeled))[:_N_TYPICAL])
        self.sorted = np.sort(dense(X[typical]).T)

    def rows(self, X: Matrix, text: Array) -> RankedRows:
        ranks = np.empty(X.shape, dtype=np.float32)
        for j, (known, column) in enumerate(zip(self.sorted, dense(X).T, strict=True)):
            ranks[:, j] = known.searchsorted(column, "left") + known.searchsorted(column, "right")
        return RankedRows(self.scaler.scale(X) * self.factor, ranks, text)


class Selective:
    """All these candidates, fitted to the rows `known` with labels Y. `typical` is a sample of all rows.

    A column's relevance is the share of the forest's gain in purity that it gave.
    """

    kernel: KernelMap  # these two serve KERNEL
    root: Array

    def __init__(self, known: RankedRows, Y: Array, typical: RankedRows, n_trees: int, seed: int) -> None:
        self.trees = _grow(known.ranks, Y, n_trees, np.random.RandomState(seed))
        gain = sum(tree.compute_feature_importances(normalize=False) for tree in self.trees)
        gain = np.maximum(gain, 1e-12)  # so that they are equal if no tree has a split
        self.relevance = gain / gain.sum()
        self.standard, self.text_scale = unit_scale(typical.values), unit_scale(typical.text)
        self.weighted = np.sqrt(self.relevance) * unit_scale(typical.values * np.sqrt(self.relevance))
        fitted = [STANDARD, WEIGHTED, JOINT] if known.text.shape[1] else [STANDARD, WEIGHTED]
        self.W = {one: ridge_path(Design(self._features(one, known)), Y, [one.alpha])[0] for one in fitted}

    def scores(self, rows: RankedRows) -> dict[Candidate, Array]:
        votes = np.mean([one.predict(rows.ranks).reshape(len(rows.ranks), -1) for one in self.trees], axis=0)
        linear = {one: class_scores(self._features(one, rows), W) for one, W in self.W.items()}
        return {FOREST: np.log(votes + _VOTE_FLOOR / votes.shape[1])} | linear

    def importances(self) -> Array:
        return self.relevance

    def text_share(self) -> float:
        """The part of its squared weights that the model of text and columns puts on the text."""
        W = self.W[JOINT][:-1]
        return float(np.sum(W[len(self.relevance) :] ** 2) / (np.sum(W**2) or 1))

    def _features(self, candidate: Candidate, rows: RankedRows) -> Array:
        if candidate == KERNEL:
            return self.kernel.expand(rows.values * self.relevance, self.root)
        if candidate == JOINT:
            return np.c_[_SHARE_BESIDE_TEXT * self.weighted * rows.values, self.text_scale * rows.text]
        return rows.values * {STANDARD: self.standard, WEIGHTED: self.weighted, SPARSE: 1}[candidate]


def fit_selective(
    table: Ranker, X: Matrix, text: Array, Y: Array, fold: Array, seed: int
) -> tuple[Selective, dict[Candidate, Array]]:
    """The candidates fitted to all labels, and their scores for each labeled row when its fold was hidden."""
    labeled = Y.any(axis=1)
    known, Y = table.rows(X[labeled], text[labeled]), Y[labeled]
    typical = table.rows(X[:_N_TYPICAL], text[:_N_TYPICAL])  # the rows come in random order
    final = Selective(known, Y, typical, N_TREES, seed)
    held_out = {candidate: np.zeros(Y.shape) for candidate in (FOREST, *final.W)}
    for k in np.unique(fold[fold >= 0]):
        models = Selective(known.take(fold != k), Y[fold != k], typical, N_FOLD_TREES, seed + k + 1)
        for candidate, scores in models.scores(known.take(fold == k)).items():
            held_out[candidate][fold == k] = scores
    return final, held_out


def _grow(ranks: Array, Y: Array, n_trees: int, rng: np.random.RandomState) -> list[Any]:
    """A random forest, without the overhead that is most of `RandomForestClassifier`'s time on few rows.

    Each split sees half the columns, so that one decisive column is seldom missed. The squared error of Y
    is Gini's impurity, and a regression tree checks its input much faster.
    """
    weights = np.ceil(64 * label_weights(Y) - 1e-6)  # whole numbers add up exactly, so tied splits stay tied
    n_columns, trees = int(np.clip(ranks.shape[1] // 2, 1, _MAX_TREE_COLUMNS)), []
    with config_context(skip_parameter_validation=True):
        for _ in range(n_trees):
            drawn = np.bincount(rng.randint(len(Y), size=min(len(Y), _MAX_TREE_ROWS)), minlength=len(Y))
            tree = DecisionTreeRegressor(max_features=n_columns, min_samples_leaf=2, random_state=rng)
            trees.append(tree.fit(ranks, Y, sample_weight=weights * drawn, check_input=False).tree_)
    return trees
