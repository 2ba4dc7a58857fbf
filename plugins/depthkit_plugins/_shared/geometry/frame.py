"""Puts a sample and its queries in the coordinates that the exact kernels need."""

import copy
from collections.abc import Callable
from functools import cached_property

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.hull import Hull
from depthkit.rounding import Rounding, robust_scale

from ..bisection import sides_in_line
from ..fill_values import SECOND_ORDER
from .clusters import IntegerRows, integer_rows

# Coordinates stay below this, so that their products are finite.
_FAR = 1e150
# False ties alter a least count only on the best hyperplane. The fuzzing saw none do so below this
# rate, and codes such as 9999 among ratings stay under it.
_HARMLESS_FALSE_TIE_RATE = 5e-4


class Frame:
    """The sample's columns, cut to those that its hull needs and scaled by powers of two.

    Attributes
    ----------
    columns : (r, m) array
        At least one column, transposed.
    scale : (r,) array
    unit, floor : (r,) arrays
        The reference's `Rounding`, in these coordinates.
    """

    def __init__(self, reference: dk.Reference, rows: Array | None = None) -> None:
        rows = reference.rows if rows is None else rows
        self._rows, self._rounding = rows, reference.rounding
        self._kept = np.arange(rows.shape[1])
        # The sweep copes with flat data, but each needless column would multiply its work by m.
        worth_finding = rows.shape[1] > 2 or _may_be_on_one_line(rows)
        self._hull = Hull(rows, reference.rounding) if worth_finding else None
        if self._hull and self._hull.flat:
            self._kept = self._hull.columns() if self._hull.rank else self._kept[:1]
        self.scale = robust_scale(rows, reference.rounding)[1][self._kept]
        # A column of zeros sets no scale, so the least departure from it must stand out.
        self.scale[np.count_nonzero(rows, axis=0)[self._kept] == 0] = 2.0**-1000
        self.rank = len(self._kept)
        self.columns = np.ascontiguousarray(self.place(rows).T)
        self.unit = reference.rounding.unit[self._kept]
        self.floor = reference.rounding.floor[self._kept] / self.scale
        self._reach = 1.001 * np.maximum(self.columns.max(axis=1), -self.columns.min(axis=1))

    @property
    def rounding(self) -> Rounding:
        """The bound on the error of each placed value."""
        return Rounding(self.unit, self.floor)

    @property
    def has_far_rows(self) -> bool:
        """Whether `refuse_fill_values` may have something to find."""
        return self.rank > 1 and bool(self._reach.max() > SECOND_ORDER)

    @cached_property
    def clusters(self) -> IntegerRows | None:
        """The rows as integers, if they are in clusters on a lattice."""
        return integer_rows(self._rows, self._rounding)

    def integral(self, tolerated: float = _HARMLESS_FALSE_TIE_RATE) -> IntegerRows | None:
        """Return the rows as integers, if doubles would see false ties at more than this rate."""
        clusters = self.clusters
        if not clusters or clusters.has_false_ties(tolerated):
            return clusters
        # Clusters may also be so thin that their hull passes for flat.
        return clusters if self.rank < clusters.rank and not clusters.is_flat else None

    def part(self, members: Array) -> Frame:
        """Return the frame of some of the rows, in the same coordinates."""
        part = copy.copy(self)
        part.clusters = None
        part.columns = self.columns.take(members, axis=1)
        return part

    def place(self, points: Array) -> Array:
        """Return (q, d) points in these coordinates."""
        with np.errstate(over="ignore"):
            return np.ascontiguousarray((points[:, self._kept] / self.scale).clip(-_FAR, _FAR))

    def count(self, points: Array, counter: Callable[[Array], Array]) -> Array:
        """Apply a counter to the placed points. Those far out, or off the hull, count 0."""
        placed = self.place(points)
        outside = np.abs(placed) > self._reach
        if self._hull and self._hull.flat:
            outside[:, 0] |= self._hull.excludes(points)
        if not outside.any():
            return counter(placed)
        inside, counts = ~outside.any(axis=1), np.zeros(len(points))
        counts[inside] = counter(placed[inside])
        return counts

    def sides(self, points: Array, ordered: Array) -> tuple[Array, Array]:
        """On a line, count the sorted rows strictly below and strictly above each placed point."""
        slack = 2 * self.unit * np.maximum(np.abs(points[:, 0]), self.floor)
        return sides_in_line(ordered, points[:, 0], slack)


def _may_be_on_one_line(rows: Array) -> bool:
    """A quick look at a few rows spares most planar samples the search for their hull."""
    if rows.shape[1] != 2:
        return False
    with np.errstate(all="ignore"):
        products = np.outer(*(rows[:: max(len(rows) // 16, 1)] - rows[0]).T)
        return not (products - products.T).max() > 0.05 * np.abs(products).max()
