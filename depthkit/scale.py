"""The robust centre and scale of columns that may have ties, wild values and missing values."""

from typing import NamedTuple

import numpy as np

from ._runtime.types import Array, Computed
from .grid import quantiles
from .rounding import Rounding, thinned

# Deviations are cut at so many times their median, as Maronna and Zamar (2002) advise.
_LIMIT = 3.0
# The root mean square of normal deviations that are cut there.
_AT_THE_NORMAL = 0.9616
# A value that was rounded stands for any within half a step, and has their standard deviation.
_OF_A_STEP = 12**-0.5
_NORMAL_QUARTILE = 0.6745
# In standard deviations. Past this, one value would flatten the rest of its column.
_WILD = 10
# Squares and their sums stay finite up to here.
_FAR = 1e100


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
    #: The median size of the deviations that are not 0, as a normal standard deviation. It resists
    #: more wild values than the spread does, and is less precise.
    deviation: Array

    @classmethod
    def of(cls, values: Array, step: Array | float = 0.0, slack: Array | float = 0.0) -> Scale:
        """Measure along the first axis, where NaN does not count.

        `step` is what the values were rounded to, as in `Reference.steps`. Values within `slack`
        of each other tie.
        """
        centre = median(values)
        return cls.about(centre, np.abs(values - centre), step, slack)

    @classmethod
    def of_side(cls, values: Array, centre: Array, side: int) -> Scale:
        """Measure only the values below a centre, for a `side` of −1, or above it, for 1."""
        deviations = side * (values - centre)
        return cls.about(centre, np.where(deviations > 0, deviations, np.nan))

    @classmethod
    def about(
        cls, centre: Array, deviations: Array, step: Array | float = 0.0, slack: Array | float = 0.0
    ) -> Scale:
        """Measure absolute deviations from a given centre."""
        untied = np.where(deviations > slack, deviations, np.nan)
        usual = median(untied)
        squares = np.nansum(np.square(np.minimum(untied, _LIMIT * usual) / usual), axis=0)
        count = np.maximum(np.count_nonzero(~np.isnan(deviations), axis=0), 1)
        spread = np.fmax(usual * np.sqrt(squares / count) / _AT_THE_NORMAL, _OF_A_STEP * step)
        return cls(centre, spread, np.nan_to_num(usual) / _NORMAL_QUARTILE)

    def winsorised(self, values: Array, limit: float) -> Computed:
        """Pull values in to so many standard deviations, of the values that do not tie."""
        reach = limit * self.deviation
        return values.clip(self.centre - reach, self.centre + reach)


class Standardiser:
    """Gives each column the median 0, and the standard deviation 1 but for its wild values.

    Attributes
    ----------
    centre, scale : (d,) arrays
        The scale of a constant column is infinite.

    Examples
    --------
    >>> Standardiser(np.array([[1.0, 7], [3, 7], [1, 7], [3, 7]]))(np.array([[4.0, 7], [2, 8]]))
    array([[2., 0.],
           [0., 4.]])
    """

    def __init__(self, rows: Array) -> None:
        self.slack = 2 * Rounding.of(rows)(median(thinned(rows)))
        robust = Scale.of(thinned(rows), slack=self.slack)
        if not robust.deviation.all():  # A rare value may have been passed over.
            robust = Scale.of(rows, slack=self.slack)
        self.centre, unit = robust.centre, np.where(robust.deviation > 0, robust.deviation, 1)
        spread = ((robust.winsorised(rows, _WILD) - self.centre) / unit).std(axis=0) * unit
        self.scale: Array = np.where(spread > 0, spread, np.inf)
        # If one row of m left a constant column, it would be √m deviations out. None did, so a
        # point that does is put twice as far.
        self._jump = 2 * np.isinf(self.scale) * len(rows) ** 0.5

    def __call__(self, points: Array, constants: bool = True) -> Array:
        """Standardise (..., d) points. Without `constants`, those columns are always 0."""
        deviations = points - self.centre
        with np.errstate(over="ignore"):
            standard: Array = (deviations / self.scale).clip(-_FAR, _FAR)
        if constants and self._jump.any():
            standard += self._jump * np.sign(deviations) * (np.abs(deviations) > self.slack)
        return standard


def median(values: Array) -> Computed:
    """Return the median along the first axis, where NaN does not count.

    >>> median(np.array([[1.0], [np.nan], [2.0]]))
    array([1.5])
    """
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    return quantiles(np.moveaxis(values, 0, -1), [0.5])[0]
