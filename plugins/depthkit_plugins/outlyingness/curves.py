"""The outlier detector's default statistic for curves."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.grid import Grid, quantiles
from depthkit.scale import Scale
from depthkit.whitening import ridged

from .calibrated import Calibrated

_MEASURES = 6
# Up to here a fold would be so few curves that the fits would differ too much.
_MOST_ROWS_LEFT_OUT_SINGLY = 30
# The robust spread is as precise as a standard deviation from this fraction of the curves.
_EFFICIENCY = 0.5
# In standard deviations. Where all other curves tie, a wild one would be its own scale.
_WILD = 10
# An incomplete curve is compared with so many others at its own times, if enough are seen there.
_MOST_CURVES_COMPARED, _LEAST_CURVES_COMPARED = 200, 10
# The measures come in standard deviations already, so a far smaller spread comes from ties.
_LEAST_SPREAD_OF_A_MEASURE = 0.89
# Where the curves nearly meet, a slight departure is not far out. So no time's spread is below
# this fraction of the mean over time.
_LEAST_SPREAD_OF_A_TIME = 0.7
# The channels' correlation comes from values cut at so many standard deviations, with this ridge.
_LIMIT, _RIDGE = 3, 0.01
# A stride is this fraction of the grid, and a brief departure or a few steps are this fraction.
_STRIDE, _BRIEF = 1 / 8, 0.1
# A change of shape is a spike in full if its largest step is twice this many standard deviations
# out, and the few largest steps hold this much of what they usually do not.
_LARGE_STEP, _SUDDEN = 1.5, 0.6
# Moving each value by up to so many rounding steps shows how much rounding blurs a measure.
_BLUR = 0.75


class SidedScale(NamedTuple):
    """The median, and a robust standard deviation for each side, at least that of both together."""

    centre: Array
    below: Array
    above: Array

    @classmethod
    def of(cls, measures: Array, least: Array | float = 0) -> SidedScale:
        """Measure each line of a (measures, q) array."""
        both = Scale.of(measures.T)
        sides = (Scale.of_side(measures.T, both.centre, side).deviation for side in (-1, 1))
        # Where most curves tie, the few others do not say how far a usual one is.
        tied = np.mean(both.centre == measures.T, axis=0) >= 0.5
        least = np.fmax(least, 1e-6 * np.abs(both.centre) + 1e-9)
        spreads = (np.where(tied, both.spread, np.fmax(side, both.deviation)) for side in sides)
        return cls(both.centre, *(np.fmax(spread, least) for spread in spreads))

    def __call__(self, measures: Array) -> Computed:
        deviations = measures.T - self.centre
        return np.nan_to_num(deviations / np.where(deviations < 0, self.below, self.above)).T


class Pointwise:
    """Standardises (q, T, d) values at each time, and takes out the channels' correlation."""

    def __init__(self, values: Array, decorrelate: bool) -> None:
        scale, counts = Scale.of(values), np.count_nonzero(~np.isnan(values), axis=0)
        self.centre, sizes = scale.centre, np.abs(scale.winsorised(values, 2) - scale.centre)
        # A mean absolute deviation is less swayed by a skewed time than the τ-scale is.
        spread = np.sqrt(np.pi / 2) * np.nansum(sizes, axis=0) / counts.clip(1)
        least = _LEAST_SPREAD_OF_A_TIME * spread.sum(axis=0) / (counts > 0).sum(axis=0).clip(1)
        self.spread = np.fmax(spread, least + 1e-12 * np.abs(self.centre) + 1e-280)
        self.matrix = np.eye(values.shape[2])
        if decorrelate and len(self.matrix) > 1 and len(self.centre):
            pooled = np.nan_to_num(self(values)).clip(-_LIMIT, _LIMIT).reshape(-1, len(self.matrix))
            sizes, axes = np.linalg.eigh(ridged(pooled.T @ pooled / len(pooled), _RIDGE))
            self.matrix = axes / np.sqrt(sizes) @ axes.T

    def __call__(self, values: Array) -> Computed:
        with np.errstate(over="ignore"):
            standard = ((values - self.centre) / self.spread).clip(-1e50, 1e50)
        return standard @ self.matrix if len(self.matrix) > 1 else standard


class CurveOutlyingness(Calibrated):
    """The surprise of the farthest out of six measures of each of a curve's channels.

    They are the mean and the variance over time of the standardised curve, which are Dai and
    Genton's magnitude and shape; how far out it is for a tenth of the time; the mean square of its
    changes, over one step and over an eighth of the grid; and its largest step. Each is referred to
    a t distribution, by its robust centre and spread. T is above 5 for an outlier, and its parts
    are "magnitude", "shape" and "spike". This is the outlier detector's default for curves. A plain
    table counts as curves on an even grid.

    Parameters
    ----------
    scales : list, optional
        Those of an earlier fit, from `Depth.settled`.

    Notes
    -----
    - Invariance: a shift at each time, and the unit of each channel.
    - Cost: T log T.
    - Blind to: an odd curve between two groups of curves, if its shape is usual.

    References
    ----------
    Dai and Genton (2018), "Multivariate functional data visualization and outlier detection",
    Journal of Computational and Graphical Statistics 27.

    Examples
    --------
    >>> curves = dk.Curves(np.random.default_rng(0).standard_normal((60, 20)))
    >>> model = dk.Depth(curves, "curve_outlyingness")
    >>> model.explain([curves.values[0] + 5, 9 * np.eye(20)[7]]).idxmax(axis=1).tolist()
    ['magnitude', 'spike']
    """

    takes = "curves"
    size_free = True

    def __init__(self, reference: dk.Reference, scales: Any = None) -> None:
        self.reference, self.order = (
            reference,
            reference.rng("neighbors").permutation(reference.size),
        )
        if scales:
            self.fit = self._without(np.arange(0))
        else:
            left_out, self.fit = self._cross_fitted
            scale = SidedScale.of(left_out.clip(-_WILD, _WILD), _LEAST_SPREAD_OF_A_MEASURE)
            scales = [max(_EFFICIENCY * reference.size, 4), *np.nan_to_num(scale).tolist()]
        self.freedom, self.scale = scales[0], SidedScale(*np.array(scales[1:]))
        self.settled = {"scales": scales}

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return True

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        return self._surprise(np.hstack([self.fit(points[b]) for b in dk.blocks(*points.shape)]))

    def leave_one_out(self, rows: Array) -> Array:
        return self._surprise(self._cross_fitted[0][:, rows])

    def contributions(self, points: Array) -> dict[str, Array]:
        deviations = self._deviations(self.fit(points))
        found = np.logaddexp(0, deviations) ** 2 + 1e-300
        magnitude, rest = found[0].max(axis=0), found[2:].max(axis=0)
        # A spike is a change of shape that a few steps hold most of, and those are large.
        sudden = self.fit.suddenness(points) * (deviations[-1] / _LARGE_STEP - 1).clip(0, 1)
        sudden = np.take_along_axis(sudden, rest.argmax(axis=0)[None], 0)[0]
        other = rest.max(axis=0) / (magnitude + rest.max(axis=0))
        return {"magnitude": 1 - other, "shape": other * (1 - sudden), "spike": other * sudden}

    def magnitudes_and_shapes(self, points: Array) -> Computed:
        """An incomplete curve gets those of a complete one that is as far out."""
        measures = _Measures(self.reference.rows, self.reference, decorrelate=False)
        deviations, (centre, below, above) = measures(points).T, measures.complete
        values = centre + deviations * np.where(deviations < 0, below, above)
        magnitude, _, root_of_shape, *_ = values.T.reshape(_MEASURES, -1, len(points))
        return np.stack([magnitude, root_of_shape.clip(0) ** 3], axis=-1)

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(self.reference.dimension * 5e-8, 10 * self.reference.dimension)

    @cached_property
    def _cross_fitted(self) -> tuple[Array, _Measures]:
        """The rows' measures without their folds, and the last of those fits, for new points."""
        reference, numbers, found = self.reference, [], []
        singly = reference.size <= _MOST_ROWS_LEFT_OUT_SINGLY
        for fold, left_out in reference.folds(singly):
            fit = self._without(left_out)
            numbers.append(fold)
            found.append(fit(reference.rows[fold]))
        measures = np.hstack(found)[:, np.argsort(np.concatenate(numbers))]
        return measures, self._without(np.arange(0)) if singly else fit

    def _without(self, rows: Array) -> _Measures:
        kept = self.order[~np.isin(self.order, rows)]
        return _Measures(self.reference.rows[kept if len(kept) else self.order], self.reference)

    def _surprise(self, measures: Array) -> Computed:
        from scipy.special import log_ndtr

        largest, freedom = self._deviations(measures).max(axis=(0, 1)).clip(0, 1e150), self.freedom
        # Wallace's normal score for a t, which keeps far curves in order.
        normal = np.sqrt(freedom * np.log1p(largest**2 / freedom)) * (1 - 2 / (8 * freedom + 3))
        # By the odds of the least of so many p-values, which Bonferroni's rule bounds.
        return np.logaddexp(0, -log_ndtr(-normal) - np.log(len(measures)))

    def _deviations(self, measures: Array) -> Computed:
        """(measures, channels, q). A magnitude may be too low, but the others only too high."""
        parts = self.scale(measures).reshape(_MEASURES, -1, measures.shape[1])
        parts[0] = np.abs(parts[0])
        return parts


class _Measures:
    """Gives each measure in standard deviations, among curves that are seen at the same times."""

    def __init__(self, rows: Array, reference: dk.Reference, decorrelate: bool = True) -> None:
        self.grid: Grid = reference.grid
        self.lags = 0, 1, max(int(_STRIDE * len(self.grid.times)), 1)
        self.pointwise = [Pointwise(changes, decorrelate) for changes in self._changes(rows)]
        some = rows[:_MOST_CURVES_COMPARED]
        self.compared = self._standardised(some)
        measures = self._measured(self._standardised(rows))
        self.blur = self._blur(some, measures[:, : len(some)], reference.steps)
        self.complete = SidedScale.of(measures, self.blur)

    def __call__(self, rows: Array) -> Computed:
        standard = self._standardised(rows)
        measures, missing = self._measured(standard), np.isnan(rows)
        found, incomplete = self.complete(measures), np.flatnonzero(missing.any(axis=1))
        patterns = np.unique(np.packbits(missing[incomplete], 1), return_inverse=True, axis=0)[1]
        for pattern in np.unique(patterns):
            dk.checkpoint()
            alike = incomplete[patterns.ravel() == pattern]
            masked = [x + 0 * own[alike[0]] for x, own in zip(self.compared, standard, strict=True)]
            others = self._measured(masked)
            enough = np.count_nonzero(~np.isnan(others), axis=1) >= _LEAST_CURVES_COMPARED
            found[np.ix_(enough, alike)] = SidedScale.of(others, self.blur)(measures[:, alike])[
                enough
            ]
        return found

    def suddenness(self, rows: Array) -> Computed:
        """From 0 to 1, (d, q): how much more than usual the largest tenth of the steps hold."""

        def held(steps: Array) -> Computed:
            squares = np.sort(np.square(np.nan_to_num(steps)), axis=1)
            largest = squares[:, -max(int(_BRIEF * squares.shape[1]), 2) :]
            return largest.sum(axis=1) / (squares.sum(axis=1) + 1e-300)

        usual = np.median(held(self.compared[1]), axis=0)
        excess = held(self._standardised(rows)[1]) - usual
        return (excess / (_SUDDEN * (1 - usual) + 1e-9)).clip(0, 1).T

    def _blur(self, rows: Array, measures: Array, steps: Array) -> Computed:
        """How far a step of counts or ratings moves each measure, whose spread is 0 if most tie."""
        if not (steps.any() and np.nanmax(rows) > np.nanmin(rows)):
            return 0
        noise = np.random.default_rng(0).uniform(-_BLUR, _BLUR, rows.shape) * steps
        moved = self._measured(self._standardised(rows + noise))
        return Scale.about(np.zeros(1), np.abs(moved - measures).T).spread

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
        (reach,) = quantiles(np.abs(levels).mT, [1 - _BRIEF])
        measures = [
            magnitude,
            np.sqrt(reach),
            np.cbrt(shape),
            np.sqrt(rough),
            np.cbrt(wavy),
            np.log(largest + 0.5),
        ]
        return np.concatenate(measures, axis=1).T


def _mean(values: Array, weights: Array) -> Computed:
    seen = ~np.isnan(values)
    total = np.einsum("qtd,t->qd", seen, weights)
    return np.einsum("qtd,t->qd", np.where(seen, values, 0), weights) / np.where(
        total > 0, total, np.nan
    )
