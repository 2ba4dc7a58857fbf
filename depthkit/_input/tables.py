"""Reads data, as users hold them, into finite doubles with their names and labels."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np

from .._runtime.checks import finite_array, is_missing, place_of
from .._runtime.types import Array
from .containers import Contents, contents


class Table(NamedTuple):
    """Clean values, with what the container said about them."""

    values: Array
    columns: list[Hashable] | None = None
    #: The labels of the rows, if the data came from pandas or xarray.
    labels: Any = None
    #: For curves, their "grid" and the "names" of its times. The columns are then the channels.
    times: Any = None
    #: How the values came from a table that was not all numbers, or not all used.
    schema: Any = None

    def among(self, rows: Array) -> Table:
        """Return the table of some rows."""
        labels = None if self.labels is None else self.labels[rows]
        return self._replace(values=self.values[rows], labels=labels)


def read_table(data: Any, name: str, *, copy: bool = False, missing: bool = False) -> Table:
    """Read an array, frame or nested list. The values are C-ordered and read-only.

    With `missing`, a missing cell is NaN.
    """
    if isinstance(data, Table):
        return data._replace(values=finite_array(data.values, name, copy=copy, missing=missing))
    return read_contents(contents(data, name), name, copy=copy, missing=missing)


def read_contents(
    found: Contents, name: str, *, copy: bool = False, missing: bool = False
) -> Table:
    """The same for a container that is already open."""
    cells, parts, columns, labels = found
    values = finite_array(
        cells if parts is None else _joined(parts), name, columns, labels, copy, missing
    )
    # Doubles hold every integer up to 2**53.
    rounded = parts or getattr(cells, "dtype", None) != np.float64
    if rounded and values.ndim in (1, 2) and values.size and (np.abs(values) >= 2.0**53).any():
        given = np.array(cells, object) if isinstance(cells, list | tuple) else np.asarray(cells)
        for column, part in enumerate(parts or given.reshape(len(values), -1).T):
            if (row := _first_merged(part)) is not None:
                raise ValueError(
                    f"{name} has an integer that float64 cannot tell from another, {part[row]},"
                    f"{place_of((row, column)[: values.ndim], columns, labels)}. Subtract an "
                    "origin from that column, such as its least value."
                )
    return Table(values, columns, labels)


def _joined(parts: list[Array]) -> Array:
    """Columns side by side. If one holds anything but numbers, the cells stay as they are."""
    numeric = all(part.dtype.kind in "biuf" for part in parts)
    cells = np.empty((len(parts[0]) if parts else 0, len(parts)), float if numeric else object)
    for column, part in enumerate(parts):
        cells[:, column] = part.astype(str) if part.dtype.kind in "Mm" else part
    return cells


def _first_merged(column: Array) -> int | None:
    """A row whose integer, past 2**53, is too near another for doubles to keep them well apart."""
    if column.dtype.kind not in "iuO" or (column.dtype == object and any(map(is_missing, column))):
        return None
    distinct, rows = np.unique(column, return_index=True)
    doubles = distinct.astype(float)
    blurred = np.ptp(doubles) < 1e-11 * np.abs(doubles).max() and isinstance(column[0], Integral)
    merged = ((doubles[1:] == doubles[:-1]) | blurred) & (np.abs(doubles[1:]) >= 2.0**53)
    return int(rows[1:][merged][0]) if merged.any() else None


def check_not_empty(table: Table, name: str, line: Literal["row", "column"]) -> None:
    """Refuse a row, or a column, that has no values."""
    cells = table.values.reshape(len(table.values), -1)
    for k in _empty_lines(cells if line == "row" else cells.T)[:1]:
        if line == "row":
            where = place_of([k], None, table.labels)
            raise ValueError(f"{name} has no values{where}. Drop that row.")
        shown = table.columns[k] if table.columns else int(k)
        raise ValueError(f"{name} has no values in column {shown!r}. Drop it.")


def _empty_lines(cells: Array) -> Array:
    suspects = np.flatnonzero(np.isnan(cells[:, 0]))
    return suspects[np.isnan(cells[suspects]).all(axis=1)]


def aligned(
    table: Table, wanted: list[Hashable] | None, name: str, owner: str = "the reference"
) -> Table:
    """Put a table's columns in the order of another's."""
    order = column_order(table.columns, wanted, name, owner)
    return table._replace(values=table.values.take(order, axis=-1)) if order else table


def column_order(
    columns: list[Hashable] | None,
    wanted: list[Hashable] | None,
    name: str,
    owner: str = "the reference",
) -> list[int] | None:
    """Return the place of each wanted column, or None if they go by position."""
    if columns is None or wanted is None or columns == wanted:
        return None
    for problem, odd in (
        (f"lacks {owner}'s", [c for c in wanted if c not in columns]),
        (f"has, unlike {owner},", [c for c in columns if c not in wanted]),
        ("repeats", _repeated(columns) or _repeated(wanted)),
    ):
        if odd:
            raise ValueError(
                f"{name} {problem} columns {odd}. Frames are matched by column name: "
                "select or rename them, or pass arrays to match by position."
            )
    return [columns.index(column) for column in wanted]


def _repeated(columns: list[Hashable]) -> list[Hashable]:
    return [column for column in dict.fromkeys(columns) if columns.count(column) > 1]
