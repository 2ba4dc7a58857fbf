"""Outliers as the rows of least depth."""

import warnings
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted
lazy import pandas

from .. import options as check
from .._core.calibration.ranking import Ranking, threshold_at
from .._core.depth import Depth
from .._core.reference import Reference
from .._core.registry import EtaLike, StatisticLike, options_of, statistics
from .._core.scorer import Scorer
from .._core.statistic import Lift
from .._core.storage import stored_in
from .._input.compositions import Compositions
from .._input.conditional import Conditional
from .._input.containers import labelled_like
from .._input.defaults import is_default
from .._input.kind import Kind
from .._runtime.adapter import to_pandas
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..imputation import Completion, imputed
from ..protocols import Contributions
from ..rounding import canonical_order
from ._base import DepthEstimator
from ._contributions import contributions
from ._report import CellModel
from ._report_of_kinds import DirectionModel, PartModel
from ._row_scores import RowScores


@stored_in("depthkit.learn")
class DepthOutlierDetector(OutlierMixin, DepthEstimator):  # type: ignore[misc]
    """Flags the least deep rows, decides how many there are, and says why.

    It takes tables with categories, dates and missing values, and curves. A training row is always
    scored against the others.

    Parameters
    ----------
    statistic : str, function or Statistic subclass, or a list to combine; default "auto"
        "auto" is "outlyingness" for tables, "curve_outlyingness" for `Curves`, and "neighbors" with
        a `metric` among the `options`. It also orders the rows that another statistic ties, such
        as all those outside a hull.
    novelty : "auto" or bool, default "auto"
        Whether the training rows are clean.

        - False: they may hold outliers, and a small, distant cluster is flagged.
        - True: none is trimmed, and a new row is usual if it is near any of them.
        - "auto": True if `alpha` is set.
    columns : list, optional
        The columns to use. By default all but labels, and with `novelty` but row numbers too.
    given : name or list of names, optional
        Covariates. The other columns are then judged given these, which are never suspect. By
        default there are none.
    regressor : scikit-learn regressor, optional
        Predicts the other columns from `given`. By default a robust regression on splines does.
    eta : str, function or Eta subclass, optional
        By default the statistic's own. It affects only `depth`, as every η orders the rows alike.
    options : dict, optional
        The statistic's options, and `eta_options`. By default there are none.
    contamination : "auto" or float, default "auto"
        It is not used if `alpha` is set.

        - "auto": flag the rows with a surprise of over 5, which may be none. If T is bounded, as
          for "halfspace", flag as many as the default statistic would.
        - float: the fraction of the training rows to flag, as nearly as ties allow.
    alpha : float, optional
        Flag the rows with a p-value of at most this: the rate of false alarms. By default
        `contamination` decides.
    fdr : bool or str, default False
        Adjust the p-values of each call to `predict` for false discoveries, by Benjamini and
        Hochberg's method or the named one of statsmodels' ``multipletests``. It needs `alpha`.
    max_samples : int or None, default 2000
        With more training rows, depths are taken among a seeded subsample of this size, so that
        the time is linear. Every row is still scored, and counts towards the p-values.
    random_state : int, RandomState or None, default 0
        Seeds that subsample, and any directions that another statistic draws.
    n_jobs : int, optional
        By default every core that the process may use.
    progress : bool, optional
        Whether to show a progress bar. By default only for long work in a terminal or notebook.

    Attributes
    ----------
    scores_ : array
        The `score_samples` of the training rows.
    offset_ : float
        The score below which a row is an outlier.

    See Also
    --------
    depthkit.plot.outliers : Draws the flagged rows, with the values that were expected.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(2).standard_normal((100, 3))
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
        novelty: bool | str = "auto",
        columns: Any = None,
        given: Any = None,
        regressor: Any = None,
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
        self.novelty, self.columns, self.given, self.regressor = novelty, columns, given, regressor
        self.contamination, self.alpha, self.fdr = contamination, alpha, fdr
        self.max_samples, self.progress = max_samples, progress

    def fit(self, X: Any, y: Any = None) -> DepthOutlierDetector:
        """Prepare the depth, and score each row against the others.

        Parameters
        ----------
        X : array, frame or Curves
            The training rows.
        y : ignored, default None
            It is there for scikit-learn's pipelines.

        See Also
        --------
        predict : Flags rows.
        """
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
        """Return the depth of each row, or of its deepest completion, after η.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        score_samples : Also orders the rows that tie.
        """
        if self.eta == "pvalue":
            return self.pvalues(X)
        rows = self._read(X)
        rows = self._scores.completed(rows)
        return self._model._at(rows)

    @one_job
    def score_samples(self, X: Any) -> Array:
        """Return a score that rises with depth: minus T, or its stand-in, with ties ordered.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        decision_function : The same, with the limit at 0.
        """
        rows = self._read(X)
        return self._scores(rows)

    @one_job
    def pvalues(self, X: Any) -> Computed:
        """Return the p-value of each row, for the hypothesis that it is like the training rows.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        predict : Compares them with `alpha`, if that is set.
        """
        rows = self._read(X)
        return self._scores.pvalues(rows)

    def decision_function(self, X: Any) -> Array:
        """Return the score less `offset_`: negative for outliers, before any `fdr`.

        With `alpha` the p-values decide, so a row near the cut may be moved across it.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        predict : The decisions.
        """
        margins: Array = self.score_samples(X) - self.offset_
        if self.alpha is None:
            return margins
        flagged = self.pvalues(X) <= self.alpha
        return np.where(flagged, np.minimum(margins, -1e-300), np.maximum(margins, 0))

    def predict(self, X: Any) -> Computed:
        """Return −1 for outliers and 1 for the rest.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        report : Lists the suspect cells of the outliers.
        """
        if self.alpha is None:
            return np.where(self.decision_function(X) < 0, -1, 1)
        pvalues = self.pvalues(X)
        if not self.fdr:
            return np.where(pvalues <= self.alpha, -1, 1)
        from statsmodels.stats.multitest import multipletests

        method = self.fdr if isinstance(self.fdr, str) else "fdr_bh"
        flagged, size = multipletests(pvalues, self.alpha, method)[0], len(self.scores_)
        if len(pvalues) == size and (self._scores.training.find(self._read(X)) >= 0).all():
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

        A frame gives a frame, and a missing cell gets 0. With a statistic of your choice each row
        costs 2d scores, so pass the flagged ones. Data without columns give a frame with the
        statistic's parts: for curves, "magnitude", "shape" and "spike".

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        report : Gives the values that were expected.
        """
        check_is_fitted(self)
        kind, shape = self._kind, np.shape(to_pandas(X, "X")) if self._has_cells else (len(X),)
        nothing = shape in ((0,), (0, self.n_features_in_))
        rows = kind.rows[:1] if nothing else self._read(X)
        if self._has_cells:
            return labelled_like(X, self._contributions(rows)[: shape[0]], kind.columns)
        if kind.has_coordinates or isinstance(kind, Compositions):
            parts = pandas.DataFrame(self._contributions(rows), columns=kind.columns)
        else:
            parts = pandas.DataFrame(self._with_parts().contributions(rows))
        labels = None if nothing else kind.points(X).labels
        return parts[:0] if nothing else parts if labels is None else parts.set_axis(labels)

    @one_job
    def report(self, X: Any) -> Any:
        """Return a frame with a line for each suspect cell of the rows of X that are flagged.

        A row has a line for its most surprising cell, and for any other with a surprise of over 5.
        The most outlying row comes first.

        Parameters
        ----------
        X : array or frame
            The rows to score, with the columns of the training rows.

        Returns
        -------
        DataFrame
            `row` and `column` are labels, or positions in an array. `expected` is what the rest of
            the row predicts in place of `value`. 95% of the values of such rows lie from `low` to
            `high`, which are NaN for a category. A direction has a line for each of its columns,
            and is expected to be the median.

        See Also
        --------
        explain : The contribution of every column.

        Examples
        --------
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"feet": range(50), "inches": range(0, 600, 12)})
        >>> frame.loc[20, "inches"] = 2400
        >>> DepthOutlierDetector().fit(frame).report(frame)[["row", "column", "value", "expected"]]
           row  column   value  expected
        0   20  inches  2400.0     240.0
        """
        flagged, rows = self._flagged_cells(X)
        return self._cells().report(X, rows, flagged)

    def _flagged_cells(self, X: Any) -> tuple[Array, Array]:
        """The numbers of the flagged rows, the most outlying first, and all the rows."""
        rows = self._read(X)
        has_own_model = _model_of(self._kind) is not CellModel
        if not (self._is_table or self._kind.has_coordinates or has_own_model):
            raise ValueError(
                f"This shows cells, which {self._kind.noun} lack. Use explain, or for curves "
                "dk.plot.magnitude_shape."
            )
        flagged = np.flatnonzero(self.predict(X) == -1)
        return flagged[np.argsort(self._scores(rows[flagged]), kind="stable")], rows

    def _with_parts(self) -> Contributions:
        for scorer in (self._ranking.chosen, self._ranking.tie_breaker):
            if statistic := scorer.fast_path(Contributions):
                return statistic
        raise ValueError(
            f"There is nothing to explain by: {self._kind.noun} have no columns, and statistic "
            f"{self._model.scorer.name!r} has no parts. Those of dk.combined have."
        )

    @property
    def _has_cells(self) -> bool:
        """Whether the rows are those of a table, or their residuals."""
        return self._is_table or isinstance(self._kind, Conditional)

    @property
    def _ranking(self) -> Ranking:
        return self._scores.ranking

    @property
    def _scores_later_rows(self) -> bool:
        if isinstance(self.novelty, str):
            check.choice("novelty", self.novelty, ["auto"])
            return self.alpha is not None
        return check.flag("novelty", self.novelty)

    def _contributions(self, rows: Array) -> Array:
        ranking, scores = self._ranking, self._scores
        has_own_model = _model_of(self._kind) is not CellModel
        if has_own_model or self._kind.is_category.any() or ranking.chosen.takes_tables:
            return self._cells().contributions(rows)
        typical, known = Completion(ranking.rows[ranking.inliers]), ~np.isnan(rows)
        return contributions(ranking, scores.of_sample, typical, scores.completed(rows), known)

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        fraction, kind = self._checked_fraction(len(rows)), self._kind
        novelty, metric = self._scores_later_rows, self._keywords.get("metric")
        rng = np.random.default_rng([self._keywords["rng"], 1])
        numbers = _subsample(rows, self.max_samples, rng, self._has_cells)
        statistic, sample = kind.chosen(self.statistic, "outliers", metric), kind.among(numbers)
        rate = self.alpha or fraction
        # A stated rate holds for incomplete rows only if those are calibrated on their own.
        takes = getattr(statistics().resolve(statistic)[1], "takes", None)
        if imputes := self._has_cells and bool(rate or takes != "tables"):
            filled = imputed(sample.rows, np.random.default_rng(0))
            sample = (
                kind.like(kind.table._replace(values=filled)) if self._is_table else Kind(filled)
            )
        about_rows = {"novelty": novelty} | ({"contamination": fraction} if fraction else {})
        self._model, tie_breaker = self._depths_of(statistic, sample, about_rows)
        ranking = Ranking(self._model.scorer, tie_breaker, novelty, choices.get("gap"))
        training = Reference(kind, metric=metric)
        self._scores = RowScores(training, numbers, ranking, imputes, choices.get("scores"))
        self._cells = cache(partial(_cell_model, kind, numbers, ranking))
        self.scores_ = self._scores.of_training
        if rate:
            self.offset_ = threshold_at(self.scores_, rate)
        else:
            self.offset_ = ranking.automatic_threshold(self._scores.of_sample)
        if choices:  # A stored detector is loaded to serve.
            self._scores.warm_up(pvalues=self.alpha is not None)

    def _depths_of(
        self, statistic: Any, sample: Kind, about_rows: dict[str, Any]
    ) -> tuple[Depth, Scorer]:
        """The user's depth, and the statistic that orders its ties."""

        default = sample.defaults["outliers"]

        def prepared(statistic: Any, keywords: dict[str, Any]) -> Depth:
            target = statistics().resolve(statistic)[1]
            taken = options_of(target, about_rows) if isinstance(target, type | Lift) else []
            keywords = {name: about_rows[name] for name in taken} | keywords
            if statistic is default and self._has_cells:
                keywords["rng"] = 0  # It would seed only the folds.
            return Depth(sample, statistic, progress=self.progress, **keywords)

        model, metric = prepared(statistic, self._keywords), self._keywords.get("metric")
        needs_metric = not (sample.has_vectors or self._is_table)
        is_enough = is_default(self.statistic) or model.scorer.statistic.is_surprise
        if is_enough or (needs_metric and not (metric or sample.has_metric)):
            return model, model.scorer
        names = ["rng", "n_jobs", *["metric"] * bool(needs_metric and metric)]
        shared = {name: self._keywords[name] for name in names}
        return model, prepared(default, shared).scorer

    def _choices(self) -> dict[str, Any]:
        # The stored format calls the spacing "gap".
        return super()._choices() | {"scores": self.scores_, "gap": self._ranking.spacing}

    def _checked_fraction(self, size: int) -> float | None:
        """Check the parameters, and return `contamination` if it is a number that counts."""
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
        fraction = check.number("contamination", self.contamination, above=0, most=0.5)
        return None if self.alpha else fraction


def _cell_model(kind: Kind, sample: Array, ranking: Ranking) -> CellModel:
    inliers = ranking.inliers | ranking.novelty
    return _model_of(kind)(kind.among(sample[inliers] if inliers.sum() > 1 else sample))


def _model_of(kind: Kind) -> type[CellModel]:
    if isinstance(kind, Compositions):
        return PartModel
    return DirectionModel if kind.is_spherical else CellModel


def _subsample(rows: Array, most: int | None, rng: np.random.Generator, is_table: bool) -> Array:
    """The numbers of some rows. In a table, every column has a value among them."""
    chosen = np.arange(len(rows))
    if most is not None and len(rows) > most:
        chosen = np.sort(rng.choice(len(rows), most, replace=False))
    if not is_table:
        return chosen
    empty = np.isnan(rows[chosen]).all(axis=0)
    chosen = np.union1d(chosen, np.isnan(rows[:, empty]).argmin(axis=0))
    return chosen[canonical_order(rows[chosen])]
