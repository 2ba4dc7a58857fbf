"""The largest standardised deviation of a curve, whose regions are bands."""

import math
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.rounding import TIE_TOLERANCE
from depthkit.scale import Scale, median

# A time at which fewer curves were observed borrows the others' neighbouring values.
_LEAST_OBSERVED = 5
# A scale from few curves is noisy. So each side's gains that of both, as if from so many more
# curves, and none is below the share of the mean over time that so many curves would give it.
_CURVES_OF_BOTH_SIDES, _CURVES_OF_ALL_TIMES = 16, 2
_SIDES = np.array([[-1], [1]])


class Supremum(dk.Statistic):
    """The most by which a curve leaves the pointwise median, in robust standard deviations.

    Each time, channel and side has a scale of its own. This is the default of `dk.region` for
    curves, whose region is a `Band`. A plain table counts as curves on an even grid.

    Notes
    -----
    - Invariance: a shift at each time, and the unit of each channel.
    - Cost: T.
    - Blind to: a shape that stays within the band.

    References
    ----------
    Degras (2011), "Simultaneous confidence bands for nonparametric regression with functional
    data", Statistica Sinica 21.

    Examples
    --------
    >>> curves = dk.Curves([[0, 0], [1, 2], [2, 4], [3, 6], [4, 8]])
    >>> dk.depth([[2, 4], [2, 8], [6, 4]], curves, "supremum").round(2)
    array([1.  , 0.78, 0.63])
    """

    takes = "curves"
    sizes = (1, 1)

    def __init__(self, reference: dk.Reference) -> None:
        rows, grid = reference.rows, reference.grid
        rare = np.count_nonzero(~np.isnan(rows), axis=0) < _LEAST_OBSERVED
        rows = np.where(rare, grid.filled(rows), rows) if rare.any() else rows
        self.centre = median(rows)
        sides = np.array([Scale.of_side(rows, self.centre, side).spread for side in (-1, 1)])
        # The times at which most curves tie pool their few deviations. Otherwise one count at a
        # quiet time would set the width at all times.
        tied = (rows == self.centre).sum(axis=0) > (np.abs(rows - self.centre) > 0).sum(axis=0)
        if tied.any():
            pooled = np.where(tied, rows - self.centre, np.nan).reshape(-1, grid.channels)
            least = [Scale.of_side(pooled, np.zeros(1), side).spread for side in (-1, 1)]
            sides = np.maximum(sides, tied * np.tile(least, len(grid.times)))
        scales = sides + sides.mean(axis=0) * _CURVES_OF_BOTH_SIDES / len(rows)
        usual = grid.unfold(scales).mean(axis=(0, 1))
        rounding = TIE_TOLERANCE * np.abs(grid.unfold(self.centre)).max(axis=0) + 1e-100
        floor = np.where(usual > 0, usual * _CURVES_OF_ALL_TIMES / len(rows), rounding)
        self.scales = np.maximum(scales, np.tile(floor, len(grid.times)))

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        return (_OfCurves if reference.has_curves else cls)(reference)

    def score(self, patterns: Array) -> Computed:
        deviations = patterns[:, 0] - self.centre
        return np.nanmax(np.fmax(-deviations / self.scales[0], deviations / self.scales[1]), axis=1)

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(5e-9 * len(self.centre), 4 * len(self.centre))


class _OfCurves(Supremum):
    def edges(self, keys: Array) -> Computed:
        return self.centre + _SIDES * self.scales * keys[:, None, None]
