"""A quick bound, in single precision, on the rows in any halfspace that touches a pivot.

Most pivots of a view in three dimensions cannot beat the best so far, and need no exact sweep.
"""

import numpy as np

from libc.math cimport fabs, fabsf
from libc.string cimport memset

from depthkit.dispatch cimport doubles_in, vectorised

# A vector this close to the pivot's line has no sure angle about it, and is always counted. So is
# one whose rounding passes the second fraction of its length. The rest are off by less than a bucket.
cdef float NEAR = 2e-3
cdef double VAGUE = 1e-4


cdef vectorised normalise(
    doubles_in values, doubles_in errors, Py_ssize_t stride, float* units, int* zeros
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double x, y, z, a, b, c, length, shrink
    cdef int found = 0
    for i in range(stride):
        x, y, z = values[i], values[stride + i], values[2 * stride + i]
        a, b, c = errors[i], errors[stride + i], errors[2 * stride + i]
        length = fabs(x) + fabs(y) + fabs(z)
        shrink = 1 / length if a + b + c + 1e-300 < VAGUE * length else 0
        units[i], units[stride + i], units[2 * stride + i] = x * shrink, y * shrink, z * shrink
        found += max(fabs(x) - a, fabs(y) - b, fabs(z) - c) <= 0
    zeros[0] = found


cdef vectorised find_buckets(
    const float* first, const float* second, const float* along, Py_ssize_t count,
    Py_ssize_t pivot, int buckets, int* places,
) noexcept nogil:
    """A half turn has `buckets`. The place after the whole turn's is for vectors with no angle."""
    cdef Py_ssize_t i
    cdef float x, y, length, rise, right = buckets / 2.0, left = buckets * 1.5
    cdef float run = first[pivot] / along[pivot], climb = second[pivot] / along[pivot]
    cdef int place
    for i in range(count):
        x, y = first[i] - run * along[i], second[i] - climb * along[i]
        length = fabsf(x) + fabsf(y)
        rise = y * right / max(length, NEAR)
        place = <int>(left - rise if x < 0 else right + rise) & (2 * buckets - 1)
        places[i] = place if length > NEAR else 2 * buckets


cdef vectorised fullest_window(const int* before, Py_ssize_t buckets, int* found) noexcept nogil:
    """A half plane meets one bucket more than a half turn has, and rounding may add another."""
    cdef Py_ssize_t k
    cdef int most = 0, total = before[2 * buckets]
    for k in range(buckets):
        most = max(
            most, before[k + buckets + 2] - before[k], total - before[k + buckets] + before[k + 2]
        )
    found[0] = most


cdef class Screen:
    """Scratch space for one thread's views."""

    def __init__(self, Quotients views):
        self.views = views
        self.buckets = 1 << min(max(round(np.log2(views.size) * 0.6 + 0.4), 2), 11)
        self.units = np.empty((3, views.stride), dtype=np.float32)
        self.places = np.empty(views.stride, dtype=np.intc)
        self.counts = np.empty(2 * self.buckets + 2, dtype=np.intc)

    cdef void load(self) noexcept nogil:
        """Take in the view that has three dimensions."""
        normalise(
            self.views.vectors(3), self.views.errors(3), self.views.stride, &self.units[0, 0],
            &self.zeros,
        )

    cdef int bound(self, Py_ssize_t pivot) noexcept nogil:
        cdef Py_ssize_t i, axis = 0, stride = self.views.stride
        for i in range(1, 3):
            axis = i if fabsf(self.units[i, pivot]) > fabsf(self.units[axis, pivot]) else axis
        if self.units[axis, pivot] == 0:
            return stride
        cdef int* places = &self.places[0]
        cdef int* counts = &self.counts[0]
        cdef int size, most = 0, total = 0, turn = 2 * self.buckets
        find_buckets(
            &self.units[(axis + 1) % 3, 0], &self.units[(axis + 2) % 3, 0], &self.units[axis, 0],
            stride, pivot, self.buckets, places,
        )
        memset(counts, 0, (turn + 1) * sizeof(int))
        for i in range(stride):
            counts[places[i]] += 1
        for i in range(turn):
            size, counts[i] = counts[i], total
            total += size
        counts[turn], counts[turn + 1] = total, total + counts[1]
        fullest_window(counts, self.buckets, &most)
        return most + stride - total - self.zeros
