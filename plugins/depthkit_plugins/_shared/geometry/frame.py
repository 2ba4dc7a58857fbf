"""Puts a sample and its queries in the coordinates that the exact kernels need."""

import copy
from collections.abc import Callable
from functools import cached_property

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.hull import Hull
from depthkit.rounding import Rounding, robust_scale, rough_median

from ..bisection import sides_in_line

# Coordinates stay below this, so that their products are finite.
_FAR = 1e150
# From so many deviations away, a row makes angles with the others that the kernels cannot resolve.
# Between two far rows the angles are as small as the squares of those.
_BLURRING_ALONE, _BLURRING_TOGETHER = 1e12, 1e7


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
        self._kept = np.arange(rows.shape[1])
        # The sweep copes with flat data, but each needless column would multiply its work by m.
        worth_finding = rows.shape[1] > 2 or _on_one_line(rows, reference.rounding)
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

    def refuse_fill_values(self) -> None:
        """Refuse rows so far out that, among tied rows, they would seem to tie too."""
        if self._blurred is not None:
            row, column = self._blurred
            raise ValueError(
                f"reference has a value at row {row}, column {column} that is so far from the "
                "others that an exact count cannot tell its near ties from true ones. If it is a "
                "fill value, drop it or put a less extreme one in its place. The depths 'spatial' "
                "and 'projection' take it as it is."
            )

    @cached_property
    def _blurred(self) -> tuple[int, int] | None:
        if self.rank == 1 or self._reach.max() < _BLURRING_TOGETHER:
            return None
        rows = self.columns.T
        gaps = np.abs(rows - rough_median(rows))
        far = gaps > _BLURRING_TOGETHER
        wild, ordinary = (np.unique(rows[far.any(axis=1) == kind], axis=0) for kind in (1, 0))
        tied = not np.diff(np.sort(ordinary, axis=0), axis=0).all()
        if not tied or (len(wild) < 2 and gaps.max() < _BLURRING_ALONE):
            return None
        row, column = np.argwhere(far)[0]
        return int(row), int(self._kept[column])

    def part(self, members: Array) -> "Frame":
        """Return the frame of some of the rows, in the same coordinates."""
        part = copy.copy(self)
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


def _on_one_line(rows: Array, rounding: Rounding) -> bool:
    """Whether a sample in the plane is large, and flat to judge by a few of its rows."""
    return rows.shape[1] == 2 and len(rows) > 1000 and Hull(rows[:: len(rows) // 16], rounding).flat
