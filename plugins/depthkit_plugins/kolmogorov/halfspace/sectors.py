"""Splits the plane's directions into sectors, in each of which few rows come near a level."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.rounding import rough_median
from depthkit.weights import order_statistic

#: So many rows are swept sooner than they are split again.
FEW_ROWS = 250
# Splits that drop few rows may multiply the work of the sweeps only by so much.
_MOST_GROWTH = 32
# A sector takes in directions this far past its edges, so that none falls between two.
_OVERLAP = 1e-14


class Sector(NamedTuple):
    """Along these directions, the level is the `count_from_top`-th of the `members`."""

    members: Array
    count_from_top: int
    #: The first and the last direction, anticlockwise. With None it is every direction.
    edges: Array | None = None
    #: Marks the members whose heights hardly change across it, as those on one line may not.
    still: Array | None = None

    def holds(self, normals: Array, doubt: Array | float = 0) -> Computed:
        """Return whether each unit vector is among its directions, or within an angle of them."""
        if self.edges is None:
            return np.ones(len(normals), dtype=bool)
        first, last = self.edges
        inward = np.array([[-first[1], first[0]], [last[1], -last[0]], first + last])
        return (inward @ normals.T >= -_OVERLAP - doubt).all(axis=0)


def level_of(heights: Array, count: int, weights: Array | None) -> Computed:
    """The height of the `count`-th row, or unit of weight, from the top. It reorders heights."""
    total = heights.shape[-1] if weights is None else weights.sum()
    return order_statistic(heights, total + 1 - count, weights)


def sectors(
    points: Array, errors: Array, kinds: Array, count: int, weights: Array | None
) -> Iterator[Sector]:
    """Cover the circle for the level of a count.

    `errors` bounds the rounding of each point, and equal points share a number in `kinds`.
    """
    _, places, copies = np.unique(kinds, return_index=True, return_counts=True)
    firsts = np.zeros(len(points), dtype=bool)
    firsts[places] = True
    commonest = kinds == copies.argmax()

    def work(sector: Sector) -> int:
        """A sweep of every member is made around each distinct one."""
        return max(int(np.count_nonzero(firsts[sector.members])), 1) * len(sector.members)

    def narrowed(wider: Sector, edges: Array) -> tuple[Sector, Array | None]:
        """The sector, and the direction at which to split it if that is worth doing."""
        dk.checkpoint()
        members = wider.members
        centred = points[members] - rough_median(points[members])
        first, last = heights = edges @ centred.T
        slack = errors[members] + np.abs(centred) @ np.full(2, 4 * _OVERLAP)
        # A height within the sector is a positive mix of those along its edges.
        low, high = np.minimum(first, last) - slack, np.maximum(first, last) + slack
        held = None if weights is None else weights[members]
        above = low > level_of(high.copy(), wider.count_from_top, held)
        near = ~above & (high >= level_of(low.copy(), wider.count_from_top, held))
        from_top = wider.count_from_top - int((above if held is None else held[above]).sum())
        own = np.flatnonzero(near & commonest[members])
        if len(own) > FEW_ROWS and weights is None:
            # Copies that are above the level in every direction may go, as may those below it.
            others = int(near.sum()) - len(own)
            higher = min(max(from_top - others - 1, 0), len(own) - 1)
            from_top -= higher
            near[own[min(len(own) - higher, from_top) :]] = False
        still = (high - low <= 10 * slack)[near]
        sector = Sector(members[near], from_top, edges, still)
        if np.count_nonzero(~still) <= FEW_ROWS:
            return sector, None
        # The middle is measured by the rows' spread, so that thin data split as well as round data.
        spreads = rough_median(np.abs(heights.T))
        middle = (spreads[::-1] + spreads.sum() / 16 + 1e-100) @ edges
        return sector, middle / np.hypot(*middle)

    def split(wider: Sector, cuts: Array, growth: float) -> Iterator[Sector]:
        parts = [narrowed(wider, cuts[k : k + 2]) for k in range(len(cuts) - 1)]
        growth *= sum(work(part) for part, _ in parts) / work(wider)
        for part, middle in parts:
            if middle is None or part.edges is None or growth > _MOST_GROWTH:
                yield part
            else:
                yield from split(part, np.insert(part.edges, 1, middle, axis=0), max(growth, 1))

    axes = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1], [1, 0]])
    return split(Sector(np.arange(len(points)), count), axes, 1)
