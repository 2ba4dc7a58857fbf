"""Responses given covariates, which statistics see as standardised residuals."""

import copy
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
lazy import pandas

from .._runtime.adapter import to_pandas
from .._runtime.checks import place_of
from .._runtime.types import Array, Computed
from .._runtime.waits import warn
from ..conditional import ConditionalModel
from .containers import is_frame, is_series, labelled, opened
from .kind import Kind
from .lattice import Lattice
from .regressor import CrossFitted, seeded_copy
from .row_index import RowIndex, without_nan
from .schema import Schema, listed, places_of, schema_of
from .tables import Table


class Conditional(Kind):
    """A table of responses and covariates. A row is encoded as its standardised residuals.

    A row of the fit gets the residuals that it would have had if it had been left out.

    Parameters
    ----------
    table : Table
        With a schema.
    given : list
        The places of the covariates among its columns.
    regressor : optional
    fit_to : array, optional
        The numbers of the rows to fit to, if not all.
    incomplete : bool
        Whether a response may be missing.
    """

    #: The one row of covariates that `at` fixed.
    case: Array | None = None

    def __init__(
        self,
        table: Table,
        given: list[int],
        regressor: Any = None,
        fit_to: Array | None = None,
        incomplete: bool = False,
    ) -> None:
        self.table, self.given, self.regressor, self.fit_to = table, given, regressor, fit_to
        self.incomplete = self.has_missing_values = incomplete  # type: ignore[misc]
        schema: Schema = table.schema
        self._responses = [k for k in range(len(schema.used)) if k not in given]
        #: How to read each of the two kinds of columns.
        self.of_covariates, self.of_responses = (
            schema._replace(used=[schema.used[k] for k in places])
            for places in (given, self._responses)
        )
        self._is_level = self.of_covariates.is_category
        self._check(table.values, "reference", table.labels)

    @classmethod
    def of(
        cls, data: Any, given: Any, regressor: Any, columns: Any, name: str, **reading: Any
    ) -> Self:
        """Read a user's table. The responses are `columns`, or all that are not `given`."""
        if given is None:
            raise ValueError("regressor needs given=, the columns that it predicts from.")
        data = opened(data, name)
        schema = schema_of({name: data}, columns, reading.pop("row_numbers", True), given)
        if schema is None:
            raise ValueError(f"given= names columns of a table with rows, which {name} is not.")
        used = [column.place for column in schema.used]
        places = [used.index(place) for place in places_of(given, schema.names, "given")]
        responses = [k for k in range(len(used)) if k not in places]
        if not responses:
            raise ValueError(
                f"given has {listed(schema.used_names)}, which leaves no response. A column cannot "
                "be a covariate and a response."
            )
        if levels := [schema.used_names[k] for k in responses if schema.used[k].type == "category"]:
            raise ValueError(
                f"A response must be a number, but there are categories in {listed(levels)}. Add "
                "those to given=, or choose the responses with columns=."
            )
        regressor = None if regressor is None else seeded_copy(regressor)
        table = schema.read(data, name)
        return cls(table._replace(values=np.array(table.values)), places, regressor, **reading)

    def fitted_to(self, rows: Array) -> Self:
        return type(self)(self.table, self.given, self.regressor, rows, self.incomplete)

    def at(self, case: Array) -> Self:
        """Return the kind of the responses alone, for one encoded row of covariates."""
        self._encoded_sample  # noqa: B018 (the copy shares it)
        other = copy.copy(self)
        other.case = case
        return other

    def read_case(self, case: Any) -> Array:
        """Encode the covariates of one case, and warn if the sample has no such numbers."""
        schema, names = self.of_covariates, self.of_covariates.used_names
        if is_frame(case) or is_series(case):
            held = to_pandas(case, "case")
            if is_frame(case) and len(held) != 1:
                raise ValueError(f"at takes one case, but the frame has {len(held)} rows.")
            case = (held.iloc[0] if is_frame(case) else held).to_dict()
        if not isinstance(case, Mapping):
            cells = list(case) if np.ndim(case) else [case]
            case = dict(zip(names, cells, strict=False)) if len(cells) == len(names) else {}
        if set(names) - set(case) or set(case) - set(schema.names):
            raise ValueError(f"at takes a dict of {listed(names)}, not of [{listed(case)}].")
        cells = [pandas.Series([case[name]]) for name in names]
        row = schema.encode(cells, "case").values
        self._check_levels(row, lambda: cells, "case")
        sample = self._fitted[:, self.given]
        is_outside = (row[0] < np.fmin.reduce(sample)) | (row[0] > np.fmax.reduce(sample))
        for k in np.flatnonzero(is_outside & ~self._is_level):
            low, high = schema.used[k].decode(
                np.array([np.nanmin(sample[:, k]), np.nanmax(sample[:, k])])
            )
            warn(
                f"This extrapolates: {names[k]!r} is {case[names[k]]}, "
                f"but the sample's is from {low} to {high}."
            )
        return row

    def encode(self, values: Array) -> Computed:
        rows = values.reshape(-1, values.shape[-1])
        if self.case is not None:
            return self.model.residuals(self.case, rows).reshape(values.shape)
        numbers = self._index.find(without_nan(rows))
        residuals, new = self.model.left_out[numbers], numbers < 0
        if new.any():
            residuals[new] = self.model.residuals(*self.split(rows[new]))
        return residuals.reshape(*values.shape[:-1], -1 if len(rows) else len(self._responses))

    def decode(self, rows: Array) -> Array:
        return np.asarray(self.model.values(self.need_case(), rows))

    def jacobians(self, rows: Array) -> Computed:
        """Return the factor by which `decode` stretches a volume at each row."""
        scales = self.model.centres_and_scales(self.need_case())[1, 0]
        pairs = zip(self.model.powers, self.decode(rows).T, strict=True)
        slopes = np.transpose([power.slopes(values) for power, values in pairs])
        return np.prod(scales / slopes, axis=1)

    def need_case(self) -> Array:
        """Return the fixed covariates, without which there is nothing to decode to."""
        if self.case is None:
            raise ValueError(
                "With given=, a location or a shape depends on the covariates. Ask a region for "
                f"one case, with .at() and a dict of {listed(self.of_covariates.used_names)}."
            )
        return self.case

    def columns_of(self, data: Any) -> tuple[Array, Array]:
        """Return the covariates and the responses of a user's rows."""
        return self.split(self._read_queries(data, "points").values.reshape(-1, self._width))

    @cached_property
    def responses(self) -> tuple[Array, Array]:
        """Those of the fit, and the step that each was rounded to."""
        values = self.split(self._fitted)[1]
        return values, Lattice.recover(values)[0].steps(values)

    def split(self, values: Array) -> tuple[Array, Array]:
        """Return the covariates and the responses of (q, p) values."""
        return values.take(self.given, axis=1), values.take(self._responses, axis=1)

    @cached_property
    def model(self) -> ConditionalModel:
        covariates, (responses, steps) = self.split(self._fitted)[0], self.responses
        predictor = partial(CrossFitted, self.regressor, self._as_frame, self._is_level)
        return ConditionalModel(
            covariates,
            self._is_level,
            responses,
            steps,
            None if self.regressor is None else predictor,
        )

    @property
    def columns(self) -> list[Hashable] | None:
        return self.of_responses.used_names if self.table.schema.is_frame else None

    @property
    def columns_shown(self) -> str:
        shown = f" in {listed(self.of_responses.used_names)}"
        if self.case is None:
            return f"{shown}, given {listed(self.of_covariates.used_names)}"
        return f"{shown}, at {self.case_shown}"

    @property
    def case_shown(self) -> str:
        cells = self.of_covariates.decode(self.need_case()).iloc[0].items()
        return ", ".join(f"{name} = {cell:{'g' * isinstance(cell, float)}}" for name, cell in cells)

    def axis_label(self, coordinate: int) -> str:
        name = self.of_responses.used_names[coordinate]
        label = str(name) if self.columns else f"column {name}"
        return label if self.case is not None else f"{label} (standardised residual)"

    def by_column(self, values: Array) -> Any:
        if any(column.type in ("date", "duration") for column in self.of_responses.used):
            return self.of_responses.decode(values[None]).iloc[0].rename(None)
        return labelled(values, None if self.table.labels is None else self.columns)

    def data(self, rows: Array) -> Any:
        return self.table.schema.decode(self.table.values[rows])

    def like(self, data: Any, name: str = "reference") -> Self:
        raise ValueError("This cannot honour given=.")

    def _as_frame(self, covariates: Array) -> Any:
        return self.of_covariates.decode(covariates).infer_objects()

    @property
    def _fitted(self) -> Array:
        return self.table.values if self.fit_to is None else self.table.values[self.fit_to]

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(without_nan(self._fitted))

    @cached_property
    def _encoded_sample(self) -> tuple[None, Array]:
        return None, self.encode(self.table.values)

    @property
    def _width(self) -> int:
        return len(self.table.schema.used if self.case is None else self._responses)

    def _encoded(self, values: Array, name: str) -> Array:
        return np.asarray(self.encode(values))

    def _read_queries(self, data: Any, name: str) -> Table:
        if self.case is not None:
            return self.of_responses.read(data, name, self.incomplete)
        table: Table = self.table.schema.read(data, name)
        values, schema = table.values.reshape(-1, self._width), self.table.schema
        self._check(values, name, table.labels)
        self._check_levels(
            values[:, self.given],
            lambda: [schema.cells(data, name)[0][k] for k in self.given],
            name,
        )
        return table

    def _check(self, values: Array, name: str, labels: Any) -> None:
        responses = values[:, self._responses]
        for place in () if self.incomplete else np.argwhere(np.isnan(responses))[:1]:
            where = place_of(place, self.of_responses.used_names, labels)
            raise ValueError(f"{name} has NaN{where}, which is a response. Drop such rows.")

    def _check_levels(self, covariates: Array, cells: Callable[[], list[Any]], name: str) -> None:
        for row, k in np.argwhere((covariates < 0) & self._is_level)[:1]:
            schema = self.of_covariates
            raise ValueError(
                f"{name} has {cells()[k].iloc[row]!r} in column {schema.used_names[k]!r}, which is "
                f"none of the sample's levels: {listed(schema.used[k].levels)}."
            )
