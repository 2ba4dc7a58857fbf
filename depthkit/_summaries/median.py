"""The deepest location."""

from typing import Any

import numpy as np

from .._core.depth import Depth, shaped
from .._core.registry import StatisticLike
from .._core.scorer import Scorer
from .._runtime.types import Array, Computed
from ..protocols import ConvexRegions, KnownDeepest
from ..rounding import thinned
from ..search import minimise


def median(X: Any, statistic: StatisticLike = "halfspace", **options: Any) -> Any:
    """Return the deepest location, which need not be a row.

    For halfspace depth in up to three dimensions it is the exact Tukey median, the centroid of
    the deepest region. Most other depths are searched from their deepest rows.

    Parameters
    ----------
    X : array or frame, (m, d), or a distribution
    statistic, **options
        As for `Depth`.

    Returns
    -------
    (d,) array, or a Series by column for a frame

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.median([[0, 0], [4, 0], [0, 2], [4, 4]]).round(6)
    array([1.333333, 1.333333])
    """
    model = Depth(X, statistic, **options)
    point = deepest(model.scorer)
    return shaped(point, None if model.labels is None else model.columns)


def deepest(scorer: Scorer) -> Computed:
    """The (d,) location with the least T."""
    reference = scorer.reference
    reference.need_coordinates("A location", "For the deepest object, take the argmax of dk.depth.")
    if (convex := scorer.fast_path(ConvexRegions)) and convex.levels() is not None:
        convex.region(1)  # A sample past the limit is refused before any row is scored.
    rows = thinned(reference.rows)
    guesses = np.vstack([np.median(reference.rows, axis=0), reference.rows.mean(axis=0), rows])
    guesses = guesses[np.argsort(scorer.score(guesses[:, None]).key, kind="stable")]
    # The deeper half gives the shape of the steps, whatever the outliers.
    bulk = guesses[: max(len(guesses) // 2, 2 * reference.dimension + 2)] - guesses[0]
    basis = np.linalg.qr(bulk, mode="r") / np.sqrt(len(bulk))
    if quick := scorer.fast_path(KnownDeepest):
        known = quick.deepest(scorer.placed(guesses[0]))
        if known is not None:
            return known + scorer.origin

    def keys(points: Array) -> Array:
        return scorer.score(points[0, :, None]).key[None]

    return minimise(keys, guesses[None, :3], basis, reference.rng("median"))[0][0]
