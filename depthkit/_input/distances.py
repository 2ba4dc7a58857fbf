"""Points that are known only by their distances."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .._runtime.types import Array
from .kind import Kind, Queries, as_stack
from .tables import Table, read_table
from .vectors import Vectors


class Distances(Kind):
    """A point is its distances to the m reference rows. Its own column number is appended."""

    def __init__(self, size: int, columns: list[Hashable] | None) -> None:
        self.size, self.columns = size, columns

    @classmethod
    def read(cls, data: Any) -> tuple[Kind, Array, Table]:
        """Read a reference that is a square matrix of distances."""
        table = _read_distances(data, "reference")
        matrix = table.values
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
            raise ValueError(
                f"reference has shape {matrix.shape}, but with metric='precomputed' it must be the "
                "(m, m) matrix of distances. SciPy's squareform expands a condensed one."
            )
        _check_symmetric(matrix, "reference")
        rows = _numbered(matrix, 0)
        return cls(len(matrix), table.columns), rows, table._replace(values=rows[:, :-1])

    def points(self, data: Any) -> Queries:
        by_name = Vectors((self.size,), self.columns)
        values, _, labels, _ = by_name.aligned(_read_distances(data, "points"), "points")
        if values.shape[-1:] != (self.size,):
            raise ValueError(
                f"points has shape {values.shape}, but the reference has shape "
                f"{(self.size, self.size)}. Precomputed points are (q, m): their distances "
                "to the reference's rows."
            )
        rows = values.reshape(-1, 1, self.size)
        return Queries(_numbered(rows, self.size, own=1), values.shape[:-1], labels)

    def stack(self, data: Any, name: str) -> Queries:
        values = _read_distances(data, name).values
        if values.ndim < 2 or values.shape[-1] != self.size + values.shape[-2]:
            raise ValueError(
                f"{name} has shape {values.shape}, but the reference has shape "
                f"{(self.size, self.size)}. A precomputed pattern is (n, m + n), with the "
                "distances among its own points last."
            )
        stack = as_stack(values, name)
        for own in stack.patterns[:, :, self.size :]:
            _check_symmetric(own, f"The last n columns of {name}")
        return stack._replace(patterns=_numbered(stack.patterns, self.size))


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
