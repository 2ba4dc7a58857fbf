"""The mean and covariance of features that may be missing, and the regressions that they imply."""

from collections.abc import Iterator

import numpy as np

from .._runtime.chunks import equally_incomplete
from .._runtime.types import Array, Computed
from . import _sweep

# Of the EM algorithm. Stopping early only shrinks the correlations of a mostly missing feature.
_STEPS = 8
# Past so many features, fewer rows say too little of the correlations to be worth their cost.
_WIDE = 1000


class Normal:
    """A normal distribution that is fitted to standardised rows, in which NaN is a missing value.

    With over 1,000 features, and fewer rows, the features count as independent.

    Parameters
    ----------
    rows : (m, p) array
    ridge : float
        What is added to each feature's sum of squares.

    Examples
    --------
    >>> normal = Normal(np.array([[-1, -2.0], [0, 0], [1, 2]]), ridge=1e-6)
    >>> normal.completed(np.array([[2, np.nan]])).round(3)
    array([[2., 4.]])
    """

    def __new__(cls, rows: Array, ridge: float) -> Normal:
        return super().__new__(_Independent if rows.shape[1] > max(_WIDE, len(rows)) else cls)

    def __getnewargs__(self) -> tuple[Array, float]:
        return np.empty((0, 0)), 0.0

    def __init__(self, rows: Array, ridge: float) -> None:
        self.size, missing = len(rows), np.isnan(rows)
        counts = (self.size - missing.sum(axis=0)).clip(1)
        self.mean: Array = np.nansum(rows, axis=0) / counts
        centred = np.where(missing, 0, rows - self.mean)
        unseen = np.diag(np.square(centred).sum(axis=0) / counts * (self.size - counts))
        for step in range(_STEPS if missing.any() else 1):
            if step:
                filled, unseen = self._expectations(rows)
                self.mean = filled.mean(axis=0)
                centred = filled - self.mean
            scatter = centred.T @ centred + unseen + ridge * np.eye(len(unseen))
            #: The inverse of the sums of squares and products.
            self.precision: Array = np.linalg.inv(scatter)

    def completed(self, points: Array) -> Array:
        """Return the points with each missing value replaced by its conditional mean."""
        if not np.isnan(points).any():
            return points
        filled = np.array(points)
        for rows, cells, means, _ in self._conditionals(points):
            filled[rows, cells] = means
        return filled

    def leverages(self, points: Array) -> Computed:
        """Return the squared Mahalanobis distances, in the observed features, divided by m."""
        centred = self.completed(points) - self.mean
        return np.einsum("ij,ij->i", centred @ self.precision, centred).clip(0)

    def predictions(self, points: Array, starts: Array, own: Array | bool) -> tuple[Array, Array]:
        """Predict each block of features from all the observed features outside it.

        Return the predictions, and their standard errors as multiples of that for a complete point
        at the mean. Both are NaN in a missing block.

        Parameters
        ----------
        points : (q, p) array
        starts : array
            Where each block starts, and the last ends.
        own : bool or (q,) array
            Marks the points that are rows of the fit. Each is predicted from the other rows.
        """
        centred = np.subtract(points, self.mean, order="C")
        pulls = np.where(np.isnan(centred), 0, centred) @ self.precision
        residuals, leverages, variances = _sweep.residuals(self.precision, starts, centred, pulls)
        leverages = leverages.clip(0) + 1 / self.size
        if np.any(own):
            rest = np.where(np.reshape(own, (-1, 1)), (1 - leverages).clip(1e-9), 1)
            residuals, leverages = residuals / rest, leverages / rest
        return points - residuals, np.sqrt(variances * (1 + leverages))

    def _expectations(self, rows: Array) -> tuple[Array, Array]:
        """The completed rows, and the sum of the covariances of what was filled in."""
        filled, width = np.array(rows), rows.shape[1]
        unseen = np.zeros(width * width)
        for numbers, cells, means, inverses in self._conditionals(rows):
            filled[numbers, cells] = means
            places = width * cells[:, :, None] + cells[:, None]
            unseen += np.bincount(places.ravel(), inverses.ravel(), len(unseen))
        return filled, unseen.reshape(width, width) / self.size

    def _conditionals(self, points: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Yield rows that lack as many cells, those cells, their means and their covariances."""
        missing = np.isnan(points)
        for rows, cells in equally_incomplete(missing):
            pulls = np.where(missing[rows], 0, points[rows] - self.mean) @ self.precision
            inverses = np.linalg.inv(self.precision[cells[:, :, None], cells[:, None]])
            shifts = inverses @ np.take_along_axis(pulls, cells, 1)[..., None]
            yield rows[:, None], cells, self.mean[cells] - shifts[..., 0], inverses


class _Independent(Normal):
    """Its `precision` is only the diagonal."""

    def __init__(self, rows: Array, ridge: float) -> None:
        self.size, counts = len(rows), np.count_nonzero(~np.isnan(rows), axis=0).clip(1)
        self.mean = np.nansum(rows, axis=0) / counts
        squares = np.nansum(np.square(rows - self.mean), axis=0) * self.size / counts
        self.precision = 1 / (squares + ridge)

    def completed(self, points: Array) -> Computed:
        return np.where(np.isnan(points), self.mean, points)

    def leverages(self, points: Array) -> Computed:
        return np.square(self.completed(points) - self.mean) @ self.precision

    def predictions(self, points: Array, starts: Array, own: Array | bool) -> tuple[Array, Array]:
        shifts = np.reshape(own, (-1, 1)) * (points - self.mean) / max(self.size - 1, 1)
        return self.mean - shifts, 1 + 0 * points
