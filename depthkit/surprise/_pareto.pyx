"""Surprise by rank among sorted keys, and by a generalised Pareto tail past them."""

import numpy as np

from libc.math cimport M_LN2, NAN, ceil, expm1, fabs, log, log1p, pow

# The tail holds a tenth of the keys, but at least ten or half of them. The largest 30% of those do
# not set its scale. Its shape is a little heavier than an exponential's, as in real data.
cdef double TAIL_FRACTION = 0.1, UNUSED_FRACTION = 0.3, SHAPE = 0.15
cdef Py_ssize_t LEAST_IN_THE_TAIL = 10
# A key that is computed in two ways differs by less than this fraction.
cdef double SAME_KEY = 1e-9

cdef enum:
    GROUP = 16  # Searches that go in step, so that none waits for memory.


cdef packed struct Tail:
    double start
    double height
    double scale
    double count  # Of all the keys in the line.


cdef Tail tail_of(const double* ordered, Py_ssize_t count, double least) noexcept nogil:
    cdef Py_ssize_t unused, above = max(
        <Py_ssize_t>(TAIL_FRACTION * count + 0.5), min(LEAST_IN_THE_TAIL, count // 2)
    )
    cdef Tail tail
    tail.start, tail.count = ordered[count - 1 - above], count
    # The tail starts after any tie, so that it suits counts and columns of mostly zeros.
    while above and ordered[count - above] == tail.start:
        above -= 1
    tail.height = log((count + 1.0) / (above + 1))
    if above:
        unused = <Py_ssize_t>ceil(UNUSED_FRACTION * above - 1e-9)
        tail.scale = (ordered[count - unused] - tail.start) * SHAPE
        tail.scale /= pow((above + 1.0) / unused, SHAPE) - 1
    else:
        tail.scale = (tail.start - ordered[0]) / tail.height
    tail.scale = max(tail.scale, least, 1e-290)
    return tail


cdef inline double beyond(const Tail* tail, double key) noexcept nogil:
    return tail.height + log1p(SHAPE * min((key - tail.start) / tail.scale, 1e300)) / SHAPE


def key_at(const double[::1] tail, double height):
    """Return the key of a tail that has this surprise."""
    return tail[0] + tail[2] * expm1(SHAPE * max(height - tail[1], 0.0)) / SHAPE


def fit(double[:, ::1] ordered, const double[::1] least_scales, double slack):
    """Make the keys that tie equal. Return each key's surprise, and each line's `Tail`."""
    cdef double[:, ::1] heights = np.zeros_like(ordered), tails = np.zeros((len(ordered), 4))
    cdef Py_ssize_t line, i, first, last, count
    cdef double* keys
    cdef double height
    cdef Tail others
    for line in range(ordered.shape[0]):
        keys, count = &ordered[line, 0], ordered.shape[1]
        while count and keys[count - 1] != keys[count - 1]:
            count -= 1
        if not count:
            continue
        for i in range(1, count):
            if keys[i] - keys[i - 1] <= slack + SAME_KEY * fabs(keys[i]):
                keys[i] = keys[i - 1]
        (<Tail*>&tails[line, 0])[0] = tail_of(keys, count, least_scales[line])
        # A null key gets the tail of the others. With its own, it would seem less far out than a
        # new one.
        others, first = tail_of(keys, max(count - 1, 1), least_scales[line]), 0
        while first < count:
            last = first + 1
            while last < count and keys[last] == keys[first]:
                last += 1
            if keys[first] > others.start:
                height = beyond(&others, keys[first])
            else:  # Keys that tie get the middle of their ranks.
                height = -log1p(-(first + last + 1) / (2.0 * (count + 1)))
            for i in range(first, last):
                heights[line, i] = height
            first = last
    return np.asarray(heights), np.asarray(tails)


cdef inline double surprise(
    double key, double slack, const double* ordered, Py_ssize_t place, const double* heights,
    const Tail* tail,
) noexcept nogil:
    """`place` is that of the last null key which is not above this one."""
    if key + slack < ordered[0]:
        # It falls towards 0, so that the most typical points stay in order too.
        return heights[0] / (1 + (ordered[0] - key) / tail.scale)
    if key - slack <= ordered[place]:
        return heights[place]
    if key > tail.start:
        return beyond(tail, key)
    cdef double way = (key - ordered[place]) / (ordered[place + 1] - ordered[place])
    return heights[place] + way * (heights[place + 1] - heights[place])


def surprises(
    const double[:, ::1] keys, const double[:, ::1] ordered, const double[:, ::1] heights,
    const double[:, ::1] tails, const Py_ssize_t[::1] mirrors, double slack,
):
    """Score each column on its line. Below the median a two-sided one has a mirrored line."""
    found = np.full((keys.shape[0], keys.shape[1]), NAN)
    cdef double[:, ::1] out = found
    cdef Py_ssize_t column, group, first, size, i, count, mirror, left, half
    cdef Py_ssize_t width = ordered.shape[1]
    cdef Py_ssize_t lines[GROUP]
    cdef Py_ssize_t places[GROUP]
    cdef double turned[GROUP]
    cdef double tolerances[GROUP]
    cdef const double* cells = &ordered[0, 0]
    cdef double key, median, value
    cdef bint is_low
    with nogil:
        for column in range(keys.shape[1]):
            count, mirror = <Py_ssize_t>tails[column, 3], mirrors[column]
            if not count:
                continue
            median = ordered[column, count // 2] / 2 + ordered[column, (count - 1) // 2] / 2
            for group in range((keys.shape[0] + GROUP - 1) // GROUP):
                first = group * GROUP
                size = min(GROUP, keys.shape[0] - first)
                for i in range(size):
                    key = keys[first + i, column]
                    tolerances[i] = slack + SAME_KEY * min(fabs(key), 1e300)
                    is_low = (mirror >= 0) & (key + tolerances[i] < median)
                    lines[i] = column + is_low * (mirror - column)
                    turned[i], places[i] = key * (1 - 2 * is_low), lines[i] * width
                left = count
                while left > 1:
                    half = left // 2
                    for i in range(size):
                        places[i] += half * (cells[places[i] + half] <= turned[i] + tolerances[i])
                    left -= half
                for i in range(size):
                    if turned[i] == turned[i]:
                        value = surprise(
                            turned[i], tolerances[i], &ordered[lines[i], 0],
                            places[i] - lines[i] * width, &heights[lines[i], 0],
                            <const Tail*>&tails[lines[i], 0],
                        )
                        out[first + i, column] = max(value - M_LN2, 0.0) if mirror >= 0 else value
    return found
