"""The geometry of the functional boxplot of Sun and Genton."""

from typing import NamedTuple

import numpy as np

from .._core.depth import Depth
from .._runtime.types import Array
from .median import deepest_row


class FunctionalBox(NamedTuple):
    """Each envelope is a lower and an upper row, with NaN where too few curves are observed."""

    median: int
    #: That of the deepest half.
    inner: Array
    #: That of the curves that stay within the fences.
    outer: Array
    #: The numbers of the other curves, from the least deep.
    outliers: Array


def functional_box(model: Depth, rows: Array, factor: float) -> FunctionalBox:
    """Return the parts for the reference's curves, whose values are these rows."""
    keys = model.scorer.score(model.reference.rows[:, None], own=True).key
    order = np.argsort(keys, kind="stable")
    half = rows[order[: (len(rows) + 1) // 2]]
    # Where only a few of them were observed, their envelope is too narrow for a fence.
    enough = np.count_nonzero(~np.isnan(half), axis=0) >= min(len(half) / 2, 10)
    low, high = inner = np.where(enough, _envelope(half), np.nan)
    reach = factor * (high - low) + 1e-12 * np.abs(inner).max(axis=0)
    outside = ((rows < low - reach) | (rows > high + reach)).any(axis=1)
    outliers = np.array(
        [row for row in np.argsort(-keys, kind="stable") if outside[row]], dtype=int
    )
    outer = np.where(enough, _envelope(rows[~outside]), np.nan)
    return FunctionalBox(deepest_row(model), inner, outer, outliers)


def _envelope(rows: Array) -> Array:
    return np.array([np.fmin.reduce(rows), np.fmax.reduce(rows)])
