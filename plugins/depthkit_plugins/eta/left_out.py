"""Keys by which new points and the reference's own rows can be compared fairly."""

from functools import cached_property

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.rounding import lowered

_PROBES = 24


class LeftOutKeys:
    """Scores every point without one copy of itself, if the reference has one.

    A point that equals a row may be that row or a new copy of it, and nothing tells which. A row
    that stands for a new point therefore loses a twin too, and so both are treated alike.

    Parameters
    ----------
    scorer : Scorer
    rows : array
        The numbers of the rows that stand for new points.
    """

    def __init__(self, scorer: dk.Scorer, rows: Array) -> None:
        self.scorer, self.rows = scorer, rows
        self._first_copy = scorer.reference.find(scorer.reference.rows)
        self._keys = np.full(scorer.reference.size, np.nan)
        self._has_own_keys = False

    def of(self, scores: dk.Scores, equal_rows: Array) -> Array:
        """Return the keys of points, given the row that each equals, or −1."""
        new = equal_rows < 0
        keys = np.empty(len(new))
        keys[~new] = self.of_rows(equal_rows[~new])
        if new.any():
            points = scores.patterns[new]
            each = (
                scores if new.all() and scorer is self.scorer else scorer.score(points)
                for scorer in self._scorers_of_new_points
            )
            keys[new] = np.min([scored.key for scored in each], axis=0)
        return keys

    def of_rows(self, rows: Array) -> Array:
        """Return the keys of these rows among the others."""
        rows = self._first_copy[rows]
        wanted = np.zeros(len(self._keys), dtype=bool)
        wanted[rows] = True
        unknown = np.flatnonzero(wanted & np.isnan(self._keys))
        if len(unknown):
            scores = self.scorer.leave_one_out(unknown, folds=True)
            self._has_own_keys |= not np.array_equal(scores.key, scores.varying)
            self._keys[unknown] = scores.key
        return np.asarray(self._keys[rows])

    def null(self, rows: Array) -> Array:
        """Return the keys that these rows would get as new points."""
        keys, size, firsts = self.of_rows(rows), len(self._keys), self._first_copy[rows]
        twins = np.full(size, -1)
        np.maximum.at(twins, self._first_copy, np.arange(size))
        repeated = np.unique(firsts[twins[firsts] != firsts])
        if not len(repeated) or size < 10:
            return keys
        # Past some budget of fits, the copies of several rows go at once.
        fits = 10 if self.scorer.refits_slowly else max(10, 100_000 // size)
        without_twin = np.full(size, -np.inf)
        for group in np.array_split(repeated, min(fits, len(repeated))):
            rest = self._without(np.concatenate([group, twins[group]]))
            without_twin[group] = rest.score(self.scorer.reference.rows[group, None]).key
        # A new copy is never stranger than the copies that are there.
        return np.asarray(np.maximum(keys, without_twin[firsts]))

    def _without(self, rows: Array) -> dk.Scorer:
        """If T drifts with the number of rows, other rows make up the usual number."""
        kept = np.delete(np.arange(len(self._keys)), rows)
        if self._drifts:
            size = len(self._keys) - self.scorer.fold_size
            kept = np.resize(self.scorer.reference.rng("spares").permutation(kept), size)
        return self.scorer.among(kept)

    @cached_property
    def _scorers_of_new_points(self) -> list[dk.Scorer]:
        """A row that is left out has fewer others than a new point, which must favour neither."""
        keys = self.of_rows(self.rows)
        distinct = np.sort(self.of_rows(self.rows[self._first_copy[self.rows] == self.rows]))
        # A discrete T takes other values for fewer rows, unless its keys have seen to that.
        tied = (distinct[:-1] >= lowered(distinct[1:], self.scorer.same)).any()
        if not self._drifts and (self._has_own_keys or not tied):
            return [self.scorer]
        count = min(self.scorer.fold_size, len(keys))
        typical = np.argsort(keys)[(2 * np.arange(count) + 1) * len(keys) // (2 * count)]
        fewer = self.scorer.without(self.rows[typical])
        return [fewer] if self._drifts else [self.scorer, fewer]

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
        return bool(max(falls, rises) > 5 * min(falls, rises))
