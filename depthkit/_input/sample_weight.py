"""Reads the weights of a sample's rows."""

from typing import Any

import numpy as np

from .._runtime.checks import place_of
from .._runtime.types import Array
from .containers import matched
from .tables import read_table


def read_weights(weights: Any, size: int, labels: Any) -> Array:
    """Return one weight for each row. A Series is matched to a frame by its index."""
    if isinstance(weights, str):
        raise TypeError(f"sample_weight must be numbers, such as frame[{weights!r}], not a name.")
    weights = matched(weights, labels, "sample_weight")
    values = read_table(weights, "sample_weight", copy=True).values
    if values.shape != (size,):
        raise ValueError(
            f"sample_weight has shape {values.shape}, but needs one weight for each of the "
            f"reference's {size} rows."
        )
    for row in np.flatnonzero(values < 0)[:1]:
        where = place_of([row], None, labels)
        raise ValueError(
            f"sample_weight is negative, {values[row]:g},{where}. Use 0 to drop a row."
        )
    if not values.any():
        raise ValueError("sample_weight is 0 for every row. At least one must be positive.")
    if values.max() > 1e100:
        raise ValueError("sample_weight passes the limit of 1e100. Divide it by its mean.")
    return values
