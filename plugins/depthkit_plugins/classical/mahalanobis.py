"""Mahalanobis depth, from Hotelling's statistic."""

import math

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.groups import Groupings
from depthkit.hull import Hull
from depthkit.whitening import Whitening, least_determinant

from .._shared.builtin import BuiltIn
from .._shared.remedies import FEW_ROWS
from .leverage import fraction_left, in_fit, refit_where


class Mahalanobis(BuiltIn):
    """Mahalanobis depth 1/(1 + T), with Hotelling's T = n(x̄ − μ)ᵀΣ⁻¹(x̄ − μ).

    Parameters
    ----------
    estimator : {"moment", "robust", "mcd"}
        With "robust", μ and Σ are the moments of the rows that are not gross outliers. With
        "mcd", they are the reweighted minimum covariance determinant estimates.

    Notes
    -----
    Σ has the divisor m − 1.

    - Invariance: affine.
    - Cost: d².
    - Blind to: all but the mean and the covariance, and by default to outliers that mask one
      another.

    References
    ----------
    Mahalanobis (1936), "On the generalised distance in statistics", Proceedings of the National
    Institute of Sciences of India 2.

    Examples
    --------
    >>> dk.depth([2, 4], [1, 2, 3], "mahalanobis")
    array([1. , 0.2])
    """

    curve_options = None
    remedy = FEW_ROWS
    takes_weights = True

    def __init__(self, reference: dk.Reference, estimator: str = "moment") -> None:
        self.reference = reference
        self.estimator = options.choice("estimator", estimator, ("moment", "robust", "mcd"))
        self.slow_fit = estimator == "mcd"
        self.exact = not self.slow_fit
        if self.slow_fit:
            reference.refuse_weights("estimator='mcd', unlike 'robust',")
            rows, self.factor = _mcd(reference)
            self.whitening = Whitening(rows, reference.rounding)
        else:
            self.whitening, self.factor = reference.whitening(estimator == "robust"), 1.0
            self.uses_law = reference.law is not None and reference.law.has_covariance

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Computed:
        count, size, dimension = patterns.shape
        means = patterns[:, 0] if size == 1 else patterns.mean(axis=1)
        squares = self.whitening.squared_lengths(means)
        off = self.whitening.excludes(patterns.reshape(-1, dimension))
        if off.any():
            squares[off.reshape(count, size).any(axis=1)] = np.inf
        return squares * (size / self.factor)

    def leave_one_out(self, rows: Array) -> Array:
        squares = self.score(self.reference.rows.take(rows, axis=0)[:, None])
        fitted, m = in_fit(self.reference, self.estimator == "robust", rows)
        left = np.where(fitted, fraction_left(squares, m), 1)
        factors = np.where(fitted, m**2 * (m - 2) / max(m - 1, 1) ** 3 / left, 1)
        return refit_where(left, squares * factors, self, rows, np.inf, estimator=self.estimator)

    def score_splits(self, splits: Array) -> Array:
        """Take each pattern's rows out of the pooled scatter, which whitening has made a sphere."""
        total, size = self.reference.size, splits.shape[1]
        scores, left = np.zeros((2, len(splits)))
        if self.estimator == "moment" and self.whitening.rank:
            white = self.whitening(self.reference.rows[splits]) / math.sqrt(total - 1)
            sums = white.sum(axis=1, keepdims=True)
            lost, axes = np.linalg.eigh(white.mT @ white + sums.mT @ sums / (total - size))
            left = 1 - lost[:, -1]
            squares = (np.square(sums @ axes)[:, 0] / np.maximum(1 - lost, 1e-9)).sum(axis=1)
            scores = squares * (total / (total - size)) ** 2 * (total - size - 1) / size
        return refit_where(left, scores, self, splits, np.inf, estimator=self.estimator)

    def split_cost(self, size: int) -> dk.Cost | None:
        width = self.reference.dimension
        cost = dk.Cost(1e-6 + 2e-9 * width**2 * (size + width + 50), 4 * width * (size + width))
        return cost if self.estimator == "moment" else None

    def score_groups(self, groupings: Groupings) -> Computed:
        """Σ n(x̄ − μ)ᵀΣ⁻¹(x̄ − μ) over the groups, which is Pillai's trace times N − 1."""
        white = self.whitening(self.reference.rows)
        if self.whitening.rank >= len(white) - 1 > 1:
            raise ValueError(
                f"With {len(white)} rows in {self.whitening.rank} dimensions, every grouping has "
                "the same Mahalanobis statistic. Use the default test."
            )
        parts = groupings.parts(white.shape[1])
        return np.concatenate([part.between(white).sum(axis=1) for part in parts]) / self.factor

    def deepest(self, guess: Array) -> Array:
        return self.whitening.centre.copy()

    def cost(self, size: int) -> dk.Cost:
        values = size * self.reference.dimension
        return dk.Cost(1e-9 * (5 + values + self.whitening.matrix.size / 10), 4 * values)


def _mcd(reference: dk.Reference) -> tuple[Array, float]:
    """The rows that the reweighted estimate keeps, and a factor for their covariance."""
    from scipy.special import chdtri

    rounding, rng = reference.rounding, reference.rng("starts")
    rows = reference.rows[reference.bulk]
    whitening = Whitening(rows, rounding)
    half = math.ceil((reference.size + whitening.rank + 1) / 2)
    while whitening.rank and len(rows) > whitening.rank + 1:
        size, rank = min(half, len(rows)), whitening.rank
        core = rows[least_determinant(whitening(rows), size, rng)]
        hull = Hull(core, rounding)
        if hull.rank >= rank:
            squares = Whitening(core, rounding).squared_lengths(rows)
            factor = _consistency(size, size / reference.size, rank)
            kept = rows[squares < factor * chdtri(rank, 0.025)]
            return kept, _consistency(len(kept), 0.975, rank)
        # Over half of the rows lie in a flat. The estimate is within it, and covers as many.
        rows = rows[~hull.excludes(rows)]
        whitening = Whitening(rows, rounding)
        if whitening.rank >= rank:
            break
    return rows, 1.0


def _consistency(count: int, fraction: float, rank: int) -> float:
    """What makes up for keeping only the central rows of a normal sample."""
    from scipy.special import chdtr, chdtri

    return float((1 - 1 / count) * fraction / chdtr(rank + 2, chdtri(rank, 1 - fraction)))
