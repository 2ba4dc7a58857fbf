"""The deepest location."""

from typing import Any

import numpy as np

from .._core.depth import Depth, read_for
from .._core.registry import StatisticLike
from .._core.scorer import Scorer
from .._input.spherical import normalised
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..protocols import KnownDeepest
from ..rounding import lowered, thinned
from ..search import minimise

# A mean of unit vectors that is shorter than this has no direction.
_SHORTEST_MEAN = 1e-10


@one_job
def median(X: Any, statistic: StatisticLike | None = None, **options: Any) -> Any:
    """Return the deepest location, which need not be a row.

    For halfspace depth in up to five dimensions it is the exact Tukey median, the centroid of
    the deepest region. Most other depths are searched from their deepest rows. Data without
    coordinates get their deepest row: for curves, the deepest of those that are observed for at
    least nine tenths as long as any; for a mixed table, the deepest by "energy" of its most
    complete rows.

    Parameters
    ----------
    X : array or frame, (m, d), `Curves`, any other `Kind`, or a distribution
        The sample.
    statistic : str, function or Statistic subclass, or a list to combine; optional
        By default that of `depth`.
    **options
        As for `Depth`, with `sample_weight`.

    Returns
    -------
    (d,) array, or a Series by column for a frame
        For labelled curves of one channel, a Series by time that is named after the curve. For
        objects, the deepest one, and for precomputed distances its label or number. For `Angles`,
        `UnitVectors` and `Compositions`, an angle, a unit vector, and parts with a sum of 1.

    See Also
    --------
    region : The set of all the points that are at least so deep.

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.median([[0, 0], [4, 0], [0, 2], [4, 4]]).round(6)
    array([1.333333, 1.333333])
    """
    sample, statistic, options = read_for("median", X, statistic, options)
    model = Depth(sample, statistic, **options)
    kind = model.reference.kind
    if kind.has_coordinates or kind.is_spherical:
        return kind.located(deepest(model.scorer))
    return kind.item(deepest_row(model))


def deepest_row(model: Depth) -> int:
    """The number of the deepest row, among those that may stand for the sample."""
    keys = model.scorer.score(model.reference.rows[:, None], own=True).key
    return int(np.where(model.reference.kind.typical_rows(), keys, np.inf).argmin())


def deepest(scorer: Scorer) -> Computed:
    """The (d,) location with the least T."""
    reference = scorer.reference
    if reference.kind.is_spherical:
        return _deepest_direction(scorer)
    reference.need_coordinates("A location")
    rows = reference.repeated.rows
    quick, middle = scorer.fast_path(KnownDeepest), np.median(rows, axis=0)

    def known(guess: Array) -> Array | None:
        found = quick.deepest(scorer.placed(guess)) if quick else None
        return None if found is None else found + scorer.origin

    # Scoring the rows for a guess could take longer than the answer does.
    if not getattr(quick, "needs_guess", True):
        if (point := known(middle)) is not None:
            return point
        scorer, quick = scorer.inexact(), None
    guesses = np.vstack([middle, rows.mean(axis=0), thinned(rows)])
    guesses = guesses[np.argsort(scorer.score(guesses[:, None]).key, kind="stable")]
    # The deeper half gives the shape of the steps, whatever the outliers.
    bulk = guesses[: max(len(guesses) // 2, 2 * reference.dimension + 2)] - guesses[0]
    basis = np.linalg.qr(bulk, mode="r") / np.sqrt(len(bulk))
    if (point := known(guesses[0])) is not None:
        return point

    def keys(points: Array) -> Array:
        return scorer.score(points[0, :, None]).key[None]

    return minimise(keys, guesses[None, :3], basis, reference.rng("median"))[0][0]


def _deepest_direction(scorer: Scorer) -> Computed:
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
    is_top = np.linalg.norm(middle) > _SHORTEST_MEAN and lowered(keys(middle)).item() <= found.min()
    start = normalised(middle) if is_top else tied[0]
    bulk = some[lowered(found) <= np.median(found)] - start
    basis = rng.standard_normal((rows.shape[1] + 1, len(bulk))) @ bulk / np.sqrt(len(bulk))
    (point,), (least,) = minimise(keys, start[None, None], basis, rng)
    return normalised(point) if least < lowered(found.min()) else start
