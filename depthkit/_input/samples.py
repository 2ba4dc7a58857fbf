"""Reads several samples, or one table with the group of each row, into pooled rows."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np

from .._runtime.types import Array
from .containers import Contents, contents, is_frame, matched, read_labels
from .curves import Curves
from .distances import Distances
from .kind import Kind
from .reader import kind_of, labels_of, read_kind
from .tables import read_contents

MOST_GROUPS = 10_000


def pool(samples: Sequence[Any], by: Any, metric: Any, objects: bool) -> tuple[Kind, Array]:
    """Return all the rows, and the number of each row's group. See `read_kind` for the rest."""
    if len(samples) == 1 and isinstance(samples[0], Mapping) and not is_frame(samples[0]):
        raise TypeError("Pass the samples one by one, as in k_sample_test(*groups.values()).")
    if by is None and len(samples) < 2:
        raise TypeError(
            "Give two or more samples, as in k_sample_test(A, B) or k_sample_test(*samples), or "
            "one table and by=."
        )
    if by is None:
        kind, groups = _stacked(samples, metric, objects)
    elif len(samples) == 1:
        data, keys = _split(samples[0], by)
        kind = read_kind(data, metric, objects, "data")
        groups = _numbered(keys, len(kind))
    else:
        raise TypeError(f"by= splits one table into groups, but {len(samples)} were given.")
    count = groups.max() + 1
    if count < 2:
        raise ValueError("by has only one label. A comparison needs at least two groups.")
    if count == len(groups) > 2 or count > MOST_GROUPS:
        raise ValueError(
            f"There are {count:,} groups for {len(groups):,} rows. Some group needs two rows, and "
            f"the limit is {MOST_GROUPS:,} groups. Is the label an identifier or a measurement?"
        )
    return kind, groups


def _stacked(samples: Sequence[Any], metric: Any, objects: bool) -> tuple[Kind, Array]:
    """Plain samples are read as the first one is that has a kind of its own."""
    if isinstance(samples[-1], str) or callable(samples[-1]):
        raise TypeError("The last sample is no data. Name the argument: statistic= or by=.")
    names = [f"sample {number}" for number in range(1, len(samples) + 1)]
    for sample, name in zip(samples, names, strict=True):
        if hasattr(sample, "__len__") and not len(sample):
            raise ValueError(f"{name} is empty. Each group needs at least one row.")
    kinds = [kind_of(sample, metric, objects) for sample in samples]
    if Distances in kinds:
        raise ValueError(
            "Precomputed distances must hold those between the samples too. Pass one matrix of all "
            "the rows to k_sample_test, with by=."
        )
    first = next((k for k, kind in enumerate(kinds) if kind is not Kind), 0)
    lead = read_kind(samples[first], metric, objects, names[first])
    every = [lead if k == first else lead.like(samples[k], name) for k, name in enumerate(names)]
    return lead.pooled(every), np.arange(len(every)).repeat([*map(len, every)])


def _split(data: Any, by: Any) -> tuple[Any, list[Array]]:
    """The data without any columns that name the groups, and the columns that do."""
    found = contents(data, "data") if is_frame(data) else Contents(data)
    columns, names = found.columns or [], by if isinstance(by, list) else [by]
    parts = (found.parts or [*found.cells.T]) if columns else []
    if 0 < len(names) < len(columns) and all(_is_among(name, columns) for name in names):
        is_label = [column in names for column in columns]
        keys = [read_labels(part, "by", found.labels) for part in compress(parts, is_label)]
    elif isinstance(by, str) and isinstance(data, Curves | Kind):
        ids = [name or "id" for name in getattr(data.labels, "names", ["id"])]
        raise ValueError(
            f"{type(data).__name__} have no column {by!r}. Give one label for each, such as "
            f"frame.groupby({ids if len(ids) > 1 else ids[0]!r})[{by!r}].first()."
        )
    elif isinstance(by, str | Number):
        raise ValueError(
            f"by={by!r} names no column beside the data's, which are {columns}. Give a column of "
            "a frame, or one label for each row."
        )
    else:
        keys = [_labels(by, labels_of(data))]
        # With by=frame["group"], that column is no measurement.
        is_label = [len(parts) > 1 and _are_equal(part, keys[0]) for part in parts]
    if any(is_label):
        kept = np.logical_not(is_label)
        rest = Contents(None, [*compress(parts, kept)], [*compress(columns, kept)], found.labels)
        data = read_contents(rest, "data")
    return data, keys


def _numbered(keys: list[Array], size: int) -> Array:
    if keys[0].shape != (size,):
        raise ValueError(
            f"by has shape {keys[0].shape}, but must be a column's name, or one label for each of "
            f"the {size:,} rows."
        )
    numbers: dict[Hashable, int] = {}
    labels = zip(*(key.tolist() for key in keys), strict=True)
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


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
