"""Scatter matrices, and their shrinkage towards a sphere."""

import numpy as np

from .._runtime.types import Array, Computed


def scatter(rows: Array) -> Computed:
    """Return the sums of squares and products about the mean.

    >>> scatter(np.array([[0.0, 1], [2, 1]]))
    array([[2., 0.],
           [0., 0.]])
    """
    centred = rows - rows.mean(axis=0)
    return centred.T @ centred


def ridged(covariance: Array, fraction: float, like: Array | None = None) -> Computed:
    """Move a covariance some way towards a sphere with its mean variance, or that of `like`.

    >>> ridged(np.diag([2.0, 0]), 0.5).diagonal()
    array([1.5, 0.5])
    """
    width = covariance.shape[-1]
    size = max(np.trace(covariance if like is None else like) / width, 1e-6)
    return (1 - fraction) * covariance + fraction * size * np.eye(width)
