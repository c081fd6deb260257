"""The graph penalty w'X'LXw on a linear function, turned into a plain ridge by a change of basis."""

import numpy as np
from scipy import linalg

from llp._utils.linalg import centered_if_dense, dense
from llp._utils.types import Array, Matrix
from llp.graph import check_dense_size, laplacian

__all__ = ["GraphBasis"]

_JITTER = 1e-11  # times the trace; centred or repeated rows make XX' singular, and Cholesky would fail


class GraphBasis:
    """An orthonormal basis for the weights in which X'LX is diagonal.

    In it the penalty |w|^2 + g w'X'LXw is sum_k (1 + g roughness_k) w_k^2. Dividing coordinate k by the
    root of its factor leaves an ordinary ridge, so any ridge-penalised learner becomes its Laplacian
    version. With more features than rows the basis spans the rows, where the solution lies.

    Attributes: `coordinates` (N, rank), the rows less `offset` in this basis; `roughness` (rank,), the
    eigenvalues of X'LX, all zero without a graph.
    """

    def __init__(self, X: Matrix, S: Matrix | None = None) -> None:
        check_dense_size(min(X.shape), "This method's matrix", "fewer rows or fewer features")
        X, self.offset = centered_if_dense(X)
        self._rows = X if X.shape[1] > X.shape[0] else None
        if self._rows is None:
            self.coordinates = dense(X)
        else:  # XX' = RR', so the rows of R have the inner products of the rows of X
            gram = dense(X @ X.T)
            gram[np.diag_indices_from(gram)] += _JITTER * (gram.trace() or 1)
            self.coordinates = self._root = linalg.cholesky(gram, lower=True)
        self.roughness, self._rotation = np.zeros(min(X.shape)), None
        if S is not None:
            energy = self.coordinates.T @ (laplacian(S) @ self.coordinates)
            roughness, self._rotation = np.linalg.eigh(energy)
            self.roughness, self.coordinates = np.maximum(roughness, 0), self.coordinates @ self._rotation

    def to_features(self, W: Array) -> Array:
        """Weights (rank + 1, m) on the coordinates as weights (d + 1, m) on the given features."""
        slopes = W[:-1] if self._rotation is None else self._rotation @ W[:-1]
        if self._rows is not None:
            slopes = self._rows.T @ linalg.solve_triangular(self._root, slopes, trans="T", lower=True)
        return np.vstack([slopes, W[-1] - self.offset @ slopes])
