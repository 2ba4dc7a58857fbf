"""Standardised coordinates, for the automatic depths and the rules for ties."""

import numpy as np

from .._runtime.types import Array, Computed
from ..rounding import Rounding, robust_scale
from ..scale import Standardiser

# Squares and their sums stay finite up to here.
_FAR = 1e100
# From nearly a straight line to nearly a logarithm, in units of the column's median deviation.
_BENDS = np.array([0.001, 0.1, 0.3, 1, 3, 10])


class Space:
    """Standardises the columns, and turns a table with more columns than rows into a square one.

    What the rows do not vary in cannot tell classes apart, and is dropped.
    """

    def __init__(self, rows: Array) -> None:
        self.standardise, self.axes = Standardiser(rows), None
        if rows.shape[1] > len(rows):
            self.axes = np.linalg.svd(self(rows), full_matrices=False)[2].T

    def __call__(self, points: Array) -> Array:
        standard = self.standardise(points, constants=False)
        return standard if self.axes is None else standard @ self.axes


class Unskewed:
    """A `Space` after each column gets whichever shifted logarithm makes it most symmetric."""

    def __init__(self, rows: Array) -> None:
        centre, self.scale = robust_scale(rows, Rounding.of(rows))
        skew = _skewness(((rows - centre) / self.scale).clip(-_FAR, _FAR))
        self.scale *= np.where(skew < 0, -1, 1)
        self.start = np.where(skew < 0, rows.max(axis=0), rows.min(axis=0))
        trials = [np.abs(_skewness(self._bent(rows, bend))) for bend in _BENDS]
        self.bend = _BENDS[np.argmin(np.round(trials, 6), axis=0)]
        self.space = Space(self._bent(rows, self.bend))

    def __call__(self, points: Array) -> Array:
        return self.space(self._bent(points, self.bend))

    def _bent(self, points: Array, bend: Array | float) -> Computed:
        with np.errstate(over="ignore"):
            heights = ((points - self.start) / self.scale).clip(-_FAR, _FAR) * bend
        return np.sign(heights) * np.log1p(np.abs(heights))


def _skewness(rows: Array) -> Computed:
    centred = rows - rows.mean(axis=0)
    centred /= np.maximum(centred.std(axis=0), 1e-30)
    return (centred * centred * centred).mean(axis=0)


def inverse_root(covariance: Array) -> Array:
    """A matrix that whitens rows with this covariance, or one for each of a stack."""
    return np.linalg.inv(np.linalg.cholesky(covariance)).mT
