"""The types of columns, and how each turns into numbers and back."""

import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
lazy import pandas

from .._runtime.checks import is_real
from .._runtime.types import Array, Computed
from .times import UTC_OFFSET, as_numbers

# Text is numbers or dates with stray words if so many distinct values, and this fraction of the
# rows, are.
_MANY_VALUES, _NEARLY_ALL = 10, 0.9
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]|$)")
_DATES = ("date", "datetime", "datetime64", "period")


class Column(NamedTuple):
    """How one column is read."""

    #: Its place among all the columns that were given.
    place: int
    #: "number", "date", "duration", "ordered" or "category".
    type: str
    #: Those of an ordered column in order, and those of categories from the commonest on.
    levels: list[Hashable] | None = None
    zone: Any = None

    def encode(self, cells: Any, refuse: Callable[[int, str], Exception]) -> Computed:
        """Return numbers, days or the levels' codes, with NaN for missing values.

        A level that is not among n known ones gets the code −n.
        """
        values: Any
        if self.type == "number" and cells.dtype.kind in "biuf":
            is_masked = not isinstance(cells.dtype, np.dtype) and cells.hasnans
            values = cells.to_numpy(float, na_value=np.nan) if is_masked else cells.to_numpy()
            return np.asarray(values)
        if self.type == "date" and cells.dtype.kind == "M" and not cells.isna().all():
            return self._days(pandas.DatetimeIndex(cells), refuse)
        codes, distinct = distinct_values(cells)
        if self.levels is not None:
            known = {level: code for code, level in enumerate(self.levels)}
            unknown = np.nan if self.type == "ordered" else -len(known)
            values, wanted = (
                [known.get(each, unknown) for each in distinct],
                f"one of {self.levels}",
            )
        elif self.type == "number":
            values = [float(each) if is_real(each) else np.nan for each in distinct]
            wanted = "a real number"
        elif self.type == "date":
            values, wanted = self._days(_dates(distinct), refuse), "a date"
        else:
            durations = [each if hasattr(each, "total_seconds") else None for each in distinct]
            values, wanted = as_numbers(pandas.to_timedelta(durations).to_numpy()), "a duration"
        if (is_odd := np.isnan(np.array(values, dtype=float))).any():
            # Among numbers that are held as text, a word is what needs mending first.
            words = is_odd & ~_are_numbers(distinct)
            first = np.argmax(words if words.any() else is_odd)
            row = int(np.argmax(codes == first))
            raise refuse(row, f"{distinct[first]!r} in place of {wanted}")
        return np.append(values, np.nan)[codes]

    def decode(self, values: Array) -> Any:
        """Return the cells that have these numbers."""
        if self.levels is not None:
            known = pandas.Series(self.levels, dtype=object)
            return known.reindex(np.nan_to_num(values, nan=-1).astype(int)).reset_index(drop=True)
        if self.type == "number":
            return values
        durations = pandas.to_timedelta((values * 86_400e6).round(), unit="us")
        if self.type == "duration":
            return durations
        dates = pandas.Timestamp(0, unit="us") + durations
        return dates.tz_localize("UTC").tz_convert(self.zone) if self.zone else dates

    def _days(self, dates: Any, refuse: Callable[[int, str], Exception]) -> Array:
        if dates.notna().any() and (dates.tz is None) != (self.zone is None):
            raise refuse(
                0, f"dates {'without' if self.zone else 'with'} a time zone, unlike others"
            )
        return as_numbers((dates.tz_convert(None) if dates.tz else dates).to_numpy())


def column_of(cells: Any, place: int) -> Column:
    """Return the type of a Series, by the first rule that fits it."""
    if cells.dtype.kind in "biufc":
        return Column(place, "number")
    if cells.dtype.kind == "M":
        return Column(place, "date", zone=pandas.DatetimeIndex(cells).tz)
    is_declared = isinstance(cells.dtype, pandas.CategoricalDtype)
    if is_declared and cells.dtype.ordered and cells.dtype.categories.dtype.kind in "iuf":
        return Column(place, "number")
    if is_declared and cells.dtype.ordered:
        return Column(place, "ordered", cells.dtype.categories.tolist())
    codes, distinct = distinct_values(cells)
    counts, held = np.bincount(codes + 1)[1:], pandas.api.types.infer_dtype(distinct)
    if held.startswith("timedelta"):
        return Column(place, "duration")
    if held in _DATES or (held == "string" and _are_nearly_all(_are_dates(distinct), counts, 1)):
        return Column(place, "date", zone=_dates(distinct).tz)
    if not is_declared and _is_meant_as_numbers(distinct, counts, held):
        return Column(place, "number")
    # The order must not depend on that of the rows, nor on the library that held them.
    order = np.lexsort([np.array([*map(str, distinct)], dtype=object).argsort().argsort(), -counts])
    return Column(place, "category", [distinct[k] for k in order])


def distinct_values(cells: Any) -> tuple[Array, list[Any]]:
    """Return the number of each cell's value, or −1 for a missing one, and those values."""
    try:
        codes, distinct = cells.factorize()
    except TypeError:  # Cells such as lists have no hash.
        return np.where(cells.isna(), -1, np.arange(len(cells))), cells.tolist()
    return codes, distinct.tolist()


def are_mostly_single(counts: Array) -> bool:
    """Whether over half of the rows hold a value that occurs once."""
    return bool(2 * np.count_nonzero(counts == 1) > counts.sum())


def _is_meant_as_numbers(distinct: list[Any], counts: Array, held: str) -> bool:
    """Any cell that is then no number is an error."""
    if held != "string":
        return held not in ("time", "interval", "bytes")
    marked = _are_numbers(distinct)
    # A word in one cell is a slip. One that repeats among few values, as "3+" does, is a level.
    is_clear = are_mostly_single(counts) or counts[~marked].sum() == 1
    return _are_nearly_all(marked, counts, 1 if is_clear else _MANY_VALUES)


def _are_nearly_all(marked: Array, counts: Array, least: int) -> bool:
    one_word = np.count_nonzero(~marked) == 1 and np.count_nonzero(marked) > 1
    most_rows = counts[marked].sum() >= _NEARLY_ALL * counts.sum()
    return bool(np.count_nonzero(marked) >= least and (one_word or most_rows))


def _are_numbers(cells: list[Any]) -> Array:
    return np.asarray(pandas.notna(pandas.to_numeric([*map(str, cells)], errors="coerce")))


def _are_dates(text: list[str]) -> Array:
    return np.array([_ISO_DATE.match(each) is not None for each in text], dtype=bool)


def _dates(cells: list[Any]) -> Any:
    """NaT for a cell that is no date. With a time zone they are in UTC."""
    text = [str(each.to_timestamp() if hasattr(each, "to_timestamp") else each) for each in cells]
    kept = pandas.Index(text, dtype=object).where(_are_dates(text))
    dates = pandas.to_datetime(kept, errors="coerce", utc=True, format="ISO8601")
    has_zone = np.array([re.search(UTC_OFFSET, each) is not None for each in text], dtype=bool)
    return dates.where(has_zone) if has_zone.any() else dates.tz_convert(None)
