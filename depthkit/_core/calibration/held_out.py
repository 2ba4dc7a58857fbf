"""Keys by which new points and the reference's own rows can be compared fairly."""

from functools import cached_property

import numpy as np

from ..._runtime.types import Array, Computed
from ...rounding import lowered
from ..scorer import Scorer
from ..scores import Scores
from .evidence import count_at_least

# T drifts if, of so many trials without a row, it moves so many times more often one way.
_PROBES, _DRIFT_RATIO = 24, 5
# Duplicates are removed in groups, by fits that see about so many rows in all. But a group and its
# duplicates are at most a tenth of the rows, and fewer rows than that have none removed.
_ROWS_REFITTED, _TENTH = 30_000, 10
# The row that stands for those near a threshold has this fraction of the rows beyond it.
_NEAR_A_THRESHOLD = 0.04


class HeldOutKeys:
    """Scores every point without one duplicate of itself, if the reference has one.

    A point that equals a row may be that row or a new duplicate of it, and nothing tells which. So
    when a calibration row has duplicates, one of them is removed with it.

    Parameters
    ----------
    scorer : Scorer
    rows : array
        The numbers of the calibration rows, which stand for new points. There may be none.
    """

    def __init__(self, scorer: Scorer, rows: Array) -> None:
        self.scorer, self.rows = scorer, rows
        self._keys = np.full(scorer.reference.size, np.nan)

    @cached_property
    def _first_copy(self) -> Array:
        return self.scorer.reference.find(self.scorer.reference.rows)

    def of(self, scores: Scores, equal_rows: Array) -> Array:
        """Return the keys of points, given the row that each equals, or −1."""
        if not len(self.rows):
            return scores.key
        new = equal_rows < 0
        if not new.any():
            return self.of_rows(equal_rows)
        keys = np.empty(len(new))
        keys[~new] = self.of_rows(equal_rows[~new])
        each = (
            scores if new.all() and scorer is self.scorer else scorer.score(scores.patterns[new])
            for scorer in self._scorers_of_new_points
        )
        keys[new] = np.min([scored.key for scored in each], axis=0)
        return keys

    def of_rows(self, rows: Array) -> Computed:
        """Return the keys of these rows among the others."""
        rows = self._first_copy[rows]
        unknown = rows[np.isnan(self._keys[rows])]
        if len(unknown):
            wanted = np.zeros(len(self._keys), dtype=bool)
            wanted[unknown] = True
            unknown = np.flatnonzero(wanted)
            self._keys[unknown] = self.scorer.leave_one_out(unknown, folds=True).key
        return self._keys[rows]

    def null(self, rows: Array) -> Computed:
        """Return the keys that these rows would get as new points."""
        keys, size, firsts = self.of_rows(rows), len(self._keys), self._first_copy[rows]
        copies = np.flatnonzero(self._first_copy != np.arange(size))
        if not len(copies) or size < _TENTH:
            return keys
        duplicates = np.full(size, -1)
        duplicates[self._first_copy[copies]] = copies
        repeated = np.unique(firsts[duplicates[firsts] >= 0])
        affordable = 0 if self.scorer.refits_slowly else _ROWS_REFITTED // size
        fits = max(-(-2 * _TENTH * len(repeated) // size), affordable)
        without_one = np.full(size, -np.inf)
        for group in np.array_split(repeated, min(fits, len(repeated))) if len(repeated) else ():
            rest = self._without(np.concatenate([group, duplicates[group]]))
            without_one[group] = rest.score(self.scorer.reference.rows[group, None]).key
        # A new duplicate is never more outlying than those that are there.
        return np.maximum(keys, without_one[firsts])

    def _without(self, rows: Array) -> Scorer:
        """If the number of rows matters, other rows make up that of a row left out."""
        kept = np.delete(np.arange(len(self._keys)), rows)
        if self._drifts or self._is_discrete:
            spare = len(rows) - self.scorer.fold_size
            typical = self._typical(np.setdiff1d(self.rows, rows), abs(spare))
            kept = np.append(kept, typical) if spare > 0 else np.setdiff1d(kept, typical)
        return self.scorer.among(kept)

    @cached_property
    def _scorers_of_new_points(self) -> list[Scorer]:
        """A row that is left out has fewer others than a new point, which must favour neither."""
        if not (self._drifts or self._is_discrete):
            return [self.scorer]
        # Near a threshold, a new point competes with outlying rows, none of which sees itself.
        beyond = int(_NEAR_A_THRESHOLD * len(self.rows))
        outlying = self._in_order(self.rows)[-1 - beyond]
        others = self._typical(self.rows[self.rows != outlying], self.scorer.fold_size - 1)
        fewer = self.scorer.without(np.append(others, outlying))
        return [fewer] if self._drifts else [self.scorer, fewer]

    def _typical(self, rows: Array, count: int) -> Computed:
        """Some of these rows, spread evenly over the order of their keys."""
        places = (2 * np.arange(count * bool(len(rows))) + 1) * len(rows) // (2 * count or 1)
        return self._in_order(rows)[places]

    def _in_order(self, rows: Array) -> Computed:
        """From the least key up. Rounding has no say in the order of those that tie."""
        keys = self.of_rows(rows)
        counts = count_at_least(np.sort(keys), keys, self.scorer.tie_tolerance)
        return rows[np.argsort(-counts, kind="stable")]

    @cached_property
    def _is_discrete(self) -> bool:
        """Whether T ties, and so would just miss those ties with one more row. Counts do not."""
        keys = np.sort(self.of_rows(self.rows))
        if self.scorer.refits_slowly or np.array_equal(keys, np.round(keys)):
            return False
        return bool((keys[:-1] >= lowered(keys[1:], self.scorer.tie_tolerance)).any())

    @cached_property
    def _drifts(self) -> bool:
        """Whether T nearly always moves one way when a row goes, as a sum does."""
        scorer, reference = self.scorer, self.scorer.reference
        if scorer.statistic.size_free or reference.size < 4:
            return False
        if scorer.refits_slowly:
            return True
        rng = reference.rng("probes")
        pairs = np.array([rng.choice(reference.size, 2, False) for _ in range(_PROBES)])
        before = self.of_rows(pairs[:, 0])
        after = np.concatenate(
            [scorer.without(pair).score(reference.rows[None, pair[:1]]).key for pair in pairs]
        )
        falls, rises = np.sum(after < lowered(before)), np.sum(before < lowered(after))
        return bool(max(falls, rises) > _DRIFT_RATIO * min(falls, rises))
