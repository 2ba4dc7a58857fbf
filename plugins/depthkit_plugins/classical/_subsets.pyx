"""The scores of every row among many subsets of the rows."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint8_t

from depthkit.dispatch cimport doubles_in, doubles_out, vectorised


cdef inline double middle(const double* ordered, Py_ssize_t count) noexcept nogil:
    return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2


cdef inline double deviation(
    const double* ordered, Py_ssize_t count, double centre, Py_ssize_t rank
) noexcept nogil:
    """That at a rank, from 0. The nearest values are a run, whose start is found by bisection."""
    cdef Py_ssize_t start = 0, left = count - rank - 1, half
    cdef bint is_late
    while left:
        half = left // 2
        is_late = centre - ordered[start + half] > ordered[start + half + rank + 1] - centre
        start += is_late * (half + 1)
        left = left - half - 1 if is_late else half
    return max(centre - ordered[start], ordered[start + rank] - centre)


cdef vectorised raise_to(
    doubles_in heights, Py_ssize_t size, double centre, double low, double high, double slack,
    doubles_out worst,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double excess, far
    # Where most rows tie, the spread is 0: only a point that ties with them is not far out.
    cdef double down = -1 / low if low > slack else -INFINITY
    cdef double up = 1 / high if high > slack else INFINITY
    for i in range(size):
        excess = heights[i] - centre
        far = excess * up if excess > slack else (excess * down if excess < -slack else 0)
        worst[i] = far if far > worst[i] else worst[i]


def outlyingness(
    const double[:, ::1] heights, const double[::1] slack, const uint8_t[:, ::1] marks, bint skew,
    double[:, ::1] worst,
):
    """Raise each (P, N) value to the most MADs of the marked rows from their median."""
    cdef Py_ssize_t k, p, i, count, half, size = marks.shape[1]
    cdef const Py_ssize_t[:, ::1] orders = np.argsort(heights)
    cdef const double[:, ::1] ordered = np.sort(heights)
    cdef double[::1] kept = np.empty(size + 1)
    cdef double centre, low, high
    with nogil:
        for k in range(heights.shape[0]):
            for p in range(marks.shape[0]):
                count = 0
                for i in range(size):
                    kept[count] = ordered[k, i]
                    count += marks[p, orders[k, i]]
                centre, half = middle(&kept[0], count), (count + 1) // 2
                if skew:
                    low = centre - middle(&kept[0], half)
                    high = middle(&kept[count - half], half) - centre
                else:
                    low = deviation(&kept[0], count, centre, (count - 1) // 2)
                    low = high = (low + deviation(&kept[0], count, centre, count // 2)) / 2
                raise_to(&heights[k, 0], size, centre, low, high, slack[k], &worst[p, 0])


cdef vectorised add_row(
    doubles_in columns, Py_ssize_t width, Py_ssize_t size, Py_ssize_t row, bint as_units,
    doubles_out scratch, doubles_out sums,
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double own, difference
    for i in range(size):
        scratch[i] = 0
    for j in range(width):
        own = columns[j * size + row]
        for i in range(size):
            difference = columns[j * size + i] - own
            scratch[i] += difference * difference
    if not as_units:
        for i in range(size):
            sums[i] += sqrt(scratch[i])
        return
    for i in range(size):
        scratch[i] = 1 / sqrt(scratch[i]) if scratch[i] > 1e-24 else 0
    for j in range(width):
        own = columns[j * size + row]
        for i in range(size):
            sums[j * size + i] += (columns[j * size + i] - own) * scratch[i]


def sums_of_vectors(const double[:, :, ::1] columns, const uint8_t[:, ::1] marks, bint as_units):
    """Sum the lengths, or else the unit vectors, from the marked rows to each: (P, 1 or d, N).

    Each subset has its own (d, N) coordinates, of about unit size.
    """
    cdef Py_ssize_t p, row, width = columns.shape[1], size = columns.shape[2]
    result = np.zeros((marks.shape[0], width if as_units else 1, size))
    cdef double[:, :, ::1] sums = result
    cdef double[::1] scratch = np.empty(size)
    with nogil:
        for p in range(marks.shape[0]):
            for row in range(size):
                if marks[p, row]:
                    add_row(
                        &columns[p, 0, 0], width, size, row, as_units, &scratch[0], &sums[p, 0, 0]
                    )
    return result
