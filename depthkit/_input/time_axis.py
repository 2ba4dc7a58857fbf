"""Finds the times of rows, and keeps them apart from the measurements."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas

from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from .._runtime.waits import warn
from .columns import column_of
from .containers import is_frame
from .kind import Kind
from .reader import labels_of
from .schema import as_list, listed
from .tables import Table
from .times import read_times

_ROWS_FOR_A_TYPE = 1000
# Fewer numbers may rise evenly by chance. Times such as 1977.083 are even only to their rounding.
_LEAST_EVEN_TIMES, _UNEVENNESS = 10, 0.15


class Series(NamedTuple):
    """Data in time order."""

    #: They lack the `dropped` columns.
    data: Any
    #: The time or the label of each row, or None.
    labels: Any
    #: The columns of times. Those that the user named are not dropped.
    columns: list[Hashable]
    dropped: list[Hashable]


def without_time(
    data: Any, name: str, given: Any = None, columns: Any = None, only_dates: bool = False
) -> Series:
    """Take the time axis out of data, and refuse one that does not rise."""
    found = _time_columns(data, name, only_dates)
    named = [x for each in (given, columns) for x in as_list(each)]
    dropped = [x for x in found if not any(isinstance(y, Hashable) and x == y for y in named)]
    if others := [x for x in dropped if x != found[0]]:
        warn(f"Left out the times {listed(others)}. Those in {found[0]!r} are the axis.")
    if are_dates(labels := times_of(data, found, name)) or not only_dates:
        check_order(labels, name)
    rest = to_pandas(data, name).drop(columns=dropped) if dropped else data
    if dropped and rest.columns.empty:
        raise ValueError(f"{name} has only the times {listed(dropped)}. Add the measurements.")
    return Series(rest, labels, found, dropped)


def places_in_time(samples: Sequence[Any], groups: Array, is_certain: bool) -> Array | None:
    """Return each pooled row's place in time.

    Unless that order `is_certain`, the index must be rising dates, and each group one unbroken
    stretch of it. If not, return None.
    """
    every, places = [labels_of(sample) for sample in samples], np.arange(len(groups))
    for number, labels in enumerate(every if is_certain else (), 1):
        check_order(labels, f"sample {number}" if len(every) > 1 else "data")
    kinds = {(type(x), getattr(x, "tz", None) is None) for x in every}
    if len(kinds) == 1 and all(are_dates(x) and x.is_monotonic_increasing for x in every):
        dates = every[0].append(every[1:])
        if are_dates(dates) and dates.is_unique:
            order = dates.argsort()
            if np.count_nonzero(np.diff(groups[order])) == groups.max():
                return np.asarray(order.argsort())
    return places if is_certain else None


def _time_columns(data: Any, name: str, only_dates: bool) -> list[Hashable]:
    """Return a frame's columns of dates, and then those of evenly rising numbers or durations."""
    if not is_frame(data) or isinstance(data, Table | Kind):
        return []
    head = to_pandas(data, name).iloc[:_ROWS_FOR_A_TYPE]
    dates = [label for label, cells in head.items() if column_of(cells, 0).type == "date"]
    even = [label for label, cells in head.items() if not only_dates and _rises_evenly(cells)]
    return [*dates, *even] if len(dates) + len(even) < head.shape[1] else dates


def times_of(data: Any, columns: list[Hashable], name: str) -> Any:
    """Return the first of these columns as an index, or else the data's own, or None."""
    labels = labels_of(data)
    if not columns or columns[0] not in (frame := to_pandas(data, name)):
        return labels
    cells = frame[columns[0]]
    if cells.dtype.kind in "iufm" and are_dates(labels):
        return labels
    is_text = cells.dtype.kind == "O" and any(isinstance(x, str) for x in cells.dropna()[:1])
    return pandas.Index(read_times(cells, name).values if is_text else cells, name=columns[0])


def are_dates(labels: Any) -> bool:
    """Whether the labels of rows are dates or periods."""
    dated = ("datetime64", "datetime", "date", "period")
    return getattr(labels, "inferred_type", None) in dated


def check_order(labels: Any, name: str) -> None:
    """Refuse times that do not rise. Whole numbers with no name are only the numbers of rows."""
    if not isinstance(labels, pandas.Index) or labels.is_monotonic_increasing:
        return
    kind = labels.dtype.kind
    if are_dates(labels) or kind in "fm" or (kind in "iu" and labels.name is not None):
        is_late = labels.isna() | np.append(False, labels[1:] < labels[:-1])
        raise ValueError(
            f"The {'dates' if are_dates(labels) else 'times'} of {name} do not rise: see "
            f"{labels[is_late.argmax()]} in row {is_late.argmax()}. Sort the rows, and drop any "
            "with no time. If they are in time order already, use reset_index(drop=True)."
        )


def _rises_evenly(cells: Any) -> bool:
    if cells.dtype.kind not in "iufm" or len(cells) < _LEAST_EVEN_TIMES:
        return False
    cells = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
    steps = np.diff(cells.to_numpy(float, na_value=np.nan))
    usual = np.median(steps)
    # Rows may be missing, as in a table of years.
    return bool(steps.min() > 0 and np.mean(np.abs(steps - usual) <= _UNEVENNESS * usual) > 0.9)
