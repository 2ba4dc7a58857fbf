"""Convex hull peeling depth."""

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.polytope import Polytope

from ..geometry import Frame
from ..remedies import WIDE_TABLES
from ..shares import OneMinusShare, counted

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


class Peeling(OneMinusShare):
    """The number of nested convex hulls that hold the point, over m.

    Each hull's vertices are removed, one copy of each, until at most d + 1 rows remain.

    Examples
    --------
    >>> dk.depth([1.5, 3, 9], [1, 2, 3, 4, 5], "peeling")
    array([0.2, 0.4, 0. ])
    """

    sizes = (1, 1)
    slow_fit = True
    remedy = WIDE_TABLES
    draws = 2000

    def __init__(self, reference: dk.Reference) -> None:
        self.size, self.frame = reference.size, Frame(reference)
        rank, rows = self.frame.rank, reference.rows
        if self.size > _MOST_ROWS.get(rank, 0):
            limit = f"{_MOST_ROWS[rank]:,} rows in {rank}" if rank in _MOST_ROWS else "8"
            raise ValueError(f"Peeling takes at most {limit} dimensions. {WIDE_TABLES}")
        self.layers: list[Polytope] = []
        if rank == 1:
            self.ordered = np.sort(self.frame.columns[0])
            return
        while not self.layers or len(rows) > max(self.layers[0].rank, 1) + 1:
            dk.checkpoint()
            self.layers.append(Polytope(rows, reference.rounding))
            rows = np.delete(rows, self.layers[-1].corners, axis=0)

    def score(self, patterns: Array) -> dk.Score:
        points = patterns[:, 0]
        counts = (
            self._count(points, 0, len(self.layers))
            if self.layers
            else self.frame.count(points, self._on_line)
        )
        return counted(counts, self.size)

    def cost(self, size: int) -> dk.Cost:
        facets = len(self.layers[0].corners) * 3 ** (self.frame.rank - 2) if self.layers else 0
        return dk.Cost(1e-6 + facets * 2e-8, 16 * self.frame.rank, len(self.layers) * 3e-5)

    def _on_line(self, placed: Array) -> Array:
        inner = self.size - np.maximum(*self.frame.sides(placed, self.ordered))
        # Each peel takes both ends, until the rows that are left coincide and go one at a time.
        return np.asarray(np.minimum(inner, np.maximum(inner - 2, max((self.size - 1) // 2, 1))))

    def _count(self, points: Array, low: int, high: int) -> Array:
        """The hulls are nested, so bisect. The points are known to be in the first `low`."""
        counts = np.full(len(points), low)
        if low < high and len(points):
            middle = (low + high) // 2
            inside = self.layers[middle].contains(points)
            counts[inside] = self._count(points[inside], middle + 1, high)
            counts[~inside] = self._count(points[~inside], low, middle)
        return counts
