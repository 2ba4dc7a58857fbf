"""The zonoid depth of Koshevoy and Mosler."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed

from .._shared.fractions import OneMinusFraction, counted
from .._shared.geometry import Frame
from .._shared.remedies import WIDE_TABLES
from . import _zonoid

# Of the rounding in a weight, for each row. Depths were off by up to ten times as much.
_MOST_ROUNDING = 1e-7


class Zonoid(OneMinusFraction):
    """The largest fraction of the reference, in parts of rows if need be, whose mean is the point.

    Notes
    -----
    - Invariance: affine.
    - Cost: about md².
    - Blind to: all that is outside the rows' hull, and outliers that mask one another.

    References
    ----------
    Koshevoy and Mosler (1997), "Zonoid trimming for multivariate distributions", Annals of
    Statistics 25.

    Examples
    --------
    >>> dk.depth([2, 2.5, 3, 4], [1, 2, 3], "zonoid").round(3)
    array([1.   , 0.667, 0.333, 0.   ])
    """

    curve_options = None
    takes_directions = False
    sizes = (1, 1)
    remedy = WIDE_TABLES

    def __init__(self, reference: dk.Reference) -> None:
        self.reference, self.frame = reference, Frame(reference)

    def score(self, patterns: Array) -> dk.Score:
        return counted(self._weights(patterns[:, 0]), self.reference.size)

    def leave_one_out(self, rows: Array) -> dk.Score:
        """A row can always give itself its full weight."""
        weights = np.maximum(self._weights(self.reference.rows[rows]) - 1, 0)
        return counted(weights, self.reference.size - 1)

    def deepest(self, guess: Array) -> Computed:
        return self.reference.rows.mean(axis=0)

    def cost(self, size: int) -> dk.Cost:
        rank = self.frame.rank
        if self.frame.integral():
            return dk.Cost((self.reference.size + 60) * rank**2 * 2e-6, 4 * rank)
        return dk.Cost((self.reference.size + rank) * (rank + 10) * rank * 2e-9, 4 * rank, 5e-5)

    def _weights(self, points: Array) -> Array:
        if integral := self.frame.integral():
            return integral.count(points, _most_weight_in_integers)
        weights = self.frame.count(points, self._weights_in_doubles)
        if (doubtful := np.isnan(weights)).any() and self.frame.clusters:
            weights[doubtful] = self.frame.clusters.count(
                points[doubtful], _most_weight_in_integers
            )
        return weights

    def _weights_in_doubles(self, placed: Array) -> Computed:
        """Among clusters, NaN marks the results that a nearly singular basis may have spoiled."""
        weights, rounding = _zonoid.most_weight(self.frame, placed)
        doubtful = (rounding > _MOST_ROUNDING * self.reference.size) | (weights == 0)
        return np.where(doubtful & bool(doubtful.any() and self.frame.clusters), np.nan, weights)


def _most_weight_in_integers(vectors: Array) -> float:
    """The dual simplex steps of `_zonoid`, on a table of integers with one denominator."""
    size, rank = vectors.shape
    # Slightly unequal gains stop ties from cycling. They do not enter the result.
    gains = 2**128 + np.random.default_rng(0).integers(2**62, size=size).astype(object)
    table, denominator = np.vstack([vectors.T, gains]), 1
    limits = np.zeros(rank, dtype=object)  # The artificial weights of the first basis must be 0.
    while True:
        dk.checkpoint()
        full = table[-1] > 0
        basic = -table[:-1, full].sum(axis=1)
        excess = np.minimum(basic, 0) + np.maximum(basic - limits * denominator, 0)
        row = np.abs(excess).argmax()
        if not excess[row]:
            return float((int(full.sum()) * denominator + basic.sum()) / denominator)
        slopes = np.where(full, -table[row], table[row]) * (1 if excess[row] > 0 else -1)
        movable = np.flatnonzero((slopes > 0) & (table[-1] != 0))
        # Flip the cheapest weights between 0 and 1 until one more would remove the excess.
        costs = np.abs(table[-1, movable]) * slopes.max() ** 2 // slopes[movable]
        movable = movable[np.argsort(costs)]
        entering = movable[np.argmax(slopes[movable].cumsum() >= abs(excess[row]))]
        pivot = table[row] * (1 if table[row, entering] > 0 else -1)
        table = (table * pivot[entering] - np.outer(table[:, entering], pivot)) // denominator
        table[row], denominator, limits[row] = pivot, pivot[entering], 1
