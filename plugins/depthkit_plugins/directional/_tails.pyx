"""Sums, over directions, of the smaller tail min(F, 1 − F) of fitted distribution functions."""

import numpy as np

from libc.math cimport M_LN2, fabs, floor

from depthkit.dispatch cimport doubles_in, doubles_out, vectorised
from depthkit_plugins._shared.exponential cimport decay

cdef enum:
    LANES = 32  # Roots that are sought side by side.

# A step this short leaves an error of about its cube.
cdef double CLOSE = 1e-4


def normal(const double[:, ::1] standard, const double[:, ::1] taylor, double nodes_per_unit):
    """`taylor` has a quartic for Φ(−z) about each node."""
    cdef double[::1] sums = np.zeros(standard.shape[1])
    cdef Py_ssize_t k, p, node
    cdef double z, last = taylor.shape[0] - 1
    cdef const double* c
    with nogil:
        for k in range(standard.shape[0]):
            for p in range(standard.shape[1]):
                z = fabs(standard[k, p]) * nodes_per_unit
                z = z if z < last else last
                node = <Py_ssize_t>(z + 0.5)
                z, c = z - node, &taylor[node, 0]
                sums[p] += c[0] + z * (c[1] + z * (c[2] + z * (c[3] + z * c[4])))
    return np.asarray(sums)


cdef inline double log_of_rest(double u) noexcept nogil:
    """ln(1 − u) for u up to about ½, from the series of artanh."""
    cdef double s = u / (2 - u)
    cdef double t = s * s, even = 0, odd = 0
    cdef int k
    for k in range(8):
        even = even * (t * t) + 1.0 / (29 - 4 * k)
        odd = odd * (t * t) + 1.0 / (31 - 4 * k)
    return -2 * s * (even + t * odd)


cdef vectorised add_tails(
    doubles_in heights, Py_ssize_t count, doubles_in theta, doubles_out sums
) noexcept nogil:
    """Solve linear × u + near × ln u − far × ln(1 − u) = height, for roots u ≤ ½.

    The left side is convex in w = ln u, so Halley's method comes down to it from above. A root
    that is found stays put, so that it does not depend on the others.
    """
    cdef double height[LANES]
    cdef double near[LANES]
    cdef double far[LANES]
    cdef double w[LANES]
    cdef double tails[LANES]
    cdef double steps[LANES]
    cdef double linear = theta[1], left = theta[2], right = theta[3]
    cdef double median = linear / 2 + (right - left) * M_LN2, u, odds, excess, slope, bend, step
    cdef Py_ssize_t i, moving
    cdef bint lower
    for i in range(count):
        u = heights[i] - theta[0]
        lower = u <= median
        height[i] = u if lower else linear - u
        near[i], far[i] = left if lower else right, right if lower else left
        w[i] = height[i] / near[i] if height[i] < -M_LN2 * near[i] else -M_LN2
        w[i] = -800 if (height[i] <= 0) & (near[i] == 0) else w[i]
    for _ in range(200):
        for i in range(count):
            u = decay(-w[i])
            odds = u / (1 - u)
            excess = linear * u + near[i] * w[i] - far[i] * log_of_rest(u) - height[i]
            slope = linear * u + near[i] + far[i] * odds
            bend = linear * u + far[i] * odds * (1 + odds)
            step = 2 * excess * slope / max(2 * slope * slope - excess * bend, slope * slope)
            step = step if (u > 0) & (step == step) else 0
            tails[i], steps[i] = u, step
            w[i] = min(w[i] - step, -M_LN2) if fabs(step) > CLOSE else w[i]
        moving = 0
        for i in range(count):
            moving += fabs(steps[i]) > CLOSE
        if not moving:
            break
    for i in range(count):
        step = 0 if fabs(steps[i]) > CLOSE else steps[i]
        sums[i] += tails[i] * (1 - step * (1 - step * (0.5 - step / 6)))


def fgld(const double[:, ::1] heights, const double[:, ::1] theta):
    """Invert Q(u) = θ₀ + θ₁u + θ₂ ln u − θ₃ ln(1 − u) on whichever side of the median."""
    cdef double[::1] sums = np.zeros(heights.shape[1])
    cdef Py_ssize_t k, block, start, count = heights.shape[1]
    with nogil:
        for k in range(heights.shape[0]):
            for block in range((count + LANES - 1) // LANES):
                start = block * LANES
                add_tails(&heights[k, start], min(LANES, count - start), &theta[k, 0], &sums[start])
    return np.asarray(sums)


def fgld_of_each(const double[:, ::1] heights, const double[:, :, ::1] theta):
    """The same for each height, with a θ of its own."""
    cdef double[:, ::1] tails = np.zeros((heights.shape[0], heights.shape[1]))
    cdef Py_ssize_t k, p
    with nogil:
        for k in range(heights.shape[0]):
            for p in range(heights.shape[1]):
                add_tails(&heights[k, p], 1, &theta[k, p, 0], &tails[k, p])
    return np.asarray(tails)


def piecewise(
    const double[:, ::1] heights,
    const Py_ssize_t[::1] starts,
    const double[::1] nodes,
    const double[:, ::1] taylor,
):
    """F is a polynomial about each whole-numbered node, and flat where there are no nodes.

    Direction k owns the sorted nodes from ``starts[k]`` to ``starts[k + 1]``.
    """
    cdef double[::1] sums = np.zeros(heights.shape[1])
    cdef Py_ssize_t k, p, j, node, left, half
    cdef double cell, offset, fraction
    with nogil:
        for k in range(heights.shape[0]):
            for p in range(heights.shape[1]):
                cell = floor(heights[k, p] + 0.5)
                node, left = starts[k], starts[k + 1] - starts[k]
                while left > 1:
                    half = left // 2
                    node += half & -<Py_ssize_t>(nodes[node + half] <= cell)
                    left -= half
                offset, fraction = min(max(heights[k, p] - nodes[node], -0.5), 0.5), 0
                for j in range(taylor.shape[1] - 1, -1, -1):
                    fraction = fraction * offset + taylor[node, j]
                if cell >= nodes[starts[k]] and cell <= nodes[starts[k + 1] - 1]:
                    sums[p] += max(min(fraction, 1 - fraction), 0.0)
    return np.asarray(sums)
