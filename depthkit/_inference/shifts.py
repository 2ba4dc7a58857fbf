"""How far the second of two groups lies above the first, with a 95% interval."""

import numpy as np
lazy import pandas

from .._input.samples import Groups
from .._runtime.types import Array
from ..conditional import Design

_TAIL = 0.025
_MOST_HALVINGS = 200


def shift(values: Array, groups: Groups) -> tuple[float, float, float]:
    """Return the estimate for one column, in which NaN does not count, and the interval's ends."""
    seen = ~np.isnan(values)
    strata = np.zeros(len(values), int) if groups.strata is None else groups.strata
    values, second, strata = values[seen], groups.numbers[seen] == 1, strata[seen]
    clusters = np.arange(len(values)) if groups.clusters is None else groups.clusters[seen]
    if second.all() or not second.any():
        return np.nan, np.nan, np.nan
    if groups.covariates is not None:
        features = Design(groups.covariates.values[seen], groups.covariates.schema.is_category)
        table = np.column_stack([values, second, features(groups.covariates.values[seen])])
        return _by_regression(table, strata, clusters)
    if groups.clusters is not None:
        table = pandas.DataFrame(np.column_stack([values, second, strata]))
        values, marks, strata = table.groupby(clusters).median().to_numpy().T
        second = marks == 1
    return _by_ranks(values, second, np.unique(strata, return_inverse=True)[1])


def _by_ranks(values: Array, second: Array, strata: Array) -> tuple[float, float, float]:
    """Hodges and Lehmann's median of the differences within strata, with van Elteren's weights."""
    from scipy.special import ndtri

    m, n = (np.bincount(strata, marks) for marks in (~second, second))
    total = (m * n / (m + n + 1)).sum()
    if not total:
        return np.nan, np.nan, np.nan
    # Complex numbers sort by stratum, and then by value.
    first, later = (
        np.sort(strata[x] + 1j * values[x]) for x in (~second, second & (m > 0)[strata])
    )
    own = later.real.astype(int)
    lower, upper = first.imag.copy(), later.imag.copy()
    ends, weights = m.cumsum().astype(int)[own], 1 / (m + n + 1)[own]
    span = np.ptp(values)

    def least_with(weight: float) -> float:
        """The least difference with so much weight at it or below."""
        low, high = -span * (1 + 1e-9) - 1e-300, span
        if not 0 < weight <= total:
            return float(np.sign(weight - total / 2) * np.inf)
        for _ in range(_MOST_HALVINGS):
            middle = low / 2 + high / 2
            places = (
                lower.searchsorted(upper - middle)
                if len(m) == 1  # Real numbers are quicker.
                else first.searchsorted(later - 1j * middle)
            )
            if (ends - places) @ weights >= weight:
                inside = places < ends
                high = min((upper[inside] - lower[places[inside]]).max(), middle)
            else:
                inside = places > ends - m[own]
                low = max((upper[inside] - lower[places[inside] - 1]).min(initial=high), middle)
            if high - low <= 1e-13 * span:
                break
        return float(high)

    reach = weights.max() / 2 - ndtri(_TAIL) * np.sqrt(total / 12)
    middle = (least_with(total / 2 * (1 - 1e-12)) + least_with(total / 2 * (1 + 1e-12))) / 2
    return middle, least_with(total / 2 - reach + 1e-12 * total), least_with(total / 2 + reach)


def _by_regression(table: Array, strata: Array, clusters: Array) -> tuple[float, float, float]:
    """The coefficient of the second column for the first, with a sandwich estimate of its error."""
    from scipy.special import stdtrit

    table = table - pandas.DataFrame(table).groupby(strata).transform("mean").to_numpy()
    coefficients, _, rank, _ = np.linalg.lstsq(table[:, 2:], table[:, :2])
    values, marks = (table[:, :2] - table[:, 2:] @ coefficients).T
    spare = len(table) - rank - len(np.unique(strata)) - 1
    if spare < 1 or marks @ marks < 1e-9:
        return np.nan, np.nan, np.nan
    estimate = values @ marks / (marks @ marks)
    scores = np.bincount(
        np.unique(clusters, return_inverse=True)[1], marks * (values - estimate * marks)
    )
    variance = scores @ scores * len(table) / spare * len(scores) / (len(scores) - 1)
    reach = (
        -stdtrit(min(spare, max(len(scores) - 2, 1)), _TAIL) * np.sqrt(variance) / (marks @ marks)
    )
    return estimate, estimate - reach, estimate + reach
