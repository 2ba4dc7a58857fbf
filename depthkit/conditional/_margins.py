"""The scale on which each column of a series is predicted."""

import numpy as np

from .._runtime.types import Array, Computed
from ..scale import Scale
from ._basis import Scales

# Past the sample's range, normal scores go on with the slope of this outer fraction.
_TAIL = 0.05
_FAR = 1e6
# Ranks must raise the log-likelihood by so much for each row, which chance does not.
_CLEARLY = 0.15
# So many of a category's commonest levels are predicted.
_MOST_LEVELS = 16


class Numbers:
    """Standardises each column as it is, by its logarithm, or by the normal scores of its ranks.

    Ranks suit heaps and long tails, but would bend a trend or a step. The choice is the one under
    which the differences between neighbouring rows are likeliest, as normal values.
    """

    def __init__(self, values: Array, steps: Array, uniforms: Array) -> None:
        self._scales, self._steps, self._ranked = Scales(values), steps, {}
        for j, (plain, column) in enumerate(zip(self(values, uniforms).T, values.T, strict=True)):
            seen = ~np.isnan(column)
            scores = _NormalScores(column[seen])
            of_ranks = _roughness(scores(column[seen], uniforms[seen, j]))
            if of_ranks + _CLEARLY < _roughness(plain[seen]):
                self._ranked[j] = scores

    def __call__(self, values: Array, uniforms: Array) -> Computed:
        """Ties are broken at random, or their errors would be in the order of their predictions."""
        found = self._scales(values + self._steps * (uniforms - 0.5), self._scales.is_skewed)
        for j, scores in self._ranked.items():
            found[:, j] = scores(values[:, j], uniforms[:, j])
        return found

    def inverse(self, standard: Array) -> Computed:
        """Return the values that are standardised to these."""
        found = self._scales.inverse(standard, self._scales.is_skewed)
        for j, scores in self._ranked.items():
            found[:, j] = scores.inverse(standard[:, j])
        return found


class _NormalScores:
    def __init__(self, values: Array) -> None:
        from scipy.special import ndtri

        ordered, scores = np.sort(values), ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
        inner = np.quantile(ordered, [_TAIL, 1 - _TAIL])
        reach = _FAR * np.maximum(np.abs(ordered[[0, -1]] - inner), Scale.of(ordered).spread)
        self._values = np.concatenate([ordered[:1] - reach[0], ordered, ordered[-1:] + reach[1]])
        self._scores = np.concatenate([[-_FAR], scores, [_FAR]])

    def __call__(self, values: Array, uniforms: Array) -> Computed:
        first, stop = self._values.searchsorted(values), self._values.searchsorted(values, "right")
        any_copy = self._scores.take(first + (uniforms * (stop - first)).astype(int), mode="clip")
        return np.where(stop > first, any_copy, np.interp(values, self._values, self._scores))

    def inverse(self, scores: Array) -> Computed:
        return np.interp(scores, self._scores, self._values)


class Levels:
    """The commonest levels of one column. Any other stays as it is."""

    def __init__(self, values: Array, column: int) -> None:
        codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        kept = np.argsort(-counts, kind="stable")[: _MOST_LEVELS * (len(codes) > 1)]
        self.column, self.codes = column, codes[kept]
        self._shares = counts[kept] / counts[kept].sum()

    def indicators(self, rows: Array) -> Computed:
        """Return one for each level, with NaN for any other value."""
        marks = rows[:, [self.column]] == self.codes
        return np.where(marks.any(axis=1, keepdims=True), marks, np.nan)

    def innovations(self, values: Array, predicted: Array, uniforms: Array) -> Computed:
        """Return the levels that are as far up the column's distribution as up the predicted."""
        marks, chances = values[:, None] == self.codes, np.maximum(predicted, 1e-3 * self._shares)
        chances /= chances.sum(axis=1, keepdims=True)
        below = ((chances.cumsum(axis=1) - uniforms[:, None] * chances) * marks).sum(axis=1)
        places = self._shares.cumsum()[:-1].searchsorted(below)
        return np.where(marks.any(axis=1), self.codes[places], values)


def _roughness(values: Array) -> float:
    """The log of the differences' spread, less Vasicek's entropy, which gives the Jacobian."""
    ordered, lag = np.sort(values), int(len(values) ** 0.5)
    with np.errstate(divide="ignore"):
        return float(np.log(np.diff(values).std()) - np.log(ordered[lag:] - ordered[:-lag]).mean())
