"""Minimising a cost over the weights: L-BFGS on whitened features, preconditioned by the cost's curvature."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from llp._utils.linalg import dense, one_blas_thread
from llp._utils.types import Array
from llp.objective import Cost, class_scores, softmax
from llp.solver.blocks import fast_objective
from llp.solver.curvature import doubtful_sample, log_loss_hessian
from llp.solver.design import Design
from llp.solver.lbfgs import Point, descend

__all__ = ["Solution", "solve"]

_CURVATURE = 0.05  # a typical second derivative of one term of the cost
_MAX_HESSIAN = 1200  # unknowns
_ROWS_PER_UNKNOWN = 20
_MAX_INSPECTED = 150_000  # rows, from which the Hessian's are sampled
_DAMPING = 0.03  # times the gradient's length: far from a minimum, the Hessian is trusted less


@dataclass(frozen=True)
class Solution:
    W: Array
    history: Array  # the objective at the start and after each iteration
    converged: bool


def equivalent_ridge(cost: Cost, alpha: float) -> float:
    """The ridge that restrains a mean squared error in the scores about as much as `alpha` does the cost."""
    return alpha / (_CURVATURE * (cost.weight or 1.0))


def solve(
    design: Design,
    cost: Cost,
    start: Array,
    *,
    alpha: float = 0.0,
    tol: float = 1e-6,
    max_iter: int = 10_000,
    callback: Callable[[float], object] | None = None,
) -> Solution:
    """Descend from `start`, which like the result holds weights on `design.X`.

    The solver sees the objective divided by `cost.weight`, as a function of weights on whitened features,
    so `tol` means the same for any number of rows and any units. It stops when no entry of that gradient
    exceeds `tol`, or when an iteration gains less than `tol / 100`. Without a ridge the minimum can lie
    at infinity, and this rule then decides how large the weights grow. `callback` gets each objective.
    """
    history: list[float] = []
    with one_blas_thread():
        problem = _Whitened(design, cost, start, alpha)
        for n_iter, point in enumerate(
            descend(problem, np.zeros(problem.shape).ravel(), problem.precondition)
        ):
            history.append(point.value)
            if callback:
                callback(point.value * problem.weight)
            steepest = np.abs(point.gradient).max()
            converged = steepest <= tol or (
                n_iter > 0 and history[-2] - point.value <= tol / 100 * max(point.value, 1)
            )
            if converged or n_iter == max_iter:
                break
            problem.update_preconditioner(point, n_iter)
        else:  # no step is lower: the limit of floating point, if the slope is small
            converged = steepest < np.sqrt(tol)
    return Solution(problem.weights(point.x), problem.weight * np.array(history), bool(converged))


class _Whitened:
    """The objective as the solver sees it: a function of a flat step from the start, on whitened features."""

    def __init__(self, design: Design, cost: Cost, start: Array, alpha: float) -> None:
        self.design, self.cost, self.start, self.alpha = design, cost, start, alpha
        self.objective, self.weight = fast_objective(design.X, cost), cost.weight or 1.0
        ridge = equivalent_ridge(cost, alpha)
        self.T = None if design.is_wide else design.whitening(ridge)
        self.scale = design.scaling(ridge)
        self.shape = (start.shape[0] if self.T is None else self.T.shape[1] + 1, start.shape[1])
        self.cholesky: Array | None = None

        # Spend about as long on Hessians as on gradients. The constants are rough nanoseconds.
        n_rows, size = design.X.shape[0], self.shape[0] * self.shape[1]
        self.n_sampled = _ROWS_PER_UNKNOWN * size
        hessian = size**2 * (min(n_rows, self.n_sampled) + size + 500) / 50
        gradient = 80_000 + n_rows * (25 * self.shape[1] + size / 10)
        self.period = max(10, int(hessian / gradient))

    def weights(self, step: Array) -> Array:
        V = step.reshape(self.shape)
        slopes = self.scale * V[:-1] if self.T is None else self.T @ V[:-1]
        return self.start + np.vstack([slopes, V[-1] - self.design.mean @ slopes])

    def __call__(self, step: Array) -> tuple[float, Array]:
        value, gradient = self.objective(self.weights(step), self.alpha)
        slopes = gradient[:-1] - np.outer(self.design.mean, gradient[-1])
        slopes = self.scale * slopes if self.T is None else self.T.T @ slopes
        return value / self.weight, np.vstack([slopes, gradient[-1]]).ravel() / self.weight

    def precondition(self, vector: Array) -> Array:
        return vector / _CURVATURE if self.cholesky is None else lapack.dpotrs(self.cholesky, vector)[0]

    def update_preconditioner(self, point: Point, n_iter: int) -> None:
        """Every `period` iterations. Where that is long, not at the start: an easy fit may never need it."""
        size = point.x.size
        if (
            self.T is None
            or size > _MAX_HESSIAN
            or n_iter % self.period
            or (n_iter == 0 and self.period > 10)
        ):
            return
        stride = 1 + self.design.X.shape[0] // _MAX_INSPECTED
        X = self.design.X[::stride]
        P = softmax(class_scores(X, self.weights(point.x)))[0]
        rows, weights = doubtful_sample(P, stride * self.cost.curvature[::stride], self.n_sampled)
        Z = np.c_[(dense(X[rows]) - self.design.mean) @ self.T, np.ones(len(rows))]
        H, own = log_loss_hessian(Z, P[rows], weights), np.arange(self.shape[1])
        H[:-1, own, :-1, own] += self.alpha * (self.T.T @ self.T)
        H = H.reshape(size, size) / self.weight
        H[np.diag_indices(size)] += _DAMPING * np.linalg.norm(point.gradient)
        factor, failed = lapack.dpotrf(H.T, overwrite_a=True)
        self.cholesky = None if failed else factor
