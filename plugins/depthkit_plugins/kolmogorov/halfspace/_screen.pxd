from depthkit_plugins._shared.geometry.quotients cimport Quotients


cdef class Screen:
    cdef Quotients views
    cdef float[:, ::1] units
    cdef int[::1] places, counts
    cdef int buckets, zeros

    cdef void load(self) noexcept nogil
    cdef int bound(self, Py_ssize_t pivot) noexcept nogil
