"""Lays out the directions from a query to the rows, for the searches over halfspaces."""

from libc.math cimport copysign, fabs, sqrt

from depthkit.dispatch cimport vectorised

# A height this far from 0 keeps its sign in single precision, and a little way past a box's edge.
cdef double MARGIN = 5e-5
cdef double ARITHMETIC = 1e-15


cdef void find_mirror(const double* direction, Py_ssize_t dimension, double* mirror) noexcept nogil:
    """The reflection that swaps a direction with the first axis, to within its sign."""
    cdef Py_ssize_t k
    cdef double length = 0
    for k in range(dimension):
        length += direction[k] * direction[k]
    length = sqrt(length)
    for k in range(dimension):
        mirror[k] = direction[k] / length if length else 0
    mirror[0] += copysign(1, mirror[0])
    length = sqrt(fabs(mirror[0]) if length else 0.5)
    for k in range(dimension):
        mirror[k] /= length


cdef vectorised fill_tile(Rays* rays) noexcept nogil:
    cdef Py_ssize_t i, k, dimension = rays.dimension
    cdef Py_ssize_t block
    cdef const double* rows
    cdef float* tile
    cdef double length, origin, mirror, error, weight, blur = rays.blur
    cdef double along[LANES]
    cdef double scale[LANES]
    cdef double coincident[LANES]
    cdef bint apart
    for i in range(LANES):
        coincident[i] = 0
    for block in range(rays.blocks):
        rows = rays.rows + block * (dimension + 2) * LANES
        tile = rays.tile + block * block_size(dimension)
        for i in range(LANES):
            along[i] = scale[i] = 0
        for k in range(dimension):
            origin, mirror = rays.origin[k], rays.mirror[k]
            for i in range(LANES):
                length = rows[k * LANES + i] - origin
                along[i] += mirror * length
                scale[i] += length * length
        for i in range(LANES):
            error, weight = rows[dimension * LANES + i] + blur, rows[(dimension + 1) * LANES + i]
            length = sqrt(scale[i])
            apart = (length > error) & (weight != 0)
            coincident[i] += 0 if apart else max(weight, 0.0)
            length = 1 / length if apart else 0
            scale[i] = copysign(length, weight)
            # A negative margin leaves a row out of every search.
            tile[dimension * LANES + i] = MARGIN + 3 * error * length if apart else -1
            (<int*>tile)[(dimension + 1) * LANES + i] = <int>(fabs(weight) if apart else 0)
            (<int*>tile)[(dimension + 2) * LANES + i] = <int>block * LANES + i
        for k in range(dimension):
            origin, mirror = rays.origin[k], rays.mirror[k]
            for i in range(LANES):
                tile[k * LANES + i] = (rows[k * LANES + i] - origin - along[i] * mirror) * scale[i]
    rays.coincident = 0
    for i in range(LANES):
        rays.coincident += <int>coincident[i]


cdef void aim(Rays* rays, const double* away) noexcept nogil:
    """Fill the tile, with the first axis along a direction or against it. NULL turns nothing."""
    cdef Py_ssize_t k
    for k in range(rays.dimension):
        rays.mirror[k] = 0
    if away:
        find_mirror(away, rays.dimension, rays.mirror)
    fill_tile(rays)


cdef double fetch(const Rays* rays, Py_ssize_t row, double* vector) noexcept nogil:
    """Write one ray in double precision, and return a bound on its rounding."""
    cdef Py_ssize_t k, dimension = rays.dimension
    cdef const double* fields = rays.rows + row // LANES * (dimension + 2) * LANES + row % LANES
    cdef double scale = 0
    for k in range(dimension):
        vector[k] = fields[k * LANES] - rays.origin[k]
        scale += vector[k] * vector[k]
    reflect(rays.mirror, dimension, vector)
    scale = copysign(1 / sqrt(scale), fields[(dimension + 1) * LANES])
    for k in range(dimension):
        vector[k] *= scale
    return (fields[dimension * LANES] + rays.blur) * fabs(scale) + ARITHMETIC


cdef int weight_of(const Rays* rays, Py_ssize_t row) noexcept nogil:
    cdef const float* block = rays.tile + row // LANES * block_size(rays.dimension)
    return (<const int*>block)[(rays.dimension + 1) * LANES + row % LANES]
