"""The features that the candidate models see. None of them depends on the values of the labels."""

import numpy as np
from scipy import linalg, sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.metrics.pairwise import euclidean_distances, manhattan_distances
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from llp._utils.linalg import dense
from llp._utils.types import Array, Matrix
from llp.graph import laplacian

LINEAR, LAPLACIAN, WHITE_LINEAR, WHITE_RBF = (
    "linear",
    "Laplacian kernel",
    "graph-whitened linear",
    "graph-whitened RBF",
)
SPECTRAL = "graph spectrum"
GRAPH_FREE = (LINEAR, LAPLACIAN)

_MAX_DIMENSIONS, _N_TOPICS = 200, 100
_N_ANCHORS, _N_FUNCTIONS = 400, 60


def _unit_scale(F: Array) -> float:
    return float(1 / np.sqrt(F.var(axis=0).sum() or 1))


class Scaler:
    """Raw features to comparable ones, by a rule that depends on the values and not on their storage.

    A table: each column is standardised, its tails are compressed by arcsinh, and it is shrunk by
    sqrt(deviation / range), so that neither outliers nor rare indicators decide who is near whom.
    Text (over 100 columns, under 10% non-zero): columns keep their weights, and rows get unit length.
    """

    def __init__(self, X: Matrix) -> None:
        filled = (X != 0).sum(axis=0) / X.shape[0]
        self.is_text = bool(X.shape[1] > _N_TOPICS and filled.mean() < 0.1)
        self.reducer: PCA | TruncatedSVD | None = None
        if self.is_text:  # a mostly filled column is a measurement set beside the words
            largest = dense(abs(X).max(axis=0)).ravel()
            self.factor = 1 / np.where(filled > 0.5, np.maximum(largest, 1), 1)
            self.reducer = TruncatedSVD(min(_N_TOPICS, X.shape[0] - 1), random_state=0).fit(self.scale(X))
            return
        X = dense(X)
        self.mean, deviation, span = X.mean(axis=0), X.std(axis=0), np.ptp(X, axis=0)
        varies = deviation > 1e-13 * np.abs(self.mean)
        self.deviation = np.where(varies, deviation, np.inf)
        self.factor = np.sqrt(deviation / np.where(varies, span, np.inf))
        self.factor *= _unit_scale(self.scale(X))
        if X.shape[1] > _MAX_DIMENSIONS:
            self.reducer = PCA(min(_MAX_DIMENSIONS, len(X) - 1), random_state=0).fit(self.scale(X))

    def scale(self, X: Matrix) -> Matrix:
        if self.is_text:
            return normalize(sparse.csr_array(X) @ sparse.diags_array(self.factor))
        return np.arcsinh((dense(X) - self.mean) / (2 * self.deviation)) * self.factor

    def compact(self, scaled: Matrix) -> Array:
        """Scaled rows in at most 200 dense dimensions: the space in which neighbours are found."""
        if self.reducer is None:
            return scaled
        reduced = self.reducer.transform(scaled)
        return normalize(reduced) if self.is_text else reduced


class _Nystroem:
    """The leading kernel features on some landmark rows, scaled to a total variance of 1."""

    def __init__(self, X: Array, landmarks: Array, rank: int, *, manhattan: bool) -> None:
        self.landmarks, self.manhattan = X[landmarks], manhattan
        distances = self._distances(self.landmarks)
        self.width = distances.mean() or 1.0
        values, vectors = np.linalg.eigh(np.exp(-distances / self.width))
        keep = values > max(1e-6 * values[-1], 0.999 * values[-rank:][0])
        self.root = vectors[:, keep] / np.sqrt(values[keep])
        self.root *= _unit_scale(self(X[:5000]))

    def __call__(self, X: Array) -> Array:
        batches = gen_batches(len(X), 2000)
        return np.vstack([np.exp(-self._distances(X[batch]) / self.width) @ self.root for batch in batches])

    def _distances(self, X: Array) -> Array:
        if self.manhattan:
            return manhattan_distances(X, self.landmarks)
        return euclidean_distances(X, self.landmarks, squared=True)


class _Spectrum:
    """The smoothest functions on the graph, the smoother the larger. They follow long, thin clusters.

    So that they extend to new rows, each is a blend of its values on a row's nearest anchors (the anchor
    graph of Liu, He and Chang, 2010).
    """

    def __init__(self, X: Array, L: Matrix) -> None:
        self.anchors = np.unique(X[:_N_ANCHORS], axis=0)
        Z = self._blend(X)
        jitter = 1e-3 * np.eye(len(self.anchors))
        energy, functions = linalg.eigh(dense(Z.T @ (L @ Z)) + jitter, dense(Z.T @ Z) + jitter)
        keep = energy <= energy[min(_N_FUNCTIONS, len(energy) // 2)] + 1e-9
        self.functions = functions[:, keep] / np.sqrt(energy[keep] + 0.005)
        self.functions *= _unit_scale(Z[:5000] @ self.functions)

    def __call__(self, X: Array) -> Array:
        return self._blend(X) @ self.functions

    def _blend(self, X: Array) -> Matrix:
        """Weights that fall to zero at the seventh nearest anchor, so a tie for last place is harmless."""
        blocks, last = [], min(6, len(self.anchors) - 1)
        for batch in gen_batches(len(X), 2000):
            distances = euclidean_distances(X[batch], self.anchors, squared=True)
            reach = 1.001 * np.partition(distances, last, axis=1)[:, [last]] + 1e-12
            weights = np.maximum(1 - distances / reach, 0) ** 2
            blocks.append(sparse.csr_array(weights / weights.sum(axis=1, keepdims=True)))
        return sparse.vstack(blocks, format="csr")


class Representations:
    """Five views of the scaled rows, each with a total variance of about 1, so that one ridge suits all.

    Graph whitening divides each direction by how much graph neighbours differ along it. Neighbours mostly
    share a class, so this estimates the within-class covariance of discriminant analysis without labels.
    """

    def __init__(self, scaler: Scaler, scaled: Matrix, compact: Array, S: Matrix, labeled: Array) -> None:
        self.is_text = scaler.is_text
        L = laplacian(S)
        self.spectrum = _Spectrum(compact, L)
        roughness, axes = np.linalg.eigh(compact.T @ (L @ compact))
        roughness = np.maximum(roughness, 0)
        self.whitening = axes / np.sqrt(roughness + (0.1 * roughness.mean() or 1))
        self.whitening *= _unit_scale(compact @ self.whitening)

        # The rows come in random order. Landmarks are labeled rows first, then others.
        chosen = np.flatnonzero(labeled)[:400]
        others = np.setdiff1d(np.arange(len(labeled)), chosen)[: max(100, 200 - len(chosen))]
        landmarks, rank = np.r_[chosen, others], max(150, len(chosen))
        self.laplacian = _Nystroem(compact if self.is_text else scaled, landmarks, rank, manhattan=True)
        self.rbf = _Nystroem(compact @ self.whitening, landmarks, rank, manhattan=False)

    def features(self, name: str, scaled: Matrix, compact: Array) -> Matrix:
        if name == LINEAR:
            return scaled if self.is_text else compact
        if name == LAPLACIAN:
            return self.laplacian(compact if self.is_text else scaled)
        if name == SPECTRAL:
            return self.spectrum(compact)
        white = compact @ self.whitening
        return white if name == WHITE_LINEAR else self.rbf(white)
