"""Tukey's counts in a sample: the fewest rows in a closed halfspace through each point."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

import depthkit as dk
from depthkit import Array

from ..._shared.geometry import Frame
from . import _halfspace, planar
from .cloud import Cloud, merged
from .lightest import lightest, lightest_found, sweep_seconds, usual_seconds

# Making a cloud, or the frame of a face, takes about this long.
_SETUP_SECONDS = 3e-4
_COARSE_ROUNDING, _SECONDS_FOR_FINER_TIES = 1e-8, 0.05
_MOST_FACES = 1000
_PILOT_POINTS, _PILOT_ROWS = 12, 10_000


class TukeyCounts:
    """The counts among some of a reference's rows. With `directions` they are upper bounds."""

    def __init__(
        self, reference: dk.Reference, rows: Array, directions: Array | None = None
    ) -> None:
        self.reference, self.rows, self.directions = reference, rows, directions
        self.frame = Frame(reference, rows)
        self.size, self.rank = len(rows), self.frame.rank
        self._known_faces: dict[bytes, TukeyCounts] = {}

    def __call__(self, points: Array) -> Array:
        return self.frame.count(points, self._count) if self.rank < 3 else self.above_plane(points)

    @cached_property
    def ordered(self) -> Array:
        """The sorted rows of a sample on a line."""
        return np.sort(self.frame.columns[0])

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud(*merged(self.frame.columns.T), self.frame.rounding)

    def mean_seconds(self, points: Array) -> float:
        """Estimate the time for each point from a pilot, which favours the costly central ones."""
        if self.size > 2 * _PILOT_ROWS:
            kept = self.reference.rng("pilot").choice(self.size, _PILOT_ROWS, replace=False)
            fewer = TukeyCounts(self.reference, self.rows[kept])
            if fewer.rank == self.rank:  # The time grows a little faster than the rows do.
                return float(fewer.mean_seconds(points) * (self.size / _PILOT_ROWS) ** 1.15)
        white = self.cloud.place(self.frame.place(points))[0]
        order = np.argsort(np.hypot.reduce(white, axis=1), kind="stable")
        edges = np.unique(np.geomspace(1, len(points) + 1, _PILOT_POINTS + 1).round().astype(int))
        chosen = order[self.reference.rng("pilot").integers(edges[:-1], edges[1:]) - 1]
        return float(
            np.average(self.above_plane(points[chosen], timing=True), weights=np.diff(edges))
        )

    def _count(self, placed: Array) -> Array:
        if self.rank == 1:
            return self.size - np.maximum(*self.frame.sides(placed, self.ordered))
        if planar.pays(self.frame, len(placed)):
            return self.size - planar.heaviest(self.frame, placed)
        return self.size - _halfspace.heaviest(self.frame, placed, self.size)

    def above_plane(self, points: Array, *, timing: bool = False) -> Array:
        """The counts above the plane. With `timing`, the seconds that each would take."""
        if self.directions is not None:
            return self._each_once(points, lightest_found, directions=self.directions)
        if self.rank < 3 or self._sweeps_suit:
            return np.zeros(len(points)) if timing else self.frame.count(points, self._count)
        answers, within = np.empty(len(points)), np.ones(len(points), dtype=bool)
        for face, chosen in self._faces(points):
            answers[chosen], within[chosen] = face.above_plane(points[chosen], timing=timing), False
        answers[within] = self._each_once(points[within], lightest, timing=timing)
        return answers

    def _each_once(self, points: Array, search: Callable[..., Array], **how: object) -> Array:
        def count(placed: Array) -> Array:
            if len(placed) < 2 or len(self.cloud.rows) == self.size:
                return search(self.cloud, placed, **how)
            distinct, places = np.unique(placed, axis=0, return_inverse=True)
            return search(self.cloud, distinct, **how)[places.ravel()]

        return self.frame.count(points, count)

    @cached_property
    def _sweeps_suit(self) -> bool:
        """Sweeps need no set-up. They also bound each column's rounding apart from the others'."""
        seconds = sweep_seconds(self.size, self.rank)
        if seconds < _SETUP_SECONDS / 30:
            return True
        if seconds > _SECONDS_FOR_FINER_TIES or self.frame.has_far_rows:
            return False
        return bool(self.cloud.place(self.cloud.centre[None])[1][0] > _COARSE_ROUNDING)

    @cached_property
    def _walls(self) -> tuple[Array, Array]:
        """The columns and values of the minima and maxima that many rows share."""
        ends = np.array([self.rows.min(axis=0), self.rows.max(axis=0)])
        shared = np.count_nonzero(self.rows == ends[:, None], axis=1)
        sides, columns = np.nonzero((shared >= max(self.size // 20, 3)) & (shared < self.size))
        return columns, ends[sides, columns]

    def _faces(self, points: Array) -> Iterator[tuple["TukeyCounts", Array]]:
        """Group the points that are on walls, and give the counts among the rows on theirs.

        Those are their counts in the whole sample, as a halfspace can lie nearly along the walls.
        Zeros, binary columns and the ends of a scale thus make the problem smaller.
        """
        columns, values = self._walls
        if not len(columns) or usual_seconds(self.size, self.rank) < _SETUP_SECONDS / 8:
            return
        kinds, places = np.unique(points[:, columns] == values, axis=0, return_inverse=True)
        for number, kind in enumerate(kinds):
            face = self._known_faces.get(kind.tobytes())
            if face is None and kind.any():
                rows = self.rows[(self.rows[:, columns[kind]] == values[kind]).all(axis=1)]
                face = TukeyCounts(self.reference, rows) if len(rows) else None
                if face and len(self._known_faces) < _MOST_FACES:
                    self._known_faces[kind.tobytes()] = face
            if face:
                yield face, np.flatnonzero(places.ravel() == number)


def wolfowitz(pooled: Frame, size: int, directions: Array | None) -> float:
    """Return the most by which a pattern's fraction in a halfspace passes the reference's, less 1.

    The frame holds `size` rows of the reference, and then the pattern. The best halfspace can be
    shrunk until a point of the pattern is on its boundary.
    """
    rows = np.ascontiguousarray(pooled.columns.T)
    points = rows[size:]
    total, quick = size * len(points), sweep_seconds(len(rows), max(pooled.rank, 2)) * len(points)
    if pooled.rank < 3 or quick < _SETUP_SECONDS or 2 * total >= 2**31:
        return float(_halfspace.heaviest(pooled, points, size).max() - 2 * total) / total
    distinct, copies = merged(rows[:size])
    weights = np.concatenate([copies * len(points), np.full(len(points), -size)])
    cloud = Cloud(np.vstack([distinct, points]), weights, pooled.rounding)
    if directions is None:
        return -float(lightest(cloud, points).min()) / total
    return -float(lightest_found(cloud, points, directions).min()) / total
