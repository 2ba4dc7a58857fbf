"""Chooses where to cut a depth: at a level, for a coverage, or for a confidence."""

from typing import Any

from .._core.calibration.coverage import Coverage
from .._core.depth import Depth, read_for
from .._core.registry import StatisticLike
from .._input.defaults import is_default
from .._runtime.waits import one_job, warn
from ..protocols import Bands
from .band import band_of
from .level_set import Shape
from .region import Region, split_conformal

# A p-value is cut at alpha with at least so many resamples, and about so many of them beyond it.
_RESAMPLES_OF_POINTS, _RESAMPLES_OF_PATTERNS = (9999, 50), (999, 5)
# The fit of a tolerance region gets so many rows, and two for each coordinate.
_LEAST_ROWS_TO_FIT = 8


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
        "spatial"; with a `metric` "energy"; for a mixed table "neighbors"; and for curves
        "supremum", which gives a `Band`.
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
    >>> import numpy as np, depthkit as dk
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
    model = with_pvalues(X, statistic, "region", 1 - wanted.fraction, options)
    if model.scorer.fast_path(Bands):
        if "eta_options" in options:
            raise TypeError("A band has no option 'eta_options'.")
        return band_of(model.scorer, wanted)
    if confidence is None:
        wanted.need_rows(model.reference, to_fit=0)
        found = Region(model, (1 - wanted.fraction) * (1 + 1e-9))
    elif (each_end := _wilks_rank(model, wanted)) and is_default(statistic):
        ranks = Depth(model.reference.kind, **options | {"columns": None})
        found = Region(ranks, each_end / model.reference.size)
    else:
        found = _tolerance_region(model, wanted)
    found.coverage, found.confidence = wanted
    return found


def with_pvalues(
    X: Any, statistic: Any, tool: str, alpha: float, options: Any, patterns: bool = False
) -> Depth:
    """Return the depth whose values are p-values, with enough resamples to cut them at `alpha`."""
    if options.get("eta") is not None:
        raise TypeError("This is cut at a p-value, so it takes no eta.")
    least, beyond = _RESAMPLES_OF_PATTERNS if patterns else _RESAMPLES_OF_POINTS
    count = min(round(max(least, beyond / alpha - 1)), 10**7)
    eta = {
        "eta": "pvalue",
        "eta_options": {"resamples": count} | (options.get("eta_options") or {}),
    }
    kind, statistic, options = read_for(tool, X, statistic, options)
    return Depth(kind, statistic, **options | eta)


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


def _wilks_rank(model: Depth, wanted: Coverage) -> int:
    """The order statistic at each end of an interval, or 0. With no fit, all rows count."""
    reference = model.reference
    if reference.law:
        raise ValueError("A distribution is known, so its region needs no confidence.")
    on_line = reference.has_coordinates and reference.dimension == 1 and not reference.has_metric
    return wanted.rank(reference.size) // 2 if on_line else 0


def _tolerance_region(model: Depth, wanted: Coverage) -> Region:
    """Fit the depth to some of the rows, and cut it at an order statistic of the others."""
    reference, kind = model.reference, model.reference.kind
    to_fit = _LEAST_ROWS_TO_FIT + 2 * (reference.dimension if kind.has_coordinates else 1)
    fitted, held = wanted.split(reference, to_fit)
    return Region(*split_conformal(model, kind.among(fitted), kind.data(held), wanted))
