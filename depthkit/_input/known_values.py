"""Recognises a sample's coordinates after an encoding has rounded them in different ways."""

import numpy as np

from .._runtime.checks import read_only
from .._runtime.types import Array


class KnownValues:
    """The rows of a sample. In each column, values within `error` of each other are made equal.

    >>> known = KnownValues(np.array([[0.3], [0.1 + 0.2], [0.5]]), error=1e-14)
    >>> known.rows.ravel().tolist(), known.snap(np.array([[0.7 - 0.2]])).item()
    ([0.3, 0.3, 0.5], 0.5)
    """

    def __init__(self, rows: Array, error: float) -> None:
        self._columns, self._error = np.sort(rows.T.copy()), error
        self.rows = self.snap(rows)

    def snap(self, points: Array) -> Array:
        """Replace each value of a (..., d) array by the least known one within its rounding."""
        known = np.empty(points.shape)
        for k, column in enumerate(self._columns):
            known[..., k] = column.take(
                column.searchsorted(points[..., k] - self._error), mode="clip"
            )
        return read_only(np.where(np.abs(points - known) <= self._error, known, points))
