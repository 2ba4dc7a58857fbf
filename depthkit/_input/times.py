"""Reads the times of curves: numbers, dates or durations."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .._runtime.checks import finite_array
from .._runtime.types import Array, Computed


def read_times(given: Any, name: str) -> Array:
    """Return a line of doubles, of datetime64 or of timedelta64."""
    import pandas

    if np.ndim(given) != 1:
        raise ValueError(
            f"{name} must be one line of numbers or dates, not of shape {np.shape(given)}."
        )
    index = pandas.Index(given if hasattr(given, "dtype") else list(given))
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


def times_in(columns: list[Hashable]) -> Array | None:
    """The times that a frame's columns stand for, if they do. A CSV file leaves them as text."""
    readings: list[Any] = [lambda: read_times(columns, "The frame's columns")]
    if all(isinstance(column, str) for column in columns):
        readings = [lambda dtype=dtype: np.array(columns, dtype) for dtype in (float, "datetime64")]
    for reading in readings:
        try:
            times: Array = reading()
        except (TypeError, ValueError):
            continue
        if np.isfinite(times).all():
            return times
    return None


def as_numbers(times: Array) -> Computed:
    """Dates and durations become days."""
    if times.dtype.kind == "M":
        times = times.astype(np.result_type(times, "M8[D]")) - np.datetime64(0, "D")
    return times / np.timedelta64(1, "D") if times.dtype.kind == "m" else times
