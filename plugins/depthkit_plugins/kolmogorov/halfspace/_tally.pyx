"""Classifies the rays of a tile against a box of normals, in single precision."""

from libc.math cimport fabsf
from libc.string cimport memcpy, memset

from depthkit.dispatch cimport vectorised
from depthkit_plugins.kolmogorov.halfspace._rays cimport LANES, block_size


cdef inline int total(const int* lanes) noexcept nogil:
    cdef Py_ssize_t i
    cdef int found = 0
    for i in range(LANES):
        found += lanes[i]
    return found


cdef inline float float_total(const float* lanes) noexcept nogil:
    cdef Py_ssize_t i
    cdef float halves[8]
    cdef float quarters[4]
    for i in range(8):
        halves[i] = lanes[i] + lanes[i + 8]
    for i in range(4):
        quarters[i] = halves[i] + halves[i + 4]
    return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])


cdef inline void project(
    const float* values, Py_ssize_t dimension, const Box* box, float* height, float* radius
) noexcept nogil:
    """A block's heights at the centre of a box, and how far from those they may be within it."""
    cdef Py_ssize_t i, k
    cdef float centre, half, value
    for i in range(LANES):
        height[i], radius[i] = 0, values[dimension * LANES + i]
    for k in range(dimension):
        centre, half = box.centre[k], box.half[k]
        for i in range(LANES):
            value = values[k * LANES + i]
            height[i] += centre * value
            radius[i] += half * fabsf(value)


cdef vectorised tally_in_lanes(
    const Tile* tile, Py_ssize_t dimension, const Box* box, Py_ssize_t axis, Tally* out
) noexcept nogil:
    """Tally the lower and the upper half of a box whose `half[axis]` is already that of those."""
    cdef Py_ssize_t i, block
    cdef int weight
    cdef const float* values
    cdef float value, lower, upper, margin, step = box.half[axis]
    cdef float height[LANES]
    cdef float radius[LANES]
    cdef int sure[2][LANES]
    cdef int central[2][LANES]
    cdef int undecided[2][LANES]
    for i in range(LANES):
        sure[0][i] = sure[1][i] = central[0][i] = central[1][i] = 0
        undecided[0][i] = undecided[1][i] = 0
    for block in range(tile.count):
        values = tile.blocks + block * block_size(dimension)
        project(values, dimension, box, height, radius)
        for i in range(LANES):
            weight = (<const int*>values)[(dimension + 1) * LANES + i]
            value, margin = step * values[axis * LANES + i], -values[dimension * LANES + i]
            lower, upper = height[i] - value, height[i] + value
            sure[0][i] += weight if lower > radius[i] else 0
            sure[1][i] += weight if upper > radius[i] else 0
            central[0][i] += weight if lower >= margin else 0
            central[1][i] += weight if upper >= margin else 0
            undecided[0][i] += fabsf(lower) <= radius[i]
            undecided[1][i] += fabsf(upper) <= radius[i]
    out[0] = Tally(tile.base + total(sure[0]), tile.base + total(central[0]), total(undecided[0]))
    out[1] = Tally(tile.base + total(sure[1]), tile.base + total(central[1]), total(undecided[1]))


cdef vectorised bound_in_lanes(
    const Tile* tile, Py_ssize_t dimension, const Box* box, float* bound
) noexcept nogil:
    """A lower bound on the undecided weight that counts, anywhere in the box.

    A row counts at least its height over its greatest height. Summed over the rows that count at
    the centre, that is linear in the normal, and its slopes largely cancel.
    """
    cdef Py_ssize_t i, k, block
    cdef const float* values
    cdef float value, weight
    cdef float height[LANES]
    cdef float radius[LANES]
    cdef float level[LANES]
    cdef float slopes[MOST][LANES]
    for i in range(LANES):
        level[i] = 0
    for block in range(tile.count):
        values = tile.blocks + block * block_size(dimension)
        project(values, dimension, box, height, radius)
        for i in range(LANES):
            weight = (<const int*>values)[(dimension + 1) * LANES + i]
            value = height[i] - values[dimension * LANES + i]
            weight /= height[i] + radius[i]
            radius[i] = weight if (value > 0) & (height[i] <= radius[i]) else 0
            level[i] += radius[i] * value
        for k in range(dimension):
            for i in range(LANES):
                value = slopes[k][i]
                slopes[k][i] = (value if block else 0) + radius[i] * values[k * LANES + i]
    bound[0] = float_total(level)
    for k in range(dimension):
        bound[0] -= box.half[k] * fabsf(float_total(slopes[k]))


cdef vectorised mark_undecided(
    const Tile* tile, Py_ssize_t dimension, const Box* box, int* marks, int* sure
) noexcept nogil:
    cdef Py_ssize_t i, block
    cdef const float* values
    cdef float height[LANES]
    cdef float radius[LANES]
    cdef int sums[LANES]
    cdef int weight
    for i in range(LANES):
        sums[i] = 0
    for block in range(tile.count):
        values = tile.blocks + block * block_size(dimension)
        project(values, dimension, box, height, radius)
        for i in range(LANES):
            weight = (<const int*>values)[(dimension + 1) * LANES + i]
            sums[i] += weight if height[i] > radius[i] else 0
        for i in range(LANES):
            marks[block * LANES + i] = fabsf(height[i]) <= radius[i]
    sure[0] = tile.base + total(sums)


cdef void tally_halves(
    const Tile* tile, Py_ssize_t dimension, const Box* box, Py_ssize_t axis, Tally* out
) noexcept nogil:
    tally_in_lanes(tile, dimension, box, axis, out)


cdef float bound_undecided(const Tile* tile, Py_ssize_t dimension, const Box* box) noexcept nogil:
    cdef float bound = 0
    bound_in_lanes(tile, dimension, box, &bound)
    return 0.999 * bound - 0.001  # Room for the rounding of the sums.


cdef int find_undecided(
    const Tile* tile, Py_ssize_t dimension, const Box* box, int* places, int* sure
) noexcept nogil:
    """Fill `places` with where the undecided rows are in the tile, and count them."""
    cdef Py_ssize_t i, mark, count = 0, size = block_size(dimension)
    mark_undecided(tile, dimension, box, places, sure)
    for i in range(tile.count * LANES):
        mark = places[i]
        places[count] = i // LANES * size + i % LANES
        count += mark
    return count


cdef Tile gather(
    const Tile* tile, Py_ssize_t dimension, const int* places, int count, int sure
) noexcept nogil:
    """Copy the undecided rows to a tile of their own, which follows this one in memory."""
    cdef Py_ssize_t i, k, size = block_size(dimension)
    cdef Tile kept = Tile(tile.blocks + tile.count * size, (count + LANES - 1) // LANES, sure)
    cdef float* target = kept.blocks + (kept.count - 1) * size
    cdef const float* source
    memset(target, 0, size * sizeof(float))
    for i in range(LANES):
        target[dimension * LANES + i] = -1
    for i in range(count):
        source, target = tile.blocks + places[i], kept.blocks + i // LANES * size + i % LANES
        for k in range(dimension + 3):
            memcpy(target + k * LANES, source + k * LANES, sizeof(float))
    return kept
