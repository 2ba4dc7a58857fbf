"""Finds the boundary and the volume of a level set, from a test of which points are in it."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core.depth import Depth
from .._core.reference import Reference
from .._runtime.types import Array, Computed
from .._runtime.waits import expect
from ..hull import Hull
from ..rounding import Rounding, robust_scale, thinned
from .box import Box
from .grid import Known, is_slow, refined
from .median import deepest
from .nodes import nodes

_MOST_SPLITS = 6

_Test = Callable[[Array], Array]


class _Effort(NamedTuple):
    """How closely to look."""

    #: The cells along each axis of the grid, if there is one.
    side: int
    #: That of the first cells to be tested. The others are tested only near the boundary.
    stride: int
    bisections: int
    rays: int


# By dimension, with 4 for any more.
_FULL = {1: (8192, 1, 20, 300), 2: (192, 1, 20, 300), 3: (40, 1, 20, 300), 4: (0, 1, 20, 300)}
_SPARING = {1: (8192, 16, 20, 40), 2: (112, 8, 7, 60), 3: (36, 4, 4, 150), 4: (0, 1, 8, 300)}
_FOR_A_VOLUME = {1: (8192, 16, 8, 40), 2: (64, 4, 4, 40), 3: (24, 4, 3, 100), 4: (0, 1, 1, 300)}


class Shape(NamedTuple):
    """Boundary points by connected part, and the volume."""

    parts: list[Array]
    volume: float


def trace(
    depth: Depth, contains: _Test, volume_only: bool = False, chart: Reference | None = None
) -> Shape:
    """Work in coordinates that fit the rows inside, and widen a box until it holds the set.

    With `chart`, the test takes points in its coordinates, and its first row is in the set.
    """
    reference, slow = chart or depth.reference, is_slow(depth.scorer)
    efforts = _FOR_A_VOLUME if volume_only else _SPARING if slow else _FULL
    rows = thinned(reference.repeated.rows)
    contains(rows[:1])  # The first call may also set up a p-value, which is paid only once.
    started = time.monotonic()
    inner = rows[contains(rows)]
    if len(rows) >= 100:  # With fewer, the time is mostly that of the call.
        expect(
            (time.monotonic() - started)
            / len(rows)
            * (3000 if volume_only else 10_000 if slow or rows.shape[1] == 1 else 60_000)
        )
    if not len(inner):
        inner = deepest(depth.scorer)[None]
        if not contains(inner)[0]:
            return Shape([], 0.0)
    centre, axes = (
        inner[0],
        _axes(inner if len(inner) > 5 * rows.shape[1] else rows, reference.rounding),
    )
    hull = Hull(reference.rows, reference.rounding)
    if hull.flat and not contains(centre + 1e-6 * axes[-1:])[0]:
        axes = axes[: hull.rank]
    if not len(axes):
        return Shape([inner[:1]], 0.0)

    def test(places: Array) -> Array:
        return contains(centre + places @ axes)

    seeds = np.linalg.lstsq(axes.T, (inner - centre).T)[0].T
    rng, effort = reference.rng("region"), _Effort(*efforts[min(len(axes), 4)])

    def enclose(some: Array) -> Box | None:
        return _enclosing(test, some, rng, effort.rays)

    box = enclose(seeds)
    if box is None:
        return Shape([], math.inf)
    parts, volume = [], 0.0
    for each in _split(enclose, seeds, box, _MOST_SPLITS) if effort.side else [box]:
        if effort.side:
            found, fraction = _on_grid(test, each, seeds, effort)
        else:
            found, fraction = _at_random(test, each, seeds, rng, effort.bisections)
        # A map that reflects the plane would turn the boundary clockwise.
        way = -1 if axes.shape == (2, 2) and np.linalg.det(axes) < 0 else 1
        parts += [centre + part[::way] @ axes for part in found]
        if len(axes) == len(centre):
            volume += fraction * np.exp(each.log_volume + np.linalg.slogdet(axes)[1])
    return Shape(parts, float(volume))


def _split(enclose: Callable[[Array], Box | None], seeds: Array, box: Box, times: int) -> list[Box]:
    """Give far-apart groups of seeds a box each, or one grid would step over them."""
    ordered = np.sort(seeds, axis=0)
    spacings = np.diff(ordered, axis=0, append=ordered[-1:]) / (box.high - box.low)
    place, axis = np.unravel_index(spacings.argmax(), spacings.shape)
    if times and spacings.max() > 0.1:
        below = seeds[:, axis] <= ordered[place, axis]
        low, high = (enclose(seeds[side]) for side in (below, ~below))
        if low and high and low.high[axis] < high.low[axis]:
            halves = (below, low), (~below, high)
            return [
                b for side, half in halves for b in _split(enclose, seeds[side], half, times - 1)
            ]
    return [box]


def _axes(rows: Array, rounding: Rounding) -> Computed:
    """The principal axes, each as long as the rows spread along it."""
    centre, scale = robust_scale(rows, rounding)
    standard = (rows - centre) / scale
    standard /= np.maximum(np.abs(standard).max(axis=1, keepdims=True) / 100, 1)
    _, sizes, axes = np.linalg.svd(standard - standard.mean(axis=0), len(rows) < rows.shape[1])
    sizes = np.pad(sizes, (0, len(axes) - len(sizes))) / math.sqrt(len(rows))
    return np.where(sizes > 1e-12, sizes, 1)[:, None] * axes * scale


def _enclosing(test: _Test, seeds: Array, rng: np.random.Generator, count: int) -> Box | None:
    """Shoot rays from the seeds to the boundary, and pad what they span."""
    dimension = seeds.shape[1]
    extremes = seeds[np.concatenate([seeds.argmin(axis=0), seeds.argmax(axis=0)])]
    starts = np.vstack([extremes, seeds[rng.integers(len(seeds), size=count)]])
    axes = np.eye(dimension)
    # Short at first, so as not to leap into another part.
    rays = np.vstack([-axes, axes, rng.standard_normal((count, dimension))]) / 1024
    going = np.arange(len(rays))
    for _ in range(25):
        going = going[test(starts[going] + rays[going])]
        if not len(going):
            # A set may be far smaller than even the first rays.
            steps = 6 if np.abs(rays).max() > 0.1 else 20
            ends = np.vstack([seeds, _boundary(test, starts, starts + rays, steps)])
            margin = np.ptp(ends, axis=0) / 8 + 1e-6
            return Box(ends.min(axis=0) - margin, ends.max(axis=0) + margin)
        rays[going] *= 4
    return None


def _boundary(test: _Test, inside: Array, outside: Array, bisections: int) -> Array:
    for _ in range(bisections):
        middle = (inside + outside) / 2
        within = test(middle)[:, None]
        inside, outside = np.where(within, middle, inside), np.where(within, outside, middle)
    return inside


def _on_grid(test: _Test, box: Box, seeds: Array, effort: _Effort) -> tuple[list[Array], float]:
    """Find where the boundary cuts each grid line. The lengths inside them give the volume."""
    from scipy.ndimage import label

    dimension, side = len(box.low), effort.side
    step = (box.high - box.low) / side
    known = Known((seeds - box.low) / step - 0.5, np.ones(len(seeds)))
    grid = refined(
        lambda cells: test(box.low + (cells + 0.5) * step),
        (side,) * dimension,
        np.array([0.5]),
        known,
        effort.stride,
    )
    inside = np.pad(grid >= 0.5, 1)
    labels, count = label(inside, np.ones((3,) * dimension))
    points, owners, filled = [], [], float(inside.sum())
    sides: list[Array] = []
    for axis in range(dimension):
        for sign in (-1, 1):
            edge = inside & ~np.roll(inside, -sign, axis)
            starts = box.low + (np.argwhere(edge) - 0.5) * step
            ends = starts + sign * step * np.eye(dimension)[axis]
            points.append(_boundary(test, starts, ends, effort.bisections))
            owners.append(labels[edge])
            sides.append(2 * np.argwhere(edge) + sign * np.eye(dimension, dtype=int)[axis])
            # On average the boundary is half of the last bisection farther out.
            reach = np.abs(points[-1] - starts)[:, axis] / step[axis] + 0.5 ** (
                effort.bisections + 1
            )
            filled += (reach - 0.5).sum() / dimension
    boundary, owner = np.concatenate(points), np.concatenate(owners)
    if dimension == 2 and count:
        order = _walk_round(np.concatenate(sides), inside)
        boundary, owner = boundary[order], owner[order]
    return [boundary[owner == part] for part in range(1, count + 1)], filled / side**dimension


def _walk_round(sides: Array, inside: Array) -> list[int]:
    """Order the cells' outer sides with the inside on the left: each outline before its holes.

    A side is given by its middle, in half cells.
    """
    unseen = {complex(*side): k for k, side in sorted(enumerate(sides), key=lambda s: s[1][0])}
    everyone, order = set(unseen), []
    while unseen:
        side = next(iter(unseen))
        outward: complex = 1 if side.real % 2 else 1j
        cell = (side - outward) / 2
        outward *= 1 if inside[int(cell.real), int(cell.imag)] else -1
        while side in unseen:
            order.append(unseen.pop(side))
            corner = side + 1j * outward
            # Cells that touch at a corner are one part, so a right turn comes first.
            outward = next(
                way * outward for way in (-1j, 1, 1j) if corner + 1j * way * outward in everyone
            )
            side = corner + 1j * outward
    return order


def _at_random(
    test: _Test, box: Box, seeds: Array, rng: np.random.Generator, bisections: int
) -> tuple[list[Array], float]:
    points, fractions = nodes(box, seeds, rng)
    inside = test(points)
    outside = rng.permutation(points[~inside])[:500]
    starts = seeds[rng.integers(len(seeds), size=len(outside))]
    return [_boundary(test, starts, outside, bisections)], float(fractions @ inside)
