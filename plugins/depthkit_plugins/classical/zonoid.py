"""The zonoid depth of Koshevoy and Mosler."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed

from .._shared.fractions import OneMinusFraction, counted
from .._shared.geometry import Frame
from .._shared.remedies import WIDE_TABLES
from . import _zonoid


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
        return dk.Cost((self.reference.size + rank) * (rank + 10) * rank * 2e-9, 4 * rank, 5e-5)

    def _weights(self, points: Array) -> Array:
        return self.frame.count(points, lambda placed: _zonoid.most_weight(self.frame, placed))
