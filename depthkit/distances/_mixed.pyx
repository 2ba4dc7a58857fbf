"""Gower's distances between two sets of rows, which may hold NaN."""

import numpy as np

from libc.math cimport fabs

from depthkit.dispatch cimport vectorised

cdef enum:
    LANES = 32  # Targets whose sums stay in registers.


cdef vectorised fill(
    const double[:, ::1] points, const double[:, ::1] rows, const double[:, ::1] terms,
    double* tile, double[:, ::1] out,
) noexcept nogil:
    cdef Py_ssize_t block, start, count, p, i, j
    cdef double x, value, difference, term, factor, most, missing, reach, beyond
    cdef double share = 1.0 / rows.shape[1]
    cdef double total[LANES]
    for block in range((rows.shape[0] + LANES - 1) // LANES):
        start = block * LANES
        count = min(<Py_ssize_t>LANES, rows.shape[0] - start)
        for i in range(count):
            for j in range(rows.shape[1]):
                tile[j * LANES + i] = rows[start + i, j]
        for p in range(points.shape[0]):
            for i in range(LANES):
                total[i] = 0
            for j in range(rows.shape[1]):
                x, factor, most, missing = points[p, j], terms[j, 0], terms[j, 1], terms[j, 2]
                reach, beyond = terms[j, 3], terms[j, 4]
                if x != x:
                    for i in range(LANES):
                        value = tile[j * LANES + i]
                        total[i] += missing if value == value else 0
                    continue
                for i in range(LANES):
                    difference = fabs(tile[j * LANES + i] - x)
                    term = min(difference * factor, most) + (beyond if difference > reach else 0)
                    total[i] += term if difference == difference else missing
            for i in range(count):
                out[p, start + i] = total[i] * share


def gower(const double[:, ::1] points, const double[:, ::1] rows, const double[:, ::1] terms):
    """Return the (q, m) distances. `terms` has a line for each column: see `Gower`."""
    distances = np.empty((points.shape[0], rows.shape[0]))
    cdef double[:, ::1] out = distances
    cdef double[::1] tile = np.zeros(LANES * rows.shape[1])
    with nogil:
        fill(points, rows, terms, &tile[0], out)
    return distances
