"""The point with the least sum of distances to the rows, by Weiszfeld's iteration."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed


def geometric_median_weights(rows: Array) -> Computed:
    """Return weights, with a sum of 1, under which the mean of the rows is their geometric median.

    >>> geometric_median_weights(np.array([[0.0, 0], [0, 0], [4, 1]]))
    array([0.5, 0.5, 0. ])
    """
    rows = (rows - np.median(rows, axis=0)).clip(-1e150, 1e150)
    point, tried = np.zeros(rows.shape[1]), -1
    for _ in range(2000):
        dk.checkpoint()
        weights, at = _inverse_distances(rows, point)
        nearest = int(at.argmax() if at.any() else weights.argmax())
        # The iteration only creeps towards a row, so test the nearest one itself.
        if nearest != tried:
            pulls, copies = _inverse_distances(rows, rows[nearest])
            pull = np.linalg.norm(pulls @ (rows - rows[nearest]))
            if pull < copies.sum() * (1 + (1e-9 if at.any() else -1e-9)):
                return copies / copies.sum()
            tried = nearest
        pull = weights @ (rows - point)
        if np.linalg.norm(pull) <= 1e-12 * len(rows):
            break
        # At a row that is not the median, Vardi and Zhang's shorter step leaves it.
        point = point + pull / weights.sum() * (1 - at.sum() / np.linalg.norm(pull))
    return weights / weights.sum()


def _inverse_distances(rows: Array, point: Array) -> tuple[Array, Array]:
    """They are 0 for the rows at the point, which the second array marks."""
    gaps = rows - point
    distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    return 1 / np.where(distances > 0, distances, np.inf), distances == 0
