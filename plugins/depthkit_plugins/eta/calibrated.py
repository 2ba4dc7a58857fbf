"""Ranks and p-values."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.rounding import lowered, tie_floors

from .._shared.bisection import sides_in_line
from .left_out import LeftOutKeys
from .tie_breakers import tie_breakers

_DEFAULT_RESAMPLES = 9999
_DEFAULT_SPLITS = 999


class _PointOrder:
    """One statistic's keys: of the points that stand for the reference, and of queries."""

    def __init__(self, scorer: dk.Scorer, members: Array, chosen: Array | slice) -> None:
        """`members` are row numbers, or draws from a distribution. Only the `chosen` count."""
        self.scorer = scorer
        self.left_out = None if scorer.reference.law else LeftOutKeys(scorer, members)
        members = members[chosen]
        self.null = self.left_out.null(members) if self.left_out else scorer.score(members).key
        self.ordered = np.sort(self.null)

    def keys(self, scores: dk.Scores, equal_rows: Array) -> Array:
        return self.left_out.of(scores, equal_rows) if self.left_out else scores.key


class _Calibrated(dk.Eta):
    """Compares T with its values on patterns that do come from the reference."""

    rescores = True

    def __init__(self, scorer: dk.Scorer, resamples: int) -> None:
        self.scorer = scorer
        self.resamples = options.count("resamples", resamples)
        reference = scorer.reference
        few = reference.law is None and reference.size <= self.resamples
        self.exact = few and scorer.statistic.sizes[0] == 1 and not scorer.refits_slowly
        self.rows = np.arange(reference.size)
        if not few and reference.law is None:
            self.rows = reference.rng("rows").choice(reference.size, self.resamples, False)
        self._nulls: dict[int, Array] = {}

    def among_points(self, scores: dk.Scores) -> tuple[Array, Array]:
        """Count the other points that are at least as strange as each, and all the others."""
        reference, order = self.scorer.reference, self._order
        rows = reference.find(scores.patterns[:, 0])
        keys = order.keys(scores, rows)
        count = _at_least(order.ordered, keys, self.scorer.tie_tolerance)
        # A row's own key is at least that of a point that equals it, and does not count.
        own = self._stands_in[rows]
        last = (keys >= self._worst) & (count > own)
        if last.any():
            breaker = self._tie_breaker
            distances = breaker.keys(breaker.scorer.score(scores.patterns[last]), rows[last])
            count[last] = _at_least(breaker.ordered, distances, 1e-9)
        return np.maximum(count - own, 0), len(order.null) - own

    def among_patterns(self, scores: dk.Scores, null: Iterator[dk.Scores]) -> tuple[Array, int]:
        """Count the null patterns that are at least as strange as each, and all of them."""
        if scores.size not in self._nulls:
            self._nulls[scores.size] = np.sort(np.concatenate([part.key for part in null]))
        ordered = self._nulls[scores.size]
        return _at_least(ordered, scores.key, self.scorer.tie_tolerance), len(ordered)

    @cached_property
    def _members(self) -> Array:
        if self.scorer.reference.law is None:
            return self.rows
        return np.concatenate(
            [scores.patterns for scores in self.scorer.null_scores(1, self.resamples)]
        )

    @cached_property
    def _order(self) -> _PointOrder:
        return _PointOrder(self.scorer, self._members, slice(None))

    @cached_property
    def _worst(self) -> Array:
        """The key from which points tie for last. A fold may give infinity where no other does."""
        ordered = self._order.ordered
        finite = max(int(np.searchsorted(ordered, np.inf)), 1) if self.scorer.refits_slowly else 0
        return lowered(ordered[finite - 1], self.scorer.tie_tolerance)

    @cached_property
    def _tie_breaker(self) -> _PointOrder:
        """Orders the points that tie for the least depth, such as all those outside a hull."""
        last = self._order.null >= self._worst
        for scorer in tie_breakers(self.scorer.reference):
            order = _PointOrder(scorer, self._members, last)
            if order.ordered[-1] < np.inf:
                break
        return order

    @cached_property
    def _stands_in(self) -> Array:
        """Whether a copy of each row is among the members. The last place is for no row."""
        reference = self.scorer.reference
        flags = np.zeros(reference.size + 1, dtype=np.intp)
        if reference.law is None:
            flags[reference.find(reference.rows)[self.rows]] = 1
        return flags


def _at_least(ordered: Array, keys: Array, tolerance: float) -> Array:
    return len(ordered) - sides_in_line(ordered, lowered(keys, tolerance))[0]


class Rank(_Calibrated):
    """The fraction of the reference's own points, or sets of n, with T ≥ t.

    Parameters
    ----------
    resamples : int
        The most points or sets to compare with.
    leave_out : bool
        Score each against the other rows. With False, Dong and Lee's rule, a row is scored
        against a sample that holds it, and so looks more typical than a new point.

    References
    ----------
    Liu and Singh (1993), "A quality index based on data depth and multivariate rank tests", JASA
    88.

    Examples
    --------
    >>> dk.depth([2.5, 9], [1, 2, 3, 4], "mahalanobis", eta="rank")
    array([1., 0.])
    """

    def __init__(
        self, scorer: dk.Scorer, resamples: int = _DEFAULT_RESAMPLES, leave_out: bool = True
    ) -> None:
        super().__init__(scorer, resamples)
        self.leave_out = options.flag("leave_out", leave_out)

    def __call__(self, scores: dk.Scores) -> Computed:
        size = scores.size
        if size == 1 and self._leaves_out(1):
            count, total = self.among_points(scores)
            return count / np.maximum(total, 1)
        if self._leaves_out(size) and not self.scorer.statistic.size_free:
            scores = self._with_fewer_rows(size).score(scores.patterns)
        fresh = self.scorer.reference.law or self._leaves_out(size)
        null = self.scorer.null_scores(size, self.resamples) if fresh else self._in_sample(size)
        count, others = self.among_patterns(scores, null)
        if scores.left_out is None:
            return count / others
        own = np.isin(scores.left_out, self.rows)
        floor = lowered(scores.key, self.scorer.tie_tolerance)
        count -= own & (self.scorer.score(scores.patterns).key >= floor)
        return count / np.maximum(others - own, 1)

    def _leaves_out(self, size: int) -> bool:
        reference = self.scorer.reference
        return self.leave_out and (size == 1 if reference.law else 2 * size <= reference.size)

    def _with_fewer_rows(self, size: int) -> dk.Scorer:
        reference = self.scorer.reference
        return self.scorer.without(reference.rng("spares").choice(reference.size, size, False))

    def _in_sample(self, size: int) -> Iterator[dk.Scores]:
        reference = self.scorer.reference
        tuples, rng = self.rows[:, None], reference.rng("tuples", size)
        if size > 1 and reference.size**size <= self.resamples and reference.size > 1:
            tuples = np.indices((reference.size,) * size).reshape(size, -1).T
        elif size > 1:
            tuples = rng.integers(reference.size, size=(self.resamples, size))
        for block in dk.blocks(len(tuples), size * reference.rows.shape[1], 2**22):
            yield self.scorer.score(reference.rows[tuples[block]])


class PValue(_Calibrated):
    """The p-value of the test that the point or pattern comes from the reference's distribution.

    It is (1 + #{T* ≥ t})/(1 + B), for B values T* that do come from the reference.

    Parameters
    ----------
    resamples : int, optional
        The most for B: by default 9,999 rows or draws, or 999 splits for a pattern and a sample.

    References
    ----------
    Phipson and Smyth (2010), "Permutation p-values should never be zero", Statistical Applications
    in Genetics and Molecular Biology 9.

    Examples
    --------
    >>> dk.depth([2.5, 9], [1, 2, 3, 4], "mahalanobis", eta="pvalue")
    array([1. , 0.2])
    """

    def __init__(self, scorer: dk.Scorer, resamples: int | None = None) -> None:
        super().__init__(scorer, _DEFAULT_RESAMPLES if resamples is None else resamples)
        self.splits = resamples or _DEFAULT_SPLITS

    def __call__(self, scores: dk.Scores) -> Computed:
        total: Array | int
        if scores.size == 1:
            count, total = self.among_points(scores)
        elif self.scorer.reference.law:
            count, total = self.among_patterns(
                scores, self.scorer.null_scores(scores.size, self.resamples)
            )
        else:
            count, total = np.transpose([*map(self._among_splits, scores.patterns)])
        return (1 + count) / (1 + total)

    def _among_splits(self, pattern: Array) -> tuple[int, int]:
        given, others = self.scorer.splits(pattern, self.splits)
        floor = tie_floors(np.append(given, others), self.scorer.tie_tolerance)[0]
        return int(np.count_nonzero(others >= floor)), len(others)
