"""Scores rows that have missing values, on the scale of complete rows."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from .._core.calibration.missing import by_pattern, masks_of
from .._core.calibration.ranking import Ranking
from .._runtime.chunks import blocks
from .._runtime.types import Array
from ..imputation import Completion

_FOLDS = 5


class IncompleteScores:
    """A row gets the score of its deepest completion, so only the cells that it has count.

    Imputation biases the score upwards. So the same cells are taken from the reference's rows, and
    the score moves to the same quantile of their complete scores.

    Parameters
    ----------
    ranking : Ranking
    scores : array
        Those of its rows, each among the others.
    missing : (m, d) array
        Which cells of its rows were filled in.
    """

    def __init__(self, ranking: Ranking, scores: Array, missing: Array) -> None:
        self.ranking, self.scores, self.missing = ranking, scores, missing
        self.inliers = ranking.inliers
        self.folds = np.arange(len(scores)) % _FOLDS
        self._is_native = all(s.takes_tables for s in (ranking.chosen, ranking.tie_breaker))
        self._maps: dict[Hashable, tuple[Array, Array]] = {}

    def __call__(self, points: Array, folds: Array | None = None) -> Array:
        """Score incomplete points. Reference rows must come with their folds."""
        raw, missing = self.completed(points, folds)[0], np.isnan(points)
        for key, alike in by_pattern(missing):
            if key not in self._maps:
                self._maps[key] = self._map(masks_of(key, self.missing, np.random.default_rng(0)))
            partial, complete = self._maps[key]
            beyond = raw[alike] + min(complete[0] - partial[0], 0)
            raw[alike] = np.where(
                raw[alike] < partial[0], beyond, np.interp(raw[alike], partial, complete)
            )
        return raw

    def completed(self, points: Array, folds: Array | None = None) -> tuple[Array, Array]:
        """Return the score of each point's deepest completion, and that completion."""
        scores, filled = np.empty(len(points)), np.empty(points.shape)
        folds = np.zeros(len(points), dtype=int) if folds is None else folds
        for fold in np.unique(folds):
            ranking, completion = self.fits[fold]
            chosen = np.flatnonzero(folds == fold)
            for rows in (chosen[block] for block in blocks(len(chosen), points.shape[1], 2**21)):
                some = points[rows]
                tried = np.array([some] if self._is_native else [*completion.candidates(some)])
                found = ranking(tried.reshape(-1, points.shape[1])).reshape(len(tried), -1)
                scores[rows], filled[rows] = found.max(0), tried[found.argmax(0), range(len(rows))]
        return scores, filled

    @cached_property
    def fits(self) -> list[tuple[Ranking, Completion]]:
        """Without its fold, a row cannot be completed from itself."""
        rows, fits = self.ranking.rows, []
        for fold in np.unique(self.folds):
            donors = (self.folds != fold) & (self.inliers | ~self.inliers[self.folds != fold].any())
            fits.append(
                (self.ranking.without(np.flatnonzero(self.folds == fold)), Completion(rows[donors]))
            )
        return fits

    def _map(self, masks: Array) -> tuple[Array, Array]:
        """The quantiles of the rows' scores without these cells, and with them."""
        partial = self.completed(np.where(masks, np.nan, self.ranking.rows), self.folds)[0]
        # An outlier that the missing cells hide says nothing of how often inliers seem far out.
        kept = self.inliers | (partial <= np.quantile(partial[self.inliers], 0.1))
        distinct, places = np.unique(np.sort(partial[kept]), return_inverse=True)
        return distinct, np.bincount(places, np.sort(self.scores[kept])) / np.bincount(places)
