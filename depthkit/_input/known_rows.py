"""Recognises a sample's rows after an encoding has rounded them in different ways."""

import numpy as np

from .._runtime.checks import read_only
from .._runtime.types import Array


class KnownRows:
    """The rows of a sample, of which those within `error` of each other are made equal.

    >>> known = KnownRows(np.array([[0.3], [0.1 + 0.2], [0.5]]), error=1e-14)
    >>> known.rows.ravel().tolist(), known.snap(np.array([[0.7 - 0.2]])).item()
    ([0.3, 0.3, 0.5], 0.5)
    """

    def __init__(self, rows: Array, error: float) -> None:
        # Along a direction with no pattern, only equal rows have equal heights.
        self._direction, self._error = np.sin(np.arange(1.0, rows.shape[1] + 1)), error
        self._sorted = rows[np.argsort(rows @ self._direction)]
        self._heights = self._sorted @ self._direction
        self.rows = self.snap(rows)

    def snap(self, points: Array) -> Array:
        """Replace each point of a (..., d) array that is within rounding of a row by that row."""
        lowest = points @ self._direction - self._error * np.abs(self._direction).sum()
        rows = self._sorted[self._heights.searchsorted(lowest).clip(max=len(self._sorted) - 1)]
        is_known = (np.abs(points - rows) <= self._error).all(axis=-1, keepdims=True)
        return read_only(np.where(is_known, rows, points))
