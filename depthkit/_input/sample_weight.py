"""Reads the weights of a sample's rows."""

from typing import Any

import numpy as np

from .._runtime.checks import place_of
from .._runtime.types import Array
from .containers import is_pandas
from .tables import read_table


def read_weights(weights: Any, size: int, labels: Any) -> Array:
    """Return one weight for each row. A Series is matched to a frame by its index."""
    if labels is not None and is_pandas(weights, "Series") and not weights.index.equals(labels):
        unmatched = labels.symmetric_difference(weights.index, sort=False)
        if len(unmatched) or not weights.index.is_unique:
            problem = f"only one has {unmatched[0]!r}" if len(unmatched) else "its labels repeat"
            raise ValueError(
                f"sample_weight is matched to the rows by its index, but {problem}. Give it the "
                "data's index, or pass an array to match by position."
            )
        weights = weights.reindex(labels)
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
