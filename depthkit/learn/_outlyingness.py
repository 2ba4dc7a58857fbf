"""The outlier detector's default statistic, which also decides how many rows are outliers."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._core.reference import Reference
from .._core.resampling import folds
from .._core.scorer import Scorer
from .._core.statistic import Statistic
from .._runtime.chunks import Cost, blocks
from .._runtime.types import Array, Computed
from ..laws import NormalMixture
from ..rounding import robust_scale
from ._space import Space, ridged, scatter

#: The T from which a row is an outlier.
CUT = 1.0
# How many spreads above its median each part must be, on the log scale, to make an outlier.
_CUT_OF_NEIGHBORS, _CUT_OF_MAHALANOBIS = 4.5, 2.6
_MOST_NEIGHBORS = 512
_MOST_COLUMNS_WHITENED = 300
_MOST_ROWS_LEFT_OUT_SINGLY = 30
_ABSURD_CELL = 1000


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
        centre, quartile = np.quantile(logs, [0.5, 0.75])
        deviations = np.abs(logs - centre)
        # Where most rows tie, only a mean sees how far the others usually are.
        spread = max(quartile - centre, np.median(deviations), deviations.clip(0, 1).mean() / 2)
        return cls(offset, centre, 1.4826 * spread or 0.1)

    def __call__(self, distances: Array) -> Computed:
        return (np.log(distances + self.offset) - self.centre) / self.spread


class Outlyingness(Statistic):
    """Blends the distance to a near row with a robust Mahalanobis distance.

    The first follows the shape of the data. The second sees a broken correlation, and past a clump
    of outliers. A row that either part finds far out has T above `CUT`, and the others below.

    Parameters
    ----------
    clump : float
        The largest fraction of the rows that is a clump of outliers, rather than a cluster.
    scales : two LogScale, optional
        By default each row is scored without its fold, and they come from those scores. New points
        get the last of those fits, so that neither rows nor points are favoured.
    """

    sizes = (1, 1)
    size_free = True

    def __init__(self, reference: Reference, clump: float = 0.25, scales: Any = None) -> None:
        self.reference, rows = reference, reference.rows
        centre, scale = robust_scale(rows, reference.rounding)
        with np.errstate(over="ignore"):
            wildness = (np.abs(rows - centre) / scale).max(axis=1)
        tame = wildness <= max(_ABSURD_CELL, np.median(wildness))
        self.clump, self.order = clump, reference.rng("neighbors").permutation(np.flatnonzero(tame))
        self.left_out: Array | None = None
        self.fit = self._without(self.order[:0]) if scales else self._cross_fitted()
        if not scales:
            assert self.left_out is not None
            scales = [LogScale.of(part[tame]) for part in self.left_out]
        self.scales, self.settled = scales, {"scales": scales}

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return True

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        return self._blend(np.hstack([self.fit(points[b]) for b in blocks(*points.shape)]))

    def leave_one_out(self, rows: Array) -> Array:
        if self.left_out is None:
            self._cross_fitted()
        assert self.left_out is not None
        return self._blend(self.left_out[:, rows])

    def cost(self, size: int) -> Cost:
        width = self.reference.dimension
        return Cost(len(self.order[:_MOST_NEIGHBORS]) * (width + 20) * 5e-11, 4 * width)

    def _cross_fitted(self) -> "_Fit":
        reference, self.left_out = self.reference, np.empty((2, self.reference.size))
        singly = reference.size <= _MOST_ROWS_LEFT_OUT_SINGLY
        every = np.arange(reference.size)[:, None]
        for fold, left_out in zip(every, every, strict=True) if singly else folds(reference):
            fit = self._without(left_out)
            self.left_out[:, fold] = fit(reference.rows[fold])
        return self._without(every[:0]) if singly else fit

    def _without(self, rows: Array) -> "_Fit":
        kept = self.order[~np.isin(self.order, rows)]
        return _Fit(self.reference.rows[kept if len(kept) else self.order], self.clump)

    def _blend(self, distances: Array) -> Computed:
        near, far = (scale(part) for scale, part in zip(self.scales, distances, strict=True))
        # Few distinct distances have little spread, so a gap must also be wide in itself.
        near_gap = near * min(self.scales[0].spread / 0.2, 1)
        # Rows are sparse in the outskirts anyway, where the other part decides.
        isolated = near_gap - 1.5 * far.clip(0) > _CUT_OF_NEIGHBORS
        blend = np.logaddexp(0, (3 * near + far) / 4)
        return np.where(isolated | (far > _CUT_OF_MAHALANOBIS), CUT + blend, blend / (1 + blend))


class _Fit:
    """The two distances, prepared on rows that are in random order."""

    def __init__(self, rows: Array, clump: float) -> None:
        self.space = Space(rows, strict=True)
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
        self.noise = np.square(_least_gaps(standard)) / 12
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
        return np.array([near, np.sqrt(self.mahalanobis(standard))])

    def _normal(self, rows: Array) -> Any:
        """The squared distance from these rows. A ridge makes up for having few of them."""
        count, width = rows.shape
        centre, ridge = rows.mean(axis=0), 0.002 + (width / count) ** 4
        if ridge >= 1 or width > _MOST_COLUMNS_WHITENED:
            return lambda points: np.einsum("ij,ij->i", points - centre, points - centre)
        # A rounded value stands for any within half a step.
        covariance = ridged(scatter(rows) / count + np.diag(self.noise), ridge)
        statistic = Scorer(
            "mahalanobis", Reference(NormalMixture([1], [centre], [covariance]))
        ).statistic
        return lambda points: statistic.score(points[:, None])


def _neighbors(rows: Array, fraction: float, own: bool = False) -> Any:
    """With `own`, the points are these rows, and each is its own first neighbour."""
    rank = max(math.ceil(fraction * len(rows)), min(3, len(rows) // 3 + 1)) + own
    gamma = min(rank / len(rows), 1)
    return Scorer("neighbors", Reference(rows, metric="cityblock"), {"gamma": gamma}).statistic


def _least_gaps(rows: Array) -> Computed:
    """The least gap between each column's values, if they repeat as rounded ones do."""
    gaps = np.diff(np.sort(rows, axis=0), axis=0)
    least = np.where(gaps > 1e-9, gaps, np.inf).min(axis=0, initial=np.inf)
    return np.where(np.isinf(least), 1, least * (gaps <= 1e-9).any(axis=0))
