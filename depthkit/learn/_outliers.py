"""Outliers as the rows of least depth."""

import warnings
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import OutlierMixin

from .. import options as check
from .._core.depth import Depth
from .._core.registry import EtaLike, StatisticLike
from .._core.storage import stored_in
from .._runtime.types import Array, Computed
from ._base import DepthEstimator
from ._classes import Nearness
from ._two_scales import TwoScales


@stored_in("depthkit.learn")
class DepthOutlierDetector(OutlierMixin, DepthEstimator):  # type: ignore[misc]
    """Flags the least deep rows. A training row is always scored against the others.

    Rows of equal depth, such as all those outside a hull, are ordered by the distance to their
    three nearest training rows.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
        "auto" is nearest-neighbour depth at two scales, after a robust, partial whitening.
    eta : optional
        It affects only `depth`, as every η orders the rows alike.
    options : dict, optional
    contamination : float
        The fraction of the training rows to flag, as nearly as ties allow. `alpha` overrides it.
    alpha : float, optional
        Flag the rows with a p-value of at most this: the rate of false alarms.
    fdr : bool or str
        Adjust the p-values of each call to `predict` for false discoveries, by Benjamini and
        Hochberg's method or the named one of statsmodels' ``multipletests``. It needs `alpha`.
    random_state : int, RandomState or None
    n_jobs : int, optional

    Examples
    --------
    >>> DepthOutlierDetector(contamination=0.2).fit_predict([[1], [2], [3], [4], [30]])
    array([ 1,  1,  1,  1, -1])
    """

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        contamination: float = 0.1,
        alpha: float | None = None,
        fdr: bool | str = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            statistic, eta=eta, options=options, random_state=random_state, n_jobs=n_jobs
        )
        self.contamination, self.alpha, self.fdr = contamination, alpha, fdr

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

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        contamination = check.number("contamination", self.contamination, above=0, most=0.5)
        if self.alpha is not None:
            check.number("alpha", self.alpha, above=0, most=0.5)
        elif self.fdr:
            raise ValueError("fdr needs alpha, the rate of false discoveries to allow.")
        if isinstance(self.fdr, str):
            from statsmodels.stats.multitest import multitest_alias

            check.choice("fdr", self.fdr, multitest_alias)
        if len(rows) < 2:
            raise ValueError("Outliers need other rows to stand out from, but n_samples = 1.")
        automatic = self.statistic == "auto"
        statistic = TwoScales if automatic else self.statistic
        keywords: dict[str, Any] = self._keywords | (
            {"wide": 1.5 * contamination} if automatic else {}
        )
        self._model = Depth(rows, statistic, **keywords)
        keywords |= {"eta": "pvalue", "eta_options": {"resamples": min(len(rows), 10**7)}}
        # Only some calls need p-values, so their depth is prepared on first use.
        keywords |= {"refit": True} if automatic else {}
        self._test = cache(partial(Depth, rows, statistic, **keywords))
        self._nearness = Nearness(rows, np.zeros(len(rows), dtype=int), strict=True)
        if "scores" in choices:
            self.scores_, self._gap = choices["scores"], choices["gap"]
        else:
            firsts = self._model.reference.find(self._model.reference.rows)
            keys = self._model.scorer.leave_one_out(folds=True).key[firsts]
            gaps = np.diff(np.unique(keys[np.isfinite(keys)]))
            self._gap = float(gaps.min()) if len(gaps) else 1.0
            self.scores_ = self._scores(keys, rows, own=True)
        self.offset_ = _cut(self.scores_, self.alpha or contamination)

    def _choices(self) -> dict[str, Any]:
        return super()._choices() | {"scores": self.scores_, "gap": self._gap}

    def depth(self, X: Any) -> Computed:
        """Return the depth of each row, after η."""
        rows = self._read(X)
        return (self._test() if self.eta == "pvalue" else self._model)(rows)

    def score_samples(self, X: Any) -> Computed:
        """Return a score that rises with depth: minus T, or its stand-in, with ties ordered."""
        rows = self._read(X)
        numbers = self._model.reference.find(rows)
        scores, new = self.scores_[numbers], numbers < 0
        if new.any():
            keys = self._model.scores(rows[new, None]).key
            scores[new] = self._scores(keys, rows[new], own=False)
        return scores

    def pvalues(self, X: Any) -> Computed:
        """Return the p-value of each row, for the hypothesis that it is like the training rows."""
        rows = self._read(X)
        return self._test()(rows)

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
        if len(pvalues) == size and (self._model.reference.find(self._read(X)) >= 0).all():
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

    def _scores(self, keys: Array, rows: Array, own: bool) -> Computed:
        """Move each key by less than the gap to the next, the more the farther the row."""
        keys = keys.clip(-1e300, 1e300)
        far = np.log1p(self._nearness(rows[:, None], np.full(len(rows), own))[:, 0])
        return -keys - np.maximum(self._gap / 2, 1e-9 * np.abs(keys)) * (far / (1 + far))


def _cut(scores: Array, fraction: float) -> float:
    """The quantile, or just past it if flagging the rows that tie there comes nearer the aim."""
    cut, aim = float(np.quantile(scores, fraction)), fraction * len(scores)
    below, through = np.count_nonzero(scores < cut), np.count_nonzero(scores <= cut)
    if through - below > 1 and through - aim < aim - below:
        return (cut + float(scores[scores > cut].min())) / 2
    return cut
