from libc.stdint cimport int64_t, uint64_t

# An arc is the range of directions in which a vector may point, given its rounding. Its bits,
# from the top: 53 for where it starts on the circle, 10 for its width, 1 for its class.
# A vector that may be zero has the arc 0. Turning the bits left by one folds the circle in half,
# and leaves the side in the last bit.
ctypedef uint64_t arc_t


cdef inline uint64_t half_width(arc_t arc) noexcept nogil:
    return (((arc >> 1) & 15) | 16) << ((arc >> 5) & 63)


cdef inline uint64_t fold(arc_t arc) noexcept nogil:
    return (arc << 1) | (arc >> 63)


cdef class Sweep:
    cdef uint64_t[::1] memory
    cdef arc_t* arcs
    cdef uint64_t* folded
    cdef int64_t* ahead
    cdef uint64_t* spare
    cdef int64_t* overlaps
    cdef unsigned int* buckets

    cdef Py_ssize_t find_arcs(
        self, const double* plane, const double* errors, Py_ssize_t stride
    ) noexcept nogil
    cdef void count_ahead(self, Py_ssize_t count, int64_t first, int64_t second) noexcept nogil
    cdef void weigh_ahead(self, Py_ssize_t count, int64_t* own) noexcept nogil
