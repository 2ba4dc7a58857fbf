"""The shape of a region on a circle or a sphere."""

import math
from collections.abc import Callable

import numpy as np

from .._core.depth import Depth
from .._input.spherical import normalised
from .._runtime.types import Array, Computed
from ..rounding import thinned
from ..search import least_root
from .level_set import Shape, trace
from .median import deepest

_NODES_OF_A_CIRCLE = 720
# In radians: how near a row the end of an arc is taken to be at it, and how far it stays inside.
_AT_A_ROW, _MARGIN = 1e-10, 1e-12

_Test = Callable[[Array], Array]


def on_circle(radians: Array) -> Array:
    """The (..., 2) unit vectors at these angles."""
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def radians_of(vectors: Array) -> Computed:
    """The angles of (..., 2) vectors, from 0 to 2π."""
    return np.arctan2(vectors[..., 1], vectors[..., 0]) % math.tau


def shape_on_sphere(depth: Depth, contains: _Test) -> Shape:
    """The arcs of a set on the circle, or its outlines and solid angle on the sphere."""
    reference = depth.reference
    if reference.dimension == 2:
        return _arcs(reference.rows, contains)
    if reference.dimension > 3:
        raise ValueError(
            f"The shape of a region needs directions in two or three dimensions, not "
            f"{reference.dimension}. Its `contains` takes any."
        )
    pole = deepest(depth.scorer)
    if not contains(pole[None])[0]:
        return Shape([], 0.0)
    # Lambert's projection about the deepest point keeps areas. Its axes turn with the data.
    rows, tangents = np.vstack([pole, reference.rows]), np.linalg.svd(pole[None])[2][1:]
    tangents[1] = np.cross(pole, tangents[0])
    first = next((x for x in rows @ tangents.T if np.hypot(*x) > _AT_A_ROW), np.ones(2))
    tangents = normalised(np.array([first, first[::-1] * [-1, 1]])) @ tangents
    chart = normalised(rows @ tangents.T) * np.linalg.norm(rows - pole, axis=1, keepdims=True)

    def lifted(places: Array) -> Computed:
        squares = np.square(places).sum(axis=-1, keepdims=True).clip(max=4)
        return np.sqrt(1 - squares / 4) * places @ tangents + (1 - squares / 2) * pole

    def within(places: Array) -> Computed:
        return contains(lifted(places)) & (np.hypot(*places.T) <= 2)

    parts, area = trace(depth, within, chart=reference.unweighted(chart).of_points(chart))
    return Shape([*map(lifted, parts)], min(area, 2 * math.tau))


def _arcs(rows: Array, contains: _Test) -> Shape:
    """Each part is the two ends of an arc, anticlockwise, from the one after the widest gap.

    The volume is in radians. The whole circle starts and ends at 0.
    """
    own, some = (np.unique(radians_of(each)) for each in (rows, thinned(rows)))
    even = radians_of(rows[0]) + np.arange(_NODES_OF_A_CIRCLE) * math.tau / _NODES_OF_A_CIRCLE
    between = some + np.diff(some, append=some[0] + math.tau) / 2

    def nearest_row(radians: Array) -> tuple[Array, Array]:
        row = own[own.searchsorted((radians - _AT_A_ROW) % math.tau) % len(own)]
        return row, np.abs((row - radians + math.pi) % math.tau - math.pi) <= _AT_A_ROW

    nodes = np.sort(np.concatenate([some, between, even]) % math.tau)
    inside = contains(on_circle(nodes))
    # A row has its p-value among the others, which must not make a hole in an arc.
    kept = inside | ~nearest_row(nodes)[1]
    nodes, inside = nodes[kept], inside[kept]
    if inside.all() or not inside.any():
        return Shape([on_circle(np.zeros(2))], math.tau) if inside.any() else Shape([], 0.0)

    def ends(way: int) -> Computed:
        last = np.flatnonzero(inside & ~np.roll(inside, -way))
        start, room = nodes[last], way * (np.roll(nodes, -way) - nodes)[last] % math.tau
        reach = least_root(lambda step: ~contains(on_circle(start + way * step)), room)
        found = (start + way * (reach - _MARGIN).clip(0)) % math.tau
        row, is_at_row = nearest_row(found)
        return np.where(is_at_row & contains(on_circle(row)), row, found)

    starts, stops = ends(-1), ends(1)
    if inside[0] and inside[-1]:  # The first stop is that of the arc through 0.
        stops = np.roll(stops, -1)
    first = ((starts - np.roll(stops, 1)) % math.tau).argmax()
    pairs = np.roll(np.column_stack([starts, stops]), -first, axis=0)
    return Shape([*on_circle(pairs)], float(((stops - starts) % math.tau).sum()))
