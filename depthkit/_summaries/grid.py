"""Fills a grid with a costly function's values, measuring only near the cuts that matter."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core.scorer import Scorer
from .._runtime.types import Array, Computed

_SECONDS_OF_A_SLOW_POINT = 2e-5


class Known(NamedTuple):
    """Values that are known already, at (q, d) places in units of the grid."""

    places: Array
    values: Array


def is_slow(scorer: Scorer) -> bool:
    """Whether points are worth saving. The clock has no say, or results would vary."""
    cost = scorer.statistic.cost(1)
    return cost is None or cost.seconds > _SECONDS_OF_A_SLOW_POINT


def refined(
    measure: Callable[[Array], Array],
    shape: tuple[int, ...],
    cuts: Array,
    known: Known,
    stride: int,
    most: float = math.inf,
) -> Array:
    """Measure every `stride`-th node, and halve the stride near the cuts. The rest is interpolated.

    `measure` takes (q, d) node numbers. A `known` value that the nearest node belies shows a part
    that is too small for the stride. If `most` measurements run out, curved places go first.
    """
    from scipy.ndimage import maximum_filter, minimum_filter

    values, measured = np.zeros(shape), np.zeros(shape, dtype=bool)
    inside = ((known.places >= 0) & (known.places <= np.subtract(shape, 1))).all(axis=1)
    places, known_bands = known.places[inside], np.searchsorted(cuts, known.values[inside], "right")
    coarse: list[Array] = []
    while stride:
        axes = [np.unique([*range(0, side, stride), side - 1]) for side in shape]
        level = np.ix_(*axes)
        if coarse:
            values[level] = _interpolated(values[np.ix_(*coarse)], coarse, axes)
        nearest = tuple(np.rint(places / stride).astype(int).T)
        while True:
            bands = np.searchsorted(cuts, values[level], "right")
            wanted = (maximum_filter(bands, 3) > minimum_filter(bands, 3)) | (not coarse)
            wanted[tuple(axis[bands[nearest] != known_bands] for axis in nearest)] = True
            found = np.argwhere(wanted & ~measured[level])
            if coarse and len(found) > (left := max(most - measured.sum(), 0)):
                found = found[np.argsort(-_bending(values[level])[tuple(found.T)])[: int(left)]]
            if not len(found):
                break
            nodes = tuple(axis[column] for axis, column in zip(axes, found.T, strict=True))
            values[nodes], measured[nodes] = measure(np.transpose(nodes)), True
        coarse, stride = axes, stride // 2
    return values


def _interpolated(values: Array, coarse: list[Array], fine: list[Array]) -> Array:
    for axis, (old, new) in enumerate(zip(coarse, fine, strict=True)):
        place = np.interp(new, old, np.arange(len(old)))
        low, high = (values.take(f(place).astype(int), axis) for f in (np.floor, np.ceil))
        weights = np.expand_dims(place % 1, [k for k in range(values.ndim) if k != axis])
        values = low + weights * (high - low)
    return values


def _bending(values: Array) -> Computed:
    """The curvature over the slope: how far interpolation may move a contour."""
    from scipy.ndimage import laplace, maximum_filter, morphological_gradient

    slope = morphological_gradient(values, 3)
    return maximum_filter(np.abs(laplace(values)), 3) / np.where(slope > 0, slope, np.inf)
