"""The detector's default statistic for tables, which also decides how many rows are outliers."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.grid import quantiles
from depthkit.rounding import robust_scale
from depthkit.scale import Standardiser
from depthkit.whitening import Whitening, ridged, scatter

from .cross_fitted import THRESHOLD, CrossFitted

# How many spreads above its median each part must be, on the log scale, to make an outlier.
_CUT_OF_NEIGHBORS, _CUT_OF_MAHALANOBIS = 4.5, 2.6
_MOST_NEIGHBORS = 512
_MOST_COLUMNS_WHITENED = 300
_ABSURD_CELL = 1000
# Fractions of the rows, and a ratio of distances.
_MANY_REPEATS, _USUALLY_PAST_THE_CUT, _WIDE_SPACING = 0.2, 0.03, 1.4
_CLEAN_ROWS_FENCED_OUT, _LEAST_ROWS_FOR_FENCES = 0.002, 40


class LogScale(NamedTuple):
    """The centre and spread of log(distance + offset), which is often about normal."""

    offset: float
    centre: float
    spread: float

    @classmethod
    def of(cls, distances: Array) -> "LogScale":
        """Skewed data get the spread of their upper side."""
        offset = 0.1 * float(np.median(distances) or distances.mean() or 1)
        logs = np.log(distances + offset)
        centre, quartile = quantiles(logs, [0.5, 0.75])
        deviations = np.abs(logs - centre)
        # Where most rows tie, only a mean sees how far the others usually are.
        spread = max(quartile - centre, np.median(deviations), deviations.clip(0, 1).mean() / 2)
        return cls(offset, centre, 1.4826 * spread or 0.1)

    def past_unbroken_tail(self, distances: Array) -> "LogScale":
        """Widen the spread until only what lies beyond a wide spacing is past the cut.

        Counts and zero-inflated rows mostly tie, so their spread says nothing of their tail.
        """
        if np.mean(self(distances) > _CUT_OF_MAHALANOBIS) <= _USUALLY_PAST_THE_CUT:
            return self
        ordered = np.unique(distances[distances > 1e-9])
        tail = ordered[max(np.searchsorted(self(ordered), _CUT_OF_MAHALANOBIS) - 1, 0) :]
        # A usual distance is about half a step of the data, and one step is not wide.
        within = _WIDE_SPACING * tail + 2 * max(np.median(distances), ordered[len(ordered) // 4])
        last = np.argmax(np.append(tail[1:], np.inf) > within)
        reach = math.log((tail[last] + within[last]) / 2 + self.offset) - self.centre
        return self._replace(spread=max(self.spread, reach / _CUT_OF_MAHALANOBIS))

    def __call__(self, distances: Array) -> Computed:
        return (np.log(distances + self.offset) - self.centre) / self.spread


class Outlyingness(CrossFitted):
    """Blends the distance to a near row with a robust Mahalanobis distance.

    The first follows the shape of the data. The second sees a broken correlation, and past a clump
    of outliers. A row that either part finds far out has T above 1, and the others below. So has
    one with a cell beyond its column's fences, which the long tails of other columns can hide. This
    is the outlier detector's default for tables.

    Parameters
    ----------
    contamination : float
        The fraction of the rows that are known to be outliers. A clump of a quarter more than
        that, or of up to a quarter of the rows, is no cluster.
    scales : list, optional
        Those of an earlier fit, from `Depth.settled`.

    Notes
    -----
    - Invariance: each column's unit and origin.
    - Cost: 512d + d².
    - Blind to: a clump of over a quarter of the rows, which counts as a cluster.

    References
    ----------
    Ramaswamy, Rastogi and Shim (2000), "Efficient algorithms for mining outliers from large data
    sets", SIGMOD.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((100, 3))
    >>> dk.Depth(X, "outlyingness").statistic([[0, 1, 0], [0, 9, 0]]) > 1
    array([False,  True])
    """

    def __init__(
        self, reference: dk.Reference, contamination: float = 0, scales: Any = None
    ) -> None:
        self.clump = max(0.25, 1.25 * options.number("contamination", contamination, -1e-9, 0.5))
        super().__init__(reference, scales)

    def inlier_indices(self) -> Array:
        rows = self.reference.rows
        centre, scale = robust_scale(rows, self.reference.rounding)
        with np.errstate(over="ignore"):
            max_abs_zscore = (np.abs(rows - centre) / scale).max(axis=1)
        return np.flatnonzero(max_abs_zscore <= max(_ABSURD_CELL, np.median(max_abs_zscore)))

    def fitted(self, rows: Array) -> "_Fit":
        return _Fit(rows, self.clump)

    def scales_of(self, measures: Array) -> list[tuple[float, ...]]:
        scales = [LogScale.of(values) for values in measures]
        if self._has_many_repeats:
            scales = [*map(LogScale.past_unbroken_tail, scales, measures)]
        return [tuple(map(float, scale)) for scale in scales]

    @cached_property
    def _has_many_repeats(self) -> bool:
        first_copies = self.reference.find(self.reference.rows)
        return bool(np.mean(first_copies != np.arange(len(first_copies))) > _MANY_REPEATS)

    def blend(self, measures: Array) -> Computed:
        scales = [LogScale(*scale) for scale in self.scales]
        near, far, fenced_out = map(LogScale.__call__, scales, measures)
        # Few distinct distances have little spread, so a distance must also be large in itself.
        isolation = near * min(scales[0].spread / 0.2, 1)
        # Rows are sparse in the outskirts anyway, where the other part decides.
        isolated = isolation - 1.5 * far.clip(0) > _CUT_OF_NEIGHBORS
        blend = np.logaddexp(0, (3 * near + far) / 4)
        flagged = isolated | (far > _CUT_OF_MAHALANOBIS) | (fenced_out > 0)
        return np.where(flagged, THRESHOLD + blend, blend / (1 + blend))

    def cost(self, size: int) -> dk.Cost:
        width = self.reference.dimension
        return dk.Cost(len(self.order[:_MOST_NEIGHBORS]) * (width + 20) * 5e-11, 4 * width)


class _Fit:
    """The two distances and the fences, prepared on rows that are in random order."""

    def __init__(self, rows: Array, clump: float) -> None:
        self.space = Standardiser(rows)
        standard = self.space(rows)
        self.ranges = np.ptp(standard, axis=0).clip(1, 20)
        scaled = standard / self.ranges
        # Without the sparsest tenth, outliers are seldom one another's neighbours.
        some = scaled[:_MOST_NEIGHBORS]
        sparsity = _neighbors(some, 0.08, own=True).score(scaled[:, None])
        dense = sparsity <= np.quantile(sparsity, 0.9)
        self.neighbors = _neighbors(scaled[dense][:_MOST_NEIGHBORS], 0.06)
        remoteness = _neighbors(some[: _MOST_NEIGHBORS // 2], clump, own=True).score(
            scaled[:, None]
        )
        steps = _least_spacings(standard)
        self.noise = np.square(steps) / 12
        self.low, self.high = _fences(standard, steps)
        # If a typical row's own cluster is no larger than a clump, then no cluster is a clump.
        clustered = np.median(remoteness) > 1.3 * 3 ** (1 / rows.shape[1]) * np.median(sparsity) > 0
        central = kept = (LogScale.of(remoteness)(remoteness) <= 1.5) | (clustered & dense)
        for _ in range(2):
            self.mahalanobis = self._normal(standard[kept])
            distances = np.sqrt(self.mahalanobis(standard))
            kept = central & (LogScale.of(distances)(distances) <= 2)
        self.mahalanobis = self._normal(standard[kept if kept.any() else central])

    def __call__(self, points: Array) -> Array:
        standard = self.space(points)
        near = self.neighbors.score((standard / self.ranges)[:, None])
        fenced_out = ((standard < self.low) | (standard > self.high)).any(axis=1)
        return np.array([near, np.sqrt(self.mahalanobis(standard)), fenced_out])

    def _normal(self, rows: Array) -> Any:
        """The squared distance from these rows. A ridge makes up for having few of them."""
        count, width = rows.shape
        centre, ridge = rows.mean(axis=0), 0.002 + (width / count) ** 4
        if ridge >= 1 or width > _MOST_COLUMNS_WHITENED:
            return lambda points: np.einsum("ij,ij->i", points - centre, points - centre)
        # A rounded value stands for any within half a step.
        covariance = ridged(scatter(rows) / count + np.diag(self.noise), ridge)
        return Whitening.of_moments(centre, covariance).squared_lengths


def _neighbors(rows: Array, fraction: float, own: bool = False) -> Any:
    """With `own`, the points are these rows, and each is its own first neighbour."""
    rank = max(math.ceil(fraction * len(rows)), min(3, len(rows) // 3 + 1)) + own
    gamma = min(rank / len(rows), 1)
    return dk.Scorer(
        "neighbors", dk.Reference(rows, metric="cityblock"), {"gamma": gamma}
    ).statistic


def _least_spacings(rows: Array) -> Computed:
    """Each column's least spacing if its values repeat, however unevenly: else 0, or 1 if none."""
    spacings = np.diff(np.sort(rows, axis=0), axis=0)
    least = np.where(spacings > 1e-9, spacings, np.inf).min(axis=0, initial=np.inf)
    return np.where(np.isinf(least), 1, np.where((spacings <= 1e-9).any(axis=0), least, 0))


def _fences(rows: Array, steps: Array) -> tuple[Computed, Computed]:
    """Each column's lower and upper limits, which clean rows hardly ever pass."""
    if len(rows) < _LEAST_ROWS_FOR_FENCES:
        return -np.inf, np.inf
    (low, below), (high, above) = _tail(-rows, steps), _tail(rows, steps)
    # If a quarter of the rows come near a fence, the tails are longer than their quantiles show.
    nearness = np.maximum((-rows - low) / below, (rows - high) / above).max(axis=1)
    widening = max(1, 3 * np.quantile(nearness, 0.75))
    return -low - widening * below, high + widening * above


def _tail(rows: Array, steps: Array) -> tuple[Computed, Computed]:
    """Where each column's upper tail starts, and its length when extended as Pickands does.

    Each spacing cuts the tail's probability by four. In a heavy tail the spacings grow.
    """
    quartile, middle, upper, top = quantiles(rows.T, [0.25, 0.6, 0.8, 0.95])
    # The bulk's spread guards against a spacing that is short by chance, or by rounding.
    spacing = np.maximum(top - upper, np.maximum((upper - quartile) / 2, steps))
    before = np.maximum(2 * (upper - middle), steps * (upper > quartile))
    growth = (spacing / np.maximum(before, 1e-9)).clip(1, 100)
    needed = math.log(0.05 * 2 * rows.shape[1] / _CLEAN_ROWS_FENCED_OUT, 4)
    count = math.ceil(needed + (150 / len(rows)) ** 2)  # Few rows give noisy quantiles.
    length = spacing * (growth ** np.arange(1, count + 1)[:, None]).sum(axis=0)
    # Where most of a column ties, only the values that do not say how far its tail goes.
    beyond = rows > middle + 1e-9
    sparse = (middle - quartile < 1e-9) & (beyond.sum(axis=0) >= 5)
    departures = np.where(beyond[:, sparse], rows[:, sparse] - middle[sparse], np.nan)
    length[sparse] = np.minimum(length[sparse], 10 * quantiles(departures.T, [0.8])[0])
    return top, length
