"""Deals rows into groups, and sums their values."""

import numpy as np

from libc.stdint cimport uint8_t, uint16_t

from depthkit.dispatch cimport aligned, doubles_in, doubles_out, vectorised

ctypedef fused label:
    uint8_t
    uint16_t

cdef enum:
    LANES = 16  # Columns that are summed at once.
    TABLES = 8  # Each is for eight rows. Together they fit the second cache.


def deal(const label[::1] dealt, const double[:, ::1] uniforms, label[:, ::1] labels):
    """Give the `dealt` labels to distinct random rows in each line, by Fisher and Yates."""
    cdef Py_ssize_t p, i, j, row, total = labels.shape[1]
    cdef Py_ssize_t[::1] rows = np.arange(total, dtype=np.intp)
    with nogil:
        for p in range(labels.shape[0]):
            for i in range(dealt.shape[0]):
                j = i + <Py_ssize_t>(uniforms[p, i] * (total - i))
                row = rows[j]
                rows[j] = rows[i]
                rows[i] = row
                labels[p, row] = dealt[i]


cdef vectorised tabulate(
    const double* values, Py_ssize_t stride, Py_ssize_t rows, Py_ssize_t width, double* tables
) noexcept nogil:
    """The sum of each subset of each eight rows. Rows past the end count as 0."""
    cdef Py_ssize_t row, subset, i, half
    cdef double line[LANES]
    cdef double* table
    for row in range(8 * TABLES):
        table, half = tables + row // 8 * 256 * LANES, 1 << row % 8
        for i in range(LANES):
            line[i] = values[row * stride + i] if row < rows and i < width else 0
            table[i] = 0
        for subset in range(half):
            add_lines(table + subset * LANES, line, table + (half + subset) * LANES)


cdef inline void add_lines(doubles_in first, doubles_in second, doubles_out out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        out[i] = first[i] + second[i]


cdef vectorised look_up(
    doubles_in tables, const uint8_t* bits, Py_ssize_t used, Py_ssize_t count, doubles_out sums
) noexcept nogil:
    cdef Py_ssize_t p, t, i
    cdef Py_ssize_t at[TABLES]
    for t in range(TABLES):
        at[t] = 0  # The empty subset.
    for p in range(count):
        for t in range(used):
            at[t] = (t * 256 + bits[t * count + p]) * LANES
        for i in range(LANES):
            sums[p * LANES + i] += (
                (tables[at[0] + i] + tables[at[1] + i]) + (tables[at[2] + i] + tables[at[3] + i])
            ) + ((tables[at[4] + i] + tables[at[5] + i]) + (tables[at[6] + i] + tables[at[7] + i]))


def add_by_tables(
    const double[:, ::1] values, const uint8_t[:, :, ::1] bits, Py_ssize_t first,
    double[:, :, ::1] sums,
):
    """Add eight rows at a time, by the method of the Four Russians. `first` is their first byte."""
    cdef Py_ssize_t rows = values.shape[0], columns = values.shape[1]
    cdef Py_ssize_t groups = bits.shape[0], count = bits.shape[2]
    cdef Py_ssize_t tile, start, width, step, row, g, p, i
    cdef double[::1] tables = aligned(TABLES * 256 * LANES)
    cdef double[::1] found = aligned(groups * count * LANES)
    with nogil:
        for tile in range((columns + LANES - 1) // LANES):
            start = tile * LANES
            width = min(LANES, columns - start)
            found[:] = 0
            for step in range((rows + 8 * TABLES - 1) // (8 * TABLES)):
                row = step * 8 * TABLES
                tabulate(&values[row, start], columns, rows - row, width, &tables[0])
                for g in range(groups):
                    look_up(
                        &tables[0], &bits[g, first + row // 8, 0],
                        min(TABLES, (rows - row + 7) // 8), count, &found[g * count * LANES],
                    )
            for g in range(groups):
                for p in range(count):
                    for i in range(width):
                        sums[g, p, start + i] += found[(g * count + p) * LANES + i]


cdef vectorised scatter(
    doubles_in lines, Py_ssize_t rows, const label* labels, doubles_out sums
) noexcept nogil:
    cdef Py_ssize_t row, i, at
    for row in range(rows):
        at = labels[row] * LANES
        for i in range(LANES):
            sums[at + i] += lines[row * LANES + i]


def add_by_labels(
    const double[:, ::1] values, const label[:, ::1] labels, Py_ssize_t first,
    double[:, :, ::1] sums,
):
    """Add each row to its group. `first` is the number of the first."""
    cdef Py_ssize_t tile, start, width, row, g, p, i
    cdef Py_ssize_t rows = values.shape[0], columns = values.shape[1], groups = sums.shape[0]
    cdef double[::1] lines = aligned(rows * LANES), found = aligned(groups * LANES)
    with nogil:
        for tile in range((columns + LANES - 1) // LANES):
            start = tile * LANES
            width = min(LANES, columns - start)
            for row in range(rows):
                for i in range(LANES):
                    lines[row * LANES + i] = values[row, start + i] if i < width else 0
            for p in range(labels.shape[0]):
                found[:] = 0
                scatter(&lines[0], rows, &labels[p, first], &found[0])
                for g in range(groups):
                    for i in range(width):
                        sums[g, p, start + i] += found[g * LANES + i]


def fold(const double[:, :, ::1] sums, const label[:, ::1] labels, Py_ssize_t first):
    """Sum (k, P, F) values over the columns in each group. Column 0 stands for row `first`."""
    cdef Py_ssize_t g, p, j, groups = sums.shape[0]
    result = np.zeros((sums.shape[1], groups, groups))
    cdef double[:, :, ::1] out = result
    with nogil:
        for g in range(groups):
            for j in range(sums.shape[2]):
                for p in range(sums.shape[1]):
                    out[p, g, labels[p, first + j]] += sums[g, p, j]
    return result
