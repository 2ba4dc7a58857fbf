"""Finds the rows that are not outliers, by the concentration steps of FAST-MCD."""

import math

import numpy as np

from .._runtime.blas import one_blas_thread
from .._runtime.chunks import blocks, checkpoint
from .._runtime.types import Array, Computed
from ..rounding import Rounding, robust_scale
from ._linear import Whitening

# A row with a cell this many deviations out is left out of the first fit.
_WILD_CELL = 20
_ABSURD_CELL = 1000
# Keeps the covariance of a flat subset of whitened rows invertible.
_RIDGE = 1e-11


def bulk(rows: Array, rounding: Rounding) -> Array:
    """Mark the rows that are not gross outliers. In clean data that is all of them.

    From the most concentrated rows, it takes in each row that is within reach of those so far.
    The reach is well past the farthest of as many normal rows.

    >>> rows = np.array([[1.0], [2], [3], [5], [8], [900]])
    >>> bulk(rows, Rounding.of(rows))
    array([ True,  True,  True,  True,  True, False])
    """
    count, width = rows.shape
    centre, scale = robust_scale(rows, rounding)
    with np.errstate(over="ignore"):
        parts = (np.abs(rows[block] - centre) / scale for block in blocks(count, width))
        max_abs_zscore = np.concatenate([np.asfortranarray(part).max(axis=1) for part in parts])
    # A third of the rows or more are a cluster, unless they are absurdly far.
    order = np.argsort(max_abs_zscore)
    half, most = max_abs_zscore[order[[count // 2, 2 * count // 3]]]
    kept = inliers = max_abs_zscore <= max(_WILD_CELL, half, 2 * most if most < _ABSURD_CELL else 0)
    # Taken in this order, the rows that stand for the rest do not depend on how the table came.
    some = order[: np.count_nonzero(inliers) : max(count // max(300, 8 * width), 1)]
    # Where most of a column ties, the most concentrated rows are those ties and nothing else.
    if len(some) >= 4 * (width + 1) and (rows[some] == centre).mean(axis=0).max() <= 0.5:
        white = Whitening(rows[some], rounding)(rows[some])
        # The seed is fixed, as the starts decide nothing but the rarest borderline cases.
        rng, size = np.random.default_rng(0), math.ceil(0.75 * len(some))
        best = _most_concentrated(white, size, _starts(white, 10 * (width <= 12), rng), 2, 1)
        kept = np.zeros(count, dtype=bool)
        kept[some[best[0] > 0]] = True
    for _ in range(10):
        if kept.all():
            break
        whitening = Whitening(rows[kept], rounding)
        reach = _farthest_normal(int(kept.sum()), whitening.rank, count)
        near = whitening.squared_lengths(rows) <= (1.5 * reach + 6) ** 2
        near = kept | np.where(whitening.excludes(rows), inliers, near)
        if np.array_equal(near, kept):
            break
        kept = near
    return kept


def least_determinant(white: Array, size: int, rng: np.random.Generator) -> Computed:
    """Mark the `size` whitened rows with the least covariance determinant, from 500 starts.

    >>> least_determinant(np.array([[-2], [0.1], [0], [0.2], [1]]), 3, np.random.default_rng(0))
    array([False,  True,  True,  True, False])
    """
    some = rng.permutation(len(white))[: max(600, 10 * white.shape[1])]
    part = math.ceil(size * len(some) / len(white))
    best = _most_concentrated(white[some], part, _starts(white[some], 500, rng), 3, 10)
    best = _most_concentrated(white[some], part, best, 30, 3)
    subsets = np.zeros((len(best), len(white)))
    subsets[:, some] = best
    return _most_concentrated(white, size, subsets, 30, 1)[0] > 0


def core(standard: Array, fraction: float, ridge: float) -> Computed:
    """Mark a concentrated fraction of standardised rows, from those nearest to their median.

    `ridge` is the weight of a sphere in the covariance, which wide and sparse tables need.

    >>> core(np.array([[-2], [0.1], [0], [0.2], [1]]), 0.6, ridge=0.1)
    array([False,  True,  True,  True, False])
    """
    size = math.ceil(fraction * len(standard))
    squares = np.square(standard - np.median(standard, axis=0)).sum(axis=1)
    start = squares <= np.partition(squares, size - 1)[size - 1]
    return _most_concentrated(standard, size, start[None] * 1.0, 1, 1, ridge)[0] > 0


def _farthest_normal(fitted: int, rank: int, count: int) -> float:
    """The Mahalanobis distance, from a fit to some rows, that few of `count` new ones pass."""
    from scipy.special import fdtri

    spare = max(fitted - rank, 2)
    return math.sqrt(rank * fitted / spare * fdtri(max(rank, 1), spare, 1 - 0.1 / count))


def _starts(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """Weights of 0 and 1: all the rows, and then random simplices."""
    tie_breakers = rng.random((count, len(rows)))
    corners = min(rows.shape[1], len(rows) - 1)
    return np.vstack(
        [np.ones(len(rows)), tie_breakers <= np.partition(tie_breakers, corners)[:, [corners]]]
    )


def _most_concentrated(
    rows: Array, size: int, subsets: Array, steps: int, best: int, ridge: float = _RIDGE
) -> Computed:
    """Move each subset to the rows nearest to its own fit, and return the best few."""
    subsets, volumes = subsets.copy(), np.full(len(subsets), np.inf)
    columns, sphere = np.ascontiguousarray(rows.T), np.eye(rows.shape[1])
    with one_blas_thread(len(subsets) * rows.size > 10**5):
        for block in blocks(len(subsets), rows.size, 2**18):
            weights = subsets[block]
            for step in range(steps + 1):
                checkpoint()
                fractions = weights / weights.sum(axis=1, keepdims=True)
                deviations = columns - (fractions @ rows)[..., None]
                covariances = deviations * fractions[:, None] @ deviations.mT
                sizes = np.maximum(np.einsum("kii->k", covariances) / len(sphere), 0.1)
                factors = np.linalg.cholesky(
                    (1 - ridge) * covariances + ridge * sizes[:, None, None] * sphere
                )
                found = np.log(factors.diagonal(0, 1, 2)).sum(axis=1)
                settled = step > 1 and (found >= volumes[block]).all()
                volumes[block] = found
                if settled or step == steps:
                    break
                white = np.linalg.inv(factors) @ deviations
                nearest = np.argpartition(np.einsum("kji,kji->ki", white, white), size - 1)
                weights[:] = 0
                np.put_along_axis(weights, nearest[:, :size], 1, axis=1)
    return subsets[np.argsort(volumes)[:best]]
