"""Tukey regions above the plane, by cutting a polytope until each of its corners is deep enough."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.directions import unit_vectors
from depthkit.rounding import Rounding
from depthkit.weights import place_of_total

from .cloud import cloud_of
from .intersection import intersect
from .lightest import lightest, sweep_seconds, usual_seconds
from .sectors import level_of

# A corner is known this well, where the data have a spread of about 1. Ties are decided to match.
_BLUR = 1e-12
_LEAST_CUT = 1e-9
_PULLS = (0, 1e-7, 1e-6, 1e-5)
_MOST_TURNS = 8
_MOST_PROBES = 200
_ROUGH_NARROWING = 0.006


class Cutter:
    """Finds the regions of points of full rank. `rounding` is their relative error.

    The region of count k is where no projection passes that of the k-th row from the top. So any
    direction gives a true constraint at every count, and the normals found so far are kept.
    """

    def __init__(
        self, reference: dk.Reference, points: Array, rounding: float, weights: Array | None
    ) -> None:
        self.weights = weights
        self.reference, self.points, self.rounding = reference, points, rounding
        self.rank = rank = points.shape[1]
        self.cloud = cloud_of(points, weights, Rounding(np.full(rank, rounding), np.ones(rank)))
        self.slack = 4 * rounding * np.maximum(np.abs(points).sum(axis=1), 1)
        self.far_slack = np.where(self.slack > 400 * rounding, self.slack, 0)
        drawn = np.random.default_rng(0).standard_normal((10 * rank, rank))
        self.normals = unit_vectors(np.vstack([np.eye(rank), drawn]) @ self.cloud.matrix.T)
        self.normals = np.vstack([self.normals, -self.normals])

    def corners(self, count: int, rough: bool = False) -> Array:
        """Return the corners of a region, or none if it is empty.

        With `rough` the cutting stops once it hardly narrows the polytope, which most cuts do not.
        """
        from scipy.spatial import KDTree

        offsets, deep = self._offsets(self.normals, count), np.empty((0, self.rank))
        gauges = np.random.default_rng(1).standard_normal((self.rank, 50))
        width = np.inf
        while True:
            corners = intersect(self.normals, offsets, self.rounding)
            if not len(corners):
                return corners
            before, width = width, np.ptp(corners @ self.cloud.matrix @ gauges, axis=0).mean()
            if rough and width > (1 - _ROUGH_NARROWING) * before:
                return corners
            new = corners[KDTree(deep).query(corners, distance_upper_bound=1e-10)[0] > 1e-10]
            shallow, cuts = self._cut(new, corners.mean(axis=0), count)
            if not shallow.any():
                return corners
            deep, offsets = np.vstack([deep, new[~shallow]]), np.concatenate([offsets, cuts])

    def deepest(self) -> Array:
        """Return the corners of the last region, by cutting away all that may be deeper."""
        best, reached = 1, [1]
        offsets = self._offsets(self.normals, best + 1)
        while len(corners := intersect(self.normals, offsets, self.rounding)):
            centre = corners.mean(axis=0, keepdims=True)
            probes = np.vstack([centre, corners[:: len(corners) // _MOST_PROBES + 1]])
            found = int(lightest(self.cloud, centre)[0])
            # Probes nearer the centre give deeper cuts, and may still be deep enough themselves.
            probes = np.vstack([probes, (probes[1:] + 3 * centre) / 4])
            shallow, cuts = self._cut(probes, centre, max(best, found) + 1)
            if found > best or not shallow.all():
                best = max(best, found) + (not shallow.all())
                if self.weights is not None:  # The next count may be many units up.
                    best = int(lightest(self.cloud, probes[~shallow]).max(initial=best))
                reached += range(reached[-1] + 1, best + 1) if self.weights is None else [best]
                offsets = self._offsets(self.normals, best + 1)
            else:
                offsets = np.concatenate([offsets, cuts])
        # A probe that only just missed a level may have passed for one that reached it.
        return next(filter(len, map(self.corners, reversed(reached))))

    def _cut(self, corners: Array, centre: Array, count: int) -> tuple[Array, Array]:
        """Mark the corners of a lower count. Keep the normals that cut them, and give offsets."""
        if not len(corners):
            return np.zeros(0, dtype=bool), np.zeros(0)
        cost = dk.Cost(usual_seconds(*self.points.shape) + 2e-5, 8 * self.rank, setup=5e-4)
        planes = self.reference.map(
            lambda some: self._planes(some, centre, count).T, corners, cost
        ).T
        shallow = np.count_nonzero(planes, axis=1) > 0
        planes = planes[shallow]
        planes = planes[np.unique(planes.round(12), axis=0, return_index=True)[1]]
        self.normals = np.vstack([self.normals, planes[:, :-1]])
        return shallow, planes[:, -1]

    def _planes(self, corners: Array, centre: Array, count: int) -> Array:
        """The normal and offset of a plane that cuts off each corner, or zeros if none does."""
        planes, left = np.zeros((len(corners), self.rank + 1)), np.arange(len(corners))
        patience = 1e9 * (20 * usual_seconds(*self.points.shape) + 5e-4)
        # A corner where nearly parallel planes meet is less well known, so it may nearly tie with
        # many rows, or seem just outside one of the planes. A point just inside then stands in.
        for pull, limit in zip(_PULLS, patience * np.array([1, 10, 100, np.inf]), strict=True):
            points = corners[left] + pull * (centre - corners[left])
            if pull and 1e9 * sweep_seconds(*self.cloud.rows.shape) < limit:
                # Most of these are deep, and so need no normal.
                doubtful = np.array([self.cloud.sweep(point) < count for point in points])
                left, points = left[doubtful], points[doubtful]
                if not len(left):
                    break
            found, normals, work = self._witnesses(points, count, limit, stand_ins=pull > 0)
            shallow = np.flatnonzero(found < count)
            for block in dk.blocks(len(shallow), len(self.points)):
                chosen = shallow[block]
                planes[left[chosen]] = self._turned(normals[chosen], points[chosen], count)
            differences = (planes[left, :-1] * points).sum(axis=1) - planes[left, -1]
            unsettled = (found < count) | (work > limit)
            left = left[unsettled & (differences <= max(_LEAST_CUT, self.rounding))]
            planes[left] = 0
            if not len(left):
                break
        return planes

    def _witnesses(
        self, points: Array, count: int, limit: float, stand_ins: bool
    ) -> tuple[Array, ...]:
        """A count below this one for each point that has one, its normal, and the work."""
        groups, results = [(self.cloud, points)], []
        if stand_ins and self.cloud.is_lumpy:
            groups = [(self.cloud.about(point) or self.cloud, point[None]) for point in points]
        for cloud, some in groups:
            blur = 0 if stand_ins else _BLUR
            found, white, work = cloud.search(some, 6, blur=blur, below=count, limit=limit)
            results.append((found, unit_vectors(white @ cloud.matrix.T), work))
        return tuple(map(np.concatenate, zip(*results, strict=True)))

    def _offsets(self, normals: Array, count: int) -> Array:
        """The height of the `count`-th row from the top, erring upwards for a far outlier."""
        offsets = np.empty(len(normals))
        for block in dk.blocks(len(normals), len(self.points)):
            heights = normals[block] @ self.points.T + self.far_slack
            offsets[block] = level_of(heights, count, self.weights)
        return offsets

    def _turned(self, normals: Array, corners: Array, count: int) -> Array:
        """Turn each plane away from its corner until it rests on r rows, with too few above it."""
        planes, left = np.empty((len(normals), self.rank + 1)), np.arange(len(normals))
        heights = normals @ self.points.T
        for _ in range(_MOST_TURNS):
            first = place_of_total(-heights, count, self.weights)
            normals, rests = self._rest(normals, corners[left], heights, first)
            heights = normals @ self.points.T
            # The innermost row gives the height of them all, as a far outlier's is too rough.
            level = np.take_along_axis(heights, rests[:, :1], axis=1)
            np.put_along_axis(heights, rests, level, axis=1)
            offsets = level_of(heights.copy(), count, self.weights)
            planes[left] = np.column_stack([normals, offsets])
            loose = level[:, 0] - offsets > self.slack[rests[:, 0]]
            left, normals, heights = left[loose], normals[loose], heights[loose]
            if not len(left):
                break
        return planes

    def _rest(
        self, normals: Array, corners: Array, heights: Array, first: Array
    ) -> tuple[Array, Array]:
        """Wrap planes through one row onto the rows below. Return normals and rows, inner first."""
        each, rests = np.arange(len(first)), first[:, None]
        above = heights - heights[each, first, None] > self.slack + self.slack[rests]
        edges = np.empty((len(first), 0, self.rank))
        for step in range(self.rank - 1):
            base = self.points[rests[:, 0]]
            # The nudge gives a direction to a corner that is straight above its row.
            towards = corners - base + 1e-7 * np.sin(np.arange(1, self.rank + 1) * (step + 1.5))
            towards = _across(towards, np.concatenate([edges, normals[:, None]], axis=1))
            drop, rise = (
                vectors @ self.points.T - (vectors * base).sum(axis=1, keepdims=True)
                for vectors in (-normals, towards)
            )
            slack = 16 * (self.slack + self.slack[rests[:, :1]])
            slopes = np.where(above | (rise <= slack), 0, rise / np.maximum(drop, 1e-100))
            met = slopes.argmax(axis=1)
            steepest = slopes[each, met, None]
            rests = np.column_stack([rests, np.where(steepest[:, 0] > 0, met, rests[:, 0])])
            rests = np.take_along_axis(rests, self.slack[rests].argsort(axis=1), axis=1)
            edges = edges[:, :0]
            for row in rests.T[1:]:
                edge = _across(self.points[row] - self.points[rests[:, 0]], edges)
                edges = np.concatenate([edges, edge[:, None]], axis=1)
            normals = _across(normals * steepest + towards, edges)
        return normals, rests


def _across(vectors: Array, axes: Array) -> Computed:
    """The unit vector along the part of each vector that is at right angles to its own axes."""
    for _ in range(2):
        vectors = vectors - np.einsum("ka,kar->kr", np.einsum("kar,kr->ka", axes, vectors), axes)
    return vectors / np.maximum(np.hypot.reduce(vectors, axis=1), 1e-300)[:, None]
