"""Rank statistics of many splits of the pooled rows, in one walk along each direction."""

import numpy as np

from libc.math cimport fabs, rint

cpdef enum Formula:
    SUM = 0  # Of first[h] + j × second[h], for the member at place j with the mid-rank h.
    LARGEST = 1  # The largest difference between the two distribution functions, times n × m.
    PEAK = 2  # The largest absolute value of a process with jumps first[h] and drift second[h].

cdef struct Split:
    double result
    double running
    int seen  # Its members so far.
    int tied  # Its members in the present run of tied rows.
    int before  # Its members before that run.


cdef inline void step(
    Formula formula, Split* split, int below, int equal, int rank, int size, int rest,
    const double* table,
) noexcept nogil:
    """Take in one member, with so many other rows below and equal. `rank` is in half steps."""
    cdef double j = split.seen, after
    split.seen += 1
    if formula == SUM:
        split.result += table[2 * rank] + j * table[2 * rank + 1]
    elif formula == LARGEST:
        after = max((j + 1) * rest - <double>(below + equal) * size, <double>below * size - j * rest)
        split.result = max(split.result, after)
    else:
        split.running += table[2 * rank] - table[2 * rank + 1]
        after = split.running - (size - 1 - j) * table[2 * rank + 1]
        split.result = max(split.result, max(fabs(after), fabs(after - table[2 * rank])))


cdef inline void walk(
    Formula formula, const Py_ssize_t* order, const Py_ssize_t* ranks, int total, int size,
    const int* starts, const int* holders, const double* table, Split* splits,
) noexcept nogil:
    cdef int first = 0, last, i, at, end, below, equal, rank, rest = total - size
    cdef Split* split
    while first < total:
        last = first + 1
        while last < total and ranks[order[last]] == ranks[order[first]]:
            last += 1
        if last == first + 1:
            end = starts[order[first] + 1]
            for at in range(starts[order[first]], end):
                split = splits + holders[at]
                below = first - split.seen
                step(formula, split, below, 0, 2 * below, size, rest, table)
        else:
            for i in range(first, last):
                for at in range(starts[order[i]], starts[order[i] + 1]):
                    split = splits + holders[at]
                    split.tied, split.before = split.tied + 1, split.seen
            for i in range(first, last):
                for at in range(starts[order[i]], starts[order[i] + 1]):
                    split = splits + holders[at]
                    below, equal = first - split.before, last - first - split.tied
                    rank = 2 * below + <int>rint(
                        equal * (2.0 * (split.seen - split.before) + 1) / split.tied
                    )
                    step(formula, split, below, equal, rank, size, rest, table)
                    if split.seen - split.before == split.tied:
                        split.tied = 0
        first = last


def over_splits(
    Formula formula, const Py_ssize_t[:, ::1] ranks, const Py_ssize_t[:, ::1] order,
    const int[::1] starts, const int[::1] holders, Py_ssize_t count, const double[:, ::1] table,
):
    """Return (K, P) statistics. The splits that hold row i are holders[starts[i]:starts[i + 1]]."""
    cdef int total = ranks.shape[1], size = holders.shape[0] // count
    cdef Py_ssize_t k, p
    result = np.empty((ranks.shape[0], count))
    cdef double[:, ::1] out = result
    cdef double[::1] memory = np.empty(count * sizeof(Split) // sizeof(double) + 1)
    cdef Split* splits = <Split*>&memory[0]
    cdef const int* at = &starts[0]
    cdef const int* held = &holders[0]
    cdef const double* values = &table[0, 0]
    with nogil:
        for k in range(ranks.shape[0]):
            memory[:] = 0
            # A constant formula gets a loop of its own.
            if formula == SUM:
                walk(SUM, &order[k, 0], &ranks[k, 0], total, size, at, held, values, splits)
            elif formula == LARGEST:
                walk(LARGEST, &order[k, 0], &ranks[k, 0], total, size, at, held, values, splits)
            else:
                walk(PEAK, &order[k, 0], &ranks[k, 0], total, size, at, held, values, splits)
            for p in range(count):
                out[k, p] = splits[p].result
    return result
