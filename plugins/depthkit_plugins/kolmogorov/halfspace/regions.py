"""Exact Tukey regions in up to five dimensions."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.hull import Hull
from depthkit.rounding import rough_median
from depthkit.weights import place_of_total, whole_units

from ..._shared.geometry import Frame
from . import _lines
from .cloud import merged
from .counts import MOST_UNITS
from .cutting import Cutter
from .intersection import intersect
from .sectors import FEW_ROWS, Sector, level_of, sectors

#: The most rows for which regions and medians are exact, by the number of dimensions.
MOST_ROWS_FOR_A_REGION = {1: np.inf, 2: 10**6, 3: 20_000, 4: 500, 5: 40}
MOST_ROWS_FOR_A_MEDIAN = {1: np.inf, 2: 10**6, 3: 100_000, 4: 5000, 5: 500}


class TukeyRegions:
    """The region of count k is where no projection falls below that of the k-th row.

    Only the normals of hyperplanes through rows matter. In the plane, sweeps find them all.
    """

    def __init__(self, reference: dk.Reference) -> None:
        self.rows, self.weights, self.total = reference.rows, None, reference.size
        if reference.copies is not None:
            self.rows, self.weights = merged(self.rows, whole_units(reference.copies, MOST_UNITS))
            self.total = int(self.weights.sum())
        self.columns = Hull(self.rows, reference.rounding).columns()
        self.rank = len(self.columns)
        if self.rank > 1:
            sample = np.ascontiguousarray(self.rows[:, self.columns])
            self.reference = reference.unweighted(sample)
            self.frame = Frame(self.reference)
            columns = self.frame.columns.T
            centred = columns - rough_median(columns)
            rounding = 4 * float(self.frame.unit @ np.maximum(self.frame.floor, 1))
            self.basis, thinness = _round_basis(centred, rounding)
            self.points, self.rounding = centred @ np.linalg.inv(self.basis), rounding / thinness
            errors = self.frame.rounding(columns)
            self.errors = 4 * errors.sum(axis=1) / thinness

    @cached_property
    def kinds(self) -> Array:
        """A number for each row, which equal rows share."""
        return np.unique(self.reference.rows, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def cutter(self) -> Cutter:
        """What finds the regions above the plane."""
        return Cutter(self.reference, self.points, self.rounding, self.weights)

    def corners(self, count: int, rough: bool = False) -> Array:
        """Return points whose hull is the region, or none if it is empty."""
        if count == 1 or self.rank == 0:
            return self.rows
        if self.rank == 1:
            line = self.rows[:, self.columns[0]]
            ends = place_of_total(np.array([line, -line]), count, self.weights)
            slack = 8 * np.spacing(np.abs(line[ends]).max())
            return self.rows[ends if line[ends[0]] <= line[ends[1]] + slack else ends[:0]]
        if self.rank > 2:
            return self.lifted(self.cutter.corners(count, rough))
        jobs = [(part, pivots) for part in self._sectors(count) for pivots in self._pivots(part)]
        work = sum(len(pivots) * len(part.members) for part, pivots in jobs)
        halfspaces = self.reference.map(
            lambda chosen: np.hstack([self._halfspaces(*jobs[k]) for k in chosen]),
            np.arange(len(jobs)),
            dk.Cost(2e-4 + 8e-9 * work / len(jobs)),
        )
        return self.lifted(intersect(halfspaces[:-1].T, halfspaces[-1], self.rounding))

    def _sectors(self, count: int) -> Iterable[Sector]:
        if len(self.rows) <= 4 * FEW_ROWS:
            return [Sector(np.arange(len(self.rows)), count)]
        return sectors(self.points, self.errors, self.kinds, count, self.weights)

    def _pivots(self, sector: Sector) -> list[Array]:
        """One copy of each member, in runs of about 0.1 s."""
        pivots = np.sort(np.unique(self.kinds[sector.members], return_index=True)[1])
        suspects = [] if sector.still is None else [pivots, pivots[sector.still[pivots]]]
        for line in suspects:
            rows = self.reference.rows[sector.members[line]]
            # Any few of the rows on a line find that line.
            if len(line) > FEW_ROWS and Hull(rows, self.reference.rounding).flat:
                pivots = np.concatenate([np.setdiff1d(pivots, line), line[:: len(line) // 8]])
                break
        runs = dk.blocks(len(pivots), len(sector.members), 2**24)
        return [pivots[run] for run in runs]

    def _halfspaces(self, sector: Sector, pivots: Array) -> Array:
        """The (r + 1, H) normals and offsets of constraints normal · x ≤ offset."""
        points, count = self.points[sector.members], sector.count_from_top
        weights = None if self.weights is None else self.weights[sector.members]
        spans = _lines.through(self.frame.part(sector.members), pivots, count, weights)
        normals, spans = _normals(points, spans)
        held = sector.holds(normals)
        # The rows of a tie give slightly different normals, which may each be in the other of two
        # sectors. The edge between them then stands in.
        stand_ins = normals[:0]
        if sector.edges is not None:
            lengths = np.abs(points[spans[:, 1]] - points[spans[:, 0]]).max(axis=1)
            doubts = self.errors[sector.members[spans]].sum(axis=1) / lengths
            strays = normals[~held & sector.holds(normals, doubts)]
            distances = np.abs(strays[:, None] - sector.edges).sum(axis=2)
            stand_ins = sector.edges[np.unique(distances.argmin(axis=1))]
        normals = np.vstack([normals[held], stand_ins])
        spans = np.vstack([spans[held], np.zeros(stand_ins.shape, dtype=int)])
        offsets = np.empty(len(normals))
        columns = np.ascontiguousarray(points.T)
        for block in dk.blocks(len(normals), len(points)):
            heights = normals[block] @ columns
            innermost = np.take_along_axis(heights, spans[block, :1], 1)
            np.put_along_axis(heights, spans[block], innermost, 1)
            offsets[block] = level_of(heights, count, weights)
        return np.vstack([normals.T, offsets])

    def lifted(self, corners: Array) -> Computed:
        """Go back to the user's columns. A corner at a row is that row to the last bit."""
        from scipy.spatial import KDTree

        distances, nearest = KDTree(self.points).query(corners)
        offsets = np.where(
            distances[:, None] > max(self.rounding, 1e-11), corners - self.points[nearest], 0
        )
        sizes = np.abs(self.points - self.points[0]).max(axis=1, keepdims=True) + 1
        if self.rank == self.rows.shape[1]:
            return self.rows[nearest] + offsets @ self.basis * self.frame.scale
        lift = np.linalg.lstsq(
            (self.points - self.points[0]) / sizes, (self.rows - self.rows[0]) / sizes
        )[0]
        return self.rows[nearest] + offsets @ lift


def _round_basis(points: Array, rounding: float) -> tuple[Array, float]:
    """Axes that make thin data round, lest their regions pass for flat, and how thin they are."""
    drawn_in = points / np.maximum(np.abs(points).max(axis=1, keepdims=True), 1)
    _, sizes, axes = np.linalg.svd(np.linalg.qr(drawn_in, mode="r"))
    sizes = np.maximum(sizes / sizes[0], 1e4 * rounding)
    return (sizes[:, None] * axes, sizes[-1]) if sizes[-1] < 0.01 else (np.eye(len(axes)), 1.0)


def _normals(points: Array, spans: Array) -> tuple[Array, Array]:
    """Both unit normals of each line, and its row numbers from the innermost out."""
    shape = (len(points),) * points.shape[1]
    codes = np.ravel_multi_index(tuple(np.sort(spans).T), shape)
    spans = spans[np.unique(codes, return_index=True)[1]]
    # Everything is measured from the innermost corner, as a far outlier would swamp the others.
    order = np.argsort(np.abs(points).sum(axis=1)[spans])
    spans = np.take_along_axis(spans, order, axis=1)
    edges = points[spans[:, 1]] - points[spans[:, 0]]
    normals = edges[:, ::-1] * [1, -1] / np.abs(edges).max(axis=1, keepdims=True)
    normals, spans = normals[normals.any(axis=1)], spans[normals.any(axis=1)]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.vstack([normals, -normals]), np.vstack([spans, spans])
