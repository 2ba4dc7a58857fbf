"""How much of the reference lies on each side of a point, along many directions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.laws import Law

from . import _search

_MOST_VALUES_KEPT = 2**25


class Tails(NamedTuple):
    """The weight strictly below and strictly above some points, as counts or as probabilities."""

    below: Array
    above: Array
    #: The weight that ties with each point.
    equal: Array
    #: The number of rows, or 0 for a distribution.
    rows: int

    def ranks(self) -> tuple[Array, Array]:
        """Return u and 1 − u by the rank rule, each with full precision near 0."""
        middle = (self.equal + bool(self.rows)) / 2
        return (self.below + middle) / (self.rows + 1), (self.above + middle) / (self.rows + 1)


def has_projections(law: Law | None) -> bool:
    """Whether this is a distribution whose every projection has a known distribution function."""
    return bool(law and (law.on_line or law.mixture))


def sorted_projections(rows: Array, directions: Array) -> Iterator[tuple[slice, Array]]:
    """Yield blocks of directions, each with the rows' sorted projections on them."""
    columns = np.ascontiguousarray(rows.T)
    for block in dk.blocks(len(directions), len(rows), 2**18):
        heights = directions[block] @ columns
        heights.sort()
        yield block, heights


class SampleTails:
    """Tails in a sample. The sorted projections are kept unless they are too many."""

    def __init__(self, reference: dk.Reference, directions: Array) -> None:
        self.rows, self.rounding, self.directions = reference.rows, reference.rounding, directions
        self._kept: list[tuple[slice, Array]] | None = None
        self._used = False

    def __call__(self, patterns: Array) -> Iterator[Tails]:
        """Yield (K, k, n) tails for one block of directions after another."""
        count, size, dimension = patterns.shape
        points = np.ascontiguousarray(patterns.reshape(-1, dimension).T)
        errors = np.ascontiguousarray(2 * self.rounding(points.T).T)
        for block, ordered in self._sorted():
            for part in dk.blocks(len(ordered), count * size):
                directions = self.directions[block][part]
                sides = _search.sides(
                    ordered[part], directions @ points, np.abs(directions) @ errors
                )
                below, above = (side.reshape(-1, count, size) for side in sides)
                yield Tails(below, above, len(self.rows) - below - above, len(self.rows))

    def cost(self, size: int) -> dk.Cost:
        """A search for each direction, after a sort for each unless those are kept."""
        count, dimension = self.directions.shape
        setup = 0 if self._kept else count * len(self.rows) * (4 + dimension / 10) * 1e-9
        return dk.Cost(
            size * count * (25 + dimension / 5) * 1e-9, 4 * size * (dimension + 4), setup
        )

    def _sorted(self) -> Iterator[tuple[slice, Array]]:
        few = len(self.directions) * len(self.rows) <= _MOST_VALUES_KEPT
        if self._used and few and self._kept is None:
            self._kept = list(sorted_projections(self.rows, self.directions))
        self._used = True
        return iter(self._kept or sorted_projections(self.rows, self.directions))


class LawTails:
    """Tails of a distribution on the line, or of a normal mixture."""

    def __init__(self, law: Law, directions: Array) -> None:
        self.law, self.directions = law, directions

    def __call__(self, patterns: Array) -> Iterator[Tails]:
        """Yield (K, k, n) tails for one block of directions after another."""
        from scipy.special import ndtr

        law = self.law
        if law.mixture is None:
            sides = law.below(patterns[None, ..., 0]), law.above(patterns[None, ..., 0])
            for sign in self.directions[:, 0]:
                below, above = sides if sign > 0 else sides[::-1]
                yield Tails(below, above, law.mass(patterns[None, ..., 0]), 0)
            return
        weights = law.mixture.weights
        for block in dk.blocks(len(self.directions), patterns[..., 0].size * len(weights)):
            means, spreads = (
                part[:, None, None] for part in law.mixture.along(self.directions[block])
            )
            heights = np.moveaxis(patterns @ self.directions[block].T, -1, 0)
            standard = (heights[..., None] - means) / spreads
            yield Tails(
                ndtr(standard) @ weights, ndtr(-standard) @ weights, np.zeros_like(heights), 0
            )

    def cost(self, size: int) -> dk.Cost:
        """Two distribution functions for each direction."""
        return dk.Cost(size * len(self.directions) * 1e-7, 16 * size)
