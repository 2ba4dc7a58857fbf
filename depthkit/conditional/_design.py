"""The design matrix of an additive model of covariates."""

import numpy as np

from .._runtime.types import Array, Computed
from ..grid import quantiles
from ..scale import Scale
from ._basis import ENDS, Basis, Scales

# Leverage points lie past so many robust standard deviations, and are at most this fraction.
_REMOTE, _MOST_REMOTE = 3, 0.125
_MOST_KNOTS, _MOST_LEVELS = 10, 300
# Each level has slopes of its own if there are so many rows for each of those.
_ROWS_FOR_A_SLOPE = 30
# The step of the difference that gives a tangent.
_NUDGE = 2.0**-14


class Design:
    """An intercept, the `Basis`, marks of missing values, and each level's own slopes.

    Parameters
    ----------
    covariates : (m, k) array
    categorical : (k,) array

    Attributes
    ----------
    is_remote : (m,) array
        Marks the leverage points. They have no say in the knots, so the splines are linear there.

    Examples
    --------
    >>> design = Design(np.append(range(10), -99.0)[:, None], np.array([False]))
    >>> np.flatnonzero(design.is_remote), design(np.array([[4.5]]))
    (array([10]), array([[1., 0.]]))
    """

    def __init__(self, covariates: Array, categorical: Array) -> None:
        self.is_remote = _are_remote(covariates[:, ~categorical])
        knots = min(round(len(covariates) ** 0.25) + 1, _MOST_KNOTS)
        rows = np.where(self.is_remote[:, None] & ~categorical, np.nan, covariates)
        self._basis = basis = Basis(rows, categorical, knots, most_levels=_MOST_LEVELS)
        self._incomplete = np.flatnonzero(np.isnan(covariates).any(axis=0))
        # A column's commonest level has the slopes that all share.
        levels = basis.indicators[
            np.append(False, np.diff(basis.columns) == 0)[: len(basis.columns)]
        ]
        enough = len(rows) >= _ROWS_FOR_A_SLOPE * (len(levels) + 1) * len(basis.numbers)
        self._pairs = np.reshape(
            np.meshgrid(levels[: None if enough else 0], basis.logarithmic), (2, -1)
        )
        usual = covariates[~self.is_remote]
        ends = np.where(categorical, [[-np.inf], [np.inf]], quantiles(usual.T, [ENDS, 1 - ENDS]))
        # A column of mostly one value keeps its others.
        whole = np.fmin.reduce(usual), np.fmax.reduce(usual)
        self._range = np.where(ends[0] < ends[1], ends, whole)
        # A logarithm holds as far as the sample shows it. A 0 shows that it fails at that end.
        logged = np.isin(range(len(categorical)), basis.numbers[basis.scales.is_skewed])
        least = np.where(np.fmin.reduce(covariates) > 0, whole[0], self._range[0])
        self._support = np.where(logged, [least, whole[1]], np.nan)

    def __call__(self, covariates: Array) -> Computed:
        """Return the (q, p) features of (q, k) covariates. Past the sample they are linear."""
        features = self._features(inner := _clipped(covariates, self._support))
        if (is_past := (np.abs(excess := covariates - inner) > 0).any(axis=1)).any():
            nudged = self._features(inner[is_past] + _NUDGE * excess[is_past])
            features[is_past] += (nudged - features[is_past]) / _NUDGE
        return features

    def within_range(self, covariates: Array) -> Computed:
        """The same, with each number pulled in to its outer knots."""
        return self._features(_clipped(covariates, self._range))

    def _features(self, covariates: Array) -> Array:
        features = self._basis(covariates)
        features[np.isnan(features)] = 0
        slopes = features[:, self._pairs[0]] * features[:, self._pairs[1]]
        missing = np.isnan(covariates[:, self._incomplete])
        return np.hstack([np.ones((len(features), 1)), features, missing, slopes])


def _clipped(values: Array, ends: Array) -> Computed:
    """A column whose ends are NaN stays as it is."""
    return np.where(np.isnan(ends[0]), values, values.clip(*ends))


def _are_remote(numbers: Array) -> Computed:
    """A long tail with no gap in it is no leverage point, nor is a large part of the rows."""
    scales, is_remote = Scales(numbers), np.zeros(len(numbers), bool)
    standard = scales(numbers, scales.is_skewed)
    standard = standard / Scale.of(standard).deviation.clip(1e-9)
    for values in (*standard.T, *-standard.T):
        ordered = np.sort(values[values >= 0])
        past_a_gap = ordered[1:][np.diff(ordered) > 1].min(initial=np.inf)
        is_far = (values >= past_a_gap) & (values > _REMOTE)
        is_remote |= is_far & (is_far.mean() <= _MOST_REMOTE)
    return is_remote & (is_remote.mean() < 0.5)
