"""Ranks the values of each column among themselves, from one plain sort and with no search.

A value's row number goes in its last bits, so that the sort says where it went.
"""

import numpy as np

from libc.math cimport NAN, fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from depthkit.dispatch cimport vectorised

# A finite value above any that the data may hold. A sort would not keep the bits of a NaN.
cdef double MISSING = 1e305

cdef enum:
    TILE = 64


cdef vectorised pack(
    const double* rows, const Py_ssize_t* strides, Py_ssize_t size, Py_ssize_t count,
    uint64_t mask, uint64_t* lines,
) noexcept nogil:
    """Transpose a few rows at a time, which stay in the cache until all their columns are done."""
    cdef Py_ssize_t i, k, tile, down = strides[0] // 8, across = strides[1] // 8
    cdef uint64_t word = 0
    cdef double value
    for tile in range((size + TILE - 1) // TILE):
        for k in range(count):
            for i in range(tile * TILE, min(tile * TILE + TILE, size)):
                value = rows[i * down + k * across]
                value = value if value == value else MISSING
                memcpy(&word, &value, 8)
                lines[k * size + i] = word & ~mask | i


cdef vectorised count_close(
    const double* ordered, Py_ssize_t size, double unit, double floor, Py_ssize_t* close
) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(1, size):
        count += ordered[i] - ordered[i - 1] <= unit * (fabs(ordered[i]) + floor)
    close[0] = count


cdef void count_sides(
    const double* ordered, const Py_ssize_t* order, Py_ssize_t size, double unit, double* below,
    double* above,
) noexcept nogil:
    cdef Py_ssize_t i, first = 0, past = 0, total = size
    while total and ordered[total - 1] != ordered[total - 1]:
        total -= 1
        below[order[total]] = above[order[total]] = NAN
    cdef double slack, floor = max(fabs(ordered[total // 4]), fabs(ordered[3 * total // 4]))
    for i in range(total):
        slack = unit * max(fabs(ordered[i]), floor)
        while ordered[first] < ordered[i] - slack:
            first += 1
        while past < total and ordered[past] <= ordered[i] + slack:
            past += 1
        below[order[i]], above[order[i]] = first, total - past


def place(const double[:, :] columns, double unit, const double[::1] table):
    """Return two (T, m) arrays for (m, T) values, and whether each line has ties or NaN.

    Such a line has the numbers of values below and above each, beyond `unit` times its size. Any
    other has, in the first array alone, the entry of `table` at each value's rank.
    """
    cdef Py_ssize_t k, i, close = 0, size = columns.shape[0], count = columns.shape[1]
    cdef uint64_t mask = (1 << int(size).bit_length()) - 1
    cdef double floor
    packed, result, tied = np.empty((count, size)), np.empty((2, count, size)), np.zeros(count, bool)
    cdef uint64_t[:, ::1] bits = packed.view(np.uint64)
    cdef double[:, :, ::1] out = result
    cdef double[::1] ordered = np.empty(size)
    cdef Py_ssize_t[::1] order = np.empty(size, np.intp)
    cdef const double* line
    with nogil:
        pack(&columns[0, 0], columns.strides, size, count, mask, &bits[0, 0])
    packed.sort()
    for k in range(count):
        with nogil:
            line = <double*>&bits[k, 0]
            floor = max(fabs(line[size // 4]), fabs(line[3 * size // 4]))
            count_close(line, size, unit + 5e-16 * mask, floor + 1e-300, &close)
            if not close and line[size - 1] < MISSING / 2:
                for i in range(size):
                    out[0, k, bits[k, i] & mask] = table[i]
                continue
            close = 0
            for i in range(size):
                order[i] = bits[k, i] & mask
                ordered[i] = columns[order[i], k]
                close += i > 0 and ordered[i] < ordered[i - 1]
        if close:  # Some values differ only in those last bits.
            mended = np.argsort(ordered, kind="stable")
            order, ordered = np.take(order, mended), np.take(ordered, mended)
        tied[k] = True
        count_sides(&ordered[0], &order[0], size, unit, &out[0, k, 0], &out[1, k, 0])
    return result[0], result[1], tied
