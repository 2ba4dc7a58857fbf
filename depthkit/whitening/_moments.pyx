"""Means, covariances and affine maps of tall tables, where NumPy's short rows are slow."""

import numpy as np

from depthkit.dispatch cimport doubles_in, doubles_out, vectorised

cdef enum:
    LANES = 32  # Rows that are handled side by side.
    BLOCK_VALUES = 16384

# Far points are clamped here, so that sums of their products stay finite.
cdef double FAR = 1e150


cdef vectorised add_moments(
    const double[:, ::1] rows, doubles_in origin, doubles_in scale,
    doubles_out first, doubles_out second,
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double value
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            value = (rows[i, j] - origin[j]) * scale[j]
            first[j] += value
            second[j] += value * value


def centre_and_spread(const double[:, ::1] rows, near_centre, near_spread):
    """The mean and standard deviation of each column, from rough values of both."""
    count = rows.shape[0]
    sums = np.zeros((2, rows.shape[1]))
    cdef double[:, ::1] out = sums
    cdef const double[::1] origin = near_centre, scale = 1 / near_spread
    with nogil:
        add_moments(rows, &origin[0], &scale[0], &out[0, 0], &out[1, 0])
    if not np.isfinite(sums).all():
        widest = np.abs(rows - near_centre).max(axis=0)
        return centre_and_spread(rows, near_centre, np.maximum(widest, near_spread))
    shift = sums[0] / count
    variance = np.maximum(sums[1] - sums[0] * shift, 0) / max(count - 1, 1)
    return near_centre + shift * near_spread, np.sqrt(variance) * near_spread


cdef vectorised standardise(
    const double[:, ::1] rows, doubles_in centre, doubles_in scale, doubles_out out
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            out[i * rows.shape[1] + j] = (rows[i, j] - centre[j]) * scale[j]


def covariance(const double[:, ::1] rows, const double[::1] centre, const double[::1] scale):
    """The covariance of (rows - centre) * scale, with no copy of the table."""
    cdef Py_ssize_t width = rows.shape[1], step = max(BLOCK_VALUES // width, 256)
    cdef const double[:, ::1] block
    buffer = np.empty((min(step, rows.shape[0]), width))
    cdef double[:, ::1] out = buffer
    total = np.zeros((width, width))
    for start in range(0, rows.shape[0], step):
        block = rows[start : start + step]
        standardise(block, &centre[0], &scale[0], &out[0, 0])
        filled = buffer[: block.shape[0]]
        total += filled.T @ filled
    return total / (rows.shape[0] - 1)


cdef vectorised apply_map(
    const double[:, ::1] points,
    doubles_in centre,
    const double[:, ::1] matrix,
    doubles_out tile,
    doubles_out images,
    doubles_out lengths,
) noexcept nogil:
    """Write the images of the points if `images` is given, or else their squared lengths."""
    cdef Py_ssize_t block, start, count, i, j, k, width = matrix.shape[1]
    cdef double weight
    cdef double image[LANES]
    cdef double length[LANES]
    for block in range((points.shape[0] + LANES - 1) // LANES):
        start = block * LANES
        count = min(<Py_ssize_t>LANES, points.shape[0] - start)
        for i in range(count):
            for j in range(points.shape[1]):
                tile[j * LANES + i] = points[start + i, j] - centre[j]
        for i in range(LANES):
            length[i] = 0
        for k in range(width):
            for i in range(LANES):
                image[i] = 0
            for j in range(points.shape[1]):
                weight = matrix[j, k]
                for i in range(LANES):
                    image[i] += tile[j * LANES + i] * weight
            for i in range(LANES):
                length[i] += image[i] * image[i]
            if images:
                for i in range(count):
                    # Written so that NaN, from overflow, also counts as far.
                    images[(start + i) * width + k] = max(image[i], -FAR) if image[i] < FAR else FAR
        if lengths:
            for i in range(count):
                lengths[start + i] = length[i] if length[i] == length[i] else 1e308


def transform(const double[:, ::1] points, const double[::1] centre, const double[:, ::1] matrix):
    """(points - centre) @ matrix, summed in one order for every row."""
    result = np.empty((points.shape[0], matrix.shape[1]))
    cdef double[:, ::1] out = result
    cdef double[::1] tile = np.zeros(LANES * points.shape[1])
    if points.shape[0]:
        with nogil:
            apply_map(points, &centre[0], matrix, &tile[0], &out[0, 0], NULL)
    return result


def squared_lengths(
    const double[:, ::1] points, const double[::1] centre, const double[:, ::1] matrix
):
    """The squared length of each row of (points - centre) @ matrix."""
    result = np.empty(points.shape[0])
    cdef double[::1] out = result, tile = np.zeros(LANES * points.shape[1])
    if points.shape[0]:
        with nogil:
            apply_map(points, &centre[0], matrix, &tile[0], NULL, &out[0])
    return result
