"""Medians on a circle or a sphere, and regions of a circle."""

import math
from collections.abc import Callable

import numpy as np

from .._core.scorer import Scorer
from .._input.spherical import normalised
from .._runtime.types import Array, Computed
from ..rounding import lowered, thinned
from ..search import least_root, minimise

_NODES_OF_A_CIRCLE = 720
# In radians: how near a row the end of an arc is taken to be at it, and how far it stays inside.
_AT_A_ROW, _MARGIN = 1e-10, 1e-12


def deepest_direction(scorer: Scorer) -> Computed:
    """The unit vector with the least T. Each step of the search turns with the data."""
    rows, rng = scorer.reference.rows, scorer.reference.rng("median")

    def keys(points: Array) -> Array:
        return scorer.score(normalised(points.reshape(-1, 1, rows.shape[1]))).key[None]

    some = thinned(rows)
    if len(some) < len(rows):  # The rows that were passed over matter only near the deepest.
        nearness = rows @ some[keys(some).argmin()]
        some = rows[np.sort(np.argsort(-nearness)[: len(some)])]
    found = keys(some)[0]
    tied = some[lowered(found) <= found.min()]
    # A depth that is flat on top gets the middle of its deepest rows, unless that is a dip.
    middle = np.unique(tied, axis=0).mean(axis=0)
    is_top = np.linalg.norm(middle) > _AT_A_ROW and lowered(keys(middle)).item() <= found.min()
    start = normalised(middle) if is_top else tied[0]
    bulk = some[lowered(found) <= np.median(found)] - start
    basis = rng.standard_normal((rows.shape[1] + 1, len(bulk))) @ bulk / np.sqrt(len(bulk))
    (point,), (least,) = minimise(keys, start[None, None], basis, rng)
    return normalised(point) if least < lowered(found.min()) else start


def on_circle(radians: Array) -> Array:
    """The (..., 2) unit vectors at these angles."""
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def radians_of(vectors: Array) -> Computed:
    """The angles of (..., 2) vectors, from 0 to 2π."""
    return np.arctan2(vectors[..., 1], vectors[..., 0]) % math.tau


def arcs(rows: Array, contains: Callable[[Array], Array]) -> tuple[list[Array], float]:
    """Return the (2, 2) ends of each arc of a set, anticlockwise, and their length in radians.

    The first arc is the one after the widest gap. The whole circle starts and ends at 0.
    """
    own = np.unique(radians_of(rows))
    even = radians_of(rows[0]) + np.arange(_NODES_OF_A_CIRCLE) * math.tau / _NODES_OF_A_CIRCLE
    some = np.unique(radians_of(thinned(rows)))
    between = some + np.diff(some, append=some[0] + math.tau) / 2
    nodes = np.sort(np.concatenate([some, between, even]) % math.tau)
    inside = contains(on_circle(nodes))
    if inside.all() or not inside.any():
        return ([on_circle(np.zeros(2))], math.tau) if inside.all() else ([], 0.0)

    def ends(way: int) -> Computed:
        last = np.flatnonzero(inside & ~np.roll(inside, -way))
        start, room = nodes[last], way * (np.roll(nodes, -way) - nodes)[last] % math.tau
        reach = least_root(lambda step: ~contains(on_circle(start + way * step)), room)
        found = (start + way * (reach - _MARGIN).clip(0)) % math.tau
        row = own[own.searchsorted((found - _AT_A_ROW) % math.tau) % len(own)]
        is_at_row = np.abs((row - found + math.pi) % math.tau - math.pi) <= _AT_A_ROW
        return np.where(is_at_row & contains(on_circle(row)), row, found)

    starts, stops = ends(-1), ends(1)
    if inside[0] and inside[-1]:  # The first stop is that of the arc through 0.
        stops = np.roll(stops, -1)
    first = ((starts - np.roll(stops, 1)) % math.tau).argmax()
    pairs = np.roll(np.column_stack([starts, stops]), -first, axis=0)
    return [*on_circle(pairs)], float(((stops - starts) % math.tau).sum())
