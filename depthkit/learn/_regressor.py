"""The linear fit of greatest regression depth."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.storage import stored_in
from .._regression.data import RegressionData
from .._regression.depth import counts, exact_seconds
from .._regression.line import deepest_line
from .._regression.plane import deep_planes
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..hull import Hull
from ..rounding import Rounding

# So many of the search's fits are compared more closely.
_FINALISTS = 30
# The most seconds for the exact depths of several of them, and for that of one.
_SECONDS_TO_COMPARE, _SECONDS_FOR_AN_EXACT_DEPTH = 0.5, 10.0


@stored_in("depthkit.learn")
class DeepestRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The linear fit of greatest regression depth: a median that resists outliers in X and in y.

    With one regressor it is exact, and of equally deep lines it takes the one whose slope is
    nearest to that of Theil and Sen. With more it is the deepest fit that a search finds.

    Parameters
    ----------
    random_state : int, RandomState or None, default 0
        Seeds the search. It has no effect with one regressor.

    Attributes
    ----------
    intercept_ : float
    coef_ : (p,) array
        A column that is constant, or is determined by the others, gets 0.
    depth_ : float
        The regression depth of the fit, as a fraction of the rows.
    exact_ : bool
        Whether `depth_` is exact. It is an upper bound if that would take over about ten seconds.

    See Also
    --------
    depthkit.regression_depth : The depth of any fit.

    References
    ----------
    Rousseeuw and Hubert (1999), "Regression depth", JASA 94.

    Examples
    --------
    >>> model = DeepestRegressor().fit([[1], [2], [3], [4], [5]], [3, 5, 7, 9, 500])
    >>> model.intercept_, model.coef_, model.depth_
    (1.0, array([2.]), 0.8)
    """

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state

    @one_job
    def fit(self, X: Any, y: Any) -> Self:
        """Find the deepest fit of the (m,) response y to the (m, p) regressors X.

        Parameters
        ----------
        X : array or frame, (m, p)
            The regressors, with no column for the intercept.
        y : (m,) array
            The response.

        See Also
        --------
        predict : The fitted values.
        """
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        seed = int(check_random_state(self.random_state).randint(2**31))
        whole = RegressionData(X, y.astype(np.float64))
        used = Hull(whole.x, Rounding.of(whole.x)).columns()
        data = RegressionData(whole.x[:, used], whole.y) if len(used) else whole
        fits, exact = _finalists(data, len(used), seed)
        found = counts(data, fits, {"exact": exact, "rng": seed})
        fit, self.coef_ = fits[found.argmax()], np.zeros(X.shape[1])
        self.intercept_, self.coef_[used] = float(fit[0]), fit[1 : 1 + len(used)]
        self.depth_, self.exact_ = float(found.max() / len(y)), exact
        return self

    def predict(self, X: Any) -> Computed:
        """Return the fitted value for each row of X.

        Parameters
        ----------
        X : array or frame, (q, p)
            The regressors.

        See Also
        --------
        fit : Finds the coefficients.
        """
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_ + self.intercept_


def _finalists(data: RegressionData, rank: int, seed: int) -> tuple[Array, bool]:
    """The fits that may be deepest, and whether their exact depths are affordable."""
    if rank == 0:
        middle = np.sort(data.y)[len(data.y) // 2]
        return np.append(middle, np.zeros(data.x.shape[1]))[None], True
    if rank == 1:
        return deepest_line(data)[None], True
    fits, bounds = deep_planes(data, np.random.default_rng(seed))
    fits = fits[np.argsort(-bounds, kind="stable")[:_FINALISTS]]
    # Equally good fits may differ a thousandfold in their cost, so each gets a pilot.
    spent = 0.0
    for count, fit in enumerate(fits):
        spent += exact_seconds(data, fit)
        if spent > _SECONDS_TO_COMPARE:
            return fits[: max(count, 1)], count > 0 or spent <= _SECONDS_FOR_AN_EXACT_DEPTH
    return fits, True
