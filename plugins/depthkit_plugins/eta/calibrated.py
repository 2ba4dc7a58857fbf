"""Ranks and p-values."""

from abc import abstractmethod
from collections import Counter

import numpy as np

import depthkit as dk
from depthkit import Array, options
from depthkit.rounding import SAME, lowered

from ..bisection import sides_in_line

_DEFAULT_RESAMPLES = 9999
_DEFAULT_SPLITS = 999


class _Calibrated(dk.Eta):
    """Compares T with its values on patterns that do come from the reference."""

    def __init__(self, scorer: dk.Scorer, resamples: int) -> None:
        self.scorer = scorer
        self.resamples = options.count("resamples", resamples)
        reference = scorer.reference
        few = reference.law is None and reference.size <= self.resamples
        self.exact = few and scorer.statistic.sizes[0] == 1
        self.rows = np.arange(reference.size)
        if not few and reference.law is None:
            self.rows = reference.rng("rows").choice(reference.size, self.resamples, False)
        self.same = reference.same
        self._nulls: dict[int, tuple[Array, Array]] = {}

    def null(self, size: int) -> tuple[Array, Array]:
        """The keys of those patterns, as they came and sorted."""
        if size not in self._nulls:
            law = self.scorer.reference.law
            keys = self._from_law(size) if law else self._from_sample(size)
            self._nulls[size] = keys, np.sort(keys)
        return self._nulls[size]

    def others_at_least(self, size: int, keys: Array, rows: Array | None) -> tuple[Array, Array]:
        """Count the null keys ≥ each key, and all null keys. A row does not count itself."""
        unsorted, ordered = self.null(size)
        floor = lowered(keys, self.same)
        count = len(ordered) - sides_in_line(ordered, floor)[0]
        total = np.full(len(keys), len(ordered))
        if rows is not None:
            own = np.full(self.scorer.reference.size, np.nan)
            own[self.rows] = unsorted
            count -= own[rows] >= floor
            total -= ~np.isnan(own[rows])
        return count, total

    def _from_law(self, size: int) -> Array:
        reference = self.scorer.reference
        assert reference.law is not None
        rng, keys = reference.rng("null", size), []
        for block in dk.blocks(self.resamples, size * reference.dimension, 2**22):
            drawn = reference.law.sample((block.stop - block.start) * size, rng)
            keys.append(self.scorer.score(drawn.reshape(-1, size, reference.dimension)).key)
        return np.concatenate(keys)

    @abstractmethod
    def _from_sample(self, size: int) -> Array: ...


class Rank(_Calibrated):
    """The share of the reference's own points, or n-tuples, with T ≥ t."""

    def __init__(self, scorer: dk.Scorer, resamples: int = _DEFAULT_RESAMPLES) -> None:
        super().__init__(scorer, resamples)

    def __call__(self, scores: dk.Scores) -> Array:
        count, total = self.others_at_least(scores.size, scores.key, scores.left_out)
        return np.asarray(count / np.maximum(total, 1))

    def _from_sample(self, size: int) -> Array:
        reference = self.scorer.reference
        tuples = self.rows[:, None]
        if size > 1 and reference.size**size <= self.resamples and reference.size > 1:
            tuples = np.indices((reference.size,) * size).reshape(size, -1).T
        elif size > 1:
            tuples = reference.rng("tuples", size).integers(
                reference.size, size=(self.resamples, size)
            )
        blocks = dk.blocks(len(tuples), size * reference.rows.shape[1], 2**22)
        return np.concatenate([self.scorer.score(reference.rows[tuples[b]]).key for b in blocks])


class PValue(_Calibrated):
    """The p-value of the test that the point or pattern comes from the reference's law."""

    def __init__(self, scorer: dk.Scorer, resamples: int | None = None) -> None:
        super().__init__(scorer, _DEFAULT_RESAMPLES if resamples is None else resamples)
        self.splits = resamples or _DEFAULT_SPLITS
        self.exact &= not scorer.refits_slowly
        self._one_row_short: dk.Scorer | None = None
        self._repeated: dict[bytes, float] = {}

    def __call__(self, scores: dk.Scores) -> Array:
        reference = self.scorer.reference
        if reference.law is None and scores.size > 1:
            return np.array([self._permutation_test(pattern) for pattern in scores.patterns])
        rows = scores.left_out
        if rows is None and scores.size == 1:
            rows = reference.locate(scores.patterns[:, 0])
        keys = self._new_keys(scores) if rows is None else self._left_out_keys()[rows]
        count, total = self.others_at_least(scores.size, keys, rows)
        return np.asarray((1 + count) / (1 + total))

    def _new_keys(self, scores: dk.Scores) -> Array:
        """The keys of new points, lowered where they would miss a tie with rows left out.

        A discrete T may take other values for m rows than for m − 1. And a new copy of a repeated
        row has one more twin than each of those had.
        """
        self.null(scores.size)
        keys = scores.key
        if self._one_row_short is not None:
            keys = np.minimum(keys, self._one_row_short.score(scores.patterns).key)
        if self._repeated:
            twins = [
                self._repeated.get(name, np.inf) for name in self._names(scores.patterns[:, 0])
            ]
            keys = np.minimum(keys, twins)
        return keys

    def _permutation_test(self, pattern: Array) -> float:
        given, others = self.scorer.splits(pattern, self.splits)
        # T may be a small difference of large terms, so its own size is no guide to its rounding.
        usual = np.sort(np.abs(others))[len(others) // 10]
        floor = lowered(np.array(given), self.same) - SAME * min(usual, 1e300)
        return (1 + int(np.count_nonzero(others >= floor))) / (1 + len(others))

    def _left_out_keys(self) -> Array:
        keys = np.empty(self.scorer.reference.size)
        keys[self.rows] = self.null(1)[0]
        rest = np.delete(np.arange(len(keys)), self.rows)
        keys[rest] = self.scorer.leave_one_out(rest, folds=True).key
        return keys

    def _from_sample(self, size: int) -> Array:
        scores = self.scorer.leave_one_out(self.rows, folds=True)
        ordered = np.sort(scores.key)
        values = 1 + np.count_nonzero(ordered[:-1] < lowered(ordered[1:], self.same))
        if values < len(ordered):
            names = self._names(scores.patterns[:, 0])
            copies = Counter(names)
            self._repeated = {
                n: key for n, key in zip(names, scores.key, strict=True) if copies[n] > 1
            }
            # A statistic that gives keys of its own has seen to the ties between other rows.
            if values < len(copies) and np.array_equal(scores.key, scores.varying):
                self._one_row_short = self.scorer.without(self.rows[:1])
        return scores.key

    def _names(self, points: Array) -> list[bytes]:
        reference = self.scorer.reference
        return [row.tobytes() for row in reference.metric.identities(points, reference.size) + 0]
