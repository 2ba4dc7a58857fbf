"""Exponentially weighted means that start afresh after a signal."""

import numpy as np

from libc.math cimport sqrt


def chart(
    const double[:, ::1] features, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] starts,
    const double[::1] rates, const double[::1] limits, double[::1] means, double[:, ::1] kept,
):
    """Return the length of each part's mean over its limit, after each of these rows of features.

    Part k has the features from `starts[k]` on. `means` change in place, and `kept` gets them
    after each row, unless it is None.
    """
    cdef Py_ssize_t t, k, f
    cdef double total
    cdef bint signals, keeps = kept is not None
    result = np.empty((rows.shape[0], rates.shape[0]))
    cdef double[:, ::1] scores = result
    with nogil:
        for t in range(rows.shape[0]):
            signals = False
            for k in range(rates.shape[0]):
                total = 0
                for f in range(starts[k], starts[k + 1]):
                    means[f] = (1 - rates[k]) * means[f] + rates[k] * features[rows[t], f]
                    total += means[f] * means[f]
                scores[t, k] = sqrt(total) / limits[k]
                signals |= scores[t, k] > 1
            if keeps:
                kept[t] = means
            if signals:
                means[:] = 0
    return result
