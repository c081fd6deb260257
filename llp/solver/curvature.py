"""An approximate Hessian of a cost, to precondition the solver.

Every cost here bends about as much as a weighted log loss does. With z a row's features and p its
probabilities, that has the Hessian sum_i weight_i (diag(p_i) - p_i p_i') (x) z_i z_i'. As a fit grows sure
of itself, only the rows near a boundary still add to this sum, and plain descent slows to a crawl.
"""

import numpy as np

from llp._utils.types import Array

__all__ = ["doubtful_sample", "log_loss_hessian"]


def log_loss_hessian(Z: Array, P: Array, weights: Array) -> Array:
    """(r, C, r, C), for features Z (n, r) and probabilities P (n, C)."""
    (n_rows, n_features), n_classes = Z.shape, P.shape[1]
    products = (Z[:, :, None] * (np.sqrt(weights)[:, None] * P)[:, None, :]).reshape(n_rows, -1)
    H = -(products.T @ products).reshape(n_features, n_classes, n_features, n_classes)
    # The rows of diag(p) - pp' sum to zero. Using that avoids the cancellation in p - p^2.
    own = np.arange(n_classes)
    H[:, own, :, own] = 0
    H[:, own, :, own] = -H.sum(axis=3).transpose(1, 0, 2)
    return H


def doubtful_sample(P: Array, weights: Array, size: int) -> tuple[Array, Array]:
    """At most `size` rows, picked at even steps of their share in the Hessian, and weights that keep its total."""
    doubt = np.maximum(1 - np.einsum("ic,ic->i", P, P), 1e-16)
    shares = np.cumsum(weights * doubt)
    stride = shares[-1] / size
    rows, times = np.unique(np.searchsorted(shares, (np.arange(size) + 0.5) * stride), return_counts=True)
    return rows, times * stride / doubt[rows]
