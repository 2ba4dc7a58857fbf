"""Reads the times of curves: numbers, dates or durations."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._runtime.checks import finite_array
from .._runtime.types import Array, Computed


def read_times(given: Any, name: str) -> Array:
    """Return a 1-D array of doubles, datetime64 or timedelta64. A CSV file leaves them as text."""
    import pandas

    if np.ndim(given) != 1:
        raise ValueError(f"{name} must be 1-D numbers or dates, not of shape {np.shape(given)}.")
    index = pandas.Index(given if hasattr(given, "dtype") else list(given))
    index = _parsed(index, name) if index.dropna().inferred_type == "string" else index
    kind = index.inferred_type
    if kind == "period":
        index = pandas.PeriodIndex(index).to_timestamp()
    elif kind.startswith(("date", "timedelta")):
        index = pandas.to_timedelta(index) if "delta" in kind else pandas.to_datetime(index)
        index = index.tz_convert(None) if getattr(index, "tz", None) else index
    else:
        return finite_array(index.to_numpy(), name, copy=True)
    if index.hasnans:
        raise ValueError(f"{name} has a missing time at row {index.isna().argmax()}. Drop it.")
    return np.array(index)


def _parsed(text: Any, name: str) -> Any:
    """Numbers or ISO dates, whichever more of the text is."""
    import pandas

    times = pandas.to_numeric(text, errors="coerce")
    if times.hasnans or text.str.fullmatch(r"\d{8}").all():
        dates = pandas.to_datetime(text, errors="coerce", utc=True, format="ISO8601")
        # Text such as 20201231 reads both ways, and is dates only if all of it is.
        times = dates if dates.notna().sum() >= times.notna().sum() + times.hasnans else times
    for row in np.flatnonzero(times.isna() & text.notna())[:1]:
        raise TypeError(
            f"{name} has {text[row]!r} at row {row}, among times that must be all numbers or all "
            "dates such as 2020-12-31. Convert them, or drop that row."
        )
    return times


def times_in(columns: Sequence[Hashable]) -> Array | None:
    """The times that a frame's columns are, if they are."""
    try:
        return read_times(columns, "The frame's columns")
    except (TypeError, ValueError):
        return None


def refuse_stray_columns(names: Sequence[Hashable]) -> None:
    """An id beside the times would count as one more of them."""
    middle = len(names) // 2
    if len(names) > 2 and times_in(names[middle : middle + 1]) is not None:
        stray = [name for name in names if times_in([name]) is None]
        if 0 < len(stray) <= middle:
            raise ValueError(
                f"The frame's columns are times, except {stray}. Drop those, or move them to the "
                "index with set_index. If they are times too, pass grid=."
            )


def as_numbers(times: Array) -> Computed:
    """Dates and durations become days."""
    if times.dtype.kind == "M":
        times = times.astype(np.result_type(times, "M8[D]")) - np.datetime64(0, "D")
    return times / np.timedelta64(1, "D") if times.dtype.kind == "m" else times
