"""The deepest location."""

from typing import Any

import numpy as np

from ._depth import Depth, StatisticLike, shaped
from ._scorer import Scorer
from ._types import Array
from .protocols import KnownDeepest
from .rounding import thinned
from .search import minimise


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
    return shaped(point, point.shape, model.columns)


def deepest(scorer: Scorer) -> Array:
    """The (d,) location with the least T."""
    reference = scorer.reference
    if reference.metric.coordinates is None:
        raise ValueError(
            "A location needs coordinates. For the deepest object, take the argmax of dk.depth."
        )
    centres = np.median(reference.rows, axis=0), reference.rows.mean(axis=0)

    def deepest_first(rows: Array) -> Array:
        guesses = np.vstack([*centres, rows])
        return guesses[np.argsort(scorer.score(guesses[:, None]).key, kind="stable")]

    if isinstance(scorer.statistic, KnownDeepest):
        known = scorer.statistic.deepest(deepest_first(thinned(reference.rows)[::32])[0])
        if known is not None:
            return known
    guesses = deepest_first(thinned(reference.rows))
    # The deeper half gives the shape of the steps, whatever the outliers.
    bulk = guesses[: max(len(guesses) // 2, 2 * reference.dimension + 2)] - guesses[0]
    basis = np.linalg.qr(bulk, mode="r") / np.sqrt(len(bulk))

    def keys(points: Array) -> Array:
        return scorer.score(points[0, :, None]).key[None]

    return np.asarray(minimise(keys, guesses[None, :3], basis, reference.rng("median"))[0][0])
