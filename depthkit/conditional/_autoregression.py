"""Takes out of each row what the rows before it predict."""

import copy
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from .._runtime.types import Array, Computed
from ..scale import Scale
from ._forecast import Forecast
from ._margins import Levels, Numbers

# In standard deviations. A value so far from the median of five is wild, and so is such an error.
_WILD, _WINDOW = 4, 5
# No predicted scale is below this fraction of the usual one.
_FLOOR = 0.1
# A column drifts if its mean is known no better than from so many independent rows, and its spread
# is so many times that of its errors.
_LEAST_EFFECTIVE_ROWS, _CLEAR_GAIN = 5, 1.1
# Errors whose ranks follow one another more closely than this are a smooth curve, and not noise.
_SMOOTH = 0.5


class Memory(NamedTuple):
    """What a stream of rows needs of its past. It changes in place."""

    of_values: Array
    of_errors: Array
    #: With the number of rows so far, this gives the draws that break the next rows' ties.
    seed: int
    steps: Array
    #: The last row, for a caller that must know how far round a circle it has come.
    last: Array

    def copy(self) -> Memory:
        """Return one that can change on its own."""
        return Memory._make(map(copy.copy, self))


class _Predicted(NamedTuple):
    centres: Array
    #: Those of the numbers' errors.
    sizes: Array
    #: Whether the first of the rows has no past.
    is_first: bool
    #: The part of the centres that the past does not predict, as it is a step in the level.
    steps: Array | float = 0.0


class Autoregression:
    """Replaces rows in time order by innovations, which are about independent.

    A number becomes its error of prediction, over the size that the last errors predict. A level
    becomes the one that is as far up the column's distribution as it was up the predicted one.
    A column that the past does not predict stays as it is.

    Parameters
    ----------
    rows : (n, d) array
        Numbers, the codes of levels, and NaN.
    categorical, steps : (d,) arrays
        Marks the columns of levels, and gives the step that each number was rounded to, or 0.
    rng : Generator
        It breaks the ties of rounded numbers and of levels.
    edges : array, optional
        Where the process may have changed, from 0 to n. By default such places are sought, so
        that steps are not taken for dependence.

    Attributes
    ----------
    innovations : (n, d) array
        Those of the rows, in the same units.
    is_dependent : (d,) array
        Marks the columns that were changed.
    inflation : (d,) array
        The factor by which the dependence widens the standard error of a number's mean.
    drifts : (d,) array
        Marks the columns that keep to no level, as a trend and a random walk do not.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noise = rng.standard_normal((500, 2))
    >>> rows = np.column_stack([noise[:, 0].cumsum(), noise[:, 1]])
    >>> model = Autoregression(rows, np.zeros(2, bool), np.zeros(2), rng)
    >>> model.is_dependent
    array([ True, False])
    >>> np.corrcoef(model.innovations[:, 0], noise[:, 0])[0, 1] > 0.95
    np.True_
    """

    def __init__(
        self,
        rows: Array,
        categorical: Array,
        steps: Array,
        rng: np.random.Generator,
        edges: Array | None = None,
    ) -> None:
        low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        is_level = categorical | ~((rows > low) & (rows < high)).any(axis=0)
        self._columns, uniforms = np.flatnonzero(~is_level), rng.random(rows.shape)
        self._numbers = Numbers(rows[:, ~is_level], steps[~is_level], uniforms[:, ~is_level])
        self._levels = [Levels(rows[:, j], j) for j in np.flatnonzero(is_level).tolist()]
        count, values = len(self._columns), self._values(rows, uniforms)
        tame = np.hstack([_without_spikes(values[:, :count]), values[:, count:]])
        self._centres, centres = Forecast.fit(tame, edges)
        self._spread = _root_mean_square(centres.residuals[1:, :count])
        self._gain = np.maximum(_root_mean_square(centres.deviations[:, :count]) / self._spread, 1)
        sizes = self._sizes(centres.residuals[:, :count], is_first=True)
        self._usual = np.square(_root_mean_square(np.sqrt(sizes)))
        self._widths, widths = Forecast.fit(sizes, edges)
        self._is_bursty, self._last = self._widths.persistence > 0, rows[-1]
        # A curve without noise leaves smooth errors, in which a test would find change after
        # change. They are shrunk until their sum is that of noise, and noise takes their place.
        # The other columns may put their noise into the errors, but not into second differences.
        self._is_smooth = np.zeros(count, bool)
        for j in np.flatnonzero(self._centres.is_dependent[:count]):
            errors, curvature = centres.residuals[:, j], np.diff(tame[:, j], 2)
            self._is_smooth[j] = _is_smooth(errors) or _is_smooth(curvature)
        self._shrinkage = len(rows) ** -0.5
        self.is_dependent, self.inflation = np.zeros(len(steps), bool), np.ones(len(steps))
        self.is_dependent[self._columns] = self._centres.is_dependent[:count] | self._is_bursty
        for levels, marks in self._of_levels(self._centres.is_dependent):
            self.is_dependent[levels.column] = marks.any()
        with np.errstate(divide="ignore"):
            slack = (1 - self._centres.persistence[:count]).clip(0).round(9)
            self.inflation[self._columns] = 1 / (self._gain * slack)
        self.drifts: Array = len(rows) < _LEAST_EFFECTIVE_ROWS * np.square(self.inflation)
        self.drifts[self._columns] &= self._gain > _CLEAR_GAIN
        self.drifts[self._columns] |= self._is_smooth
        self._range = np.array([np.fmin.reduce(tame), np.fmax.reduce(tame)])
        self._range[:, np.flatnonzero(self.drifts[self._columns])] = [[-np.inf], [np.inf]]
        predicted = _Predicted(
            tame - centres.residuals, sizes - widths.residuals - widths.steps, True, centres.steps
        )
        self.innovations = self._innovations(rows, values, uniforms, predicted)

    def blank(self, seed: int) -> Memory:
        """Return the memory of a stream that has had no rows."""
        values, errors = self._centres.blank(), self._widths.blank()
        return Memory(values, errors, seed, np.zeros(1, int), self._last.copy())

    def __call__(self, rows: Array, memory: Memory) -> Array:
        """Return the innovations of rows that follow those in a memory, and add them to it."""
        if not self.is_dependent.any():
            return rows
        is_first, bits = not memory.steps[0], np.random.PCG64(memory.seed)
        bits.advance(int(memory.steps[0]) * rows.shape[1])
        uniforms = np.random.Generator(bits).random(rows.shape)
        memory.steps[0] += len(rows)
        memory.last[:] = rows[-1:] if len(rows) else memory.last
        values = self._values(rows, uniforms)
        # A wild row must not make the next look wild too.
        centres = self._centres(values.clip(*self._range), memory.of_values)
        sizes = self._sizes((values - centres)[:, : len(self._columns)], is_first)
        predicted = _Predicted(centres, self._widths(sizes, memory.of_errors), is_first)
        return self._innovations(rows, values, uniforms, predicted)

    def _values(self, rows: Array, uniforms: Array) -> Computed:
        """The standardised numbers, and then the indicators of the levels."""
        numbers = self._numbers(rows.take(self._columns, 1), uniforms.take(self._columns, 1))
        return np.hstack([numbers, *(levels.indicators(rows) for levels in self._levels)])

    def _sizes(self, errors: Array, is_first: bool) -> Computed:
        sizes = np.minimum(np.abs(errors) / self._spread, _WILD)
        sizes[: int(is_first)] = np.nan
        return sizes

    def _of_levels(self, values: Array) -> list[tuple[Levels, Array]]:
        ends = accumulate((len(each.codes) for each in self._levels), initial=len(self._columns))
        return [
            (x, values[..., a:b]) for x, (a, b) in zip(self._levels, pairwise(ends), strict=True)
        ]

    def _innovations(
        self, rows: Array, values: Array, uniforms: Array, predicted: _Predicted
    ) -> Array:
        if not self.is_dependent.any():
            return rows
        steps = np.broadcast_to(predicted.steps, values.shape)
        found, errors = rows.copy(), (values - predicted.centres)[:, : len(self._columns)]
        widths = np.where(self._is_bursty, np.maximum(predicted.sizes / self._usual, _FLOOR), 1)
        # The errors get the values' own spread, which that of a row with no past has already.
        factors = self._gain / widths
        factors[: int(predicted.is_first)] = 1
        standard = errors * factors + steps[:, : len(self._columns)] * self._gain
        if self._is_smooth.any():
            from scipy.special import ndtri

            noise = self._gain * self._spread * ndtri(uniforms[:, self._columns])
            standard = np.where(self._is_smooth, standard * self._shrinkage + noise, standard)
        found[:, self._columns] = self._numbers.inverse(standard)
        for levels, chances in self._of_levels(predicted.centres - steps):
            if self.is_dependent[j := levels.column]:
                found[:, j] = levels.innovations(rows[:, j], chances, uniforms[:, j])
        return np.where(self.is_dependent, found, rows)


def _without_spikes(values: Array) -> Array:
    """Pull in the values that are far from their neighbours. A step stays as it is."""
    from scipy.ndimage import median_filter

    values = values.copy()
    for column in values.T:
        seen = column[is_seen := ~np.isnan(column)]
        middle = median_filter(seen, _WINDOW, mode="mirror")
        reach = _WILD * Scale.about(middle, np.abs(np.diff(seen))).spread / 2**0.5
        column[is_seen] = seen.clip(middle - reach, middle + reach)
    return values


def _is_smooth(values: Array) -> bool:
    """It goes by their autocorrelation. Ranks keep a few large values from deciding it."""
    ordered = np.sort(seen := values[~np.isnan(values)])
    ranks = (ordered.searchsorted(seen) + ordered.searchsorted(seen, "right") - len(seen)) / 2
    return bool(ranks[1:] @ ranks[:-1] > _SMOOTH * max(ranks @ ranks, 1))


def _root_mean_square(values: Array) -> Computed:
    counts = np.count_nonzero(~np.isnan(values), axis=0).clip(1)
    return np.sqrt(np.nansum(np.square(values), axis=0) / counts).clip(1e-9)
