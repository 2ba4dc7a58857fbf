"""The regression depth of Rousseeuw and Hubert."""

from typing import Any, cast

import numpy as np

from .._core.depth import Depth
from .._input.containers import labelled, matched, row_labels
from .._input.defaults import OF_FITS
from .._input.kind import Kind
from .._input.tables import Table, aligned, read_table
from .._runtime.chunks import Cost, blocks
from .._runtime.errors import StatisticError
from .._runtime.types import Array, Computed
from .._runtime.waits import expect, one_job, paced, suggest
from ..protocols import PilotCost
from .data import RegressionData, imbalances

# With up to so many regressors no fit takes long enough to be worth a pilot.
_ALWAYS_QUICK = 2

# With fewer ways to choose a row for each regressor, a pilot takes as long as the depth.
_WORTH_A_PILOT = 10**10


@one_job
def regression_depth(
    coefficients: Any,
    X: Any,
    y: Any,
    *,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Return the regression depth of each linear fit: larger for one that is more central.

    It is the least fraction of the rows that the fit must pass through or touch as it is tilted
    until it is vertical. It is near 1/2 for a good fit, and 1 if every residual is 0.

    Parameters
    ----------
    coefficients : array, Series or frame, (..., 1 + p)
        The intercept comes first. Slopes that are labelled with the columns of X are matched by
        name, and any others by position.
    X : array or frame, (m, p) or (m,)
        The regressors, without a column of ones.
    y : array or Series, (m,)
        The response. A Series is matched with a frame by its index.
    rng : int, Generator or None, default 0
        Seeds the search of ``exact=False``.
    n_jobs, progress : optional
        As for `Depth`.
    **options
        Those of "halfspace". The depth is exact by default, and ``exact=False`` gives an upper
        bound in less time.

    Returns
    -------
    array of shape (...), a float for one fit, or a Series for a frame

    See Also
    --------
    depthkit.learn.DeepestRegressor : Finds the deepest fit.

    Notes
    -----
    It is Tukey's depth of the origin among the vectors sign(rᵢ) (1, xᵢ), for the residuals rᵢ.
    A residual that is 0 to within rounding always counts.

    References
    ----------
    Rousseeuw and Hubert (1999), "Regression depth", JASA 94.

    Examples
    --------
    >>> import depthkit as dk
    >>> x, y = [1, 2, 3, 4, 5], [1, 2, 3, 4, 50]
    >>> dk.regression_depth([[0, 1], [-18, 10], [99, 0]], x, y)
    array([0.8, 0.4, 0. ])
    """
    regressors = read_table(X, "X")
    data = _read_data(regressors, read_table(matched(y, regressors.labels, "y"), "y").values)
    fits, _, labels, *_ = _read_fits(coefficients, regressors.columns, data.x.shape[1])
    keywords = {"rng": rng, "n_jobs": n_jobs, "progress": progress, **options}
    if unknown := options.keys() - {"exact", "directions"}:
        raise TypeError(f"regression_depth has no option {min(unknown)!r}.")
    Depth([0], OF_FITS, **keywords)  # This checks their values, whether or not they are needed.
    found = counts(
        data, fits.reshape(-1, fits.shape[-1]), keywords, pilots=data.x.shape[1] > _ALWAYS_QUICK
    )
    return labelled(found.reshape(fits.shape[:-1]) / len(data.y), labels)


def counts(
    data: RegressionData, fits: Array, keywords: dict[str, Any], pilots: bool = False
) -> Computed:
    """Return the depths of (k, 1 + p) fits as numbers of rows. `pilots` foresee long work."""
    size, found = len(data.y), np.empty(len(fits), dtype=np.int64)
    if data.x.shape[1] > 1:
        for k in paced(range(len(fits))):
            signs = data.signs(fits[k, None])[0]
            found[k] = size - (nonzero := np.count_nonzero(signs))
            if nonzero:
                model = _among_signed_rows(data, signs, keywords)
                if pilots and size ** data.x.shape[1] > _WORTH_A_PILOT:
                    model.scorer.check_work(len(fits) - k, cost := _cost(model))
                    suggest("exact=False takes less time.")
                    expect(cost.seconds)
                found[k] += round(nonzero * _of_origin(model))
        return found
    order = np.argsort(data.x[:, 0])
    cuts = np.flatnonzero(np.diff(data.x[order, 0], prepend=-np.inf))
    for block in blocks(len(fits), size):
        signs = data.signs(fits[block]).take(order, axis=1)
        worst = np.abs(imbalances(signs).take(cuts, axis=1)).max(axis=1)
        found[block] = size - (np.count_nonzero(signs, axis=1) + worst) // 2
    return found


def exact_seconds(data: RegressionData, fit: Array) -> float:
    """Estimate the time for the exact depth of a fit. The clock has no say, or fits would vary."""
    signs = data.signs(fit[None])[0]
    return _cost(_among_signed_rows(data, signs, {})).seconds if signs.any() else 0.0


def _of_origin(model: Depth) -> float:
    try:
        return float(model(np.zeros(model.reference.dimension)))
    except StatisticError as error:  # Its message would speak of the signed rows.
        if not isinstance(error.__cause__, ValueError):
            raise
        raise ValueError(
            "X has values so far from the others that rounding hides which rows are in line. If "
            "they are fill values, drop them or put less extreme ones in their place."
        ) from error


def _cost(model: Depth) -> Cost:
    """The origin is central for a good fit, and then costs far more than a usual point."""
    origin = model.scorer.placed(np.zeros((1, model.reference.dimension)))
    return cast(PilotCost, model.scorer.statistic).pilot_cost(origin)


def _among_signed_rows(data: RegressionData, signs: Array, keywords: dict[str, Any]) -> Depth:
    vectors = signs[:, None] * np.column_stack([np.ones(len(signs)), data.centred])
    return Depth(Kind(vectors[signs != 0]), OF_FITS, **keywords)


def _read_data(regressors: Table, y: Array) -> RegressionData:
    x = regressors.values
    if x.ndim not in (1, 2) or not x.size:
        raise ValueError(f"X has shape {x.shape}. It must be (m, p) or (m,), and not empty.")
    if y.shape not in ((len(x),), (len(x), 1)):
        raise ValueError(
            f"y has shape {y.shape}, but must have one value for each of {len(x):,} rows."
        )
    return RegressionData(x.reshape(len(x), -1), y.reshape(-1))


def _read_fits(coefficients: Any, columns: Any, width: int) -> Table:
    fits = read_table(coefficients, "coefficients")
    if fits.values.shape[-1:] != (1 + width,):
        raise ValueError(
            f"coefficients has shape {fits.values.shape}, but each fit needs {1 + width} values: "
            f"the intercept, and then a slope for each of the {width} column(s) of X."
        )
    if fits.values.ndim == 1 and (names := row_labels(coefficients)) is not None:
        fits = Table(fits.values, list(names))
    others = [name for name in fits.columns or () if name not in (columns or ())]
    is_named = columns and fits.columns and len(others) == 1 and isinstance(others[0], str)
    return aligned(fits, [*others, *columns], "coefficients", "X") if is_named else fits
