"""Euclidean distance, plain and after whitening."""

from functools import cached_property

import numpy as np

from .._runtime.types import Array, Computed
from ..rounding import power_of_two
from ..whitening import Whitening
from . import _euclidean
from ._metric import Metric, Targets
from ._targets import Products, Tiles


class Euclidean(Metric):
    """The default metric, on compiled kernels. Its `bounds` are on squared distances."""

    threaded = ignores_origin = True

    @property
    def seconds(self) -> float:
        return 1e-10 * (5 + len(self.rows[0]))

    def between(self, points: Array, rows: Array) -> Array:
        distances = _euclidean.roots(self.squares(points, rows, self.unit))
        distances *= self.unit
        return distances

    def squares(self, points: Array, rows: Array, unit: float) -> Array:
        return _euclidean.squares(
            np.ascontiguousarray(points), np.ascontiguousarray(rows), 1 / unit
        )

    def targets(self, rows: Array, unit: float) -> Targets:
        wide = rows.shape[1] > 32 and len(rows) > 500
        return (Products if wide else Tiles)(self, rows, unit)

    def within(self, patterns: Array) -> Array:
        return _euclidean.roots(self.squares_within(patterns, self.unit)) * self.unit

    def squares_within(self, patterns: Array, unit: float) -> Computed:
        _, size, dimension = patterns.shape
        if size * size * dimension > 1000:
            return super().squares_within(patterns, unit)
        with np.errstate(over="ignore"):
            differences = (patterns[:, :, None] - patterns[:, None]) / unit
            return np.einsum("kijd,kijd->kij", differences, differences)

    def bounds(self, points: Array, rows: Array) -> tuple[Array, Array]:
        points, rows = np.ascontiguousarray(points), np.ascontiguousarray(rows)
        return _euclidean.square_bounds(points, rows, 1 / self.unit, *self._scaled_rounding)

    def _radius(self, points: Array) -> Computed:
        return self._rounding(points) @ self._varies

    @cached_property
    def _varies(self) -> Computed:
        return (self.rows != self.rows[0]).any(axis=0) | (self.rows == self.rows[0]).all()

    @cached_property
    def _scaled_rounding(self) -> Array:
        unit, floor = self._rounding
        with np.errstate(over="ignore"):
            return np.array(np.broadcast_arrays(unit, np.minimum(floor / self.unit, 1e150)))

    @cached_property
    def unit(self) -> float:
        """A power of two between the typical and the largest size, to keep squares in range."""
        largest = max(self.rows.max(), -self.rows.min())
        return float(
            power_of_two(np.sqrt(largest) * np.sqrt(self._rounding.floor.max() or largest))
        )


class Whitened(Metric):
    """Euclidean distance after whitening. A point off the reference's hull is infinitely far."""

    fitted = ignores_origin = True

    def __init__(
        self, rows: Array, epsilon: Array, *, decorrelate: bool = True, copies: Array | None = None
    ) -> None:
        super().__init__(rows, epsilon)
        self.whitening = Whitening(rows, self._rounding, decorrelate=decorrelate, copies=copies)

    def between(self, points: Array, rows: Array) -> Array:
        return np.sqrt(self.squares(points, rows, 1.0))

    def squares(self, points: Array, rows: Array, unit: float) -> Array:
        squares = _euclidean.squares(self.whitening(points), self.whitening(rows), 1 / unit)
        squares[self.whitening.excludes(points)] = np.inf
        return squares

    def _radius(self, points: Array) -> Computed:
        return self._rounding(points) @ np.abs(self.whitening.matrix).sum(axis=1)
