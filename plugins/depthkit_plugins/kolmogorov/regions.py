"""Exact Tukey regions in up to three dimensions."""

from dataclasses import replace

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.hull import Hull
from depthkit.rounding import rough_median

from ..geometry import Frame
from . import _hyperplanes
from .intersection import intersect

_MOST_ROWS = {2: 300_000, 3: 5000}


class TukeyRegions:
    """The region of count k is where no projection falls below that of the k-th row.

    Only the normals of hyperplanes through rows matter, so those are all the constraints.
    """

    def __init__(self, reference: dk.Reference) -> None:
        self.rows = reference.rows
        self.columns = Hull(self.rows, reference.rounding).columns()
        self.rank = len(self.columns)
        if reference.size > _MOST_ROWS.get(self.rank, np.inf):
            raise ValueError(
                f"Exact regions and medians take at most {_MOST_ROWS[self.rank]:,} rows in "
                f"{self.rank} dimensions. Use exact=False for a numerical one."
            )
        if self.rank > 1:
            sample = np.ascontiguousarray(self.rows[:, self.columns])
            self.reference = replace(
                reference, sample=sample, epsilon=reference.epsilon[self.columns]
            )
            self.frame = Frame(self.reference)
            self.points = self.frame.columns.T - rough_median(self.frame.columns.T)

    def corners(self, count: int) -> Array:
        """Return points whose hull is the region, or none if it is empty."""
        if count == 1 or self.rank == 0:
            return self.rows
        if self.rank == 1:
            line = self.rows[:, self.columns[0]]
            ends = np.argsort(line)[[count - 1, -count]]
            slack = 8 * np.spacing(np.abs(line[ends]).max())
            return self.rows[ends if line[ends[0]] <= line[ends[1]] + slack else ends[:0]]
        size = len(self.rows)
        cost = dk.Cost(size ** (self.rank - 1) * 8e-9, setup=size * 1e-7)
        halfspaces = self.reference.map(
            lambda pivots: self._halfspaces(pivots, count), np.arange(size), cost
        )
        rounding = 4 * float(self.frame.unit @ np.maximum(self.frame.floor, 1))
        return self._lifted(intersect(halfspaces[:-1].T, halfspaces[-1], rounding), rounding)

    def _halfspaces(self, pivots: Array, count: int) -> Array:
        """The (r + 1, H) normals and offsets of constraints normal · x ≤ offset."""
        spans = np.unique(np.sort(_hyperplanes.through(self.frame, pivots, count)), axis=0)
        # Everything is measured from the innermost corner, as a far outlier would swamp the others.
        spans = np.take_along_axis(
            spans, np.argsort(np.abs(self.points).sum(axis=1)[spans]), axis=1
        )
        corners = self.points[spans]
        edges = corners[:, 1:] - corners[:, :1]
        edges /= np.abs(edges).max(axis=2, keepdims=True)
        normals = (
            edges[:, 0, ::-1] * [1, -1] if self.rank == 2 else np.cross(edges[:, 0], edges[:, 1])
        )
        normals, spans = normals[normals.any(axis=1)], spans[normals.any(axis=1)]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        offsets = np.empty((2, len(normals)))
        columns = np.ascontiguousarray(self.points.T)
        for block in dk.blocks(len(normals), len(self.points)):
            heights = normals[block] @ columns
            np.put_along_axis(
                heights, spans[block], np.take_along_axis(heights, spans[block, :1], 1), 1
            )
            for side, place in enumerate((len(self.points) - count, count - 1)):
                heights.partition(place)
                offsets[side, block] = heights[:, place]
        return np.hstack([np.vstack([normals.T, offsets[0]]), -np.vstack([normals.T, offsets[1]])])

    def _lifted(self, corners: Array, rounding: float) -> Array:
        """Go back to the user's columns. A corner at a row is that row to the last bit."""
        from scipy.spatial import KDTree

        gaps, nearest = KDTree(self.points).query(corners)
        offsets = np.where(gaps[:, None] > max(rounding, 1e-11), corners - self.points[nearest], 0)
        sizes = np.abs(self.points - self.points[0]).max(axis=1, keepdims=True) + 1
        if self.rank == self.rows.shape[1]:
            return np.asarray(self.rows[nearest] + offsets * self.frame.scale)
        lift = np.linalg.lstsq(
            (self.points - self.points[0]) / sizes, (self.rows - self.rows[0]) / sizes
        )[0]
        return np.asarray(self.rows[nearest] + offsets @ lift)
