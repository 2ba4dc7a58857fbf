"""Spatial and L₂ depth, from the vectors between a point and the rows after whitening."""

import math
from abc import abstractmethod

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.distances import Euclidean
from depthkit.rounding import rough_median

from .._shared.builtin import UNWHITENED, BuiltIn
from .._shared.fractions import OneMinusFraction
from .._shared.remedies import FEW_ROWS
from ._subsets import sums_of_vectors
from ._whitened import to_lengths
from .geometric_median import geometric_median_weights
from .leverage import fraction_left, in_fit, refit_where


class _Whitened(BuiltIn):
    sizes = (1, 1)
    remedy = FEW_ROWS
    curve_options = UNWHITENED
    #: The score of a point off the reference's hull.
    worst: float
    #: Whether the means are of the inverses of the lengths.
    inverse: bool

    def __init__(self, reference: dk.Reference, whiten: bool | str = "robust") -> None:
        self.reference, self.rounding = reference, reference.rounding
        self.whiten = options.whitening(whiten)
        self.whitening = reference.whitening(whiten == "robust") if whiten else None
        self.origin = rough_median(reference.rows)
        # A clump of gross outliers would lend its own rows depth, and swamp a mean distance.
        trimmed = whiten == "robust" and not reference.bulk.all()
        kept = reference.bulk if trimmed else slice(None)
        self.sample = reference.rows[kept]
        self.copies = None if reference.copies is None else reference.copies[kept]
        self.rows = self._place(self.sample)
        self.metric = Euclidean(self.rows, reference.metric.epsilon[:1])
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
        total = len(self.rows) if self.copies is None else self.copies.sum()
        scores = self._scan(points, np.zeros(len(points)), total)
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
        fitted, m = in_fit(self.reference, self.whiten == "robust", rows)
        left = np.where(fitted, fraction_left(self.whitening.squared_lengths(points), m), 1)
        scores = self._scan(points, fitted * m / max(m - 1, 1) ** 2 / left, (m - fitted)[:, None])
        scores = self._rescaled(scores, np.where(fitted, max(m - 2, 0) / max(m - 1, 1), 1))
        scores[~fitted & self.whitening.excludes(points)] = self.worst
        return refit_where(left, scores, self, rows, self.worst, whiten=self.whiten)

    def depths_among(self, marks: Array) -> Computed:
        """Each set has its own whitening, but the gross outliers are those of all the rows."""
        placed, depths = self._place(self.reference.rows) / self.unit, np.empty(marks.shape)
        if self.whiten == "robust":
            usual = marks & self.reference.bulk
            marks = np.where(usual.any(axis=1, keepdims=True), usual, marks)
        for block in dk.blocks(len(marks), placed.size):
            some, columns = marks[block], np.tile(placed.T, (len(marks[block]), 1, 1))
            columns = np.ascontiguousarray(_whitened_by(some, columns) if self.whiten else columns)
            sums = sums_of_vectors(columns, some.view(np.uint8), self.inverse)
            lengths = np.linalg.norm(sums, axis=1) / some.sum(axis=1, keepdims=True)
            depths[block] = 1 - lengths if self.inverse else 1 / (1 + lengths * self.unit)
        return depths

    def split_cost(self, size: int) -> dk.Cost:
        rows, width = self.reference.size, self.rows.shape[1]
        return dk.Cost(rows * (rows * (1 + width / 3) + width**2) * 1e-9, 4 * rows)

    def deepest(self, guess: Array) -> Computed:
        """The geometric median, which may be a row that the depth's own jumps hide."""
        weights = geometric_median_weights(self.rows / self.unit, self.copies)
        start = self.sample[weights.argmax()]
        return start + weights @ (self.sample - start)

    def cost(self, size: int) -> dk.Cost:
        return self.targets.cost(1)._replace(floats=8 * self.reference.dimension)

    def _rescaled(self, scores: Array, factor: Array) -> Array:
        """The scores if every squared distance is multiplied by a factor."""
        return scores

    def _place(self, points: Array) -> Array:
        return self.whitening(points) if self.whitening else points - self.origin

    def _scan(self, points: Array, stretch: Array, count: float | Array) -> Array:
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
            if self.copies is not None:
                lengths *= self.copies[part]
            sums[block, 0] += np.einsum("ij->i", lengths)
            if self.inverse:
                sums[block, 1:] += lengths @ self.rows[part]
            del lengths  # The next tile then reuses this memory, rather than fresh pages.
        return self.from_means(placed, sums / np.where(count, count, 1), stretch)


def _whitened_by(marks: Array, columns: Array) -> Computed:
    """Whiten (P, d, N) columns by each set of rows. A row off a set's hull goes very far."""
    counts = marks.sum(axis=1)[:, None, None]
    centred = columns - (columns @ marks[..., None]) / counts
    own = centred * marks[:, None]
    variances, axes = np.linalg.eigh(own @ own.mT / np.maximum(counts - 1, 1))
    return (axes / np.sqrt(variances.clip(1e-12))[:, None]).mT @ centred


class Spatial(_Whitened, OneMinusFraction):
    """1 − the length of the mean unit vector from the rows to the point. It suits many columns.

    Parameters
    ----------
    whiten : "robust" or bool
        Whitening makes it affine invariant. "robust" first sets aside the rows that are gross
        outliers, and True keeps them. Turn it off if the rows do not outnumber the columns.

    Notes
    -----
    - Invariance: affine.
    - Cost: md.
    - Blind to: several modes, as the space between them may be deepest.

    References
    ----------
    Vardi and Zhang (2000), "The multivariate L₁-median and associated data depth", PNAS 97.

    Examples
    --------
    >>> dk.depth([[0, 0], [1, 0]], [[1, 0], [-1, 0], [0, 1], [0, -1]], "spatial").round(3)
    array([1.   , 0.396])
    """

    worst, inverse = 0.0, True
    takes_weights = True

    def from_means(self, points: Array, means: Array, stretch: Array) -> Computed:
        pull = (means[:, :1] * points - means[:, 1:]) / self.unit
        squared = np.square(pull).sum(axis=1)
        if stretch.any():
            squared += stretch * np.square((pull * points).sum(axis=1))
        # No weight is left on a point so far off that its squared distances overflow.
        lost = (means[:, 0] == 0) & (np.abs(points).max(axis=1) > self.unit)
        scores = np.sqrt(squared) - 1
        return np.where(lost | (scores > -1e-14), 0, scores)


class L2(_Whitened):
    """1/(1 + the mean distance to the rows), after whitening.

    Parameters
    ----------
    whiten : "robust" or bool
        As for "spatial".

    Notes
    -----
    - Invariance: affine.
    - Cost: md.
    - Blind to: skewness far from the centre, and several modes.

    References
    ----------
    Zuo and Serfling (2000), "General notions of statistical depth function", Annals of Statistics
    28.

    Examples
    --------
    >>> dk.depth([2, 5], [1, 2, 3], "l2")
    array([0.6 , 0.25])
    """

    worst, inverse = math.inf, False
    takes_weights = True

    def __init__(self, reference: dk.Reference, whiten: bool | str = "robust") -> None:
        if reference.law:
            reference.law.need_mean()
        super().__init__(reference, whiten)

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def from_means(self, points: Array, means: Array, stretch: Array) -> Array:
        return means[:, 0] * self.unit

    def _rescaled(self, scores: Array, factor: Array) -> Array:
        return scores * np.sqrt(factor)
