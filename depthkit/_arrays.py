"""Turns data, as users hold them, into finite float64 arrays."""

import os
import sys
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._types import Array

DOUBLE = float(np.finfo(np.float64).eps)
SINGLE = float(np.finfo(np.float32).eps)
# Differences and sums of values up to this size cannot overflow.
LARGEST = 1e290


class Table(NamedTuple):
    """Clean values, with what the container said about them."""

    values: Array
    #: Relative rounding of the values as they came: one number, or one for each column.
    epsilon: Array
    columns: list[Hashable] | None = None
    #: The labels of the rows, if the data came from pandas.
    labels: Any = None


def is_pandas(data: object, kind: str) -> bool:
    """Whether data is a pandas "DataFrame" or "Series", without importing pandas."""
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind, ()))


def read_table(data: Any, name: str, *, copy: bool = False) -> Table:
    """Read an array, frame or nested list. The values are C-ordered and read-only."""
    columns = list(data.columns) if getattr(data, "columns", None) is not None else None
    labels = data.index if is_pandas(data, "DataFrame") or is_pandas(data, "Series") else None
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    if isinstance(data, str | os.PathLike):
        raise TypeError(
            f"{name} must be numbers, not {data!r}. If that is a file, load it first, as with "
            "pandas.read_csv."
        )
    try:
        raw = np.asarray(data)
    except ValueError:
        raise ValueError(f"{name} is ragged: {_first_odd_row(data)}.") from None

    def refuse(error: type[Exception], position: Sequence[int], what: str, cure: str) -> Exception:
        return error(f"{name} has {what}{_place(position, columns, labels)}. {cure}")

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
    with np.errstate(over="ignore"):
        values = np.array(raw, dtype=np.float64, order="C", copy=copy or None)
    if values.size and not _is_moderate(values):
        position = tuple(np.argwhere(~(np.abs(values) <= LARGEST))[0])
        cure = f"Values must be finite and within ±{LARGEST:g}: drop, fill or rescale it."
        raise refuse(ValueError, position, _shown(values[position]), cure)
    dtypes = data.dtypes if is_pandas(data, "DataFrame") else [getattr(data, "dtype", raw.dtype)]
    epsilon = np.array([_epsilon(dtype) for dtype in dtypes])
    return Table(read_only(values), epsilon, columns, labels)


def read_only(values: Array) -> Array:
    """A view through which the user's code cannot write."""
    view = values.view()
    view.flags.writeable = False
    return view


def as_typed(values: Array) -> tuple[Array, Array]:
    """The nearest six-digit decimals, and whether each rounds to the same float32 as its value.

    Float32 keeps any six digits apart, so such a decimal is what the user typed. Restoring it
    leaves far less doubt about ties than float32's own rounding does.
    """
    with np.errstate(all="ignore"):
        places = 5 - np.floor(np.log10(np.abs(np.where(values == 0, 1, values))))
        up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
        decimals = np.round(values * up / down) * down / up
        return decimals, decimals.astype(np.float32) == values


def restored(patterns: Array, epsilon: Array, wanted: Array) -> tuple[Array, Array]:
    """Restore the decimals of (k, n, d) float32 patterns, and say which are still too coarse."""
    coarse = epsilon > wanted
    if not coarse.any():
        return patterns, np.zeros(1, dtype=bool)
    decimals, short = as_typed(patterns)
    typed = np.asarray((short | ~coarse).all(axis=(1, 2)))
    return np.where(coarse & typed[:, None, None], decimals, patterns), ~typed


def _is_moderate(values: Array) -> bool:
    # One pass settles nearly all data; NaN fails both tests. BLAS would do it too, but leave its
    # threads spinning against ours.
    squares = np.einsum("i,i", values.ravel(), values.ravel())
    return bool(squares < np.inf or (values.min() >= -LARGEST and values.max() <= LARGEST))


def _epsilon(dtype: Any) -> float:
    narrow = str(dtype).lower().startswith(("float32", "float16", "float["))
    return SINGLE if narrow else DOUBLE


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
