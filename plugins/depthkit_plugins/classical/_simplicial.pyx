"""Counts the subsets of rows that an open halfspace through the query holds: those that miss it.

The normals of such halfspaces form an open convex cone, so a subset's Euler characteristic is 1
if it has any and 0 if not. Summed over all subsets, that splits by pivots down to planar sweeps,
and ties need no case of their own. `docs/ties.md` derives it.
"""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int64_t, uint64_t

from depthkit.dispatch cimport vectorised
from depthkit_plugins._shared.geometry.quotients cimport Quotients
from depthkit_plugins._shared.geometry.sweep cimport Sweep, arc_t, fold


cdef vectorised fold_rows(
    const arc_t* arcs, const unsigned char* closed, Py_ssize_t count, uint64_t* folded,
    uint64_t* closed_count,
) noexcept nogil:
    """A closed vector counts except where its opposite would, so it turns and weighs -1."""
    cdef Py_ssize_t i
    cdef uint64_t is_closed, total = 0
    for i in range(count):
        is_closed = closed[i]
        total += is_closed
        folded[i] = fold(arcs[i]) ^ (3 * is_closed)
    closed_count[0] = total


cdef class Counter:
    cdef Quotients views
    cdef Sweep sweep
    cdef const uint64_t[:, ::1] wrapped_table
    cdef const double[:, ::1] rough_table
    cdef bint needs_rough
    cdef uint64_t wrapped
    cdef double rough
    # For each dimension: whether a row counts when it is on the boundary, and its height.
    cdef unsigned char[:, ::1] closed
    cdef double[:, ::1] heights
    cdef double[::1] direction, jitter

    def __init__(self, frame, wrapped_table, rough_table):
        self.views = Quotients(frame)
        self.sweep = Sweep(self.views.stride)
        self.wrapped_table, self.needs_rough = wrapped_table, rough_table is not None
        if self.needs_rough:
            self.rough_table = rough_table
        rank = self.views.rank
        self.closed = np.zeros((rank + 1, self.views.stride), dtype=np.uint8)
        if rank > 2:
            self.heights = np.empty((rank + 1, self.views.stride))
            self.direction = np.empty(rank)
            self.jitter = 1.5 + np.sin(np.arange(1.0, self.views.size + 1)) / 2

    cdef inline void add(self, Py_ssize_t pivots, Py_ssize_t rows, int64_t sign) noexcept nogil:
        """Add the ways to complete a subset, which has this many pivots, from this many rows."""
        self.wrapped += sign * self.wrapped_table[pivots, rows]
        if self.needs_rough:
            self.rough += sign * self.rough_table[pivots, rows]

    cdef void count_plane(self, int64_t sign) noexcept nogil:
        cdef Py_ssize_t i, count, end = self.views.size, pivots = self.views.rank - 2
        cdef const unsigned char* closed = &self.closed[2, 0]
        cdef const arc_t* arcs = self.sweep.arcs
        cdef uint64_t* folded = self.sweep.folded
        cdef const int64_t* ahead = self.sweep.ahead
        cdef uint64_t is_closed, total = 0, always = 0
        cdef Py_ssize_t zeros = self.sweep.find_arcs(
            self.views.vectors(2), self.views.errors(2), self.views.stride
        )
        fold_rows(arcs, closed, end, folded, &always)
        # The last rows take the places of the zero vectors.
        count, i = self.views.stride - zeros, end
        while end > count:
            i -= 1
            if not arcs[i]:
                end -= 1
                folded[i] = folded[end]
        self.sweep.count_ahead(count, 1, -1)
        self.add(pivots, always, sign)
        cdef const uint64_t* table = &self.wrapped_table[pivots + 1, 0] + always
        for i in range(0 if always else count):
            total += table[ahead[i]]
        for i in range(count if always else 0):
            is_closed = (folded[i] >> 1) & 1
            total += (table[ahead[i] - <int64_t>is_closed] ^ -is_closed) + is_closed
        self.wrapped += sign * total
        for i in range(count if self.needs_rough else 0):
            is_closed = (folded[i] >> 1) & 1
            self.rough += (-sign if is_closed else sign) * (
                self.rough_table[pivots + 1, always + ahead[i] - is_closed]
            )

    cdef void measure_heights(self, Py_ssize_t dimension) noexcept nogil:
        """Any direction in general position would do. This one leaves few pivots to visit."""
        cdef Py_ssize_t i, j, stride = self.views.stride
        cdef const double* values = self.views.vectors(dimension)
        cdef double weight
        self.direction[:] = 0
        for i in range(self.views.size):
            if not self.views.is_zero(dimension, i):
                weight = 0
                for j in range(dimension):
                    weight += fabs(values[j * stride + i])
                weight = (-1 if self.closed[dimension, i] else 1) * self.jitter[i] / weight
                for j in range(dimension):
                    self.direction[j] += weight * values[j * stride + i]
        self.views.onto(
            dimension, &self.direction[0], &self.heights[dimension, 0], &self.heights[0, 0]
        )
        for i in range(self.views.size):
            if self.views.is_zero(dimension, i):
                self.heights[dimension, i] = 0
            elif self.heights[dimension, i] == 0:
                self.heights[dimension, i] = 1

    cdef int count(self, Py_ssize_t dimension, int64_t sign) except -1 nogil:
        self.views.spend(4 * self.views.stride)
        if dimension == 2:
            self.count_plane(sign)
            return 0
        self.measure_heights(dimension)
        cdef Py_ssize_t i, pivot, rows = 0, size = self.views.size
        cdef const double* heights = &self.heights[dimension, 0]
        cdef const unsigned char* closed = &self.closed[dimension, 0]
        cdef unsigned char* next_closed = &self.closed[dimension - 1, 0]
        for i in range(size):
            next_closed[i] = (heights[i] < 0) | ((heights[i] == 0) & closed[i])
            rows += (heights[i] > 0) | ((heights[i] == 0) & closed[i])
        self.add(self.views.rank - dimension, rows, sign)
        for pivot in range(size):
            if next_closed[pivot] != closed[pivot]:
                next_closed[pivot] = False
                self.views.project(dimension, pivot)
                self.count(dimension - 1, -sign if closed[pivot] else sign)
                next_closed[pivot] = closed[pivot]
        return 0


def count_missing(frame, const double[:, ::1] points, wrapped_table, rough_table):
    """How many subsets miss each placed point: modulo 2**64, and roughly if a table is given.

    Row j of a table holds C(n, k - j) for every n, where k is the size of a subset.
    """
    cdef Counter counter = Counter(frame, wrapped_table, rough_table)
    cdef uint64_t[::1] wrapped = np.empty(points.shape[0], dtype=np.uint64)
    cdef double[::1] rough = np.empty(points.shape[0])
    cdef Py_ssize_t p
    with nogil:
        for p in range(points.shape[0]):
            counter.wrapped, counter.rough = 0, 0
            counter.views.centre_on(&points[p, 0])
            counter.count(counter.views.rank, 1)
            wrapped[p], rough[p] = counter.wrapped, counter.rough
    return np.asarray(wrapped), np.asarray(rough)
