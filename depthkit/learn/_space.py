"""Standardised coordinates, for the automatic depths and the rules for ties."""

import numpy as np

from .._runtime.types import Array, Computed
from ..rounding import Rounding, robust_scale

_FAR = 1e100
_BENDS = np.array([0.001, 0.1, 0.3, 1, 3, 10])


class Space:
    """Standardises the columns, and turns a table with more columns than rows into a square one.

    What the rows do not vary in cannot tell classes apart, and is dropped. With `strict` it is
    kept, as it does tell an outlier, and so are all the columns.
    """

    def __init__(self, rows: Array, strict: bool = False) -> None:
        rounding = Rounding.of(rows)
        self.centre, scale = robust_scale(rows, rounding)
        # Winsorised, so that one wild value does not flatten the rest of its column.
        spread = ((rows - self.centre).clip(-10 * scale, 10 * scale) / scale).std(axis=0) * scale
        self.slack = 2 * rounding(self.centre)
        self.scale = np.where(spread > self.slack / 2, spread, np.inf)
        # If one row of m left a constant column, it would be √m deviations out. None did, so a
        # point that does is put twice as far.
        self.jump = strict * 2 * np.isinf(self.scale) * len(rows) ** 0.5
        self.axes: Array | None = None
        if rows.shape[1] > len(rows) and not strict:
            self.axes = np.linalg.svd(self(rows), full_matrices=False)[2].T

    def __call__(self, points: Array) -> Array:
        gaps = points - self.centre
        with np.errstate(over="ignore"):
            standard: Array = (gaps / self.scale).clip(-_FAR, _FAR)
        if self.jump.any():
            standard += self.jump * np.sign(gaps) * (np.abs(gaps) > self.slack)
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

    def _bent(self, points: Array, bend: Array) -> Computed:
        with np.errstate(over="ignore"):
            heights = ((points - self.start) / self.scale).clip(-_FAR, _FAR) * bend
        return np.sign(heights) * np.log1p(np.abs(heights))


def _skewness(rows: Array) -> Computed:
    centred = rows - rows.mean(axis=0)
    return ((centred / np.maximum(centred.std(axis=0), 1e-30)) ** 3).mean(axis=0)


def scatter(rows: Array) -> Computed:
    """The sums of squares and products about the mean."""
    centred = rows - rows.mean(axis=0)
    return centred.T @ centred


def ridged(covariance: Array, fraction: float, like: Array | None = None) -> Computed:
    """Move a covariance some way towards a sphere with its mean variance, or that of `like`."""
    width = covariance.shape[-1]
    size = max(np.trace(covariance if like is None else like) / width, 1e-6)
    return (1 - fraction) * covariance + fraction * size * np.eye(width)


def inverse_root(covariance: Array) -> Array:
    """A matrix that whitens rows with this covariance, or one for each of a stack."""
    return np.linalg.inv(np.linalg.cholesky(covariance)).mT


def least_gaps(rows: Array, slack: float = 0) -> Computed:
    """Each column's least gap if its values repeat, as rounded ones do: else 0, or inf if none."""
    gaps = np.diff(np.sort(rows, axis=0), axis=0)
    least = np.where(gaps > slack, gaps, np.inf).min(axis=0, initial=np.inf)
    return np.where((gaps <= slack).any(axis=0) | np.isinf(least), least, 0)
