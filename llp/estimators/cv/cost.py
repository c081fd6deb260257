"""Eq. 6 with a weight on the graph, and two terms that keep it from collapsing when labels are few."""

from dataclasses import dataclass

import numpy as np

from llp._utils.types import Array, Matrix
from llp.objective import ExtendedCost, LLPCost, labeled_rows

GRAPH_WEIGHT, SHARPNESS, BALANCE = 3.0, 1.0, 2.0  # each relative to the labeled rows' log loss
_REFUTING_GAP = (
    0.25  # once this share of the rows would have to change class, the labels' shares are not believed
)


@dataclass(frozen=True)
class _Commitment:
    """sharpness * sum_u (1 - |p_u|^2) + balance * KL(shares || mean of P_U), and its derivative.

    The first part rewards confident predictions. The second keeps the classes at their expected shares.
    """

    sharpness: float
    balance: float
    shares: Array

    def __call__(self, P_U: Array) -> tuple[float, Array]:
        totals = P_U.sum(axis=0)
        vagueness = len(P_U) - np.vdot(P_U, P_U)
        divergence = self.shares @ np.log(self.shares * len(P_U) / totals)
        slope = -2 * self.sharpness * P_U - self.balance * self.shares / totals
        return float(self.sharpness * vagueness + self.balance * divergence), slope


class BalancedCost(ExtendedCost):
    """Eq. 6 with eta near 1 on a graph of mean degree 1, plus `_Commitment` to the classes' expected `shares`.

    The graph terms alone are content with one vague prediction for every row. Sums over unlabeled rows are
    scaled to the number of labeled ones, so that adding rows does not drown the labels.
    """

    def __init__(self, S: Matrix, Y: Array, shares: Array) -> None:
        labeled = labeled_rows(Y)
        n_labeled, n_unlabeled = int(labeled.sum()), int((~labeled).sum())
        per_row = min(n_labeled / n_unlabeled, 1 / GRAPH_WEIGHT)
        equation_6 = LLPCost(GRAPH_WEIGHT * per_row * S, Y, label_weights(Y)[labeled])
        commitment = _Commitment(SHARPNESS * per_row, BALANCE * n_labeled, shares)
        super().__init__(equation_6, commitment)
        self.weight += commitment.sharpness * n_unlabeled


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
    doubt = min(1, (np.abs(found - given).sum() / 2 / _REFUTING_GAP) ** 2)
    return doubt * found + (1 - doubt) * given
