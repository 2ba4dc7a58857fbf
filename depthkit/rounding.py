"""The scale of each column and the rounding that it carries, which decide every tie."""

from typing import Any, NamedTuple

import numpy as np

from ._runtime.types import Array, Computed

DOUBLE = float(np.finfo(np.float64).eps)
#: Enough for data that were shifted, scaled or centred after they were typed.
UNITS_IN_THE_LAST_PLACE = 4.0
#: The relative difference within which two computed statistics tie.
TIE_TOLERANCE = 1e-12
_ROUNDING_OF_USUAL_T = 1e-9
_MOST_ROWS_FOR_A_MEDIAN = 1001


class Rounding(NamedTuple):
    """Bounds the rounding in each coordinate: a fraction of it, or of its column's median size.

    The median keeps ties in centred data, where values near zero still carry the rounding
    of the larger ones that they came from.

    >>> rounding = Rounding(unit=np.array([0.001]), floor=np.array([10.0]))
    >>> rounding(np.array([[0.0], [-200.0]])).ravel()
    array([0.01, 0.2 ])
    """

    unit: Array
    floor: Array

    @classmethod
    def of(cls, rows: Array, epsilon: Any = DOUBLE) -> Rounding:
        """Measure a sample, by default one of doubles."""
        floor = rough_median(np.abs(thinned(rows)))
        return cls(np.full(len(floor), UNITS_IN_THE_LAST_PLACE) * epsilon, floor)

    def for_rank(self, rows: Array) -> Rounding:
        """Return the rounding by which to decide whether these rows are flat.

        A column that was computed from others in float32 is redundant only to that precision.
        """
        some = thinned(rows)
        with np.errstate(over="ignore"):
            single = (some.astype(np.float32) == some).all(axis=0)
        if not (single.any() and (single := single & (16 * some % 1).any(axis=0)).any()):
            return self
        # Whatever its offset, a column keeps the dimension of its own.
        unit = np.minimum(5e-7, 1e-3 * single * np.ptp(some, axis=0) / (self.floor + 1e-50))
        return self._replace(unit=np.maximum(self.unit, unit))

    def __call__(self, values: Array) -> Array:
        """Return the bound for each entry of a (..., d) array."""
        bound: Array = self.unit * np.maximum(np.abs(values), self.floor)
        return bound


def thinned(rows: Array) -> Array:
    """Return at most about a thousand evenly spaced rows, enough to estimate a scale.

    >>> len(thinned(np.zeros((5000, 2))))
    1000
    """
    return rows[:: -(-len(rows) // _MOST_ROWS_FOR_A_MEDIAN)]


def rough_median(rows: Array) -> Array:
    """Return a value from the middle of each column.

    >>> rough_median(np.array([[1.0], [5.0], [2.0]]))
    array([2.])
    """
    ordered = np.sort(thinned(rows), axis=0)
    middle: Array = ordered[len(ordered) // 2]
    return middle


def robust_scale(rows: Array, rounding: Rounding) -> tuple[Array, Array]:
    """Return a central value and a typical deviation for each column, whatever the outliers.

    The deviation is a power of two, and positive also where most values are equal.

    >>> robust_scale(np.array([[1.0], [2.0], [2.0], [2.0], [5.0], [1e30]]), Rounding(1e-15, 1.0))
    (array([2.]), array([4.]))
    """
    centre = rough_median(rows)
    slack = 2 * rounding(centre)
    deviations = np.sort(np.abs(thinned(rows) - centre), axis=0)
    middle = (np.count_nonzero(deviations <= slack, axis=0) + len(deviations) - 1) // 2
    typical = deviations[middle, np.arange(rows.shape[1])]
    if (typical <= slack).any():
        typical = np.where(typical > slack, typical, np.abs(rows - centre).max(axis=0))
    return centre, power_of_two(np.where(typical > slack, typical, centre))


def power_of_two(values: Array | float) -> Array:
    """Return a power of two near each value, or 1 for 0. Dividing by it rounds nothing.

    >>> power_of_two(np.array([0.0, 5.0]))
    array([1., 8.])
    """
    powers: Array = np.ldexp(1.0, np.maximum(np.frexp(values)[1], -1000))
    return powers


def tie_floors(values: Array, tolerance: float = TIE_TOLERANCE) -> Array:
    """Return the least number that ties with each of a statistic's values over some resamples.

    T may be a small difference of large sums, so its own size is no guide to its rounding.

    >>> bool(-1e-16 >= tie_floors(np.arange(20.0))[0])
    True
    """
    usual = min(np.sort(np.abs(values))[len(values) // 10], 1e300)
    floors: Array = lowered(values, tolerance) - _ROUNDING_OF_USUAL_T * usual
    return floors


def lowered(values: Array, tolerance: float = TIE_TOLERANCE) -> Array:
    """Return the least numbers that still tie with these. Equal sums may differ in their order.

    >>> bool(0.3 >= lowered(np.array(0.1 + 0.2)))
    True
    """
    return values * np.where(values > 0, 1 - tolerance, 1 + tolerance)


def canonical_order(rows: Array) -> Computed:
    """Order (m, d) rows in a way that the order of the rows and columns, and units, do not change.

    >>> canonical_order(np.array([[5, 50], [1, 20], [2, 10], [2, 20]]))
    array([2, 1, 3, 0])
    """
    ranks = np.sort([np.sort(column).searchsorted(column) for column in rows.T], axis=0)
    # Sums of roots hardly ever tie.
    return np.lexsort([*rows.T, np.sqrt(ranks + np.e).sum(axis=0)])
