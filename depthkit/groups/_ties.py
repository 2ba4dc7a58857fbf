"""Runs of equal values."""

import numpy as np

from .._runtime.types import Array


def places_in_ties(ordered: Array) -> tuple[Array, Array]:
    """Return each sorted value's place among its equals, and their number, along the last axis.

    >>> places_in_ties(np.array([1, 4, 4, 4, 7]))
    (array([0, 0, 1, 2, 0]), array([1, 3, 3, 3, 1]))
    """
    starts = np.ones(ordered.shape, dtype=bool)
    starts[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    firsts = np.flatnonzero(starts)
    lengths = np.diff(firsts, append=starts.size)
    places = np.arange(starts.size) - firsts.repeat(lengths)
    return places.reshape(starts.shape), lengths.repeat(lengths).reshape(starts.shape)
