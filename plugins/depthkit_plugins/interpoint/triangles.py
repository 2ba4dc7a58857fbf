"""Counts the pairs of rows that are the shortest or longest side of a triangle with a point."""

from collections.abc import Iterator

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.distances import Euclidean

from .._shared.fill_values import SECOND_ORDER, refuse_fill_values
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
        self.reference = reference
        if isinstance(self.metric, Euclidean):
            refuse_fill_values(reference, SECOND_ORDER)
        self._kept: dict[int, list[_Tile]] = {}
        self._used = False

    def count(self, points: Array, *, shortest: bool) -> Computed:
        """Return the (2, q) counts of shortest sides (zeros unless asked for) and longest ones."""
        low, high = self.metric.bounds(points, self.rows)
        # Negated, the shortest side is the greatest, so one kernel does both.
        np.negative(low, out=low)
        tops, cost = np.arange(0, len(self.rows), _TILE_ROWS), self.cost(len(points))
        if self._used and not self._kept and len(self.rows) <= _MOST_ROWS_KEPT:
            self._kept = {top: list(self._strip(top, _TILE_COLUMNS)) for top in tops.tolist()}
        self._used = True
        # Few points make short work of a tile, and threads would queue between small ones.
        width = _TILE_COLUMNS * (4 if len(points) < 64 else 1)

        def count_strips(chosen: Array) -> Array:
            counts = np.zeros((2, len(points), 1), dtype=np.int64)
            tiles = (t for top in chosen for t in self._kept.get(top) or self._strip(top, width))
            for rows, columns, pair_low, minus_pair_high in tiles:
                dk.checkpoint()
                orders = 1 if rows == columns else 2
                counts[1, :, 0] += orders * _triplets.count_greatest(
                    pair_low, high[:, rows], high[:, columns], self.obtuse
                )
                if shortest:
                    counts[0, :, 0] += orders * _triplets.count_greatest(
                        minus_pair_high, low[:, rows], low[:, columns]
                    )
            return counts

        each = dk.Cost((cost.seconds + cost.setup) / len(tops))
        spread = self.metric.threaded
        counts = self.reference.map(count_strips, tops, each) if spread else count_strips(tops)
        return counts.sum(axis=2)

    def cost(self, size: int) -> dk.Cost:
        """Each chunk of queries computes the distances between rows anew, unless they are few."""
        m = len(self.rows)
        seconds = size * (m * m * 4e-11 + m * 2 * self.metric.seconds)
        return dk.Cost(seconds, size * m, setup=0 if self._kept else m * m * self.metric.seconds)

    def _strip(self, top: int, width: int) -> Iterator[_Tile]:
        """The pairs of a run of rows with one another, and with all later rows."""
        rows = slice(top, top + _TILE_ROWS)
        starts = range(rows.stop, len(self.rows), width)
        for columns in (rows, *(slice(start, start + width) for start in starts)):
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
