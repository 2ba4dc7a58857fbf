"""The vectors from a query to the rows, viewed along one pivot row after another.

Each view has one dimension fewer, and carries a bound on the rounding in every coordinate.
"""

import numpy as np

from libc.math cimport fabs

from depthkit.dispatch cimport aligned, doubles_in, doubles_out, vectorised

from depthkit import checkpoint

cdef enum:
    LANES = 8  # The rows are padded to a multiple of this, with at least one zero vector.
    STEPS_BETWEEN_CHECKPOINTS = 10_000_000


cdef vectorised centre_column(
    doubles_in column, Py_ssize_t count, double point, double unit, double floor,
    double shrink, Py_ssize_t stride, doubles_out values, doubles_out errors,
) noexcept nogil:
    cdef double unused, typical = point + 1 / shrink
    subtract(column, count, point, unit, floor, shrink, values, errors)
    # The padding carries the error of a typical row.
    subtract(&typical, 1, point, unit, floor, shrink, &unused, errors + stride - 1)


cdef vectorised eliminate(
    doubles_in values, doubles_in errors, Py_ssize_t dimension, Py_ssize_t stride, Py_ssize_t pivot,
    double damping, doubles_out new_values, doubles_out new_errors, doubles_out nonzero,
    doubles_out moving,
) noexcept nogil:
    cdef Py_ssize_t i, j, axis = 0, out = 0
    cdef double size, merit, best = 0
    for j in range(dimension):
        # The coordinate that stands highest above the typical error spreads least of it.
        size = fabs(values[j * stride + pivot])
        merit = size / errors[(j + 1) * stride - 1] if size > errors[j * stride + pivot] else 0
        if merit > best:
            axis, best = j, merit
    cdef const double* along = values + axis * stride
    cdef const double* along_errors = errors + axis * stride
    cdef double slope, tilt, value, error, inverse = 1 / along[pivot]
    for i in range(stride):
        nonzero[i] = 0
    for j in range(dimension):
        if j == axis:
            continue
        slope = values[j * stride + pivot] * inverse
        tilt = joined(errors[j * stride + pivot], fabs(slope) * along_errors[pivot], damping)
        tilt *= fabs(inverse)
        for i in range(stride):
            value = values[j * stride + i] - slope * along[i]
            error = joined(errors[j * stride + i], fabs(slope) * along_errors[i], damping)
            error = joined(error, tilt * fabs(along[i]), damping)
            new_values[out + i], new_errors[out + i] = value, error
            nonzero[i] = 1 if fabs(value) > error else nonzero[i]
        out += stride
    for i in range(stride):
        value = along[i] if fabs(along[i]) > along_errors[i] else 0
        moving[i] = 0 if nonzero[i] else value * inverse


cdef vectorised combine(
    doubles_in values, doubles_in errors, Py_ssize_t dimension, Py_ssize_t stride,
    doubles_in direction, doubles_out heights, doubles_out height_errors,
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(stride):
        heights[i] = height_errors[i] = 0
    for j in range(dimension):
        for i in range(stride):
            heights[i] += direction[j] * values[j * stride + i]
            height_errors[i] += fabs(direction[j]) * errors[j * stride + i]


cdef class Quotients:
    """One thread's views of a `Frame`. Unless `deep`, only the first view and the plane exist."""

    def __init__(self, frame, bint deep=True):
        self.columns, self.unit, self.floor = frame.columns, frame.unit, frame.floor
        self.rank, self.size = frame.columns.shape
        self.stride = (self.size + LANES) // LANES * LANES
        self.shrink = np.empty(self.rank)
        self.highest = max(self.rank, 2) if deep else 3
        rows = self.highest * (self.highest - 1) + 2 * max(self.rank, 2)
        # Two rows of flags, then the views from the plane up.
        self.memory = aligned(rows * self.stride)
        self.memory[:] = 0
        self.block = &self.memory[0]
        self.nonzero, self.moving = self.block, self.block + self.stride

    cdef double* vectors(self, Py_ssize_t dimension) noexcept nogil:
        """The view with this many dimensions: one row of `stride` values for each."""
        cdef Py_ssize_t place = min(max(dimension, 2), self.highest)
        return self.block + place * (place - 1) * self.stride

    cdef double* errors(self, Py_ssize_t dimension) noexcept nogil:
        return self.vectors(dimension) + max(dimension, 2) * self.stride

    cdef void centre_on(self, const double* point) noexcept nogil:
        """Fill the first view, which has `rank` dimensions."""
        cdef Py_ssize_t j
        for j in range(self.rank):
            self.shrink[j] = shrink_at(point[j], self.floor[j])
            centre_column(
                &self.columns[j, 0], self.size, point[j], self.unit[j], self.floor[j],
                self.shrink[j], self.stride,
                self.vectors(self.rank) + j * self.stride, self.errors(self.rank) + j * self.stride,
            )

    cdef void onto(
        self, Py_ssize_t dimension, const double* direction, double* heights, double* errors
    ) noexcept nogil:
        """Write each vector's dot product with a direction, and the error in it."""
        combine(
            self.vectors(dimension), self.errors(dimension), dimension, self.stride, direction,
            heights, errors,
        )

    cdef bint is_zero(self, Py_ssize_t dimension, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t j
        cdef const double* values = self.vectors(dimension) + row
        cdef const double* errors = self.errors(dimension) + row
        for j in range(dimension):
            if fabs(values[j * self.stride]) > errors[j * self.stride]:
                return False
        return True

    cdef void project(self, Py_ssize_t dimension, Py_ssize_t pivot) noexcept nogil:
        """Fill the next view, which looks along a nonzero vector of this one.

        `moving` is then positive for the vectors that point along the pivot, negative for those
        that point against it, and 0 for the rest.
        """
        eliminate(
            self.vectors(dimension), self.errors(dimension), dimension, self.stride, pivot,
            damping_for(self.rank), self.vectors(dimension - 1), self.errors(dimension - 1),
            self.nonzero, self.moving,
        )

    cdef int spend(self, Py_ssize_t steps) except -1 nogil:
        """Note some work, and now and then let an interrupt through."""
        self.work += steps
        if self.work > STEPS_BETWEEN_CHECKPOINTS:
            self.work = 0
            with gil:
                checkpoint()
        return 0
