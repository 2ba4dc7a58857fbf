"""Sums along each line of a block of squared distances. The lines must be contiguous."""

import numpy as np

from libc.math cimport sqrt

from depthkit.dispatch cimport doubles_in, vectorised
from depthkit_plugins._shared.exponential cimport decay

cdef enum:
    LANES = 16  # Partial sums, which is what lets the loops vectorise.


cdef inline double term(double square, double rate) noexcept nogil:
    return decay(rate * square) if rate else sqrt(square)


cdef inline double add_terms(doubles_in squares, Py_ssize_t count, double rate) noexcept nogil:
    cdef Py_ssize_t block, i
    cdef double total = 0
    cdef double lanes[LANES]
    for i in range(LANES):
        lanes[i] = 0
    for block in range(count // LANES):
        for i in range(LANES):
            lanes[i] += term(squares[block * LANES + i], rate)
    for i in range(count // LANES * LANES, count):
        total += term(squares[i], rate)
    for i in range(LANES if count >= LANES else 0):
        total += lanes[i]
    return total


cdef vectorised add_lines(const double[:, :] squares, double rate, double[::1] sums) noexcept nogil:
    cdef Py_ssize_t p, count = squares.shape[1]
    for p in range(squares.shape[0] if count else 0):
        # Two calls, so that each is compiled without the choice.
        if rate:
            sums[p] = add_terms(&squares[p, 0], count, rate)
        else:
            sums[p] = add_terms(&squares[p, 0], count, 0)


def of_gaussians(const double[:, :] squares, double rate):
    """Σ exp(−rate × square), for a positive rate."""
    cdef double[::1] sums = np.zeros(squares.shape[0])
    with nogil:
        add_lines(squares, rate, sums)
    return np.asarray(sums)


def of_roots(const double[:, :] squares):
    cdef double[::1] sums = np.zeros(squares.shape[0])
    with nogil:
        add_lines(squares, 0, sums)
    return np.asarray(sums)
