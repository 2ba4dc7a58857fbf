cdef enum:
    MOST = 12  # Dimensions.


cdef struct Box:
    float centre[MOST]
    float half[MOST]
    int face  # The axis that is fixed, at 1 or -1.

# The weight that surely counts in a box, the weight at its centre, and the rows left undecided.
cdef struct Tally:
    int sure, central, undecided

# Some blocks of a tile, and the weight of the rows that were dropped from it because they count.
cdef struct Tile:
    float* blocks
    Py_ssize_t count
    int base


cdef void tally_halves(
    const Tile* tile, Py_ssize_t dimension, const Box* box, Py_ssize_t axis, Tally* out
) noexcept nogil
cdef float bound_undecided(const Tile* tile, Py_ssize_t dimension, const Box* box) noexcept nogil
cdef int find_undecided(
    const Tile* tile, Py_ssize_t dimension, const Box* box, int* places, int* sure
) noexcept nogil
cdef Tile gather(
    const Tile* tile, Py_ssize_t dimension, const int* places, int count, int sure
) noexcept nogil
