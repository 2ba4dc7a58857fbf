"""Outliers as the rows of least depth."""

import warnings
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from .. import options as check
from .._core.calibration.ranking import Ranking, pvalues_among, threshold_at
from .._core.depth import Depth
from .._core.reference import Reference
from .._core.registry import EtaLike, StatisticLike, options_of, statistics
from .._core.scorer import Scorer
from .._core.storage import stored_in
from .._input.containers import labelled_like
from .._input.defaults import is_default
from .._input.kind import Kind
from .._input.tables import Table
from .._runtime.adapter import to_pandas
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..imputation import Completion, imputed
from ..protocols import Contributions, OutlierThreshold
from ._base import DepthEstimator
from ._contributions import contributions
from ._incomplete import IncompleteScores


@stored_in("depthkit.learn")
class DepthOutlierDetector(OutlierMixin, DepthEstimator):  # type: ignore[misc]
    """Flags the least deep rows, decides how many there are, and says why.

    A training row is always scored against the others. A row with NaN is scored on the columns
    that it has, and is as likely to be flagged as a complete one.

    Parameters
    ----------
    statistic : str, function or Statistic subclass, or a list to combine
        "auto" is "outlyingness" for tables, "curve_outlyingness" for `Curves`, and "neighbors" with
        a `metric` among the `options`. It also orders the rows that another statistic ties, such
        as all those outside a hull, and decides how many rows are outliers.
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

    _takes_missing_values = True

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
        return self._model._at(rows)

    @one_job
    def score_samples(self, X: Any) -> Array:
        """Return a score that rises with depth: minus T, or its stand-in, with ties ordered."""
        return self._scores(self._read(X), self._ranking)

    @one_job
    def pvalues(self, X: Any) -> Computed:
        """Return the p-value of each row, for the hypothesis that it is like the training rows."""
        rows = self._read(X)
        comparisons = [(self._null(), self._scores(rows, self._ranking.calibrated))]
        # The rows outside the subsample were scored just as new ones are.
        if len(others := np.delete(self.scores_, self._sample)):
            comparisons.append((others, self._scores(rows, self._ranking)))
        return pvalues_among(comparisons, self._numbers(rows) >= 0)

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
        """Return each column's contribution to each row's outlyingness: fractions that sum to 1.

        A frame gives a frame, and a missing cell gets 0. Each row costs 2d scores, so pass the
        flagged ones. Data without columns give a frame with the statistic's parts: for curves,
        "magnitude", "shape" and "spike".
        """
        check_is_fitted(self)
        kind, shape = self._kind, np.shape(to_pandas(X, "X")) if self._is_table else (len(X),)
        nothing = shape in ((0,), (0, self.n_features_in_))
        rows = self._rows[:1] if nothing else self._read(X)
        if self._is_table:
            return labelled_like(X, self._contributions(rows)[: shape[0]], kind.columns)
        import pandas

        if kind.has_coordinates:
            parts = pandas.DataFrame(self._contributions(rows), columns=kind.columns)
        else:
            parts = pandas.DataFrame(self._with_parts().contributions(rows))
        labels = None if nothing else kind.points(X).labels
        return parts[:0] if nothing else parts if labels is None else parts.set_axis(labels)

    def _with_parts(self) -> Contributions:
        for scorer in (self._ranking.chosen, self._ranking.tie_breaker):
            if statistic := scorer.fast_path(Contributions):
                return statistic
        raise ValueError(
            f"There is nothing to explain by: {self._kind.noun} have no columns, and statistic "
            f"{self._model.scorer.name!r} has no parts. Those of dk.combined have."
        )

    def _contributions(self, rows: Array) -> Array:
        ranking = self._ranking
        typical, known = Completion(ranking.rows[ranking.inliers]), ~np.isnan(rows)
        return contributions(ranking, self._sample_scores, typical, self._completed(rows), known)

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        fraction = self._checked_fraction(len(rows))
        self._rows, rng = rows, np.random.default_rng([self._keywords["rng"], 1])
        self._training = Reference(self._kind, metric=self._keywords.get("metric"))
        self._sample = _subsample(rows, self.max_samples, rng, self._is_table)
        sample, missing = self._kind.among(self._sample), np.zeros((len(self._sample), 1), bool)
        if self._is_table:
            missing = np.isnan(sample.rows)
            sample = Kind(Table(imputed(sample.rows, rng)))
        self._model, tie_breaker = self._depths_of(sample, fraction)
        self._ranking = Ranking(self._model.scorer, tie_breaker, choices.get("gap"))
        stored = "scores" in choices and not missing.any()
        self._sample_scores = choices["scores"][self._sample] if stored else self._ranking.of_rows()
        # Only some calls need p-values or meet missing values, so those are prepared on first use.
        self._incomplete = cache(
            partial(IncompleteScores, self._ranking, self._sample_scores, missing)
        )
        self.scores_ = choices["scores"] if "scores" in choices else self._training_scores(missing)
        own = self.scores_[self._sample]
        self._null = cache(partial(_null_scores, self._ranking, own, missing))
        if fraction := self.alpha or fraction:
            self.offset_ = threshold_at(self.scores_, fraction)
        else:
            self.offset_ = self._ranking.automatic_threshold(self._sample_scores)

    def _depths_of(self, sample: Kind, contamination: float | None) -> tuple[Depth, Scorer]:
        """The user's depth, and the statistic that orders its ties and says how many to flag."""

        def prepared(statistic: Any, keywords: dict[str, Any]) -> Depth:
            target = statistics().resolve(statistic)[1]
            if contamination and isinstance(target, type) and options_of(target, ["contamination"]):
                keywords = {"contamination": contamination} | keywords
            return Depth(sample, statistic, progress=self.progress, **keywords)

        metric = self._keywords.get("metric")
        model = prepared(sample.chosen(self.statistic, "outliers", metric), self._keywords)
        has_threshold = model.scorer.fast_path(OutlierThreshold)
        if is_default(self.statistic) or has_threshold or not (sample.has_vectors or metric):
            return model, model.scorer
        shared = ["rng", "n_jobs"] if sample.has_vectors else ["rng", "n_jobs", "metric"]
        default = prepared(sample.defaults["outliers"], {k: self._keywords[k] for k in shared})
        return model, default.scorer

    def _choices(self) -> dict[str, Any]:
        # The stored format calls the spacing "gap".
        return super()._choices() | {"scores": self.scores_, "gap": self._ranking.spacing}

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

    def _training_scores(self, missing: Array) -> Array:
        rows, own = self._rows, np.array(self._sample_scores)
        if (partial := missing.any(axis=1)).any():
            incomplete = self._incomplete()
            own[partial] = incomplete(rows[self._sample[partial]], incomplete.folds[partial])
        scores = self._new_scores(rows, self._ranking) if len(own) < len(rows) else own
        # All the duplicates of a row of the subsample get the score of its first.
        duplicates = self._training.among(self._sample).find(rows)
        return np.where(duplicates >= 0, own[duplicates], scores)

    def _scores(self, rows: Array, score: Callable[[Array], Array]) -> Array:
        numbers = self._numbers(rows)
        scores: Array = self.scores_[numbers]
        if (new := numbers < 0).any():
            scores[new] = self._new_scores(rows if new.all() else rows[new], score)
        return scores

    def _new_scores(self, rows: Array, score: Callable[[Array], Array]) -> Array:
        if not (partial := self._is_incomplete(rows)).any():
            return score(rows)
        scores = np.empty(len(rows))
        scores[partial], scores[~partial] = self._incomplete()(rows[partial]), score(rows[~partial])
        return scores

    def _numbers(self, rows: Array) -> Array:
        """The training row that each row equals, or −1."""
        if self._is_table and np.array_equal(rows, self._rows):
            return np.arange(len(rows))
        return self._training.find(rows)

    def _is_incomplete(self, rows: Array) -> Computed:
        """Whether each row must be completed. Other kinds go to their statistic as they are."""
        return np.isnan(rows).any(axis=1) if self._is_table else np.zeros(len(rows), dtype=bool)

    def _completed(self, rows: Array) -> Array:
        if (partial := self._is_incomplete(rows)).any():
            rows = np.array(rows)
            rows[partial] = self._incomplete().completed(rows[partial])[1]
        return rows


def _subsample(rows: Array, most: int | None, rng: np.random.Generator, is_table: bool) -> Array:
    """The numbers of some rows. In a table, every column has a value among them."""
    if most is None or len(rows) <= most:
        return np.arange(len(rows))
    chosen = rng.choice(len(rows), most, replace=False)
    if not is_table:
        return np.sort(chosen)
    empty = np.isnan(rows[chosen]).all(axis=0)
    return np.union1d(chosen, np.isnan(rows[:, empty]).argmin(axis=0))


def _null_scores(ranking: Ranking, scores: Array, missing: Array) -> Array:
    """Those of the subsample. An incomplete row was scored just as a new one is."""
    return np.where(missing.any(axis=1), scores, ranking.null())
