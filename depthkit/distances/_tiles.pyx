"""Squared distances to rows that are laid out once, for sums and order statistics."""

import numpy as np

from cython cimport floating
from libc.math cimport fabs

from depthkit.dispatch cimport aligned, vectorised

cdef enum:
    TILE_BYTES = 256  # Of each column: as many rows as have their sums in registers.
    MOST_LANES = 64
    STRIP_BYTES = 20480  # Of the rows, which stay in the first cache for all the points.


cdef vectorised fill_strip(
    const floating* point, Py_ssize_t dimension, const floating* tiles, Py_ssize_t count,
    floating factor, floating* out,
) noexcept nogil:
    cdef Py_ssize_t tile, i, j, lanes = TILE_BYTES // sizeof(floating)
    cdef floating difference
    cdef floating total[MOST_LANES]
    for tile in range(count):
        for i in range(lanes):
            difference = tiles[i] - point[0]
            total[i] = difference * difference
        for j in range(1, dimension):
            for i in range(lanes):
                difference = tiles[j * lanes + i] - point[j]
                total[i] += difference * difference
        for i in range(lanes):
            out[tile * lanes + i] = total[i] * factor
        tiles += dimension * lanes


cdef vectorised fill_cityblock_strip(
    const floating* point, Py_ssize_t dimension, const floating* tiles, Py_ssize_t count,
    floating factor, floating* out,
) noexcept nogil:
    """A loop of its own, as GCC would compile a shared one only for the baseline CPU."""
    cdef Py_ssize_t tile, i, j, lanes = TILE_BYTES // sizeof(floating)
    cdef floating total[MOST_LANES]
    for tile in range(count):
        for i in range(lanes):
            total[i] = <floating>fabs(tiles[i] - point[0])
        for j in range(1, dimension):
            for i in range(lanes):
                total[i] += <floating>fabs(tiles[j * lanes + i] - point[j])
        for i in range(lanes):
            out[tile * lanes + i] = total[i] * total[i] * factor
        tiles += dimension * lanes


def lay_out(rows):
    """Cut rows of either precision into tiles, with a column to each line."""
    lanes, dimension = TILE_BYTES // rows.itemsize, rows.shape[1]
    whole, rest = divmod(len(rows), lanes)
    tiles = aligned((whole + 1) * dimension * TILE_BYTES // 8)
    tiles = tiles.view(rows.dtype).reshape(-1, dimension, lanes)
    tiles[:whole] = rows[: whole * lanes].reshape(whole, lanes, dimension).transpose(0, 2, 1)
    tiles[whole] = 0
    tiles[whole, :, :rest] = rows[whole * lanes :].T
    return tiles


def squares(
    const floating[:, ::1] points, const floating[:, :, ::1] tiles, Py_ssize_t start,
    Py_ssize_t stop, double factor, bint cityblock=False,
):
    """`factor` times the squared distances to a range of rows. Each line of it is contiguous."""
    cdef Py_ssize_t strip, at, p, dimension = tiles.shape[1], lanes = tiles.shape[2]
    cdef Py_ssize_t first = start // lanes, count = (stop + lanes - 1) // lanes - first
    cdef Py_ssize_t width = max(STRIP_BYTES // (TILE_BYTES * dimension), 1)
    result = aligned(points.shape[0] * count * TILE_BYTES // 8)
    result = result.view("f4" if floating is float else "f8").reshape(len(points), count * lanes)
    cdef floating[:, ::1] out = result
    cdef Py_ssize_t used
    cdef const floating* point
    cdef const floating* tile
    cdef floating* line
    with nogil:
        for strip in range((count + width - 1) // width):
            at = strip * width
            used = min(width, count - at)
            for p in range(points.shape[0]):
                point, tile, line = &points[p, 0], &tiles[first + at, 0, 0], &out[p, at * lanes]
                if cityblock:
                    fill_cityblock_strip(point, dimension, tile, used, <floating>factor, line)
                else:
                    fill_strip(point, dimension, tile, used, <floating>factor, line)
    return result[:, start - first * lanes : stop - first * lanes]
