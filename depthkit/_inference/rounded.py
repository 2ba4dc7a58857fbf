"""Rounds draws from a density as the data were rounded, whose ties alone would reject it."""

from collections.abc import Callable

import numpy as np

from .._core.reference import Reference
from .._runtime.types import Array
from ..rounding import Rounding
from ..whitening import Whitening
from .families import Family

_PILOT_DRAWS, _CORRECTIONS = 4000, 12

_Map = Callable[[Array], Array]


def rounding_like(rows: Array, reference: Reference, family: Family) -> _Map:
    """Return what rounds (..., d) draws from the reference's distribution to the rows' steps."""
    law = reference.law
    assert law is not None
    if law.discrete:
        return np.asarray
    steps = np.array([_step(column) for column in rows.T])
    if not steps.any():
        return np.asarray
    low, high = rows.min(axis=0), rows.max(axis=0)

    def rounded(draws: Array) -> Array:
        nearest = low + steps * np.rint((draws - low) / np.where(steps, steps, np.inf))
        # Past the data, the nearest value may be outside the support.
        within = (low - steps / 2 <= draws) & (draws <= high + steps / 2) & (steps > 0)
        return np.where(within, nearest.clip(low, high), draws)

    # Shrinking would move an end of the support that the data reach.
    first, last = law.support()
    if (np.minimum(low - first, last - high) <= steps).any() or not family.fits_spread(rows):
        return rounded
    pilot = law.sample(max(_PILOT_DRAWS, 2 * len(steps)), reference.rng("rounding"))
    return _keeping_covariance(rounded, pilot)


def _step(values: Array) -> float:
    """The spacing of values that tie and are evenly spaced, or else 0."""
    gaps = np.diff(np.unique(values))
    # A column with fewer distinct values is a category, not a rounded measurement.
    if min(3 + len(values) // 50, 5) <= len(gaps) + 1 < len(values):
        # Values that were put in another unit and rounded again are only about evenly spaced.
        multiples = gaps / gaps[gaps < 1.6 * gaps.min()].mean()
        if np.median(multiples) < 2.5 and np.abs(multiples - multiples.round()).max() < 0.25:
            return float(np.ptp(values) / multiples.round().sum())
    return 0.0


def _keeping_covariance(rounded: _Map, pilot: Array) -> _Map:
    """Shrink the draws first, so that they have the fitted covariance once they are rounded.

    The fit was to rounded data, so it has the variance of the rounding already. Sheppard's
    correction would not do: the errors of highly correlated columns are not independent.
    """
    whitening = Whitening(pilot, Rounding.of(pilot))
    if whitening.rank < pilot.shape[1]:
        return rounded
    back, shrink = np.linalg.inv(whitening.matrix), np.eye(pilot.shape[1])

    def corrected(draws: Array) -> Array:
        return rounded(whitening.centre + whitening(draws) @ (shrink @ back))

    for _ in range(_CORRECTIONS):
        covariance = np.atleast_2d(np.cov(whitening(corrected(pilot)).T))
        variances, axes = np.linalg.eigh(covariance)
        shrink = shrink @ (axes / np.sqrt(variances)) @ axes.T
    return corrected
