"""The robust centre and scale of columns that may have ties, wild values and missing values."""

from typing import NamedTuple

import numpy as np

from ._runtime.types import Array, Computed
from .grid import quantiles

# Deviations are cut at so many times their median, as Maronna and Zamar (2002) advise.
_LIMIT = 3.0
# The root mean square of normal deviations that are cut there.
_AT_THE_NORMAL = 0.9616
# A value that was rounded stands for any within half a step, and has their standard deviation.
_OF_A_STEP = 12**-0.5


class Scale(NamedTuple):
    """Each column's median, and a standard deviation that resists wild values: the τ-scale.

    It is the root mean square of the deviations from the median, cut at three times their own
    median. Values that tie with the median have no say in that limit, so a column of mostly zeros
    gets about its plain standard deviation. Only a constant column gets 0.

    Examples
    --------
    >>> values = np.array([[1, 0], [2, 0], [3, 0], [4, 0], [1e9, 1], [np.nan, 0]])
    >>> scale = Scale.of(values)
    >>> scale.centre, scale.spread.round(2)
    (array([3., 0.]), array([2.38, 0.42]))
    """

    centre: Array
    spread: Array

    @classmethod
    def of(cls, values: Array, step: Array | float = 0.0, slack: Array | float = 0.0) -> "Scale":
        """Measure along the first axis, where NaN does not count.

        `step` is what the values were rounded to, and values within `slack` of each other tie.
        """
        centre = median(values)
        return cls(centre, spread_of(np.abs(values - centre), step, slack))

    def winsorised(self, values: Array, limit: float) -> Computed:
        """Return the values, pulled in to at most so many standard deviations from the centre."""
        return values.clip(self.centre - limit * self.spread, self.centre + limit * self.spread)


def median(values: Array) -> Computed:
    """Return the median along the first axis, where NaN does not count.

    >>> median(np.array([[1.0], [np.nan], [2.0]]))
    array([1.5])
    """
    return quantiles(np.moveaxis(values, 0, -1), [0.5])[0]


def spread_of(deviations: Array, step: Array | float = 0.0, slack: Array | float = 0.0) -> Computed:
    """Return the τ-scale of absolute deviations. With NaN for one side, it is that of the other.

    >>> spread_of(np.array([0.0, 1, 1, np.nan])).round(2)
    np.float64(0.85)
    """
    untied = np.where(deviations > slack, deviations, np.nan)
    usual = median(untied)
    squares = np.nansum(np.square(np.minimum(untied, _LIMIT * usual) / usual), axis=0)
    count = np.maximum(np.count_nonzero(~np.isnan(deviations), axis=0), 1)
    return np.fmax(usual * np.sqrt(squares / count) / _AT_THE_NORMAL, _OF_A_STEP * step)
