"""Places values among sorted rows, with ties. It is several times as fast as `searchsorted`."""

import numpy as np

cdef enum:
    LANES = 8  # Searches that run in step, so that their loads overlap.


cdef inline Py_ssize_t first_above(
    const double* ordered, Py_ssize_t low, Py_ssize_t size, double limit
) noexcept nogil:
    """Gallop from `low`, since a tie is nearly always short."""
    cdef Py_ssize_t middle, high = low, step = 1
    while high < size and ordered[high] <= limit:
        low, high, step = high + 1, high + step, 2 * step
    high = min(high, size)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] <= limit else (low, middle)
    return low


def sides(const double[:, ::1] ordered, const double[:, ::1] values, const double[:, :] slack):
    """Count, row by row, the entries that are below and above each value by more than its slack."""
    result = np.empty((2, values.shape[0], values.shape[1]))
    cdef double[:, :, ::1] out = result
    cdef Py_ssize_t k, block, i, start, column, left, half
    cdef Py_ssize_t size = ordered.shape[1], count = values.shape[1]
    cdef const double* row
    cdef Py_ssize_t place[LANES]
    cdef double limit[LANES]
    with nogil:
        for k in range(values.shape[0]):
            row = &ordered[k, 0]
            for block in range((count + LANES - 1) // LANES):
                start, left = block * LANES, size
                for i in range(LANES):
                    place[i] = 0
                    column = min(start + i, count - 1)
                    limit[i] = values[k, column] - slack[k, column]
                while left > 1:
                    half = left // 2
                    for i in range(LANES):
                        place[i] += half & -<Py_ssize_t>(row[place[i] + half - 1] < limit[i])
                    left -= half
                for i in range(min(<Py_ssize_t>LANES, count - start)):
                    place[i] += row[place[i]] < limit[i]
                    out[0, k, start + i] = place[i]
                    out[1, k, start + i] = size - first_above(
                        row, place[i], size, values[k, start + i] + slack[k, start + i]
                    )
    return result[0], result[1]


def sides_in_line(ordered, values, slack=0.0):
    """The same for one sorted line, as integers."""
    values = np.ascontiguousarray(values)[None]
    found = sides(ordered[None], values, np.broadcast_to(slack, values.shape))
    return found[0][0].astype(np.intp), found[1][0].astype(np.intp)
