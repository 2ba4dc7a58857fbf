"""Reads the times of curves: numbers, dates or durations."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas

from .._runtime.adapter import to_pandas
from .._runtime.checks import finite_array
from .._runtime.types import Array, Computed

# The end of an ISO time that has a zone, such as T09:00+01:00.
UTC_OFFSET = r"\d[T ]\d.*(?:Z|[+-]\d\d(?::?\d\d)?)\s*$"


class Times(NamedTuple):
    """A 1-D array of doubles, datetime64 or timedelta64. Dates that had a time zone are in UTC."""

    values: Array
    has_zone: bool = False


def read_times(given: Any, name: str) -> Times:
    """Read numbers, dates or durations. A CSV file leaves them as text."""
    given = to_pandas(given, name)
    if np.ndim(given) != 1:
        raise ValueError(f"{name} must be 1-D numbers or dates, not of shape {np.shape(given)}.")
    index = pandas.Index(given if hasattr(given, "dtype") else list(given))
    if isinstance(index.dtype, pandas.CategoricalDtype | pandas.ArrowDtype):
        index = pandas.Index(index.to_numpy())
    for row in np.flatnonzero(index.isna() | np.ma.getmask(given))[:1]:
        raise ValueError(f"{name} has NaN, a missing time, at row {row}. Drop it.")
    index = _parsed(index, name) if index.inferred_type == "string" else index
    kind = index.inferred_type
    if kind == "period":
        return Times(np.array(pandas.PeriodIndex(index).to_timestamp()))
    if kind.startswith("timedelta"):
        return Times(np.array(pandas.to_timedelta(index)))
    if kind.startswith("date"):
        dates = pandas.to_datetime(index)
        return Times(np.array(dates.tz_convert(None) if dates.tz else dates), bool(dates.tz))
    return Times(finite_array(index.to_numpy(), name, copy=True))


def _parsed(text: Any, name: str) -> Any:
    """Numbers or ISO dates, whichever more of the text is."""
    times = pandas.to_numeric(text, errors="coerce")
    if times.hasnans or text.str.fullmatch(r"\d{8}").all():
        dates = pandas.to_datetime(text, errors="coerce", utc=True, format="ISO8601")
        # Text such as 20201231 reads both ways, and is dates only if all of it is.
        times = dates if dates.notna().sum() >= times.notna().sum() + times.hasnans else times
    for row in np.flatnonzero(times.isna())[:1]:
        raise TypeError(
            f"{name} has {text[row]!r} at row {row}, among times that must be all numbers or all "
            "dates such as 2020-12-31. Convert them, or drop that row."
        )
    if times.dtype.kind != "M":
        _refuse_numbered_periods(text.unique(), name)
        return times
    has_zone = text.str.contains(UTC_OFFSET)
    if has_zone.any() and not has_zone.all():
        raise ValueError(
            f"{name} has {text[has_zone][0]!r} with a time zone, and {text[~has_zone][0]!r} "
            "without. Give all of them one, or none."
        )
    return times if has_zone.any() else times.tz_convert(None)


def _refuse_numbered_periods(text: Any, name: str) -> None:
    """As a month, a week or a version, "2020.10" follows "2020.9". As a number it does not."""
    if not (len(text) and text.str.fullmatch(r"\d+\.\d+").all()):
        return
    whole, part = np.array([*text.str.split(".")], dtype=float).T
    order = np.lexsort([part, whole])
    # Either is a sign of periods: they come in their order, or one ends in a needless 0.
    are_periods = (np.diff(order) > 0).all() or text.str.contains(r"\.\d+0$").any()
    for k in np.flatnonzero(np.diff(text[order].astype(float)) < 0)[:1] if are_periods else ():
        raise ValueError(
            f"{name} has {text[order[k]]!r} and {text[order[k + 1]]!r}, whose order as numbers is "
            "not their order as periods. Convert them to dates or numbers, or pass such a grid=."
        )


def times_in(columns: Sequence[Hashable]) -> Times | None:
    """The times that a frame's columns are, if they are."""
    try:
        return read_times(columns, "The frame's columns")
    except TypeError, ValueError:
        return None


def refuse_stray_columns(names: Sequence[Hashable]) -> None:
    """Refuse columns that are nearly times. An id beside the times would count as one more."""
    middle = len(names) // 2
    if times_in(names[middle : middle + 1]) is None:
        return
    stray = [name for name in names if times_in([name]) is None]
    if not stray:  # Each is a time, so this says why they are no grid together.
        read_times(names, "The frame's header")
    if len(names) > 2 and len(stray) <= middle:
        raise ValueError(
            f"The frame's columns are times, except {stray}. Drop those, or move them to the "
            "index with set_index. If they are times too, pass grid=."
        )


def with_zone(times: Array, has_zone: bool | None) -> Any:
    """Return times as `read_times` would take them again."""
    return pandas.to_datetime(times, utc=True) if has_zone else times


def as_numbers(times: Array) -> Computed:
    """Dates and durations become days."""
    if times.dtype.kind == "M":
        times = times.astype(np.result_type(times, "M8[D]")) - np.datetime64(0, "D")
    return times / np.timedelta64(1, "D") if times.dtype.kind == "m" else times
