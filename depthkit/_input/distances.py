"""Points that are known only by their distances."""

from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.types import Array
from .kind import Queries, as_stack
from .metric_space import MetricSpace
from .tables import Table, aligned, read_table


class Distances(MetricSpace):
    """A point is its distances to the m reference rows. Its own column number is appended."""

    noun = "precomputed distances"

    def read(self, data: Any, name: str) -> Table:
        table = _read_distances(data, name)
        matrix = table.values
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
            raise ValueError(
                f"{name} has shape {matrix.shape}, but with metric='precomputed' it must be the "
                "(m, m) matrix of distances. SciPy's squareform expands a condensed one."
            )
        _check_symmetric(matrix, name)
        self.size, self._rows = len(matrix), _numbered(matrix, 0)
        return table._replace(values=self._rows[:, :-1])

    def item(self, number: int) -> Any:
        """A point has no values of its own, so this is its label, or else its number."""
        return self._number(number) if self.labels is None else self.labels[number]

    @cached_property
    def _encoded_sample(self) -> tuple[None, Array]:
        return None, self._rows

    def points(self, data: Any) -> Queries:
        table = aligned(_read_distances(data, "points"), self.table.columns, "points")
        values, labels = table.values, table.labels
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
