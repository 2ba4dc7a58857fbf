"""Depth space as features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from .._depth import EtaLike, StatisticLike
from .._types import Array
from ..options import flag
from ._base import SupervisedEstimator


class DepthTransformer(TransformerMixin, SupervisedEstimator):  # type: ignore[misc]
    """Turns each row into its depth in each class, so that any classifier can work on those.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
        "auto" picks a regularised Mahalanobis depth by cross-validation.
    eta : optional
    options : dict, optional
        The statistic's options, and `eta_options`.
    cross_fit : bool
        Whether `fit_transform` scores each training row without itself. A local depth needs that
        in a pipeline, but the result then differs from ``fit(X, y).transform(X)``.
    random_state : int, RandomState or None
    n_jobs : int, optional

    Examples
    --------
    >>> model = DepthTransformer("halfspace").fit([[1], [2], [3], [7]], list("aaab"))
    >>> model.transform([[2], [7]]).round(2)
    array([[0.67, 0.  ],
           [0.  , 1.  ]])
    """

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        cross_fit: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            statistic, eta=eta, options=options, random_state=random_state, n_jobs=n_jobs
        )
        self.cross_fit = cross_fit

    def fit(self, X: Any, y: Any = None) -> "DepthTransformer":
        """Prepare a depth for each class, or without `y` one for all the rows."""
        self._fit(X, y)
        return self

    def transform(self, X: Any) -> Array:
        """Return the (q, classes) depths."""
        return self.depth(X)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return the training rows' depths."""
        rows, classes = self._fit(X, y)
        if flag("cross_fit", self.cross_fit):
            return self._training_reading(rows, classes).depths
        return self._depths(rows[:, None]).depths

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return names such as ``depth_setosa``, one for each class."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features)
        return np.array([f"depth_{label}" for label in self.classes_], dtype=object)

    def _fit(self, X: Any, y: Any) -> tuple[Array, Array]:
        with self._fitting():
            labels = np.zeros(len(self._read(X, fitting=True)), dtype=int) if y is None else y
            return self._fit_depths(X, labels, offsets=True, local=False)
