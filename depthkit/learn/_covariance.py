"""Location and scatter from the deepest rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import chdtr, chdtri, fdtri
from sklearn.covariance import EmpiricalCovariance

from .._core.depth import Depth
from .._core.registry import EtaLike, StatisticLike
from .._core.storage import stored_in
from .._runtime.types import Array, Computed
from ..rounding import Rounding
from ..whitening import Whitening, bulk
from ._base import DepthEstimator

# The fraction of normal rows that keep their weight.
_KEPT = 0.99
_MOST_STEPS = 30


@stored_in("depthkit.learn")
class DepthCovariance(DepthEstimator, EmpiricalCovariance):  # type: ignore[misc]
    """A robust location and covariance, from any depth.

    The deeper half of the rows get the weight 1, and the rest 0. Every row within the reach of
    their scatter then gets the weight 1 too, until that settles. Both are consistent at the normal.

    Parameters
    ----------
    statistic : str, function or Statistic subclass, default "auto"
        "auto" is "projection".
    eta : str, function or Eta subclass, optional
        As for `Depth`. By default the statistic's own.
    options : dict, optional
        The statistic's options, and `eta_options`.
    random_state : int, RandomState or None, default 0
        Seeds any folds, and any directions that the statistic draws.
    n_jobs : int, optional
        By default every core that the process may use.

    Attributes
    ----------
    location_ : (d,) array
    covariance_, precision_ : (d, d) arrays
    support_ : (m,) array
        Marks the rows that have weight.
    dist_ : (m,) array
        The rows' squared Mahalanobis distances.

    See Also
    --------
    DepthOutlierDetector : Flags outliers without assuming an elliptical shape.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((500, 2))
    >>> X[:100] += 20
    >>> DepthCovariance().fit(X).covariance_.round() + 0
    array([[1., 0.],
           [0., 1.]])
    """

    store_precision = True
    assume_centered = False

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            statistic, eta=eta, options=options, random_state=random_state, n_jobs=n_jobs
        )

    def fit(self, X: Any, y: Any = None) -> DepthCovariance:
        """Estimate the location and the covariance.

        Parameters
        ----------
        X : array or frame, (m, d)
            The training rows.
        y : ignored, default None
            It is there for scikit-learn's pipelines.

        See Also
        --------
        mahalanobis : The distances from this estimate.
        """
        return self._fit(X, None)

    def mahalanobis(self, X: Any) -> Array:
        """Return each row's squared Mahalanobis distance, which is infinite off flat data.

        Parameters
        ----------
        X : array or frame, (q, d)
            The rows to score, with the columns of the training rows.

        See Also
        --------
        score : The mean log density.
        """
        return self._distances(self._read(X))

    def score(self, X_test: Any, y: Any = None) -> float:
        """Return the mean log density of the rows, under the normal with these moments.

        Parameters
        ----------
        X_test : array or frame, (q, d)
            The rows to score, with the columns of the training rows.
        y : ignored, default None
            It is there for scikit-learn's pipelines.

        See Also
        --------
        mahalanobis : The distance of each row.
        """
        # Flat data have a density within their hull.
        scale = -2 * np.log(np.linalg.svdvals(self._whitening.matrix)[: self._whitening.rank]).sum()
        scale += self._whitening.rank * np.log(2 * np.pi * self._factor)
        return float(-(self.mahalanobis(X_test).mean() + scale) / 2)

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        if not self._kind.has_coordinates:
            raise ValueError(f"A covariance needs coordinates, not {self._kind.noun}.")
        if len(rows) < rows.shape[1] + 2:
            raise ValueError(
                f"A covariance of {rows.shape[1]} columns needs {rows.shape[1] + 2} rows, but "
                f"n_samples = {len(rows)}."
            )
        rounding = Rounding.of(rows)
        if choices:
            self.support_ = choices["support"]
        else:
            statistic = self._kind.chosen(
                self.statistic, "covariance", self._keywords.get("metric")
            )
            depths = Depth(self._kind, statistic, **self._keywords)._at(rows)
            self.support_ = _support(rows, depths, rounding)
        kept = rows[self.support_]
        self._whitening = whitening = Whitening(kept, rounding)
        self._factor = _consistency(whitening.rank)
        self.location_ = whitening.centre
        self.covariance_ = np.atleast_2d(np.cov(kept.T)) * self._factor
        self.precision_ = whitening.matrix @ whitening.matrix.T / self._factor
        self.dist_ = self._distances(rows)

    def _distances(self, rows: Array) -> Array:
        squares = self._whitening.squared_lengths(rows) / self._factor
        return np.where(self._whitening.excludes(rows), np.inf, squares)

    def _choices(self) -> dict[str, Any]:
        return super()._choices() | {"support": self.support_}


def _support(rows: Array, depths: Array, rounding: Rounding) -> Computed:
    """Mark the rows within reach of the deeper half."""
    rank = Whitening(rows, rounding).rank
    # Among equal depths, as on the hull, the nearer rows go first.
    nearness = np.abs(rows - np.median(rows, axis=0)).argsort(axis=0).argsort(axis=0).sum(axis=1)
    kept = np.lexsort([nearness, -depths]).argsort() <= (len(rows) + rank) // 2
    for step in range(_MOST_STEPS):
        whitening = Whitening(rows[kept], rounding)
        if not rank or whitening.rank < rank:
            # Trimming would leave no variance in a column that is mostly zeros.
            return bulk(rows, rounding)
        squares, count = whitening.squared_lengths(rows), int(kept.sum())
        factor = _consistency(rank) if step else np.median(squares) / chdtri(rank, 0.5)
        # A fit to few rows sees the others as farther out than they are.
        spare = max(count - rank, 2)
        near = squares <= factor * rank * count / spare * fdtri(rank, spare, _KEPT)
        if np.array_equal(near, kept) or not near.any():
            break
        kept = near
    return kept


def _consistency(rank: int) -> float:
    """What makes up for the normal rows that are out of reach."""
    return float(_KEPT / chdtr(rank + 2, chdtri(rank, 1 - _KEPT))) if rank else 1.0
