"""The one reader of a reference, which chooses its kind."""

from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np

from .._runtime.adapter import to_pandas
from .._runtime.checks import is_missing
from .._runtime.types import Array
from .conditional import Conditional
from .containers import is_frame, opened, row_labels
from .curve_kind import CurveKind
from .curves import Curves
from .distances import Distances
from .kind import IncompleteTable, Kind, is_nested
from .mixed import MixedTable
from .objects import Objects
from .schema import schema_of
from .spherical import UnitVectors
from .tables import Table

#: These are known by their data and the metric, so a stored model does not name them.
BUILT_IN = Kind, IncompleteTable, MixedTable, CurveKind, Distances, Objects


def read_kind(
    data: Any,
    metric: Any = None,
    objects: bool = False,
    name: str = "reference",
    columns: Any = None,
    row_numbers: bool = True,
) -> Kind:
    """Read a sample under the user's metric. With `objects`, a list of those needs none.

    See `schema_of` for the rest.
    """
    kind = kind_of(data, metric, objects)
    if kind is Kind and not isinstance(data, Kind):
        labels, data = labels_of(data), opened(data, name)
        if schema := schema_of({name: data}, columns, row_numbers):
            data = schema.read(data, name)
        found = _table_of(data, metric, name)
        found.table = found.table._replace(labels=labels)
        return found
    if columns is not None:
        raise ValueError(f"columns= chooses among those of a table, not of {kind.__name__}.")
    return data if isinstance(data, Kind) else object.__new__(kind).like(data, name)


def read_conditional(
    data: Any, given: Any, regressor: Any, metric: Any, name: str, columns: Any, **reading: bool
) -> Conditional:
    """Read a table of which some columns are covariates."""
    if isinstance(data, Kind) or kind_of(data, metric) is not Kind:
        raise ValueError("given= is for a plain table: not curves, objects, distances or a Kind.")
    return Conditional.of(data, given, regressor, columns, name, **reading)


def with_rows(kind: Kind, rows: Array) -> Kind:
    """Return a sample of other encoded rows, such as residuals, that statistics see alike."""
    if kind.grid:
        return kind.like(kind.decode(rows))
    if kind.is_spherical:
        return UnitVectors(rows)
    if kind.categorical is None:
        return read_kind(rows)
    return kind.like(kind.table._replace(values=rows, labels=None))


def _table_of(data: Any, metric: Any, name: str) -> Kind:
    """Complete numbers are read only once. Any other fault is raised by the second reading."""
    if not is_typed(data, metric):
        with suppress(ValueError):
            return object.__new__(Kind).like(data, name)
    mixed = object.__new__(MixedTable).like(data, name)
    if np.isnan(mixed.table.values).all():
        raise ValueError(f"{name} has only NaN, and no value.")
    return mixed


def is_typed(data: Any, metric: Any) -> bool:
    """Whether a table has more than numbers, or is to be measured as if it had."""
    has_types = isinstance(data, Table) and data.schema and not data.schema.has_only_numbers
    return bool(has_types or (isinstance(metric, str) and metric == "gower"))


def is_mixed(table: Table, metric: Any) -> bool:
    """Whether a table has more than complete numbers, or is to be measured as if it had."""
    return is_typed(table, metric) or bool(np.isnan(table.values).any())


def kind_of(data: Any, metric: Any = None, objects: bool = False) -> type[Kind]:
    """Return the class of what `read_kind` gives, but `Kind` for any table that is still unread."""
    if isinstance(data, Kind):
        return type(data)
    if isinstance(data, Curves) or (isinstance(data, Table) and data.times):
        return CurveKind
    if isinstance(metric, str) and metric == "precomputed":
        return Distances
    if isinstance(data, Table):
        return Objects if data.values.dtype == object else Kind
    are_objects = not _is_numeric(data) if callable(metric) else objects and _are_objects(data)
    return Objects if are_objects else Kind


def labels_of(data: Any) -> Any:
    """The labels of a sample's rows, or None."""
    return data.labels if isinstance(data, Curves | Kind | Table) else row_labels(data)


def _is_numeric(data: Any) -> bool:
    try:
        return is_frame(data) or np.asarray(data).dtype.kind in "biuf"
    except ValueError:
        return False


def _are_objects(data: Any) -> bool:
    """Numbers with a stray word, and rows of unequal lengths, are a faulty table instead."""
    if is_frame(data) or not is_nested(items := to_pandas(data, "reference")) or not len(items):
        return False
    return not any(isinstance(x, Number | np.bool_) or is_nested(x) or is_missing(x) for x in items)
