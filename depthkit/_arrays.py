"""Turns data, as users hold them, into finite float64 arrays."""

import sys
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._containers import contents
from ._types import Array

DOUBLE = float(np.finfo(np.float64).eps)
# Differences and sums of values up to this size cannot overflow.
LARGEST = 1e290


class Table(NamedTuple):
    """Clean values, with what the container said about them."""

    values: Array
    columns: list[Hashable] | None = None
    #: The labels of the rows, if the data came from pandas.
    labels: Any = None


def read_table(data: Any, name: str, *, copy: bool = False) -> Table:
    """Read an array, frame or nested list. The values are C-ordered and read-only."""
    data, parts, columns, labels = contents(data, name)
    try:
        raw = np.asarray(data) if parts is None else _joined(parts)
    except ValueError:
        raise ValueError(f"{name} is ragged: {_first_odd_row(parts or data)}.") from None

    def refuse(error: type[Exception], position: Sequence[int], what: str, hint: str) -> Exception:
        return error(f"{name} has {what}{_place(position, columns, labels)}. {hint}")

    if raw.dtype == object and not raw.ndim and not _is_real(raw.item()):
        raise TypeError(f"{name} must be an array, a frame or a list, not a {type(data).__name__}.")

    mask = _mask(data)
    if mask.any():
        raise refuse(ValueError, np.argwhere(mask)[0], "a masked entry", "Drop or fill it.")
    if raw.dtype.kind not in "biuf":
        cells = raw if raw.dtype.kind in "OMm" or hasattr(data, "dtype") else np.array(data, object)
        if (position := _first_non_number(cells)) is not None:
            error = ValueError if _is_missing(cells[position]) else TypeError
            what = f"{_shown(cells[position])} in place of a real number"
            raise refuse(error, position, what, "Drop, fill or convert it.")
        raw = cells.real if cells.dtype.kind == "c" else cells
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.array(raw, dtype=np.float64, order="C", copy=copy or None)
        # One pass settles nearly all data, and NaN fails it. BLAS would leave threads spinning.
        if np.einsum("i,i", values.ravel(), values.ravel()) < 2.0**106:
            return Table(read_only(values), columns, labels)
    if not (values.min() >= -LARGEST and values.max() <= LARGEST):
        position = tuple(np.argwhere(~(np.abs(values) <= LARGEST))[0])
        hint = f"Values must be finite and within ±{LARGEST:g}: drop, fill or rescale it."
        raise refuse(ValueError, position, _shown(values[position]), hint)
    if values.ndim in (1, 2):
        given = np.array(data, object) if isinstance(data, list | tuple) else raw
        for column, part in enumerate(parts or given.reshape(len(raw), -1).T):
            if (row := _first_merged(part)) is not None:
                what = f"an integer that float64 cannot tell from another, {part[row]},"
                hint = "Subtract an origin from that column, such as its least value."
                raise refuse(ValueError, (row, column)[: values.ndim], what, hint)
    return Table(read_only(values), columns, labels)


def read_only(values: Array) -> Array:
    """A view through which the user's code cannot write."""
    view = values.view()
    view.flags.writeable = False
    return view


def _joined(parts: list[Array]) -> Array:
    """Columns side by side. If one holds anything but numbers, the cells stay as they are."""
    numeric = all(part.dtype.kind in "biuf" for part in parts)
    cells = np.empty((len(parts[0]) if parts else 0, len(parts)), float if numeric else object)
    for column, part in enumerate(parts):
        cells[:, column] = part.astype(str) if part.dtype.kind in "Mm" else part
    return cells


def _first_merged(column: Array) -> int | None:
    """A row whose integer, past 2**53, would round to the same double as a different one."""
    if column.dtype.kind not in "iuO":
        return None
    distinct, rows = np.unique(column, return_index=True)
    doubles = distinct.astype(float)
    merged = (doubles[1:] == doubles[:-1]) & (np.abs(doubles[1:]) >= 2.0**53)
    return int(rows[1:][merged][0]) if merged.any() else None


def _mask(data: Any) -> Array:
    # NumPy drops masks on conversion. They can exist only once numpy.ma is imported.
    if "numpy.ma" not in sys.modules:
        return np.array(False)
    if isinstance(data, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in data):
        data = np.ma.array(data)
    return np.asarray(data.mask if isinstance(data, np.ma.MaskedArray) else False)


def _first_non_number(cells: Array) -> tuple[int, ...] | None:
    if cells.dtype.kind == "c":
        places = np.argwhere(cells.imag != 0)
        return tuple(places[0]) if len(places) else None
    return next((place for place, cell in np.ndenumerate(cells) if not _is_real(cell)), None)


def _is_real(cell: object) -> bool:
    refused = str | bytes | np.complexfloating | np.datetime64 | np.timedelta64 | np.ndarray
    return hasattr(cell, "__float__") and not isinstance(cell, refused | np.void)


def _is_missing(cell: object) -> bool:
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _shown(cell: object) -> str:
    if isinstance(cell, float) and np.isnan(cell):
        return "NaN"
    text = repr(str(cell)) if isinstance(cell, str) else str(cell)
    return text if len(text) <= 40 else text[:37] + "..."


def _place(position: Sequence[int], columns: list[Hashable] | None, labels: Any) -> str:
    where = [int(axis) for axis in position]
    if not where:
        return ""
    rows = where[:-1] or where
    place = f" at row {rows[0] if len(rows) == 1 else tuple(rows)}"
    if labels is not None and str(labels[rows[0]]) != str(rows[0]):
        place += f" ({_shown(labels[rows[0]])})"
    if len(where) > 1:
        place += f", column {_shown(columns[where[-1]]) if columns else where[-1]}"
    return place


def _first_odd_row(data: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in data]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return f"row {row} has {length} entries, but row 0 has {lengths[0]}"
    return "its rows must all have the same shape"
