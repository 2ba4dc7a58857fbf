"""Every block's regression on all the other features, from one inverse."""

import numpy as np

from libc.math cimport NAN, sqrt


cdef void invert(double* matrix, Py_ssize_t size) noexcept nogil:
    """Gauss and Jordan's, in place. The matrix is positive definite."""
    cdef Py_ssize_t k, i, j
    cdef double factor
    for k in range(size):
        factor, matrix[k * size + k] = 1 / matrix[k * size + k], 1
        for j in range(size):
            matrix[k * size + j] *= factor
        for i in range(size):
            if i != k:
                factor, matrix[i * size + k] = matrix[i * size + k], 0
                for j in range(size):
                    matrix[i * size + j] -= factor * matrix[k * size + j]


cdef void invert_blocks(
    const double[:, ::1] precision, const Py_ssize_t[::1] starts, const double* point,
    const double* factors, Py_ssize_t rank, double* out,
) noexcept nogil:
    """Those on the diagonal of the precision less the factors' products, one after another."""
    cdef Py_ssize_t block, first, size, i, j, k, width = precision.shape[0]
    for block in range(starts.shape[0] - 1):
        first, size = starts[block], starts[block + 1] - starts[block]
        if not (rank and point[first] != point[first]):
            for i in range(size):
                for j in range(size):
                    out[i * size + j] = precision[first + i, first + j]
                    for k in range(rank):
                        out[i * size + j] -= (
                            factors[k * width + first + i] * factors[k * width + first + j]
                        )
            invert(out, size)
        out += size * size


cdef Py_ssize_t marginalise(
    const double[:, ::1] precision, const double* point, double* pull, double* factors
) noexcept nogil:
    """Sweep out the missing features, each of which adds a factor. Return their number."""
    cdef Py_ssize_t missing, j, k, rank = 0, width = precision.shape[0]
    cdef double* factor
    cdef double weight
    for missing in range(width):
        if point[missing] == point[missing]:
            continue
        factor = factors + rank * width
        for j in range(width):
            factor[j] = precision[missing, j]
        for k in range(rank):
            weight = factors[k * width + missing]
            for j in range(width):
                factor[j] -= weight * factors[k * width + j]
        weight = 1 / sqrt(factor[missing])
        for j in range(width):
            factor[j] *= weight
        weight *= pull[missing]
        for j in range(width):
            pull[j] -= weight * factor[j]
        rank += 1
    return rank


def residuals(
    const double[:, ::1] precision, const Py_ssize_t[::1] starts, const double[:, ::1] points,
    double[:, ::1] pulls,
):
    """Return each feature's residual, its leverage, and the factor on its variance.

    The `points` are centred, with NaN in whole blocks. `pulls`, which are overwritten, are their
    products with the precision when NaN counts as 0.
    """
    cdef Py_ssize_t row, block, first, size, at, i, j, rank, width = precision.shape[0], cells = 0
    for block in range(starts.shape[0] - 1):
        cells += (starts[block + 1] - starts[block]) * (starts[block + 1] - starts[block])
    found = np.empty((3, points.shape[0], width))
    cdef double[:, :, ::1] out = found
    cdef double[:, ::1] inverses = np.empty((2, cells)), factors = np.empty((width, width))
    cdef double total, leverage, residual
    cdef const double* inverse
    with nogil:
        invert_blocks(precision, starts, NULL, NULL, 0, &inverses[0, 0])
        for row in range(points.shape[0]):
            rank = marginalise(precision, &points[row, 0], &pulls[row, 0], &factors[0, 0])
            if rank:
                invert_blocks(
                    precision, starts, &points[row, 0], &factors[0, 0], rank, &inverses[1, 0]
                )
            inverse, total, at = &inverses[1 if rank else 0, 0], 0, 0
            for j in range(width):
                total += points[row, j] * pulls[row, j] if points[row, j] == points[row, j] else 0
            for block in range(starts.shape[0] - 1):
                first, size = starts[block], starts[block + 1] - starts[block]
                leverage = total
                for i in range(size):
                    residual = 0 if points[row, first] == points[row, first] else NAN
                    for j in range(size):
                        residual += inverse[at + i * size + j] * pulls[row, first + j]
                    leverage -= residual * pulls[row, first + i]
                    out[0, row, first + i] = residual
                    out[2, row, first + i] = (
                        inverse[at + i * size + i] / inverses[0, at + i * size + i]
                    )
                for i in range(size):
                    out[1, row, first + i] = leverage
                at += size * size
    return found[0], found[1], found[2]
