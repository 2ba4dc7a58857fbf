"""Reads several samples, or one table with the group of each row, into pooled rows."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np

from .._runtime.types import Array
from .containers import Contents, contents, is_frame, matched, read_labels, row_labels
from .curve_kind import CurveKind
from .curves import Curves
from .distances import Distances
from .kinds import kind_of
from .objects import Objects
from .tables import Table, read_contents, read_table
from .vectors import Vectors

MOST_GROUPS = 10_000


def pool(samples: Sequence[Any], by: Any, metric: Any) -> tuple[Table, Array]:
    """Return all the rows, and the number of each row's group."""
    if len(samples) == 1 and isinstance(samples[0], Mapping) and not is_frame(samples[0]):
        raise TypeError("Pass the samples one by one, as in k_sample_test(*groups.values()).")
    if by is None and len(samples) < 2:
        raise TypeError(
            "Give two or more samples, as in k_sample_test(A, B) or k_sample_test(*samples), or "
            "one table and by=."
        )
    if by is not None and len(samples) != 1:
        raise TypeError(f"by= splits one table into groups, but {len(samples)} were given.")
    table, groups = _stacked(samples, metric) if by is None else _grouped(samples[0], by, metric)
    count = groups.max() + 1
    if count < 2:
        raise ValueError("by has only one label. A comparison needs at least two groups.")
    if count == len(groups) > 2 or count > MOST_GROUPS:
        raise ValueError(
            f"There are {count:,} groups for {len(groups):,} rows. Some group needs two rows, and "
            f"the limit is {MOST_GROUPS:,} groups. Is the label an identifier or a measurement?"
        )
    return table, groups


def _stacked(samples: Sequence[Any], metric: Any) -> tuple[Table, Array]:
    if isinstance(samples[-1], str) or callable(samples[-1]):
        raise TypeError("The last sample is no data. Name the argument: statistic= or by=.")
    kinds = {kind_of(sample, metric) for sample in samples}
    if CurveKind in kinds:
        return _stacked_curves(samples)
    if Distances in kinds:
        raise ValueError("With precomputed distances, pass one matrix of all the rows, and by=.")
    names = [f"sample {number}" for number in range(1, len(samples) + 1)]
    tables = [_read(*pair, Objects in kinds) for pair in zip(samples, names, strict=True)]
    first = next((k for k, table in enumerate(tables) if table.columns), 0)
    shape, columns = tables[first].values.shape, tables[first].columns
    for name, table in zip(names, tables, strict=True):
        if table.values.shape[1:] != shape[1:] and not (table.columns and columns):
            raise ValueError(
                f"{name} has {table.values.shape[1]} column(s), but {names[first]} has {shape[1]}."
            )
    like = Vectors(shape, columns, owner=names[first])
    parts = [like.aligned(*pair).values for pair in zip(tables, names, strict=True)]
    groups = np.arange(len(parts)).repeat([*map(len, parts)])
    return Table(np.concatenate(parts), columns), groups


def _stacked_curves(samples: Sequence[Any]) -> tuple[Table, Array]:
    for number, sample in enumerate(samples, 1):
        if not (isinstance(sample, Curves) and len(sample)):
            raise ValueError(f"sample {number} is empty or no dk.Curves, as the others are.")
    return CurveKind.pooled(samples), np.arange(len(samples)).repeat([*map(len, samples)])


def _read(data: Any, name: str, objects: bool) -> Table:
    if hasattr(data, "__len__") and not len(data):
        raise ValueError(f"{name} is empty. Each group needs at least one row.")
    if isinstance(data, Curves):
        return data._as_observed().table()
    return Objects.read(data)[2] if objects else as_rows(read_table(data, name), name)


def as_rows(table: Table, name: str) -> Table:
    """Return a sample as (n, d) values."""
    values = table.values[:, None] if table.values.ndim == 1 else table.values
    if values.ndim != 2 or not values.size:
        raise ValueError(f"{name} has shape {table.values.shape}, but must be (n, d) or (n,).")
    return table._replace(values=values)


def _grouped(data: Any, by: Any, metric: Any) -> tuple[Table, Array]:
    found = contents(data, "data") if is_frame(data) else Contents(data)
    columns, names = found.columns or [], by if isinstance(by, list) else [by]
    parts = (found.parts or [*found.cells.T]) if columns else []
    if 0 < len(names) < len(columns) and all(_is_among(name, columns) for name in names):
        is_label = [column in names for column in columns]
        keys = [read_labels(part, "by", found.labels) for part in compress(parts, is_label)]
    elif isinstance(by, str) and isinstance(data, Curves):
        ids = [name or "id" for name in getattr(data.labels, "names", ["id"])]
        raise ValueError(
            f"Curves have no column {by!r}. Give one label for each curve, such as "
            f"frame.groupby({ids if len(ids) > 1 else ids[0]!r})[{by!r}].first()."
        )
    elif isinstance(by, str | Number):
        raise ValueError(
            f"by={by!r} names no column beside the data's, which are {columns}. Give a column of "
            "a frame, or one label for each row."
        )
    else:
        index = data.labels if isinstance(data, Curves) else row_labels(data)
        keys = [_labels(by, index)]
        # With by=frame["group"], that column is no measurement.
        is_label = [len(parts) > 1 and _are_equal(part, keys[0]) for part in parts]
    if any(is_label):
        kept = np.logical_not(is_label)
        rest = Contents(None, [*compress(parts, kept)], [*compress(columns, kept)], found.labels)
        table = as_rows(read_contents(rest, "data"), "data")
    else:
        table = _read(data, "data", kind_of(data, metric) is Objects)
    if keys[0].shape != (len(table.values),):
        raise ValueError(
            f"by has shape {keys[0].shape}, but must be a column's name, or one label for each of "
            f"the {len(table.values):,} rows."
        )
    numbers: dict[Hashable, int] = {}
    labels = zip(*(key.tolist() for key in keys), strict=True)
    return table, np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def _is_among(name: Any, columns: list[Hashable]) -> bool:
    return isinstance(name, Hashable) and name in columns


def _are_equal(column: Array, labels: Array) -> bool:
    # Unlike ==, text compares missing values too.
    return column.shape == labels.shape and all(
        str(a) == str(b) or (isinstance(a, Number) and isinstance(b, Number) and a == b)
        for a, b in zip(column, labels, strict=True)
    )


def _labels(by: Any, index: Any) -> Array:
    labels = read_labels(matched(by, index, "by"), "by", index)
    return labels[:, 0] if labels.shape[1:] == (1,) else labels
