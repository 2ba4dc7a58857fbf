"""Rows with weights, laid out for the search over boxes of normals."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from depthkit import Array
from depthkit.distances import squares
from depthkit.rounding import Rounding, rough_median

from . import _boxes, _halfspace

_LANES = 16
_STEPS_PER_RUN = 20
# Rows count towards the whitening as if they were at most this many median distances out.
_FARTHEST = 4.0
# A lumpy cloud has coordinates of their own about so many rows.
_ANCHORS = 8


class Cloud:
    """Rows of full rank, in coordinates where they are round. That changes no count.

    Attributes
    ----------
    rows : (m, r) array
    weights : (m,) array
        A row of negative weight is a pattern's, and counts when it is outside the halfspace.
    matrix : (r, r) array
        Whitens the rows, once `centre` is taken off.
    """

    def __init__(self, rows: Array, weights: Array, rounding: Rounding, unit: float = 1) -> None:
        """`unit` is the weight of a usual row, which only guides the search."""
        self.rows, self.weights, self.rounding, self.unit = rows, weights, rounding, unit
        # The columns' medians may lie far off thin data, which a row or a mean of rows cannot.
        self.centre = rows[np.abs(rows - rough_median(rows)).max(axis=1).argmin()]
        matrix = np.eye(rows.shape[1])
        for _ in range(2):
            sizes = np.abs((rows - self.centre) @ matrix).max(axis=1)
            reach = _FARTHEST * rough_median(sizes[sizes > 0][:, None])
            pull = reach / np.maximum(sizes, reach)
            self.centre = self.centre + pull**2 @ (rows - self.centre) / (pull @ pull)
            matrix = matrix @ _rounder((rows - self.centre) @ matrix * pull[:, None], 1e-15)
        self.lay_out(matrix * np.sqrt(len(rows)))

    def place(self, points: Array) -> tuple[Array, Array]:
        """Return the whitened points, and a bound on the length of the error in each."""
        centred = points - self.centre
        errors = self.rounding(points) + np.finfo(float).eps * np.abs(centred)
        return centred @ self.matrix, errors @ np.linalg.norm(self.matrix, axis=1)

    def search(
        self, points: Array, steps: int, noise: Array | None = None, blur: float = 0, **how: Any
    ) -> tuple[Array, Array, Array]:
        """Return the least weights, whitened normals and work. See `_boxes.lightest`."""
        white, blurs = self.place(points)
        blurs += blur * np.linalg.norm(self.matrix)
        if noise is None:
            noise, run = np.zeros((1, points.shape[1]), np.float32), max(steps, 1)
        else:
            run = _STEPS_PER_RUN
        return _boxes.lightest(self.blocks, white, blurs, steps, noise, run, unit=self.unit, **how)

    def rays(self, point: Array) -> tuple[Array, Array, Array, int]:
        """Return the unit vectors to the other rows, their errors and weights, and the point's."""
        (white, errors), (origin, blur) = self.place(self.rows), self.place(point[None])
        lengths = np.hypot.reduce(white - origin, axis=1)
        apart = lengths > errors + blur
        lengths, weights = lengths[apart], self.weights[apart]
        rays = (white - origin)[apart] * (np.sign(weights) / lengths)[:, None]
        coincident = int(self.weights[~apart].clip(0).sum())
        return rays, (errors + blur)[apart] / lengths, np.abs(weights), coincident

    def sweep(self, point: Array) -> int:
        """Return a point's least weight by sweeps, which near ties do not slow."""
        rays, errors, weights, coincident = self.rays(point)
        rays = np.column_stack([rays, errors])
        heaviest = _halfspace.heaviest_within(rays, weights, walls=rays[:0])
        return int(coincident + weights.sum() - heaviest)

    @cached_property
    def is_lumpy(self) -> bool:
        """Whether many of the inner rows have a neighbourhood that is far from round."""
        sizes = np.abs((self.rows - self.centre) @ self.matrix).max(axis=1)
        inner = self.rows[sizes <= np.median(sizes)]
        return sum(self.about(row) is not None for row in inner[:: len(inner) // 8 + 1]) > 2

    def views(self, points: Array) -> Iterator[tuple[Cloud, Array]]:
        """Yield the cloud that suits each of some neighbourhoods, and marks of its points."""
        anchors, views = self._anchors
        nearest = squares(self.place(points)[0], anchors, 1.0).argmin(axis=1)
        for k in np.unique(nearest):
            yield views[k], nearest == k

    @cached_property
    def _anchors(self) -> tuple[Array, list[Cloud]]:
        """Each is the farthest of some rows from those before it, so every cluster gets one."""
        some = self.rows[:: len(self.rows) // (16 * _ANCHORS) + 1]
        white, chosen = self.place(some)[0], [0]
        for _ in range(_ANCHORS - 1):
            chosen.append(int(squares(white, white[chosen], 1.0).min(axis=1).argmax()))
        return white[chosen], [self.about(row) or self for row in some[chosen]]

    def about(self, point: Array) -> Cloud | None:
        """Return the cloud in which a point's neighbours are round, unless they nearly are now.

        Whitening flattens each of several tight clusters, and boxes then part its rows slowly.
        """
        offsets = (self.rows - point) @ self.matrix
        sizes = np.hypot.reduce(offsets, axis=1)
        count = min(max(len(sizes) // 8, 8 * len(point)), 1000)
        near = offsets[np.argsort(np.where(sizes > 0, sizes, np.inf))[:count]]
        near, matrix = near[near.any(axis=1)], np.eye(len(point))
        for _ in range(8):  # Tyler's iteration, which a few strays from other clusters cannot sway.
            turned = near @ matrix
            matrix = matrix @ _rounder(turned / np.hypot.reduce(turned, axis=1)[:, None], 0.2)
        if np.linalg.cond(matrix) < 4:
            return None
        other = copy.copy(self)
        other.lay_out(self.matrix @ matrix)
        return other

    def lay_out(self, matrix: Array) -> None:
        """Take up another whitening."""
        self.matrix = matrix
        size, rank = self.rows.shape
        fields = np.zeros((-(-size // _LANES) * _LANES, rank + 2))
        fields[:size, :rank], fields[:size, rank] = self.place(self.rows)
        fields[:size, -1] = self.weights
        self.blocks = np.ascontiguousarray(fields.reshape(-1, _LANES, rank + 2).swapaxes(1, 2))


def cloud_of(rows: Array, weights: Array | None, rounding: Rounding) -> Cloud:
    """Return the cloud of a sample."""
    return Cloud(*merged(rows, weights), rounding, 1 if weights is None else weights.mean())


def merged(rows: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return the distinct rows, and how often each occurs or its whole weight."""
    # One sort by a mix of the columns is far quicker than a sort by each. A clash only merges less.
    order = np.argsort(rows @ np.sin(np.arange(1.0, rows.shape[1] + 1)))
    ordered = rows[order]
    starts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
    if weights is not None:
        return ordered[starts], np.add.reduceat(weights[order], starts)
    return ordered[starts], np.diff(starts, append=len(rows))


def _rounder(vectors: Array, thinnest: float) -> Array:
    """The map that gives vectors the identity as their scatter, but for a limit on its stretch."""
    _, sizes, axes = np.linalg.svd(np.linalg.qr(vectors, mode="r"))
    matrix: Array = axes.T / np.maximum(sizes, thinnest * sizes[0])
    return matrix
