"""Convex hull peeling depth."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.polytope import Polytope

from .._shared.fractions import OneMinusFraction, counted
from .._shared.geometry import Frame
from .._shared.remedies import WIDE_TABLES

# The most rows for each number of dimensions, since a hull's facets multiply with it.
_MOST_ROWS = {
    0: 10**7,
    1: 10**7,
    2: 10**6,
    3: 10**6,
    4: 200_000,
    5: 50_000,
    6: 5000,
    7: 1000,
    8: 300,
}
# Rows within this many deviations are hulled alike, whichever rows set the scale.
_NEAR = 1e4


class Peeling(OneMinusFraction):
    """The number of nested convex hulls that hold the point, over m.

    Each hull's vertices are removed, one copy of each, until at most d + 1 rows remain.

    Notes
    -----
    - Invariance: affine.
    - Cost: the hulls, once.
    - Blind to: all that is outside the rows' hull, and the order within a layer.

    References
    ----------
    Barnett (1976), "The ordering of multivariate data", JRSS A 139.

    Examples
    --------
    >>> dk.depth([1.5, 3, 9], [1, 2, 3, 4, 5], "peeling")
    array([0.2, 0.4, 0. ])
    """

    curve_options = None
    takes_directions = False
    sizes = (1, 1)
    remedy = WIDE_TABLES
    draws = 2000

    def __init__(self, reference: dk.Reference) -> None:
        self.reference, self.size, self.frame = reference, reference.size, Frame(reference)
        rank, rows = self.frame.rank, reference.rows
        if self.size > _MOST_ROWS.get(rank, 0):
            limit = f"{_MOST_ROWS[rank]:,} rows in {rank}" if rank in _MOST_ROWS else "8"
            raise ValueError(f"Peeling takes at most {limit} dimensions. {WIDE_TABLES}")
        self.layers: list[Polytope] = []
        if rank == 1:
            self.ordered = np.sort(self.frame.columns[0])
            return
        self._peel(rows)

    def score(self, patterns: Array) -> dk.Score:
        points = patterns[:, 0]
        if not self.layers:
            return counted(self.frame.count(points, self._on_line), self.size)
        return counted(self._hulls_holding(points), self.size)

    def leave_one_out(self, rows: Array) -> dk.Score:
        """A row leaves the hulls outside it as they are, and takes away the one that peels it."""
        points = self.reference.rows[rows]
        if not self.layers:
            return counted(self._on_line(self.frame.place(points), left_out=1), self.size - 1)
        counts, hulls = self._hulls_holding(points), self.peels[-1]
        innermost = np.flatnonzero(counts == hulls)
        counts -= 1
        # A row that is never peeled stays in the last hull, if enough rows are left to make it.
        last_stays = hulls == 1 or self.last_size > max(self.layers[0].rank, 1) + 2
        if len(self.unpeeled) and last_stays:
            core = Polytope(self.unpeeled, self.reference.rounding)
            counts[innermost] += core.contains(points[innermost])
        return counted(counts, self.size - 1)

    def cost(self, size: int) -> dk.Cost:
        facets = len(self.layers[0].corners) * 3 ** (self.frame.rank - 2) if self.layers else 0
        return dk.Cost(2e-7 + facets * 5e-9, 16 * self.frame.rank, len(self.layers) * 2e-4)

    def _peel(self, rows: Array) -> None:
        """A hull recurs until a vertex runs out of copies, so each layer stands for many peels."""
        _, firsts, copies = np.unique(rows, axis=0, return_index=True, return_counts=True)
        rows, copies = rows[np.sort(firsts)], copies[np.argsort(firsts)]
        # What counts as a gross outlier depends on the copies too.
        every_copy = np.abs(self.frame.columns - self.frame.columns[:, :1]).max() > _NEAR
        left, fewest, peels = self.size, 0, [0]
        while left > fewest:
            dk.checkpoint()
            kinds = np.repeat(np.arange(len(rows)), copies) if every_copy else None
            layer = Polytope(rows if kinds is None else rows[kinds], self.reference.rounding)
            self.layers.append(layer)
            corners = np.unique(layer.corners if kinds is None else kinds[layer.corners])
            fewest = max(self.layers[0].rank, 1) + 1
            times = max(min(int(copies[corners].min()), -((fewest - left) // len(corners))), 1)
            peels.append(peels[-1] + times)
            copies[corners] -= times
            left -= times * len(corners)
            self.last_size = left + len(corners)
            rows, copies = rows.compress(copies > 0, axis=0), copies[copies > 0]
        self.peels, self.unpeeled = np.array(peels), np.repeat(rows, copies, axis=0)

    def _hulls_holding(self, points: Array) -> Computed:
        return self.peels[self._count(points, 0, len(self.layers))]

    def _on_line(self, placed: Array, left_out: int = 0) -> Computed:
        size = self.size - left_out
        inner = size - np.maximum(*self.frame.sides(placed, self.ordered))
        # Each peel takes both ends, until the rows that are left coincide and go one at a time.
        return np.minimum(inner, np.maximum(inner - 2, max((size - 1) // 2, 1)))

    def _count(self, points: Array, low: int, high: int) -> Array:
        """The hulls are nested, so bisect. The points are known to be in the first `low`."""
        counts = np.full(len(points), low)
        if low < high and len(points):
            middle = (low + high) // 2
            inside = self.layers[middle].contains(points)
            counts[inside] = self._count(points[inside], middle + 1, high)
            counts[~inside] = self._count(points[~inside], low, middle)
        return counts
