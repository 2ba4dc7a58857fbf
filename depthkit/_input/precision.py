"""Gives groups that were held in float32 and in float64 the same values."""

import numpy as np

from .._runtime.types import Array


def in_one_precision(values: Array, groups: Array) -> Array:
    """Give a group in float32 the doubles of other groups that round to its (m, T, d) values.

    The two versions of 0.1 would otherwise be two values, and each group would have only one.
    """
    values = values.copy()
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    in_double = np.abs(single - values) > 0
    # Whole numbers are exact in either precision.
    in_single = ~in_double & (np.floor(single) < single)
    for column in np.flatnonzero(in_double.any(axis=(0, 1)) & in_single.any(axis=(0, 1))):
        precise = np.bincount(groups, in_double[..., column].any(axis=1)) > 0
        cells = in_single[..., column] & ~precise[groups, None]
        if cells.any():
            doubles = np.sort(values[..., column][in_double[..., column]])
            rounded, given = doubles.astype(np.float32), single[cells, column]
            places = rounded.searchsorted(given).clip(max=len(doubles) - 1)
            values[cells, column] = np.where(rounded[places] == given, doubles[places], given)
    return values
