cdef class Quotients:
    cdef object memory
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
