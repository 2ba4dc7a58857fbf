"""Chooses where to cut a depth: at a level, for a coverage, or for a confidence."""

from typing import Any

import numpy as np

from .._core.depth import Depth
from .._core.reference import Reference
from .._core.registry import StatisticLike
from .._input.curves import Curves
from .._runtime.waits import one_job, warn
from .band import band_of
from .coverage import Coverage
from .level_set import Shape
from .region import Region


@one_job
def region(
    X: Any,
    level: float | None = None,
    statistic: StatisticLike | None = None,
    *,
    coverage: float | None = None,
    confidence: float | None = None,
    **options: Any,
) -> Any:
    """Return the set that holds a fraction of new points, or where the depth reaches a level.

    For halfspace depth in up to five dimensions it is an exact Tukey region. For other depths it
    is the level set, which may have several parts.

    Parameters
    ----------
    X : array or frame, (m, d), `Curves`, or a distribution
    level : float, optional
        A depth, not a fraction of the rows.
    statistic, **options
        As for `Depth`, with `sample_weight` for a level. With `coverage` the default statistic is
        "spatial", and for curves the result is then a `Band`.
    coverage : float, optional
        Instead of `level`: the fraction of new points that it holds, on average over samples.
    confidence : float, optional
        Makes it a tolerance region, which holds at least that fraction with this probability.

    Returns
    -------
    Region or Band
        With ``.contains(points)``, ``.lower`` and ``.upper``. A `Region` also has ``.vertices``,
        ``.parts`` and ``.volume``.

    References
    ----------
    Wilks (1941), "Determination of sample sizes for setting tolerance limits", Ann. Math. Stat. 12.

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.region(np.arange(199), coverage=0.9).contains([5, 15, 185, 195])
    array([False,  True,  True, False])
    >>> hull = dk.region([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], 0.2)
    >>> hull.volume, hull.contains([[2, 1], [3, 1]])
    (4.0, array([ True, False]))
    """
    if (level is None) == (coverage is None) or (coverage is None and confidence is not None):
        raise TypeError(
            "Give either a level of depth, or coverage=, a fraction of new points, which may come "
            "with confidence=."
        )
    if level is not None:
        return _at_level(Depth(X, statistic, **options), level)
    wanted = Coverage.of(coverage, confidence)
    if options.get("sample_weight") is not None:
        raise ValueError("coverage counts rows, so it cannot honour sample_weight. Give a level.")
    if statistic is None and isinstance(X, Curves):
        for name in set(options) - {"rng", "n_jobs", "progress", "sample_weight"}:
            raise TypeError(f"A band has no option {name!r}.")
        return band_of(X, wanted, Reference(X, **options))
    if confidence is None:
        model = with_pvalues(X, statistic, 1 - wanted.fraction, options)
        wanted.need_rows(model.reference, to_fit=0)
        found = Region(model, (1 - wanted.fraction) * (1 + 1e-9))
    else:
        found = _tolerance_region(X, statistic, wanted, options)
    found.coverage, found.confidence = wanted
    return found


def with_pvalues(
    X: Any, statistic: StatisticLike | None, alpha: float, options: Any, patterns: bool = False
) -> Depth:
    """Return the depth whose values are p-values, with enough resamples to cut them at `alpha`."""
    if options.get("eta") is not None:
        raise TypeError("This is cut at a p-value, so it takes no eta.")
    if statistic is None and not isinstance(X, Curves):
        statistic = _default(options)
    least = max(999, 5 / alpha - 1) if patterns else max(9999, 50 / alpha - 1)
    resamples = {"resamples": min(round(least), 10**7), **(options.get("eta_options") or {})}
    return Depth(X, statistic, **options | {"eta": "pvalue", "eta_options": resamples})


def _default(options: Any) -> str:
    """Spatial regions are bounded and follow skewed data, whatever the units and the dimension."""
    return "energy" if options.get("metric") else "spatial"


def _at_level(model: Depth, level: float) -> Region:
    found = Region(model, level)
    if found.empty:
        found._known = Shape([], 0.0)
        hint = level if 0.5 <= level < 1 else 0.95
        warn(
            f"The region is empty, as no point has a {model.scorer.name} depth of {level:g}. For "
            f"the region that holds a fraction of new points, pass one such as coverage={hint:g}."
        )
    return found


def _tolerance_region(
    X: Any, statistic: StatisticLike | None, wanted: Coverage, options: Any
) -> Region:
    """Fit the depth to some of the rows, and cut it at an order statistic of the others."""
    whole = Reference(X, rng=options.get("rng", 0), metric=options.get("metric"))
    if whole._given is None:
        raise ValueError("A distribution is known, so its region needs no confidence.")
    if options.get("metric") == "precomputed":
        raise ValueError("confidence splits the rows, so it needs them, not their distances.")
    # An interval needs no fit, so every row counts: Wilks's own method.
    is_interval = statistic is None and not whole.metric_options and whole.dimension == 1
    if is_interval and (each_end := wanted.rank(whole.size) // 2):
        return Region(Depth(X, **options), each_end / whole.size)
    to_fit = 2 * whole.dimension + 8 if whole.has_coordinates else 10
    fitted, held = (whole._given.among(rows) for rows in wanted.split(whole, to_fit))
    if whole.has_curves:
        fitted, held = Curves.of_table(fitted), Curves.of_table(held)  # type: ignore[assignment]
    model = Depth(fitted, statistic or _default(options), **options | {"rng": whole.seed})
    points, rank = model.coordinates(held), wanted.rank(len(held.values))
    depths = model._evaluate(points[:, None])
    found = Region(model, max(np.sort(depths)[rank - 1], -np.finfo(float).max))
    found._held_out = points
    if whole.has_coordinates and found.contains(np.full((1, whole.dimension), 1e100))[0]:
        distance = Depth(fitted, "mahalanobis", estimator="robust")
        tied = np.sort(distance(points[depths <= found.level]))
        found._tie_breaker = Region(distance, tied[rank - 1])
    return found
