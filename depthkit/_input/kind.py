"""What a kind of data does, and how a table of numbers does it.

Every kind encodes a point as one row of an array, so the core can slice, gather and pool points
without knowing their kind.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._runtime.checks import finite_array, place_of
from .._runtime.parameters import declared_parameters
from .._runtime.types import Array
from ..distances import Metric, make_metric
from ..grid import Grid
from ..rounding import DOUBLE, UNITS_IN_THE_LAST_PLACE, Rounding
from ..scale import median
from .containers import is_frame, is_pandas, is_series, labelled, row_labels
from .defaults import OF_TABLES, WITH_A_METRIC, is_default
from .known_values import KnownValues
from .lattice import Lattice
from .precision import in_one_precision
from .schema import listed, with_reasons
from .tables import Table, aligned, column_order, read_table


class Queries(NamedTuple):
    """Encoded points or patterns, (k, n, d), and the form that their depths go back in."""

    patterns: Array
    shape: tuple[int, ...]
    labels: Any = None


class Kind:
    """A kind of data. Wrap data in a subclass, and every tool takes them.

    This class reads a table of numbers, and matches new frames to it by column name. A subclass
    writes `encode`, which gives the coordinates that statistics see, and `decode`, which gives
    medians and the limits of regions back. It may also set `defaults`. Its own parameters follow
    `data` in ``__init__``, and are kept as attributes of the same names.

    Parameters
    ----------
    data : array or frame, (m, p) or (m,)

    Attributes
    ----------
    table : Table
        The data as they were given: their `values`, `columns` and `labels`.

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> class Ratios(dk.Kind):
    ...     def encode(self, values):
    ...         return np.log(values)
    ...     def decode(self, rows):
    ...         return np.exp(rows)
    >>> dk.median(Ratios([1, 10, 10_000, 10]), "mahalanobis").round(1)
    array([31.6])
    """

    __module__ = "depthkit"

    #: The default statistic of each tool: "depth", "region", "chart", "test", "rank_test",
    #: "outliers", "covariance" and "classifier". A subclass names only those that it changes.
    defaults: ClassVar[Mapping[str, Any]] = OF_TABLES
    #: What messages call the points.
    noun: ClassVar[str] = "rows"
    #: Whether any row of numbers is a point. If not, the median is one of the rows, a region has
    #: no shape, and nothing is drawn in space.
    has_coordinates: ClassVar[bool] = True
    #: Whether the points can be seen as vectors, rather than only through a metric.
    has_vectors: ClassVar[bool] = True
    #: Whether a row may hold NaN.
    has_missing_values: ClassVar[bool] = False
    #: Whether it has a `metric` of its own, which the defaults then use.
    has_metric: ClassVar[bool] = False
    #: Whether the rows are unit vectors. "halfspace" is then angular, a median is searched for on
    #: the sphere, and a region of the circle is made of arcs.
    is_spherical: ClassVar[bool] = False
    #: The most rounding that `encode` adds to a coordinate, if points that are equal or in line
    #: may come out only nearly so. Ties are then decided to within it.
    encoding_error: ClassVar[float] = 0.0
    #: How a row holds a curve, if it does.
    grid: Grid | None = None
    #: In a mixed table, marks the columns that hold the codes of levels.
    categorical: Array | None = None
    # The numbers of the table's rows that this is of, if not all.
    _members: Array | None = None

    def __init_subclass__(cls) -> None:
        own, usual = vars(cls), next(b.defaults for b in cls.__bases__ if issubclass(b, Kind))
        if "metric" in own and "has_metric" not in own:
            cls.has_metric, usual = True, WITH_A_METRIC
        cls.defaults = MappingProxyType({**usual, **own.get("defaults", {})})

    def __init__(self, data: Any) -> None:
        self.table = self.read(data, "reference")

    @staticmethod
    def of_rows(rows: Array) -> Kind:
        """Return the kind of computed (m, d) rows, which need no check and have no lattice."""
        kind = object.__new__(Kind)
        kind.table, kind._encoded_sample = Table(rows), (None, rows)
        return kind

    # What a subclass may write.

    def read(self, data: Any, name: str) -> Table:
        """Check a sample, which messages call by this name."""
        table = read_table(data, name, copy=True, missing=self.has_missing_values)
        if table.values.ndim not in (1, 2) or not table.values.size:
            raise ValueError(
                f"{name} has shape {table.values.shape}. It must be a sample of shape (m, d) or "
                "(m,), with at least one row and one column."
            )
        return table

    def encode(self, values: Array) -> Array:
        """Return the (..., d) coordinates of (..., p) values. Raise a ValueError for bad ones."""
        return values

    def decode(self, rows: Array) -> Any:
        """Return the (q, p) values that have these (q, d) coordinates."""
        return rows

    def metric(self, rows: Array, options: Mapping[str, Any]) -> Metric:
        """Return the metric that the options name, by default the Euclidean one."""
        epsilon = max(DOUBLE, self.encoding_error / UNITS_IN_THE_LAST_PLACE)
        return make_metric(rows, np.full(rows.shape[1], epsilon), **options)

    def options_for(self, name: str, statistic: Any) -> Mapping[str, Any]:
        """Return other defaults for a class of statistic, or refuse it with the reason."""
        return {}

    def in_columns(self) -> Self:
        """Return the sample as it is encoded for methods that treat each column on its own."""
        return self

    def completed(self, rows: Array) -> Array:
        """Return rows with likely values in place of any missing ones."""
        return rows

    @property
    def columns(self) -> list[Hashable] | None:
        """The names of the coordinates, if they have any."""
        return self.table.columns if type(self).encode is Kind.encode else None

    @property
    def column_types(self) -> list[str]:
        """That of each value: "number", "date", "duration", "ordered" or "category"."""
        schema = self.table.schema
        return [column.type for column in schema.used] if schema else ["number"] * self._width

    @property
    def is_category(self) -> Array:
        """Marks the coordinates of that type. Unlike `categorical`, none of only 0 and 1 is."""
        if type(self).encode is not Kind.encode:
            return np.zeros(self.rows.shape[1], dtype=bool)
        return np.array([each == "category" for each in self.column_types])

    def why_no_coordinates(self, rows: Array, name: str) -> str | None:
        """Say what keeps (..., d) rows from a statistic of coordinates, if anything does."""
        if not self.has_missing_values or self.grid or not np.isnan(rows).any():
            return None
        missing = np.isnan(rows).reshape(-1, rows.shape[-1])
        first = np.argwhere(missing)[0][: 1 + bool(self.columns or rows.shape[-1] > 1)]
        place = place_of(first, self.columns, self.labels if rows is self.rows else None)
        count = np.count_nonzero(missing.any(axis=1))
        others = f". {count:,} rows have missing values, in {self._named(missing.any(axis=0))}"
        return f"{name} has NaN{place}{others * bool(count > 1)}"

    # The sample.

    @property
    def rows(self) -> Array:
        """The encoded sample."""
        rows = self._encoded_sample[1]
        return rows if self._members is None else rows[self._members]

    @property
    def labels(self) -> Any:
        """The labels of the rows, if the data came from pandas."""
        labels = self.table.labels
        return labels if labels is None or self._members is None else labels[self._members]

    @property
    def lattice(self) -> Lattice | None:
        """The evenly spaced values that the columns take."""
        return self._encoded_sample[0]

    @property
    def steps(self) -> Array:
        """The step that each coordinate was rounded to, or 0."""
        return self.lattice.steps(self.rows) if self.lattice else np.zeros(self.rows.shape[1])

    def rounding(self, rows: Array) -> Rounding:
        """Return the bound on the rounding in encoded rows."""
        unit, floor = Rounding.of(rows)
        return Rounding(unit, np.maximum(floor, self.encoding_error / unit))

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters after `data`."""
        names = [each.name for each in declared_parameters(type(self))[1:]]
        for name in (name for name in names if not hasattr(self, name)):
            raise TypeError(f"{type(self).__name__} must keep its parameter as self.{name}.")
        return {name: getattr(self, name) for name in names}

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the values as they were given."""
        return self.table.values.shape

    def __len__(self) -> int:
        return len(self.table.values)

    def __getitem__(self, rows: Any) -> Self:
        """Select rows by position or by a mask, as scikit-learn's splitters do."""
        rows = rows[0] if isinstance(rows, tuple) and rows[1:] == (Ellipsis,) else rows
        return self.like(self.table.among(np.atleast_1d(np.arange(len(self))[rows])))

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise TypeError(f"This takes plain values, not {self!r}.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} {self.noun}>"

    def like(self, data: Any, name: str = "reference") -> Self:
        """Return another sample of this kind."""
        other = copy.copy(self)
        for key in vars(self):
            if key == "_members" or isinstance(getattr(type(self), key, None), cached_property):
                delattr(other, key)
        other.table = other.read(self._by_schema(data, name), name)
        return other

    def among(self, rows: Array) -> Self:
        """Return some of the rows, encoded as they are here, and reading queries as this does."""
        self._encoded_sample  # noqa: B018 (the copy shares it)
        other = copy.copy(self)
        other._members = rows if self._members is None else self._members[rows]
        return other

    def fitted_to(self, rows: Array) -> Self:
        """Return the same sample, with an encoding that has learnt only from these rows."""
        return self

    def data(self, rows: Array) -> Any:
        """Return some of the table's rows as plain data, which `points` reads."""
        return self.table.values[rows]

    @classmethod
    def chosen(cls, statistic: Any, tool: str, metric: Any = None) -> Any:
        """Return the user's statistic, with a tool's default in place of None and "auto"."""
        if isinstance(statistic, list | tuple):
            return [cls.chosen(each, tool, metric) for each in statistic]
        defaults = cls.defaults if metric is None else WITH_A_METRIC
        return defaults.get(tool, defaults["depth"]) if is_default(statistic) else statistic

    # Queries.

    def points(self, data: Any) -> Queries:
        """Read points, as patterns of size 1."""
        width = self._width
        if is_series(data) and width > 1 and not self.table.schema:
            row = read_table(data, "points")._replace(columns=list(row_labels(data)))
            values = aligned(row, self.table.columns, "points").values
            return Queries(self._encoded(values, "points").reshape(1, 1, -1), ())
        values, _, labels, *_ = self._read_queries(data, "points")
        rows = self._encoded(values.reshape(0, width) if values.shape == (0,) else values, "points")
        return Queries(rows.reshape(-1, 1, rows.shape[-1]), rows.shape[:-1], labels)

    def stack(self, data: Any, name: str) -> Queries:
        """Read one pattern, or an array of patterns of one size."""
        return as_stack(self._encoded(self._read_queries(data, name).values, name), name)

    def map_patterns(self, function: Callable[[Array], Array], data: Any) -> Array:
        """Read one pattern or many, and apply a function to all those of each size at once."""
        if not isinstance(data, list | tuple) or (data and not self._lists_patterns(data)):
            patterns, shape, _ = self.stack(data, "patterns")
            return function(patterns).reshape(shape)
        by_size: dict[int, dict[int, Array]] = defaultdict(dict)
        for number, item in enumerate(data):
            pattern, shape, _ = self.stack(item, f"patterns[{number}]")
            if shape:
                raise ValueError("Each item of a list of patterns must be one pattern, (n, d).")
            by_size[pattern.shape[1]][number] = pattern[0]
        found = [function(np.array([*group.values()])) for group in by_size.values()]
        order = np.argsort([number for group in by_size.values() for number in group])
        return np.concatenate(found)[order] if data else np.empty(0)

    def snapped(self, rows: Array) -> Array:
        """Move encoded rows onto the lattice, if they are within rounding of it."""
        if self.encoding_error:
            return self._known_values.snap(rows)
        return self.lattice.snap(rows) if self.lattice else rows

    # How statistics of coordinates and of distances see the rows.

    def stretch(self, metric_options: Mapping[str, Any]) -> Array | None:
        """Return the factor on each cell in `vectors`, or None if those are the rows themselves."""
        return None

    def vectors(self, rows: Array, metric_options: Mapping[str, Any], name: str = "") -> Array:
        """Return rows as vectors. With the name of a statistic, refuse any that are not whole."""
        return rows

    # Tests.

    def pooled(self, samples: Sequence[Self]) -> Self:
        """Return the rows of several samples of this kind, one after another."""
        first = next((k for k, sample in enumerate(samples) if sample.table.columns), 0)
        lead, owner, parts = samples[first], f"sample {first + 1}", []
        for number, sample in enumerate(samples, 1):
            table = aligned(sample.table, lead.table.columns, f"sample {number}", owner)
            if sample._width != lead._width:
                raise ValueError(
                    f"sample {number} has {sample._width} column(s), but {owner} has {lead._width}."
                )
            parts.append(table.values.reshape(len(sample), -1))
        return self.like(lead.table._replace(values=np.concatenate(parts), labels=None))

    def comparable(self, groups: Array, rng: np.random.Generator) -> tuple[Self, Array]:
        """Remove what differs between groups only by its recording. Mark the rows that stay."""
        values = in_one_precision(self.table.values.reshape(len(self), 1, -1), groups)
        return self.like(self.table._replace(values=values[:, 0])), np.ones(len(self), bool)

    @property
    def observations(self) -> int:
        """The number of values that were observed."""
        return self.table.values.size

    # Results.

    def located(self, row: Array) -> Any:
        """Return a location in the user's own terms."""
        return self.by_column(np.asarray(self.decode(row[None]))[0])

    def by_column(self, values: Array) -> Any:
        """Return one value for each column: a Series, if the data came from pandas."""
        return labelled(values, None if self.table.labels is None else self.table.columns)

    def item(self, number: int) -> Any:
        """Return one row of the sample, as the user gave it."""
        row = self.by_column(self._sample_values[self._number(number)])
        return row.rename(self.labels[number]) if is_pandas(row, "Series") else row

    @property
    def columns_shown(self) -> str:
        """For a printed result, the columns that it used, if those may not be all that came."""
        schema = self.table.schema
        if not schema:
            return ""
        without = f", without {with_reasons(schema.left_out)}" * bool(schema.reasons)
        return f" in {listed(schema.used_names)}{without}"

    def axis_label(self, coordinate: int) -> str:
        """Return what a figure calls a coordinate."""
        return str(self.columns[coordinate]) if self.columns else f"column {coordinate}"

    def typical_rows(self) -> Array:
        """Mark the rows that may stand for the sample, as its median does."""
        return np.ones(len(self.rows), dtype=bool)

    def _named(self, columns: Any) -> str:
        """The marked columns, in a message."""
        if self.columns:
            return listed(compress(self.columns, columns))
        return f"column {listed(np.flatnonzero(columns).tolist())}"

    def _number(self, member: int) -> int:
        return member if self._members is None else int(self._members[member])

    @property
    def _width(self) -> int:
        return int(np.prod(self.table.values.shape[1:]))

    @cached_property
    def _encoded_sample(self) -> tuple[Lattice | None, Array]:
        if self.encoding_error:
            return None, self._known_values.rows
        return Lattice.recover(self._checked(self._sample_values, "reference"))

    @property
    def _sample_values(self) -> Array:
        return self.table.values.reshape(len(self), -1)

    @cached_property
    def _typed(self) -> Lattice:
        """That of the values, for an encoding that would hide it."""
        return Lattice.recover(self._sample_values)[0]

    @cached_property
    def _known_values(self) -> KnownValues:
        return KnownValues(self._checked(self._sample_values, "reference"), self.encoding_error)

    def _checked(self, values: Array, name: str) -> Array:
        rows = self.encode(self._typed.snap(values) if self.encoding_error else values)
        if rows is values:
            return rows
        if np.shape(rows)[:-1] != values.shape[:-1]:
            raise ValueError(
                f"{type(self).__name__}.encode gave shape {np.shape(rows)} for values of shape "
                f"{values.shape}. It may change only the last axis."
            )
        encoded = f"{name}, as {type(self).__name__} encodes it,"
        return finite_array(rows, encoded, missing=self.has_missing_values)

    def _encoded(self, values: Array, name: str) -> Array:
        if values.shape[-1:] != (self._width,):
            raise ValueError(
                f"{name} has shape {values.shape}, but the reference has shape "
                f"{(len(self), self._width)}. The last axis must hold the {self._width} "
                "coordinate(s) of each point."
            )
        return self.snapped(self._checked(values, name))

    def _unwrapped(self, data: Any, name: str) -> Any:
        if not isinstance(data, Kind):
            return data
        if type(data) is not type(self) or not _are_equal(data.settings, self.settings):
            raise ValueError(
                f"{name} is {type(data).__name__} {data.settings or ''}, unlike the other data, "
                f"which are {type(self).__name__} {self.settings or ''}. Wrap both alike."
            )
        return data._source

    def _by_schema(self, data: Any, name: str) -> Any:
        schema = self.table.schema if hasattr(self, "table") else None
        if not schema or isinstance(data, Table | Kind):
            return self._unwrapped(data, name)
        return schema.read(data, name, self.has_missing_values)

    @property
    def _source(self) -> Any:
        """What `read` takes to give this sample again."""
        return self.table

    def _read_queries(self, data: Any, name: str) -> Table:
        columns, data = self.table.columns, self._by_schema(data, name)
        if is_pandas(data, "DataFrame"):  # A stray column is at fault before its text is.
            column_order(list(data.columns), columns, name)
        table = read_table(data, name, missing=self.has_missing_values)
        is_list = columns and table.columns is None and isinstance(data, list | tuple)
        if is_list and any(map(is_series, data)):
            raise ValueError(f"Each row of {name} must have the labels {columns}, or none.")
        if self._width == 1 and table.values.ndim <= 1 and not table.schema:
            return table._replace(values=table.values[..., None])
        return aligned(table, columns, name)

    def _lists_patterns(self, data: Sequence[Any]) -> bool:
        """Whether the items of a list are whole patterns, rather than points."""
        # For d = 1, [[1], [2]] is one pattern, (n, 1), and [[1, 2], [3]] is two.
        on_line = self._width == 1 and nesting(data[0]) == 1
        return nesting(data[0]) >= 2 or (on_line and any(np.size(p) != 1 for p in data))


class IncompleteTable(Kind):
    """A table in which a cell may be missing."""

    has_missing_values = True

    def completed(self, rows: Array) -> Array:
        """Return rows with each column's median in place of its missing values."""
        missing = np.isnan(rows)
        return np.where(missing, self._medians, rows) if missing.any() else rows

    @cached_property
    def _medians(self) -> Array:
        return np.nan_to_num(median(self._encoded_sample[1]))


def as_stack(values: Array, name: str) -> Queries:
    """Take the last two axes for a pattern."""
    if values.ndim < 2 or not values.shape[-2]:
        raise ValueError(f"{name} has shape {values.shape}, but a pattern is (n, d) with n ≥ 1.")
    return Queries(values.reshape(-1, *values.shape[-2:]), values.shape[:-2])


def is_nested(data: Any) -> bool:
    """Whether data is a list or array."""
    return isinstance(data, list | tuple) or getattr(data, "ndim", 0) > 0


def nesting(data: Any) -> int:
    """The number of axes, going by the first item on each."""
    if is_frame(data) or isinstance(data, Kind):
        return 2
    if not is_nested(data):
        return 0
    return max(1 + nesting(next(iter(data), None)), getattr(data, "ndim", 0))


def _are_equal(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return all(np.array_equal(value, second[name]) for name, value in first.items())
