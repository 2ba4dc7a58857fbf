"""Gower's distance, with robust scales."""

import copy

import numpy as np

from .._runtime.types import Array, Computed
from ..rounding import DOUBLE, UNITS_IN_THE_LAST_PLACE
from ..scale import Scale
from . import _mixed
from ._metric import Metric

# A column's mean difference is that of so many of its quantiles, each pair cut at this.
_QUANTILES, _LARGEST_DIFFERENCE = 256, 3
# If more of the rows than this have a level of their own, a new level is nothing unusual.
_MOST_SINGLE = 1e-3


class Gower(Metric):
    """The mean over the columns of a mismatch, or of a difference in two standard deviations.

    A missing value is at the column's mean difference from any value. A level that the m rows do
    not have counts as √m mismatches, and so does a departure from a constant column.

    >>> rows = np.array([[0, 1.0], [0, 3], [1, 1], [1, 3]])
    >>> Gower(rows, np.array([True, False])).between(rows[:1], rows).round(2)
    array([[0.  , 0.48, 0.5 , 0.98]])
    """

    threaded = ignores_origin = True

    def __init__(self, rows: Array, categorical: Array) -> None:
        super().__init__(rows, np.full(rows.shape[1], DOUBLE))
        self.categorical = categorical
        columns = (np.sort(column[~np.isnan(column)]) for column in rows.T)
        pairs = zip(columns, categorical, strict=True)
        self._terms = np.array([_term(*pair, len(rows)) for pair in pairs], dtype=float)

    def on(self, rows: Array) -> Gower:
        """Return the same distance, for a reference of other rows."""
        other = copy.copy(self)
        vars(other).pop("unit", None)
        vars(other).pop("_typical", None)
        other.rows = rows
        return other

    @property
    def seconds(self) -> float:
        return 2e-10 * (5 + len(self._terms))

    @property
    def coordinates(self) -> None:
        return None

    def between(self, points: Array, rows: Array) -> Array:
        return _mixed.gower(np.ascontiguousarray(points), np.ascontiguousarray(rows), self._terms)

    def pool(self, rows: Array, pattern: Array) -> tuple[Array, Metric]:
        pooled = np.concatenate([rows, pattern])
        return pooled, Gower(pooled, self.categorical)

    def _radius(self, points: Array) -> Computed:
        factors = self._terms[:, 0] * ~self.categorical / len(self._terms)
        return UNITS_IN_THE_LAST_PLACE * DOUBLE * np.nan_to_num(np.abs(points)) @ factors


def _term(ordered: Array, is_categorical: bool, size: int) -> tuple[float, ...]:
    """What the kernel takes for a column, from its sorted values.

    That is the factor on a difference, the most that it counts, what a missing value counts, and
    the difference past which the last is added.
    """
    if not len(ordered):
        return 0, 0, 0, np.inf, 0
    if is_categorical:
        counts = np.unique(ordered, return_counts=True)[1]
        is_far = np.count_nonzero(counts == 1) <= _MOST_SINGLE * size
        mismatch = 1 - np.square(counts / len(ordered)).sum()
        return 1, 1, mismatch, max(np.ptp(ordered), 1), is_far * (size**0.5 - 1)
    rounding = 2 * UNITS_IN_THE_LAST_PLACE * DOUBLE * abs(ordered[len(ordered) // 2])
    if not (spread := float(Scale.of(ordered, slack=rounding).spread)):
        return 0, 0, 0, rounding, size**0.5
    some = ordered[(2 * np.arange(_QUANTILES) + 1) * len(ordered) // (2 * _QUANTILES)]
    differences = np.abs(some[:, None] - some).clip(max=_LARGEST_DIFFERENCE * 2 * spread)
    return 0.5 / spread, 1e150, differences.mean() / (2 * spread), np.inf, 0
