"""Steps 1 to 7 written another way, with loops, sparse graphs and other solvers. The checks must accept it."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from homework.solutions.solutions import DELTA, Array, log_probabilities


def build_graph(X: Array, n_neighbors: int) -> sparse.csr_array:
    distances, neighbors = NearestNeighbors(n_neighbors=n_neighbors).fit(X).kneighbors()
    weights = np.exp(-((distances / distances[:, -1:]) ** 2)).astype(np.float32)
    rows = np.repeat(np.arange(len(X)), n_neighbors)
    A = sparse.csr_array((weights.ravel(), (rows, neighbors.ravel())), shape=(len(X), len(X)))
    return 0.5 * (A + A.T)


def propagate(S: sparse.csr_array, Y: Array) -> Array:
    mean = S.multiply(1 / S.sum(axis=1)[:, None]).tocsr()
    F, change = np.full(Y.shape, 1 / Y.shape[1]), 1.0
    while change > 1e-5:
        new = np.where(Y.any(axis=1)[:, None], Y, mean @ F)
        F, change = new, abs(new - F).max()
    return F


def label_weights(S: sparse.csr_array, Y: Array) -> list[float]:
    totals = S @ (1 - Y.sum(axis=1))
    return [max(1, total) for total, label in zip(totals, Y, strict=True) if label.any()]


def cost(W: Array, X: Array, Y: Array, S: sparse.csr_array, eta: Array, alpha: float) -> float:
    P, labeled = np.exp(log_probabilities(W, X)), Y.any(axis=1)
    total = 0.5 * alpha * np.linalg.norm(W[:-1]) ** 2
    for (i, j), weight in S.todok().items():
        if not labeled[i] and labeled[j]:
            total += weight * (P[i] - Y[j]) @ (P[i] - Y[j])
        elif not labeled[i] and i < j:
            total += weight * (P[i] - P[j]) @ (P[i] - P[j])
    for weight, i in zip(eta, np.flatnonzero(labeled), strict=True):
        total -= weight * np.log(P[i] @ Y[i])
    return total


def gradient(W: Array, X: Array, Y: Array, S: sparse.csr_array, eta: Array, alpha: float) -> Array:
    P, labeled, weights = np.exp(log_probabilities(W, X)), Y.any(axis=1), iter(eta)
    pull = S.sum(axis=1)[:, None] * P - S @ np.where(labeled[:, None], Y, P)
    G = np.vstack([alpha * W[:-1], np.zeros(W.shape[1])])
    for i, p in enumerate(P):
        slope = next(weights) * (p - Y[i]) if labeled[i] else 2 * (np.diag(p) - np.outer(p, p)) @ pull[i]
        G += np.outer([*X[i], 1], slope[:-1])
    return G


def starting_weights(X: Array, F: Array, alpha: float) -> Array:
    F = F.clip(DELTA)
    fits = [Ridge(alpha, solver="lsqr").fit(X, np.log(f / F[:, -1])) for f in F.T[:-1]]
    return np.array([[*fit.coef_, fit.intercept_] for fit in fits]).T


class MyLLP:
    semi_supervised = True

    def __init__(self, n_neighbors: int = 10, alpha: float = 1.0) -> None:
        self.n_neighbors, self.alpha = n_neighbors, alpha

    def fit(self, X: Array, y: Any) -> "MyLLP":
        Y = np.array([[float(label == c) for c in range(max(y) + 1)] for label in y])
        S = build_graph(X, n_neighbors=self.n_neighbors).tocsr()
        W = starting_weights(X, F=propagate(S, Y), alpha=self.alpha)
        given = {"X": X, "Y": Y, "S": S, "eta": label_weights(S, Y), "alpha": self.alpha}

        def both(w: Array) -> tuple[float, Array]:
            V = w.reshape(W.T.shape).T
            return cost(V, **given), gradient(V, **given).T.ravel()

        self.weights = minimize(both, W.T.ravel(), jac=True, method="BFGS", tol=1e-2).x.reshape(W.T.shape).T
        return self

    def predict_proba(self, X: Array) -> Array:
        return np.exp(log_probabilities(self.weights, X))

    def predict(self, X: Array) -> list[int]:
        return [int(np.argmax(p)) for p in self.predict_proba(X)]
