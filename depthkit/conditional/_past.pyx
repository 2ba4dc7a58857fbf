"""Weighted means of a series' past, and the steps in its level."""

import numpy as np

from libc.math cimport isnan

# A column's memory: its last value, the one before, three means that forget ever more slowly,
# and the number of values so far.
cdef enum:
    MEANS = 5

PREDICTORS = MEANS
cdef double[MEANS] RATES = [1, 0, 0.5, 0.25, 0.1]


cdef inline void remember(double value, double* memory) noexcept nogil:
    cdef Py_ssize_t k
    if isnan(value):
        return
    memory[1] = memory[0] if memory[MEANS] else value
    memory[0] = value
    memory[MEANS] += 1
    for k in range(2, MEANS):
        memory[k] += (value - memory[k]) * max(RATES[k], 1 / memory[MEANS])


def recall(const double[:] values):
    """Return the (MEANS, n) means of the values before each. A missing value is passed over."""
    cdef Py_ssize_t t, k
    cdef double[MEANS + 1] memory = [0, 0, 0, 0, 0, 0]
    result = np.empty((MEANS, values.shape[0]))
    cdef double[:, ::1] means = result
    with nogil:
        for t in range(values.shape[0]):
            for k in range(MEANS):
                means[k, t] = memory[k]
            remember(values[t], memory)
    return result


def forecast(const double[:, :] values, const double[:, ::1] weights, double[:, ::1] memory):
    """Return the weighted sum of those means, and the last value, for each cell: (2, n, d)."""
    cdef Py_ssize_t t, j, k
    result = np.zeros((2, values.shape[0], values.shape[1]))
    cdef double[:, :, ::1] out = result
    with nogil:
        for t in range(values.shape[0]):
            for j in range(values.shape[1]):
                for k in range(MEANS):
                    out[0, t, j] += weights[j, k] * memory[j, k]
                out[1, t, j] = memory[j, 0]
                remember(values[t, j], &memory[j, 0])
    return result


def prune(const double[::1] sums, Py_ssize_t[::1] edges, double least):
    """Move each inner edge to the best place between its neighbours, or drop it if it gains less.

    `sums` are the series' cumulative sums, from 0 on. Return the number of edges that are left,
    and the least gain among them.
    """
    cdef Py_ssize_t count = edges.shape[0], before = 0, kept, k, t, start, stop
    cdef double best, gain, mean, weakest = 0
    cdef bint dropped
    with nogil:
        while count != before:
            before, kept, dropped, weakest = count, 1, False, 1e300
            for k in range(1, count - 1):
                start, stop, best = edges[kept - 1], edges[k + 1], -1
                mean = (sums[stop] - sums[start]) / (stop - start)
                for t in range(start + 1, stop):
                    gain = sums[t] - sums[start] - mean * (t - start)
                    gain = gain * gain * (stop - start) / (<double>(t - start) * (stop - t))
                    if gain > best:
                        best, edges[kept] = gain, t
                # No two in a row are dropped, so that a pass takes linear time.
                dropped = best < least and not dropped
                if not dropped:
                    kept, weakest = kept + 1, min(weakest, best)
            edges[kept] = edges[count - 1]
            count = kept + 1
    return count, weakest
