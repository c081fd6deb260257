"""Which rows to fit, in which order. Copies are merged: tested against its own copy, any model looks good."""

import numpy as np
import pandas as pd
from scipy import sparse

from llp._utils import Array, Matrix, dense
from llp.objective import labeled_rows

_RECURRING = 0.75  # if this share of the unlabeled rows equals a labeled row, so should the rows we test on
_DEPENDENCE = 10  # related columns can make equal rows this many times as common as independent ones would


def originals(X: Matrix, Y: Array, are_linked: bool = False) -> Array:
    """A number for each row, counted from 0, which a row shares with its copies.

    Copies have the same values and the same label, or none. Equal rows are not copies where their labels
    disagree, or where the table has so few values that equal rows are natural. Nor are unlabeled rows
    that `are_linked` by a given graph, which may tell them apart.
    """
    group, labeled = equal_rows(X), labeled_rows(Y)
    if group.max() + 1 == len(group) or _are_natural(X, group, labeled):
        return np.arange(len(group))
    label = pd.Series(Y.argmax(axis=1)).where(labeled)
    disputed = label.groupby(group).transform("nunique").to_numpy() > 1
    distinct = disputed | (are_linked & ~labeled)
    return pd.factorize(np.where(distinct, -1 - np.arange(len(group)), 2 * group + labeled))[0]


def content_order(X: Matrix, Y: Array, rng: np.random.RandomState) -> Array:
    """A random order of the rows that depends on their values, and not on their units or given order.

    Equal rows are told apart by their labels, and a class by where its rows lie, so that names do not matter.
    """
    span = dense(X.max(axis=0) - X.min(axis=0)).ravel()
    projection = X @ (rng.standard_normal(X.shape[1]) / np.where(span > 0, span, np.inf))
    group = equal_rows(X)
    projection = projection[np.unique(group, return_index=True)[1]][group]  # rounding depends on the position
    centres = projection @ Y / Y.sum(axis=0)
    return np.lexsort((Y @ centres, labeled_rows(Y), projection))[rng.permutation(X.shape[0])]


def merged_graph(S: Matrix, original: Array) -> Matrix:
    """The graph in which each original has its copies' edges."""
    merge = sparse.csr_array((np.ones(len(original)), (np.arange(len(original)), original)))
    merged = merge.T @ sparse.csr_array(S) @ merge
    return sparse.csr_array(merged - sparse.diags_array(merged.diagonal()))


def equal_rows(X: Matrix) -> Array:
    """A number for each row, counted from 0, which it shares with the rows of the same values."""
    if isinstance(X, np.ndarray):
        keys = [hash((row + 0.0).tobytes()) for row in X]  # adding 0.0 turns -0.0 into 0.0
    else:
        X = X.copy()
        X.eliminate_zeros()
        rows = map(slice, X.indptr[:-1], X.indptr[1:])
        keys = [hash(X.indices[row].tobytes() + X.data[row].tobytes()) for row in rows]
    return pd.factorize(np.array(keys))[0]


def _are_natural(X: Matrix, group: Array, labeled: Array) -> bool:
    if not labeled.all():
        has_labeled_twin = np.bincount(group, labeled)[group] > labeled
        among_unlabeled = has_labeled_twin[~labeled].mean()
        if among_unlabeled >= _RECURRING:
            return True
        if among_unlabeled < has_labeled_twin[labeled].mean() / 2:  # chance would not single out the labeled
            return False
    sizes = np.bincount(group)
    equal_pairs = sizes @ (sizes - 1) / (len(group) * (len(group) - 1))
    chance, columns = 1.0, X.T if isinstance(X, np.ndarray) else sparse.csr_array(X.T)
    for column in columns:
        chance *= np.sum((np.unique(dense(column), return_counts=True)[1] / len(group)) ** 2)
        if _DEPENDENCE * chance < equal_pairs:
            return False
    return True
