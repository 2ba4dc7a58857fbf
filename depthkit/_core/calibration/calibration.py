"""Ranks and p-values of points and patterns."""

from collections.abc import Hashable, Iterator
from functools import cached_property

import numpy as np

from ... import options
from ..._runtime.types import Array, Computed
from ...protocols import GroupTerms
from ..reference import Reference
from ..scorer import Scorer
from ..scores import Scores
from .evidence import conclude, count_at_least, counts_among
from .held_out import HeldOutKeys
from .missing import FoldKeys, by_pattern, completed, masks_of
from .null import NullKeys
from .permutation import TermsOf, regrouped


class Calibration:
    """Compares T with its values on points or patterns that do come from the reference.

    Those are draws from a distribution, or the rows of a sample, each scored against the others.
    Points that tie for the greatest T, such as all those outside a hull, are ordered by their
    distance from the centre. A point of a mixed table is compared with rows that lack the same
    cells, and one with no values gets the p-value 1.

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
        self._by_pattern: dict[Hashable, NullKeys] = {}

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
        points, reference = scores.patterns[:, 0], self.scorer.reference
        rows = reference.find(points) if len(self.rows) else np.full(len(points), -1)
        # A row's own key is at least that of a point that equals it, and does not count.
        own = self._is_calibration_row[rows]
        total = len(self.rows) or len(self._points)
        if reference.kind.categorical is None:
            count = self._complete.count(scores, rows, own)
        else:
            count, missing = np.full(len(points), total), np.isnan(points)
            observed = np.flatnonzero(~missing.all(axis=1))
            for pattern, members in by_pattern(missing[observed]):
                alike = observed[members]
                null = self._lacking(pattern, is_complete=not missing[alike[0]].any())
                some = self.scorer.score(scores.patterns[alike])
                count[alike] = null.count(some, rows[alike], own[alike])
        return np.maximum(count - own, 0), total - own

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

    def _lacking(self, pattern: Hashable, is_complete: bool) -> NullKeys:
        """The null points, filled in and then without the cells of a pattern."""
        missing = np.isnan(self._points)
        if is_complete and not missing.any():
            return self._complete
        if pattern not in self._by_pattern:
            masks = masks_of(pattern, missing, self.scorer.reference.rng("masks"))
            points = np.where(masks, np.nan, self._completed_points)
            self._by_pattern[pattern] = NullKeys(self._fold_keys, points)
        return self._by_pattern[pattern]

    @cached_property
    def _complete(self) -> NullKeys:
        points = None if len(self.rows) else self._points
        return NullKeys(HeldOutKeys(self.scorer, self.rows), points)

    @cached_property
    def _fold_keys(self) -> FoldKeys:
        return FoldKeys(self.scorer, self.rows)

    @cached_property
    def _points(self) -> Array:
        """Those that stand for new ones."""
        if self._held_out is not None:
            return self._held_out
        if len(self.rows):
            return self.scorer.reference.rows[self.rows]
        parts = self.scorer.null_scores(1, self.resamples)
        return np.concatenate([part.patterns[:, 0] for part in parts])

    @cached_property
    def _completed_points(self) -> Array:
        return completed(self._points, self.scorer.reference)

    @cached_property
    def _is_calibration_row(self) -> Array:
        """Whether each row, or a duplicate of it, is one. The last place is for no row."""
        reference = self.scorer.reference
        flags = np.zeros(reference.size + 1, dtype=np.intp)
        if len(self.rows):
            flags[reference.find(reference.rows)[self.rows]] = 1
        return flags
