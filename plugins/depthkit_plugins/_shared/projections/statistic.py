"""The base of statistics that combine a univariate rank statistic over directions."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import reduce

import numpy as np

import depthkit as dk
from depthkit import Array, Computed

from ..builtin import BuiltIn
from .ranks import LawTails, SampleTails, Tails, has_projections


class RankStatistic(BuiltIn):
    """Gives points, patterns, distributions, rows left out and splits from one formula."""

    #: Whether T is the mean over directions, rather than the greatest.
    averages = False

    def __init__(self, reference: dk.Reference, directions: Array) -> None:
        self.reference, self.directions = reference, directions
        law = reference.law if has_projections(reference.law) else None
        self.uses_law = law is not None
        self.tails = LawTails(law, directions) if law else SampleTails(reference, directions)

    @abstractmethod
    def along(self, tails: Tails) -> Array:
        """Return the (K, k) univariate statistics from (K, k, n) tails."""

    def score(self, patterns: Array) -> dk.Score:
        return self._combined(patterns, lambda tails: [tails])

    def leave_one_out(self, rows: Array) -> dk.Score:
        return self._combined(
            self.reference.rows[rows, None],
            lambda tails: [tails._replace(equal=tails.equal - 1, rows=tails.rows - 1)],
        )

    def score_splits(self, splits: Array) -> Array:
        members, places = np.unique(splits, return_inverse=True)

        def among_the_rest(pooled: Tails) -> Iterator[Tails]:
            for part in dk.blocks(len(pooled.below), splits.size):
                yield _among_the_rest(pooled, part, places.reshape(splits.shape))

        return self._combined(self.reference.rows[None, members], among_the_rest)

    def cost(self, size: int) -> dk.Cost:
        return self.tails.cost(size)

    def _combined(self, patterns: Array, adjust: Callable[[Tails], Iterable[Tails]]) -> Computed:
        operation: np.ufunc = np.add if self.averages else np.maximum

        def over_run(blocks: Iterator[Tails]) -> Computed:
            parts = (operation.reduce(self.along(t)) for block in blocks for t in adjust(block))
            return reduce(operation, parts)[:, None]

        total = operation.reduce(self.tails.map(patterns, over_run), axis=1)
        return total / (len(self.directions) if self.averages else 1)


def _among_the_rest(pooled: Tails, part: slice, splits: Array) -> Tails:
    """Take the members of each split out of one another's tails."""
    size = splits.shape[1]
    below = _less_members(np.sort(pooled.below[part, 0][:, splits]))
    above = _less_members(np.sort(pooled.above[part, 0][:, splits]))[..., ::-1]
    return Tails(below, above, pooled.rows - size - below - above, pooled.rows - size)


def _less_members(counts: Array) -> Array:
    """Sorted members that tie have equal counts, and the same members before them."""
    starts = np.diff(counts, prepend=-1) > 0
    return counts - np.maximum.accumulate(starts * np.arange(counts.shape[-1]), axis=-1)
