"""Outliers as the rows of least depth."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import OutlierMixin

from .. import options as check
from .._depth import Depth, EtaLike, StatisticLike
from .._types import Array
from ._base import DepthEstimator
from ._classes import Nearness
from ._space import Space, inverse_root, ridged, scatter

_SCALE_WEIGHTS = (1, 0.25)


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
        The share of the training rows to flag, unless `alpha` is given.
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
        contamination = check.number("contamination", self.contamination, above=0, most=0.5)
        if self.fdr and self.alpha is None:
            raise ValueError("fdr needs alpha, the rate of false discoveries to allow.")
        rows, keywords = self._read(X, fitting=True), self._keywords()
        if len(rows) < 2:
            raise ValueError("Outliers need other rows to stand out from, but n_samples = 1.")
        if isinstance(self.fdr, str):
            from statsmodels.stats.multitest import multitest_alias

            check.choice("fdr", self.fdr, multitest_alias)
        self._nearness = Nearness(rows, np.zeros(len(rows), dtype=int), strict=True)
        self._matrix: Array | None = None
        if self.statistic == "auto":
            self._matrix = _partial_whitening(self._nearness.space, rows)
            # The narrow scale follows the shape. The wide one sees past a clump of outliers.
            narrow = min(max(0.05, 5 / len(rows)), 50 / len(rows), 0.4)
            gammas = narrow, max(narrow, 1.5 * contamination)
            self._models = [
                Depth(self._placed(rows), "neighbors", gamma=g, **keywords) for g in gammas
            ]
        else:
            self._models = [Depth(rows, self.statistic, **keywords)]
        keys = self._blend([model.scorer.leave_one_out(folds=True).key for model in self._models])
        gaps = np.diff(np.unique(keys[np.isfinite(keys)]))
        self._gap = gaps.min() if len(gaps) else 1.0
        self.scores_ = self._scores(keys, rows, own=True)
        self._sorted = np.sort(self.scores_)
        self._row_numbers = {row.tobytes(): k for k, row in enumerate(rows + np.float64(0))}
        self.offset_ = self._offset(contamination)
        return self

    def depth(self, X: Any) -> Array:
        """Return the depth of each row, after η."""
        placed = self._placed(self._read(X))
        return self._blend([model(placed) for model in self._models])

    def score_samples(self, X: Any) -> Array:
        """Return a score that rises with depth: minus T, or its stand-in, with ties ordered."""
        return self._score(self._read(X))[0]

    def pvalues(self, X: Any) -> Array:
        """Return the p-value of each row, for the hypothesis that it is like the training rows."""
        scores, own = self._score(self._read(X))
        return np.asarray(
            (np.searchsorted(self._sorted, scores, "right") + ~own) / (len(self._sorted) + ~own)
        )

    def decision_function(self, X: Any) -> Array:
        """Return the score less `offset_`: negative for outliers, before any `fdr`."""
        return np.asarray(self.score_samples(X) - self.offset_)

    def predict(self, X: Any) -> Array:
        """Return −1 for outliers and 1 for the rest."""
        if not self.fdr:
            return np.where(self.decision_function(X) < 0, -1, 1)
        from statsmodels.stats.multitest import multipletests

        method = self.fdr if isinstance(self.fdr, str) else "fdr_bh"
        pvalues = self.pvalues(X)
        if len(pvalues) == len(self.scores_) and (self._numbers(self._read(X)) >= 0).all():
            warnings.warn(
                "The training rows' own p-values are ranks, among which fdr finds no discovery. "
                "Fit on clean rows and predict on new ones, or use contamination.",
                stacklevel=2,
            )
        return np.where(multipletests(pvalues, self.alpha, method)[0], -1, 1)

    def _offset(self, contamination: float) -> float:
        if self.alpha is None:
            return float(np.quantile(self._sorted, contamination))
        alpha, size = check.number("alpha", self.alpha, above=0, most=0.5), len(self._sorted)
        # A new row has p ≤ alpha just if it scores below this training row.
        place = int(alpha * (size + 1) * (1 + 1e-12)) - 1
        if place < 0:
            warnings.warn(
                f"With {size} training rows no p-value is below 1/{size + 1}, "
                f"so alpha={alpha} flags nothing.",
                stacklevel=3,
            )
            return -np.inf
        return float(self._sorted[place])

    def _blend(self, values: list[Array]) -> Array:
        return np.asarray(np.average(values, axis=0, weights=_SCALE_WEIGHTS[: len(values)]))

    def _placed(self, rows: Array) -> Array:
        return (
            rows if self._matrix is None else np.asarray(self._nearness.space(rows) @ self._matrix)
        )

    def _numbers(self, rows: Array) -> Array:
        """The training row that each row equals, or −1."""
        return np.array([self._row_numbers.get(row.tobytes(), -1) for row in rows + np.float64(0)])

    def _score(self, rows: Array) -> tuple[Array, Array]:
        numbers = self._numbers(rows)
        scores, own = self.scores_[numbers], numbers >= 0
        if not own.all():
            placed = self._placed(rows[~own])[:, None]
            keys = self._blend([model.scores(placed).key for model in self._models])
            scores[~own] = self._scores(keys, rows[~own], own=False)
        return scores, own

    def _scores(self, keys: Array, rows: Array, own: bool) -> Array:
        """Move each key by less than the gap to the next, the more the farther the row."""
        keys = keys.clip(-1e300, 1e300)
        far = np.log1p(self._nearness(rows[:, None], np.full(len(rows), own))[:, 0])
        return np.asarray(
            -keys - np.maximum(self._gap / 2, 1e-9 * np.abs(keys)) * (far / (1 + far))
        )


def _partial_whitening(space: Space, rows: Array) -> Array:
    """Whiten the bulk of the rows. The ridge keeps a thin direction from dominating."""
    standard = bulk = space(rows)
    centre = np.median(standard, axis=0)
    matrix = np.eye(standard.shape[1])
    for _ in range(2):
        lengths = np.square((standard - centre) @ matrix).sum(axis=1)
        bulk = standard[lengths <= np.quantile(lengths, 0.85, method="higher")]
        share = min(0.05 + 3 * len(matrix) / len(bulk), 1)
        centre, matrix = bulk.mean(axis=0), inverse_root(ridged(scatter(bulk) / len(bulk), share))
    return matrix
