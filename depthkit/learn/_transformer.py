"""Depth space as features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._core.registry import EtaLike, StatisticLike
from .._core.storage import stored_in
from .._runtime.types import Array
from .._runtime.waits import one_job
from ..options import flag
from ._base import SupervisedEstimator


@stored_in("depthkit.learn")
class DepthTransformer(TransformerMixin, SupervisedEstimator):  # type: ignore[misc]
    """Turns each row into its depth in each class, so that any classifier can work on those.

    Parameters
    ----------
    statistic : str, function or Statistic subclass, default "auto"
        "auto" picks a regularised Mahalanobis depth by cross-validation.
    eta : str, function or Eta subclass, optional
        As for `Depth`. By default the statistic's own.
    options : dict, optional
        The statistic's options, and `eta_options`.
    cross_fit : bool, default False
        Whether `fit_transform` scores each training row without itself. A local depth needs that
        in a pipeline, but the result then differs from ``fit(X, y).transform(X)``.
    columns : list, optional
        Those to use. By default all but labels and row numbers.
    random_state : int, RandomState or None, default 0
        Seeds any folds, and any directions that the statistic draws.
    n_jobs : int, optional
        By default every core that the process may use.

    See Also
    --------
    DDClassifier : A classifier on the same depths.

    Examples
    --------
    >>> model = DepthTransformer("halfspace").fit([[1], [2], [3], [7]], list("aaab"))
    >>> model.transform([[2], [7]]).round(2)
    array([[0.67, 0.  ],
           [0.  , 1.  ]])
    """

    _densities = False

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        cross_fit: bool = False,
        columns: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            statistic,
            eta=eta,
            options=options,
            columns=columns,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.cross_fit = cross_fit

    def fit(self, X: Any, y: Any = None) -> DepthTransformer:
        """Prepare a depth for each class, or without `y` one for all the rows.

        Parameters
        ----------
        X : array, frame or Curves
            The training rows.
        y : (m,) labels, optional
            The class of each row. By default all the rows are one class.

        See Also
        --------
        fit_transform : Also returns the depths of these rows.
        """
        return self._fit(X, y)

    def transform(self, X: Any) -> Array:
        """Return the (q, classes) depths.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        get_feature_names_out : Names the columns.
        """
        return self.depth(X)

    @one_job
    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return the training rows' depths.

        Parameters
        ----------
        X : array, frame or Curves
            The training rows.
        y : (m,) labels, optional
            The class of each row. By default all the rows are one class.

        See Also
        --------
        transform : The depths of new rows.
        """
        rows = self._fit(X, y)._read(X)
        if flag("cross_fit", self.cross_fit):
            return self._training_reading(rows).depths
        return self._depths(rows[:, None]).depths

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return names such as ``depth_setosa``, one for each class.

        Parameters
        ----------
        input_features : list of str, optional
            The names of the input's columns, which do not affect the result. By default none.

        See Also
        --------
        transform : Returns these columns.
        """
        check_is_fitted(self)
        if input_features is not None:
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to {self.n_features_in_}."
                )
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_.")
        return np.array([f"depth_{label}" for label in self.classes_], dtype=object)

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        super()._prepare(rows, np.zeros(len(rows), dtype=int) if y is None else y, choices)
