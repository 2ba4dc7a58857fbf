"""The Tukey median: the centroid of the deepest region."""

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.polytope import Polytope
from depthkit.rounding import robust_scale
from depthkit.search import minimise

from .counts import TukeyCounts
from .regions import TukeyRegions
from .sectors import FEW_ROWS


def exact_median(reference: dk.Reference, guess: Array) -> Array:
    """Return the median. The guess only saves time."""
    regions = TukeyRegions(reference)
    if regions.rank > 2:
        corners = regions.lifted(regions.cutter.deepest())
    else:
        counts = TukeyCounts(reference, regions.rows, weights=regions.weights)
        corners = _deepest_in_plane(counts, regions, guess)
    return Polytope(corners, reference.rounding).centroid


def _deepest_in_plane(counts: TukeyCounts, regions: TukeyRegions, guess: Array) -> Array:
    """Gallop up from the guess, then bisect, for the last region that is not empty."""
    summit = _repeated_summit(counts, regions)
    if len(summit):
        return summit
    steps = np.diag(robust_scale(counts.rows, counts.reference.rounding)[1]) / counts.size**0.25
    # Each level costs many sweeps, so a quick search first comes as close as it can.
    starts = np.vstack([guess, counts.rows.mean(axis=0)])
    low, high = max(_climb(counts, starts, steps)[1], 1), counts.total + 1
    found: dict[int, Array] = {}
    while high - low > 1:
        level = min(low + 2 ** max(len(found) - 2, 0), (low + high) // 2)
        corners = regions.corners(level)
        if len(corners):
            found[level], centre = corners, corners.mean(axis=0)
            steps = np.linalg.qr(corners - centre, mode="r") / np.sqrt(len(corners))
            low = min(max(level, _climb(counts, centre[None], steps)[1]), high - 1)
        else:
            high = level
    return found[low] if low in found else regions.corners(low)


def _repeated_summit(counts: TukeyCounts, regions: TukeyRegions) -> Array:
    """The commonest row, if it is surely deeper than every other point, and otherwise no row."""
    if regions.rank < 2 or regions.weights is not None:
        return regions.rows[:0]
    copies = np.bincount(regions.kinds)
    if copies.max() <= FEW_ROWS:
        return regions.rows[:0]
    own = regions.kinds == copies.argmax()
    row = own.argmax()
    summit, vectors = regions.rows[[row]], regions.points[~own] - regions.points[row]
    slack = regions.errors[~own] + regions.errors[row] + 1e-9 * np.abs(vectors).sum(axis=1)
    turns = 64
    angles = (np.arange(turns) + 0.5) * 2 * np.pi / turns
    beyond = [np.count_nonzero(vectors @ [np.cos(a), np.sin(a)] > -slack) for a in angles]
    # Points in an open half plane from the row are no deeper than the number of rows in it.
    light = np.flatnonzero(np.array(beyond) < counts(summit)[0])
    covered = len(light) and np.diff(light, append=light[0] + turns).max() < turns // 2
    return summit if covered else summit[:0]


def _climb(counts: TukeyCounts, starts: Array, steps: Array) -> tuple[Array, int]:
    rng = counts.reference.rng("median")
    points, found = minimise(lambda points: -counts(points[0])[None], starts[None], steps, rng)
    return points[0], int(-found[0])
