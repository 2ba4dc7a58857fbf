"""The detector's scores and p-values, for training rows and new ones, complete or not."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .._core.calibration.evidence import count_at_least
from .._core.calibration.ranking import Ranking
from .._core.reference import Reference
from .._runtime.types import Array, Computed
from ._incomplete import IncompleteScores


class RowScores:
    """A row that equals a training row gets that row's score among the others.

    Parameters
    ----------
    training : Reference
    sample : array
        The numbers of the training rows that the ranking is fitted to.
    ranking : Ranking
    imputes : bool
        Whether the missing values of the sample were filled in for that. Incomplete rows are then
        calibrated on their own.
    stored : array, optional
        The scores of the training rows, if they are known.
    """

    def __init__(
        self,
        training: Reference,
        sample: Array,
        ranking: Ranking,
        imputes: bool,
        stored: Array | None,
    ) -> None:
        self.training, self.sample, self.ranking, self.imputes = training, sample, ranking, imputes
        self._is_imputed = self._to_impute(training.rows[sample])
        known = stored is not None and not self._is_imputed.any()
        self.of_sample = stored[sample] if stored is not None and known else ranking.of_rows()
        self.of_training = self._training_scores() if stored is None else stored

    def __call__(self, rows: Array) -> Array:
        return self._scores(rows, self.training.find(rows), self.of_training, self.ranking)

    def pvalues(self, rows: Array) -> Computed:
        """Return the fraction of the other training rows that score as low."""
        numbers, (held_out, of_sample, of_others) = self.training.find(rows), self._nulls
        scores = self._scores(rows, numbers, held_out, self.ranking.calibrated)
        count = count_at_least(of_sample, -scores)
        if len(of_others):
            scores = self._scores(rows, numbers, held_out, self.ranking)
            count = count + count_at_least(of_others, -scores)
        own = numbers >= 0
        return (1 + np.maximum(count - own, 0)) / (1 + len(self.of_training) - own)

    def completed(self, rows: Array) -> Array:
        """Return rows that the ranking takes: the deepest completion of each, if it needs one."""
        if (partial := self._to_impute(rows)).any():
            rows = np.array(rows)
            rows[partial] = self.incomplete.completed(rows[partial])[1]
        return rows

    def warm_up(self, pvalues: bool) -> None:
        """Prepare all that is otherwise left for the first call."""
        row = self.training.rows[:1].copy()
        (self.pvalues if pvalues else self)(row)
        self.ranking(self.ranking.rows[:1])
        if self.imputes and pvalues:
            self.ranking.calibrated(np.nextafter(self.ranking.rows[:1], np.inf))
            self.incomplete.fits  # noqa: B018

    @cached_property
    def incomplete(self) -> IncompleteScores:
        missing = np.isnan(self.training.rows[self.sample])
        return IncompleteScores(self.ranking, self.of_sample, missing)

    @cached_property
    def _nulls(self) -> tuple[Array, Array, Array]:
        """The training rows' calibrated scores, and the sorted keys in the sample and outside it.

        Incomplete rows, and those outside the sample, were scored just as new ones are.
        """
        held_out, own = np.array(self.of_training), self.of_training[self.sample]
        held_out[self.sample] = np.where(self._is_imputed, own, self.ranking.held_out())
        null = np.where(self._is_imputed, own, self.ranking.null())
        return held_out, np.sort(-null), np.sort(-np.delete(held_out, self.sample))

    def _training_scores(self) -> Array:
        rows, own, partial = self.training.rows, np.array(self.of_sample), self._is_imputed
        if partial.any():
            folds = self.incomplete.folds[partial]
            own[partial] = self.incomplete(rows[self.sample[partial]], folds)
        scores = self._new_scores(rows, self.ranking) if len(own) < len(rows) else own
        # All the duplicates of a row of the sample get the score of its first.
        duplicates = self.training.among(self.sample).find(rows)
        return np.where(duplicates >= 0, own[duplicates], scores)

    def _scores(
        self, rows: Array, numbers: Array, known: Array, score: Callable[[Array], Array]
    ) -> Array:
        scores: Array = known[numbers]
        if (new := numbers < 0).any():
            scores[new] = self._new_scores(rows if new.all() else rows[new], score)
        return scores

    def _new_scores(self, rows: Array, score: Callable[[Array], Array]) -> Array:
        if not (partial := self._to_impute(rows)).any():
            return score(rows)
        scores = np.empty(len(rows))
        scores[partial], scores[~partial] = self.incomplete(rows[partial]), score(rows[~partial])
        return scores

    def _to_impute(self, rows: Array) -> Computed:
        return np.isnan(rows).any(axis=1) if self.imputes else np.zeros(len(rows), dtype=bool)
