cdef enum:
    LANES = 16  # Rows come in blocks of this many, with one run of values for each field.


# The unit vectors from a query to the rows, turned so that the first axis points away from them.
cdef struct Rays:
    Py_ssize_t dimension
    Py_ssize_t blocks
    # For each block: the coordinates, their rounding, and the weights. A row of negative weight
    # points the other way.
    const double* rows
    double* origin
    double* mirror
    double blur  # The rounding in the origin.
    # For each block, in single precision: the coordinates, a margin that covers all rounding, the
    # weight and the row's number.
    float* tile
    int coincident  # The weight of the reference's rows at the origin, which always count.


cdef inline Py_ssize_t block_size(Py_ssize_t dimension) noexcept nogil:
    return (dimension + 3) * LANES


cdef inline void reflect(const double* mirror, Py_ssize_t dimension, double* vector) noexcept nogil:
    cdef double along = 0
    cdef Py_ssize_t k
    for k in range(dimension):
        along += mirror[k] * vector[k]
    for k in range(dimension):
        vector[k] -= along * mirror[k]


cdef void find_mirror(const double* direction, Py_ssize_t dimension, double* mirror) noexcept nogil
cdef void aim(Rays* rays, const double* away) noexcept nogil
cdef double fetch(const Rays* rays, Py_ssize_t row, double* vector) noexcept nogil
cdef int weight_of(const Rays* rays, Py_ssize_t row) noexcept nogil
