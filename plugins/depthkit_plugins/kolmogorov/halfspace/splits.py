"""Wolfowitz's distance for many splits of the same rows, in up to three dimensions.

Every set that a plane cuts off is also cut off by one that turns about a line through two rows,
and is then tilted slightly. Those turns do not depend on the split, so they are sorted only once.
"""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.directions import unit_vectors

from . import _turns

# Of whitened rows. Nearer ones are in line, or in one plane.
_SLACK = 1e-9
#: The rough time to sort one row about one axis, and to add its weight in one split.
SORTING_SECONDS, SUMMING_SECONDS = 6e-8, 1.5e-10


def axis_count(size: int, rank: int) -> int:
    """Return the number of lines to turn about."""
    return (1, 1, size, size * (size - 1) // 2)[rank]


def wolfowitz_of_splits(reference: dk.Reference, rows: Array, splits: Array) -> Computed:
    """Return the distance less 1 for each (P, n) choice of rows, from coordinates of full rank."""
    (count, size), (total, rank) = splits.shape, rows.shape
    firsts, places = np.unique(reference.find(reference.rows), return_inverse=True)
    weights = np.zeros((-(-count // _turns.LANES) * _turns.LANES, len(firsts)), np.int32)
    np.add.at(weights, (np.arange(count)[:, None], places[splits]), total)
    weights[:count] -= size * np.bincount(places).astype(np.int32)
    lanes = np.ascontiguousarray(weights.reshape(-1, _turns.LANES, len(firsts)).mT)
    points = np.pad(_whitened(rows[firsts]), [(0, 0), (0, 3 - rank)])
    if rank == 3:
        first, second = np.triu_indices(len(points), 1)
    else:  # The axes stand on the plane, or the only one is the line.
        first = second = np.arange(len(points) if rank == 2 else 1)
    # In this direction no row is likely to lie, so that each turn starts clear of any tie.
    start = reference.rng("turns").standard_normal(3)
    widest = np.zeros(lanes.shape[::2], np.int32)
    for block in dk.blocks(len(first), len(points), 2**15):
        origins = points[first[block]]
        axes = points[second[block]] - origins + (rank < 3) * np.eye(3)[2 * (rank == 2)]
        orders, sides, ends = _turns_about(origins, unit_vectors(axes), start, points)
        _turns.widen(orders, sides, ends, lanes, widest)
    return widest.ravel()[:count] / (size * (total - size)) - 1


def _whitened(rows: Array) -> Computed:
    """One slack then suits every direction. A far row counts as one at about unit distance."""
    centred = rows - np.median(rows, axis=0)
    bounded = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1)
    return centred @ np.linalg.pinv(np.linalg.qr(bounded / len(rows) ** 0.5, mode="r"))


def _turns_about(origins: Array, axes: Array, start: Array, points: Array) -> tuple[Array, ...]:
    normals = unit_vectors(np.cross(axes, start))
    x, y, along = (
        each @ points.T - np.einsum("ij,ij->i", each, origins)[:, None]
        for each in (np.cross(normals, axes), normals, axes)
    )
    radii = np.abs(x) + np.abs(y)
    sides = np.where(y > 0, np.int8(1), np.int8(-1)) * (radii > _SLACK)
    # This rises with the angle, over half a turn. The rows on the axis come after all others.
    keys = -x * sides / np.maximum(radii, _SLACK)
    keys[sides == 0] = 4 + np.arctan(along[sides == 0])
    orders = keys.argsort()
    flat = orders + len(points) * np.arange(len(axes))[:, None]
    ends = np.diff(keys.take(flat), append=np.inf) > _SLACK
    return orders, sides.take(flat), ends.view(np.uint8)
