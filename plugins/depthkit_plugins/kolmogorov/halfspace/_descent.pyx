"""Looks for a light halfspace by descending a smoothed count, whose smoothing fades."""

from libc.limits cimport INT_MAX
from libc.math cimport pow, sqrt

from depthkit.dispatch cimport vectorised
from depthkit_plugins.kolmogorov.halfspace._rays cimport LANES, Rays, block_size

cdef float WIDEST = 0.5, NARROWEST = 0.02, STEP = 1.0, MOMENTUM = 0.6


cdef vectorised measure(
    const Rays* rays, const float* normal, float sharpness, float* slopes, int* count
) noexcept nogil:
    """Weigh the rows that may be in the halfspace, and sum those near its edge, lane by lane."""
    cdef Py_ssize_t i, k, dimension = rays.dimension
    cdef Py_ssize_t block
    cdef const float* tile
    cdef float value, near, one = 1
    cdef float height[LANES]
    cdef int inside[LANES]
    cdef int weight
    for i in range(LANES):
        inside[i] = 0
    for i in range(dimension * LANES):
        slopes[i] = 0
    for block in range(rays.blocks):
        tile = rays.tile + block * block_size(dimension)
        for i in range(LANES):
            height[i] = 0
        for k in range(dimension):
            value = normal[k]
            for i in range(LANES):
                height[i] += value * tile[k * LANES + i]
        for i in range(LANES):
            weight = (<const int*>tile)[(dimension + 1) * LANES + i]
            inside[i] += weight if height[i] >= -tile[dimension * LANES + i] else 0
            near = height[i] * sharpness
            near = one / (one + near * near)
            height[i] = near * near * weight
        for k in range(dimension):
            for i in range(LANES):
                slopes[k * LANES + i] += height[i] * tile[k * LANES + i]
    count[0] = 0
    for i in range(LANES):
        count[0] += inside[i]


cdef inline void normalise(float* vector, Py_ssize_t dimension, float length) noexcept nogil:
    cdef Py_ssize_t k
    cdef float total = 1e-30
    for k in range(dimension):
        total += vector[k] * vector[k]
    total = length / sqrt(total)
    for k in range(dimension):
        vector[k] *= total


cdef int descend(
    const Rays* rays, const float* noise, int steps, int steps_per_run, float* scratch,
    double* direction,
) noexcept nogil:
    """Return the least weight found, and write its direction.

    The first run starts from `direction`, and each later one from the best so far plus a row of
    `noise`. `scratch` holds LANES + 3 values for each dimension.
    """
    cdef Py_ssize_t i, k, run, dimension = rays.dimension
    cdef int count = 0, best = INT_MAX
    cdef float* normal = scratch
    cdef float* velocity = scratch + dimension
    cdef float* slope = scratch + 2 * dimension
    cdef float* lanes = scratch + 3 * dimension
    cdef float along, width, fading = pow(NARROWEST / WIDEST, 1.0 / steps_per_run)
    for run in range((steps + steps_per_run - 1) // steps_per_run):
        width = WIDEST / sqrt(dimension) * (1 if run == 0 else 0.6)
        for k in range(dimension):
            normal[k] = direction[k] + (noise[run * dimension + k] if run else 0)
            velocity[k] = 0
        for _ in range(min(steps_per_run, steps - run * steps_per_run)):
            normalise(normal, dimension, 1)
            measure(rays, normal, 1 / width, lanes, &count)
            if count < best:
                best = count
                for k in range(dimension):
                    direction[k] = normal[k]
                if best == 0:
                    return 0
            along = 0
            for k in range(dimension):
                slope[k] = 0
                for i in range(LANES):
                    slope[k] += lanes[k * LANES + i]
                along += slope[k] * normal[k]
            for k in range(dimension):
                slope[k] -= along * normal[k]
            normalise(slope, dimension, STEP * width)
            for k in range(dimension):
                velocity[k] = MOMENTUM * velocity[k] - slope[k]
                normal[k] += velocity[k]
            width *= fading
    return best
