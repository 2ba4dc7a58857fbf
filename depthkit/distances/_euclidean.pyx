"""Squared Euclidean distances between two sets of rows, by differences so that ties survive."""

import numpy as np

from libc.math cimport fabs, frexp, sqrt
from libc.stdint cimport int64_t

from depthkit.dispatch cimport doubles_in, doubles_out, vectorised

cdef enum:
    LANES = 32  # Targets whose sums stay in registers.

# Points past this limit are too far for rounding to tell apart, and their bounds would overflow.
cdef double FAR = 1e150


cdef inline double scaled(double value, double scale) noexcept nogil:
    """Finite, so that the difference between two far points is never NaN."""
    return min(max(value * scale, -1e300), 1e300)


cdef inline void transpose(
    const double[:, ::1] rows, Py_ssize_t start, Py_ssize_t count, double scale, double* out
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(count):
        for j in range(rows.shape[1]):
            out[j * LANES + i] = scaled(rows[start + i, j], scale)


cdef inline void store(doubles_in lanes, Py_ssize_t count, doubles_out out) noexcept nogil:
    cdef Py_ssize_t i
    if count == LANES:
        for i in range(LANES):
            out[i] = lanes[i]
    else:
        for i in range(count):
            out[i] = lanes[i]


cdef vectorised fill_squares(
    const double[:, ::1] points, const double[:, ::1] rows, double scale, double factor,
    double* tile, double[:, ::1] out,
) noexcept nogil:
    cdef Py_ssize_t block, start, count, p, i, j
    cdef double x, difference
    cdef double total[LANES]
    for block in range((rows.shape[0] + LANES - 1) // LANES):
        start = block * LANES
        count = min(<Py_ssize_t>LANES, rows.shape[0] - start)
        transpose(rows, start, count, scale, tile)
        for p in range(points.shape[0]):
            for i in range(LANES):
                total[i] = 0
            for j in range(rows.shape[1]):
                x = scaled(points[p, j], scale)
                for i in range(LANES):
                    difference = tile[j * LANES + i] - x
                    total[i] += difference * difference
            for i in range(LANES):
                total[i] *= factor
            store(total, count, &out[p, start])


cdef vectorised fill_bounds(
    const double[:, ::1] points, const double[:, ::1] rows, double scale, doubles_in units,
    doubles_in floors, double* tile, double[:, ::1] low, double[:, ::1] high,
) noexcept nogil:
    cdef Py_ssize_t block, start, count, p, i, j
    cdef double* errors = tile + LANES * rows.shape[1]
    cdef double x, error, difference, total_of_lane
    cdef double total[LANES]
    cdef double slack[LANES]
    for block in range((rows.shape[0] + LANES - 1) // LANES):
        start = block * LANES
        count = min(<Py_ssize_t>LANES, rows.shape[0] - start)
        transpose(rows, start, count, scale, tile)
        for j in range(rows.shape[1]):
            for i in range(LANES):
                tile[j * LANES + i] = x = min(max(tile[j * LANES + i], -FAR), FAR)
                errors[j * LANES + i] = units[j] * max(fabs(x), floors[j])
        for p in range(points.shape[0]):
            for i in range(LANES):
                total[i] = slack[i] = 0
            for j in range(rows.shape[1]):
                x = min(max(points[p, j] * scale, -FAR), FAR)
                error = units[j] * max(fabs(x), floors[j])
                for i in range(LANES):
                    difference = fabs(tile[j * LANES + i] - x)
                    total[i] += difference * difference
                    slack[i] += difference * (errors[j * LANES + i] + error)
            for i in range(LANES):
                total_of_lane = total[i]
                total[i] = total_of_lane - 2 * slack[i]
                slack[i] = total_of_lane + 2 * slack[i]
            store(total, count, &low[p, start])
            store(slack, count, &high[p, start])


cdef vectorised count_below(
    doubles_in values, Py_ssize_t count, double limit, int64_t* found
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t total = 0
    for i in range(count):
        total += values[i] < limit
    found[0] = total


cdef vectorised take_roots(doubles_out values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = sqrt(values[i])


def roots(values):
    """Take square roots in place. NumPy's own loop does not use wide vectors."""
    if not (values.size and values.flags.c_contiguous):
        return np.sqrt(values, out=values)
    cdef double[::1] flat = values.reshape(-1)
    with nogil:
        take_roots(&flat[0], flat.shape[0])
    return values


def mend(
    double[:, ::1] rough, const double[::1] limits, const double[:, ::1] points,
    const double[:, ::1] rows, double scale,
):
    """Compute again each square below its point's limit. Give up, with False, if they are many."""
    cdef Py_ssize_t p, block, i, j, count = rows.shape[0]
    cdef int64_t found = 0, spare = points.shape[0] * count // 32
    cdef double difference, total
    with nogil:
        for p in range(points.shape[0]):
            count_below(&rough[p, 0], count, limits[p], &found)
            spare -= found
            if spare < 0:
                break
            for block in range((count + 63) // 64 if found else 0):
                count_below(&rough[p, 64 * block], min(64, count - 64 * block), limits[p], &found)
                for i in range(64 * block, min(64 * block + 64, count) if found else 0):
                    if rough[p, i] < limits[p]:
                        total = 0
                        for j in range(rows.shape[1]):
                            difference = (points[p, j] - rows[i, j]) * scale
                            total += difference * difference
                        rough[p, i] = total
    return spare >= 0


def squares(const double[:, ::1] points, const double[:, ::1] rows, double scale):
    """Squared distances, after all coordinates are multiplied by `scale`."""
    result = np.empty((points.shape[0], rows.shape[0]))
    cdef double[:, ::1] out = result
    cdef double[::1] tile = np.zeros(LANES * rows.shape[1])
    cdef int exponent = 0
    # Only a power of two is applied before the differences, as it rounds nothing.
    cdef double rest = frexp(scale, &exponent)
    with nogil:
        fill_squares(points, rows, scale / rest, rest * rest, &tile[0], out)
    return result


def square_bounds(
    const double[:, ::1] points, const double[:, ::1] rows, double scale,
    const double[::1] units, const double[::1] floors,
):
    """The least and the greatest squared distances that rounding allows, to first order.

    `scale` is a power of two. `units` and `floors` are each column's `Rounding`, after scaling.
    """
    result = np.empty((2, points.shape[0], rows.shape[0]))
    cdef double[:, ::1] low = result[0], high = result[1]
    cdef double[::1] tile = np.zeros(2 * LANES * rows.shape[1])
    with nogil:
        fill_bounds(points, rows, scale, &units[0], &floors[0], &tile[0], low, high)
    return result[0], result[1]
