"""Sums, over directions, of the smaller tail min(F, 1 − F) of fitted distribution functions."""

import numpy as np

from libc.math cimport exp, fabs, floor, log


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


cdef inline double lower_tail(double height, double linear, double near, double far) noexcept nogil:
    """Solve linear × u + near × ln u − far × ln(1 − u) = height, for a root u ≤ ½.

    The left side is convex in ln u, so Halley's method comes down to it from above.
    """
    cdef double u, odds, excess, slope, bend, step, w = -0.6931471805599453
    if height <= 0 and (near == 0 or height < -745 * near):
        return 0
    if height < w * near:
        w = height / near
    for _ in range(200):
        u = exp(w)
        odds = u / (1 - u)
        excess = linear * u + near * w - far * log(1 - u) - height
        slope = linear * u + near + far * odds
        bend = linear * u + far * odds * (1 + odds)
        step = excess / max(slope - excess * bend / (2 * slope), slope / 2)
        if not fabs(step) > 1e-4:
            return u * (1 - step * (1 - step * (0.5 - step / 6))) if step == step else u
        w -= step
    return exp(w)


def fgld(const double[:, ::1] heights, const double[:, ::1] theta):
    """Invert Q(u) = θ₀ + θ₁u + θ₂ ln u − θ₃ ln(1 − u) on whichever side of the median."""
    cdef double[::1] sums = np.zeros(heights.shape[1])
    cdef Py_ssize_t k, p
    cdef double linear, left, right, median, height
    with nogil:
        for k in range(heights.shape[0]):
            linear, left, right = theta[k, 1], theta[k, 2], theta[k, 3]
            median = linear / 2 + (right - left) * log(2)
            for p in range(heights.shape[1]):
                height = heights[k, p] - theta[k, 0]
                if height <= median:
                    sums[p] += lower_tail(height, linear, left, right)
                else:
                    sums[p] += lower_tail(linear - height, linear, right, left)
    return np.asarray(sums)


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
    cdef double cell, offset, share
    with nogil:
        for k in range(heights.shape[0]):
            for p in range(heights.shape[1]):
                cell = floor(heights[k, p] + 0.5)
                node, left = starts[k], starts[k + 1] - starts[k]
                while left > 1:
                    half = left // 2
                    node += half & -<Py_ssize_t>(nodes[node + half] <= cell)
                    left -= half
                offset, share = min(max(heights[k, p] - nodes[node], -0.5), 0.5), 0
                for j in range(taylor.shape[1] - 1, -1, -1):
                    share = share * offset + taylor[node, j]
                if cell >= nodes[starts[k]] and cell <= nodes[starts[k + 1] - 1]:
                    sums[p] += max(min(share, 1 - share), 0.0)
    return np.asarray(sums)
