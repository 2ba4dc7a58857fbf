"""The deepest location."""

from typing import Any

import numpy as np

from .._core.depth import Depth, shaped
from .._core.registry import StatisticLike
from .._core.scorer import Scorer
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..protocols import KnownDeepest
from ..rounding import thinned
from ..search import minimise


@one_job
def median(X: Any, statistic: StatisticLike = "halfspace", **options: Any) -> Any:
    """Return the deepest location, which need not be a row.

    For halfspace depth in up to five dimensions it is the exact Tukey median, the centroid of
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
    quick, middle = scorer.fast_path(KnownDeepest), np.median(reference.rows, axis=0)

    def known(guess: Array) -> Array | None:
        found = quick.deepest(scorer.placed(guess)) if quick else None
        return None if found is None else found + scorer.origin

    # Scoring the rows for a guess could take longer than the answer does.
    if not getattr(quick, "needs_guess", True) and (point := known(middle)) is not None:
        return point
    rows = thinned(reference.rows)
    guesses = np.vstack([middle, reference.rows.mean(axis=0), rows])
    guesses = guesses[np.argsort(scorer.score(guesses[:, None]).key, kind="stable")]
    # The deeper half gives the shape of the steps, whatever the outliers.
    bulk = guesses[: max(len(guesses) // 2, 2 * reference.dimension + 2)] - guesses[0]
    basis = np.linalg.qr(bulk, mode="r") / np.sqrt(len(bulk))
    if (point := known(guesses[0])) is not None:
        return point

    def keys(points: Array) -> Array:
        return scorer.score(points[0, :, None]).key[None]

    return minimise(keys, guesses[None, :3], basis, reference.rng("median"))[0][0]
