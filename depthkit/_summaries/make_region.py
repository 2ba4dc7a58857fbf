"""Chooses where to cut a depth: at a level, for a coverage, or for a confidence."""

from typing import Any

from .. import options as check
from .._core.calibration.coverage import Coverage
from .._core.depth import Depth, read_for
from .._core.reference import Reference
from .._core.registry import StatisticLike
from .._input.compositions import Compositions
from .._input.conditional import Conditional
from .._input.defaults import is_default
from .._input.kind import Kind
from .._runtime.types import Array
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
    side: str | None = None,
    given: Any = None,
    regressor: Any = None,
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
        "supremum", which gives a `Band`. One column of numbers gets two order statistics.
    coverage : float, optional
        Instead of `level`: the fraction of new points that it holds, on average over samples.
    confidence : float, optional
        Makes it a tolerance region, which holds at least that fraction with this probability.
    side : "upper" or "lower", optional
        With `coverage` and one response, it has only that limit, which is an order statistic.
    given, regressor : optional
        As for `Depth`. The region then depends on those columns, and ``.at(case)`` gives it for one
        case. With `confidence`, their model is fitted to only half of the rows.

    Returns
    -------
    Region or Band
        With ``.contains(points)``, ``.lower`` and ``.upper``. A `Region` also has ``.vertices``,
        ``.parts`` and ``.volume``. For `Angles` each part is the two ends of an arc.

    See Also
    --------
    median : The deepest point.
    depthkit.plot.region : Draws a region or a band.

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
    options |= {"given": given, "regressor": regressor}
    if side is not None:
        check.choice("side", side, ["upper", "lower"])
        if level is not None or not is_default(statistic):
            raise TypeError("side= gives an order statistic, and so takes no level or statistic.")
    if level is not None:
        return _at_level(Depth(X, statistic, **options), level)
    wanted = Coverage.of(coverage, confidence)
    if options.get("sample_weight") is not None:
        raise ValueError("coverage counts rows, so it cannot honour sample_weight. Give a level.")
    model = with_pvalues(X, statistic, "region", 1 - wanted.fraction, options)
    if model.reference.law and confidence is not None:
        raise ValueError("A distribution is known, so its region needs no confidence.")
    is_plain = is_default(statistic) and not options.get("eta_options")
    if side:
        found = _one_sided(model, wanted, side)
    elif model.scorer.fast_path(Bands):
        if "eta_options" in options:
            raise TypeError("A band has no option 'eta_options'.")
        return band_of(model.scorer, wanted)
    elif is_plain and (interval := _between_ranks(model, wanted)):
        found = interval
    elif confidence is None:
        wanted.need_rows(model.reference, to_fit=0)
        found = Region(model, (1 - wanted.fraction) * (1 + 1e-9))
    else:
        kind, fitted, held = _split(model.reference, wanted)
        found = Region(*split_conformal(model, kind.among(fitted), kind.data(held), wanted))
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


def _is_on_line(reference: Reference) -> bool:
    return reference.has_coordinates and reference.dimension == 1 and not reference.has_metric


def _ranks(model: Depth, sample: Kind) -> Depth:
    """The default depth, which on a line counts the rows beyond a point."""
    arguments = model._arguments
    return Depth(sample, rng=arguments.rng, n_jobs=arguments.n_jobs, progress=arguments.progress)


def _split(reference: Reference, wanted: Coverage) -> tuple[Kind, Array, Array]:
    """The sample, as encoded by some of its rows; those rows; and the others."""
    kind = reference.kind
    to_fit = _LEAST_ROWS_TO_FIT + 2 * (reference.dimension if kind.has_coordinates else 1)
    fitted, held = wanted.split(reference, to_fit)
    return kind.fitted_to(fitted), fitted, held


def _unfitted(reference: Reference, wanted: Coverage) -> Kind:
    """The rows that are exchangeable with new ones: all, unless a model must be fitted first."""
    if not (isinstance(reference.kind, Conditional) and wanted.confidence):
        return reference.kind
    kind, _, held = _split(reference, wanted)
    return kind.among(held)


def _one_sided(model: Depth, wanted: Coverage, side: str) -> Region:
    reference = model.reference
    if not _is_on_line(reference) or isinstance(reference.kind, Compositions):
        raise ValueError("side= is for one response of complete numbers. Choose it with columns=.")
    wanted.need_rows(reference, to_fit=0)
    if reference.law:
        found = Region(Depth(reference.law.source), 1 - wanted.fraction)
    else:
        size = len((sample := _unfitted(reference, wanted)).rows)
        found = Region(_ranks(model, sample), wanted.rank(size) / size)
    found.side = side
    return found


def _between_ranks(model: Depth, wanted: Coverage) -> Region | None:
    """The interval between two order statistics, for enough rows on a line."""
    if model.reference.law or not _is_on_line(model.reference):
        return None
    size = len((sample := _unfitted(model.reference, wanted)).rows)
    each_end = wanted.rank(size) // 2
    return Region(_ranks(model, sample), each_end / size) if each_end else None
