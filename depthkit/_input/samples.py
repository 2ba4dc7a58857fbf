"""Reads several samples, or one table with the group of each row, into pooled rows."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from .containers import is_frame, matched, opened, read_labels
from .curves import Curves
from .distances import Distances
from .kind import IncompleteTable, Kind
from .reader import kind_of, labels_of, read_kind
from .schema import schema_of

MOST_GROUPS = 10_000


def pool(
    samples: Sequence[Any], by: Any, metric: Any, objects: bool, columns: Any
) -> tuple[Kind, Array]:
    """Return all the rows, and the number of each row's group. See `read_kind` for the rest."""
    if len(samples) == 1 and isinstance(samples[0], Mapping) and not is_frame(samples[0]):
        raise TypeError("Pass the samples one by one, as in k_sample_test(*groups.values()).")
    if by is None and len(samples) < 2:
        raise TypeError(
            "Give two or more samples, as in k_sample_test(A, B) or k_sample_test(*samples), or "
            "one table and by=."
        )
    if by is None:
        kind, groups = _stacked(samples, metric, objects, columns)
    elif len(samples) == 1:
        data, keys = _split(samples[0], by)
        kind = read_kind(data, metric, objects, "data", columns, row_numbers=False)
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


def _stacked(
    samples: Sequence[Any], metric: Any, objects: bool, columns: Any
) -> tuple[Kind, Array]:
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
    own = [k for k, kind in enumerate(kinds) if kind is not Kind or isinstance(samples[k], Kind)]
    if own:
        lead = read_kind(samples[own[0]], metric, objects, names[own[0]], columns)
        every = [lead if k == own[0] else lead.like(samples[k], n) for k, n in enumerate(names)]
        pooled = lead.pooled(every)
    else:
        named = {name: opened(x, name) for name, x in zip(names, samples, strict=True)}
        schema, reader = schema_of(named, columns, False), object.__new__(IncompleteTable)
        every = [reader.like(schema.read(x, n) if schema else x, n) for n, x in named.items()]
        pooled = read_kind(every[0].pooled(every).table, metric)
    return pooled, np.arange(len(every)).repeat([*map(len, every)])


def _split(data: Any, by: Any) -> tuple[Any, list[Array]]:
    """The data without any columns that name the groups, and the columns that do."""
    frame: Any = to_pandas(data, "data") if is_frame(data) and not isinstance(data, Kind) else None
    columns, names = [] if frame is None else [*frame], by if isinstance(by, list) else [by]
    if 0 < len(names) < len(columns) and all(_is_among(name, columns) for name in names):
        is_label = [column in names for column in columns]
        keys = [
            read_labels(frame.iloc[:, k], "by", labels_of(data)) for k in np.flatnonzero(is_label)
        ]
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
        is_label = _equal_columns(frame, keys[0]) if len(columns) > 1 else []
    if not any(is_label):
        return data if frame is None else frame, keys
    return frame.loc[:, np.logical_not(is_label)], keys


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


def _equal_columns(frame: Any, labels: Array) -> list[bool]:
    if labels.shape != (len(frame),) or not len(frame):
        return []
    firsts = enumerate(frame[:1].to_numpy(object)[0])
    return [
        _are_equal(first, labels[0])
        and all(map(_are_equal, frame.iloc[:, place].array, labels, strict=False))
        for place, first in firsts
    ]


def _are_equal(a: Any, b: Any) -> bool:
    # Unlike ==, text compares missing values too.
    return str(a) == str(b) or (isinstance(a, Number) and isinstance(b, Number) and a == b)


def _labels(by: Any, index: Any) -> Array:
    labels = read_labels(matched(by, index, "by"), "by", index)
    return labels[:, 0] if labels.shape[1:] == (1,) else labels
