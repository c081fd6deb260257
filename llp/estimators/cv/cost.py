"""Eq. 6 with a weight on the graph, and two terms that keep it from collapsing when labels are few."""

import numpy as np
from scipy import sparse

from llp._utils.types import Array, Matrix
from llp.objective import LLPCost, labeled_rows

GRAPH_WEIGHT, SHARPNESS, BALANCE = 3.0, 1.0, 2.0  # each relative to the labeled rows' log loss


class BalancedCost(LLPCost):
    """Eq. 6 with eta near 1 on a graph of mean degree 1, plus two terms on the unlabeled rows' predictions P_U.

    The graph terms alone are content with one vague prediction for every row. So the cost adds
    sharpness * sum_u (1 - |p_u|^2), which rewards commitment, and balance * KL(shares || mean of P_U),
    which keeps the classes at their expected `shares`. Sums over unlabeled rows are scaled to the number
    of labeled ones, so that adding rows does not drown the labels.
    """

    def __init__(self, S: Matrix, Y: Array, shares: Array) -> None:
        n_labeled = int(labeled_rows(Y).sum())
        per_row = min(n_labeled / (len(Y) - n_labeled), 1 / GRAPH_WEIGHT)
        super().__init__(GRAPH_WEIGHT * per_row * S, Y, label_weights(Y)[labeled_rows(Y)])
        sharpness, n_unlabeled = SHARPNESS * per_row, len(self.unlabeled)
        # The first term is quadratic in P_U, like the graph's, so it joins the Laplacian and the constant.
        self.laplacian = self.laplacian - sharpness * sparse.eye_array(n_unlabeled, format="csr")
        self.constant += sharpness * n_unlabeled
        self.weight += sharpness * n_unlabeled
        self.balance, self.shares = BALANCE * n_labeled, shares

    def on_totals(self, totals: Array) -> tuple[float, Array]:
        divergence = self.shares @ np.log(self.shares * len(self.unlabeled) / totals)
        return float(self.balance * divergence), -self.balance * self.shares / totals


def label_shares(Y: Array) -> Array:
    """The classes' shares among the labels, moved towards equal shares as far as chance explains the gap.

    Twenty random labels from ten equal classes can give one class five and another one. This is the
    James-Stein rule, with Pearson's chi-squared as the measure of the gap.
    """
    counts = Y.sum(axis=0)
    chi_squared = np.sum((counts - counts.mean()) ** 2) / counts.mean()
    chance = min(1, (len(counts) - 1) / (chi_squared or 1))
    return (chance * counts.mean() + (1 - chance) * counts) / counts.sum()


def label_weights(Y: Array) -> Array:
    """A weight for each row, 0 without a label, under which the classes have their `label_shares`."""
    return Y @ (label_shares(Y) * Y.sum() / Y.sum(axis=0))


def expected_shares(Y: Array, predicted: Array) -> Array:
    """The classes' shares among unlabeled rows, given a supervised model's class for each of them.

    People often label the same number of each class, however rare. So the labeled shares are believed only
    as far as the predictions bear them out, and not at all once a quarter of the rows would have to move.
    """
    given = label_shares(Y)
    found = np.bincount(predicted, minlength=Y.shape[1]) + 1.0
    found /= found.sum()
    doubt = min(1, (np.abs(found - given).sum() / 2 / 0.25) ** 2)
    return doubt * found + (1 - doubt) * given
