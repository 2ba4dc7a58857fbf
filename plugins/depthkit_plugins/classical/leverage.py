"""Takes one row out of a covariance matrix, by Sherman and Morrison's update."""

from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.hull import Hull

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
    left: Array, scores: Array, statistic: dk.Statistic, rows: Array, worst: float, **options: Any
) -> Array:
    """Score afresh the rows, or the (k, n) sets of rows, for which the update will not do.

    Those off the hull of the others, as all are in a wide table, get the `worst` without a fit.
    """
    reference, doubtful = statistic.reference, np.flatnonzero(left <= _LEAST_FRACTION)
    if not len(doubtful):
        return scores
    numbers, sets = np.unique(rows[doubtful]), rows[doubtful].reshape(len(doubtful), -1)
    alone = Hull(reference.rows, reference.rounding).rests_on(reference.rows, numbers)
    off = np.isin(sets, numbers[alone]).any(axis=1)
    scores[doubtful[off]] = worst
    for k in doubtful[~off]:
        dk.checkpoint()
        own = np.ravel(rows[k])
        others = type(statistic)(reference.without(own), **options)
        scores[k] = np.asarray(others.score(reference.rows[None, own]))[0]
    return scores
