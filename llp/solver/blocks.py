"""`objective` for many rows: the same sums, a cache-sized block of rows at a time, on all cores.

`llp.objective` is the form to read, and the one that this is tested against. The blocks depend on the
number of rows alone and are added in order, so the result is the same on any number of threads.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from llp._utils.threads import LARGE, in_threads
from llp._utils.types import Array, Matrix
from llp.objective import Cost, LLPCost, LogLoss, objective, ridge

_ROWS = 4096


def fast_objective(X: Matrix, cost: Cost) -> Callable[[Array, float], tuple[float, Array]]:
    """`objective` as a function of W and alpha."""
    if (
        isinstance(X, np.ndarray)
        and len(X) > LARGE
        and isinstance(cost, LLPCost)
        and sparse.issparse(cost.laplacian)
    ):
        return BlockedObjective(X, cost)
    return lambda W, alpha: objective(W, X, cost, alpha)


class BlockedObjective:
    """Two passes over the unlabeled rows: their probabilities, and then Eq. 10 and Eq. 9."""

    def __init__(self, X: Array, cost: LLPCost) -> None:
        self.cost, self.P = cost, np.empty(cost.pull.shape)
        self.X_L, self.log_loss = X[cost.labeled], LogLoss(cost.Y, cost.eta)
        self.blocks = (
            [_Block(X, cost, rows) for rows in gen_batches(len(self.P), _ROWS)] if len(self.P) else []
        )

    def __call__(self, W: Array, alpha: float) -> tuple[float, Array]:
        value, gradient = objective(W, self.X_L, self.log_loss)
        totals = in_threads(lambda block: block.predict(W, self.P), self.blocks)
        extra, extra_slope = self.cost.on_totals(np.sum(totals, axis=0))
        for part, slopes in in_threads(lambda block: block.differentiate(self.P, extra_slope), self.blocks):
            value, gradient = value + part, gradient + slopes
        penalty, pull_back = ridge(W, alpha)
        return value + self.cost.constant + extra + penalty, gradient + pull_back


class _Block:
    def __init__(self, X: Array, cost: LLPCost, rows: slice) -> None:
        self.rows, self.laplacian, self.pull = rows, cost.laplacian[rows], cost.pull[rows]
        self.X = np.c_[X[cost.unlabeled[rows]], np.ones(len(self.pull))]

    def predict(self, W: Array, P: Array) -> Array:
        """Fill this block's rows of P, and return their sum."""
        scores = W.T @ self.X.T  # class by class, which makes sums over classes fast
        scores -= scores.max(axis=0)
        np.exp(np.maximum(scores, -200, out=scores), out=scores)
        scores *= 1 / scores.sum(axis=0)
        P[self.rows] = scores.T
        return scores.sum(axis=1)

    def differentiate(self, P: Array, extra_slope: Array | float) -> tuple[float, Array]:
        own, epsilon = P[self.rows], self.laplacian @ P
        epsilon -= self.pull
        value = np.vdot(own, epsilon) - np.vdot(own, self.pull)
        if np.any(extra_slope):
            epsilon += extra_slope / 2
        epsilon *= own
        epsilon -= own * (epsilon @ np.ones(own.shape[1]))[:, None]
        return float(value), 2 * (self.X.T @ epsilon)
