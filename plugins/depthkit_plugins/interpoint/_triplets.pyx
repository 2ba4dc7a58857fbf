"""Compares the three sides of every triangle that a query makes with two rows."""

import numpy as np

from libc.stdint cimport int64_t

from depthkit.dispatch cimport vectorised

cdef enum:
    QUERIES = 64  # As many as stay in the second cache beside a tile.


cdef vectorised count_tile(
    const double[:, ::1] pairs, const double[:, :] to_rows, const double[:, :] to_columns,
    bint adds, int64_t* counts,
) noexcept nogil:
    cdef Py_ssize_t p, j, k, block, width = pairs.shape[1], whole = pairs.shape[0] // 4
    cdef const double* row
    cdef const double* sides
    cdef double side, a, b, c, d
    cdef int64_t first, second, third, fourth
    # Four rows at a time share each load, and stay in the first cache for all the queries.
    for block in range(whole):
        j = 4 * block
        row = &pairs[j, 0]
        for p in range(to_rows.shape[0]):
            sides = &to_columns[p, 0]
            a, b, c, d = to_rows[p, j], to_rows[p, j + 1], to_rows[p, j + 2], to_rows[p, j + 3]
            first = second = third = fourth = 0
            for k in range(width if adds else 0):
                side = sides[k]
                first += row[k] > side + a
                second += row[width + k] > side + b
                third += row[2 * width + k] > side + c
                fourth += row[3 * width + k] > side + d
            for k in range(0 if adds else width):
                side = sides[k]
                first += row[k] > max(side, a)
                second += row[width + k] > max(side, b)
                third += row[2 * width + k] > max(side, c)
                fourth += row[3 * width + k] > max(side, d)
            counts[p] += first + second + third + fourth
    for j in range(4 * whole, pairs.shape[0]):
        row = &pairs[j, 0]
        for p in range(to_rows.shape[0]):
            sides, a, first = &to_columns[p, 0], to_rows[p, j], 0
            for k in range(width):
                first += row[k] > (sides[k] + a if adds else max(sides[k], a))
            counts[p] += first


def count_greatest(
    const double[:, ::1] pairs, const double[:, :] to_rows, const double[:, :] to_columns,
    bint adds=False,
):
    """For each query, count the pairs whose value is above the query's values at both their ends.

    With `adds`, it must be above their sum. Each row of `to_columns` must be contiguous.
    """
    cdef int64_t[::1] counts = np.zeros(to_rows.shape[0], dtype=np.int64)
    cdef Py_ssize_t block, start, stop
    with nogil:
        for block in range((to_rows.shape[0] + QUERIES - 1) // QUERIES):
            start, stop = block * QUERIES, min((block + 1) * QUERIES, to_rows.shape[0])
            count_tile(pairs, to_rows[start:stop], to_columns[start:stop], adds, &counts[start])
    return np.asarray(counts)


def count_shortest_on_line(
    const double[::1] ordered,
    const double[::1] errors,
    const double[::1] points,
    const double[::1] point_errors,
    const Py_ssize_t[::1] starts,
):
    """Count the ordered pairs, from `starts` up, that are nearer to each other than to the point."""
    cdef int64_t[::1] counts = np.zeros(points.shape[0], dtype=np.int64)
    cdef Py_ssize_t p, near, far, size = ordered.shape[0]
    cdef double reach
    with nogil:
        for p in range(points.shape[0]):
            far = starts[p]
            for near in range(starts[p], size):
                reach = ordered[near] - points[p] - point_errors[p] - 2 * errors[near]
                far = max(far, near + 1)
                while far < size and ordered[far] - ordered[near] + errors[far] < reach:
                    far += 1
                counts[p] += 2 * (far - near) - 1
    return np.asarray(counts)
