"""The regression depth of a level line, as it rises through rows that each span an interval."""

import numpy as np

from libc.stdint cimport int64_t


cdef struct Span:
    # The sum of the signs in some adjacent groups, and its least and greatest partial sums.
    int64_t total, least, most


cdef inline void join(Span* tree, Py_ssize_t node) noexcept nogil:
    cdef Span left = tree[2 * node], right = tree[2 * node + 1]
    tree[node].total = left.total + right.total
    tree[node].least = min(left.least, left.total + right.least)
    tree[node].most = max(left.most, left.total + right.most)


cdef inline void add(Span* tree, Py_ssize_t leaf, int64_t change) noexcept nogil:
    cdef int64_t total = tree[leaf].total + change
    tree[leaf].total, tree[leaf].least, tree[leaf].most = total, min(total, 0), max(total, 0)
    while leaf > 1:
        leaf >>= 1
        join(tree, leaf)


def counts_at_levels(
    const double[::1] low,
    const Py_ssize_t[::1] low_groups,
    const double[::1] high,
    const Py_ssize_t[::1] high_groups,
    const Py_ssize_t[::1] sizes,
):
    """Return the count just as the line reaches each of the sorted lower ends.

    A row counts both as above and as below from its lower end to its upper one. Of equal lower
    ends, only the last has the full count. Groups are the distinct x in order, and have `sizes`.
    """
    cdef Py_ssize_t i, passed = 0, size = low.shape[0], leaves = 1
    while leaves < sizes.shape[0]:
        leaves *= 2
    counts = np.empty(size, dtype=np.int64)
    cdef int64_t[::1] found = counts
    cdef int64_t[:, ::1] memory = np.zeros((2 * leaves, 3), dtype=np.int64)
    cdef Span* tree = <Span*>&memory[0, 0]
    with nogil:
        for i in range(sizes.shape[0]):
            tree[leaves + i].total = tree[leaves + i].most = sizes[i]
        for i in range(leaves - 1, 0, -1):
            join(tree, i)
        for i in range(size):
            while passed < size and high[passed] < low[i]:
                add(tree, leaves + high_groups[passed], -1)
                passed += 1
            add(tree, leaves + low_groups[i], -1)
            found[i] = min(i + 1 + tree[1].least, size - passed - tree[1].most)
    return counts
