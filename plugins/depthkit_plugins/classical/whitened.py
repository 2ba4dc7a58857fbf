"""Spatial and L₂ depth, from the vectors between a point and the rows after whitening."""

import math
from abc import abstractmethod

import numpy as np

import depthkit as dk
from depthkit import Array, options
from depthkit.distances import Euclidean
from depthkit.rounding import rough_median

from ..remedies import FEW_ROWS
from ..shares import OneMinusShare
from ._whitened import to_lengths
from .leverage import refit_where, share_left


class _Whitened(dk.Statistic):
    sizes = (1, 1)
    remedy = FEW_ROWS
    #: The score of a point off the reference's hull.
    worst: float
    #: Whether the means are of the inverses of the lengths.
    inverse: bool

    def __init__(self, reference: dk.Reference, whiten: bool = True) -> None:
        self.reference, self.rounding = reference, reference.rounding
        self.whitening = reference.whitening() if options.flag("whiten", whiten) else None
        self.origin = rough_median(reference.rows)
        self.rows = self._place(reference.rows)
        self.metric = Euclidean(self.rows, reference.epsilon[:1])
        self.unit = 1.0 if whiten else self.metric.unit
        self.targets = self.metric.targets(self.rows, self.unit)
        self.row_squares = np.einsum("ij,ij->i", self.rows, self.rows)

    @abstractmethod
    def from_means(self, points: Array, means: Array, stretch: Array) -> Array:
        """Score placed points from the mean length, or the means of 1/length and row/length.

        Each point's space is stretched along that point, so that the square of a vector v grows
        by ``stretch × (v · point)²``. The lengths allow for that already.
        """

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        scores = self._scan(points, np.zeros(len(points)), len(self.rows))
        return (
            np.where(self.whitening.excludes(points), self.worst, scores)
            if self.whitening
            else scores
        )

    def leave_one_out(self, rows: Array) -> Array:
        """Taking a row out of Σ stretches the whitened space along that row."""
        size, points = len(self.rows), self.reference.rows[rows]
        if not self.whitening:
            return self._scan(points, np.zeros(len(rows)), size - 1)
        left = share_left(self.whitening.squared_lengths(points), size)
        scores = self._scan(points, size / (size - 1) ** 2 / left, size - 1)
        return refit_where(left, self._rescaled(scores, (size - 2) / (size - 1)), self, rows)

    def cost(self, size: int) -> dk.Cost:
        return self.targets.cost(1)._replace(floats=8 * self.reference.dimension)

    def _rescaled(self, scores: Array, factor: float) -> Array:
        """The scores if every squared distance is multiplied by a factor."""
        return scores

    def _place(self, points: Array) -> Array:
        return self.whitening(points) if self.whitening else points - self.origin

    def _scan(self, points: Array, stretch: Array, count: int) -> Array:
        placed = self._place(points)
        errors = 2 * self.rounding(points)
        errors = (
            errors @ np.abs(self.whitening.matrix)
            if self.whitening
            else errors * self.rows.any(axis=0)
        )
        near = np.minimum(np.square(errors.sum(axis=1) / self.unit), 1)
        own = np.einsum("ij,ij->i", placed, placed)
        sums = np.zeros((len(points), 1 + self.inverse * placed.shape[1]))
        for block, part in self.targets.tiles(len(points)):
            lengths = self.targets(placed[block], part)
            squares = own[block], self.row_squares[part]
            to_lengths(lengths, near[block], stretch[block], *squares, self.inverse)
            sums[block, 0] += np.einsum("ij->i", lengths)
            if self.inverse:
                sums[block, 1:] += lengths @ self.rows[part]
            del lengths  # The next tile then reuses this memory, rather than fresh pages.
        return self.from_means(placed, sums / count, stretch)


class Spatial(_Whitened, OneMinusShare):
    """1 − the length of the mean unit vector from the rows to the point. It suits many columns.

    Parameters
    ----------
    whiten : bool
        Whitening makes it affine invariant. Turn it off if the rows do not outnumber the columns.

    Examples
    --------
    >>> dk.depth([[0, 0], [1, 0]], [[1, 0], [-1, 0], [0, 1], [0, -1]], "spatial").round(3)
    array([1.   , 0.396])
    """

    worst, inverse = 0.0, True

    def from_means(self, points: Array, means: Array, stretch: Array) -> Array:
        pull = (means[:, :1] * points - means[:, 1:]) / self.unit
        squared = np.square(pull).sum(axis=1)
        if stretch.any():
            squared += stretch * np.square((pull * points).sum(axis=1))
        # No weight is left on a point so far off that its squared distances overflow.
        lost = (means[:, 0] == 0) & (np.abs(points).max(axis=1) > self.unit)
        return np.asarray(np.where(lost, 0, np.minimum(np.sqrt(squared) - 1, 0)))


class L2(_Whitened):
    """1/(1 + the mean distance to the rows), after whitening.

    Parameters
    ----------
    whiten : bool

    Examples
    --------
    >>> dk.depth([2, 5], [1, 2, 3], "l2")
    array([0.6 , 0.25])
    """

    worst, inverse = math.inf, False

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def from_means(self, points: Array, means: Array, stretch: Array) -> Array:
        return np.asarray(means[:, 0] * self.unit)

    def _rescaled(self, scores: Array, factor: float) -> Array:
        return scores * math.sqrt(factor)
