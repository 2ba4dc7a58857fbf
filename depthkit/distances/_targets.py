"""Rows that are ready for many Euclidean or city-block distances."""

from functools import cached_property

import numpy as np

from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ..rounding import power_of_two, rough_median
from . import _euclidean, _select, _tiles
from ._metric import Metric, Targets


class Tiles(Targets):
    """Squares by differences, with the rows laid out for the vector units."""

    def __init__(self, metric: Metric, rows: Array, unit: float, cityblock: bool = False) -> None:
        super().__init__(metric, rows, unit)
        self.cityblock = cityblock
        # Only a power of two is applied before the differences, as it rounds nothing.
        self.power = float(power_of_two(unit))
        self.factor = (self.power / unit) ** 2

    def __call__(self, points: Array, columns: slice = slice(None)) -> Array:
        start, stop, _ = columns.indices(len(self.rows))
        return _tiles.squares(
            self._scaled(points), self._tiles, start, stop, self.factor, self.cityblock
        )

    def smallest(self, points: Array, rank: int) -> Array:
        """Single precision finds the few rows near that rank, and only they are measured well."""
        if len(self.rows) < 1000 or self.cityblock:
            return super().smallest(points, rank)
        rows, centre, tiles = self._single
        scaled, squares = self._scaled(points), np.empty(len(points))
        rough_points = _narrowed(scaled - centre)
        lengths = np.linalg.norm(rough_points.astype(float), axis=1)
        # Several points at once, so that a tall table is not read anew for each.
        for block in blocks(len(points), len(rows), min(max(2**20, rows.size), 2**23)):
            rough = _tiles.squares(rough_points[block], tiles, 0, len(rows), 1)
            squares[block] = self.factor * _select.smallest_square(
                rough, scaled[block], lengths[block], rows, rank, 1, False
            )
            del rough  # The next block then reuses this memory, rather than fresh pages.
        unsettled = np.isnan(squares)
        squares[unsettled] = super().smallest(points[unsettled], rank)
        return squares

    @cached_property
    def _tiles(self) -> Array:
        tiles = _tiles.lay_out(self.rows)
        return self._scaled(tiles, out=tiles)

    @cached_property
    def _single(self) -> tuple[Array, Array, Array]:
        rows = self._scaled(self.rows)
        centre = rough_median(rows)
        return rows, centre, _tiles.lay_out(_narrowed(rows - centre))

    def _scaled(self, points: Array, out: Array | None = None) -> Array:
        """Finite, so that the difference between two far points is never NaN."""
        with np.errstate(over="ignore"):
            scaled: Array = np.divide(points, self.power, out=out, order="C")
        return scaled.clip(-1e300, 1e300, out=scaled)


def _narrowed(values: Array) -> Array:
    return values.clip(-1e18, 1e18, out=np.empty(values.shape, np.float32))


class Products(Targets):
    """Squares as |a|² − 2a·b + |b|², in one matrix product. Those that cancel are redone.

    On wide rows BLAS beats differences.
    """

    def __init__(self, metric: Metric, rows: Array, unit: float) -> None:
        super().__init__(metric, np.ascontiguousarray(rows), unit)
        self.centre = rough_median(rows)

    def __call__(self, points: Array, columns: slice = slice(None)) -> Computed:
        centred, lengths = self._centred(points)
        if self._is_moderate and lengths.max() < 1e300:
            rough = _with_lengths(centred, lengths) @ self._columns[:, columns]
            points = np.ascontiguousarray(points)
            if _euclidean.mend(rough, lengths / 32, points, self.rows[columns], 1 / self.unit):
                return rough
        return super().__call__(points, columns)

    def smallest(self, points: Array, rank: int) -> Array:
        """Single precision finds the few rows near that rank, and only they are measured well."""
        (centred, lengths), squares = self._centred(points), np.full(len(points), np.nan)
        if max(lengths.max(initial=0), self._single[-2].max()) < 1e28:
            lines, norms = _with_lengths(centred, lengths).astype(np.float32), np.sqrt(lengths)
            points, scale = np.ascontiguousarray(points), 1 / self.unit
            for block in blocks(len(points), len(self.rows), 2**21):
                rough = lines[block] @ self._single
                np.abs(rough, out=rough)
                squares[block] = _select.smallest_square(
                    rough, points[block], norms[block], self.rows, rank, scale, True
                )
                del rough  # The next block then reuses this memory, rather than fresh pages.
        unsettled = np.isnan(squares)
        squares[unsettled] = super().smallest(points[unsettled], rank)
        return squares

    @cached_property
    def _columns(self) -> Array:
        return self._laid_out(np.float64)

    @cached_property
    def _single(self) -> Array:
        return self._laid_out(np.float32)

    @cached_property
    def _is_moderate(self) -> bool:
        return bool(self._columns[-2].max() < 1e300)

    def _laid_out(self, dtype: type) -> Array:
        """A column of −2b, |b|² and 1 for each row b."""
        lines: Array = np.ones((len(self.rows), self.rows.shape[1] + 2), dtype)
        for block in blocks(len(self.rows), self.rows.shape[1], 2**16):
            with np.errstate(over="ignore"):
                centred, lines[block, -2] = self._centred(self.rows[block])
                lines[block, :-2] = -2 * centred
        return lines.T

    def _centred(self, points: Array) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            centred = (points - self.centre) / self.unit
            return centred, np.einsum("ij,ij->i", centred, centred)


def _with_lengths(centred: Array, lengths: Array) -> Array:
    return np.column_stack([centred, np.ones(len(centred)), lengths])
