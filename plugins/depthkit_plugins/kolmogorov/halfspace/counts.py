"""Tukey's counts in a sample: the fewest rows in a closed halfspace through each point."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.weights import whole_units

from ..._shared.geometry import Frame, IntegerRows, integers
from . import _halfspace, planar
from .cloud import Cloud, cloud_of, merged
from .lightest import lightest, lightest_found, sweep_seconds, usual_seconds

# Making a cloud, or the frame of a face, takes about this long.
_SETUP_SECONDS = 3e-4
# Whitening magnifies the rounding to this where clusters are about 1e5 times their width apart.
_COARSE_ROUNDING, _SECONDS_FOR_FINER_TIES = 1e-10, 0.05
#: The greatest total weight that the searches by boxes can hold, and that the sweeps can.
MOST_UNITS, _MOST_UNITS_IN_A_SWEEP = 2**29, 2**52
_SECONDS_FOR_FINER_WEIGHTS = 5e-5
_MOST_FACES = 1000
_PILOT_POINTS, _PILOT_ROWS = 12, 10_000


class TukeyCounts:
    """The counts among some of a reference's rows. With `directions` they are upper bounds.

    Rows with `weights` count as so many whole units, out of a `total`.
    """

    def __init__(
        self,
        reference: dk.Reference,
        rows: Array,
        directions: Array | None = None,
        weights: Array | None = None,
    ) -> None:
        self.reference, self.rows, self.directions = reference, rows, directions
        self.frame = Frame(reference, rows)
        self.size, self.rank = len(rows), self.frame.rank
        self.weights, self.total = weights, self.size
        if weights is not None and weights.dtype.kind == "f":
            fine = self._sweeps_are_quick and (directions is None or self.rank < 3)
            self.weights = whole_units(weights, _MOST_UNITS_IN_A_SWEEP if fine else MOST_UNITS)
        if self.weights is not None:
            self.total = int(self.weights.sum())
        self._known_faces: dict[bytes, TukeyCounts] = {}

    def __call__(self, points: Array) -> Array:
        if self.integral:
            return self.integral.count(points, self._count_in_integers)
        return self.frame.count(points, self._count) if self.rank < 3 else self.above_plane(points)

    @property
    def integral(self) -> IntegerRows | None:
        """The rows as integers, if exact counts need those."""
        return self.frame.integral() if self.directions is None else None

    @cached_property
    def distinct(self) -> tuple[Array, Array]:
        """The number of one copy of each row, and the weight of all its copies."""
        _, first, kinds = np.unique(self.rows, axis=0, return_index=True, return_inverse=True)
        return first, np.bincount(kinds.ravel(), self.weights).astype(np.int64)

    @cached_property
    def ordered(self) -> Computed:
        """The sorted rows of a sample on a line."""
        return np.sort(self.frame.columns[0])

    def tails(self, placed: Array) -> tuple[Array, Array]:
        """On a line, the counts at or below, and at or above, each placed point."""
        below, above = self.frame.sides(placed, self.ordered)
        if self.weights is not None:
            below, above = self._before[below], self.total - self._before[self.size - above]
        return self.total - above, self.total - below

    @cached_property
    def _before(self) -> Array:
        assert self.weights is not None
        return np.append(0, self.weights[np.argsort(self.frame.columns[0])].cumsum())

    @cached_property
    def cloud(self) -> Cloud:
        return cloud_of(self.frame.columns.T, self.weights, self.frame.rounding)

    def mean_seconds(self, points: Array) -> float:
        """Estimate the time for each point from a pilot, which favours the costly central ones."""
        if self.size > 2 * _PILOT_ROWS:
            kept = self.reference.rng("pilot").choice(self.size, _PILOT_ROWS, replace=False)
            fewer = self._among(kept)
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
            return np.minimum(*self.tails(placed))
        if planar.pays(self.frame, len(placed)):
            return self.total - planar.heaviest(self.frame, placed, self.weights)
        return self.total - _halfspace.heaviest(self.frame, placed, self.size, self.weights)

    def _count_in_integers(self, vectors: Array) -> int:
        first, weights = self.distinct
        return self.total - integers.heaviest(vectors[first], weights)

    def _among(self, rows: Array) -> TukeyCounts:
        weights = None if self.weights is None else self.weights[rows]
        return TukeyCounts(self.reference, self.rows[rows], weights=weights)

    def above_plane(self, points: Array, *, timing: bool = False) -> Array:
        """The counts above the plane. With `timing`, the seconds that each would take."""
        if self.directions is not None:
            return self._each_once(points, lightest_found, directions=self.directions)
        if self.rank < 3 or self._sweeps_suit:
            if timing:
                return np.full(len(points), sweep_seconds(self.size, max(self.rank, 2)))
            return self.frame.count(points, self._count)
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

    @property
    def _sweeps_are_quick(self) -> bool:
        if self.rank < 3:
            return self.rank < 2 or self.size < planar.LEAST_ROWS
        return sweep_seconds(self.size, self.rank) < _SECONDS_FOR_FINER_WEIGHTS

    @cached_property
    def _sweeps_suit(self) -> bool:
        """Sweeps need no set-up. They also bound each column's rounding apart from the others'."""
        seconds = sweep_seconds(self.size, self.rank)
        if seconds < _SETUP_SECONDS / 30 or self.total > 2 * MOST_UNITS:
            return True
        if self.frame.has_far_rows:
            return False
        coarse = bool(self.cloud.place(self.cloud.centre[None])[1][0] > _COARSE_ROUNDING)
        return coarse and (seconds <= _SECONDS_FOR_FINER_TIES or self.cloud.is_lumpy)

    @cached_property
    def _walls(self) -> tuple[Array, Array]:
        """The columns and values of the minima and maxima that many rows share."""
        ends = np.array([self.rows.min(axis=0), self.rows.max(axis=0)])
        shared = np.count_nonzero(self.rows == ends[:, None], axis=1)
        sides, columns = np.nonzero((shared >= max(self.size // 20, 3)) & (shared < self.size))
        return columns, ends[sides, columns]

    def _faces(self, points: Array) -> Iterator[tuple[TukeyCounts, Array]]:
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
                on_walls = (self.rows[:, columns[kind]] == values[kind]).all(axis=1)
                face = self._among(on_walls) if on_walls.any() else None
                if face and len(self._known_faces) < _MOST_FACES:
                    self._known_faces[kind.tobytes()] = face
            if face:
                yield face, np.flatnonzero(places.ravel() == number)


def wolfowitz(pooled: Frame, size: int, directions: Array | None, weights: Array | None) -> float:
    """Return the most by which a pattern's fraction in a halfspace passes the reference's, less 1.

    The frame holds `size` rows of the reference, and then the pattern. The best halfspace can be
    shrunk until a point of the pattern is on its boundary.
    """
    rows = np.ascontiguousarray(pooled.columns.T)
    points, count = rows[size:], len(rows) - size
    quick = sweep_seconds(len(rows), max(pooled.rank, 2)) * count < _SETUP_SECONDS
    sweeps = pooled.rank < 3 or quick or 2 * size * count >= 2**31
    units, own = size, None
    if weights is not None:
        weights = whole_units(weights, (_MOST_UNITS_IN_A_SWEEP if sweeps else MOST_UNITS) // count)
        units = int(weights.sum())
        own = np.append(weights * count, np.full(count, units))
    total = units * count
    if directions is None and (integral := pooled.integral()):
        own = np.repeat([count, units], [size, count]) if own is None else own
        return float(_heaviest_in_integers(integral.rows, size, own) - 2 * total) / total
    if sweeps:
        return float(_halfspace.heaviest(pooled, points, size, own).max() - 2 * total) / total
    distinct, copies = merged(rows[:size], weights)
    signed = np.append(copies * count, np.full(count, -units))
    cloud = Cloud(np.vstack([distinct, points]), signed, pooled.rounding, units / size)
    if directions is None:
        return -float(lightest(cloud, points).min()) / total
    return -float(lightest_found(cloud, points, directions).min()) / total


def _heaviest_in_integers(rows: Array, size: int, weights: Array) -> int:
    """As `_halfspace.heaviest`, at the best of the pattern's points, which follow `size` rows."""
    signs, best = np.where(np.arange(len(rows)) < size, 1, -1)[:, None], 0
    for point in rows[size:]:
        coincident = weights[size:][(rows[size:] == point).all(axis=1)].sum()
        best = max(best, int(coincident) + integers.heaviest((rows - point) * signs, weights))
    return best
