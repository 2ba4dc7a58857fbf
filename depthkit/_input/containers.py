"""Takes the cells, the column names and the row labels out of whatever holds the user's data."""

import os
import sys
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from .._runtime.types import Array


class Contents(NamedTuple):
    """What a container holds, before any check of the values."""

    #: Anything that NumPy can read, or None for a frame.
    cells: Any
    #: A frame's columns, each in its own dtype.
    parts: list[Array] | None = None
    columns: list[Hashable] | None = None
    #: The labels of the rows, if the data came from pandas.
    labels: Any = None


def is_pandas(data: object, kind: str) -> bool:
    """Whether data is a pandas "DataFrame" or "Series", without importing pandas."""
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind, ()))


def matched(values: Any, labels: Any, name: str) -> Any:
    """Put a Series in the order of the rows' labels. Anything else goes by position."""
    if labels is None or not is_pandas(values, "Series") or values.index.equals(labels):
        return values
    index, lacking = values.index, labels[~labels.isin(values.index)]
    if len(lacking):
        problem = f"it lacks {lacking.tolist()[0]!r}"
    elif not index.is_unique:
        problem = "its labels repeat"
    elif len(index) > len(labels) and index.name != labels.name:
        # Such as the row numbers of a long table, which happen to hold the curves' ids.
        problem = f"it has {len(index):,} labels for the {len(labels):,} of {labels.name!r}"
    else:
        return values.loc[labels]
    raise ValueError(
        f"{name} has another index than the data, and a Series is matched by its index: {problem}. "
        f"Give it the data's index, or pass {name}.to_numpy() to match by position."
    )


def _is_list_of_series(data: object) -> bool:
    """Whether data are rows that each name their own cells."""
    listed = isinstance(data, list | tuple) and data
    return bool(listed and all(is_pandas(row, "Series") for row in listed))


def is_frame(data: object) -> bool:
    """Whether data is a table with named columns, of any library."""
    return hasattr(data, "columns") or (_is_from_r(data) and "data.frame" in data.rclass)  # type: ignore[attr-defined]


def contents(data: Any, name: str) -> Contents:
    """Open an array, a list, a Series, an R object or a frame of any library."""
    if isinstance(data, np.ndarray):
        return Contents(data)
    if isinstance(data, list | tuple):
        if not _is_list_of_series(data) or len({frozenset(row.index) for row in data}) > 1:
            return Contents(data)
        return contents(sys.modules["pandas"].DataFrame(list(data)), name)._replace(labels=None)
    if is_pandas(data, "Series"):
        return Contents(data.to_numpy(), labels=data.index)
    if is_pandas(data, "DataFrame"):
        if data.dtypes.nunique() > 1:
            parts = [column.to_numpy() for _, column in data.items()]
            return Contents(None, parts, list(data.columns), data.index)
        return Contents(data.to_numpy(), None, list(data.columns), data.index)
    if _is_from_r(data):
        if is_frame(data):
            parts = [_from_r(column).ravel() for column in data]  # R's scale makes a matrix.
            if len({len(part) for part in parts}) > 1:
                raise ValueError(f"{name} has a matrix as one of its columns. Split it.")
            return Contents(None, parts, list(data.names))
        return Contents(_from_r(data))
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    if isinstance(data, str | os.PathLike):
        raise TypeError(
            f"{name} must be numbers, not {data!r}. If that is a file, load it first, as with "
            "pandas.read_csv."
        )
    if np.isscalar(data):
        return Contents(data)
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        raise TypeError(f"{name} is a lazy frame. Collect it first.")
    if isinstance(frame, narwhals.DataFrame):
        return Contents(None, [part.to_numpy() for part in frame.iter_columns()], [*frame.columns])
    return Contents(data)


def _is_from_r(data: object) -> bool:
    return hasattr(type(data), "rclass")


def _from_r(vector: Any) -> Array:
    """R marks a missing integer by a valid one, and holds factors and dates as numbers."""
    from rpy2.rinterface import baseenv

    if baseenv["is.numeric"](vector)[0] or baseenv["is.logical"](vector)[0]:
        cells = np.array([*baseenv["as.double"](vector)])
    else:
        cells = np.array([*baseenv["as.character"](vector)], dtype=object)
    shape = baseenv["dim"](vector)
    return cells.reshape(tuple(shape), order="F") if shape else cells


def labelled_like(data: Any, values: Array, columns: list[Hashable] | None) -> Any:
    """Give (q, d) values the rows and columns of the user's frame, if that is what the data were.

    `columns` name those of the values. The data's own may be in another order.
    """
    if not hasattr(data, "columns"):
        return values
    names = contents(data, "X").columns or []
    if columns and columns != names and set(columns) == set(names):
        values = values[:, [columns.index(name) for name in names]]
    if is_pandas(data, "DataFrame"):
        return sys.modules["pandas"].DataFrame(values, data.index, data.columns)
    import narwhals

    backend = narwhals.get_native_namespace(narwhals.from_native(data))
    return narwhals.from_numpy(values, [*map(str, names)], backend=backend).to_native()
