"""Turns a plane about each of many axes, for many weightings of the rows side by side."""

from libc.stdint cimport int8_t, int32_t, uint8_t

from depthkit.dispatch cimport vectorised

cdef enum:
    WIDTH = 32  # Weightings whose sums stay in registers.

LANES = WIDTH


cdef vectorised turn(
    const Py_ssize_t* order, const int8_t* sides, const uint8_t* ends, Py_ssize_t size,
    const int32_t* weights, int32_t* widest,
) noexcept nogil:
    cdef int32_t total[WIDTH]
    cdef int32_t high[WIDTH]
    cdef int32_t low[WIDTH]
    cdef int32_t run[WIDTH]
    cdef int32_t most[WIDTH]
    cdef int32_t least[WIDTH]
    cdef const int32_t* row
    cdef int32_t side, start
    cdef Py_ssize_t k, i, off_axis = size
    while off_axis and not sides[off_axis - 1]:
        off_axis -= 1
    for i in range(WIDTH):
        total[i] = high[i] = low[i] = run[i] = most[i] = least[i] = 0
    # Each row that the plane passes changes sides. The sums are measured from those at the start.
    for k in range(off_axis):
        row, side = weights + order[k] * WIDTH, sides[k]
        for i in range(WIDTH):
            total[i] -= side * row[i]
        if ends[k]:
            for i in range(WIDTH):
                high[i], low[i] = max(high[i], total[i]), min(low[i], total[i])
    for k in range(off_axis, size):
        row = weights + order[k] * WIDTH
        for i in range(WIDTH):
            run[i] += row[i]
            most[i], least[i] = max(most[i], run[i]), min(least[i], run[i])
    for i in range(WIDTH):
        # All the weights sum to 0, and half a turn swaps the sides.
        start = (-run[i] - total[i]) // 2
        # A slight tilt takes in the rows on the axis from either end.
        high[i] += start + max(most[i], run[i] - least[i])
        low[i] += start + min(least[i], run[i] - most[i])
        widest[i] = max(widest[i], max(high[i], -low[i]))


def widen(
    const Py_ssize_t[:, ::1] orders, const int8_t[:, ::1] sides, const uint8_t[:, ::1] ends,
    const int32_t[:, :, ::1] weights, int32_t[:, ::1] widest,
):
    """Raise each weighting's greatest absolute sum in a halfspace, by those about some axes.

    For each axis, the rows are in the order in which the plane meets them, and then those on the
    axis in their order along it. `sides` are ±1, and 0 on the axis. `ends` mark the last of any
    rows that the plane meets together. `weights` are (blocks, N, LANES).
    """
    cdef Py_ssize_t block, axis
    with nogil:
        for block in range(weights.shape[0]):
            for axis in range(orders.shape[0]):
                turn(
                    &orders[axis, 0], &sides[axis, 0], &ends[axis, 0], orders.shape[1],
                    &weights[block, 0, 0], &widest[block, 0],
                )
