"""Tukey's counts of many points in the plane, at a cost of about m/∛q for each."""

from collections.abc import Iterator

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.rounding import rough_median

from ..._shared.geometry import Frame
from . import _halfspace, _planar
from .cloud import merged

LEAST_ROWS, _LEAST_POINTS = 4000, 2000
# Lines are sought among so many of the points, and set apart if they hold enough rows.
_SAMPLED, _MOST_LINES, _LEAST_ON_LINE = 192, 32, 200
# Rows of a line that are closer than this many roundings see it at too vague an angle.
_CLEARLY = 2.0**23


def pays(frame: Frame, count: int) -> bool:
    """Whether so many points are counted faster together."""
    return frame.rank == 2 and frame.columns.shape[1] >= LEAST_ROWS and count >= _LEAST_POINTS


def plan(frame: Frame, placed: Array) -> tuple[Array, dk.Cost]:
    """Order the points by angle, as those of one sector have like half planes."""
    size = frame.columns.shape[1]
    shared = 3e-8 * size / len(placed) ** (1 / 3)
    order = np.argsort(np.arctan2(*(placed - rough_median(frame.columns.T)).T))
    # A chunk is at least two set-ups long, and usually ten. Shorter ones would share too little.
    setup = max(0.6 * _LEAST_POINTS, len(placed) / 640) * shared
    return order, dk.Cost(shared + 6e-9 * size * _crowded_share(frame, placed), 16, setup=setup)


def heaviest(frame: Frame, placed: Array, weights: Array | None = None) -> Array:
    """The most rows, or weight, in an open half plane through each placed point."""
    distinct, places = np.unique(placed.view(complex).ravel(), return_inverse=True)
    points = distinct.view(float).reshape(-1, 2)
    together = pays(frame, len(points))
    counts = _together(frame, points, weights) if together else np.full(len(points), -1)
    left = counts < 0
    counts[left] = _halfspace.heaviest(frame, points[left], frame.columns.shape[1], weights)
    return counts[places]


def _together(frame: Frame, points: Array, weights: Array | None) -> Array:
    """The counts by branch and bound, with -1 for the points that it gives up."""
    rows, copies = _merged(frame.columns) if weights is None else merged(frame.columns.T, weights)
    counts, left = np.full(len(points), -1), np.ones(len(points), dtype=bool)
    for line in _lines(frame, rows, copies, points):
        chosen = np.flatnonzero(left & line.holds(points))
        chosen = chosen[line.is_clear(points[chosen])]
        counts[chosen], left[chosen] = line.heaviest(points[chosen]), False
    counts[left] = _planar.heaviest(frame, points[left], (rows, copies))
    return counts


def _crowded_share(frame: Frame, placed: Array) -> float:
    """The share of points too close to their neighbours on an oblique line to avoid a sweep."""
    sample = _sample(placed)
    crowded = np.zeros(len(sample), dtype=bool)
    for line in _lines(frame, *_merged(frame.columns), placed):
        crowded |= line.holds(sample) & ~line.is_clear(sample)
    return float(crowded.mean())


def _lines(frame: Frame, rows: Array, copies: Array, points: Array) -> Iterator[_Line]:
    """The oblique lines that hold many of the points and many rows, but not all."""
    lines = (_Line(frame, rows, copies, *ends) for ends in _oblique_lines(_sample(points)))
    return (line for line in lines if _LEAST_ON_LINE <= len(line.own) < len(rows))


def _sample(points: Array) -> Computed:
    """Some distinct points, in order along any line."""
    return np.unique(points[np.linspace(0, len(points) - 1, _SAMPLED).astype(int)], axis=0)


def _merged(columns: Array) -> tuple[Array, Array]:
    """The distinct rows and their copies. Sorting one column is a quick way to rule out repeats."""
    rows = np.ascontiguousarray(columns.T)
    mixed = np.sort(columns[0] + np.pi * columns[1])
    if np.count_nonzero(mixed[1:] == mixed[:-1]) < _LEAST_ON_LINE:
        return rows, np.ones(len(rows), dtype=int)
    return merged(rows)


def _oblique_lines(sample: Array) -> Iterator[Array]:
    """Two points of each line that holds several of a sample. The search copes with the axes."""
    across, up = sample.T[:, None] - sample.T[:, :, None]
    with np.errstate(all="ignore"):
        angles = np.where(across * up == 0, np.nan, np.arctan(up / across))
    ordered = np.sort(angles)
    runs = ordered[:, 3:] - ordered[:, :-3] < 1e-10
    seen = np.zeros(len(sample), dtype=bool)
    for _ in range(_MOST_LINES):
        if not runs.any():
            return
        first, place = np.unravel_index(runs.argmax(), runs.shape)
        members = np.abs(angles[first] - ordered[first, place]) < 2e-10
        members[first] = True
        seen |= members
        runs[seen] = False
        yield sample[members][[0, -1]]


class _Line:
    """No arc around a line's normal parts its rows from a point on it, so they are counted apart.

    A half plane through the point holds either those ahead of it or those behind.
    """

    def __init__(self, frame: Frame, rows: Array, copies: Array, start: Array, end: Array) -> None:
        self.frame, self.rounding = frame, frame.rounding
        self.along = (end - start) / np.abs(end - start).sum()
        self.normal = self.along[::-1] * [1, -1]
        self.level = start @ self.normal
        self.tilt: Array = np.zeros(2)
        # Two points fix the line less well than the rounding of one, so fit it to all of them.
        near = rows[np.abs(self._misses(rows)) <= 1000 * self._slack(rows)]
        if len(near) >= _LEAST_ON_LINE:
            terms = np.column_stack([near @ self.along, np.ones(len(near))])
            weights = 1 / np.maximum(self._slack(near), 1e-100)
            self.tilt = np.linalg.lstsq(terms * weights[:, None], self._misses(near) * weights)[0]
        on_line = self.holds(rows)
        order = np.flatnonzero(on_line)[np.argsort(rows[on_line] @ self.along)]
        self.own, self.before = rows[order], np.r_[0, np.cumsum(copies[order])]
        self.others = rows[~on_line], copies[~on_line]

    def holds(self, points: Array) -> Array:
        """Whether each point is on it, to within its rounding."""
        return np.asarray(np.abs(self._misses(points)) <= self._slack(points))

    def is_clear(self, points: Array) -> Array:
        """Whether the only rows too close to each point to call are its own copies."""
        low, high = self._close(points)
        kinds = np.r_[0, np.cumsum(np.diff(self.own, axis=0).any(axis=1))]
        first = np.minimum(low, len(self.own) - 1)
        itself = (self.own[first] == points).all(axis=1)
        return np.asarray((low == high) | (itself & (kinds[first] == kinds[high - 1])))

    def heaviest(self, points: Array) -> Computed:
        """The counts of clear points on it, or -1."""
        low, high = self._close(points)
        ahead, behind = (
            _planar.heaviest(self.frame, points, self.others, way * self.along) for way in (1, -1)
        )
        counts = np.maximum(ahead + self.before[-1] - self.before[high], behind + self.before[low])
        return np.where((ahead >= 0) & (behind >= 0), counts, -1)

    def _close(self, points: Array) -> tuple[Array, Array]:
        steps, places = self.own @ self.along, points @ self.along
        reach = _CLEARLY * (self.rounding(points) + 1e-16 * np.abs(points)).sum(axis=1)
        return steps.searchsorted(places - reach), steps.searchsorted(places + reach, "right")

    def _misses(self, points: Array) -> Array:
        fitted = points @ self.along * self.tilt[0] + self.tilt[1]
        return np.asarray(points @ self.normal - self.level - fitted)

    def _slack(self, points: Array) -> Array:
        return np.asarray(self.rounding(points) @ np.abs(self.normal))
