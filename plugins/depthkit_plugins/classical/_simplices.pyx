"""Tests simplices one by one, flat ones included, for whether they hold a query."""

import numpy as np

from libc.math cimport copysign, fabs
from libc.stdint cimport int64_t, uint64_t

from depthkit_plugins._shared.geometry.quotients cimport Quotients, damping_for, joined

cdef enum:
    SIEVES = 16  # Hyperplanes through the query. A simplex wholly on one side of any is out.


cdef class Tester:
    """Looks for weights ≥ 0 with a sum of 1 under which the vertices balance at the query."""

    cdef Quotients views
    cdef Py_ssize_t corners
    cdef double[:, ::1] table, slack, sieves, heights
    cdef Py_ssize_t[::1] basis
    cdef uint64_t[::1] sides

    def __init__(self, frame, Py_ssize_t corners):
        self.views, self.corners = Quotients(frame, False), corners
        rank = self.views.rank
        self.table, self.slack = np.empty((2, rank + 1, corners + 1))
        self.basis = np.empty(rank + 1, dtype=np.intp)
        self.sieves = np.random.default_rng(0).standard_normal((SIEVES, rank))
        self.heights = np.empty((2, self.views.stride))
        self.sides = np.empty(self.views.size, dtype=np.uint64)

    cdef void centre_on(self, const double* point) noexcept nogil:
        cdef Py_ssize_t i, j, k, rank = self.views.rank
        cdef const double* values = self.views.vectors(rank)
        self.views.centre_on(point)
        for j in range(rank):  # The first sieve faces the bulk of the rows.
            self.sieves[0, j] = 0
            for i in range(self.views.size):
                self.sieves[0, j] += copysign(1, values[j * self.views.stride + i])
        self.sides[:] = 0
        for k in range(SIEVES):
            self.views.onto(rank, &self.sieves[k, 0], &self.heights[0, 0], &self.heights[1, 0])
            for i in range(self.views.size):
                self.sides[i] = (
                    4 * self.sides[i]
                    + 2 * (self.heights[0, i] > self.heights[1, i])
                    + (self.heights[0, i] < -self.heights[1, i])
                )

    cdef inline bint holds(self, const Py_ssize_t* vertices) noexcept nogil:
        cdef Py_ssize_t c
        cdef uint64_t shared = self.sides[vertices[0]]
        for c in range(1, self.corners):
            shared &= self.sides[vertices[c]]
        if shared:
            return False
        for c in range(self.corners):
            if not self.sides[vertices[c]] and self.views.is_zero(self.views.rank, vertices[c]):
                return True
        return self.solve(vertices) and self.make_feasible()

    cdef bint solve(self, const Py_ssize_t* vertices) noexcept nogil:
        """Reduce the equations, and return whether any weights at all satisfy them."""
        cdef Py_ssize_t r, c, best = -1, rank = self.views.rank, last = self.corners
        for r in range(rank):
            for c in range(last):
                self.table[r, c] = self.views.vectors(rank)[r * self.views.stride + vertices[c]]
                self.slack[r, c] = self.views.errors(rank)[r * self.views.stride + vertices[c]]
            self.table[r, last] = self.slack[r, last] = 0
        for c in range(last + 1):
            self.table[rank, c], self.slack[rank, c] = 1, 0
        for r in range(rank + 1):
            best = -1
            for c in range(last):
                if fabs(self.table[r, c]) > self.slack[r, c] and (
                    best < 0 or fabs(self.table[r, c]) > fabs(self.table[r, best])
                ):
                    best = c
            self.basis[r] = best
            if best >= 0:
                self.pivot(r, best)
        return best >= 0

    cdef bint make_feasible(self) noexcept nogil:
        """Pivot negative weights away by the least-index rule, which cannot cycle."""
        cdef Py_ssize_t r, c, row, last = self.corners
        for _ in range(last * last):
            row = -1
            for r in range(self.views.rank + 1):
                if self.basis[r] >= 0 and self.table[r, last] < -self.slack[r, last] and (
                    row < 0 or self.basis[r] < self.basis[row]
                ):
                    row = r
            if row < 0:
                return True
            for c in range(last):
                if self.table[row, c] < -self.slack[row, c]:
                    self.pivot(row, c)
                    break
            else:
                return False
        return False

    cdef void pivot(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t r, c
        cdef double* top = &self.table[row, 0]
        cdef double* top_slack = &self.slack[row, 0]
        cdef double factor = 1 / top[column], error = top_slack[column]
        cdef double passed, damping = damping_for(self.views.rank)
        for c in range(self.corners + 1):
            top[c] *= factor
            top_slack[c] = joined(top_slack[c], fabs(top[c]) * error, damping) * fabs(factor)
        top[column], top_slack[column] = 1, 0
        for r in range(self.views.rank + 1):
            if r != row:
                factor, error = self.table[r, column], self.slack[r, column]
                for c in range(self.corners + 1):
                    self.table[r, c] -= factor * top[c]
                    passed = joined(fabs(factor) * top_slack[c], error * fabs(top[c]), damping)
                    self.slack[r, c] = joined(self.slack[r, c], passed, damping)
                self.slack[r, column] = 0
        self.basis[row] = column


def count_holding(frame, const double[:, ::1] points, const Py_ssize_t[:, ::1] simplices):
    """How many of the simplices, given by row numbers, hold each placed point."""
    cdef Tester tester = Tester(frame, simplices.shape[1])
    cdef int64_t[::1] counts = np.zeros(points.shape[0], dtype=np.int64)
    cdef Py_ssize_t p, s, work = simplices.shape[1] ** 3
    with nogil:
        for p in range(points.shape[0]):
            tester.centre_on(&points[p, 0])
            for s in range(simplices.shape[0]):
                counts[p] += tester.holds(&simplices[s, 0])
                if s % 64 == 0:
                    tester.views.spend(64 * work)
    return np.asarray(counts)


def subsets(Py_ssize_t size, Py_ssize_t corners, Py_ssize_t most):
    """Yield every subset of `corners` row numbers, in blocks of at most `most`."""
    cdef Py_ssize_t[::1] current = np.arange(corners, dtype=np.intp)
    cdef Py_ssize_t[:, ::1] block
    cdef Py_ssize_t count, c, moved = 0
    while moved >= 0:
        block, count = np.empty((most, corners), dtype=np.intp), 0
        while moved >= 0 and count < most:
            for c in range(corners):
                block[count, c] = current[c]
            count += 1
            moved = corners - 1
            while moved >= 0 and current[moved] == size - corners + moved:
                moved -= 1
            for c in range(corners - 1, moved - 1 if moved >= 0 else corners, -1):
                current[c] = current[moved] + 1 + c - moved
        yield np.asarray(block)[:count]
