"""Looks up equal rows, by a hash of their bits."""

import numpy as np

from ._types import Array


class RowIndex:
    """The rows of a table, ready to be searched.

    >>> RowIndex(np.array([[1, 2], [0, 0], [1, 2]])).find(np.array([[1, 2], [2, 1], [-0.0, 0]]))
    array([ 0, -1,  1])
    """

    def __init__(self, rows: Array) -> None:
        self._rows = rows
        self._factors = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype="u8") | 1
        hashes = self._hashes(rows)
        order = np.argsort(hashes)
        hashes = hashes[order]
        starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        self._sorted, self._firsts = hashes[starts], np.minimum.reduceat(order, starts)
        self._own = np.empty(len(rows), dtype=np.intp)
        self._own[order] = np.repeat(self._firsts, np.diff(starts, append=len(rows)))

    def find(self, points: Array) -> Array:
        """Return the number of the first row that each point equals, or −1."""
        if np.array_equal(points, self._rows):
            return self._own.copy()
        rows = self._firsts[np.searchsorted(self._sorted, self._hashes(points)) % len(self._sorted)]
        return np.where((self._rows[rows] == points).all(axis=1), rows, -1)

    def _hashes(self, rows: Array) -> Array:
        # Adding 0 merges −0 with 0. The shift brings down the bits of short numbers.
        bits = np.add(rows, 0.0, order="C").view("u8")
        bits ^= bits >> 32
        return np.asarray(np.einsum("ij,j->i", bits, self._factors))
