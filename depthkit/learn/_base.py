"""What the estimators share: their parameters, their checks of input and their class depths."""

import copy
import math
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data
lazy import pandas

from .._core import storage
from .._core.arguments import detached
from .._core.depth import Depth
from .._core.registry import EtaLike, StatisticLike, etas, statistics, takes_metric, takes_objects
from .._input.conditional import Conditional
from .._input.containers import contents, opened, read_labels, row_labels, with_levels_of
from .._input.curves import Curves
from .._input.defaults import is_default
from .._input.kind import IncompleteTable, Kind
from .._input.mixed import MixedTable
from .._input.reader import is_mixed, is_typed, kind_of, read_conditional, read_kind
from .._input.schema import schema_of
from .._input.tables import Table, check_not_empty, read_contents, read_table
from .._runtime.parameters import declared_parameters
from .._runtime.types import Array
from .._runtime.waits import one_job, paced
from ._auto import Automatic, Choice
from ._classes import ClassDepths, Reading
from ._dummies import Dummies

# That is 400 MB.
MOST_DENSE_CELLS = 50_000_000


class DepthEstimator(BaseEstimator):  # type: ignore[misc]
    """The parameters that every estimator has, and how it is fitted and stored.

    A subclass writes `_prepare`, and `_choices` for what would take long to choose again.
    """

    _kind: Kind
    _takes_missing_values = False
    columns: Any = None
    given: Any = None
    regressor: Any = None
    _takes_classes = False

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
        """Set parameters as scikit-learn does. ``options__gamma`` sets one of the `options`.

        Parameters
        ----------
        **params
            The new value of each parameter, by its name.

        See Also
        --------
        get_params : Returns the parameters.
        """
        nested = [key for key in params if key.startswith("options__")]
        chosen = {key.removeprefix("options__"): params.pop(key) for key in nested}
        super().set_params(**params)
        if chosen:
            self.options = {**(self.options or {}), **chosen}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_missing_values
        metric = self.options.get("metric") if isinstance(self.options, Mapping) else None
        tags.input_tags.pairwise = isinstance(metric, str) and metric == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def __getstate__(self) -> dict[str, Any]:
        fitted = getattr(self, "_fitted", ())
        attributes = {name: value for name, value in vars(self).items() if name not in fitted}
        fit = self._stored_fit() if fitted else None
        return storage.stamped(attributes=_storable(attributes), fit=fit)

    def _stored_fit(self) -> dict[str, Any]:
        """What repeats the fit, and the public attributes that the user has changed since."""
        original = object.__new__(type(self))
        original.__dict__ = vars(self) | self._as_fitted
        return {
            "parameters": _storable(self._parameters),
            "sample": storage.packed(self._kind),
            "choices": original._choices(),
            "changed": {
                name: value
                for name, value in vars(self).items()
                if name in self._as_fitted and not _is_unchanged(value, self._as_fitted[name])
            },
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        same_release = storage.is_from_this_release(state, type(self).__name__)
        # A parameter that is newer than the file takes its default.
        declared = declared_parameters(type(self))
        self.__dict__.update({p.name: p.default for p in declared if p.default is not p.empty})
        self.__dict__.update(state["attributes"])
        if fit := state["fit"]:
            self.__dict__.update(fit["parameters"])
            # Stored scores go with new ones only if the same code gave both.
            choices = {k: v for k, v in fit["choices"].items() if same_release or k != "scores"}
            self._fit(storage.unpacked(fit["sample"]), None, choices)
            self.__dict__.update(state["attributes"] | fit.get("changed", {}))

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        """Fit to clean rows. `choices` are those of a stored fit, or empty."""
        raise NotImplementedError

    def _choices(self) -> dict[str, Any]:
        return {"seed": self._keywords["rng"]}

    @one_job
    def _fit(self, X: Any, y: Any, choices: Mapping[str, Any] = {}) -> Self:
        """Keep nothing of an earlier fit, or go back to it if this one fails."""
        before = dict(vars(self))
        kept = {k: v for k, v in before.items() if k not in before.get("_fitted", ())}
        self.__dict__ = dict(kept)
        try:
            self._parameters = {k: detached(v) for k, v in self.get_params(deep=False).items()}
            self._keywords = self._depth_keywords(choices.get("seed", self.random_state))
            self._kind = self._read_sample(X)
            rows, schema = self._kind.rows, self._kind.table.schema
            columns = schema.names if schema else self._kind.columns
            self.n_features_in_ = (
                len(schema.names) if schema else int(np.prod(self._kind.shape[1:]))
            )
            if _are_names(columns):
                self.feature_names_in_ = np.array(columns, dtype=object)
            self._prepare(rows, read_classes(y, X) if self._takes_classes else None, choices)
            self._as_fitted = {
                name: copy.copy(value) if isinstance(value, np.ndarray | list | dict) else value
                for name, value in vars(self).items()
                if name not in kept and not name.startswith("_")
            }
            self._fitted = {"_fitted", *vars(self)} - set(kept)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _depth_keywords(self, seed: Any) -> dict[str, Any]:
        if not isinstance(self.options, Mapping | None):
            raise TypeError(f"options must be a dict, not {self.options!r}.")
        options = dict(self.options or {})
        if "sample_weight" in options:
            raise ValueError("The estimators cannot honour sample_weight.")
        if (
            is_default(self.statistic)
            and "metric" not in options
            and set(options) - {"eta_options"}
        ):
            raise ValueError(
                "statistic='auto' chooses its own options. Name a statistic to set them."
            )
        if not isinstance(seed, int | np.integer):
            seed = int(check_random_state(seed).randint(2**31))
        if seed < 0:
            raise ValueError(f"random_state must not be negative, but is {seed}.")
        return {"eta": self.eta, "rng": seed, "n_jobs": self.n_jobs, **options}

    @property
    def _is_table(self) -> bool:
        """Whether the data are a table, which gets scikit-learn's checks."""
        return type(self._kind) in (Kind, IncompleteTable, MixedTable)

    @property
    def _scores_later_rows(self) -> bool:
        """Whether it is fitted for the sake of new rows, whose row numbers would all be far out."""
        return True

    def _read_sample(self, X: Any) -> Kind:
        metric, objects = self._keywords.get("metric"), takes_objects(self.statistic)
        if isinstance(X, Conditional):  # A stored fit.
            return X
        if self.given is not None or self.regressor is not None:
            reading = {"row_numbers": not self._scores_later_rows, "incomplete": True}
            return read_conditional(
                X, self.given, self.regressor, metric, "X", self.columns, **reading
            )
        if kind_of(X, metric, objects) is not Kind:
            kind = read_kind(X, metric, objects, "X", self.columns)
            return kind.in_columns() if self._takes_classes or self._takes_missing_values else kind
        X = X.table if isinstance(X, Kind) else _dense(opened(X, "X"))
        if not (self._takes_classes or self._takes_missing_values):
            return Kind(self._table(X, fitting=True))
        schema = schema_of({"X": X}, self.columns, row_numbers=not self._scores_later_rows)
        table = self._table(schema.read(X, "X") if schema else X, fitting=True)
        if (is_mixed if self._takes_classes else is_typed)(table, metric):
            return MixedTable(table)
        return IncompleteTable(table) if self._completes else Kind(table)

    @property
    def _completes(self) -> bool:
        """Whether new rows may have missing values even if the training rows have none."""
        return self._takes_missing_values

    def _read(self, X: Any) -> Array:
        """Return new rows as the fitted depths take them."""
        check_is_fitted(self)
        kind = self._kind
        if self._is_table and not (isinstance(X, Kind) or self._is_plain(X)):
            X = _dense(X) if kind.table.schema else self._table(_dense(X), fitting=False)
        return kind.points(X).patterns[:, 0]

    def _is_plain(self, X: Any) -> bool:
        """Whether scikit-learn's checks, which take longer than one row's score, would pass."""
        is_array = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and len(X) > 0
        unnamed = not hasattr(self, "feature_names_in_")
        return bool(
            is_array and unnamed and X.shape[1] == self.n_features_in_ and np.isfinite(X).all()
        )

    def _table(self, X: Any, fitting: bool) -> Table:
        """Read X as `Depth` does. Arrays first get scikit-learn's checks, with its messages."""
        missing = get_tags(self).input_tags.allow_nan if fitting else self._kind.has_missing_values
        if isinstance(X, Table):
            table = read_table(X, "X", missing=missing)
        elif (found := contents(X, "X")).columns is not None:
            table = read_contents(found, "X", missing=missing)
        else:
            cells = found.cells
            checked = validate_data(self, cells, reset=fitting, ensure_all_finite=False)
            table = read_table(
                cells if np.ma.isMaskedArray(cells) else checked, "X", missing=missing
            )
        if table.values.ndim != 2 or not table.values.size:
            check_array(table.values, estimator=self, ensure_all_finite=False)
        if not fitting and self._kind.columns is None and _are_names(table.columns):
            # For scikit-learn's warning that the names cannot be checked.
            header = pandas.DataFrame(columns=table.columns)
            validate_data(self, header, reset=False, skip_check_array=True)
        if missing and fitting and not self._takes_classes:
            check_not_empty(table, "X", "column")
        return table._replace(labels=None)


def _dense(X: Any) -> Any:
    if not hasattr(X, "toarray"):
        return X
    if math.prod(X.shape) > MOST_DENSE_CELLS:
        raise ValueError(
            f"X is a sparse matrix of shape {X.shape}, past the limit of {MOST_DENSE_CELLS:,} "
            "cells in dense form. If it holds dummies, pass the frame of categories instead."
        )
    return X.toarray()


def read_classes(y: Any, X: Any) -> Any:
    """Return the class of each row as an array, by position as in scikit-learn. None stays None."""
    if y is None:
        return None
    if isinstance(X, Curves | Kind) and X.labels is not None and row_labels(y) is not None:
        _check_order(with_levels_of(row_labels(y), X.labels), X.labels)
    classes = read_labels(y, "y", row_labels(y))
    # scikit-learn refuses numbers that are held as objects, as those of a list are here.
    return np.array(classes.tolist()) if isinstance(y, list | tuple) else classes


def _check_order(index: Any, labels: Any) -> None:
    """A groupby sorts the curves' ids, and y would then be matched with the wrong curves."""
    same_name = labels.name is not None and index.name == labels.name
    if not index.equals(labels) and (same_name or labels.isin(index).all()):
        raise ValueError(
            "y is matched by position, but its index has the labels of X in another order. Pass "
            "y.loc[X.labels], or y.to_numpy() if the order is right."
        )


def _are_names(columns: list[Hashable] | None) -> bool:
    """Only text counts as feature names in scikit-learn."""
    return bool(columns and all(isinstance(column, str) for column in columns))


def _is_unchanged(value: Any, original: Any) -> bool:
    """Whether an attribute still is what a shallow copy of it was."""
    if type(value) is not type(original):
        return False
    if isinstance(value, np.ndarray):
        return np.array_equal(value, original)
    if isinstance(value, dict):
        return [*value] == [*original] and _is_unchanged([*value.values()], [*original.values()])
    if isinstance(value, list):
        return [*map(id, value)] == [*map(id, original)]
    return value is original


def _storable(parameters: dict[str, Any]) -> dict[str, Any]:
    named = {
        key: catalogue.storable(parameters[key])
        for key, catalogue in (("statistic", statistics()), ("eta", etas()))
        if key in parameters
    }
    return parameters | named


class SupervisedEstimator(DepthEstimator):
    """An estimator with one depth for each class."""

    _takes_classes = True
    #: See `Automatic.best`.
    _rule, _densities = "separator", True
    _eta_with_a_metric: str | None = None

    def __init__(
        self,
        statistic: StatisticLike = "auto",
        *,
        eta: EtaLike = None,
        options: Mapping[str, Any] | None = None,
        columns: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            statistic, eta=eta, options=options, random_state=random_state, n_jobs=n_jobs
        )
        self.columns = columns

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with suppress(TypeError, ValueError):  # A bad statistic is for `fit` to report.
            tags.input_tags.allow_nan = is_default(self.statistic) or takes_metric(self.statistic)
        return tags

    @property
    def _completes(self) -> bool:
        return is_default(self.statistic) and "metric" not in self._keywords

    def depth(self, X: Any) -> Array:
        """Return the (q, classes) depth of each row in each class.

        Parameters
        ----------
        X : array, frame or Curves
            The rows to score, with the columns of the training rows.

        See Also
        --------
        depthkit.plot.dd_plot : Draws the depths in two classes.
        """
        rows = self._read(X)
        return self._depths(rows[:, None]).depths

    def _prepare(self, rows: Array, y: Any, choices: Mapping[str, Any]) -> None:
        if choices:
            self.classes_, self._classes = choices["classes"], choices["class_of_row"].astype(int)
        else:
            labels = check_X_y(np.zeros((len(rows), 1)), y, estimator=self)[1]
            check_classification_targets(labels)
            self.classes_, self._classes = np.unique(labels, return_inverse=True)
        self._automatic: Automatic | None = None
        has_default = "classifier" in self._kind.defaults or "metric" in self._keywords
        if is_default(self.statistic) and not has_default:
            dummies = Dummies(self._kind, self._classes, self._keywords["rng"])
            self._automatic = Automatic(dummies.rows, self._classes, self._keywords)
            self.choice_ = (
                Choice(**choices["choice"])
                if choices
                else self._automatic.best(self._rule, self._densities)
            )
            self._depths = self._automatic.depths(self.choice_).after(dummies)
        else:
            # The automatic depths work in coordinates of their own, so only these are shown.
            self.depths_ = [self._class_depth(k) for k in paced(range(len(self.classes_)))]
            self._depths = ClassDepths(self.depths_)

    def _choices(self) -> dict[str, Any]:
        return super()._choices() | {
            "classes": self.classes_,
            "class_of_row": self._classes.astype(np.min_scalar_type(len(self.classes_))),
            "choice": self.choice_._asdict() if self._automatic else None,
        }

    def _class_depth(self, number: int) -> Depth:
        members, keywords = np.flatnonzero(self._classes == number), self._keywords
        statistic = self._kind.chosen(self.statistic, "classifier", keywords.get("metric"))
        if is_default(self.statistic):
            keywords = keywords | {"eta": self.eta or self._eta_with_a_metric}
        try:
            return Depth(self._kind.among(members), statistic, **keywords)
        except ValueError as error:
            error.add_note(
                f"The reference was class {self.classes_[number]}, with n_samples = {len(members)}."
            )
            raise

    def _training_reading(self, rows: Array) -> Reading:
        if self._automatic:
            return self._automatic.of_training_rows(self.choice_)
        return self._depths.of_training_rows(rows, self._classes)
