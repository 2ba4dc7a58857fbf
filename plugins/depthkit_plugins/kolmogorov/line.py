"""The Kolmogorov–Smirnov distance on a line."""

import numpy as np

from depthkit import Array


def closeness(at_most: Array, at_least: Array, total: float) -> Array:
    """Return n × total × (1 − distance) for patterns whose n points are on the last axis.

    The arguments are the reference's weight at or below, and at or above, each point.
    Counts give whole numbers.

    >>> closeness(np.array([1, 4]), np.array([4, 1]), total=4) / (2 * 4)
    np.float64(0.75)
    """
    size = at_most.shape[-1]
    if size == 1:
        return np.minimum(at_most, at_least)[..., 0]
    rest = total * np.arange(size - 1, -1, -1)
    tails = np.minimum(np.sort(at_most, axis=-1), np.sort(at_least, axis=-1))
    least: Array = (size * tails + rest).min(axis=-1)
    return least
