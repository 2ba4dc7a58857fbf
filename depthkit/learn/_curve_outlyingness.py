"""The outlier detector's default statistic for curves."""

import warnings
from typing import NamedTuple

import numpy as np

from .._input.row_index import RowIndex
from .._runtime.chunks import Cost, checkpoint
from .._runtime.types import Array, Computed
from ..grid import Grid, quantiles
from ._cross_fitted import CUT, CrossFitted
from ._space import least_gaps, ridged

KINDS = ["magnitude", "shape", "spike"]
# The fraction of clean curves past the cut, for each measure, if that is normal.
_TAIL = 1.2e-3
_MOST_CURVES_COMPARED = 200
_MEASURES = 6


class Scale(NamedTuple):
    """The median, and a robust standard deviation for each side, at least that of both together."""

    centre: Array
    below: Array
    above: Array

    @classmethod
    def of(cls, values: Array, least: Array | float = 0) -> "Scale":
        """Measure along the last axis, where NaN does not count. No side's MAD is below `least`."""
        low, centre, high = quantiles(values, [0.25, 0.5, 0.75])
        deviations = np.abs(values - centre[..., None])
        (both,) = quantiles(deviations, [0.5])
        # If most values tie, the others' mean stands in.
        both = np.where(both > 0, both, np.nan_to_num(deviations).mean(axis=-1))
        least = np.fmax(least, 1e-6 * np.abs(centre) + 1e-9)
        return cls(
            centre,
            *(
                1.4826 * np.fmax(np.fmax(side, both), least)
                for side in (centre - low, high - centre)
            ),
        )

    def __call__(self, values: Array) -> Computed:
        gaps = values - self.centre
        return np.nan_to_num(gaps / np.where(gaps < 0, self.below, self.above))


class Pointwise:
    """Standardises (q, T, d) values at each time, and takes out the channels' correlation."""

    def __init__(self, values: Array, decorrelate: bool) -> None:
        by_cell = np.moveaxis(values, 0, -1)
        (self.centre,) = quantiles(by_cell, [0.5])
        deviations = np.abs(by_cell - self.centre[..., None])
        (spread,) = quantiles(deviations, [0.5])
        with warnings.catch_warnings(action="ignore"):  # No curve need be observed at a time.
            spread = np.nanmean(np.minimum(deviations, 3 * spread[..., None]), axis=-1)
            usual = np.nan_to_num(np.nanmean(spread, axis=0))
            usual = np.where(usual > 0, usual, np.nan_to_num(np.nanmean(deviations, axis=(0, 2))))
        # Where the curves nearly meet, a slight departure is not far out.
        self.spread = 1.25 * np.fmax(spread, usual * 0.7 + 1e-12 * np.abs(self.centre) + 1e-280)
        self.matrix = np.eye(values.shape[2])
        if decorrelate and len(self.matrix) > 1 and len(self.centre):
            pooled = np.nan_to_num(self(values)).clip(-3, 3).reshape(-1, len(self.matrix))
            sizes, axes = np.linalg.eigh(ridged(pooled.T @ pooled / len(pooled), 0.01))
            self.matrix = axes / np.sqrt(sizes) @ axes.T

    def __call__(self, values: Array) -> Computed:
        with np.errstate(over="ignore"):
            standard = ((values - self.centre) / self.spread).clip(-1e50, 1e50)
        return standard @ self.matrix if len(self.matrix) > 1 else standard


class CurveOutlyingness(CrossFitted):
    """The most standard deviations by which any of six measures of any channel is far out.

    They are the mean and the variance over time of the standardised curve, which are Dai and
    Genton's magnitude and shape; how far out it is for a tenth of the time; the mean square of its
    changes, over one step and over an eighth of the grid; and its largest step.
    """

    takes = "curves"

    def fitted(self, rows: Array) -> "_Measures":
        return _Measures(rows, self.reference.grid)

    def scale_of(self, values: Array) -> Scale:
        # These are standard deviations already, so a far smaller spread comes from ties.
        return Scale.of(values, least=0.6)

    def blend(self, deviations: Array) -> Computed:
        from scipy.special import stdtrit

        # A robust spread is about as precise as a standard deviation from half as many curves.
        cut = -stdtrit(max(self.reference.size / 2, 4), _TAIL / self.reference.grid.channels)
        return CUT * np.logaddexp(0, _one_sided(deviations).max(axis=(0, 1))) / np.logaddexp(0, cut)

    def blame(self, rows: Array) -> Computed:
        """Return the (q, 3) parts of the three `KINDS`, which sum to 1."""
        deviations = _one_sided(self.deviations(self.fit(rows)))
        found = np.logaddexp(0, deviations) ** 2 + 1e-300
        rest = found[2:].max(axis=0)
        # A spike is a change of shape that a few steps hold most of, and those are large.
        assert isinstance(self.fit, _Measures)
        sudden = self.fit.suddenness(rows) * (deviations[-1] / 1.5 - 1).clip(0, 1)
        sudden = np.take_along_axis(sudden, rest.argmax(axis=0)[None], 0)[0]
        parts = np.array(
            [found[0].max(axis=0), rest.max(axis=0) * (1 - sudden), rest.max(axis=0) * sudden]
        )
        return (parts / parts.sum(axis=0)).T

    def cost(self, size: int) -> Cost:
        return Cost(self.reference.dimension * 5e-8, 10 * self.reference.dimension)


def _one_sided(deviations: Array) -> Array:
    """(measures, channels, q). A magnitude may be too low, but the others only too high."""
    parts = np.array(deviations).reshape(_MEASURES, -1, deviations.shape[1])
    parts[0] = np.abs(parts[0])
    return parts


class _Measures:
    """Gives each measure in standard deviations, among curves that are seen at the same times."""

    def __init__(self, rows: Array, grid: Grid, decorrelate: bool = True) -> None:
        self.grid, self.lags = grid, (0, 1, max(len(grid.times) // 8, 1))
        self.pointwise = [Pointwise(changes, decorrelate) for changes in self._changes(rows)]
        self.compared = self._standardised(rows[:_MOST_CURVES_COMPARED])
        measures = self._measured(self._standardised(rows))
        self.blur = self._blur(rows[:_MOST_CURVES_COMPARED], measures[:, :_MOST_CURVES_COMPARED])
        self.whole = Scale.of(measures, self.blur)

    def __call__(self, rows: Array) -> Computed:
        standard = self._standardised(rows)
        measures, gaps = self._measured(standard), np.isnan(rows)
        found = self.whole(measures.T).T
        partial = np.flatnonzero(gaps.any(axis=1))
        patterns = RowIndex(gaps[partial] * 1.0).first_copies
        for pattern in np.unique(patterns):
            checkpoint()
            alike = partial[patterns == pattern]
            masked = [x + 0 * own[alike[0]] for x, own in zip(self.compared, standard, strict=True)]
            others = self._measured(masked)
            enough = np.count_nonzero(~np.isnan(others), axis=1) >= 10
            scale = Scale.of(others, self.blur)
            found[np.ix_(enough, alike)] = scale(measures[:, alike].T).T[enough]
        return found

    def suddenness(self, rows: Array) -> Computed:
        """From 0 to 1, (d, q): how much more than usual the largest tenth of the steps hold."""

        def held(steps: Array) -> Computed:
            squares = np.sort(np.square(np.nan_to_num(steps)), axis=1)
            largest = squares[:, -max(squares.shape[1] // 10, 2) :]
            return largest.sum(axis=1) / (squares.sum(axis=1) + 1e-300)

        usual = np.median(held(self.compared[1]), axis=0)
        return (
            ((held(self._standardised(rows)[1]) - usual) / (0.6 * (1 - usual) + 1e-9)).clip(0, 1).T
        )

    def _blur(self, rows: Array, measures: Array) -> Computed:
        """How far a step of counts or ratings moves each measure, whose spread is 0 if most tie."""
        values = self.grid.unfold(rows)
        steps = np.nan_to_num(least_gaps(values.reshape(-1, values.shape[2])), posinf=0)
        if not steps.any():
            return 0
        noise = np.random.default_rng(0).uniform(-0.75, 0.75, values.shape) * steps
        moved = self._measured(self._standardised(rows + noise.reshape(rows.shape)))
        return quantiles(np.abs(moved - measures), [0.5])[0]

    def _changes(self, rows: Array) -> list[Array]:
        values = self.grid.unfold(rows)
        return [values[:, lag:] - values[:, :-lag] if lag else values for lag in self.lags]

    def _standardised(self, rows: Array) -> list[Array]:
        return [f(changes) for f, changes in zip(self.pointwise, self._changes(rows), strict=True)]

    def _measured(self, standard: list[Array]) -> Array:
        """(measures × channels, q), each on a scale on which it is about normal."""
        levels, steps, strides = standard
        magnitude = _mean(levels, self.grid.weights)
        shape = _mean(np.square(levels - magnitude[:, None]), self.grid.weights)
        rough, wavy = (_mean(np.square(x), np.ones(x.shape[1])) for x in (steps, strides))
        largest = np.fmax.reduce(np.abs(steps), axis=1, initial=np.nan)
        (reach,) = quantiles(np.abs(levels).mT, [0.9])
        measures = [
            magnitude,
            np.sqrt(reach),
            np.cbrt(shape),
            np.sqrt(rough),
            np.cbrt(wavy),
            np.log(largest + 0.5),
        ]
        return np.concatenate(measures, axis=1).T


def magnitudes_and_shapes(rows: Array, among: Array, grid: Grid) -> Computed:
    """Return the (d, q, 2) mean and variance over time of standardised curves.

    A curve with gaps gets those of a whole curve that is as far out as it is at its own times.
    """
    measures = _Measures(among, grid, decorrelate=False)
    deviations, (centre, below, above) = measures(rows).T, measures.whole
    values = centre + deviations * np.where(deviations < 0, below, above)
    magnitude, _, root_of_shape, *_ = values.T.reshape(_MEASURES, -1, len(rows))
    return np.stack([magnitude, root_of_shape.clip(0) ** 3], axis=-1)


def _mean(values: Array, weights: Array) -> Computed:
    seen = ~np.isnan(values)
    total = np.einsum("qtd,t->qd", seen, weights)
    return np.einsum("qtd,t->qd", np.where(seen, values, 0), weights) / np.where(
        total > 0, total, np.nan
    )
