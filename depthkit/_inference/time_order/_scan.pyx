"""The largest difference between a stretch of a series and the rest, for many orders of its rows."""

import numpy as np

from libc.stdint cimport int32_t
from libc.string cimport memset

from depthkit.dispatch cimport vectorised


cdef vectorised accumulate(
    const float* units, Py_ssize_t width, const int32_t* order, const Py_ssize_t* edges,
    Py_ssize_t blocks, float* total, float* sums,
) noexcept nogil:
    """The (width, blocks + 1) sums of the units before each edge."""
    cdef Py_ssize_t block, t, f
    cdef const float* unit
    memset(total, 0, width * sizeof(float))
    for block in range(blocks):
        for t in range(edges[block], edges[block + 1]):
            unit = units + order[t] * width
            for f in range(width):
                total[f] += unit[f]
        for f in range(width):
            sums[f * (blocks + 1) + block + 1] = total[f]


cdef vectorised add_squares(
    const float* sums, Py_ssize_t blocks, const Py_ssize_t* lengths, Py_ssize_t count, bint largest,
    float* squares,
) noexcept nogil:
    """One feature's squared sum before each edge, and then in each window of each length."""
    cdef Py_ssize_t k, t
    cdef float square
    cdef const float* later
    for k in range(count):
        later = sums + lengths[k]
        if largest:
            for t in range(blocks + 1 - lengths[k]):
                square = later[t] - sums[t] if k else later[t]
                square *= square
                squares[t] = square if square > squares[t] else squares[t]
        else:
            for t in range(blocks + 1 - lengths[k]):
                square = later[t] - sums[t] if k else later[t]
                squares[t] += square * square
        squares += blocks + 1


cdef vectorised weigh(
    const float* squares, const float* factors, Py_ssize_t size, float* best
) noexcept nogil:
    cdef Py_ssize_t t
    cdef float value
    for t in range(size):
        value = squares[t] * factors[t]
        best[t] = value if value > best[t] else best[t]


cdef inline float greatest(const float* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t t
    cdef float found = 0
    for t in range(size):
        found = values[t] if values[t] > found else found
    return found


def scan(
    const float[:, ::1] units, const Py_ssize_t[::1] starts, const unsigned char[::1] largest,
    const int32_t[:, ::1] orders, const Py_ssize_t[::1] edges, const Py_ssize_t[::1] lengths,
    const float[:, ::1] factors,
):
    """Return each term's greatest weighted square over the splits and over the windows: (2, T, P).

    The features of `units` sum to 0, and those of term k begin at `starts[k]`. Blocks of units end
    at the `edges`. The first of the `lengths` is 0, and stands for the splits.
    """
    cdef Py_ssize_t p, term, f, k, blocks = edges.shape[0] - 1, size = edges.shape[0]
    result = np.zeros((2, largest.shape[0], orders.shape[0]))
    cdef double[:, :, ::1] out = result
    cdef float[::1] total = np.empty(units.shape[1], np.float32)
    cdef float[:, ::1] sums = np.zeros((units.shape[1], size), np.float32)
    cdef float[:, ::1] squares = np.empty((lengths.shape[0], size), np.float32)
    cdef float[:, ::1] best = np.empty((2, size), np.float32)
    with nogil:
        for p in range(orders.shape[0]):
            accumulate(
                &units[0, 0], units.shape[1], &orders[p, 0], &edges[0], blocks, &total[0],
                &sums[0, 0],
            )
            for term in range(largest.shape[0]):
                memset(&squares[0, 0], 0, lengths.shape[0] * size * sizeof(float))
                memset(&best[0, 0], 0, 2 * size * sizeof(float))
                for f in range(starts[term], starts[term + 1]):
                    add_squares(
                        &sums[f, 0], blocks, &lengths[0], lengths.shape[0], largest[term],
                        &squares[0, 0],
                    )
                for k in range(lengths.shape[0]):
                    weigh(&squares[k, 0], &factors[k, 0], size, &best[min(k, 1), 0])
                for k in range(2):
                    out[k, term, p] = greatest(&best[k, 0], size)
    return result
