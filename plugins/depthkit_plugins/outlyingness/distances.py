"""Two distances of a row: from its neighbours, and from the centre of most rows."""

import math
from abc import abstractmethod

import numpy as np
lazy from scipy.special import chdtr, chdtri, fdtri

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.conditional import Basis, Normal, Scales
from depthkit.distances import make_metric
from depthkit.rounding import DOUBLE
from depthkit.surprise import Surprise

from .calibrated import OfTables
from .cells import E_

# Among rows that may have outliers, the neighbour is at this fraction of them.
_NEIGHBORS = 0.1
# In standard deviations. A wild value must not flatten the rest of its column.
_WILD = 10
# A column in which one value takes more of the rows than this is too far from normal.
_MOST_TIED = 0.25
# The fraction of normal rows that keep their weight.
_KEPT = 0.99
_MOST_STEPS = 30


class _Distance(OfTables):
    """The surprise of a distance, among those of the reference's rows from the others."""

    def calibrate(self, distances: Array, gaps: bool = False) -> None:
        self.surprise = Surprise(distances, slack=1e-9, gaps=gaps)
        self.left_out = self.surprise(distances)

    @abstractmethod
    def distances(self, points: Array) -> Array: ...

    def score(self, patterns: Array) -> Array:
        return self.surprise(self.distances(patterns[:, 0]))

    def leave_one_out(self, rows: Array) -> Computed:
        return self.left_out[rows]


class Isolation(_Distance):
    """The distance to a neighbour, with each number scaled by its range and a mismatch of 1."""

    def __init__(self, reference: dk.Reference, novelty: bool = False) -> None:
        self.basis = basis = Basis(reference.rows, reference.kind.is_category, knots=0)
        self.places = np.append(
            basis.logarithmic if E_.get("vn") else basis.linear, basis.indicators
        )
        features = basis(reference.rows)[:, self.places]
        tame = features.clip(-E_.get("wild", 10), E_.get("wild", 10))
        ranges = np.nan_to_num(np.fmax.reduce(tame) - np.fmin.reduce(tame)).clip(1)
        ranges[len(basis.linear) :] = 2**0.5 if novelty else 2
        self.normal, self.ranges = Normal(tame, ridge=1), ranges
        rows = self._placed(reference.rows)
        name = E_.get("metric", "euclidean" if novelty else "cityblock")
        metric = make_metric(rows, np.full(len(ranges), DOUBLE), name)
        self.targets = metric.targets(rows, 1.0)
        self.rank = (
            1 if novelty else math.ceil(E_.get("gamma", _NEIGHBORS) * (reference.size - 1)) or 1
        )
        # Each row is its own first neighbour.
        self.calibrate(np.sqrt(self.targets.smallest(rows, min(self.rank + 1, len(rows)))))

    def distances(self, points: Array) -> Computed:
        return np.sqrt(self.targets.smallest(self._placed(points), self.rank))

    def cost(self, size: int) -> dk.Cost:
        return self.targets.cost(1)

    def _placed(self, points: Array) -> Computed:
        features = self.basis(points)[:, self.places]
        if (missing := np.isnan(features)).any():
            features[missing] = self.normal.completed(features.clip(-_WILD, _WILD))[missing]
        # One absurd cell must not make all the distances tie.
        return features.clip(-1e6, 1e6) / self.ranges


class Remoteness(_Distance):
    """The Mahalanobis distance from the most concentrated rows, in the continuous columns."""

    def __init__(self, reference: dk.Reference, novelty: bool = False) -> None:
        rows = reference.rows
        is_continuous = ~reference.kind.is_category & [*map(_is_continuous, rows.T)]
        self.columns = np.flatnonzero(is_continuous)
        self.scales = Scales(rows[:, self.columns])
        standard = self._standardised(rows)
        size, width = standard.shape
        # Few rows say little of the correlations, and a large ridge leaves only the variances.
        enough = size >= 2 * (width + 2)
        ridge = size * (1e-4 if enough else 1)
        kept = np.ones(size, bool)
        if width and not options.flag("novelty", novelty):
            kept = _concentrated(standard, ridge, enough)
        self.normal = Normal(standard[kept], ridge)
        leverages, count = self.normal.leverages(standard), np.count_nonzero(kept)
        factor = count / max(count - 1, 1)
        left_out = factor**2 * leverages / (1 - factor * leverages).clip(1e-9)
        self.calibrate(self._lengths(np.where(kept, left_out, leverages), standard), not novelty)

    def distances(self, points: Array) -> Computed:
        standard = self._standardised(points)
        return self._lengths(self.normal.leverages(standard), standard)

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(len(self.columns) * (len(self.columns) + 200) * 5e-11, 4 * len(self.columns))

    def _standardised(self, points: Array) -> Array:
        return self.scales(points[:, self.columns], self.scales.is_skewed & E_.get("vd", False))

    def _lengths(self, leverages: Array, standard: Array) -> Computed:
        """A missing value adds what is usual."""
        return np.sqrt(self.normal.size * leverages + np.isnan(standard).sum(axis=1))


def _is_continuous(values: Array) -> bool:
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(len(counts) > 1 and counts.max() <= max(_MOST_TIED * counts.sum(), 1))


def _concentrated(standard: Array, ridge: float, enough: bool) -> Computed:
    """Mark the rows within reach of the most concentrated ones, from those nearest the median."""
    size, width = standard.shape
    tame = standard.clip(-_WILD, _WILD)
    rows = np.where(np.isnan(standard), Normal(tame, ridge).completed(tame), standard)
    rows = rows.clip(-1e4, 1e4)
    least, squares = (
        min(size, max(math.ceil(E_.get("h", 0.72) * size), (size + width + 1) // 2)),
        np.square(rows).sum(axis=1),
    )
    for _ in range(E_.get("cs", 3)):
        kept = squares <= np.partition(squares, least - 1)[least - 1] * (1 + 1e-9)
        squares = Normal(rows[kept], ridge).leverages(rows) * np.count_nonzero(kept)
    factor = np.median(squares) / chdtri(width, 0.5)
    for _ in range(E_.get("steps", _MOST_STEPS)):
        count = np.count_nonzero(kept)
        spare = max(count - width, 2)
        near = squares <= factor * width * count / spare * fdtri(width, spare, _KEPT)
        if np.array_equal(near, kept) or not near.any():
            break
        kept, factor = near, _KEPT / chdtr(width + 2, chdtri(width, 1 - _KEPT))
        squares = Normal(rows[kept], ridge).leverages(rows) * np.count_nonzero(kept)
    return kept
