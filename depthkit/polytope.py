"""Convex hulls that allow for rounding, repeated rows and flat data."""

import math

import numpy as np

from ._runtime.chunks import blocks
from ._runtime.types import Array
from .hull import Hull
from .rounding import Rounding, power_of_two, robust_scale

# Qhull has one tolerance for all points, so rows farther out than this are drawn in towards it.
_FAR = 1e6


def _frame(rows: Array, rounding: Rounding) -> tuple[Array, Array]:
    """A centre and a scale that leave only a few gross outliers to be drawn in."""
    centre, scale = robust_scale(rows, rounding)
    deviations = np.abs(rows - centre)
    if (deviations / _FAR <= scale).all():
        return centre, scale
    deviations.sort(axis=0)
    few = max(len(rows) // 10, 1 if len(rows) < 8 else 2)
    # Drawing in bends the lines between far rows, which costs more than a coarser scale does.
    reach = np.where(deviations[-1] / (1e4 * _FAR) < scale, deviations[-1], deviations[-1 - few])
    return centre, np.where(reach / _FAR > scale, power_of_two(reach / _FAR), scale)


class Polytope:
    """The convex hull of some rows, in however many dimensions they span.

    Attributes
    ----------
    corners : array
        The row numbers of its vertices, one for each; anticlockwise in the plane.
    vertices : (V, d) array
    rank : int

    Examples
    --------
    >>> import depthkit as dk
    >>> line = dk.Depth([[0, 0], [1, 1], [2, 2]]).reference
    >>> segment = Polytope(line.rows, line.rounding)
    >>> segment.corners, segment.volume, segment.contains(np.array([[0.5, 0.5], [1.0, 0.0]]))
    (array([0, 2]), 0.0, array([ True, False]))
    """

    def __init__(self, rows: Array, rounding: Rounding) -> None:
        from scipy.spatial import QhullError

        self._rounding = rounding
        self._centre, self._scale = _frame(rows, rounding)
        self._flat: Hull | None = None
        self._columns = np.arange(rows.shape[1])
        try:
            self._wrap(rows)
        except QhullError:
            self._flat = Hull(rows, rounding)
            self._columns = self._flat.columns()
            self._wrap(rows, joggle=not self._flat.flat)
        self.rank, self.vertices = len(self._columns), rows[self.corners]

    @property
    def volume(self) -> float:
        """The length, area or volume in all d dimensions, so 0 if it is flat."""
        return self._measure()[0] if self.rank == len(self._centre) else 0.0

    @property
    def centroid(self) -> Array:
        """The centre of mass, within the dimensions that it spans."""
        return self._measure()[1]

    def contains(self, points: Array) -> Array:
        """Return whether each of the (q, d) points is inside or on the boundary."""
        inside = ~self._flat.excludes(points) if self._flat else np.ones(len(points), dtype=bool)
        normals, offsets = self._equations[:, :-1], self._equations[:, -1:]
        for block in blocks(len(points), len(normals)):
            placed, errors = self._place(points[block])
            heights = (normals @ placed.T + offsets).max(axis=0, initial=-np.inf)
            inside[block] &= heights <= errors + self._tolerance
        return inside

    def _place(self, points: Array) -> tuple[Array, Array]:
        """Standardised coordinates, and each point's rounding in them."""
        with np.errstate(over="ignore"):
            placed = ((points - self._centre) / self._scale)[:, self._columns]
        if placed.size and np.abs(placed).max() > _FAR:
            placed = placed.clip(-1e300, 1e300)
            excess = np.maximum(np.abs(placed).max(axis=1, keepdims=True) / _FAR, 1)
            placed *= (1 + np.log(excess) / 100) / excess
        base = (self._rounding(self._centre) / self._scale)[self._columns].sum()
        return placed, base + np.abs(placed) @ self._rounding.unit[self._columns]

    def _wrap(self, rows: Array, joggle: bool = False) -> None:
        from scipy.spatial import ConvexHull, QhullError

        placed, errors = self._place(rows)
        self._tolerance, rank = errors.max(), len(self._columns)
        if rank > 1:
            hull = ConvexHull(
                placed, qhull_options="QJ" if joggle else f"Q12 E{self._tolerance:.3e}"
            )
            self.corners, self._equations, self._facets = (
                hull.vertices,
                hull.equations,
                hull.simplices,
            )
            self._tolerance = max(self._tolerance, 1e-9 * joggle * np.abs(placed).max())
            return
        if rank == 1 and self._flat is None and np.ptp(placed) <= self._tolerance:
            raise QhullError("All rows coincide.")
        self.corners = np.array([placed.argmin(), placed.argmax()] if rank else [0])
        self._equations = (
            np.array([[-1, placed.min()], [1, -placed.max()]]) if rank else np.empty((0, 1))
        )
        self._facets = self.corners[:, None]

    def _measure(self) -> tuple[float, Array]:
        """Cut it into cones from an inner point to each facet."""
        inner = self.vertices.mean(axis=0)
        if not self.rank:
            return 0.0, inner
        order = np.argsort(self.corners)
        edges = self.vertices[order[np.searchsorted(self.corners[order], self._facets)]] - inner
        sizes = np.abs(np.linalg.det((edges / self._scale)[..., self._columns]))
        with np.errstate(over="ignore"):
            volume = sizes.sum() * self._scale[self._columns].prod() / math.factorial(self.rank)
        return float(volume), inner + sizes @ edges.sum(axis=1) / (sizes.sum() * (self.rank + 1))
