"""The point with the least sum of distances to the rows, by Weiszfeld's iteration."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.weights import midpoints


def geometric_median_weights(rows: Array, copies: Array | None = None) -> Computed:
    """Return weights, with a sum of 1, under which the mean of the rows is their geometric median.

    >>> geometric_median_weights(np.array([[0.0, 0], [0, 0], [4, 1]]))
    array([0.5, 0.5, 0. ])
    """
    if copies is None:
        start, copies = np.median(rows, axis=0), np.ones(len(rows))
    else:
        start = midpoints(rows.T, [copies.sum() / 2], copies)[:, 0]
    rows = (rows - start).clip(-1e150, 1e150)
    point, tried = np.zeros(rows.shape[1]), -1
    for _ in range(2000):
        dk.checkpoint()
        weights, at = _inverse_distances(rows, copies, point)
        nearest = int(at.argmax() if at.any() else weights.argmax())
        # The iteration only creeps towards a row, so test the nearest one itself.
        if nearest != tried:
            pulls, own = _inverse_distances(rows, copies, rows[nearest])
            pull = np.linalg.norm(pulls @ (rows - rows[nearest]))
            if pull < own.sum() * (1 + (1e-9 if at.any() else -1e-9)):
                return own / own.sum()
            tried = nearest
        pull = weights @ (rows - point)
        if np.linalg.norm(pull) <= 1e-12 * copies.sum():
            break
        # At a row that is not the median, Vardi and Zhang's shorter step leaves it.
        point = point + pull / weights.sum() * (1 - at.sum() / np.linalg.norm(pull))
    return weights / weights.sum()


def _inverse_distances(rows: Array, copies: Array, point: Array) -> tuple[Array, Array]:
    """Each row's copies over its distance, or 0 at the point, and the copies that are there."""
    differences = rows - point
    distances = np.sqrt(np.einsum("ij,ij->i", differences, differences))
    return copies / np.where(distances > 0, distances, np.inf), copies * (distances == 0)
