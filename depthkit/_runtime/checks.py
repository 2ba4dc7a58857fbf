"""The plain checks of flags and of arrays of numbers, whose errors name the place at fault."""

import sys
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .types import Array

# Differences and sums of values up to this size cannot overflow.
LARGEST = 1e290
_FOR_MISSING = "Drop or fill them, or use metric='gower' with a statistic of distances."


def flag(name: str, value: object) -> bool:
    """Return an option that must be True or False.

    >>> flag("exact", True)
    True
    """
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def finite_array(
    data: Any,
    name: str,
    columns: list[Hashable] | None = None,
    labels: Any = None,
    copy: bool = False,
    missing: bool = False,
) -> Array:
    """Return an array or nested list as read-only, C-ordered doubles, or name a bad cell.

    With `missing`, a cell that is missing or masked becomes NaN.
    """
    try:
        raw = np.asarray(data)
    except ValueError:
        raise ValueError(f"{name} is ragged: {_first_odd_row(data)}.") from None

    def refuse(error: type[Exception], position: Iterable[Any], what: str, hint: str) -> Exception:
        return error(f"{name} has {what}{place_of(position, columns, labels)}. {hint}")

    if raw.dtype == object and not raw.ndim and not is_real(raw.item()):
        raise TypeError(f"{name} must be an array, a frame or a list, not a {type(data).__name__}.")

    mask = _mask(data)
    if mask.any() and not missing:
        raise refuse(ValueError, np.argwhere(mask)[0], "a masked entry", "Drop or fill it.")
    if raw.dtype.kind not in "biuf":
        cells = raw if raw.dtype.kind in "OMm" or hasattr(data, "dtype") else np.array(data, object)
        if missing and cells.dtype == object:
            cells = np.where(np.frompyfunc(is_missing, 1, 1)(cells).astype(bool), np.nan, cells)
        if (position := _first_non_number(cells)) is not None:
            what = f"{_shown(cells[position])} in place of a real number"
            if is_missing(cells[position]):
                raise refuse(ValueError, position, what, _missing_hint(cells))
            is_table = columns or cells.ndim == 2
            hint = "Select the numeric columns, or convert this one." if is_table else "Convert it."
            raise refuse(TypeError, position, what, hint)
        raw = cells.real if cells.dtype.kind == "c" else cells
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.array(raw, dtype=np.float64, order="C", copy=copy or None)
        values = np.where(mask, np.nan, values) if mask.any() else values
        # One pass settles nearly all data, and NaN fails it. BLAS would leave threads spinning.
        moderate = np.einsum("i,i", values.ravel(), values.ravel()) < np.inf
    if (
        not moderate
        and (odd := np.abs(values) > LARGEST if missing else ~(np.abs(values) <= LARGEST)).any()
    ):
        position = tuple(np.argwhere(odd)[0])
        hint = f"Values must be finite and within ±{LARGEST:g}: drop, fill or rescale it."
        if np.isnan(values[position]):
            count = np.isnan(values).any(axis=1).sum() if values.ndim == 2 else 0
            hint = f"{count:,} rows have missing values. " * bool(count > 1) + _missing_hint(values)
        raise refuse(ValueError, position, _shown(values[position]), hint)
    return read_only(values)


def _missing_hint(cells: Array) -> str:
    return _FOR_MISSING if cells.ndim == 2 else "Drop or fill it."


def read_only(values: Array) -> Array:
    """A view through which the user's code cannot write."""
    view = values.view()
    view.flags.writeable = False
    return view


def _mask(data: Any) -> Array:
    # NumPy drops masks on conversion. They can exist only once numpy.ma is imported.
    if "numpy.ma" not in sys.modules:
        return np.array(False)
    if isinstance(data, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in data):
        data = np.ma.array(data)
    return np.ma.getmaskarray(data) if isinstance(data, np.ma.MaskedArray) else np.array(False)


def _first_non_number(cells: Array) -> tuple[int, ...] | None:
    if cells.dtype.kind == "c":
        places = np.argwhere(cells.imag != 0)
        return tuple(places[0]) if len(places) else None
    return next((place for place, cell in np.ndenumerate(cells) if not is_real(cell)), None)


def is_real(cell: object) -> bool:
    """Whether a cell is a real number of any type."""
    refused = str | bytes | np.complexfloating | np.datetime64 | np.timedelta64 | np.ndarray
    return hasattr(cell, "__float__") and not isinstance(cell, refused | np.void)


def is_missing(cell: object) -> bool:
    """Whether a cell is None, NaN, or a missing value of pandas or NumPy."""
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(cell, float | np.generic) and bool(cell != cell)


def _shown(cell: object) -> str:
    if isinstance(cell, float) and np.isnan(cell):
        return "NaN"
    text = repr(str(cell)) if isinstance(cell, str) else str(cell)
    return text if len(text) <= 40 else text[:37] + "..."


def label_of(labels: Any, row: int) -> str:
    """What a row is called: its label, or else its number. Midnight is left out of a date."""
    label = row if labels is None else labels[row]
    parts = label if isinstance(label, tuple) else (label,)
    return ", ".join(str(part).removesuffix(" 00:00:00") for part in parts)


def place_of(position: Iterable[Any], columns: list[Hashable] | None, labels: Any) -> str:
    """Name a cell in a message."""
    where = [int(axis) for axis in position]
    if not where:
        return ""
    rows = where[:-1] or where
    place = f" at row {rows[0] if len(rows) == 1 else tuple(rows)}"
    if labels is not None and str(labels[rows[0]]) != str(rows[0]):
        place += f" (label {_shown(labels[rows[0]])})"
    if len(where) > 1:
        place += f", column {_shown(columns[where[-1]]) if columns else where[-1]}"
    return place


def _first_odd_row(data: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in data]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return f"row {row} has {length} entries, but row 0 has {lengths[0]}"
    return "its rows must all have the same shape"
