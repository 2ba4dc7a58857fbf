"""Counts the pairs of curves whose band holds a curve, with sets of times as bits."""

import numpy as np

from libc.stdint cimport int32_t, uint32_t

from depthkit.dispatch cimport vectorised

cdef enum:
    TIMES = 16  # In a word, each with a bit for below and one for above.
    PARTNERS = 64  # That are tried at once, until none is left.


cdef vectorised mark(
    const int32_t* ranks, Py_ssize_t size, uint32_t below, int32_t first_above, int place,
    uint32_t* words,
) noexcept nogil:
    cdef Py_ssize_t j
    cdef uint32_t low = 1U << 2 * place, high = 2U << 2 * place
    for j in range(size):
        words[j] |= (low if <uint32_t>ranks[j] < below else 0) | (high if ranks[j] >= first_above else 0)


cdef vectorised count_holding(
    const uint32_t* words, Py_ssize_t count, Py_ssize_t size, Py_ssize_t stride, double* found
) noexcept nogil:
    """A pair holds the curve if its two sets have no bit in common."""
    cdef Py_ssize_t i, block, w, j, start, total = 0
    cdef uint32_t own, left
    cdef uint32_t common[PARTNERS]
    cdef const uint32_t* others
    for i in range(size - 1):
        for block in range((size - i + PARTNERS - 2) // PARTNERS):
            start = i + 1 + block * PARTNERS
            for j in range(PARTNERS):
                common[j] = <int32_t>j >= <int32_t>(size - start)
            for w in range(count):
                own, others, left = words[w * stride + i], words + w * stride + start, 0
                for j in range(PARTNERS):
                    common[j] |= own & others[j]
                    left += common[j] == 0
                if not left:
                    break
            total += left
    found[0] = total


def count_pairs(
    const int32_t[:, ::1] ranks, const int32_t[:, ::1] below, const int32_t[:, ::1] first_above
):
    """`ranks` are the curves' at each time, from 0, or −1 where it is missing.

    For each of q curves and each time, `below` is the number of those that are below it, and
    `first_above` the least rank of those above.
    """
    cdef Py_ssize_t q, t, times = ranks.shape[0], size = ranks.shape[1]
    cdef uint32_t[:, ::1] words = np.empty(((times + TIMES - 1) // TIMES, size + PARTNERS), np.uint32)
    result = np.empty(below.shape[0])
    cdef double[::1] counts = result
    with nogil:
        for q in range(below.shape[0]):
            words[:, :] = 0
            for t in range(times):
                mark(&ranks[t, 0], size, below[q, t], first_above[q, t], t % TIMES, &words[t // TIMES, 0])
            count_holding(&words[0, 0], words.shape[0], size, words.shape[1], &counts[q])
    return result
