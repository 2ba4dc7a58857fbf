"""What every metric can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .._runtime.chunks import Cost, blocks
from .._runtime.types import Array, Computed
from ..rounding import UNITS_IN_THE_LAST_PLACE, Rounding, power_of_two, rough_median
from ._select import smallest

# A finished distance carries the rounding of many coordinates, each larger than it may be.
_ULPS_OF_A_DISTANCE = 8 * UNITS_IN_THE_LAST_PLACE
# Larger than the second cache, because threads queue for the GIL between one tile's steps.
_TILE_POINTS, _TILE_FLOATS = 128, 2**19


class Metric(ABC):
    """A distance, with any parameters fixed from the reference. See `Reference.metric`.

    >>> import depthkit as dk
    >>> reference = dk.Depth([[0, 0], [3, 4]], "lens", metric="cityblock").reference
    >>> reference.metric.between(reference.rows[:1], reference.rows)
    array([[0., 7.]])
    """

    #: Whether its parameters were estimated from the reference.
    fitted = False
    #: Whether it releases the GIL, so that threads pay.
    threaded = False
    #: Whether a shift of all the points leaves it as it is.
    ignores_origin = False

    def __init__(self, rows: Array, epsilon: Array) -> None:
        self.rows, self.epsilon = rows, epsilon

    @abstractmethod
    def between(self, points: Array, rows: Array) -> Array:
        """Return the distances from each point to each reference row, in a new array."""

    @property
    def seconds(self) -> float:
        """The rough time that one distance takes."""
        return 1e-9 * (2 + len(self.rows[0]))

    def squares(self, points: Array, rows: Array, unit: float) -> Array:
        """Return the squares of the distances measured in the given unit, in a new array."""
        with np.errstate(over="ignore"):
            squares: Array = np.square(self.between(points, rows) / unit)
        return squares

    def targets(self, rows: Array, unit: float) -> Targets:
        """Prepare rows for many calls of `squares`."""
        return Targets(self, rows, unit)

    def within(self, patterns: Array) -> Array:
        """Return the (k, n, n) distances among the points of each pattern."""
        return np.array([self.between(pattern, pattern) for pattern in patterns])

    def squares_within(self, patterns: Array, unit: float) -> Array:
        """Return the (k, n, n) `squares` among the points of each pattern."""
        return np.array([self.squares(pattern, pattern, unit) for pattern in patterns])

    def bounds(self, points: Array, rows: Array) -> tuple[Array, Array]:
        """Return (low, high) around each distance. Two distances tie if their ranges overlap.

        The bounds are on a scale that rises with distance, so use them only to compare.
        """
        distances = self.between(points, rows)
        slack = self._radius(points)[:, None] + self._radius(rows)
        relative = _ULPS_OF_A_DISTANCE * self.epsilon.max()
        return distances * (1 - relative) - slack, distances * (1 + relative) + slack

    def resolution(self, points: Array) -> Array:
        """Return, for each point, the distance within which a row coincides with it."""
        return 2 * self._radius(points)

    @cached_property
    def unit(self) -> float:
        """A power of two in which to measure distances, so that their squares stay in range."""
        return float(power_of_two(self._typical))

    @property
    def coordinates(self) -> int | None:
        """The number of coordinates, or None for objects and precomputed distances."""
        return None if self.rows.dtype == object else self.rows.shape[1]

    def pool(self, rows: Array, pattern: Array) -> tuple[Array, Metric]:
        """Return the rows followed by a pattern's, and a metric that covers them all."""
        return np.concatenate([rows, pattern]), self

    def identities(self, rows: Array, size: int) -> Array:
        """Return a numeric row for each point, such that equal points get equal rows."""
        return rows

    @cached_property
    def _rounding(self) -> Rounding:
        return Rounding.of(self.rows, self.epsilon)

    @cached_property
    def _typical(self) -> float:
        """A typical distance, from few evaluations."""
        some = self.rows[:: -(-len(self.rows) // 32)]
        distances = self.between(some, some)
        return float(np.median(distances[distances > 0])) if distances.any() else 0.0

    @cached_property
    def _stretch(self) -> Array:
        """Typical distance for each unit of typical displacement, in the columns that vary."""
        spread = rough_median(np.abs(self.rows - rough_median(self.rows)))
        return self._typical / (spread.sum() or np.inf) * (spread > 0)

    def _radius(self, points: Array) -> Computed:
        """How far rounding may have moved each point."""
        if points.dtype == object:
            return self._uniform_radius(points)
        return (self._rounding(points) * self._stretch).sum(axis=1)

    def _uniform_radius(self, points: Array) -> Array:
        return np.full(len(points), _ULPS_OF_A_DISTANCE * self.epsilon.max() * self._typical / 2)


class Targets:
    """Rows that are ready for many calls of `Metric.squares` in one unit.

    The squares may be off by some tens of units in the last place, so use them for sums and
    order statistics, not to find ties. A distance of 0 is exact.
    """

    def __init__(self, metric: Metric, rows: Array, unit: float) -> None:
        self.metric, self.rows, self.unit = metric, rows, unit

    def __call__(self, points: Array, columns: slice = slice(None)) -> Array:
        """Return the squares from each point to a range of rows, in new, contiguous lines."""
        return self.metric.squares(points, self.rows[columns], self.unit)

    def cost(self, passes: int) -> Cost:
        """Return the cost of so many passes over the rows. Each call must first fetch them."""
        seconds = len(self.rows) * self.metric.seconds
        return Cost(passes * seconds, 8 * passes, setup=3 * seconds)

    def tiles(self, count: int, start: int = 0) -> Iterator[tuple[slice, slice]]:
        """Cut `count` points by the rows from `start` on into ranges that suit one call."""
        for block in blocks(count, 1, _TILE_POINTS):
            for part in blocks(len(self.rows) - start, block.stop - block.start, _TILE_FLOATS):
                yield block, slice(start + part.start, start + part.stop)

    def smallest(self, points: Array, rank: int) -> Array:
        """Return each point's square at a rank, from 1, among those to the rows."""
        squares = np.empty(len(points))
        for block in blocks(len(points), len(self.rows), 2**18):
            squares[block] = smallest(self(points[block]), rank)
        return squares
