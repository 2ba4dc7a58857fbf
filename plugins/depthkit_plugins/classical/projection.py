"""Projection depth, from the outlyingness of Stahel and Donoho."""

import math
from functools import partial
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.directions import DEFAULT_COUNT, make_directions
from depthkit.rounding import robust_scale
from depthkit.search import least_root
from depthkit.weights import midpoints

from .._shared.builtin import UNWHITENED, BuiltIn
from .._shared.projections import projections
from .._shared.sway import sways_the_fit
from ._subsets import outlyingness
from .invariant_directions import invariant_directions


class Projection(BuiltIn):
    """1/(1 + the most MADs from the median along any direction). It suits many columns.

    Parameters
    ----------
    directions : int or (K, d) array
        Drawn ones move with the rows under any affine map. Given ones are used as they are.
    planes : bool, optional
        Whether half of those drawn are the normals of planes through d rows. By default they are
        for 3 to 50 columns, with at least three times as many rows.
    skew : bool
        Whether each side of the median has a scale of its own: the median deviation of the rows
        on that side. This follows skewed data, as the directional outlyingness of Rousseeuw,
        Raymaekers and Hubert does.
    whiten : bool
        With False the directions are drawn in the columns as they are, which suits wide tables.

    Notes
    -----
    T = sup |sᵀx − median|/MAD over the directions s. Those that are drawn are made from the
    distinct rows that are not gross outliers.

    - Invariance: affine.
    - Cost: Kd.
    - Blind to: several modes, and skewness unless `skew` is set.

    References
    ----------
    Zuo (2003), "Projection-based depth functions and associated medians", Annals of Statistics 31.

    Examples
    --------
    >>> dk.depth([3, 6], [1, 2, 3, 4, 100], "projection")
    array([1.  , 0.25])
    """

    curve_options = UNWHITENED
    sizes = (1, 1)
    slow_fit = True
    takes_weights = True

    def __init__(
        self,
        reference: dk.Reference,
        directions: Any = DEFAULT_COUNT,
        planes: bool | None = None,
        skew: bool = False,
        whiten: bool = True,
    ) -> None:
        self.rounding, self.skew = reference.rounding, options.flag("skew", skew)
        self.reference, self.whitening = reference, None
        self.origin = robust_scale(reference.rows, reference.rounding)[0]
        normals = 0
        if np.ndim(directions) or not options.flag("whiten", whiten):
            if planes is not None:
                raise ValueError(
                    "planes has no effect on directions that are given, or not whitened."
                )
            self.directions, self.exact = make_directions(directions, reference)
        else:
            sample = reference.with_rows(reference.rows) if reference.law else reference
            self.whitening = sample.whitening(robust=True)
            # Copies of a row would span no plane, and must give what a weight does.
            distinct = sample.find(sample.rows) == np.arange(sample.size)
            bulk = sample.rows[sample.bulk & distinct]
            if planes is None:
                planes = 2 < self.whitening.rank <= min(len(bulk) // 3, 50)
                self.settled = {"planes": planes}
            white, normals = invariant_directions(
                self.whitening(bulk), directions, options.flag("planes", planes), reference
            )
            # The fewer the rows, the more of them a plane holds, and the farther new points seem.
            self.size_free = not normals
            self.directions, self.exact = white @ self.whitening.matrix.T, white.shape[1] == 1
        law = reference.law_on_line
        self.uses_law = law is not None
        if law:
            middle, (low, high) = law.quantile(np.array([0.5])), law.quantile(np.array([0.2, 0.8]))
            self.origin, self.medians, self.directions = middle, np.zeros((1, 1)), np.ones((1, 1))
            reach = np.array([[high - low]], float)
            self.spreads = np.array([least_root(lambda r: law.within(middle, r) >= 0.5, reach)] * 2)
            if skew:
                self.spreads = np.abs(law.quantile(np.array([0.25, 0.75])) - middle)[:, None, None]
            return
        measure = partial(_medians_and_spreads, reference.rows - self.origin, self.skew)
        cost = dk.Cost(reference.size * (4 + reference.dimension / 10) * 1e-9)
        if reference.copies is not None:
            measure = partial(
                _with_weights, reference.rows - self.origin, self.skew, reference.copies
            )
            cost = dk.Cost(cost.seconds + reference.size * 5e-8)
        found = reference.map(measure, self.directions, cost)
        # A plane through rows may hold most of them, and would give all the others no depth.
        kept = (np.arange(len(self.directions)) >= normals) | (found[1:].min(axis=0) > 1e-3)
        self.directions, found = self.directions[kept], found[:, kept, None]
        #: `spreads` are those below the median, and those above.
        self.medians, self.spreads = found[0], found[1:]

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        columns, worst = np.ascontiguousarray((points - self.origin).T), np.zeros(len(points))
        slack = self._slack[:, None]
        for block in dk.blocks(len(self.directions), len(points), 2**17):
            deviations = self.directions[block] @ columns
            deviations -= self.medians[block]
            below, above = self.spreads[:, block]
            if self.skew:
                _raise_to(worst, -deviations, below, slack[block])
            _raise_to(
                worst,
                deviations if self.skew else np.abs(deviations, out=deviations),
                above,
                slack[block],
            )
        return np.where(self.whitening.excludes(points), np.inf, worst) if self.whitening else worst

    def depths_among(self, marks: Array) -> Computed:
        worst, marks = np.zeros(marks.shape), marks.view(np.uint8)
        for block, heights in projections(self.reference.rows - self.origin, self.directions):
            for some in dk.blocks(len(marks), marks.shape[1], 2**15):
                outlyingness(heights, self._slack[block], marks[some], self.skew, worst[some])
        return 1 / (1 + worst)

    def leave_out_with_same_directions(self, rows: Array) -> Computed:
        reference, worst = self.reference, np.zeros(len(rows))
        if self.skew or reference.size < 3:
            return worst + np.nan
        for block, heights in projections(reference.rows - self.origin, self.directions):
            own, deviations, spreads = heights[:, rows], *np.empty((2, len(heights), len(rows)))
            medians = _medians_without(heights, own)
            # The median depends only on whether the row is low, high or in the middle.
            probes = self.medians[block] + [-np.inf, 0, np.inf]
            for centre in np.transpose(_medians_without(heights, probes)):
                is_own, distances = medians == centre[:, None], np.abs(heights - centre[:, None])
                if is_own.any():
                    np.copyto(deviations, far := distances[:, rows], where=is_own)
                    np.copyto(spreads, _medians_without(distances, far), where=is_own)
            slack = self._slack[block, None]
            with np.errstate(all="ignore"):
                far = np.where(deviations > slack, deviations / (spreads * (spreads > slack)), 0)
            np.maximum(worst, far.max(axis=0), out=worst)
        return np.where(sways_the_fit(reference, self.whitening, rows), np.nan, worst)

    def split_cost(self, size: int) -> dk.Cost:
        cells = len(self.directions) * self.reference.size
        return dk.Cost(4e-9 * cells, 4 * self.reference.size, setup=6e-8 * cells)

    @property
    def _slack(self) -> Computed:
        return np.abs(self.directions) @ (2 * self.rounding(self.origin))

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(
            self.directions.size * 1e-10 + len(self.directions) * 1e-9, 4 * len(self.origin)
        )


def _raise_to(worst: Array, deviations: Array, spreads: Array, slack: Array) -> None:
    """Take in the largest of (K, q) deviations, each over its spread. It overwrites those."""
    # Where most rows tie, the spread is 0: only a point that ties with them is not far out.
    level = spreads[:, 0] <= slack[:, 0]
    with np.errstate(all="ignore"):
        deviations[level] = np.where(deviations[level] > slack[level], np.inf, 0)
        deviations /= np.where(level[:, None], 1, spreads)
    np.maximum(worst, deviations.max(axis=0), out=worst)


def _medians_and_spreads(rows: Array, skew: bool, directions: Array) -> Array:
    medians, below, above = found = np.empty((3, len(directions), 1))
    half = (len(rows) + 1) // 2
    for block, heights in projections(rows, directions):
        medians[block] = _median(heights)
        heights -= medians[block]
        if skew:
            below[block], above[block] = (
                -_median(heights[:, :half].copy()),
                _median(heights[:, -half:]),
            )
        else:
            below[block] = above[block] = _median(np.abs(heights, out=heights))
    return found[..., 0]


def _with_weights(rows: Array, skew: bool, copies: Array, directions: Array) -> Array:
    medians, below, above = found = np.empty((3, len(directions), 1))
    total = copies.sum()
    # With an odd number of rows, the middle one belongs to both halves.
    quarter = (total + (total % 2 == 1 and not (copies % 1).any())) / 4
    for block, heights in projections(rows, directions):
        totals = [total / 2, quarter, total - quarter][: 1 + 2 * skew]
        medians[block], *quartiles = midpoints(heights, totals, copies).T[..., None]
        if skew:
            below[block], above[block] = np.abs(quartiles - medians[block])
        else:
            deviations = np.abs(heights - medians[block])
            below[block] = above[block] = midpoints(deviations, totals, copies)
    return found[..., 0]


def _medians_without(values: Array, own: Array) -> Computed:
    """The median of each line of values, without each of its `own` in turn."""
    ordered, rest = np.sort(values), values.shape[1] - 1
    places = (rest - 1) // 2, rest // 2
    low, high = (
        np.where(own > ordered[:, [k]], ordered[:, [k]], ordered[:, [k + 1]]) for k in places
    )
    return (low + high) / 2


def _median(values: Array) -> Array:
    """NumPy selects one order statistic with SIMD, but not two, and np.median copies."""
    half = values.shape[1] // 2
    values.partition(half)
    upper = values[:, [half]]
    return (
        upper if values.shape[1] % 2 else (upper + values[:, :half].max(axis=1, keepdims=True)) / 2
    )
