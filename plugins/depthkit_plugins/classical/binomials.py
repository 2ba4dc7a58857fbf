"""Numbers of subsets, exact far past 64 bits."""

import math

import numpy as np

from depthkit import Array

_WORD = 2**64


class Binomials:
    """Tables of C(n, k − j) for n up to `size` and j below `levels`, modulo 2**64.

    If the counts can pass that, a second table in floating point says how often they wrapped.

    >>> Binomials(4, corners=2, levels=1).wrapped
    array([[0, 0, 1, 3, 6]], dtype=uint64)
    """

    def __init__(self, size: int, corners: int, levels: int) -> None:
        self.total = math.comb(size, corners)
        self.wrapped = _table(size, corners, levels, np.uint64)
        self.rough = _table(size, corners, levels, np.float64) if self.total >= _WORD // 4 else None

    def rest(self, wrapped: Array, rough: Array, less: int = 0) -> Array:
        """Return the total, minus a count that is known in both forms, minus `less`."""
        total = self.total - less
        low = (np.uint64(total % _WORD) - wrapped).astype(np.int64).astype(float)
        if self.rough is not None:
            low += np.round((float(total) - rough - low) / _WORD) * _WORD
        return low.clip(0, float(total))


def _table(size: int, corners: int, levels: int, dtype: type) -> Array:
    table: Array = np.empty((levels, size + 1), dtype)
    row: Array = np.ones(size + 1, dtype)
    for k in range(1, corners + 1):
        row = np.concatenate([np.zeros(1, dtype), row[:-1].cumsum()])
        if corners - k < levels:
            table[corners - k] = row
    return table
