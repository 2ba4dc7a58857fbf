"""Distances between points, under any metric that a user may choose."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np

from . import _euclidean, options
from ._driver import checkpoint
from ._errors import StatisticError
from ._types import Array
from .rounding import UNITS_IN_THE_LAST_PLACE, Rounding, power_of_two, rough_median
from .whitening import Whitening

METRIC_OPTIONS = ("metric", "p", "w", "V", "VI")
_NORMS = ("chebyshev", "cityblock", "euclidean", "mahalanobis", "minkowski", "seuclidean")
_OTHERS = (
    *("braycurtis", "canberra", "correlation", "cosine", "dice", "hamming", "jaccard"),
    *("jensenshannon", "rogerstanimoto", "russellrao", "sokalsneath", "sqeuclidean", "yule"),
)
# A finished distance carries the rounding of many coordinates, each larger than it may be.
_ULPS_OF_A_DISTANCE = 8 * UNITS_IN_THE_LAST_PLACE
_MOST_ROWS_REMEMBERED = 5000


class Metric(ABC):
    """A distance, with any parameters fixed from the reference. See `Reference.metric`.

    >>> import depthkit as dk
    >>> reference = dk.Depth([[0, 0], [3, 4]], "lens", metric="cityblock").reference
    >>> reference.metric.between(reference.rows[:1], reference.rows)
    array([[0., 7.]])
    """

    #: Whether its parameters were estimated from the reference.
    fitted = False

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

    def pool(self, rows: Array, pattern: Array) -> tuple[Array, "Metric"]:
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
        return np.asarray(self._typical / (spread.sum() or np.inf) * (spread > 0))

    def _radius(self, points: Array) -> Array:
        """How far rounding may have moved each point."""
        if points.dtype == object:
            return self._uniform_radius(points)
        return np.asarray((self._rounding(points) * self._stretch).sum(axis=1))

    def _uniform_radius(self, points: Array) -> Array:
        return np.full(len(points), _ULPS_OF_A_DISTANCE * self.epsilon.max() * self._typical / 2)


class Euclidean(Metric):
    """The default metric, on compiled kernels. Its `bounds` are on squared distances."""

    @property
    def seconds(self) -> float:
        return 1e-10 * (5 + len(self.rows[0]))

    def between(self, points: Array, rows: Array) -> Array:
        distances = self.squares(points, rows, self.unit)
        np.sqrt(distances, out=distances)
        distances *= self.unit
        return distances

    def squares(self, points: Array, rows: Array, unit: float) -> Array:
        return _euclidean.squares(
            np.ascontiguousarray(points), np.ascontiguousarray(rows), 1 / unit
        )

    def squares_within(self, patterns: Array, unit: float) -> Array:
        _, size, dimension = patterns.shape
        if size * size * dimension > 1000:
            return super().squares_within(patterns, unit)
        with np.errstate(over="ignore"):
            gaps = (patterns[:, :, None] - patterns[:, None]) / unit
            return np.asarray(np.einsum("kijd,kijd->kij", gaps, gaps))

    def bounds(self, points: Array, rows: Array) -> tuple[Array, Array]:
        return _euclidean.square_bounds(*self._with_errors(points), *self._with_errors(rows))

    def _radius(self, points: Array) -> Array:
        return np.asarray(self._rounding(points) @ self._varies)

    @cached_property
    def _varies(self) -> Array:
        return np.asarray(
            (self.rows != self.rows[0]).any(axis=0) | (self.rows == self.rows[0]).all()
        )

    def _with_errors(self, points: Array) -> tuple[Array, Array]:
        # Points past this limit are too far for rounding to tell apart, and would overflow.
        limit = 1e150 * self.unit
        points = np.ascontiguousarray(np.clip(points, -limit, limit))
        return points / self.unit, self._rounding(points) / self.unit

    @cached_property
    def unit(self) -> float:
        """A power of two between the typical and the largest size, so that squares stay in range."""
        largest = max(self.rows.max(), -self.rows.min())
        return float(
            power_of_two(np.sqrt(largest) * np.sqrt(self._rounding.floor.max() or largest))
        )


class Whitened(Metric):
    """Euclidean distance after whitening. A point off the reference's hull is infinitely far."""

    fitted = True

    def __init__(self, rows: Array, epsilon: Array, *, decorrelate: bool = True) -> None:
        super().__init__(rows, epsilon)
        self.whitening = Whitening(rows, self._rounding, decorrelate=decorrelate)

    def between(self, points: Array, rows: Array) -> Array:
        return np.sqrt(self.squares(points, rows, 1.0))

    def squares(self, points: Array, rows: Array, unit: float) -> Array:
        squares = _euclidean.squares(self.whitening(points), self.whitening(rows), 1 / unit)
        squares[self.whitening.excludes(points)] = np.inf
        return squares

    def _radius(self, points: Array) -> Array:
        return np.asarray(self._rounding(points) @ np.abs(self.whitening.matrix).sum(axis=1))


class SciPyMetric(Metric):
    """A metric of ``scipy.spatial.distance.cdist``."""

    def __init__(self, rows: Array, epsilon: Array, name: str, parameters: dict[str, Any]) -> None:
        super().__init__(rows, epsilon)
        self.name, self.parameters = name, parameters
        try:
            self._cdist(rows[:1], rows[:1])
        except (TypeError, ValueError) as error:
            reason = str(error).partition("\n")[0] if isinstance(error, ValueError) else ""
            raise type(error)(
                f"Metric {name!r} cannot take {' and '.join(parameters)} as given. {reason}"
            ) from error

    def between(self, points: Array, rows: Array) -> Array:
        distances = self._cdist(points, rows)
        if not np.isfinite(distances).all():
            point, row = np.argwhere(~np.isfinite(distances))[0]
            raise ValueError(
                f"Metric {self.name!r} is undefined between {points[point]} and {rows[row]}. "
                "Drop such rows, or choose another metric."
            )
        return np.maximum(distances, 0, out=distances)

    def _cdist(self, points: Array, rows: Array) -> Array:
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(points, rows, self.name, **self.parameters))

    def _radius(self, points: Array) -> Array:
        if self.name not in _NORMS:
            return super()._radius(points)
        return np.asarray(self._rounding(points) @ self._axis_lengths)

    @cached_property
    def _axis_lengths(self) -> Array:
        origin = np.zeros((1, self.rows.shape[1]))
        axes = (np.eye(1, origin.size, axis) for axis in range(origin.size))
        return np.array([self._cdist(axis, origin).item() for axis in axes])


class Precomputed(Metric):
    """Each point holds its distances, and last the number of the column that stands for it."""

    @property
    def seconds(self) -> float:
        return 3e-9

    @property
    def coordinates(self) -> None:
        return None

    def between(self, points: Array, rows: Array) -> Array:
        return np.ascontiguousarray(points[:, rows[:, -1].astype(np.intp)])

    def pool(self, rows: Array, pattern: Array) -> tuple[Array, Metric]:
        widened = np.hstack([rows[:, :-1], pattern[:, : len(rows)].T, rows[:, -1:]])
        return np.concatenate([widened, pattern]), self

    def identities(self, rows: Array, size: int) -> Array:
        return rows[:, :size]

    def _radius(self, points: Array) -> Array:
        return self._uniform_radius(points)


class FunctionMetric(Metric):
    """The user's own distance. Each one between two reference rows is computed once."""

    def __init__(self, rows: Array, epsilon: Array, function: Callable[[Any, Any], float]) -> None:
        super().__init__(rows, epsilon)
        self.function = function
        size = min(len(rows), _MOST_ROWS_REMEMBERED)
        self._memory = np.full((size, size), np.nan)
        np.fill_diagonal(self._memory, 0)

    @property
    def seconds(self) -> float:
        return 2e-6

    def between(self, points: Array, rows: Array) -> Array:
        distances = np.full((len(points), len(rows)), np.nan)
        slots = self._slots(rows)
        kept = np.flatnonzero((slots >= 0) & (slots < len(self._memory)))
        for i, slot in enumerate(self._slots(points)):
            checkpoint()
            remembered = 0 <= slot < len(self._memory)
            if remembered:
                distances[i, kept] = self._memory[slot, slots[kept]]
            if points is rows:
                distances[i, :i], distances[i, i] = distances[:i, i], 0
            for j in np.flatnonzero(np.isnan(distances[i])):
                distances[i, j] = self._evaluate(points[i], rows[j])
            if remembered:
                self._memory[slot, slots[kept]] = distances[i, kept]
                self._memory[slots[kept], slot] = distances[i, kept]
        return distances

    def pool(self, rows: Array, pattern: Array) -> tuple[Array, Metric]:
        self.between(rows[: len(self._memory)], rows[: len(self._memory)])
        pooled = FunctionMetric(np.concatenate([self.rows, pattern]), self.epsilon, self.function)
        pooled._memory[: len(self._memory), : len(self._memory)] = self._memory
        return np.concatenate([rows, pattern]), pooled

    def identities(self, rows: Array, size: int) -> Array:
        return self._slots(rows)[:, None]

    def _evaluate(self, first: Array, second: Array) -> float:
        a, b = (first[0], second[0]) if first.dtype == object else (first, second)
        try:
            distance = float(self.function(a, b))
        except Exception as error:
            raise StatisticError(
                f"The metric failed on {a!r} and {b!r}: {type(error).__name__}: {error}"
            ) from error
        if not 0 <= distance < np.inf:
            raise StatisticError(
                f"The metric gave {distance} for {a!r} and {b!r}. Return a finite distance ≥ 0."
            )
        return distance

    def _slots(self, points: Array) -> Array:
        return np.array([self._slot_of.get(_key(point), -1) for point in points], dtype=np.intp)

    @cached_property
    def _slot_of(self) -> dict[Hashable, int]:
        return {_key(row): slot for slot, row in reversed(list(enumerate(self.rows)))}

    def __getstate__(self) -> dict[str, Any]:
        # Some keys are object identities, which mean nothing in another process.
        return {name: value for name, value in vars(self).items() if name != "_slot_of"}


def _key(point: Array) -> Hashable:
    if point.dtype != object:
        return point.tobytes()
    return point[0] if isinstance(point[0], str | bytes) else id(point[0])


def make_metric(
    rows: Array, epsilon: Array, metric: Any = "euclidean", **parameters: Any
) -> Metric:
    """Return the metric that the user's options name, fitted to the reference's rows.

    >>> rows = np.array([[0.0], [2.0]])
    >>> make_metric(rows, np.array([1e-16]), "sqeuclidean").between(rows[:1], rows)
    array([[0., 4.]])
    """
    if not callable(metric):
        options.choice("metric", metric, (*_NORMS, *_OTHERS, "precomputed"))
    if callable(metric) or metric == "precomputed":
        if parameters:
            raise TypeError(
                f"Only SciPy's metrics take {' and '.join(parameters)}. Bind the parameters of "
                "your own with functools.partial."
            )
        return (
            FunctionMetric(rows, epsilon, metric)
            if callable(metric)
            else Precomputed(rows, epsilon)
        )
    if metric == "euclidean" and not parameters:
        return Euclidean(rows, epsilon)
    if metric in ("mahalanobis", "seuclidean") and not parameters:
        # Left to cdist, these would be estimated from the queries too.
        return Whitened(rows, epsilon, decorrelate=metric == "mahalanobis")
    return SciPyMetric(rows, epsilon, metric, parameters)
