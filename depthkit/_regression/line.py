"""The deepest line, exactly, by branch and bound on its slope."""

import heapq
from typing import NamedTuple

import numpy as np

from .._runtime.chunks import checkpoint
from .._runtime.types import Array
from ..rounding import DOUBLE, thinned
from ._levels import counts_at_levels
from .data import RegressionData

# Of two lines that are equally deep, one is nearer to the central slope only by more than this.
_NEARER = 1 - 1e-6


class _Level(NamedTuple):
    """The greatest count of any intercept, and the rows that its line touches."""

    depth: int
    touched: Array


def deepest_line(data: RegressionData) -> Array:
    """Return the intercept and slope. Of equally deep lines, it is the nearest to Theil and Sen's.

    The one regressor must take at least two values.
    """
    lines = _Lines(data)
    with np.errstate(over="ignore"):
        central, extent = lines.central_slope(), lines.extent()
    if not np.isfinite(extent):
        raise ValueError("The slopes between the rows overflow. Rescale X or y.")
    slope, best = central, lines.at(central)
    # Open intervals of slopes: the most promising first, and then the nearest.
    intervals = [(-len(data.y), 0.0, central, central + way * extent) for way in (-1, 1)]

    def improves(depth: int, distance: float) -> bool:
        return (depth, -distance) > (best.depth, -_NEARER * abs(slope - central))

    while intervals:
        checkpoint()
        negated, distance, near, far = heapq.heappop(intervals)
        if not improves(-negated, distance):
            break
        bound = lines.within(near, far)
        if not improves(bound.depth, distance):
            continue
        trial = lines.slope_through(bound.touched, near, far)
        if improves((found := lines.at(trial)).depth, abs(trial - central)):
            slope, best = trial, found
        if not lines.are_same(near, far):
            half = near / 2 + far / 2
            heapq.heappush(intervals, (-bound.depth, distance, near, half))
            heapq.heappush(intervals, (-bound.depth, abs(half - central), half, far))
    row = best.touched[data.errors(np.array([slope]))[best.touched].argmin()]
    return np.array([data.y[row] - slope * lines.x[row], slope])


class _Lines:
    """The depths of the lines with one slope, and a bound for those with a range of slopes."""

    def __init__(self, data: RegressionData) -> None:
        self.data, self.x, self.y = data, np.ascontiguousarray(data.x[:, 0]), data.y
        self.distinct, self.groups = np.unique(self.x, return_inverse=True)
        self.sizes = np.bincount(self.groups)
        self.offsets = data.centred[:, 0]

    def central_slope(self) -> float:
        """The median of the slopes between pairs of rows."""
        order = np.lexsort([self.y, self.x])
        some = np.append(thinned(order[:-1]), order[-1])
        runs, rises = (np.subtract.outer(v, v) for v in (self.x[some], self.y[some]))
        apart = runs > 0
        return float(np.median(rises[apart] / runs[apart]))

    def extent(self) -> float:
        """No two slopes between rows differ by more."""
        return 2 * float(np.ptp(self.y) / np.diff(self.distinct).min())

    def at(self, slope: float) -> _Level:
        """The deepest line with this slope, or the middle one of several."""
        return self.within(slope, slope)

    def within(self, first: float, second: float) -> _Level:
        """Each row's residual spans an interval as the line turns about the median of x."""
        ends = self.y - np.multiply.outer([first, second], self.offsets)
        slack = self.data.errors(np.array([max(abs(first), abs(second))]))
        low, high = np.minimum(*ends) - slack, np.maximum(*ends) + slack
        by_low, by_high = low.argsort(), high.argsort()
        counts = counts_at_levels(
            low[by_low], self.groups[by_low], high[by_high], self.groups[by_high], self.sizes
        )
        deepest = np.flatnonzero(counts == counts.max())
        level = low[by_low[deepest[len(deepest) // 2]]]
        return _Level(int(counts.max()), np.flatnonzero((low <= level) & (level <= high)))

    def slope_through(self, rows: Array, near: float, far: float) -> float:
        """That between the outermost of some rows, or the nearest to it in an interval."""
        left, right = rows[self.x[rows].argmin()], rows[self.x[rows].argmax()]
        if left == right:
            return near
        slope = (self.y[right] - self.y[left]) / (self.x[right] - self.x[left])
        return float(np.clip(slope, min(near, far), max(near, far)))

    def are_same(self, first: float, second: float) -> bool:
        """Whether two slopes move no residual by more than a small part of its rounding."""
        moves = abs(first - second) * np.abs(self.offsets)
        is_lost = (8 * moves <= self.data.errors(np.array([first]))).all()
        return bool(is_lost or abs(first - second) <= DOUBLE * abs(first))
