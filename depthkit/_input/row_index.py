"""Looks up equal rows, by a hash of their bits."""

from functools import cached_property

import numpy as np

from .._runtime.checks import read_only
from .._runtime.chunks import blocks
from .._runtime.types import Array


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
        hashes = self._hashes(points)
        places = np.searchsorted(ordered, hashes) % len(ordered)
        likely, found = np.flatnonzero(ordered[places] == hashes), np.full(len(points), -1)
        rows = firsts[places[likely]]
        found[likely] = np.where((self._rows[rows] == points[likely]).all(axis=1), rows, -1)
        return found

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

    def _hashes(self, rows: Array) -> Array:
        hashes = np.empty(len(rows), dtype="u8")
        for block in blocks(*rows.shape):
            # Adding 0 merges −0 with 0. The shift brings down the bits of short numbers.
            bits = np.add(rows[block], 0.0, order="C").view("u8")
            bits ^= bits >> 32
            hashes[block] = np.einsum("ij,j->i", bits, self._factors)
        return hashes


def without_nan(rows: Array) -> Array:
    """Mark missing values by infinity, which no value is, as NaN equals nothing."""
    missing = np.isnan(rows)
    return np.where(missing, np.inf, rows) if missing.any() else rows
