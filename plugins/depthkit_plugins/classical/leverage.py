"""Takes one row out of a covariance matrix, by Sherman and Morrison's update."""

from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed

# Closer to full leverage than this, the update loses too many digits.
_LEAST_FRACTION = 1e-3


def fraction_left(squared_lengths: Array, size: int) -> Computed:
    """The fraction of the scatter along each whitened row that the other rows supply."""
    return np.maximum(1 - size * squared_lengths / max(size - 1, 1) ** 2, _LEAST_FRACTION)


def in_fit(reference: dk.Reference, robust: bool, rows: Array) -> tuple[Array, int]:
    """Whether each of these rows is among those that gave the moments, and how many did."""
    fitted = reference.bulk if robust else np.ones(reference.size, dtype=bool)
    return fitted[rows], int(fitted.sum())


def refit_where(
    left: Array, scores: Array, statistic: dk.Statistic, rows: Array, **options: Any
) -> Array:
    """Score afresh the rows, or the (k, n) sets of rows, for which the update will not do."""
    reference = statistic.reference
    for k in np.flatnonzero(left <= _LEAST_FRACTION):
        dk.checkpoint()
        own = np.ravel(rows[k])
        others = type(statistic)(reference.without(own), **options)
        scores[k] = np.asarray(others.score(reference.rows[None, own]))[0]
    return scores
