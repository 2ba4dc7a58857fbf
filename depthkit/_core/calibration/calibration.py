"""Ranks and p-values of points and patterns."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ... import options
from ..._runtime.types import Array, Computed
from ...protocols import GroupTerms
from ...rounding import lowered
from ..reference import Reference
from ..scorer import Scorer
from ..scores import Scores
from .evidence import conclude, count_at_least, counts_among
from .held_out import HeldOutKeys
from .permutation import TermsOf, regrouped
from .ties import tie_breakers

# A tie-breaker is a distance, whose rounding may be far above that of a count.
_TOLERANCE_OF_A_DISTANCE = 1e-9


class Calibration:
    """Compares T with its values on points or patterns that do come from the reference.

    Those are draws from a distribution, or the rows of a sample, each scored against the others.
    Points that tie for the greatest T, such as all those outside a hull, are ordered by their
    distance from the centre.

    Parameters
    ----------
    scorer : Scorer
    resamples : int, default 9999
        The most rows, draws or sets of rows to compare with.
    held_out : (k, d) array, optional
        Points that are like the reference's rows, but not among them. They take the rows' place.

    Attributes
    ----------
    rows : array
        The numbers of the calibration rows.
    exact : bool
        Whether every row is one, and is left out on its own.

    Examples
    --------
    >>> import depthkit as dk
    >>> scorer = dk.Scorer("mahalanobis", dk.Reference([1, 2, 3, 4]))
    >>> dk.Calibration(scorer).pvalues(scorer.score(np.array([[[2.5]], [[9.0]]])))
    array([1. , 0.2])
    """

    def __init__(
        self, scorer: Scorer, resamples: int = 9999, held_out: Array | None = None
    ) -> None:
        self.scorer, self.resamples = scorer, options.count("resamples", resamples)
        reference, self._held_out = scorer.reference, held_out
        self.rows = np.arange(0 if reference.law or held_out is not None else reference.size)
        if len(self.rows) > self.resamples:
            self.rows = reference.rng("rows").choice(reference.size, self.resamples, False)
        each_row = len(self.rows) == reference.size and scorer.statistic.sizes[0] == 1
        self.exact = held_out is not None or (each_row and not scorer.refits_slowly)
        self._nulls: dict[int, Array] = {}

    def pvalues(self, scores: Scores, splits: int = 999) -> Computed:
        """Return (1 + #{T* ≥ T})/(1 + B). A pattern against a sample takes so many splits."""
        if scores.size > 1 and not self.scorer.reference.law:
            return np.array([self._permutation_pvalue(x, splits) for x in scores.patterns])
        count, total = (
            self.among_points(scores) if scores.size == 1 else self.among_patterns(scores)
        )
        return (1 + count) / (1 + total)

    def among_points(self, scores: Scores) -> tuple[Array, Array | int]:
        """Count the other points that are at least as outlying as each, and all the others."""
        rows = self.scorer.reference.find(scores.patterns[:, 0]) if len(self.rows) else None
        rows = np.full(len(scores.patterns), -1) if rows is None else rows
        keys = self._keys.of(scores, rows)
        count = count_at_least(self._ordered, keys, self.scorer.tie_tolerance)
        # A row's own key is at least that of a point that equals it, and does not count.
        own = self._is_calibration_row[rows]
        last = (keys >= self._greatest) & (count > own)
        if last.any() and self._tie_breaker:
            breaker, ordered = self._tie_breaker
            distances = breaker.of(breaker.scorer.score(scores.patterns[last]), rows[last])
            count[last] = count_at_least(ordered, distances, _TOLERANCE_OF_A_DISTANCE)
        return np.maximum(count - own, 0), len(self._ordered) - own

    def among_patterns(
        self, scores: Scores, null: Iterator[Scores] | None = None
    ) -> tuple[Array, Array | int]:
        """The same for patterns. The `null` ones are by default those of `Scorer.null_scores`."""
        if scores.size not in self._nulls:
            null = null or self.scorer.null_scores(scores.size, self.resamples)
            self._nulls[scores.size] = np.sort(np.concatenate([part.key for part in null]))
        ordered = self._nulls[scores.size]
        return count_at_least(ordered, scores.key, self.scorer.tie_tolerance), len(ordered)

    def _permutation_pvalue(self, pattern: Array, count: int) -> float:
        scorer, reference = self.scorer, self.scorer.reference
        if not scorer.fast_path(GroupTerms):
            totals = np.append(*scorer.splits(pattern, count))
            return float(counts_among(totals, scorer.tie_tolerance)[0] / len(totals))

        def prepare(pool: Reference, groups: Array) -> TermsOf:
            statistic = scorer.on(pool).fast_path(GroupTerms)
            assert statistic is not None
            return statistic.group_terms(None)

        groups = np.repeat([0, 1], [reference.size, len(pattern)])
        terms = regrouped(prepare, reference.pooled(pattern), groups, count)
        return conclude(terms, scorer.tie_tolerance).pvalue

    def _null_of(self, keys: HeldOutKeys, chosen: Array | slice) -> Computed:
        """One statistic's keys for some of the points that stand for new ones."""
        if len(self.rows):
            return keys.null(self.rows[chosen])
        return keys.scorer.score(self._points[chosen]).key

    @cached_property
    def _points(self) -> Array:
        if self._held_out is not None:
            return self._held_out[:, None]
        return np.concatenate(
            [part.patterns for part in self.scorer.null_scores(1, self.resamples)]
        )

    @cached_property
    def _keys(self) -> HeldOutKeys:
        return HeldOutKeys(self.scorer, self.rows)

    @cached_property
    def _null(self) -> Array:
        return self._null_of(self._keys, slice(None))

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self._null)

    @cached_property
    def _greatest(self) -> Array:
        """The key from which points tie for last. A fold may give infinity where no other does."""
        ordered = self._ordered
        finite = max(int(np.searchsorted(ordered, np.inf)), 1) if self.scorer.refits_slowly else 0
        return lowered(ordered[finite - 1], self.scorer.tie_tolerance)

    @cached_property
    def _tie_breaker(self) -> tuple[HeldOutKeys, Array] | None:
        """The first that is finite for all the null points that tie for last, with their keys."""
        found = None
        for scorer in tie_breakers(self.scorer.reference):
            keys = HeldOutKeys(scorer, self.rows)
            found = keys, np.sort(self._null_of(keys, self._null >= self._greatest))
            if found[1][-1] < np.inf:
                break
        return found

    @cached_property
    def _is_calibration_row(self) -> Array:
        """Whether each row, or a duplicate of it, is one. The last place is for no row."""
        reference = self.scorer.reference
        flags = np.zeros(reference.size + 1, dtype=np.intp)
        if len(self.rows):
            flags[reference.find(reference.rows)[self.rows]] = 1
        return flags
