"""The extremal depth of Narisetty and Nair."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.groups import places_in_ties

from .._shared.fractions import OneMinusFraction, counted
from .._shared.pointwise import SortedCells


class Extremal(OneMinusFraction):
    """The fraction of the curves that are at least as extreme, even if only briefly.

    At each time and channel a curve's level is 1 − |#below − #above|/m. Curves are ordered by their
    least level, then by the next, and so on.

    Notes
    -----
    - Invariance: any rising map of the values at each time.
    - Cost: T log m for a curve at T times.
    - Blind to: a shape that stays among the central values, and the spacing of the grid.

    References
    ----------
    Narisetty and Nair (2016), "Extremal depth for functional data and applications", JASA 111.

    Examples
    --------
    >>> dk.depth(dk.Curves([[0, 0], [1, 3], [2, 1], [3, 2]]), statistic="extremal")
    array([0.25, 0.75, 1.  , 0.75])
    """

    takes = "curves"
    sizes = (1, 1)
    slow_fit = True
    size_free = False

    def __init__(self, reference: dk.Reference) -> None:
        self.reference, self.cells = reference, SortedCells(reference)
        words = self._words(None)
        order = words.argsort()
        self.ordered, self.own = words[order], np.empty(len(words))
        place, tied = places_in_ties(self.ordered)
        self.own[order] = np.arange(len(words)) - place + tied

    def score(self, patterns: Array) -> dk.Score:
        words = self._words(patterns[:, 0])
        return counted(self.ordered.searchsorted(words, "right"), self.reference.size)

    def score_own_rows(self) -> dk.Score:
        return counted(self.own, self.reference.size)

    def cost(self, size: int) -> dk.Cost:
        return self.cells.cost()

    def _level(self, below: Array, above: Array, total: Array) -> Computed:
        return 1 - np.abs(below - above) / np.where(
            total >= min(2, self.reference.size), total, np.nan
        )

    def _words(self, points: Array | None) -> Computed:
        """The sorted levels of each curve, or of the reference's, as bytes that compare alike."""
        width = self.reference.rows.shape[1]
        levels = np.empty(
            (self.reference.size if points is None else len(points), width), np.float32
        )
        for cells, found in self.cells.values(self._level, points):
            levels[:, cells] = found.T
        levels.sort()
        partial = np.flatnonzero(np.isnan(levels[:, -1]))
        seen = np.count_nonzero(~np.isnan(levels[partial]), axis=1, keepdims=True)
        self.reference.grid.need_times(seen)
        # An incomplete curve has its levels stretched to the full length.
        levels[partial] = np.take_along_axis(levels[partial], np.arange(width) * seen // width, 1)
        return levels.astype(">f4").view(f"S{4 * width}")[:, 0]
