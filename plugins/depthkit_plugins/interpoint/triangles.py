"""Counts the pairs of rows that are the shortest or longest side of a triangle with a point."""

from collections.abc import Iterator

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.distances import Euclidean

from . import _triplets

_TILE_ROWS, _TILE_COLUMNS = 64, 512
_MOST_ROWS_KEPT = 2048

_Tile = tuple[slice, slice, Array, Array]


class Triangles:
    """Counts over all m² ordered pairs, with strict inequalities, in tiles of bounded size.

    With `obtuse`, a longest side counts only if it faces an obtuse angle. That is Pythagoras on
    the Euclidean metric's bounds, which are squares.
    """

    def __init__(self, reference: dk.Reference, obtuse: bool) -> None:
        self.rows, self.metric, self.obtuse = reference.rows, reference.metric, obtuse
        self._kept: list[_Tile] | None = None
        self._used = False

    def count(self, points: Array, *, shortest: bool) -> Array:
        """Return the (2, q) counts of shortest sides (zeros unless asked for) and longest ones."""
        low, high = self.metric.bounds(points, self.rows)
        # Negated, the shortest side is the greatest, so one kernel does both.
        np.negative(low, out=low)
        counts = np.zeros((2, len(points)), dtype=np.int64)
        for rows, columns, pair_low, minus_pair_high in self._tiles():
            dk.checkpoint()
            orders = 1 if rows == columns else 2
            counts[1] += orders * _triplets.count_greatest(
                pair_low, high[:, rows], high[:, columns], self.obtuse
            )
            if shortest:
                found = _triplets.count_greatest(minus_pair_high, low[:, rows], low[:, columns])
                counts[0] += orders * found
        return counts

    def cost(self, size: int) -> dk.Cost:
        """Each chunk of queries computes the distances between rows anew, unless they are few."""
        m = len(self.rows)
        seconds = size * (m * m * 4e-11 + m * 2 * self.metric.seconds)
        return dk.Cost(seconds, size * m, setup=0 if self._kept else m * m * self.metric.seconds)

    def _tiles(self) -> Iterator[_Tile]:
        if self._used and self._kept is None and len(self.rows) <= _MOST_ROWS_KEPT:
            self._kept = list(self._computed_tiles())
        self._used = True
        return self._computed_tiles() if self._kept is None else iter(self._kept)

    def _computed_tiles(self) -> Iterator[_Tile]:
        size = len(self.rows)
        for top in range(0, size, _TILE_ROWS):
            rows = slice(top, top + _TILE_ROWS)
            starts = range(rows.stop, size, _TILE_COLUMNS)
            for columns in (rows, *(slice(start, start + _TILE_COLUMNS) for start in starts)):
                low, high = self.metric.bounds(self.rows[rows], self.rows[columns])
                yield rows, columns, low, np.negative(high, out=high)


class TrianglesOnLine:
    """The same counts from sorted rows."""

    def __init__(self, reference: dk.Reference) -> None:
        self.rounding = reference.rounding
        ordered = np.sort(reference.rows[:, 0])
        self.both_ways = ordered, -ordered[::-1]

    def count(self, points: Array, *, shortest: bool) -> Array:
        """Return the (2, q) counts of shortest sides (zeros unless asked for) and longest ones."""
        counts = np.zeros((2, len(points)), dtype=np.int64)
        counts[1] = 2
        errors = self.rounding(points[:, 0])
        for sign, ordered in zip((1, -1), self.both_ways, strict=True):
            values = sign * points[:, 0]
            starts = np.searchsorted(ordered, values + 2 * errors, "right")
            counts[1] *= len(ordered) - starts
            if shortest:
                line = ordered, self.rounding(ordered)
                counts[0] += _triplets.count_shortest_on_line(*line, values, errors, starts)
        return counts

    def cost(self, size: int) -> dk.Cost:
        """One pass over the rows."""
        return dk.Cost(size * len(self.both_ways[0]) * 3e-9, 8 * size)


def triangles(reference: dk.Reference, obtuse: bool = False) -> Triangles | TrianglesOnLine:
    """Return the quicker way to count for this reference."""
    on_line = isinstance(reference.metric, Euclidean) and reference.dimension == 1
    return TrianglesOnLine(reference) if on_line else Triangles(reference, obtuse)
