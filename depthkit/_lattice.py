"""Recovers the numbers that the user typed, from whatever rounding has made of them."""

import numpy as np

from . import _lattice_fit
from ._arrays import read_only
from ._types import Array
from .rounding import thinned

_STEP, _DOUBT, _CENTRE = 1, 4, 6


class Lattice:
    """The evenly spaced values that each column takes, if it has any.

    Typed data stay on a lattice under any change of unit, origin or dtype.

    >>> typed = np.array([[5.1], [4.9], [4.7]])
    >>> Lattice(typed).snap(np.float32([[4.8], [5.1], [np.pi]])).ravel().tolist()
    [4.8, 5.1, 3.1415927410125732]
    """

    def __init__(self, rows: Array) -> None:
        some = thinned(rows)
        self._lines = _fit(some)
        if len(some) < len(rows) and self._lines[:, [_STEP, _CENTRE]].any():
            # The rows that were passed over may refine a lattice, or refute it.
            missed = _lattice_fit.snap(self._lines, rows, False)[1] > 0
            unsure = (missed & (self._lines[:, _STEP] > 0)) | (self._lines[:, _DOUBT] > 0)
            self._lines[unsure] = _fit(rows[:, unsure])
        _lattice_fit.match_steps(self._lines)
        self._has_steps = bool(self._lines[:, _STEP].any())
        #: Where `centred` measures from. It is 0 but for columns that are far from 0.
        self.centre: Array = self._lines[:, _CENTRE]
        self.is_far = bool(self.centre.any())

    def snap(self, points: Array) -> Array:
        """Move each value of a (..., d) array that is within rounding of the lattice onto it."""
        return self._moved(points, centred=False) if self._has_steps else points

    def centred(self, points: Array) -> Array:
        """Subtract `centre` from a (..., d) array, and with it the rounding of a large offset."""
        return self._moved(points, centred=True) if self.is_far else points

    def _moved(self, points: Array, centred: bool) -> Array:
        flat = np.ascontiguousarray(points, dtype=float).reshape(-1, points.shape[-1])
        return read_only(_lattice_fit.snap(self._lines, flat, centred)[0].reshape(points.shape))


def _fit(rows: Array) -> Array:
    columns = np.array(rows.T, order="C")
    columns.sort()
    return _lattice_fit.fit(columns)
