"""Looks up equal rows, by a hash of their bits."""

from functools import cached_property

import numpy as np

from .._runtime.checks import read_only
from .._runtime.types import Array, Computed


class RowIndex:
    """The rows of a table, ready to be searched.

    >>> RowIndex(np.array([[1, 2], [0, 0], [1, 2]])).find(np.array([[1, 2], [2, 1], [-0.0, 0]]))
    array([ 0, -1,  1])
    """

    def __init__(self, rows: Array) -> None:
        self._rows = rows
        self._factors = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype="u8") | 1
        self._row_hashes = self._hashes(rows)

    def find(self, points: Array) -> Array:
        """Return the number of the first row that each point equals, or −1."""
        if points is self._rows or np.array_equal(points, self._rows):
            return self.first_copies
        ordered, firsts, _ = self._table
        rows = firsts[np.searchsorted(ordered, self._hashes(points)) % len(ordered)]
        return np.where((self._rows[rows] == points).all(axis=1), rows, -1)

    @cached_property
    def first_copies(self) -> Array:
        """The number of the first row that each row equals."""
        ordered = np.sort(self._row_hashes)
        if (ordered[1:] != ordered[:-1]).all():
            return read_only(np.arange(len(ordered)))
        _, firsts, places = self._table
        return read_only(firsts[places])

    @cached_property
    def _table(self) -> tuple[Array, Array, Array]:
        """The distinct hashes, the first row of each, and each row's place among them."""
        ordered, places = np.unique(self._row_hashes, return_inverse=True)
        firsts = np.full(len(ordered), len(places))
        np.minimum.at(firsts, places, np.arange(len(places)))
        return ordered, firsts, places

    def _hashes(self, rows: Array) -> Computed:
        # Adding 0 merges −0 with 0. The shift brings down the bits of short numbers.
        bits = np.add(rows, 0.0, order="C").view("u8")
        bits ^= bits >> 32
        return np.einsum("ij,j->i", bits, self._factors)
