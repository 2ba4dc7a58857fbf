"""Recovers the numbers that the user typed, from whatever rounding has made of them."""

import numpy as np

from .._runtime.checks import read_only
from .._runtime.types import Array
from ..rounding import thinned
from . import _lattice as _lattice_fit

# Places in each line of what the kernel fits.
_STEP, _DIVISOR, _DOUBT, _CENTRE = 1, 2, 4, 6


class Lattice:
    """The evenly spaced values that each column takes, if it has any.

    Typed data stay on a lattice under any change of unit, origin or dtype.

    >>> lattice, rows = Lattice.recover(np.array([[5.1], [4.9], [4.7]]))
    >>> lattice.snap(np.float32([[4.8], [5.1], [np.pi]])).ravel().tolist()
    [4.8, 5.1, 3.1415927410125732]
    """

    def __init__(self, lines: Array) -> None:
        # Steps are matched to those before them, so the surest come first.
        order = lines[:, _DOUBT].argsort(kind="stable")
        _lattice_fit.match_steps(matched := lines[order])
        self._lines = matched[order.argsort()]
        self._has_steps = bool(lines[:, _STEP].any())
        #: Where `centred` measures from. It is 0 but for columns that are far from 0.
        self.centre: Array = lines[:, _CENTRE]
        self.is_far = bool(self.centre.any())

    @classmethod
    def recover(cls, rows: Array) -> tuple[Lattice, Array]:
        """Return the lattice of (m, d) rows, and the rows on it."""
        some = thinned(rows)
        lines = _fit(some)
        lattice = cls(lines)
        if not lattice._has_steps:
            return lattice, rows
        snapped = np.array(rows, order="C")
        missed = _lattice_fit.snap(lattice._lines, snapped, False) * lines[:, _STEP] > 0
        if len(some) == len(rows) or not missed.any():
            return lattice, rows if np.array_equal(rows, snapped) else read_only(snapped)
        # The rows that were passed over refine a lattice, or refute it.
        lines[missed] = _fit(rows[:, missed])
        lattice = cls(lines)
        return lattice, lattice.snap(rows)

    def steps(self, rows: Array) -> Array:
        """Return the step that each column of these rows was rounded to, or 0.

        The lattice of decimals is that of their last digit, of which the step may be a multiple.
        """
        lines, some = self._lines, thinned(rows)
        has_step = lines[:, _STEP] > 0
        finest = np.where(has_step, lines[:, _STEP], 1) / np.where(has_step, lines[:, _DIVISOR], 1)
        multiples = np.nan_to_num(has_step * (some - np.fmin.reduce(some)) / finest)
        common = np.gcd.reduce(multiples.clip(0, 2**53).round().astype(np.int64))
        return np.asarray(has_step * finest * common.clip(1))

    def snap(self, points: Array) -> Array:
        """Move each value of a (..., d) array that is within rounding of the lattice onto it."""
        return self._moved(points, centred=False) if self._has_steps else points

    def centred(self, points: Array) -> Array:
        """Subtract `centre` from a (..., d) array, and with it the rounding of a large offset."""
        return self._moved(points, centred=True) if self.is_far else points

    def _moved(self, points: Array, centred: bool) -> Array:
        moved = np.array(points, dtype=float, order="C")
        _lattice_fit.snap(self._lines, moved.reshape(-1, points.shape[-1]), centred)
        return read_only(moved)


def _fit(rows: Array) -> Array:
    columns = np.array(rows.T, order="C")
    columns.sort()
    if np.isnan(columns[:, -1]).any():  # NaN repeats the largest value.
        columns = np.nan_to_num(np.fmax.accumulate(columns, axis=1))
    return _lattice_fit.fit(columns)
