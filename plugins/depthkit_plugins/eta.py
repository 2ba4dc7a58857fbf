"""The transforms η, from a statistic T to a depth."""

import math

import numpy as np

import depthkit as dk
from depthkit import Array, options
from depthkit.laws import Law
from depthkit.rounding import SAME, lowered
from depthkit.search import least_root

_DEFAULT_RESAMPLES = 9999
_DEFAULT_SPLITS = 999
_MOST_ROWS_PAIRED = 1000


class Reciprocal(dk.Eta):
    """1/(1 + t), for t ≥ 0."""

    domain = (0, math.inf)

    def __call__(self, scores: dk.Scores) -> Array:
        return np.asarray(1 / (1 + _non_negative(scores, self.scorer)))


class Complement(dk.Eta):
    """1 − t, for t from 0 to 1."""

    domain = (0, 1)
    top = 1.0

    def __call__(self, scores: dk.Scores) -> Array:
        # The constants meet first, so a depth of 1e-23 is not lost in 1 − (1 − 1e-23).
        return (self.top - scores.constant) - scores.varying


class Majority(Complement):
    """3/2 − t, for t from 0 to 1."""

    top = 1.5


class Negative(dk.Eta):
    """−t."""

    def __call__(self, scores: dk.Scores) -> Array:
        return 0.0 - scores.total


class Likelihood(dk.Eta):
    """The statistic's constant term, minus t."""

    def __call__(self, scores: dk.Scores) -> Array:
        return 0.0 - scores.varying


class Scaled(dk.Eta):
    """1/(1 + t/s), where s is the q-quantile of the distances between reference points."""

    domain = (0, math.inf)

    def __init__(self, scorer: dk.Scorer, q: float = 0.5) -> None:
        self.scorer = scorer
        q = options.number("q", q, above=0, most=1)
        reference = scorer.reference
        law = reference.law_on_line
        self.exact = bool(law) or (reference.law is None and reference.size <= _MOST_ROWS_PAIRED)
        self.scale = _spacing_of_law(law, q) if law else _spacing_of_sample(reference, q)

    def __call__(self, scores: dk.Scores) -> Array:
        total = _non_negative(scores, self.scorer)
        return self.scale / (self.scale + total) if self.scale else (total == 0).astype(float)


def _spacing_of_law(law: Law, q: float) -> float:
    same = float(np.square(law.atoms[1]).sum()) if law.discrete else 0.0
    low, high = law.quantile(np.array([1e-15, 1 - 1e-15] if q == 1 else [(1 - q) / 8, (7 + q) / 8]))
    if law.discrete:
        low, high = law.atoms[0][[0, -1]]

    def reached(radius: Array) -> Array:
        chance = law.expect(lambda y: law.within(y, radius), np.array([[low + radius[0]]]))
        return np.asarray(chance >= (same + q * (1 - same)) * (1 - SAME))

    return float(least_root(reached, np.array([high - low], dtype=float))[0])


def _spacing_of_sample(reference: dk.Reference, q: float) -> float:
    groups = np.arange(reference.size)[None]
    if reference.size > _MOST_ROWS_PAIRED:
        rng = reference.rng("pairs")
        groups = np.array([rng.choice(reference.size, 64, False) for _ in range(200)])
    apart = np.concatenate([_positive_distances(reference, rows) for rows in groups])
    if not len(apart):  # The sampled rows coincide, but a rare one may differ.
        apart = reference.metric.between(reference.rows[:1], reference.rows)[0]
        apart = apart[apart > 0]
    place = options.share_of(q, len(apart)) - 1
    return float(np.partition(apart, place)[place]) if len(apart) else 0.0


def _positive_distances(reference: dk.Reference, rows: Array) -> Array:
    group = reference.rows[rows]
    distances = reference.metric.between(group, group)
    return np.asarray(distances[np.tri(len(rows), k=-1, dtype=bool) & (distances > 0)])


def _non_negative(scores: dk.Scores, scorer: dk.Scorer) -> Array:
    total = scores.total
    if total.min() < -1e-9:
        raise ValueError(
            f"Statistic {scorer.name!r} gave T = {total.min():g}, but this eta needs T ≥ 0. "
            "Use eta='negative', 'rank' or 'pvalue', which suit any range."
        )
    return np.maximum(total, 0)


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
        floor = lowered(keys)
        count = len(ordered) - np.searchsorted(ordered, floor)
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

    def _from_sample(self, size: int) -> Array:
        raise NotImplementedError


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
        """A discrete T may have other values for m rows than for m − 1, and so miss its ties."""
        self.null(scores.size)
        if self._one_row_short is None:
            return scores.key
        return np.minimum(scores.key, self._one_row_short.score(scores.patterns).key)

    def _permutation_test(self, pattern: Array) -> float:
        given, others = self.scorer.splits(pattern, self.splits)
        # T may be a small difference of large terms, so its own size is no guide to its rounding.
        usual = np.sort(np.abs(others))[len(others) // 10]
        floor = lowered(np.array(given)) - SAME * min(usual, 1e300)
        return (1 + int(np.count_nonzero(others >= floor))) / (1 + len(others))

    def _left_out_keys(self) -> Array:
        keys = np.empty(self.scorer.reference.size)
        keys[self.rows] = self.null(1)[0]
        rest = np.delete(np.arange(len(keys)), self.rows)
        keys[rest] = self.scorer.leave_one_out(rest, folds=True).key
        return keys

    def _from_sample(self, size: int) -> Array:
        scores = self.scorer.leave_one_out(self.rows, folds=True)
        # A statistic that gives keys of its own has seen to its ties.
        if np.array_equal(scores.key, scores.varying) and self._has_ties(np.sort(scores.key)):
            self._one_row_short = self.scorer.without(self.rows[:1])
        return scores.key

    def _has_ties(self, keys: Array) -> bool:
        """Whether rows that differ share a value."""
        values = 1 + np.count_nonzero(keys[:-1] < lowered(keys[1:]))
        reference = self.scorer.reference
        rows = reference.metric.identities(reference.rows[self.rows], reference.size)
        return bool(values < len(keys) and values < len(np.unique(rows, axis=0)))


@dk.hookimpl
def depthkit_etas() -> dict[str, type[dk.Eta]]:
    return {
        "complement": Complement,
        "likelihood": Likelihood,
        "majority": Majority,
        "negative": Negative,
        "pvalue": PValue,
        "rank": Rank,
        "reciprocal": Reciprocal,
        "scaled": Scaled,
    }
