"""Turns the columns of a table into the features of an additive model."""

import numpy as np

from .._runtime.types import Array, Computed
from ..grid import quantiles
from ..scale import Scale

# This fraction of a column, at each end, has no say in its scale or its knots.
ENDS = 0.03
# The logarithm turns linear so far below a column's lower end, where only stray values lie.
_BELOW_THE_LOWER_END = 30
_ROWS_FOR_A_KNOT = 10
# Cubes and their sums stay finite up to here.
_FAR = 1e50


class Scales:
    """Standardises columns of numbers, as they are and by their logarithms.

    The logarithm is asinh, which takes a stray −99 too.

    Attributes
    ----------
    is_skewed : (d,) array
        Marks the columns that are positive, and nearer to a normal in their logarithm.

    Examples
    --------
    >>> scales = Scales(np.array([[1.0, 1], [10, 2], [100, 3]]))
    >>> scales.is_skewed, scales(np.array([[1000.0, 2]]), log=True).round(1)
    (array([ True, False]), array([[2.4, 0. ]]))
    """

    def __init__(self, values: Array) -> None:
        low, high = np.nan_to_num(quantiles(values.T, [ENDS, 1 - ENDS]))
        # Over a narrow range the logarithm is nearly linear, and adds nothing.
        self.is_positive = (low > 0) & (high > 2 * low)
        self._unit = (np.where(self.is_positive, low, 1) / _BELOW_THE_LOWER_END).clip(5e-324)
        # A constant column has no unit, so any departure from it is one step.
        self._far = np.where(np.fmax.reduce(values) > np.fmin.reduce(values), _FAR, 1)
        self._linear = self._log = _centre_and_spread(values)
        self.is_skewed: Array = self.is_positive
        if not self.is_positive.any():
            return
        self._log = _centre_and_spread(self._logs(values))
        inner = values.clip(low, high)
        # The likelihood of the best normal on each scale, with the Jacobian.
        costs = [
            np.log(_deviation(self(inner, log)) + 1e-300) - _mean(np.log(self.slopes(inner, log)))
            for log in (False, True)
        ]
        self.is_skewed = self.is_positive & (costs[1] < costs[0] - 1e-9)

    def __call__(self, values: Array, log: Array | bool = False) -> Computed:
        """Standardise (..., d) values. `log` marks the columns to take the logarithm of first."""
        centre, spread = self._linear if log is False else np.where(log, self._log, self._linear)
        with np.errstate(over="ignore"):
            scaled = values if log is False else np.where(log, self._logs(values), values)
            standard = (scaled - centre) / spread
        return np.maximum(np.minimum(standard, self._far, out=standard), -self._far, out=standard)

    def inverse(self, standard: Array, log: Array | bool = False) -> Computed:
        """Return the values that are standardised to these."""
        centre, spread = np.where(log, self._log, self._linear)
        scaled = centre + spread * standard
        return np.where(log, self._unit * np.sinh(scaled.clip(-600, 600)), scaled)

    def slopes(self, values: Array, log: Array | bool = False) -> Computed:
        """Return the derivative of the standardised values."""
        with np.errstate(over="ignore"):
            of_logs = 1 / np.hypot(values, self._unit) / self._log[1]
        return np.where(log, of_logs, 1 / self._linear[1])

    def _logs(self, values: Array) -> Computed:
        with np.errstate(over="ignore"):
            return np.arcsinh((values / self._unit).clip(-1e300, 1e300))


class Basis:
    """Gives each column a block of features, all of which are NaN for a missing value.

    A category's are its indicators. A number's are its standardised value; its logarithm, if it is
    skewed; and the other terms of a natural cubic spline, which is linear past its outer knots.

    Parameters
    ----------
    rows : (m, d) array
    categorical : (d,) array
        Marks the columns that hold the codes of levels.
    knots : int
        The most for each number. There are at least ten rows for each knot of all the columns.
    most_levels : int, default 40
        So many of a category's commonest levels have an indicator each, and the rest share one.

    Attributes
    ----------
    starts : (d + 1,) array
        Where each block starts, and the last ends.
    linear, logarithmic : arrays
        The places of those two features of each number. They are the same unless it is skewed.
    indicators, levels : arrays
        The places of the indicators, and the code of each. NaN is all other levels.

    Examples
    --------
    >>> rows = np.array([[0, -1.0], [1, 0], [0, 1]])
    >>> Basis(rows, np.array([True, False]), knots=0)(np.array([[1, 0.0], [np.nan, 0]]))
    array([[ 0.,  1.,  0.],
           [nan, nan,  0.]])
    """

    def __init__(self, rows: Array, categorical: Array, knots: int, most_levels: int = 40) -> None:
        self.numbers, self.categories = np.flatnonzero(~categorical), np.flatnonzero(categorical)
        self.scales = Scales(rows[:, self.numbers])
        self._skewed = np.flatnonzero(self.scales.is_skewed)
        knots = min(knots, 1 + len(rows) // (_ROWS_FOR_A_KNOT * max(rows.shape[1], 1)))
        some = rows[:, self.numbers] if knots > 2 else rows[:1, self.numbers]
        self._splines = _Splines(self.scales(some, self.scales.is_skewed), knots)
        self._curved = self._splines.columns
        levels = [_common_levels(rows[:, column], most_levels) for column in self.categories]
        self.columns = np.repeat(self.categories, [*map(len, levels)])
        self.levels = np.concatenate([[], *levels])
        owners = [self.numbers, self.numbers[self._skewed], self.numbers[self._curved]]
        owner = np.concatenate([*owners, self.columns])
        self._order = np.argsort(owner, kind="stable")
        self.starts = np.searchsorted(owner[self._order], np.arange(rows.shape[1] + 1))
        self.linear = self.starts[self.numbers]
        self.logarithmic = self.linear + self.scales.is_skewed
        self.indicators = np.flatnonzero(categorical[owner[self._order]])

    def __call__(self, points: Array) -> Computed:
        """Return the (q, p) features of (q, d) points."""
        numbers = points.take(self.numbers, axis=1)
        parts = [standard := self.scales(numbers)]
        if len(self._skewed):
            standard = self.scales(numbers, self.scales.is_skewed)
            parts.append(standard[:, self._skewed])
        if len(self._curved):
            parts.append(self._splines(standard))
        if len(self.columns):
            parts.append(self._indicators(points[:, self.columns]))
        return np.hstack(parts).take(self._order, axis=1) if len(parts) > 1 else standard

    def _indicators(self, codes: Array) -> Computed:
        matches = codes == self.levels
        if (is_rest := np.isnan(self.levels)).any():
            matched = np.logical_or.reduceat(matches, self.columns.searchsorted(self.categories), 1)
            matches[:, is_rest] = ~matched[:, self.categories.searchsorted(self.columns[is_rest])]
        return matches + 0 * codes


def _common_levels(codes: Array, most: int) -> Array:
    """Levels with equal counts stay or go together, so their names do not matter."""
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if 0 < len(levels) <= most:
        return levels
    return np.append(levels[counts > np.sort(np.append(counts, 0))[-most:][0]], np.nan)


class _Splines:
    """The curved terms of natural cubic splines.

    Those of a column are uncorrelated with it and with each other, so a ridge hardly bends a fit.
    """

    def __init__(self, standard: Array, count: int) -> None:
        terms = []
        places = quantiles(standard.T, np.linspace(ENDS, 1 - ENDS, max(count, 2)).tolist())
        for column, knots in enumerate(places.T if count > 2 else ()):
            knots = knots[np.append(True, np.diff(knots) > 1e-6)]
            terms += [(column, knot, *knots[-2:]) for knot in knots[:-2]]
        columns, *self._knots = np.reshape(terms, (-1, 4)).T
        #: The column of each term.
        self.columns: Array = columns.astype(int)
        self._mixing = np.zeros((2 * len(terms), len(terms)))
        plain = self._plain(standard.clip(places[0], places[-1])[:, self.columns])
        for column in np.unique(self.columns):
            own = np.flatnonzero(self.columns == column)
            used = np.append(own[0], len(terms) + own)
            covariance = np.cov(plain[~np.isnan(standard[:, column])][:, used].T)
            root = np.linalg.cholesky(covariance + 1e-9 * np.eye(len(used)) * covariance.trace())
            self._mixing[np.ix_(used, own)] = np.linalg.inv(root).T[:, 1:]

    def __call__(self, standard: Array) -> Computed:
        values = standard[:, self.columns]
        return self._plain(np.where(np.isnan(values), 0, values)) @ self._mixing + 0 * values

    def _plain(self, values: Array) -> Computed:
        """The values, and terms that are 0 up to their own knot and linear past the last."""
        own, before_last, last = self._knots
        inner = np.minimum(values, last)
        first, second = np.maximum(inner - own, 0), np.maximum(inner - before_last, 0)
        cubic = first * first * first / (last - own) - second**2 * second / (last - before_last)
        return np.hstack([values, cubic / (3 * (before_last - own)) + (values - inner)])


def _centre_and_spread(values: Array) -> Array:
    centre, spread, _ = np.nan_to_num(Scale.of(values))
    return np.array([centre, np.where(spread > 0, spread, 1e-12 * np.abs(centre) + 1e-200)])


def _mean(values: Array) -> Computed:
    return np.nansum(values, axis=0) / np.count_nonzero(~np.isnan(values), axis=0).clip(1)


def _deviation(values: Array) -> Computed:
    return np.sqrt(_mean(np.square(values - _mean(values))))
