"""Two distances of a row: from its neighbours, and from the centre of most rows."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.conditional import Basis, Normal, Scales
from depthkit.distances import make_metric
from depthkit.rounding import DOUBLE, canonical_order
from depthkit.surprise import LARGEST_CLUMP, Surprise

from .calibrated import SLACK, OfTables

# A neighbourhood holds this fraction of the rows. So many of them show its radius well enough.
_NEIGHBORS, _MOST_TARGETS = 0.1, 256
# The fraction of normal rows that keep their weight.
_KEPT = 0.99
# A cluster ends where the distance from its centre jumps by this factor.
_JUMP = 1.5
_STEPS = 3
# In standard deviations. A wild cell must not fill in a missing one, nor swamp a sum of squares.
_WILD, _FAR = 10, 1e6


class _Distance(OfTables):
    """The surprise of a distance, among those of the reference's rows from the others."""

    surprise: Surprise
    #: The distances of those rows.
    null: Array

    @abstractmethod
    def distances(self, points: Array) -> Array: ...

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        parts = dk.blocks(len(points), min(points.shape[1], 128))
        return self.surprise(np.concatenate([self.distances(points[part]) for part in parts]))

    def own_keys(self) -> Computed:
        return self.surprise(self.null)


class Isolation(_Distance):
    """The distance to a neighbour, with each number scaled by its range and a mismatch of 1.

    `scale` is that of an earlier fit. Distances that tie then get one surprise in every fold.
    """

    def __init__(self, reference: dk.Reference, novelty: bool = False, scale: Any = None) -> None:
        self.basis = basis = Basis(reference.rows, reference.kind.is_category, knots=0)
        self.places = np.append(basis.linear, basis.indicators)
        features = basis(reference.rows)[:, self.places].clip(-_FAR, _FAR)
        self.ranges = np.nan_to_num(np.fmax.reduce(features) - np.fmin.reduce(features)).clip(1)
        self.ranges[len(basis.linear) :] = 2**0.5 if novelty else 2
        self.normal = Normal(features.clip(-_WILD, _WILD), ridge=1)
        self.rows = rows = self._placed(features)
        self.is_target = np.full(len(rows), novelty or len(rows) <= _MOST_TARGETS)
        if not self.is_target.any():
            spread = np.linspace(0, len(rows), _MOST_TARGETS, endpoint=False, dtype=int)
            self.is_target[canonical_order(reference.rows)[spread]] = True
        name = "euclidean" if novelty else "cityblock"
        metric = make_metric(rows, np.full(rows.shape[1], DOUBLE), name)
        self.targets = metric.targets(rows[self.is_target], 1.0)
        self.rank = 1 if novelty else max(math.ceil(_NEIGHBORS * (self.is_target.sum() - 1)), 1)
        self.surprise = Surprise(self.null if scale is None else np.array(scale), slack=SLACK)

    @cached_property
    def settled(self) -> dict[str, Any]:  # type: ignore[override]
        # In single precision no row of a fold finds its own distance there.
        return {"scale": self.null.astype(np.float32).tolist()}

    @cached_property
    def null(self) -> Array:  # type: ignore[override]
        """A target is its own first neighbour."""
        squares, own = np.empty(len(self.rows)), self.is_target
        squares[own] = self.targets.smallest(self.rows[own], min(self.rank + 1, len(self.rows)))
        squares[~own] = self.targets.smallest(self.rows[~own], self.rank)
        return np.sqrt(squares)

    def distances(self, points: Array) -> Computed:
        placed = self._placed(self.basis(points)[:, self.places])
        return np.sqrt(self.targets.smallest(placed, self.rank))

    def cost(self, size: int) -> dk.Cost:
        return self.targets.cost(1)

    def _placed(self, features: Array) -> Computed:
        return _completed(features, self.normal) / self.ranges


class Remoteness(_Distance):
    """The Mahalanobis distance from the most concentrated rows, in the continuous columns."""

    def __init__(self, reference: dk.Reference) -> None:
        rows = reference.rows
        self.columns = np.flatnonzero(~reference.kind.is_category & [*map(_is_continuous, rows.T)])
        self.scales = Scales(rows[:, self.columns])
        standard = self.scales(rows[:, self.columns])
        size, width = standard.shape
        # Few rows say little of the correlations, and a large ridge leaves only the variances.
        ridge = size * (1e-4 if size >= 2 * (width + 2) else 1)
        filled = _completed(standard, Normal(standard.clip(-_WILD, _WILD), ridge))
        kept = _concentrated(filled, ridge) if width else np.ones(size, bool)
        self.normal = Normal(standard[kept].clip(-_FAR, _FAR), ridge)
        leverages, count = self.normal.leverages(standard), int(kept.sum())
        factor = count / max(count - 1, 1)
        left_out = factor**2 * leverages / (1 - factor * leverages).clip(SLACK)
        self.null = self._lengths(np.where(kept, left_out, leverages), standard)
        # A clump is under half of the central cluster, so none of a few equal clusters is one.
        cluster = _cluster_about(filled[self.null.argmin()], filled)
        clump = min(LARGEST_CLUMP, (cluster - 1) / 2 / size)
        self.surprise = Surprise(self.null, slack=SLACK, clump=clump)

    def distances(self, points: Array) -> Computed:
        standard = self.scales(points[:, self.columns])
        return self._lengths(self.normal.leverages(standard), standard)

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(len(self.columns) * (len(self.columns) + 200) * 5e-11, 4 * len(self.columns))

    def _lengths(self, leverages: Array, standard: Array) -> Computed:
        """A missing value adds what is usual."""
        return np.sqrt(self.normal.size * leverages + np.isnan(standard).sum(axis=1))


def _completed(standard: Array, normal: Normal) -> Computed:
    if (missing := np.isnan(standard)).any():
        standard = np.where(missing, normal.completed(standard.clip(-_WILD, _WILD)), standard)
    return standard.clip(-_FAR, _FAR)


def _is_continuous(values: Array) -> bool:
    """Whether no value takes more of the rows than a clump may."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(len(counts) > 1 and counts.max() <= max(LARGEST_CLUMP * counts.sum(), 1))


def _nearest(squares: Array, count: int) -> Computed:
    """Mark the least of them. Those that tie go together, so their order does not matter."""
    count = min(count, len(squares))
    return squares <= np.partition(squares, count - 1)[count - 1] * (1 + SLACK)


def _concentrated(rows: Array, ridge: float) -> Computed:
    """Mark the rows within reach of the most concentrated half, as the reweighted MCD does."""
    from scipy.special import chdtri, fdtri

    (size, width), squares = rows.shape, np.square(rows).sum(axis=1)
    for _ in range(_STEPS):
        kept = _nearest(squares, (size + width + 1) // 2)
        squares = Normal(rows[kept], ridge).leverages(rows)
    count = np.count_nonzero(kept)
    spare = max(count - width, 2)
    reach = width * count / spare * fdtri(width, spare, _KEPT) / chdtri(width, 0.5)
    return squares <= reach * np.median(squares)


def _cluster_about(centre: Array, rows: Array) -> int:
    """The number of rows in the cluster that a few steps of mean shift lead to."""
    least, spread = max(math.ceil(_NEIGHBORS * len(rows)), 10), rows.std(axis=0) + SLACK
    for _ in range(_STEPS):
        squares = np.square((rows - centre) / spread).sum(axis=1)
        near = rows[_nearest(squares, least)]
        # Rounded values may all tie in a neighbourhood.
        centre, spread = near.mean(axis=0), np.where(np.ptp(near, axis=0), near.std(axis=0), spread)
    distances, counts = np.sqrt(np.sort(squares)), np.arange(least, len(rows))
    inner = distances[counts - 1]
    is_end = (inner > SLACK) & (distances[counts] > _JUMP * inner * (1 + SLACK))
    return int(counts[is_end].min(initial=len(rows)))
