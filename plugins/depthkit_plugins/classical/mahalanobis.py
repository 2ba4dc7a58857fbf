"""Mahalanobis depth, from Hotelling's statistic."""

import math
import warnings

import numpy as np

import depthkit as dk
from depthkit import Array, options
from depthkit.hull import Hull, robust_scale
from depthkit.whitening import Whitening

from ..remedies import FEW_ROWS
from .leverage import refit_where, share_left


class Mahalanobis(dk.Statistic):
    """Mahalanobis depth 1/(1 + T), with Hotelling's T = n(x̄ − μ)ᵀΣ⁻¹(x̄ − μ).

    Parameters
    ----------
    estimator : {"moment", "mcd"}
        With "mcd", both μ and Σ are the reweighted minimum covariance determinant estimates.

    Examples
    --------
    >>> dk.depth([2, 4], [1, 2, 3], "mahalanobis")
    array([1. , 0.2])
    """

    remedy = FEW_ROWS

    def __init__(self, reference: dk.Reference, estimator: str = "moment") -> None:
        self.reference = reference
        self.slow_fit = options.choice("estimator", estimator, ("moment", "mcd")) == "mcd"
        self.exact = not self.slow_fit
        if self.slow_fit:
            rows, self.factor = _mcd(reference, reference.rows)
            self.whitening = Whitening(rows, reference.rounding)
        else:
            self.whitening, self.factor = reference.whitening(), 1.0
            self.uses_law = bool(reference.law and reference.law.moments())

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        count, size, dimension = patterns.shape
        means = patterns[:, 0] if size == 1 else patterns.mean(axis=1)
        squares = self.whitening.squared_lengths(means)
        off = self.whitening.excludes(patterns.reshape(-1, dimension))
        if off.any():
            squares[off.reshape(count, size).any(axis=1)] = np.inf
        return np.asarray(squares * (size / self.factor))

    def leave_one_out(self, rows: Array) -> Array:
        m, points = self.reference.size, self.reference.rows.take(rows, axis=0)
        squares = self.score(points[:, None])
        left = share_left(squares, m)
        return refit_where(left, squares * m**2 * (m - 2) / (m - 1) ** 3 / left, self, rows)

    def deepest(self, guess: Array) -> Array:
        return self.whitening.centre.copy()

    def cost(self, size: int) -> dk.Cost:
        values = size * self.reference.dimension
        return dk.Cost(1e-9 * (5 + values + self.whitening.matrix.size / 10), 4 * values)


def _mcd(reference: dk.Reference, rows: Array) -> tuple[Array, float]:
    """The rows that the reweighted estimate keeps, and a factor for their covariance."""
    from sklearn.covariance import MinCovDet

    hull = Hull(rows, reference.rounding)
    if hull.rank == 0 or len(rows) <= hull.rank + 1:
        return rows, 1.0
    values, counts = np.unique(rows, axis=0, return_counts=True)
    if 2 * counts.max() >= len(rows) + hull.rank + 1:
        return values[[counts.argmax()]], 1.0
    # scikit-learn's tolerances are absolute, so it gets standardised columns of full rank.
    centre, scale = robust_scale(rows, reference.rounding)
    standard = ((rows - centre) / scale)[:, hull.columns()].clip(-1e100, 1e100)
    with warnings.catch_warnings():
        # It warns when most rows lie in a flat, which is handled below.
        warnings.simplefilter("ignore")
        fit = MinCovDet(store_precision=False, random_state=reference.seed % 2**32).fit(standard)
    core = Hull(rows[fit.raw_support_], reference.rounding)
    if core.rank < hull.rank:
        return _mcd(reference, rows[~core.excludes(rows)])
    kept = standard[fit.support_]
    return rows[fit.support_], float(np.trace(fit.covariance_) / kept.var(axis=0, ddof=1).sum())
