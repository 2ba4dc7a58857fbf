"""Takes the cells, the column names and the row labels out of whatever holds the user's data."""

import os
import sys
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
lazy import narwhals
lazy import pandas

from .._runtime.adapter import axis_labels, to_pandas
from .._runtime.adapter import is_frame as is_frame
from .._runtime.adapter import is_pandas as is_pandas
from .._runtime.checks import place_of
from .._runtime.types import Array


class Contents(NamedTuple):
    """What a container holds, before any check of the values."""

    #: Anything that NumPy can read, or None for a frame.
    cells: Any
    #: A frame's columns, each in its own dtype.
    parts: list[Array] | None = None
    columns: list[Hashable] | None = None
    #: The labels of the rows, if the data came from pandas or xarray.
    labels: Any = None


def row_labels(data: object) -> Any:
    """The labels of a column's or a table's rows, or None."""
    axes = axis_labels(data)
    return axes[0] if len(axes) in (1, 2) else None


def is_series(data: object) -> bool:
    """Whether data is one column that labels its cells."""
    axes = axis_labels(data)
    return len(axes) == 1 and axes[0] is not None


def opened(data: Any, name: str) -> Any:
    """Return any library's frame as that of pandas, so that it is converted only once."""
    held = data if is_pandas(data, "DataFrame") else to_pandas(data, name)
    return held if is_pandas(held, "DataFrame") and is_frame(data) else data


def as_named_column(data: Any) -> Any:
    """Return a named Series of numbers as a frame, so that results can show its name."""
    is_named = is_pandas(data, "Series") and data.name is not None and data.dtype.kind in "biuf"
    return data.to_frame() if is_named else data


def with_levels_of(index: Any, labels: Any) -> Any:
    """Put the levels of a MultiIndex in the order of those of `labels`, by name as pandas does."""
    names = set(index.names)
    is_permuted = names == set(labels.names) and len(names) == index.nlevels == labels.nlevels > 1
    return index.reorder_levels(labels.names) if is_permuted else index


def matched(values: Any, labels: Any, name: str) -> Any:
    """Put labelled values in the order of the rows' labels. Anything else goes by position."""
    if labels is None or (index := row_labels(values)) is None:
        return values
    index = with_levels_of(index, labels)
    if index.equals(labels):
        return values
    lacking = labels[~labels.isin(index)]
    if len(lacking):
        problem = f"it lacks {lacking.tolist()[0]!r}"
    elif not index.is_unique:
        problem = "its labels repeat"
    elif len(index) > len(labels) and index.name != labels.name:
        # Such as the row numbers of a long table, which happen to hold the curves' ids.
        problem = f"it has {len(index):,} labels for the {len(labels):,} of {labels.name!r}"
    else:
        return to_pandas(values, name).set_axis(index).loc[labels]
    raise ValueError(
        f"{name} has another index than the data, and a Series is matched by its index: {problem}. "
        f"Give it the data's index, or pass {name}.to_numpy() to match by position."
    )


def _is_list_of_series(data: object) -> bool:
    """Whether data are rows that each name the same cells."""
    if not (isinstance(data, list | tuple) and all(map(is_series, data))):
        return False
    return len({frozenset(row_labels(row)) for row in data}) == 1


def contents(data: Any, name: str) -> Contents:
    """Open an array, a list, or a column or a table of any library."""
    if isinstance(data, np.ndarray):
        return Contents(to_pandas(data, name))
    if _is_list_of_series(data):
        rows = [to_pandas(row, name) for row in data]
        return contents(sys.modules["pandas"].DataFrame(rows), name)._replace(labels=None)
    if isinstance(data, str | os.PathLike):
        raise TypeError(
            f"{name} must be numbers, not {data!r}. If that is a file, load it first, as with "
            "pandas.read_csv."
        )
    held, labels, axes = to_pandas(data, name), row_labels(data), axis_labels(data)
    if is_pandas(held, "Series"):
        return Contents(held.to_numpy(), labels=labels)
    if is_pandas(held, "DataFrame"):
        columns = list(held.columns) if is_frame(data) else None
        if len(set(held.dtypes.to_numpy())) > 1:
            parts = [column.to_numpy() for _, column in held.items()]
            return Contents(None, parts, columns, labels)
        return Contents(held.to_numpy(), None, columns, labels)
    if hasattr(held, "toarray"):
        raise TypeError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    return Contents(held, columns=list(axes[-1]) if axes and axes[-1] is not None else None)


def read_labels(data: Any, name: str, rows: Any = None) -> Array:
    """Return groups, classes or ids as an array, and refuse a missing one.

    `rows` are the labels by which the message names a row.
    """
    found = contents(data, name)
    cells = found.cells if found.parts is None else np.transpose(found.parts)
    # NumPy would turn the NaN in a list of text into "nan".
    labels = np.asarray(cells, dtype=object if isinstance(cells, list | tuple) else None)
    for place in np.argwhere(pandas.isna(labels) | np.ma.getmask(cells))[:1]:
        where = place_of(place[:1], None, rows if np.shape(rows) == labels.shape[:1] else None)
        raise ValueError(
            f"{name} has a missing label{where}. Drop such rows, or give them a label."
        )
    return labels


def time_labels(data: Any) -> list[Hashable] | None:
    """What curves call their times: a Series' index, a table's columns, or the second of 3 axes."""
    axes = axis_labels(data)
    if len(axes) == 3 and any(axis is not None for axis in axes):
        return list(range(data.shape[1]) if axes[1] is None else axes[1])
    if is_series(data):
        return list(axes[0])
    return contents(data, "curves").columns if is_frame(data) else None


def labelled_like(data: Any, values: Array, columns: list[Hashable] | None) -> Any:
    """Give (q, d) values the rows and columns of the user's frame, if that is what the data were.

    `columns` name those of the values. The data's own may be in another order, or more.
    """
    if not is_frame(data):
        return values
    table = to_pandas(data, "X")
    names = list(table.columns)
    if not columns and values.shape[1] != len(names):
        return pandas.DataFrame(values, table.index)
    if columns and columns != names and set(columns) <= set(names):
        names = [name for name in names if name in columns]
        values = values[:, [columns.index(name) for name in names]]
    if is_pandas(data, "DataFrame") or not narwhals.dependencies.is_into_dataframe(data):
        return pandas.DataFrame(values, table.index, table.columns[table.columns.isin(names)])
    backend = narwhals.get_native_namespace(data)
    return narwhals.from_numpy(values, [*map(str, names)], backend=backend).to_native()


def labelled(values: Array, labels: Any = None) -> Any:
    """A float, an array, or a Series if the data came from pandas."""
    if labels is None:
        return values if values.ndim else float(values)
    return pandas.Series(values, index=labels)
