"""The geometry of the bagplot of Rousseeuw, Ruts and Tukey."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from .. import options as check
from .._core.depth import Depth
from .._runtime.types import Array
from ..polytope import Polytope
from ..search import least_root
from .median import deepest
from .region import Region


class Bag(NamedTuple):
    """The parts of a bagplot. The polygons are (V, 2) arrays, anticlockwise.

    See Also
    --------
    depthkit.plot.bag : Computes them.
    """

    median: Array
    bag: Array
    #: The hull of the bag and of the rows that are not outliers.
    loop: Array
    #: Whether each row is outside the fence.
    outliers: Array


def bag_of(model: Depth, factor: float) -> Bag:
    """Return the parts for a halfspace depth in the plane."""
    if not Region(model, 0).exact:
        raise ValueError("A bagplot needs exact halfspace depth of a sample.")
    factor = check.number("factor", factor, above=1)
    rows, size = model.reference.rows, model.reference.size
    # The corners come from a linear program, so they are looser than typed numbers.
    rounding = model.reference.rounding._replace(
        unit=np.maximum(model.reference.rounding.unit, 1e-12)
    )
    centre, counts = (
        deepest(model.scorer),
        np.round((1 - model._evaluate(rows[:, None], raw=True)) * size),
    )
    outer_count = np.sort(counts)[::-1][size // 2]
    inner_size, outer_size = (counts > outer_count).sum(), (counts >= outer_count).sum()
    tukey = Depth(rows)  # The user's Depth may have another η, under which k/m is not the level.

    def corners(count: float) -> Array:
        return np.vstack([centre, Region(tukey, count / size).vertices])

    def beyond(spokes: Array, scale: float) -> Array:
        return ~Polytope(np.vstack([centre, centre + scale * spokes]), rounding).contains(rows)

    regions = [corners(outer_count + 1), corners(outer_count)]
    inner, outer = (Polytope(vertices, rounding) for vertices in regions)
    rays = np.vstack(regions) - centre
    rays = rays[rays.any(axis=1)] if rays.any() else rays
    far = np.ptp(regions[1], axis=0).max() / np.maximum(np.abs(rays).max(axis=1), 1e-300) * 2

    def reach(polytope: Polytope) -> Array:
        return least_root(lambda t: ~polytope.contains(centre + t[:, None] * rays), far)[:, None]

    fraction = (size // 2 - inner_size) / (outer_size - inner_size)
    spokes = ((1 - fraction) * reach(inner) + fraction * reach(outer)) * rays
    half, outliers = (
        Polytope(np.vstack([centre, centre + spokes]), rounding),
        beyond(spokes, factor),
    )
    few = max(2, size / 20)
    # No inflation reaches the rows towards which the bag has no width.
    if outliers.sum() > few and _has_no_width(spokes, rows[outliers] - centre):
        levels = range(int(outer_count), 0, -1)
        first = bisect_left(
            levels, True, key=lambda k: beyond(corners(k) - centre, factor).sum() <= few
        )
        outliers = beyond(corners(levels[first]) - centre, factor)
    return Bag(
        centre,
        half.vertices,
        Polytope(np.vstack([half.vertices, rows[~outliers]]), rounding).vertices,
        outliers,
    )


def _has_no_width(spokes: Array, offsets: Array) -> bool:
    """Whether the bag is flat, or has the median on its edge. `offsets` lead to the outliers."""
    scale = np.abs(spokes).max(axis=0)
    if (scale <= 1e-9 * np.median(np.abs(offsets), axis=0)).any():
        return True
    spokes = spokes / scale
    spokes = spokes[np.abs(spokes).max(axis=1) > 1e-6]
    angles = np.sort(np.arctan2(*spokes.T))
    return bool(np.diff(angles, append=angles[0] + 2 * np.pi).max() > np.pi - 1e-6)
