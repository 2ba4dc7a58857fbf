"""The base of statistics that combine a univariate rank statistic over directions."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

import depthkit as dk
from depthkit import Array, Computed

from ..builtin import BuiltIn
from .ranks import LawTails, SampleTails, Tails, has_projections
from .splits import Splits


class RankStatistic(BuiltIn):
    """Gives points, patterns, distributions and rows left out from one formula."""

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
        return self._combined(patterns, self.along)

    def leave_one_out(self, rows: Array) -> dk.Score:
        return self._combined(
            self.reference.rows[rows, None],
            lambda tails: self.along(tails._replace(equal=tails.equal - 1, rows=tails.rows - 1)),
        )

    def cost(self, size: int) -> dk.Cost:
        return self.tails.cost(size)

    def _combined(self, patterns: Array, along: Callable[[Tails], Array]) -> Computed:
        operation: np.ufunc = np.add if self.averages else np.maximum

        def over_run(blocks: Iterator[Tails]) -> Computed:
            return reduce(operation, (operation.reduce(along(block)) for block in blocks))[:, None]

        total = operation.reduce(self.tails.map(patterns, over_run), axis=1)
        return total / (len(self.directions) if self.averages else 1)


class RankTest(RankStatistic):
    """One that takes patterns. The pooled rows are ranked once for all the splits of a test."""

    @abstractmethod
    def along_splits(self, splits: Splits, below: Array) -> Array:
        """Return the (K, P) univariate statistics, given how many rows are below each row."""

    def score_splits(self, splits: Array) -> Array:
        rows = self.reference.rows
        prepared = Splits(splits, len(rows))
        return self._combined(rows[None], lambda t: self.along_splits(prepared, t.below[:, 0]))

    def split_cost(self, size: int) -> dk.Cost:
        ranking, count = self.cost(self.reference.size), len(self.directions)
        return dk.Cost(size * (count + 10) * 1e-9, size + count, ranking.seconds + ranking.setup)
