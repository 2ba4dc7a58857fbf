"""Order statistics by counting, which vectorises where partitioning does not.

Each round gives the values 15-bit keys, bisects for the key at the rank, and keeps its values.
"""

import numpy as np

from cython cimport floating
from libc.math cimport NAN, sqrt
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from depthkit.dispatch cimport aligned, vectorised

cdef enum:
    BLOCK = 64
    BLOCK_WORDS = 8
    MOST_BLOCKS = 1023  # Whose keys a 16-bit total can count.
    LAST_KEY = 0x7FFF


cdef inline int16_t key_of(float value) noexcept nogil:
    """The leading bits of a float rise with it, and resolve small and large values alike."""
    cdef int32_t bits = 0
    memcpy(&bits, &value, 4)
    return (bits >> 16) & LAST_KEY


cdef inline float value_of(int32_t key) noexcept nogil:
    cdef float value = 0
    key <<= 16
    memcpy(&value, &key, 4)
    return value


cdef vectorised make_keys(
    const floating* values, Py_ssize_t count, floating low, floating scale, int16_t* keys
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        keys[i] = key_of(<float>((values[i] - low) * scale))
    for i in range(count, (count + BLOCK - 1) // BLOCK * BLOCK):
        keys[i] = LAST_KEY


cdef inline uint16_t count_below(
    const int16_t* keys, Py_ssize_t blocks, int16_t limit
) noexcept nogil:
    cdef Py_ssize_t block, i
    cdef uint16_t total = 0
    cdef uint16_t lanes[BLOCK]
    for i in range(BLOCK):
        lanes[i] = 0
    for block in range(blocks):
        for i in range(BLOCK):
            lanes[i] += keys[block * BLOCK + i] < limit
    for i in range(BLOCK):
        total += lanes[i]
    return total


cdef vectorised bisect(
    const int16_t* keys, Py_ssize_t count, Py_ssize_t rank, int16_t* found, Py_ssize_t* below
) noexcept nogil:
    """Find the key at a rank, and the number of lower keys."""
    cdef Py_ssize_t part, start, total, lower = 0, blocks = (count + BLOCK - 1) // BLOCK
    cdef int bit
    cdef int16_t trial, key = 0
    for bit in range(14, -1, -1):
        trial, total = key | (1 << bit), 0
        for part in range((blocks + MOST_BLOCKS - 1) // MOST_BLOCKS):
            start = part * MOST_BLOCKS
            total += count_below(keys + start * BLOCK, min(MOST_BLOCKS, blocks - start), trial)
        key, lower = trial if total < rank else key, total if total < rank else lower
    found[0], below[0] = key, lower


cdef vectorised find_keys(
    const int16_t* keys, Py_ssize_t count, int16_t first, int16_t last, Py_ssize_t* places,
    Py_ssize_t* found,
) noexcept nogil:
    """List the places of the keys in a range. Most blocks have none."""
    cdef Py_ssize_t block, i, j, size = 0
    cdef uint16_t span = last - first
    cdef uint8_t hits[BLOCK]
    cdef uint64_t words[BLOCK_WORDS]
    cdef uint64_t some
    for block in range((count + BLOCK - 1) // BLOCK):
        for i in range(BLOCK):
            hits[i] = <uint16_t>(keys[block * BLOCK + i] - first) <= span
        memcpy(words, hits, BLOCK)
        some = 0
        for j in range(BLOCK_WORDS):
            some |= words[j]
        for j in range(BLOCK_WORDS if some else 0):
            for i in range(8 * j, min(8 * j + 8, count - block * BLOCK) if words[j] else 0):
                places[size] = block * BLOCK + i
                size += hits[i]
    found[0] = size


cdef class Selector:
    """Scratch space for lines of one length."""

    cdef int16_t[::1] keys
    cdef Py_ssize_t[::1] places
    cdef double[::1] kept

    def __init__(self, Py_ssize_t count):
        self.keys = aligned((count + BLOCK) // 4).view(np.int16)
        self.places, self.kept = np.empty(count, dtype=np.intp), np.empty(count)

    cdef double select(
        self, const double* values, Py_ssize_t count, Py_ssize_t rank, double low
    ) noexcept nogil:
        """No value is below `low`."""
        cdef int16_t key = 0
        cdef Py_ssize_t i, below = 0
        cdef double value, high, scale = 1
        while True:
            make_keys(values, count, low, scale, &self.keys[0])
            bisect(&self.keys[0], count, rank, &key, &below)
            find_keys(&self.keys[0], count, key, key, &self.places[0], &count)
            low = high = values[self.places[0]]
            for i in range(count):
                self.kept[i] = value = values[self.places[i]]
                low, high = min(value, low), max(value, high)
            if not low < high:
                return low
            # The least and the greatest value now get different keys, so each round drops some.
            values, rank = &self.kept[0], rank - below
            scale = 1 / min(max(high - low, 1e-300), 1e300)

    cdef double refine(
        self, const float* rough, const double* point, double length, const double[:, ::1] rows,
        Py_ssize_t rank, double scale, bint by_products,
    ) noexcept nogil:
        cdef int16_t key = 0
        cdef Py_ssize_t i, j, k, below = 0, count = 0, size = 0, dimension = rows.shape[1]
        make_keys(rough, rows.shape[0], <float>0, <float>1, &self.keys[0])
        bisect(&self.keys[0], rows.shape[0], rank, &key, &below)
        find_keys(&self.keys[0], rows.shape[0], key, key, &self.places[0], &count)
        for k in range(count):
            self.kept[k] = rough[self.places[k]]
        cdef double low, high, slack
        cdef double near = sqrt(self.select(&self.kept[0], count, rank - below, 0))
        if not near + length < 1e14:
            return NAN
        # Three times what single precision can do to a distance, or to a square by products.
        if by_products:
            slack = 3 * 2.0**-24 * (dimension + 5) * (2 * length + near) ** 2 + 1e-34
            low, high = max(near * near - slack, 0.0), near * near + slack
        else:
            slack = 3 * 2.0**-23 * (length + near * (dimension + 5) / 4) + 1e-17
            low, high = max(near - slack, 0.0) ** 2, (near + slack) ** 2
        # The selection used the first keys as scratch space.
        count = min(count + BLOCK - count % BLOCK, rows.shape[0])
        make_keys(rough, count, <float>0, <float>1, &self.keys[0])
        find_keys(&self.keys[0], rows.shape[0], key_of(low), key_of(high), &self.places[0], &count)
        if count > rows.shape[0] // 4:
            return NAN
        cdef double difference, total, least = high
        for k in range(count):
            i = self.places[k]
            below += (rough[i] < low) - (self.keys[i] < key)
            if low <= rough[i] <= high:
                total = 0
                for j in range(dimension):
                    difference = (rows[i, j] - point[j]) * scale
                    total += difference * difference
                self.kept[size], least = total, min(least, total)
                size += 1
        return self.select(&self.kept[0], size, rank - below, least)


def smallest(const double[:, :] values, Py_ssize_t rank):
    """Return the value at a rank, from 1, in each contiguous line of values ≥ 0."""
    cdef Selector selector = Selector(values.shape[1])
    cdef double[::1] out = np.empty(values.shape[0])
    cdef Py_ssize_t p
    with nogil:
        for p in range(values.shape[0]):
            out[p] = selector.select(&values[p, 0], values.shape[1], rank, 0)
    return np.asarray(out)


def smallest_square(
    const float[:, :] rough, const double[:, ::1] points, const double[::1] lengths,
    const double[:, ::1] rows, Py_ssize_t rank, double scale, bint by_products,
):
    """The squared distance at a rank, or NaN where the rough squares leave too many in doubt.

    They come from centred coordinates in single precision, where the points have these lengths:
    by differences, or `by_products`. Those are the coordinates times `scale`.
    """
    cdef Selector selector = Selector(rows.shape[0])
    cdef double[::1] out = np.empty(points.shape[0])
    cdef Py_ssize_t p
    with nogil:
        for p in range(points.shape[0]):
            out[p] = selector.refine(
                &rough[p, 0], &points[p, 0], lengths[p], rows, rank, scale, by_products
            )
    return np.asarray(out)
