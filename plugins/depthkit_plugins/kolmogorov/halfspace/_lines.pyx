"""Finds the lines through rows that may bound a Tukey region in the plane."""

import numpy as np

from libc.stdint cimport int64_t, uint64_t

from depthkit_plugins._shared.geometry.quotients cimport Quotients
from depthkit_plugins._shared.geometry.sweep cimport Sweep, fold


cdef class Finder:
    cdef Quotients views
    cdef Sweep sweep
    cdef int64_t count
    cdef Py_ssize_t found
    cdef Py_ssize_t[:, ::1] pairs
    cdef const int64_t[::1] weights
    cdef int64_t[::1] own
    cdef bint weighted

    def __init__(self, frame, int64_t count, weights):
        self.views, self.count, self.weighted = Quotients(frame), count, weights is not None
        self.weights = weights if self.weighted else np.ones(self.views.size, dtype=np.int64)
        self.own = np.ones(self.views.size, dtype=np.int64)
        self.sweep = Sweep(self.views.stride)
        self.pairs = np.empty((1024, 2), dtype=np.intp)

    cdef int turn_about(self, Py_ssize_t first) except -1 nogil:
        """Keep each row with fewer than `count` rows on one side, and more on or past it."""
        cdef Py_ssize_t i, row, moving = 0, size = self.views.size
        cdef uint64_t previous = 0
        cdef int64_t ahead, behind, least, total = 0, apart = 0
        self.views.spend(8 * size)
        self.sweep.find_arcs(self.views.vectors(2), self.views.errors(2), self.views.stride)
        for i in range(size):
            self.sweep.folded[moving] = fold(self.sweep.arcs[i])
            self.own[moving] = self.weights[i]
            moving += self.sweep.arcs[i] != 0
            total += self.weights[i]
            apart += self.weights[i] if self.sweep.arcs[i] else 0
        if self.weighted:
            self.sweep.weigh_ahead(moving, &self.own[0])
        else:
            self.sweep.count_ahead(moving, 1, 1)
        for i in range(moving):
            least = self.count - self.own[i] - (total - apart)
            ahead = self.sweep.ahead[i]
            behind = apart - self.own[i] - ahead
            if self.sweep.folded[i] != previous and (
                least <= ahead < self.count or least <= behind < self.count
            ):
                previous, row = self.sweep.folded[i], 0
                while fold(self.sweep.arcs[row]) != previous:
                    row += 1
                self.keep(first, row)
        return 0

    cdef int keep(self, Py_ssize_t first, Py_ssize_t second) except -1 nogil:
        if self.found == self.pairs.shape[0]:
            with gil:
                self.pairs = np.concatenate([self.pairs, self.pairs])
        self.pairs[self.found, 0], self.pairs[self.found, 1] = first, second
        self.found += 1
        return 0


def through(frame, const Py_ssize_t[::1] pivots, int64_t count, weights=None):
    """The row numbers that span each such line through one of the pivots."""
    cdef Finder finder = Finder(frame, count, weights)
    cdef const double[:, ::1] rows = np.ascontiguousarray(frame.columns.T)
    cdef Py_ssize_t p, first
    with nogil:
        for p in range(pivots.shape[0]):
            first = pivots[p]
            finder.views.centre_on(&rows[first, 0])
            finder.turn_about(first)
    return np.asarray(finder.pairs)[: finder.found]
