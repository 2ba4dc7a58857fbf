"""Which rows have too much say in a whitening to be left out without a new one."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.whitening import Whitening

# The fraction of the scatter along its own direction that a row may supply.
_MOST_LEVERAGE = 0.05


def sways_the_fit(reference: dk.Reference, whitening: Whitening | None, rows: Array) -> Computed:
    """Mark those among some rows. A gross outlier has no say, unless it is off the others' hull."""
    if whitening is None:
        return np.zeros(len(rows), bool)
    points = reference.rows[rows]
    is_far = whitening.squared_lengths(points) > _MOST_LEVERAGE * reference.size
    return (is_far & reference.bulk[rows]) | whitening.excludes(points)
