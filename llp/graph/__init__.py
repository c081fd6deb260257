"""Similarity graphs. Each is a symmetric N x N matrix S with a zero diagonal and 0 <= s_ij <= 1.

Above 20,000 rows of more than four features, neighbours are approximate unless `exact` is set.
"""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import issymmetric
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import check_array, check_scalar

from llp._utils.linalg import canonical, centered_if_dense
from llp._utils.threads import LARGE
from llp._utils.types import Array, Matrix
from llp.graph.approximate import approximate_neighbors
from llp.graph.inverted import sparse_neighbors
from llp.graph.neighbors import nearest_neighbors
from llp.graph.reconstruction import best_weights, reconstruction_weights

__all__ = [
    "MAX_DENSE_ROWS",
    "check_graph",
    "gaussian_graph",
    "knn_graph",
    "laplacian",
    "linear_neighborhood_graph",
    "unreached_rows",
]

MAX_DENSE_ROWS = 20_000  # an N x N array then takes 3.2 GB
_FEW_FEATURES = 4  # up to here an exact search by a tree is fast on any number of rows
_ASYMMETRY = 1e-6  # times the largest entry: what single precision may leave in a symmetric graph


def linear_neighborhood_graph(
    X: ArrayLike, n_neighbors: int = 10, *, exact: bool = False
) -> sparse.csr_array:
    """The paper's similarity (Wang and Zhang, 2007), as CSR.

    Row i of W holds the weights on the `n_neighbors` nearest other rows that best reconstruct x_i,
    non-negative and summing to 1. The graph is (W + W')/2.
    """
    rows, k = _check_rows(X, n_neighbors)
    neighbors = _neighbors(rows, k, exact)
    return _symmetrize(neighbors, reconstruction_weights(rows, neighbors))


def graph_from_gram(gram: Array, n_neighbors: int = 10) -> sparse.csr_array:
    """`linear_neighborhood_graph` from XX'. Much faster on wide rows, but only exact near the origin."""
    check_scalar(n_neighbors, "n_neighbors", Integral, min_val=1)
    squares, k = gram.diagonal(), min(n_neighbors, len(gram) - 1)
    distance = squares - 2 * gram  # less each row's own square, which changes no order
    np.fill_diagonal(distance, np.inf)
    neighbors = np.argpartition(distance, k - 1)[:, :k]
    with_own = np.take_along_axis(gram, neighbors, axis=1)
    among = gram[neighbors[:, :, None], neighbors[:, None, :]]
    G = among - with_own[:, :, None] - with_own[:, None, :] + squares[:, None, None]
    return _symmetrize(neighbors, best_weights(G))


def knn_graph(X: ArrayLike, n_neighbors: int = 10, *, exact: bool = False) -> sparse.csr_array:
    """1 where two rows are each among the other's nearest, 1/2 where only one of them is; as CSR."""
    rows, k = _check_rows(X, n_neighbors)
    neighbors = _neighbors(rows, k, exact)
    return _symmetrize(neighbors, np.ones(neighbors.shape))


def gaussian_graph(X: ArrayLike, n_neighbors: int = 10, *, sigma: float | None = None) -> Array:
    """exp(-|x_i - x_j|^2 / sigma^2) for every pair, as a dense array.

    By default sigma^2 is half the median squared distance from a row to its `n_neighbors` nearest. A much
    wider graph links everything to everything, and with few labels gives every row the commonest class.
    """
    rows, k = _check_rows(X, n_neighbors)
    check_dense_size(rows.shape[0], "A dense Gaussian graph", 'similarity="linear_neighborhood" or "knn"')
    if sigma is None:
        near = nearest_neighbors(rows, k)[1]
        sigma = float(np.sqrt(np.median(near[near > 0]) / 2)) if near.any() else 1.0
    check_scalar(sigma, "sigma", Real, min_val=0, max_val=np.inf, include_boundaries="neither")
    S = euclidean_distances(centered_if_dense(rows)[0], squared=True)
    S += S.T  # rounding leaves the two triangles slightly different
    S /= -2 * sigma**2
    np.exp(S, out=S)
    np.fill_diagonal(S, 0)
    return S


def laplacian(S: Matrix, rows: Array | None = None) -> Matrix:
    """D - S, so that f'(D - S)f = 1/2 sum_ij s_ij (f_i - f_j)^2. Sparse if S is.

    With a mask `rows`, only that block: D_UU - S_UU of Eq. 5, where D still counts every neighbour.
    """
    keep = np.ones(S.shape[0], dtype=bool) if rows is None else rows
    degree = (S @ np.ones(len(keep)))[keep]
    if sparse.issparse(S):
        return sparse.diags_array(degree, format="csr") - sparse.csr_array(S)[keep][:, keep]
    block = np.asarray(S, dtype=float).compress(keep, axis=0).compress(keep, axis=1)
    block *= -1
    block[np.diag_indices_from(block)] += degree
    return block


def unreached_rows(S: Matrix, labeled: Array) -> Array:
    """A mask of the rows from which no path leads to a row in the mask `labeled`."""
    if isinstance(S, np.ndarray) and (S @ labeled > 0)[~labeled].all():
        return np.zeros_like(labeled)  # the usual case for a dense graph, without listing its N^2 edges
    _, component = connected_components(sparse.csr_array(S > 0), directed=False)
    return ~np.isin(component, component[labeled])


def check_graph(graph: ArrayLike, n_rows: int) -> Matrix:
    """A float copy of a ready-made similarity without its self-loops, or a ValueError naming its fault."""
    S = check_array(graph, accept_sparse="csr", dtype=np.float64, copy=True, input_name="graph")
    if S.shape != (n_rows, n_rows):
        raise ValueError(f"graph has shape {S.shape}, but X has {n_rows} rows: expected {(n_rows, n_rows)}.")
    if S.min() < 0:
        raise ValueError(f"graph has a negative entry ({S.min():g}); similarities must be 0 or more.")
    if sparse.issparse(S) or not issymmetric(S):
        if (gap := abs(S - S.T).max()) > _ASYMMETRY * S.max():
            raise ValueError(f"graph is not symmetric (s_ij and s_ji differ by {gap:g}); pass (S + S.T) / 2.")
        S = (S + S.T) / 2
    if sparse.issparse(S):
        return sparse.csr_array(S - sparse.diags_array(S.diagonal()))
    np.fill_diagonal(S, 0)
    return S


def check_dense_size(n_rows: int, what: str, alternative: str, limit: int = MAX_DENSE_ROWS) -> None:
    """Refuse an N x N array that would exhaust the memory, before any work is done."""
    if n_rows > limit:
        raise ValueError(
            f"{what} on {n_rows:,} rows needs {8 * n_rows**2 / 1e9:,.1f} GB for each copy; "
            f"the limit is {limit:,} rows. Use {alternative}."
        )


def _check_rows(X: ArrayLike, n_neighbors: int) -> tuple[Matrix, int]:
    check_scalar(n_neighbors, "n_neighbors", Integral, min_val=1)
    rows = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2, input_name="X")
    return canonical(rows), min(n_neighbors, rows.shape[0] - 1)


def _neighbors(X: Matrix, k: int, exact: bool) -> Array:
    if exact or X.shape[0] <= LARGE or X.shape[1] <= _FEW_FEATURES:
        return nearest_neighbors(X, k)[0]
    return sparse_neighbors(X, k) if sparse.issparse(X) else approximate_neighbors(X, k)


def _symmetrize(neighbors: Array, weights: Array) -> sparse.csr_array:
    n_rows, k = neighbors.shape
    index = sparse.get_index_dtype(maxval=2 * neighbors.size)
    parts = (weights.ravel() / 2, neighbors.ravel().astype(index), np.arange(n_rows + 1, dtype=index) * k)
    half = sparse.csr_array(parts, (n_rows, n_rows))
    half.sort_indices()
    return half + half.T
