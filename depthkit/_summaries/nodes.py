"""Nodes and weights for integrals over space, which find the data however many the dimensions."""

import math

import numpy as np

from .. import distances
from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ..rounding import Rounding, robust_scale
from .box import Box, Density

_MOST_CENTRES = 5000


def nodes(
    weight: Box | Density, rows: Array, rng: np.random.Generator, count: int = 8192
) -> tuple[Array, Array]:
    """Points, and fractions with a sum of 1, for means under the weight.

    Points from the weight alone would miss the data, so as many again are rows jittered at a range
    of scales, and each is weighed by the density of that mixture.
    """
    dimension = rows.shape[1]
    spreads = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
    bulk = min(spreads.max(), 2 * robust_scale(rows, Rounding.of(rows))[1].max())
    if dimension == 1:
        even = weight.spread(count, rng)
        if np.diff(even[:, 0]).min() < bulk / 30:
            return even, np.full(count, 1 / count)
    centres = rng.permutation(rows)[:_MOST_CENTRES]
    # In many dimensions two Gaussians overlap only if their scales are close.
    low, high = bulk / 100, 1.5 * spreads.max()
    steps = np.geomspace(
        low, high, min(math.ceil(0.8 * math.log(high / low) * dimension**0.5), 100)
    )
    scales = np.minimum(steps[:, None], 1.5 * spreads)
    each = 2 * count // len(scales)
    picks = centres[np.arange(each * len(scales)) % len(centres)].reshape(len(scales), each, -1)
    jittered = picks + scales[:, None] * rng.standard_normal(picks.shape)
    points = np.vstack([weight.spread(count, rng), *jittered])
    points = points[weight.log_density(points) > -np.inf]
    target = weight.log_density(points)
    proposal = target + math.log(count)
    for scale in scales:
        proposal = np.logaddexp(proposal, _log_bumps(points, centres, scale) + math.log(each))
    fractions = np.exp(target - proposal)
    return points, fractions / fractions.sum()


def _log_bumps(points: Array, centres: Array, scale: Array) -> Computed:
    logs = np.empty(len(points))
    points, centres = points / scale, centres / scale
    for block in blocks(len(points), len(centres), 2**18):
        halves = distances.squares(points[block], centres, math.sqrt(0.5))
        least = halves.min(axis=1, keepdims=True)
        logs[block] = np.log(
            np.exp(np.subtract(least, halves, out=halves), out=halves).mean(axis=1)
        )
        logs[block] -= least[:, 0]
    return logs - np.log(scale * math.sqrt(2 * math.pi)).sum()
