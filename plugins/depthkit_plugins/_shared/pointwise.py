"""Depths of one-channel curves that follow from the ranks at each time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.rounding import DOUBLE, UNITS_IN_THE_LAST_PLACE

from . import _own_ranks, bisection
from .fractions import OneMinusFraction

_SLACK = 2 * UNITS_IN_THE_LAST_PLACE * DOUBLE

#: A function of the numbers of values below, above and in all.
Formula = Callable[[Array, Array, Array], Array]


class Sides(NamedTuple):
    """For some cells of q curves: the reference's values below and above, or NaN if missing."""

    cells: slice
    below: Array
    above: Array
    #: (cells, 1): how many of the reference's curves were observed.
    total: Array


class SortedCells:
    """The reference's values in each cell of a row, sorted, with NaN last."""

    def __init__(self, reference: dk.Reference) -> None:
        self.reference = reference

    @cached_property
    def total(self) -> Computed:
        """(cells, 1): how many of the curves were observed."""
        missing = np.isnan(self.reference.rows)
        return (
            len(missing)
            - (missing.sum(axis=0) if missing.any() else np.zeros(missing.shape[1]))[:, None]
        )

    def of(self, points: Array) -> Iterator[Sides]:
        """Place (q, cells) curves. Values tie if they are within rounding."""
        ordered = self.ordered
        for cells in dk.blocks(len(ordered), len(points)):
            values, total = np.ascontiguousarray(points[:, cells].T), self.total[cells]
            slack = _SLACK * np.maximum(np.abs(values), _floor(ordered[cells], total))
            below, above = bisection.sides(ordered[cells], values, slack)
            missing = 0 * values
            yield Sides(cells, below + missing, above - (ordered.shape[1] - total) + missing, total)

    def values(self, formula: Formula, points: Array | None) -> Iterator[tuple[slice, Array]]:
        """Yield a formula's (cells, q) values for some curves, or for the reference's own."""
        if points is not None:
            yield from ((sides.cells, formula(*sides[1:])) for sides in self.of(points))
            return
        rows = self.reference.rows
        ranks = np.arange(len(rows), dtype=float)
        untied = formula(ranks, ranks[::-1], np.array(float(len(rows))))
        for cells in dk.blocks(rows.shape[1], len(rows), max(2**16, 8 * len(rows))):
            found, above, tied = _own_ranks.place(rows[:, cells], _SLACK, untied)
            if tied.any():
                chosen = slice(None) if tied.all() else tied
                found[chosen] = formula(found[chosen], above[chosen], self.total[cells][chosen])
            yield cells, found

    @cached_property
    def ordered(self) -> Computed:
        """(cells, m) values. A missing one is infinite."""
        ordered = np.array(self.reference.rows.T, order="C")
        ordered.sort()
        return np.nan_to_num(ordered, copy=False, nan=np.inf)

    def cost(self) -> dk.Cost:
        """That of one curve."""
        cells = self.reference.rows.shape[1]
        return dk.Cost(cells * 2e-8, 2 * cells, 2e-5)


def _floor(ordered: Array, total: Array) -> Computed:
    """A typical size in each cell. Values near 0 carry the rounding of the larger ones."""
    quartiles = np.take_along_axis(ordered, (total * [0.25, 0.75]).astype(int), 1)
    return np.abs(np.nan_to_num(quartiles, posinf=0)).max(axis=1, keepdims=True)


class OverTime(OneMinusFraction):
    """`dk.integrated` of a univariate depth that is a function of (below, above, total)."""

    takes = "curves"
    sizes = (1, 1)

    def __init__(self, reference: dk.Reference, depth: Formula, reduce: str) -> None:
        self.reference, self.depth, self.reduce = reference, depth, reduce
        self.cells = SortedCells(reference)

    def score(self, patterns: Array) -> Computed:
        return self._reduced(patterns[:, 0], 0)

    def score_own_rows(self) -> Computed:
        return self._reduced(None, 0)

    def leave_one_out(self, rows: Array) -> Computed:
        return self._reduced(self.reference.rows[rows], 1)

    def cost(self, size: int) -> dk.Cost:
        return self.cells.cost()

    def _reduced(self, points: Array | None, left_out: int) -> Computed:
        least = min(2, self.reference.size - left_out)

        def depth(below: Array, above: Array, total: Array) -> Array:
            return self.depth(
                below, above, np.where(total - left_out >= least, total - left_out, np.nan)
            )

        return -self.reference.grid.reduced(self.cells.values(depth, points), self.reduce)
