from libc.math cimport fabs

from depthkit.dispatch cimport doubles_in, doubles_out


cdef inline double shrink_at(double coordinate, double floor) noexcept nogil:
    """A query far from one column's median would otherwise see every row at one angle."""
    cdef double distance = fabs(fabs(coordinate) - floor)
    return 1 / distance if distance > 1e3 else 1


cdef inline double damping_for(Py_ssize_t rank) noexcept nogil:
    """The sum of all errors would double with each elimination, though true ones mostly cancel.

    So in a wide table the lesser errors count only in part, and grow as they do in six columns.
    """
    return min(1.0, 6.0 / rank)


cdef inline double joined(double first, double second, double damping) noexcept nogil:
    return max(first, second) + damping * min(first, second)


cdef inline void subtract(
    doubles_in column, Py_ssize_t count, double point, double unit, double floor, double shrink,
    doubles_out values, doubles_out errors,
) noexcept nogil:
    """One coordinate of the vectors from a point to the rows, and the rounding in it."""
    cdef Py_ssize_t i
    # A row's rounding is at most the point's plus that of the gap between them.
    cdef double error = 2 * unit * max(fabs(point), floor) * shrink
    for i in range(count):
        values[i] = (column[i] - point) * shrink
        errors[i] = error + unit * fabs(values[i])


cdef class Quotients:
    cdef double[::1] memory
    cdef readonly Py_ssize_t rank, size
    cdef Py_ssize_t stride, highest, work
    cdef const double[:, ::1] columns
    cdef const double[::1] unit, floor
    cdef double[::1] shrink
    cdef double* block
    cdef double* moving
    cdef double* nonzero

    cdef double* vectors(self, Py_ssize_t dimension) noexcept nogil
    cdef double* errors(self, Py_ssize_t dimension) noexcept nogil
    cdef void centre_on(self, const double* point) noexcept nogil
    cdef void onto(
        self, Py_ssize_t dimension, const double* direction, double* heights, double* errors
    ) noexcept nogil
    cdef bint is_zero(self, Py_ssize_t dimension, Py_ssize_t row) noexcept nogil
    cdef void project(self, Py_ssize_t dimension, Py_ssize_t pivot) noexcept nogil
    cdef int spend(self, Py_ssize_t steps) except -1 nogil
