"""The set where the depth is at least some level."""

import math
from typing import Any

import numpy as np

from .. import options as check
from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._core.scores import Scores
from .._core.statistic import Score
from .._core.storage import stored_in
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, warn
from ..polytope import Polytope
from ..protocols import ConvexRegions
from ..rounding import Rounding
from .level_set import Shape, trace


@stored_in("depthkit")
class Region:
    """The set where the depth is at least `level`. See `region`.

    Attributes
    ----------
    depth : Depth
    level : float
    exact : bool
        Whether it is an exact polytope. If not, `vertices` and `volume` come from a grid.

    Examples
    --------
    >>> import depthkit as dk
    >>> model = dk.Depth([1, 2, 3, 4, 5])
    >>> [dk.Region(model, level).volume for level in (0.2, 0.4)]
    [4.0, 2.0]
    """

    def __init__(self, depth: Depth, level: float) -> None:
        self.depth, self.level = depth, check.number("level", level)
        self._convex = depth.scorer.fast_path(ConvexRegions)
        levels = self._convex.levels() if self._convex else None
        self._reached = None if levels is None else self._levels_reached(levels)
        self.exact = self._reached is not None
        self._known: Shape | None = None

    def contains(self, points: Any) -> Any:
        """Return whether the depth of each point reaches the level."""
        return self._reaches(self.depth(points))

    @property
    def vertices(self) -> Array:
        """The (V, d) corners, or boundary points if not exact; anticlockwise in the plane."""
        return np.concatenate([np.empty((0, self.depth.reference.dimension)), *self.parts])

    @property
    def parts(self) -> list[Array]:
        """The vertices of each connected part. Above three dimensions they are not told apart."""
        return self._shape().parts

    @property
    def volume(self) -> float:
        """The length, area or volume: 0 if it is flat or empty, and infinite if it is unbounded."""
        return self._shape().volume

    def __reduce__(self) -> tuple[Any, ...]:
        return Region, (self.depth, self.level)

    def __repr__(self) -> str:
        return f"<Region where {self.depth.scorer.name} depth ≥ {self.level:g}>"

    def _reaches(self, depths: Any) -> Any:
        # A level typed as 0.3 or worked out as 3 × 0.1 means the same count.
        return depths >= self.level - 4e-16 * abs(self.level)

    @one_job
    def _shape(self) -> Shape:
        self.depth.reference.need_coordinates("The shape of a region")
        if self._known is None:
            self._known = self._polytope() if self.exact else self._traced()
        return self._known

    def _rough_volume(self) -> float:
        """The volume to within about 1%, for far fewer depths."""
        self.depth.reference.need_coordinates("The shape of a region")
        return self.volume if self.exact else self._traced(volume_only=True).volume

    def _traced(self, volume_only: bool = False) -> Shape:
        scorer, region = self.depth.scorer, self
        if self._convex and scorer.exact and self._convex.levels() is None:
            warn(
                f"Statistic {scorer.name!r} has exact regions only for fewer rows or columns, so "
                "this shape comes from a search. `contains` is still exact."
            )
            region = Region(self.depth._inexact(), self.level)
        return trace(region.depth, region.contains, volume_only)

    def _levels_reached(self, levels: Score) -> Array | None:
        """Which of the statistic's levels are in the region, or None if η splits one of them."""
        statistic, rows = self.depth.scorer.statistic, self.depth.reference.rows
        parts = np.atleast_2d(np.array(levels))[[0, -1]]

        def reached(point: Array) -> Computed:
            stand_ins = np.broadcast_to(point, (parts.shape[1], 1, len(point)))
            scores = Scores(stand_ins, lambda: parts, lambda: statistic.constant(1))
            return self._reaches(self.depth.eta(scores))

        # Ranks and p-values order the points of the lowest level by how far out they are.
        far = reached(np.full(rows.shape[1], 1e290))
        near = np.median(rows, axis=0) + 1e-6 * np.ptp(rows, axis=0)
        return far if far[0] or not reached(near)[0] else None

    def _polytope(self) -> Shape:
        scorer, reached = self.depth.scorer, self._reached
        assert self._convex is not None
        assert reached is not None
        if reached[0]:
            return Shape([], math.inf)
        corners = self._convex.region(int(reached.argmax())) if reached.any() else ()
        if not len(corners):
            return Shape([], 0.0)
        polytope = Polytope(np.array(corners), Rounding.of(scorer.placed(scorer.reference.rows)))
        return Shape([polytope.vertices + scorer.origin], polytope.volume)


def region(X: Any, level: float, statistic: StatisticLike = "halfspace", **options: Any) -> Region:
    """Return the set where the depth is at least a level.

    For halfspace depth in up to five dimensions it is the exact Tukey region. For other depths it
    is the level set, which may have several parts.

    Parameters
    ----------
    X : array or frame, (m, d), or a distribution
    level : float
        A depth, not a fraction of the rows. For the deepest half, pass the median of their depths.
    statistic, **options
        As for `Depth`.

    Returns
    -------
    Region
        With ``.contains(points)``, ``.vertices``, ``.parts`` and ``.volume``.

    Examples
    --------
    >>> import depthkit as dk
    >>> hull = dk.region([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], 0.2)
    >>> hull.volume, hull.contains([[2, 1], [3, 1]])
    (4.0, array([ True, False]))
    """
    return Region(Depth(X, statistic, **options), level)
