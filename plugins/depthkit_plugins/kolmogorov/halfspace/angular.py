"""Tukey's depth on a circle or a sphere."""

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.weights import whole_units

from ..._shared.fractions import OneMinusFraction, counted
from .cloud import merged
from .counts import MOST_UNITS, TukeyCounts
from .lightest import central_seconds, sweep_seconds

# Laying out the rows for one point takes about this long, and so much more for each row.
_SETUP_SECONDS, _SETUP_SECONDS_OF_A_ROW = 5e-4, 1e-7


class AngularHalfspace(OneMinusFraction):
    """The least fraction of the rows in a closed hemisphere that holds the point.

    That is Tukey's count of the origin, among the rows and the opposite of the point. The opposite
    outweighs all the rows, so the lightest halfspace leaves it out, and thus holds the point.
    """

    sizes = (1, 1)
    takes_weights = True
    threaded = False
    remedy = "It is constant on a hemisphere or more. 'energy' is not, and takes less time."

    def __init__(self, reference: dk.Reference, directions: Array | None) -> None:
        self.reference, self.directions, self.exact = reference, directions, directions is None
        copies = reference.copies
        units = None if copies is None else whole_units(copies, MOST_UNITS // 4)
        self.rows, weights = merged(reference.rows, units)
        self.total = int(weights.sum())
        self.weights = np.append(weights, self.total + 1)

    def score(self, patterns: Array) -> dk.Score:
        return counted(self._counts(patterns[:, 0]), self.total)

    def leave_one_out(self, rows: Array) -> dk.Score:
        return counted(self._counts(self.reference.rows[rows]) - 1, self.total - 1)

    def cost(self, size: int) -> dk.Cost:
        rows, rank = self.rows.shape
        if self.directions is not None:
            seconds = 1e-10 * len(self.directions) * rows * rank
        else:
            seconds = min(sweep_seconds(rows, rank), central_seconds(rows, rank))
        return dk.Cost(seconds + _SETUP_SECONDS + rows * _SETUP_SECONDS_OF_A_ROW, rank)

    def _counts(self, points: Array) -> Array:
        distinct, places = np.unique(points, axis=0, return_inverse=True)
        counts, origin = np.empty(len(distinct)), np.zeros((1, points.shape[1]))
        for k, point in enumerate(distinct):
            dk.checkpoint()
            rows = np.vstack([self.rows, -point])
            counter = TukeyCounts(self.reference, rows, self.directions, self.weights)
            counter.frame.clusters = None  # The coordinates were not typed, and have no lattice.
            counts[k] = counter(origin)[0]
        return counts[places.ravel()]
