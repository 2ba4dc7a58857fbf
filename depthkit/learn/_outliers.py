"""Outliers as the rows of least depth."""

import warnings
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from .. import options as check
from .._core.depth import Depth
from .._core.registry import EtaLike, StatisticLike
from .._core.storage import stored_in
from .._input.containers import labelled_like
from .._input.row_index import RowIndex, without_nan
from .._runtime.adapter import to_pandas
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..rounding import lowered
from ._base import DepthEstimator
from ._blame import blame
from ._completion import Completion, imputed
from ._cross_fitted import CUT
from ._curve_outlyingness import KINDS, CurveOutlyingness
from ._gaps import GapScores
from ._outlyingness import Outlyingness
from ._ranking import Ranking, cut_at


@stored_in("depthkit.learn")
class DepthOutlierDetector(OutlierMixin, DepthEstimator):  # type: ignore[misc]
    """Flags the least deep rows, decides how many there are, and says why.

    A training row is always scored against the others. A row with NaN is judged on the columns
    that it has, and is as likely to be flagged as a complete one.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
        "auto" blends the distance to a near row with a robust Mahalanobis distance. For `Curves`
        it measures magnitude, shape and spikes. It also orders the rows that another statistic
        ties, such as all those outside a hull.
    eta : optional
        It affects only `depth`, as every η orders the rows alike.
    options : dict, optional
    contamination : "auto" or float
        The fraction of the training rows to flag, as nearly as ties allow. "auto" flags as many as
        stand out from the rest, which may be none. `alpha` overrides it.
    alpha : float, optional
        Flag the rows with a p-value of at most this: the rate of false alarms.
    fdr : bool or str
        Adjust the p-values of each call to `predict` for false discoveries, by Benjamini and
        Hochberg's method or the named one of statsmodels' ``multipletests``. It needs `alpha`.
    max_samples : int or None
        With more training rows, depths are taken among a seeded subsample of this size, so that
        the time is linear. Every row is still scored, and counts towards the p-values.
    random_state : int, RandomState or None
    n_jobs, progress
        As for `Depth`.

    Attributes
    ----------
    scores_ : array
        The `score_samples` of the training rows.
    offset_ : float
        The score below which a row is an outlier.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((100, 3))
    >>> X[7, 2], X[9, 0] = 9, np.nan
    >>> detector = DepthOutlierDetector().fit(X)
    >>> np.flatnonzero(detector.predict(X) == -1), detector.explain(X[[7]]).argmax(axis=1)
    (array([7]), array([2]))
    """

    _takes_gaps = True

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        contamination: float | str = "auto",
        alpha: float | None = None,
        fdr: bool | str = False,
        max_samples: int | None = 2000,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        super().__init__(
            statistic, eta=eta, options=options, random_state=random_state, n_jobs=n_jobs
        )
        self.contamination, self.alpha, self.fdr = contamination, alpha, fdr
        self.max_samples, self.progress = max_samples, progress

    def fit(self, X: Any, y: Any = None) -> "DepthOutlierDetector":
        """Prepare the depth, and score each row against the others."""
        self._fit(X, None)
        size = len(self.scores_)
        if self.alpha and self.alpha * (size + 1) < 1 - 1e-12:
            warnings.warn(
                f"With {size} training rows no p-value is below 1/{size + 1}, "
                f"so alpha={self.alpha} flags nothing.",
                stacklevel=2,
            )
        return self

    @one_job
    def depth(self, X: Any) -> Computed:
        """Return the depth of each row, or of its deepest completion, after η."""
        if self.eta == "pvalue":
            return self.pvalues(X)
        rows = self._completed(self._read(X))
        return self._model(rows)

    @one_job
    def score_samples(self, X: Any) -> Array:
        """Return a score that rises with depth: minus T, or its stand-in, with ties ordered."""
        return self._scores(self._read(X))

    @one_job
    def pvalues(self, X: Any) -> Computed:
        """Return the p-value of each row, for the hypothesis that it is like the training rows."""
        rows = self._read(X)
        complete, size = ~self._has_gaps(rows), len(self._sample)
        if complete.all() and size == len(self._rows):
            return self._test()(rows)
        scores, found = self._scores(rows), np.empty(len(rows))
        own = self._numbers(rows) >= 0
        among = _at_most(self.scores_, scores[~complete]) - own[~complete]
        found[~complete] = (1 + among) / (1 + len(self.scores_) - own[~complete])
        # Rows outside the subsample were scored just as new ones are, and add to its own count.
        rows, scores, own = rows[complete], scores[complete], own[complete]
        in_sample = self._model.reference.find(rows) >= 0
        count = np.rint(self._test()(rows) * (1 + size - in_sample))
        others = _at_most(np.delete(self.scores_, self._sample), scores) - (own & ~in_sample)
        found[complete] = (count + others.clip(0)) / (1 + len(self.scores_) - (own | in_sample))
        return found.clip(None, 1)

    def decision_function(self, X: Any) -> Array:
        """Return the score less `offset_`: negative for outliers, before any `fdr`.

        With `alpha` the p-values decide, so a row near the cut may be moved across it.
        """
        margins: Array = self.score_samples(X) - self.offset_
        if self.alpha is None:
            return margins
        flagged = self.pvalues(X) <= self.alpha
        return np.where(flagged, np.minimum(margins, -1e-300), np.maximum(margins, 0))

    def predict(self, X: Any) -> Array:
        """Return −1 for outliers and 1 for the rest."""
        if self.alpha is None:
            return np.where(self.decision_function(X) < 0, -1, 1)
        pvalues = self.pvalues(X)
        if not self.fdr:
            return np.where(pvalues <= self.alpha, -1, 1)
        from statsmodels.stats.multitest import multipletests

        method = self.fdr if isinstance(self.fdr, str) else "fdr_bh"
        flagged, size = multipletests(pvalues, self.alpha, method)[0], len(self.scores_)
        if len(pvalues) == size and (self._numbers(self._read(X)) >= 0).all():
            warnings.warn(
                "The training rows' own p-values are ranks, among which fdr finds no discovery. "
                "Fit on clean rows and predict on new ones, or use contamination.",
                stacklevel=2,
            )
        elif not flagged.any() and pvalues.min() <= 1 / size:
            warnings.warn(
                f"{size:,} training rows are too few for a discovery among {len(pvalues):,}: some "
                f"rows have the least p-value there is, 1/{size + 1}, and yet none is flagged. "
                f"A lone outlier needs {len(pvalues) / self.alpha:,.0f} training rows. Fit on "
                "more, predict on fewer at a time, or set fdr=False.",
                stacklevel=2,
            )
        return np.where(flagged, -1, 1)

    @one_job
    def explain(self, X: Any) -> Any:
        """Return each column's part in each row's outlyingness: (q, d) fractions that sum to 1.

        A frame gives a frame. A gap gets 0. Each row costs 2d scores, so pass the flagged ones.
        Curves give a frame with the columns "magnitude", "shape" and "spike".
        """
        check_is_fitted(self)
        shape = np.shape(to_pandas(X, "X"))
        default, nothing = self._ranking.default.statistic, shape[:1] == (0,)
        if isinstance(default, CurveOutlyingness):
            import pandas

            shares = np.empty((0, len(KINDS))) if nothing else default.blame(self._read(X))
            return pandas.DataFrame(shares, self._kind.points(X).labels, KINDS)
        nothing &= shape[1:] in ((), (self.n_features_in_,))
        shares = np.empty((0, self.n_features_in_)) if nothing else self._blame(self._read(X))
        return labelled_like(X, shares, self._kind.columns)

    def _blame(self, rows: Array) -> Array:
        ranking = self._ranking
        typical = Completion(ranking.rows[ranking.outlyingness_of_rows() < CUT])
        return blame(ranking, self._sample_scores, typical, self._completed(rows), ~np.isnan(rows))

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        fraction = self._checked_fraction(len(rows))
        self._rows, rng = rows, np.random.default_rng([self._keywords["rng"], 1])
        self._index = cache(partial(_index_of, rows))
        self._sample = _subsample(rows, self.max_samples, rng)
        sample: Any = rows[self._sample]
        gaps = np.isnan(sample) & (not self._kind.grid)
        sample = self._kind.decoded(sample) if self._kind.grid else imputed(sample, rng)
        usual = CurveOutlyingness if self._kind.grid else Outlyingness
        keywords: dict[str, Any] = {"progress": self.progress, **self._keywords}
        shared = {key: keywords[key] for key in ("rng", "n_jobs", "progress")}
        own: dict[str, Any] = {"clump": max(0.25, 1.25 * (fraction or 0))}
        statistic: Any = self.statistic
        if statistic == "auto":
            statistic, keywords = usual, keywords | own
        self._model = Depth(sample, statistic, **keywords)
        default = self._model if statistic is usual else Depth(sample, usual, **shared, **own)
        self._ranking = Ranking(default.scorer, self._model.scorer, choices.get("gap", 1.0))
        # Only some calls need p-values or meet gaps, so those are prepared on first use.
        keywords |= {"eta": "pvalue", "eta_options": {"resamples": min(len(sample), 10**7)}}
        self._test = cache(partial(Depth, sample, statistic, **keywords))
        stored = "scores" in choices and not gaps.any()
        self._sample_scores = choices["scores"][self._sample] if stored else self._ranking.of_rows()
        self._gap_scores = cache(partial(GapScores, self._ranking, self._sample_scores, gaps))
        self.scores_ = choices["scores"] if "scores" in choices else self._training_scores(gaps)
        if fraction := self.alpha or fraction:
            self.offset_ = cut_at(self.scores_, fraction)
        else:
            self.offset_ = self._ranking.automatic_cut(self._sample_scores)

    def _choices(self) -> dict[str, Any]:
        return super()._choices() | {"scores": self.scores_, "gap": self._ranking.gap}

    def _checked_fraction(self, size: int) -> float | None:
        """Check the parameters, and return `contamination` if it is a number."""
        if self.alpha is not None:
            check.number("alpha", self.alpha, above=0, most=0.5)
        elif self.fdr:
            raise ValueError("fdr needs alpha, the rate of false discoveries to allow.")
        if isinstance(self.fdr, str):
            from statsmodels.stats.multitest import multitest_alias

            check.choice("fdr", self.fdr, multitest_alias)
        if self.max_samples is not None:
            check.count("max_samples", self.max_samples, least=10, most=10**9)
        if size < 2:
            raise ValueError("Outliers need other rows to stand out from, but n_samples = 1.")
        if isinstance(self.contamination, str):
            check.choice("contamination", self.contamination, ["auto"])
            return None
        return check.number("contamination", self.contamination, above=0, most=0.5)

    def _training_scores(self, gaps: Array) -> Array:
        rows, scores = self._rows, np.empty(len(self._rows))
        own, partial = np.array(self._sample_scores), gaps.any(axis=1)
        if partial.any():
            gap_scores = self._gap_scores()
            own[partial] = gap_scores(rows[self._sample[partial]], gap_scores.folds[partial])
        if len(own) < len(rows):
            scores = self._new_scores(rows)
        # All the copies of a row of the subsample get the score of its first.
        copies = _index_of(rows[self._sample]).find(without_nan(rows))
        return np.where(copies >= 0, own[copies], scores)

    def _scores(self, rows: Array) -> Array:
        numbers = self._numbers(rows)
        scores: Array = self.scores_[numbers]
        if (new := numbers < 0).any():
            scores[new] = self._new_scores(rows if new.all() else rows[new])
        return scores

    def _new_scores(self, rows: Array) -> Array:
        partial = self._has_gaps(rows)
        if not partial.any():
            return self._ranking(rows)
        scores = np.empty(len(rows))
        scores[partial], scores[~partial] = (
            self._gap_scores()(rows[partial]),
            self._ranking(rows[~partial]),
        )
        return scores

    def _numbers(self, rows: Array) -> Array:
        """The training row that each row equals, or −1."""
        if rows.shape == self._rows.shape and np.array_equal(rows, self._rows):
            return np.arange(len(rows))
        return self._index().find(without_nan(rows))

    def _has_gaps(self, rows: Array) -> Computed:
        """Whether each row must be completed. Curves go to their statistic as they are."""
        return np.isnan(rows).any(axis=1) & (not self._kind.grid)

    def _completed(self, rows: Array) -> Array:
        if (partial := self._has_gaps(rows)).any():
            rows = np.array(rows)
            rows[partial] = self._gap_scores().completed(rows[partial])[1]
        return rows


def _subsample(rows: Array, most: int | None, rng: np.random.Generator) -> Array:
    """The numbers of some rows, among which every column has a value."""
    if most is None or len(rows) <= most:
        return np.arange(len(rows))
    chosen = rng.choice(len(rows), most, replace=False)
    empty = np.isnan(rows[chosen]).all(axis=0)
    return np.union1d(chosen, np.isnan(rows[:, empty]).argmin(axis=0))


def _index_of(rows: Array) -> RowIndex:
    return RowIndex(without_nan(rows))


def _at_most(null: Array, scores: Array) -> Array:
    return np.searchsorted(np.sort(null), -lowered(-scores), "right")
