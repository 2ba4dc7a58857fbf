"""The features of tables with categories and missing values."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from depthkit import Array, Computed
from depthkit.groups import members_of
from depthkit.imputation import imputed
from depthkit.scale import Scale, median

from .alignment import aligned
from .features import LEAST_IN_A_HEAP, Columns, Features, of_columns
from .ranks import NEGLIGIBLE, normal_scores, standardised

# Past so many levels, the rarest of a column share the last few.
_MOST_LEVELS, _SHARED_LEVELS = 64, 16
# Dependence is sought among so many levels, the commonest of each column first, and numbers.
_LEVELS_RELATED, _NUMBERS_RELATED = 20, 10


class Levels:
    """The indicators of one column's levels, whose sum of squares between groups is Pearson's χ².

    Each is centred on the rows that have a value, and is 0 in the others.
    """

    def __init__(self, values: Array, size: int) -> None:
        observed = ~np.isnan(values)
        _, codes = np.unique(values[observed], return_inverse=True)
        counts = np.bincount(codes, np.flatnonzero(observed) < size)
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        kept = _MOST_LEVELS - _SHARED_LEVELS
        ranks = np.where(ranks < kept, ranks, kept + (ranks - kept) % _SHARED_LEVELS)
        # A level that only later rows have counts as half a row.
        counts = np.bincount(ranks, counts).clip(0.5)
        self.codes = np.full(len(values), len(counts), dtype=np.uint8)
        self.codes[observed] = ranks[codes]
        shares = counts / counts.sum()
        indicators = (np.eye(len(counts)) - shares) / np.sqrt(counts / size)
        self.table = np.vstack([indicators, np.zeros(len(counts))])

    def __len__(self) -> int:
        return len(self.table) - 1

    def __call__(self, rows: slice) -> Computed:
        return self.table.take(self.codes[rows], axis=0)


class Mixed:
    """The features of rows that hold numbers, codes and NaN, fitted to the first `size`."""

    def __init__(self, rows: Array, categorical: Array, size: int) -> None:
        self.numbers, self.missing, self.size = rows[:, ~categorical], np.isnan(rows), size
        every = (Levels(column, size) for column in rows.T[categorical])
        self.levels = [levels for levels in every if len(levels) > 1]

    def deciding(self) -> list[Features]:
        """Return all the features. A missing number has the middle score, which adds nothing."""
        found = [*self._of_categories(), *self._of_missing_values()]
        indicators, sources = self._indicators
        found += _associations(indicators, self._scores, sources, self.size)
        if self.numbers.size:
            found += of_columns(Columns(self._scores, self.size))
        return found or [Features("all categories", np.zeros((len(self.missing), 1)))]

    def explaining(self, groups: Array, rng: np.random.Generator) -> list[Features]:
        """Return features of each kind of difference, without the kinds before it."""
        indicators, sources = self._indicators
        within = np.hstack([indicators, self._scores])
        for group in members_of(groups):
            within[group] = standardised(within[group])
        found = _associations(
            within[:, : len(sources)], within[:, len(sources) :], sources, self.size
        )
        numbers = self.numbers[:, ~np.isnan(self.numbers).all(axis=0)]
        if not numbers.size:
            return found
        filled = _filled(numbers, groups, rng) if np.isnan(numbers).any() else numbers
        return found + aligned(filled, Columns(normal_scores(filled)), groups, rng)

    def _of_categories(self) -> list[Features]:
        def together(rows: slice) -> Array:
            return np.hstack([levels(rows) for levels in self.levels])

        each = [Features("each category", x, share=1 / len(self.levels)) for x in self.levels]
        return each + [Features("all categories", together)] * bool(each)

    def _of_missing_values(self) -> list[Features]:
        incomplete = self.missing[:, self.missing.any(axis=0)]
        if not incomplete.size:
            return []
        each = standardised(incomplete * 1.0, self.size)
        return [
            Features("missing in a column", each, largest=True),
            Features("missing in all", each.mean(axis=1, keepdims=True)),
        ]

    @cached_property
    def _scores(self) -> Array:
        scores = np.zeros(self.numbers.shape)
        for column, values in enumerate(self.numbers.T):
            observed = ~np.isnan(values)
            if count := int(observed[: self.size].sum()):
                scores[observed, column] = normal_scores(values[observed, None], count)[:, 0]
        return scores

    @cached_property
    def _indicators(self) -> tuple[Array, Array]:
        """Those of the commonest levels, and the column of each. Two levels need only one."""
        pairs = sorted(
            (level, source)
            for source, levels in enumerate(self.levels)
            for level in range(len(levels) if len(levels) > 2 else 1)
        )[:_LEVELS_RELATED]
        indicators = np.empty((len(self.missing), len(pairs)))
        for column, (level, source) in enumerate(pairs):
            indicators[:, column] = self.levels[source].table[self.levels[source].codes, level]
        return standardised(indicators, self.size), np.array([source for _, source in pairs])


def _filled(numbers: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Impute about each group's median. Middle scores would make a group look narrower.

    A column with a heap keeps to its own values. In the others, imputation must make no heap.
    """
    counts = (np.unique(x, return_counts=True, equal_nan=False)[1] for x in numbers.T)
    is_spread_out = np.array([each.max() < LEAST_IN_A_HEAP for each in counts])
    medians = np.nan_to_num([median(numbers[group]) for group in members_of(groups)])
    centres = (medians * is_spread_out)[groups]
    noise = NEGLIGIBLE * Scale.of(numbers).spread * is_spread_out * rng.random(numbers.shape)
    return np.where(np.isnan(numbers), imputed(numbers - centres, rng) + centres + noise, numbers)


def _associations(indicators: Array, scores: Array, sources: Array, size: int) -> list[Features]:
    """The products of each level's indicator with the numbers, and with other columns' levels."""
    if not indicators.size:
        return []
    if scores.shape[1] > _NUMBERS_RELATED:
        scores = Columns(scores, size).components[:, :_NUMBERS_RELATED]
    values = np.hstack([indicators, standardised(scores, size)])
    sources = np.append(sources, np.full(scores.shape[1], -1))
    first, second = np.nonzero(np.triu(sources[:, None] != sources))
    products: Callable[[slice], Array] = partial(_products, values, first, second)
    terms = Features("associations", products), Features("largest association", products, True)
    return [*terms] if len(first) else []


def _products(values: Array, first: Array, second: Array, rows: slice) -> Computed:
    return values[rows].take(first, 1) * values[rows].take(second, 1)
