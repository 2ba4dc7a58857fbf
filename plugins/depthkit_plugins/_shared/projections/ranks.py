"""How much of the reference lies on each side of a point, along many directions."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.laws import Law

from .. import bisection

_MOST_VALUES_KEPT = 2**25


class Tails(NamedTuple):
    """The weight strictly below and strictly above some points, as counts or as probabilities."""

    below: Array
    above: Array
    #: The weight that ties with each point.
    equal: Array
    #: The number of rows, or 0 for a distribution.
    rows: int


Reduction = Callable[[Iterator[Tails]], Array]


def has_projections(law: Law | None) -> bool:
    """Whether this is a distribution whose every projection has a known distribution function."""
    return bool(law and (law.on_line or law.mixture))


def projections(rows: Array, directions: Array) -> Iterator[tuple[slice, Array]]:
    """Yield blocks of directions, each with the rows' projections on them."""
    # Several directions at once, so that a tall table is not read anew for each.
    for block in dk.blocks(len(directions), len(rows), min(max(2**17, 8 * len(rows)), 2**21)):
        yield block, directions[block] @ rows.T


def sorted_projections(rows: Array, directions: Array) -> Iterator[tuple[slice, Array]]:
    """The same, with each line sorted."""
    for block, heights in projections(rows, directions):
        heights.sort()
        yield block, heights


class SampleTails:
    """Tails in a sample. Once it is used again, the sorted projections are kept if they are few."""

    def __init__(self, reference: dk.Reference, directions: Array) -> None:
        self.reference, self.directions = reference, directions
        self._kept: Array | None = None
        self._used = False

    def map(self, patterns: Array, reduce: Reduction) -> Array:
        """Reduce the tails along each run of directions to a (k, 1) column, and join those."""
        rows, count = self.reference.rows, len(self.directions)
        if self._used and self._kept is None and count * len(rows) <= _MOST_VALUES_KEPT:
            kept = np.empty((count, len(rows)))
            for block, ordered in sorted_projections(rows, self.directions):
                kept[block] = ordered
            self._kept = kept
        self._used = True
        cost = self.cost(patterns[..., 0].size)
        return self.reference.map(
            lambda run: reduce(self._along(slice(run[0], run[-1] + 1), patterns)),
            np.arange(count),
            dk.Cost((cost.seconds + cost.setup) / count),
        )

    def cost(self, size: int) -> dk.Cost:
        """A search for each direction, after a sort for each unless those are kept."""
        count, dimension = self.directions.shape
        sorting = count * self.reference.size * (4 + dimension / 10) * 1e-9
        seconds = size * count * (25 + dimension / 5) * 1e-9
        return dk.Cost(seconds, 4 * size * (dimension + 4), sorting * (self._kept is None))

    def _along(self, run: slice, patterns: Array) -> Iterator[Tails]:
        """Yield (K, k, n) tails for one block of directions after another."""
        count, size, dimension = patterns.shape
        rows, chosen = self.reference.rows, self.directions[run]
        points = np.ascontiguousarray(patterns.reshape(-1, dimension).T)
        errors = np.ascontiguousarray(2 * self.reference.rounding(points.T).T)
        for block, ordered in (
            sorted_projections(rows, chosen)
            if self._kept is None
            else [(slice(None), self._kept[run])]
        ):
            for part in dk.blocks(len(ordered), count * size):
                directions = chosen[block][part]
                sides = bisection.sides(
                    ordered[part], directions @ points, np.abs(directions) @ errors
                )
                below, above = (side.reshape(-1, count, size) for side in sides)
                yield Tails(below, above, len(rows) - below - above, len(rows))


class LawTails:
    """Tails of a univariate distribution, or of a normal mixture."""

    def __init__(self, law: Law, directions: Array) -> None:
        self.law, self.directions = law, directions

    def map(self, patterns: Array, reduce: Reduction) -> Array:
        """Reduce the tails along all the directions to a (k, 1) column."""
        return reduce(self._along(patterns))

    def _along(self, patterns: Array) -> Iterator[Tails]:
        law = self.law
        if law.mixture is None:
            sides = law.below(patterns[None, ..., 0]), law.above(patterns[None, ..., 0])
            for sign in self.directions[:, 0]:
                below, above = sides if sign > 0 else sides[::-1]
                yield Tails(below, above, law.mass(patterns[None, ..., 0]), 0)
            return
        for block in dk.blocks(
            len(self.directions), patterns[..., 0].size * len(law.mixture.weights)
        ):
            heights = np.moveaxis(patterns @ self.directions[block].T, -1, 0)
            yield Tails(
                *law.mixture.tails(self.directions[block], heights), np.zeros_like(heights), 0
            )

    def cost(self, size: int) -> dk.Cost:
        """Two distribution functions for each direction."""
        return dk.Cost(size * len(self.directions) * 1e-7, 16 * size)
