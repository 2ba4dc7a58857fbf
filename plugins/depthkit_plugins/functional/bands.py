"""The band depths of López-Pintado and Romo."""

import math
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array

from .._shared.builtin import BuiltIn
from .._shared.fractions import OneMinusFraction, counted
from .._shared.pointwise import SortedCells
from . import _bands


class ModifiedBand(BuiltIn):
    """The mean fraction of the time for which a curve is in the closed band of two others.

    It is simplicial depth, integrated over time. With d channels a band is a simplex on d + 1
    curves. The rows of a plain table are taken for curves on an even grid.

    Notes
    -----
    - Invariance: any affine map of the channels at each time.
    - Cost: T log m for a curve at T times, and T m^(d−1) with d channels.
    - Blind to: a brief spike, and a shape that stays among the central values.

    References
    ----------
    López-Pintado and Romo (2009), "On the concept of depth for functional data", JASA 104.

    Examples
    --------
    >>> dk.depth(dk.Curves([[0, 0], [1, 3], [2, 1], [3, 2]]), statistic="modified_band") * 6
    array([3., 4., 5., 4.])
    """

    takes = "curves"

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        if reference.size <= reference.grid.channels:
            raise ValueError(
                f"A band needs {reference.grid.channels + 1} curves, but the reference has "
                f"{reference.size}."
            )
        statistic = dk.Scorer(dk.integrated("simplicial"), reference).statistic
        statistic.remedy = "For many channels, dk.integrated('spatial') takes less time."
        return statistic

    def score(self, patterns: Array) -> Array:
        raise NotImplementedError("`prepare` hands over to the integrated statistic.")


class Band(OneMinusFraction):
    """The fraction of the pairs of curves whose closed band holds all of a curve.

    A pair does, unless at some time both are above the curve, or both below, in some channel.

    Notes
    -----
    - Invariance: any rising map of the values at each time.
    - Cost: m² + mT for a curve at T times.
    - Blind to: how far or how long a curve leaves a band, so curves that often cross all tie.

    References
    ----------
    López-Pintado and Romo (2009), "On the concept of depth for functional data", JASA 104.

    Examples
    --------
    >>> dk.depth(dk.Curves([[0, 0], [1, 3], [2, 1], [3, 2]]), statistic="band") * 6
    array([3., 3., 4., 3.])
    """

    takes = "curves"
    sizes = (1, 1)
    remedy = "Curves that often cross need 'modified_band' or 'extremal'."

    def __init__(self, reference: dk.Reference) -> None:
        if reference.size < 2:
            raise ValueError("A band needs 2 curves, but the reference has 1.")
        self.reference, self.cells = reference, SortedCells(reference)
        # In random order, a few times already rule out nearly every pair.
        self.order = reference.rng("times").permutation(reference.rows.shape[1])
        values = reference.rows.T[self.order]
        self.ranks: Array = np.empty(values.shape, np.int32)
        np.put_along_axis(self.ranks, values.argsort(), np.arange(reference.size), 1)
        self.ranks[np.isnan(values)] = -1

    def score(self, patterns: Array) -> dk.Score:
        return counted(self._holding(patterns[:, 0]), math.comb(self.reference.size, 2))

    def leave_one_out(self, rows: Array) -> dk.Score:
        others = self.reference.size - 1
        return counted(
            self._holding(self.reference.rows[rows]) - others, max(math.comb(others, 2), 1)
        )

    def cost(self, size: int) -> dk.Cost:
        cells, rows = self.ranks.shape
        return dk.Cost(rows * (cells + 2 * rows) * 1e-10 + self.cells.cost().seconds, 3 * cells)

    def _holding(self, points: Array) -> Array:
        counts = [[part.below, part.above] for part in self.cells.of(points)]
        sides: Array = np.nan_to_num(np.concatenate(counts, axis=1), copy=False)
        sides[1] = self.cells.total - sides[1]
        below, first_above = (np.array(sides[k, self.order].T, np.int32, order="C") for k in (0, 1))
        parts = dk.blocks(len(points), self.ranks.size + self.reference.size**2, 2**28)
        return np.concatenate(
            [_bands.count_pairs(self.ranks, below[b], first_above[b]) for b in parts]
        )
