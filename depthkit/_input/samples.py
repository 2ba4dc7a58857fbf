"""Reads several samples, or one table with the group of each row, into pooled rows."""

from collections.abc import Hashable, Mapping, Sequence
from datetime import date
from itertools import compress
from numbers import Number, Real
from typing import Any, NamedTuple

import numpy as np
lazy import pandas

from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from .containers import as_named_column, is_frame, matched, opened, read_labels, with_levels_of
from .curves import Curves
from .distances import Distances
from .kind import IncompleteTable, Kind
from .reader import kind_of, labels_of, read_kind
from .schema import as_list, schema_of
from .tables import Table

MOST_GROUPS = 10_000


class Groups(NamedTuple):
    """Pooled rows, and what a design says of each."""

    kind: Kind
    #: Each row's group, and their names. Text is in the order in which it first appears.
    numbers: Array
    names: list[Hashable]
    strata: Array | None = None
    clusters: Array | None = None
    covariates: Table | None = None
    #: Each row's place in time, if it may depend on the rows before it.
    times: Array | None = None

    def among(self, rows: Array, kind: Kind | None = None) -> Groups:
        """Return those of some rows. Their `kind` may be known already."""
        present, numbers = np.unique(self.numbers[rows], return_inverse=True)
        every = self.strata, self.clusters, self.times
        strata, clusters, times = (None if x is None else x[rows] for x in every)
        covariates = self.covariates and self.covariates.among(rows)
        kind = self.kind.among(rows) if kind is None else kind
        names = [self.names[k] for k in present]
        return Groups(kind, numbers, names, strata, clusters, covariates, times)


def pool(
    samples: Sequence[Any],
    by: Any,
    metric: Any,
    objects: bool,
    columns: Any,
    design: Mapping[str, Any] = {},
) -> Groups:
    """Read the groups. See `read_kind` for the next three arguments.

    `design` may have the user's "strata", "cluster" and "given", and whether they are "paired".
    """
    if len(samples) == 1 and isinstance(samples[0], Mapping) and not is_frame(samples[0]):
        raise TypeError("Pass the samples one by one, as in k_sample_test(*groups.values()).")
    if by is None and len(samples) < 2:
        raise TypeError(
            "Give two or more samples, as in k_sample_test(A, B) or k_sample_test(*samples), or "
            "one table and by=."
        )
    if by is not None and len(samples) > 1:
        raise TypeError(f"by= splits one table into groups, but {len(samples)} were given.")
    samples, found, dropped, columns = _design(samples, design, columns)
    if by is None:
        kind, groups = _stacked([_without(x, dropped) for x in samples], metric, objects, columns)
        names: list[Hashable] = [f"sample {number + 1}" for number in range(len(samples))]
    else:
        data, keys = _split(samples[0], by)
        kind = read_kind(
            as_named_column(_without(data, dropped)),
            metric,
            objects,
            "data",
            columns,
            row_numbers=False,
        )
        groups, names = _in_order(*_numbered(keys, len(kind), "by"), _levels(samples[0], by))
    count = groups.max() + 1
    if count < 2:
        raise ValueError("by has only one label. A comparison needs at least two groups.")
    if count == len(groups) > 2 or count > MOST_GROUPS:
        raise ValueError(
            f"There are {count:,} groups for {len(groups):,} rows. Some group needs two rows, and "
            f"the limit is {MOST_GROUPS:,} groups. Is the label an identifier or a measurement?"
        )
    strata, clusters = (
        _numbered(_keys(found[name], name), len(kind), name)[0] if name in found else None
        for name in ("strata", "cluster")
    )
    if design.get("paired"):
        if by is not None or "strata" in found or "cluster" in found:
            raise TypeError(
                "paired=True matches the rows of separate samples, and takes no by, strata or "
                "cluster. For one long table, pass strata= the column of the subjects."
            )
        strata = _pairs(samples, np.bincount(groups))
    covariates = _covariates(found["given"], len(kind)) if "given" in found else None
    return Groups(kind, groups, names, strata, clusters, covariates)


def single(data: Any, metric: Any, objects: bool, columns: Any, given: Any) -> Groups:
    """Read one sample and its covariates, as one group."""
    samples, found, dropped, columns = _design([data], {"given": given}, columns)
    kind = read_kind(
        _without(samples[0], dropped), metric, objects, "X", columns, row_numbers=False
    )
    covariates = _covariates(found["given"], len(kind)) if found else None
    return Groups(kind, np.zeros(len(kind), int), ["X"], covariates=covariates)


def _design(
    samples: Sequence[Any], design: Mapping[str, Any], columns: Any
) -> tuple[Sequence[Any], dict[str, Any], list[Hashable], Any]:
    """The samples, each argument's frame, the columns that those take up, and the rest."""
    asked = {name: design.get(name) for name in ("strata", "cluster", "given")}
    asked = {name: value for name, value in asked.items() if value is not None}
    if any(_are_positions(value, samples[0]) for value in asked.values()):
        samples = [pandas.DataFrame(sample) for sample in samples]
    # One column may serve the design twice, so none is dropped until all are read.
    found = {name: _beside(samples, value, name) for name, value in asked.items()}
    dropped = [label for _, labels in found.values() for label in labels]
    if dropped and columns is not None:
        columns = [x for x in ([columns] if np.isscalar(columns) else columns) if x not in dropped]
    return samples, {name: frame for name, (frame, _) in found.items()}, dropped, columns


def _are_positions(value: Any, data: Any) -> bool:
    """Whether an argument names some columns of an array, rather than a label for each row."""
    places = as_list(value)
    is_table = isinstance(data, np.ndarray) and data.ndim == 2
    return is_table and len(places) < min(data.shape) and all(type(x) is int for x in places)


def _beside(samples: Sequence[Any], value: Any, name: str) -> tuple[Any, list[Hashable]]:
    """The frame that an argument names or holds, and the data's columns that it takes up."""
    frames = [
        to_pandas(x, "data") if is_frame(x) and not isinstance(x, Kind) else None for x in samples
    ]
    if labels := _columns_named(value, frames):
        return pandas.concat([frame[labels] for frame in frames if frame is not None]), labels
    labels = as_list(value)
    if isinstance(value, str | Number) or (
        name == "given" and all(map(np.isscalar, labels)) and len(labels) < len(samples[0])
    ):
        raise ValueError(
            f"{name}={value!r} names no column of every sample. Give columns of frames, or the "
            "values for each row."
        )
    held = to_pandas(
        matched(value, labels_of(samples[0]), name) if len(samples) == 1 else value, name
    )
    frame = pandas.DataFrame(held)
    # With strata=frame["field"], that column is no measurement.
    if len(samples) > 1 or (own := frames[0]) is None:
        return frame, []
    same = (_equal_columns(own, cells.to_numpy()) for _, cells in frame.items())
    return frame, [label for marks in same for label in compress(own.columns, marks)]


def _columns_named(value: Any, frames: list[Any]) -> list[Hashable]:
    """Those that an argument names in every frame, if it does. A tuple may be one name."""
    for labels in ([value], as_list(value)):
        # Labels for each row repeat, and may be among a frame's numbered columns too.
        if all(f is not None and all(_is_among(x, [*f]) for x in labels) for f in frames):
            return labels if len(set(labels)) == len(labels) else []
    return []


def _without(data: Any, labels: list[Hashable]) -> Any:
    if not labels:
        return data
    frame = to_pandas(data, "data")
    if frame.columns.isin(labels).all():
        raise ValueError("The design takes up every column, and leaves none to compare.")
    return frame.loc[:, ~frame.columns.isin(labels)]


def _keys(frame: Any, name: str) -> list[Array]:
    return [read_labels(cells, name, frame.index) for _, cells in frame.items()]


def _covariates(frame: Any, size: int) -> Table:
    if len(frame) != size:
        raise ValueError(f"given has {len(frame):,} rows, but the data have {size:,}.")
    schema = schema_of({"given": frame}, given=[*frame])
    assert schema is not None
    return schema.read(frame, "given")


def _pairs(samples: Sequence[Any], sizes: Array) -> Array:
    """Rows are matched by their labels if those are the same, and by position if none is."""
    if np.ptp(sizes):
        raise ValueError(
            f"paired=True needs samples of one length, not {sizes.tolist()}. If some subjects lack "
            "a row, pass one long table with by= and strata=."
        )
    every = [labels_of(sample) for sample in samples]
    first, found = next((labels for labels in every if labels is not None), None), []
    for number, labels in enumerate(every, 1):
        if first is None or labels is None or labels.equals(first) or not labels.isin(first).any():
            found.append(np.arange(sizes[0]))
        elif labels.is_unique and labels.isin(first).all():
            found.append(first.get_indexer(with_levels_of(labels, first)))
        else:
            raise ValueError(
                f"sample {number} shares some labels of its index with another, but they do not "
                "match one to one. Align them, or use reset_index(drop=True) to pair by position."
            )
    return np.concatenate(found)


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
    columns, names = [] if frame is None else [*frame], _columns_named(by, [frame])
    if 0 < len(names) < len(columns):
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


def _numbered(keys: list[Array], size: int, name: str) -> tuple[Array, list[Hashable]]:
    """Each row's number, and the labels that those stand for."""
    if keys[0].shape != (size,):
        raise ValueError(
            f"{name} has shape {keys[0].shape}, but must be a column's name, or one label for each "
            f"of the {size:,} rows."
        )
    numbers: dict[Hashable, int] = {}
    cells = [
        pandas.Series(key).tolist() if key.dtype.kind in "Mm" else key.tolist() for key in keys
    ]
    labels = cells[0] if len(cells) == 1 else zip(*cells, strict=True)
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels]), [*numbers]


def _levels(data: Any, by: Any) -> list[Hashable] | None:
    """Those of labels that are a categorical, in their order."""
    if isinstance(by, Hashable) and is_frame(data) and not isinstance(data, Kind):
        frame = to_pandas(data, "data")
        by = frame[by] if by in frame else None
    levels = getattr(getattr(by, "dtype", None), "categories", None)
    return [*levels] if isinstance(levels, pandas.Index) else None


def _in_order(
    groups: Array, names: list[Any], levels: list[Hashable] | None
) -> tuple[Array, list[Hashable]]:
    """Number the groups by their levels or their values, if those have an order."""
    if levels is None and not all(isinstance(name, Real | date) for name in names):
        return groups, names
    places = names if levels is None else pandas.Index(levels).get_indexer(names)
    order = np.argsort(places)
    return order.argsort()[groups], [names[k] for k in order]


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
