"""The set where the depth is at least some level."""

import math
from typing import Any

import numpy as np

from . import options as check
from ._depth import Depth, StatisticLike
from ._level_set import Shape, trace
from ._scorer import Scores
from ._types import Array
from .polytope import Polytope
from .protocols import ConvexRegions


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
        statistic = depth.scorer.statistic
        self._levels = statistic.levels() if isinstance(statistic, ConvexRegions) else None
        self.exact = self._levels is not None
        self._known: Shape | None = None

    def contains(self, points: Any) -> Any:
        """Return whether the depth of each point reaches the level."""
        return self._reaches(self.depth(points))

    @property
    def vertices(self) -> Array:
        """The (V, d) corners, anticlockwise in the plane; if not exact, boundary points."""
        return np.concatenate([np.empty((0, self.depth.reference.dimension)), *self.parts])

    @property
    def parts(self) -> list[Array]:
        """The vertices of each connected part. Above three dimensions they are not told apart."""
        return self._shape().parts

    @property
    def volume(self) -> float:
        """The length, area or volume: 0 if it is flat or empty, and infinite if it is unbounded."""
        return self._shape().volume

    def __repr__(self) -> str:
        return f"<Region where {self.depth.scorer.name} depth ≥ {self.level:g}>"

    def _reaches(self, depths: Any) -> Any:
        # A level typed as 0.3 or worked out as 3 × 0.1 means the same count.
        return depths >= self.level - 4e-16 * abs(self.level)

    def _shape(self) -> Shape:
        if self.depth.reference.metric.coordinates is None:
            raise ValueError("Vertices and volume need coordinates, not objects or distances.")
        if self._known is None:
            self._known = self._polytope() if self.exact else trace(self.depth, self.contains)
        return self._known

    def _polytope(self) -> Shape:
        statistic, reference = self.depth.scorer.statistic, self.depth.reference
        assert isinstance(statistic, ConvexRegions)
        parts = np.atleast_2d(np.array(self._levels))[[0, -1]]
        stand_ins = np.broadcast_to(np.nan, (parts.shape[1], 1, reference.dimension))
        scores = Scores(stand_ins, lambda: parts, lambda: statistic.constant(1))
        reached = self._reaches(self.depth.eta(scores))
        if reached[0]:
            return Shape([], math.inf)
        corners = statistic.region(int(reached.argmax())) if reached.any() else ()
        if not len(corners):
            return Shape([], 0.0)
        polytope = Polytope(np.asarray(corners), reference.rounding)
        return Shape([polytope.vertices], polytope.volume)


def region(X: Any, level: float, statistic: StatisticLike = "halfspace", **options: Any) -> Region:
    """Return the set where the depth is at least a level.

    For halfspace depth in up to three dimensions it is the exact Tukey region. For other depths it
    is the level set, which may have several parts.

    Parameters
    ----------
    X : array or frame, (m, d), or a distribution
    level : float
        A depth, not a share of the rows. For the deepest half, pass the median of their depths.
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
