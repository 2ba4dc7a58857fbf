"""The shapes of points and patterns, for each kind of reference.

Every reader encodes a point as one row of an array, so the rest of the core can slice,
gather and pool points without knowing their kind.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Table, read_table
from ._containers import is_frame, is_list_of_series, is_pandas
from ._lattice import Lattice
from ._types import Array


class Queries(NamedTuple):
    """Encoded points or patterns, and the form that their depths go back in."""

    patterns: Array
    shape: tuple[int, ...]
    labels: Any = None


class Reader(ABC):
    """Reads queries so that they match one reference."""

    columns: list[Hashable] | None = None
    lattice: Lattice | None = None

    @abstractmethod
    def points(self, data: Any) -> Queries:
        """Read points, as patterns of size 1."""

    @abstractmethod
    def _stack(self, data: Any, name: str) -> Queries:
        """Read one pattern, or an array of patterns of one size."""

    def _is_pattern(self, item: Any) -> bool:
        """Whether the first item of a list is a whole pattern, rather than a point."""
        return _nesting(item) >= 2

    def patterns(self, data: Any) -> tuple[list[Queries], tuple[int, ...]]:
        """Read one pattern or many: stacks in the given order, and the shape of the result."""
        if isinstance(data, list | tuple) and (not data or self._is_list_of_patterns(data)):
            stacks = [self._stack(item, f"patterns[{k}]") for k, item in enumerate(data)]
            if any(stack.shape for stack in stacks):
                raise ValueError("Each item of a list of patterns must be one pattern, (n, d).")
            return stacks, (len(stacks),)
        stack = self._stack(data, "patterns")
        return [stack], stack.shape

    def _is_list_of_patterns(self, data: Sequence[Any]) -> bool:
        return self._is_pattern(data[0])


class CoordinateReader(Reader):
    """Points are rows of d numbers. Frames are matched to the reference by column name."""

    def __init__(
        self,
        shape: tuple[int, ...],
        columns: list[Hashable] | None = None,
        lattice: Lattice | None = None,
    ) -> None:
        self.reference_shape = shape
        self.dimension = shape[-1]
        self.columns, self.lattice = columns, lattice

    def points(self, data: Any) -> Queries:
        if is_pandas(data, "Series") and self.dimension > 1:
            row = self._align(read_table(data, "points")._replace(columns=list(data.index)))
            return Queries(self._snapped(row.values, "points").reshape(1, 1, -1), ())
        values, _, labels = self._read(data, "points")
        if values.shape == (0,):
            values = values.reshape(0, self.dimension)
        values = self._snapped(values, "points")
        return Queries(values.reshape(-1, 1, self.dimension), values.shape[:-1], labels)

    def _stack(self, data: Any, name: str) -> Queries:
        return _as_stack(self._snapped(self._read(data, name).values, name), name)

    def rows(self, table: Table, name: str) -> Array:
        """Match a table that has been read already."""
        return self._snapped(self._align(table, name).values, name)

    def _snapped(self, values: Array, name: str) -> Array:
        self._check_width(values, name)
        return self.lattice.snap(values) if self.lattice else values

    def _is_list_of_patterns(self, data: Sequence[Any]) -> bool:
        # On the line [[1], [2]] is one pattern, (n, 1), and [[1, 2], [3]] is two.
        on_line = self.dimension == 1 and _nesting(data[0]) == 1
        return self._is_pattern(data[0]) or (on_line and any(np.size(p) != 1 for p in data))

    def _read(self, data: Any, name: str) -> Table:
        table = read_table(data, name)
        if self.columns and table.columns is None and is_list_of_series(data):
            raise ValueError(f"Each Series in {name} must have the labels {self.columns}.")
        if self.dimension == 1 and table.values.ndim <= 1:
            return table._replace(values=table.values[..., None])
        return table if table.columns is None else self._align(table, name)

    def _align(self, table: Table, name: str = "points") -> Table:
        if table.columns is None or self.columns is None or table.columns == self.columns:
            self._check_width(table.values, name)
            return table
        for problem, odd in (
            ("lacks the reference's", [c for c in self.columns if c not in table.columns]),
            ("has, unlike the reference,", [c for c in table.columns if c not in self.columns]),
            ("repeats", _repeated(table.columns) or _repeated(self.columns)),
        ):
            if odd:
                raise ValueError(
                    f"{name} {problem} columns {odd}. Frames are matched by column name: "
                    "select or rename them, or pass arrays to match by position."
                )
        order = [table.columns.index(column) for column in self.columns]
        return table._replace(values=table.values.take(order, axis=-1))

    def _check_width(self, values: Array, name: str) -> None:
        if values.shape[-1:] != (self.dimension,):
            raise ValueError(
                f"{name} has shape {values.shape}, but the reference has shape "
                f"{self.reference_shape}. The last axis must hold the {self.dimension} "
                "coordinate(s) of each point."
            )


class DistanceReader(Reader):
    """A point is its distances to the m reference rows. Its own column number is appended."""

    def __init__(self, size: int, columns: list[Hashable] | None) -> None:
        self.size, self.columns_reader = size, CoordinateReader((size, size), columns)

    def points(self, data: Any) -> Queries:
        table = _read_distances(data, "points")
        values, _, labels = self.columns_reader._align(table) if table.columns else table
        if values.shape[-1:] != (self.size,):
            raise ValueError(
                f"points has shape {values.shape}, but the reference has shape "
                f"{(self.size, self.size)}. Precomputed points are (q, m): their distances "
                "to the reference's rows."
            )
        rows = values.reshape(-1, 1, self.size)
        return Queries(_numbered(rows, self.size, own=1), values.shape[:-1], labels)

    def _stack(self, data: Any, name: str) -> Queries:
        values = _read_distances(data, name).values
        if values.ndim < 2 or values.shape[-1] != self.size + values.shape[-2]:
            raise ValueError(
                f"{name} has shape {values.shape}, but the reference has shape "
                f"{(self.size, self.size)}. A precomputed pattern is (n, m + n), with the "
                "distances among its own points last."
            )
        stack = _as_stack(values, name)
        for own in stack.patterns[:, :, self.size :]:
            _check_symmetric(own, f"The last n columns of {name}")
        return stack._replace(patterns=_numbered(stack.patterns, self.size))


class ObjectReader(Reader):
    """A point is any object that the user's metric takes."""

    def __init__(self, example: object) -> None:
        self.nesting = _nesting(example)

    def points(self, data: Any) -> Queries:
        single = _nesting(data) <= self.nesting and not (_is_nested(data) and len(data) == 0)
        rows = _boxed([data] if single else data)
        labels = data.index if is_pandas(data, "Series") else None
        return Queries(rows[:, None], () if single else (len(rows),), labels)

    def _stack(self, data: Any, name: str) -> Queries:
        if not _is_nested(data):
            raise TypeError(f"{name} must be a list of objects, not {type(data).__name__}.")
        return _as_stack(_boxed(data), name)

    def _is_pattern(self, item: Any) -> bool:
        return _nesting(item) > self.nesting


def read_coordinates(data: Any) -> tuple[Table, Reader]:
    """Read a reference of shape (m, d) or (m,)."""
    table = read_table(data, "reference", copy=True)
    rows = table.values[:, None] if table.values.ndim == 1 else table.values
    if rows.ndim != 2 or not rows.size:
        raise ValueError(
            f"reference has shape {table.values.shape}. It must be a distribution, or a sample "
            "of shape (m, d) or (m,) with at least one row and one column."
        )
    lattice, rows = Lattice.recover(rows)
    return table._replace(values=rows), CoordinateReader(rows.shape, table.columns, lattice)


def read_distances(data: Any) -> tuple[Table, Reader]:
    """Read a reference that is a square matrix of distances."""
    table = _read_distances(data, "reference")
    matrix = table.values
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(
            f"reference has shape {matrix.shape}, but with metric='precomputed' it must be the "
            "(m, m) matrix of distances. SciPy's squareform expands a condensed one."
        )
    _check_symmetric(matrix, "reference")
    return table._replace(values=_numbered(matrix, 0)), DistanceReader(len(matrix), table.columns)


def read_objects(data: Any) -> tuple[Table, Reader]:
    """Read a reference for the user's own metric: coordinates if it is numeric, else objects."""
    try:
        numeric = is_frame(data) or np.asarray(data).dtype.kind in "biuf"
    except ValueError:
        numeric = False
    if numeric:
        return read_coordinates(data)
    if not _is_nested(data) or not len(data):
        raise TypeError("reference must be a list of objects, with at least one in it.")
    rows = _boxed(data)
    labels = data.index if is_pandas(data, "Series") else None
    return Table(rows, None, labels), ObjectReader(rows[0, 0])


def _as_stack(values: Array, name: str) -> Queries:
    if values.ndim < 2 or not values.shape[-2]:
        raise ValueError(f"{name} has shape {values.shape}, but a pattern is (n, d) with n ≥ 1.")
    return Queries(values.reshape(-1, *values.shape[-2:]), values.shape[:-2])


def _read_distances(data: Any, name: str) -> Table:
    table = read_table(data, name)
    if table.values.size and table.values.min() < 0:
        place = tuple(np.argwhere(table.values < 0)[0].tolist())
        raise ValueError(f"{name} has a negative distance at {place}. Pass distances, not data.")
    return table


def _check_symmetric(matrix: Array, name: str) -> None:
    # Distances that came from a matrix product are symmetric only to about this much.
    slack = 1e-6 * matrix.max()
    for row, distances in enumerate(matrix):
        odd = np.abs(distances - matrix[:, row]) > slack
        odd[row] = distances[row] > slack
        if odd.any():
            raise ValueError(
                f"{name} must be symmetric with a zero diagonal, as distances are, but see "
                f"row {row}, column {odd.argmax()}."
            )


def _numbered(rows: Array, first: int, own: int = 0) -> Array:
    """Append `own` zero distances and then each row's column number."""
    width = rows.shape[-1]
    encoded = np.zeros((*rows.shape[:-1], width + own + 1))
    encoded[..., :width] = rows
    encoded[..., -1] = first + np.arange(rows.shape[-2])
    return encoded


def _boxed(objects: Iterable[Any]) -> Array:
    return np.fromiter(objects, dtype=object)[:, None]


def _repeated(columns: list[Hashable]) -> list[Hashable]:
    return [column for column in dict.fromkeys(columns) if columns.count(column) > 1]


def _is_nested(data: Any) -> bool:
    return isinstance(data, list | tuple) or getattr(data, "ndim", 0) > 0


def _nesting(data: Any) -> int:
    if is_frame(data):
        return 2
    if not _is_nested(data):
        return 0
    return max(1 + _nesting(next(iter(data), None)), getattr(data, "ndim", 0))
