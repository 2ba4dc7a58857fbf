"""Points that are rows of numbers."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._runtime.types import Array
from .containers import is_pandas, is_series, row_labels
from .kind import Kind, Queries, as_stack, nesting
from .lattice import Lattice
from .tables import Table, read_table


class Vectors(Kind):
    """Points are rows of d numbers. Frames are matched to the reference by column name."""

    has_coordinates = True
    takes_gaps = False

    def __init__(
        self,
        shape: tuple[int, ...],
        columns: list[Hashable] | None = None,
        lattice: Lattice | None = None,
        owner: str = "the reference",
    ) -> None:
        self.reference_shape, self.owner = shape, owner
        self.dimension = shape[-1]
        self.columns, self.lattice = columns, lattice

    @classmethod
    def read(cls, data: Any) -> tuple[Kind, Array, Table]:
        """Read a reference of shape (m, d) or (m,)."""
        table = read_table(data, "reference", copy=True, gaps=cls.takes_gaps)
        rows = table.values[:, None] if table.values.ndim == 1 else table.values
        if rows.ndim != 2 or not rows.size:
            raise ValueError(
                f"reference has shape {table.values.shape}. It must be a distribution, or a sample "
                "of shape (m, d) or (m,) with at least one row and one column."
            )
        lattice, snapped = Lattice.recover(rows)
        return cls(rows.shape, table.columns, lattice), snapped, table

    def points(self, data: Any) -> Queries:
        if is_series(data) and self.dimension > 1:
            row = self.aligned(
                read_table(data, "points")._replace(columns=list(row_labels(data))), "points"
            )
            return Queries(self._snapped(row.values, "points").reshape(1, 1, -1), ())
        values, _, labels, _ = self._read(data, "points")
        if values.shape == (0,):
            values = values.reshape(0, self.dimension)
        values = self._snapped(values, "points")
        return Queries(values.reshape(-1, 1, self.dimension), values.shape[:-1], labels)

    def stack(self, data: Any, name: str) -> Queries:
        return as_stack(self._snapped(self._read(data, name).values, name), name)

    def _snapped(self, values: Array, name: str) -> Array:
        if values.shape[-1:] != (self.dimension,):
            raise ValueError(
                f"{name} has shape {values.shape}, but the reference has shape "
                f"{self.reference_shape}. The last axis must hold the {self.dimension} "
                "coordinate(s) of each point."
            )
        return self.lattice.snap(values) if self.lattice else values

    def _lists_patterns(self, data: Sequence[Any]) -> bool:
        # For d = 1, [[1], [2]] is one pattern, (n, 1), and [[1, 2], [3]] is two.
        on_line = self.dimension == 1 and nesting(data[0]) == 1
        return super()._lists_patterns(data) or (on_line and any(np.size(p) != 1 for p in data))

    def _read(self, data: Any, name: str) -> Table:
        if is_pandas(data, "DataFrame"):  # A stray column is at fault before its text is.
            self._order(list(data.columns), name)
        table = read_table(data, name, gaps=self.takes_gaps)
        listed = self.columns and table.columns is None and isinstance(data, list | tuple)
        if listed and any(map(is_series, data)):
            raise ValueError(f"Each row of {name} must have the labels {self.columns}, or none.")
        if self.dimension == 1 and table.values.ndim <= 1:
            return table._replace(values=table.values[..., None])
        return self.aligned(table, name)

    def aligned(self, table: Table, name: str) -> Table:
        """Put a table's columns in the reference's order."""
        order = self._order(table.columns, name)
        return table._replace(values=table.values.take(order, axis=-1)) if order else table

    def _order(self, columns: list[Hashable] | None, name: str) -> list[int] | None:
        if columns is None or self.columns is None or columns == self.columns:
            return None
        for problem, odd in (
            (f"lacks {self.owner}'s", [c for c in self.columns if c not in columns]),
            (f"has, unlike {self.owner},", [c for c in columns if c not in self.columns]),
            ("repeats", _repeated(columns) or _repeated(self.columns)),
        ):
            if odd:
                raise ValueError(
                    f"{name} {problem} columns {odd}. Frames are matched by column name: "
                    "select or rename them, or pass arrays to match by position."
                )
        return [columns.index(column) for column in self.columns]


class VectorsWithGaps(Vectors):
    """The same, but a cell may be NaN."""

    takes_gaps = True


def _repeated(columns: list[Hashable]) -> list[Hashable]:
    return [column for column in dict.fromkeys(columns) if columns.count(column) > 1]
