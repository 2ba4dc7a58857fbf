"""A scikit-learn regressor as the centre of the responses."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.types import Array, Computed
from .._runtime.waits import paced
from ..scale import median
from .row_index import RowIndex, without_nan

_FOLDS = 5


def seeded_copy(regressor: Any) -> Any:
    """Return an unfitted copy that gives the same fit each time. A frozen one stays as it is."""
    from sklearn.base import clone
    from sklearn.frozen import FrozenEstimator
    from sklearn.utils import get_tags

    if isinstance(regressor, type) or not all(hasattr(regressor, k) for k in ("fit", "predict")):
        raise TypeError(f"regressor must be a scikit-learn regressor, not {regressor!r}.")
    if isinstance(regressor, FrozenEstimator):
        return regressor
    copy = clone(regressor)
    if get_tags(copy).estimator_type == "classifier":
        raise TypeError(f"regressor must predict numbers, but {regressor!r} is a classifier.")
    unset = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    return copy.set_params(**dict.fromkeys(unset, 0))


class CrossFitted:
    """A regressor that is fitted to all the rows, and to all but each fifth of them.

    Parameters
    ----------
    regressor
    as_frame : function
        It turns encoded covariates back into the user's columns.
    categorical : (k,) array
    covariates, responses : arrays
    """

    def __init__(
        self,
        regressor: Any,
        as_frame: Callable[[Array], Any],
        categorical: Array,
        covariates: Array,
        responses: Array,
    ) -> None:
        from sklearn.frozen import FrozenEstimator

        self._regressor, self._as_frame, self._width = regressor, as_frame, responses.shape[1]
        self._levels = {k: np.unique(covariates[:, k]) for k in np.flatnonzero(categorical)}
        self._medians, self._incomplete = median(covariates), np.isnan(covariates).any(axis=0)
        self._is_frozen = isinstance(regressor, FrozenEstimator)
        self._takes_frame = self._is_frozen or _selects_columns(regressor)
        X = self._inputs(covariates)
        self._fits = [regressor] if self._is_frozen else self._fitted(X, responses)
        if self._is_frozen:
            self.held_out = self._predicted(self._fits, X)
            return
        self.held_out, folds = np.empty(responses.shape), _folds(np.hstack([covariates, responses]))
        for fold in paced(np.unique(folds)):
            fits = self._fitted(X[folds != fold], responses[folds != fold])
            self.held_out[folds == fold] = self._predicted(fits, X[folds == fold])

    def __call__(self, covariates: Array) -> Array:
        return self._predicted(self._fits, self._inputs(covariates))

    def _inputs(self, covariates: Array) -> Any:
        """The user's own columns, or else numbers and dummies with no missing value."""
        if self._takes_frame:
            frame = self._as_frame(covariates)
            names = getattr(self._regressor, "feature_names_in_", None)
            if names is not None and set(names) != set(frame.columns):
                raise ValueError(f"given must be the regressor's own columns, {[*names]}.")
            return (
                frame[[*names]]
                if names is not None
                else frame.to_numpy()
                if self._is_frozen
                else frame
            )
        missing = np.isnan(covariates)
        numbers = np.delete(np.where(missing, self._medians, covariates), [*self._levels], axis=1)
        dummies = [covariates[:, [k]] == levels for k, levels in self._levels.items()]
        return np.hstack([numbers, *dummies, missing[:, self._incomplete]])

    def _fitted(self, X: Any, responses: Array) -> list[Any]:
        from sklearn.base import clone
        from sklearn.utils import get_tags

        tags, seen = get_tags(self._regressor).target_tags, ~np.isnan(responses)
        if not tags.single_output or (tags.multi_output and self._width > 1 and seen.all()):
            whole = seen.all(axis=1)
            return [clone(self._regressor).fit(X[whole], responses[whole])]
        pairs = zip(responses.T, seen.T, strict=True)
        return [clone(self._regressor).fit(X[rows], values[rows]) for values, rows in pairs]

    def _predicted(self, fits: list[Any], X: Any) -> Computed:
        found = np.column_stack([np.asarray(fit.predict(X), dtype=float) for fit in fits])
        if found.shape[1] != self._width:
            raise ValueError(
                f"regressor predicts {found.shape[1]} value(s) for a row, but there are "
                f"{self._width} response(s). Choose those with columns=."
            )
        if not np.isfinite(found).all():
            raise ValueError("regressor predicts NaN or infinity for some rows.")
        return found


def _folds(rows: Array) -> Computed:
    """Duplicates go together, as a new duplicate gets the residual of a row that was left out."""
    numbers = np.unique(RowIndex(without_nan(rows)).first_copies, return_inverse=True)[1]
    return (numbers if numbers.any() else np.arange(len(rows))) % _FOLDS


def _selects_columns(regressor: Any) -> bool:
    """Whether it has a step that encodes the user's columns itself."""
    from sklearn.compose import ColumnTransformer
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

    encoders = ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
    return any(isinstance(part, encoders) for part in regressor.get_params().values())
