"""What the estimators share: their parameters, their checks of input and their class depths."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from .._arrays import read_table
from .._containers import contents
from .._depth import Depth, EtaLike, StatisticLike
from .._lattice import Lattice
from .._readers import CoordinateReader
from .._types import Array
from ._auto import Automatic
from ._classes import ClassDepths, Reading

# What a fitted estimator prepares on first use.
_CACHED = ("_test",)


class DepthEstimator(BaseEstimator):  # type: ignore[misc]
    """The parameters that every estimator has."""

    _reader: CoordinateReader

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.statistic, self.eta, self.options = statistic, eta, options
        self.random_state, self.n_jobs = random_state, n_jobs

    def set_params(self, **params: Any) -> Self:
        """Set parameters as scikit-learn does. ``options__gamma`` sets one of the `options`."""
        nested = [key for key in params if key.startswith("options__")]
        chosen = {key.removeprefix("options__"): params.pop(key) for key in nested}
        super().set_params(**params)
        if chosen:
            self.options = {**(self.options or {}), **chosen}
        return self

    def _keywords(self) -> dict[str, Any]:
        """The keywords for `Depth`."""
        if not isinstance(self.options, Mapping | None):
            raise TypeError(f"options must be a dict, not {self.options!r}.")
        options = dict(self.options or {})
        if self.statistic == "auto" and set(options) - {"eta_options"}:
            raise ValueError(
                "statistic='auto' chooses its own options. Name a statistic to set them."
            )
        if options.get("metric") == "precomputed":
            raise ValueError(
                "The estimators take coordinates. Use dk.Depth for precomputed distances."
            )
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = int(check_random_state(seed).randint(2**31))
        return {"eta": self.eta, "rng": seed, "n_jobs": self.n_jobs, **options}

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Start from no fit, and go back to the earlier one if this one fails."""
        before = dict(vars(self))
        for name in [name for name in before if name.endswith("_") or name in _CACHED]:
            delattr(self, name)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _read(self, X: Any, *, fitting: bool = False) -> Array:
        """Read X as `Depth` does. Arrays first get scikit-learn's checks, with its messages."""
        if not fitting:
            check_is_fitted(self)
        if hasattr(X, "toarray") or (found := contents(X, "X")).columns is None:
            cells = X if hasattr(X, "toarray") else found.cells
            checked = validate_data(self, cells, reset=fitting, ensure_all_finite=False)
            table = read_table(cells if np.ma.isMaskedArray(cells) else checked, "X")
        else:
            table = read_table(X, "X")
            check_array(table.values, estimator=self)
        if not fitting:
            return self._reader.rows(table, "X")
        self.n_features_in_ = table.values.shape[1]
        if table.columns and all(isinstance(column, str) for column in table.columns):
            self.feature_names_in_ = np.array(table.columns, dtype=object)
        lattice, rows = Lattice.recover(table.values)
        self._reader = CoordinateReader(rows.shape, table.columns, lattice)
        return rows


class SupervisedEstimator(DepthEstimator):
    """An estimator with one depth for each class."""

    def _fit_depths(
        self, X: Any, y: Any, *, offsets: bool, local: bool = True
    ) -> tuple[Array, Array]:
        """Set `classes_` and the depths, and return the rows and their class numbers."""
        rows = self._read(X, fitting=True)
        labels = check_X_y(rows, y, estimator=self)[1]
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        keywords = self._keywords()
        self._automatic: Automatic | None = None
        if self.statistic == "auto":
            self._automatic = Automatic(rows, classes, keywords, offsets=offsets, local=local)
            self._depths, self.choice_ = self._automatic.depths, self._automatic.choice
        else:
            self._depths = ClassDepths(
                [
                    self._class_depth(rows[classes == k], k, keywords)
                    for k in range(len(self.classes_))
                ]
            )
            # The automatic depths work in coordinates of their own, so only these are shown.
            self.depths_ = self._depths.models
        return rows, classes

    def _class_depth(self, rows: Array, number: int, keywords: dict[str, Any]) -> Depth:
        try:
            return Depth(rows, self.statistic, **keywords)
        except ValueError as error:
            error.add_note(
                f"The reference was class {self.classes_[number]}, with n_samples = {len(rows)}."
            )
            raise

    def _training_reading(self, rows: Array, classes: Array) -> Reading:
        if self._automatic:
            return self._automatic.of_training_rows()
        return self._depths.of_training_rows(rows, classes)

    def depth(self, X: Any) -> Array:
        """Return the (q, classes) depth of each row in each class."""
        rows = self._read(X)
        return self._depths(rows[:, None]).depths
