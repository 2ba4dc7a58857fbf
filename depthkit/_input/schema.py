"""Which columns of a table are used, and as what. It is found once, and reads all later rows."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas

from .._runtime.adapter import to_pandas
from .._runtime.checks import place_of
from .._runtime.types import Array
from .._runtime.waits import warn
from ..options import suggest
from .columns import Column, are_mostly_single, column_of, distinct_values
from .containers import Contents, is_frame, is_pandas, is_series, row_labels
from .tables import Table, column_order, read_contents

# Fewer whole numbers may rise by chance.
_LEAST_ROW_NUMBERS = 10
_MOST_SHOWN = 20
_HINT = "Mend it, or choose with columns=. For levels, give the column a categorical dtype."


class Schema(NamedTuple):
    """The columns of a table as it came."""

    #: All of them: a frame's labels, or an array's positions.
    names: list[Hashable]
    is_frame: bool
    used: list[Column]
    #: The reason for each place that the rules left out.
    reasons: dict[int, str]

    @property
    def used_names(self) -> list[Hashable]:
        return [self.names[column.place] for column in self.used]

    @property
    def left_out(self) -> dict[Hashable, str]:
        return {self.names[place]: reason for place, reason in self.reasons.items()}

    @property
    def has_only_numbers(self) -> bool:
        return all(column.type == "number" for column in self.used)

    @property
    def is_category(self) -> Array:
        return np.array([column.type == "category" for column in self.used])

    def cells(self, data: Any, name: str) -> tuple[list[Any], Any, tuple[int, ...] | None]:
        """Return a Series for each used column, the rows' labels, and the shape of an array."""
        is_row = is_series(data) and len(self.used) > 1
        by_name = self.is_frame and (is_frame(data) or is_row)
        shape: tuple[int, ...] | None = None
        data, labels = to_pandas(data, name), row_labels(data)
        if is_row:
            data, shape, labels = data.to_frame().T, (), None
        elif not is_pandas(data, "DataFrame"):
            data, shape = self._rows_of(data, name)
        places = self._places([*data], name) if by_name else self._positions(data, name)
        every = [cells for _, cells in data.items()]
        return [every[place] for place in places], labels, shape

    def read(self, data: Any, name: str, missing: bool = True) -> Table:
        """Encode a table, one row, or an array of patterns."""
        given, labels, shape = self.cells(data, name)
        table = self.encode(given, name, labels, missing)
        return (
            table
            if shape is None
            else table._replace(values=table.values.reshape(*shape, len(given)))
        )

    def encode(
        self, given: list[Any], name: str, labels: Any = None, missing: bool = True
    ) -> Table:
        """Return the table of a Series for each used column."""
        names, parts = self.used_names, []
        for column, cells, label in zip(self.used, given, names, strict=True):

            def refuse(row: int, what: str, label: Hashable = label) -> Exception:
                return TypeError(f"{name} has {what}{place_of((row, 0), [label], labels)}. {_HINT}")

            parts.append(column.encode(cells, refuse))
        table = read_contents(Contents(None, parts, names, labels), name, missing=missing)
        return Table(table.values, names if self.is_frame else None, labels, schema=self)

    def decode(self, rows: Array) -> Any:
        """Return the frame of (q, d) encoded rows."""
        parts = {k: column.decode(rows[:, k]) for k, column in enumerate(self.used)}
        # As objects, text is stored without PyArrow.
        names = pandas.Index(self.used_names, dtype=object, tupleize_cols=False)
        return pandas.DataFrame(parts).set_axis(names, axis=1)

    def _rows_of(self, data: Any, name: str) -> tuple[Any, tuple[int, ...]]:
        cells = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
        if cells.shape == (0,) or (len(self.used) == 1 and cells.ndim <= 1):
            cells = cells.reshape(*cells.shape, len(self.used))
        if not cells.ndim:
            raise TypeError(f"{name} must be an array, a frame or a list, not {data!r}.")
        rows = pandas.DataFrame(cells.reshape(-1, cells.shape[-1])).infer_objects()
        return rows, cells.shape[:-1]

    def _places(self, given: list[Hashable], name: str) -> Sequence[int]:
        """A column that was not used may be there or not."""
        if given == self.names:
            return [column.place for column in self.used]
        unused = set(self.names) - set(self.used_names)
        kept = [place for place, label in enumerate(given) if label not in unused]
        order = column_order([given[place] for place in kept], self.used_names, name)
        return [kept[k] for k in order] if order else kept

    def _positions(self, data: Any, name: str) -> Sequence[int]:
        if data.shape[1] == len(self.names):
            return [column.place for column in self.used]
        if data.shape[1] != len(self.used):
            raise ValueError(
                f"{name} has {data.shape[1]} column(s), but the reference has {len(self.names)}: "
                f"{listed(self.names)}."
            )
        return range(len(self.used))


def schema_of(
    samples: dict[str, Any], columns: Any = None, row_numbers: bool = True, given: Any = None
) -> Schema | None:
    """Return the schema of some named samples together, or None for plain numbers.

    `columns` are those to use. Otherwise labels are left out of a frame, and so are row numbers
    unless `row_numbers` keeps them. The `given` columns are used in any case.
    """
    if any(isinstance(data, Table) for data in samples.values()):
        return None
    held = {name: to_pandas(data, name) for name, data in samples.items()}
    named = [name for name, data in samples.items() if is_frame(data)]
    is_named = bool(named)
    wanted = columns is not None or (is_named and not row_numbers)
    if given is None and not (wanted or any(map(_has_more_than_numbers, held.values()))):
        return None
    names, frames = _aligned(held, named)
    if not all(frame.size for frame in frames):
        return None
    suspects = _rising(frames) if wanted and columns is None else []
    if given is None and columns is None and not suspects and all(map(_is_numeric, frames)):
        return None
    used, reasons = [], {}
    kept = [] if given is None else places_of(given, names, "given")
    chosen = range(len(names)) if columns is None else places_of(columns, names, "columns")
    for place in sorted({*chosen, *kept}):
        cells = _pooled([frame.iloc[:, place] for frame in frames])
        used.append(column := column_of(cells, place))
        is_optional = is_named and columns is None and place not in kept
        if is_optional and (why := _reason(column, cells, place in suspects)):
            reasons[place] = why
    if len(reasons) == len(used):
        reasons = {place: why for place, why in reasons.items() if why in ("labels", "no values")}
    schema = Schema(names, is_named, [each for each in used if each.place not in reasons], reasons)
    _report(schema, next(iter(samples)))
    return schema


def listed(names: Any) -> str:
    """Some names in a message."""
    shown = [*map(repr, names)]
    more = f" and {len(shown) - _MOST_SHOWN:,} more" * (len(shown) > _MOST_SHOWN)
    return ", ".join(shown[:_MOST_SHOWN]) + more


def with_reasons(left_out: dict[Hashable, str]) -> str:
    """The columns that were left out, in a message."""
    return ", ".join(f"{name!r} ({reason})" for name, reason in left_out.items())


def _has_more_than_numbers(held: Any) -> bool:
    if is_pandas(held, "DataFrame"):
        return not _is_numeric(held)
    if is_pandas(held, "Series"):
        return bool(held.dtype.kind not in "biufc")
    try:
        cells = np.asarray(held)
    except ValueError:
        return False
    has_text = cells.dtype == object and any(isinstance(cell, str) for cell in cells.flat)
    return cells.ndim in (1, 2) and (has_text or cells.dtype.kind in "UTMm")


def _is_numeric(frame: Any) -> bool:
    return all(dtype.kind in "biufc" for dtype in set(frame.dtypes))


def _aligned(samples: dict[str, Any], named: list[str]) -> tuple[list[Hashable], list[Any]]:
    """The names of the columns, and each sample as a frame that has them in that order."""
    frames = {}
    for name, held in samples.items():
        if not is_pandas(held, "DataFrame") and np.ndim(held) not in (1, 2):
            raise ValueError(f"{name} has shape {np.shape(held)}, but must be (m, d) or (m,).")
        frames[name] = held if is_pandas(held, "DataFrame") else pandas.DataFrame(held)
    owner = next(iter(named or samples))
    width = frames[owner].shape[1]
    names = list(frames[owner].columns if named else range(width))
    for name, frame in frames.items():
        if name in named and (order := column_order([*frame], names, name, owner)):
            frames[name] = frame.iloc[:, order]
        if frame.shape[1] != width:
            raise ValueError(f"{name} has {frame.shape[1]} column(s), but {owner} has {width}.")
    return names, [*frames.values()]


def _pooled(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    pooled = pandas.concat(parts, ignore_index=True)
    # Categoricals that differ in their levels lose their dtype.
    is_declared = pooled.dtype != "category" and any(part.dtype == "category" for part in parts)
    return pooled.astype("category") if is_declared else pooled


def as_list(argument: Any) -> list[Any]:
    """Return the names in an argument that takes one column or several."""
    is_several = isinstance(argument, list | tuple) or is_pandas(argument, "Index")
    return list(argument) if is_several else [argument]


def places_of(columns: Any, names: list[Hashable], argument: str) -> list[int]:
    """Return the places of the columns that an argument names, in its order."""
    chosen = [columns] if np.isscalar(columns) else list(columns)
    for each in chosen:
        if not isinstance(each, Hashable):
            raise TypeError(f"{argument} takes the names of columns, not their values.")
        if names.count(each) != 1 or isinstance(each, bool | np.bool_):
            hint = suggest(str(each), [*map(str, names[:1000])])
            raise ValueError(
                f"{argument} has {each!r}, which is not one column of the data. {hint}"
            )
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError(f"{argument} must name at least one column, and each once, not {chosen}.")
    return [names.index(each) for each in chosen]


def _rising(frames: list[Any]) -> list[int]:
    """The places of the columns that may be row numbers, by a quick look at each sample."""
    if sum(map(len, frames)) < _LEAST_ROW_NUMBERS:
        return []
    places = np.arange(frames[0].shape[1])
    for frame in frames:
        if _is_numeric(frame):
            head = frame.iloc[:_LEAST_ROW_NUMBERS].to_numpy(float, na_value=np.nan)[:, places]
            places = places[(np.diff(head, axis=0) >= 1).all(axis=0)]
    parts = [frame.iloc[:_LEAST_ROW_NUMBERS] for frame in frames] + frames
    return [place for place in places if all(_rises(part.iloc[:, place]) for part in parts)]


def _rises(cells: Any) -> bool:
    if cells.dtype == "category":
        return bool(cells.astype(object).is_monotonic_increasing)
    is_number = cells.dtype.kind in "biuf"
    return bool(cells.is_monotonic_increasing and (not is_number or cells.is_unique))


def _reason(column: Column, cells: Any, rises: bool) -> str | None:
    """Why to leave a column out, if at all."""
    if column.type == "category" and any(isinstance(x, str | bytes) for x in column.levels or ()):
        return "labels" * are_mostly_single(np.bincount(distinct_values(cells)[0] + 1)[1:])
    if not cells.count():
        return "no values"
    if rises and cells.dtype.kind in "iuf":
        values = np.unique(cells.to_numpy(float))
        by_one = np.count_nonzero(np.diff(values) == 1)
        return "row numbers" * bool((values % 1 == 0).all() and 2 * by_one > len(values) - 1)
    return "dates in order" * (rises and column.type == "date")


def _report(schema: Schema, name: str) -> None:
    if not schema.used:
        raise ValueError(
            f"{name} has nothing to measure, only {with_reasons(schema.left_out)}. To take labels "
            "for categories, name them in columns=."
        )
    if schema.reasons:
        warn(f"Left out {with_reasons(schema.left_out)}. Choose the columns with columns=.")
    alike = defaultdict(list)
    for column, label in zip(schema.used, schema.used_names, strict=True):
        for level in column.levels or ():
            alike[label, "".join(str(level).casefold().split())].append(level)
    pairs = [f"{levels} in {label!r}" for (label, _), levels in alike.items() if len(levels) > 1]
    if pairs:
        warn(
            f"These levels differ only in letter case, spaces or type, and stay apart: "
            f"{', '.join(pairs[:_MOST_SHOWN])}{' and more' * (len(pairs) > _MOST_SHOWN)}."
        )
