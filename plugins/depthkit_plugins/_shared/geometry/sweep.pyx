"""The planar sweep: how many vectors lie in the open half plane that starts at each one."""

import numpy as np

from libc.math cimport fabs
from libc.string cimport memcpy, memset

from depthkit.dispatch cimport aligned, doubles_in, vectorised

cdef double QUARTER_TURN = 2.0**62
# An arc starts at a whole number of steps, and has two to spare for the rounding of its angle.
cdef double STEPS_PER_QUARTER = 2.0**51, SPARE_STEPS = 2
# Adding this leaves a small number's nearest integer in the low bits.
cdef double TO_INTEGER = 2.0**52
# Moves the axes and diagonals, where lattices have many ties, off the edges of buckets.
cdef uint64_t TWIST = 0x0009E3779B97F800, SIGN = 0x8000000000000000

cdef enum:
    CROWDED = 24  # More keys than this in one bucket are spread out again.


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef uint64_t bits = 0
    memcpy(&bits, &value, 8)
    return bits


cdef inline double double_of(uint64_t bits) noexcept nogil:
    cdef double value = 0
    memcpy(&value, &bits, 8)
    return value


cdef vectorised encode(
    doubles_in xs, doubles_in ys, doubles_in x_errors, doubles_in y_errors,
    Py_ssize_t count, arc_t* arcs, Py_ssize_t* zeros,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double x, y, shrink, width
    cdef uint64_t side, code, start, arc, found = 0
    for i in range(count):
        x, y = fabs(xs[i]), fabs(ys[i])
        shrink = 1 / (x + y + 1e-300)
        # y / (|x| + |y|) rises with the angle, from -1 to 1 across the right half plane.
        side = bits_of(xs[i]) & SIGN
        start = bits_of(double_of(bits_of(ys[i] * shrink) ^ side) + 3) - bits_of(2)
        width = (x * shrink * y_errors[i] + y * shrink * x_errors[i]) * shrink
        width = (width if width < 0.5 else 0.5) * STEPS_PER_QUARTER + SPARE_STEPS
        start -= bits_of(width + TO_INTEGER) - bits_of(TO_INTEGER)
        # The width's exponent and first four bits, rounded up, in the units of `half_width`.
        code = (bits_of(width + 0.5) >> 48) - (bits_of(16.0 / 2048) >> 48) + 1
        arc = side + (start << 11) + TWIST + (code << 1)
        arc = arc if max(x - x_errors[i], y - y_errors[i]) > 0 else 0
        arcs[i] = arc
        found += arc == 0
    zeros[0] = found


cdef vectorised find_range(const uint64_t* keys, Py_ssize_t count, uint64_t* ends) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t low = keys[0], high = keys[0]
    for i in range(count):
        low, high = min(low, keys[i]), max(high, keys[i])
    ends[0], ends[1] = low, high


cdef void spread(
    uint64_t* keys, Py_ssize_t count, uint64_t* spare, unsigned int* starts
) noexcept nogil:
    """Bucket-sort until no key is more than CROWDED places from where it belongs.

    Each level narrows the range of a crowded bucket at least 16-fold, which bounds the depth.
    """
    cdef uint64_t ends[2]
    find_range(keys, count, ends)
    cdef uint64_t key, low = ends[0], span = ends[1] - ends[0]
    if span == 0:
        return
    cdef int shift = 0
    while (span >> shift) >= <uint64_t>(2 * count):
        shift += 4 if (span >> shift) >= <uint64_t>(32 * count) else 1
    cdef Py_ssize_t i, end, buckets = (span >> shift) + 1
    cdef unsigned int size, total = 0, largest = 0
    memset(starts, 0, buckets * sizeof(unsigned int))
    for i in range(count):
        spare[i] = key = keys[i]
        starts[(key - low) >> shift] += 1
    for i in range(buckets):
        size = starts[i]
        starts[i] = total
        total += size
        largest = max(largest, size)
    for i in range(count):
        key = spare[i]
        size = starts[(key - low) >> shift]
        keys[size] = key
        starts[(key - low) >> shift] = size + 1
    i = 0
    while largest > CROWDED and i + CROWDED < count:
        key = (keys[i] - low) >> shift
        if (keys[i + CROWDED] - low) >> shift != key:
            i += 1
            continue
        end = i + CROWDED
        while end < count and (keys[end] - low) >> shift == key:
            end += 1
        spread(keys + i, end - i, spare, starts)
        i = end


cdef void sort(
    uint64_t* keys, Py_ssize_t count, uint64_t* spare, unsigned int* starts
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef uint64_t key, first, second, third
    if count > CROWDED:
        spread(keys, count, spare, starts)
    # Insertion sort. The last three keys stay in registers, so most steps take no branch.
    first = second = third = 0
    for i in range(count):
        key = keys[i]
        first, second, third, key = (
            max(first, key),
            max(second, min(first, key)),
            max(third, min(second, key)),
            min(third, key),
        )
        j = i - 3
        if j >= 0:
            while j > 0 and keys[j - 1] > key:
                keys[j] = keys[j - 1]
                j -= 1
            keys[j] = key
    for i in range(min(count, 3)):
        keys[count - 1 - i] = first
        first, second = second, third


cdef inline uint64_t end_of(uint64_t key) noexcept nogil:
    """Where a folded arc ends. It is less than `key` if the arc runs on past the fold."""
    return (key | 4095) + 4 * half_width(key >> 1)


cdef inline int64_t weight_of(
    const uint64_t* keys, Py_ssize_t i, int64_t first, int64_t second, const int64_t* own
) noexcept nogil:
    return own[i] if own else second if keys[i] & 2 else first


cdef vectorised weigh(
    const uint64_t* keys, Py_ssize_t count, int64_t first, int64_t second, const int64_t* own,
    int64_t* ahead, uint64_t* overlap,
) noexcept nogil:
    """Fill `ahead` as if arcs had no width, and note whether any two overlap."""
    cdef Py_ssize_t i
    cdef int64_t weight, side, total = 0, near = 0
    cdef uint64_t found = end_of(keys[count - 1]) < keys[count - 1]
    for i in range(count - 1):
        found |= keys[i + 1] - keys[i] <= end_of(keys[i]) - keys[i]
    overlap[0] = found
    # `near` is the weight in the half plane that starts on side 0. Side 1 has all the rest.
    for i in range(count):
        weight, side = weight_of(keys, i, first, second, own), -<int64_t>(keys[i] & 1)
        total += weight
        near += weight & ~side
        ahead[i] = (weight ^ side) - side
    for i in range(count):
        near -= ahead[i]
        ahead[i] = near
    for i in range(count):
        ahead[i] = total - ahead[i] if keys[i] & 1 else ahead[i]


cdef inline Py_ssize_t first_past(
    const uint64_t* keys, Py_ssize_t low, Py_ssize_t high, uint64_t limit
) noexcept nogil:
    cdef Py_ssize_t middle
    while low < high:
        middle = (low + high) // 2
        if keys[middle] <= limit:
            low = middle + 1
        else:
            high = middle
    return low


cdef class Sweep:
    """Scratch space for sweeps of up to `size` vectors. Each thread needs its own."""

    def __init__(self, Py_ssize_t size):
        size = (size + 15) // 8 * 8
        self.memory = aligned(7 * size).view(np.uint64)
        cdef uint64_t* row = &self.memory[0]
        self.arcs, self.folded, self.spare = row, row + size, row + 2 * size
        self.ahead, self.buckets = <int64_t*>(row + 3 * size), <unsigned int*>(row + 4 * size)
        self.overlaps = <int64_t*>(row + 5 * size)

    cdef Py_ssize_t find_arcs(
        self, const double* plane, const double* errors, Py_ssize_t stride
    ) noexcept nogil:
        """Fill `arcs` from two rows of coordinates, and return how many vectors are zero."""
        cdef Py_ssize_t zeros = 0
        encode(plane, plane + stride, errors, errors + stride, stride, self.arcs, &zeros)
        return zeros

    cdef void count_ahead(self, Py_ssize_t count, int64_t first, int64_t second) noexcept nogil:
        """Sort `folded`, and set `ahead` to the weight within the half turn after each arc.

        `first` and `second` are the weights of the two classes.
        """
        if count == 0:
            return
        cdef uint64_t overlap = 0
        sort(self.folded, count, self.spare, self.buckets)
        weigh(self.folded, count, first, second, NULL, self.ahead, &overlap)
        if overlap:
            drop_opposites(self.folded, count, first, second, NULL, self.overlaps, self.ahead)

    cdef void weigh_ahead(self, Py_ssize_t count, int64_t* own) noexcept nogil:
        """The same with a weight for each arc. They move with the arcs, to the last of equal ones."""
        if count == 0:
            return
        cdef Py_ssize_t i
        cdef uint64_t overlap = 0
        cdef uint64_t* unsorted = <uint64_t*>self.overlaps
        for i in range(count):
            unsorted[i], self.ahead[i], own[i] = self.folded[i], own[i], 0
        sort(self.folded, count, self.spare, self.buckets)
        for i in range(count):
            own[first_past(self.folded, 0, count, unsorted[i]) - 1] += self.ahead[i]
        weigh(self.folded, count, 0, 0, own, self.ahead, &overlap)
        if overlap:
            drop_opposites(self.folded, count, 0, 0, own, self.overlaps, self.ahead)


cdef void drop_opposites(
    const uint64_t* keys, Py_ssize_t count, int64_t first, int64_t second, const int64_t* own,
    int64_t* changes, int64_t* ahead,
) noexcept nogil:
    """Take back each arc from the half planes whose far edge it touches: it is not inside them."""
    cdef Py_ssize_t i, past = 0
    cdef int64_t weight
    cdef int64_t touching[2]
    cdef uint64_t end, side
    memset(changes, 0, 2 * (count + 1) * sizeof(int64_t))
    for i in range(count):
        end, side = end_of(keys[i]), keys[i] & 1
        weight = weight_of(keys, i, first, second, own)
        if end < keys[i]:
            past = count
            changes[side] += weight
            changes[2 * first_past(keys, 0, count, end) + side] -= weight
        elif i + 1 == count or keys[i + 1] > end:
            continue
        elif past <= i or keys[past - 1] > end or (past < count and keys[past] <= end):
            # The arcs of one tie nearly always end at the same place, so this search is rare.
            past = i + 2
            while past < count and keys[past] <= end:
                past += past - i
            past = first_past(keys, (i + past) // 2, min(past, count), end)
        changes[2 * (i + 1) + 1 - side] += weight
        changes[2 * past + 1 - side] -= weight
    touching[0] = touching[1] = 0
    for i in range(count):
        touching[0] += changes[2 * i]
        touching[1] += changes[2 * i + 1]
        ahead[i] -= touching[1] if keys[i] & 1 else touching[0]
