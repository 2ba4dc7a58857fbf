"""Mixtures of normal distributions, for which many depths have closed forms."""

from typing import Any

import numpy as np

from .. import options
from .._runtime.types import Array, Computed


class NormalMixture:
    """A mixture of normal distributions in any dimension.

    Parameters
    ----------
    weights : (K,) array
        The probabilities of the K components. They must sum to 1.
    means : (K, d) array, or (K,) if d = 1
        The mean of each component.
    covariances : (K, d, d) array, or (K,)
        The covariance matrix of each component, or one variance that holds along every axis.

    See Also
    --------
    depthkit.Depth : Takes a mixture as its reference.

    Examples
    --------
    >>> import depthkit as dk
    >>> two_modes = dk.NormalMixture([0.5, 0.5], [-3, 3], [1, 1])
    >>> two_modes.cdf([0.0]), two_modes.cov
    (array([0.5]), array([[10.]]))
    """

    __module__ = "depthkit"

    def __init__(self, weights: Any, means: Any, covariances: Any) -> None:
        weights = options.numbers("weights", weights)
        means, covariances = (
            options.numbers("means", means),
            options.numbers("covariances", covariances),
        )
        if weights.ndim != 1 or (weights < 0).any() or not np.isclose(weights.sum(), 1):
            raise ValueError(f"weights must be non-negative and sum to 1, not {weights}.")
        count, self._given_weights = len(weights), weights
        if means.ndim not in (1, 2) or len(means) != count or not means.size:
            raise ValueError(f"means has shape {means.shape}, but must be ({count}, d).")
        self.weights, self.means = weights / weights.sum(), means.reshape(count, -1)
        self.dimension: int = self.means.shape[1]
        shape = (count, self.dimension, self.dimension)
        if covariances.shape in ((count,), (count, 1)):
            covariances = covariances.reshape(count, 1, 1) * np.eye(self.dimension)
        if covariances.shape != shape:
            raise ValueError(f"covariances has shape {covariances.shape}, but must be {shape}.")
        self.covariances = covariances
        self.factors = np.array([_factor(matrix, k) for k, matrix in enumerate(covariances)])
        for values in (self.weights, self.covariances, self.factors):
            values.flags.writeable = False

    @property
    def mean(self) -> Computed:
        """The mean, (d,)."""
        return self.weights @ self.means

    @property
    def cov(self) -> Array:
        """The covariance, (d, d)."""
        differences = self.means - self.mean
        return np.tensordot(
            self.weights, self.covariances + differences[:, :, None] * differences[:, None], 1
        )

    def rvs(self, size: int = 1, random_state: Any = None) -> Array:
        """Draw a (size, d) sample.

        Parameters
        ----------
        size : int, default 1
            The number of rows.
        random_state : int, Generator or None, default None
            The seed. None gives a different sample on each call.
        """
        rng = np.random.default_rng(random_state)
        component = rng.choice(len(self.weights), size, p=self.weights)
        sample = rng.standard_normal((size, self.dimension))
        for k, (mean, factor) in enumerate(zip(self.means, self.factors, strict=True)):
            sample[component == k] = mean + sample[component == k] @ factor.T
        return sample

    def pdf(self, points: Any) -> Array:
        """Return the density at (..., d) points, or at (...) if d = 1."""
        return np.exp(self.logpdf(points))

    def logpdf(self, points: Any) -> Computed:
        """Return the logarithm of the density."""
        points = np.asarray(points, dtype=float)
        if self.dimension == 1 and (points.ndim < 2 or points.shape[-1] != 1):
            points = points[..., None]
        if points.shape[-1:] != (self.dimension,):
            raise ValueError(
                f"points has shape {points.shape}, but must be (..., {self.dimension})."
            )
        logs = np.full(points.shape[:-1], -np.inf)
        for weight, mean, factor in zip(self.weights, self.means, self.factors, strict=True):
            with np.errstate(over="ignore", divide="ignore"):
                squares = np.square((points - mean) @ np.linalg.inv(factor).T).sum(axis=-1)
                height = np.log(weight) - np.log(factor.diagonal()).sum()
            logs = np.logaddexp(logs, height - squares / 2)
        return logs - self.dimension / 2 * np.log(2 * np.pi)

    def cdf(self, values: Any) -> Array:
        """Return P(X ≤ x), if d = 1."""
        return self._tail(values, 1)

    def sf(self, values: Any) -> Array:
        """Return P(X > x), if d = 1."""
        return self._tail(values, -1)

    def ppf(self, shares: Any) -> Computed:
        """Return the quantiles, if d = 1."""
        from scipy.optimize.elementwise import find_root
        from scipy.special import ndtri

        shares = np.asarray(shares, dtype=float)
        spreads = self.factors[:, 0, 0]
        each = self.means[:, 0] + spreads * ndtri(shares)[..., None]
        if len(spreads) == 1:
            return each[..., 0]
        bracket = each.min(axis=-1) - spreads.min(), each.max(axis=-1) + spreads.min()
        with np.errstate(invalid="ignore"):
            found = find_root(lambda x, share: self.cdf(x) - share, bracket, args=(shares,))
        return np.where(np.isfinite(each[..., 0]), found.x, each[..., 0])

    def along(self, directions: Array) -> tuple[Array, Array]:
        """Return the (..., K) means and standard deviations along (..., d) vectors."""
        spreads = np.linalg.norm(np.einsum("...i,kij->...kj", directions, self.factors), axis=-1)
        return directions @ self.means.T, spreads

    def tails(self, directions: Array, heights: Array) -> tuple[Array, Array]:
        """Return the probabilities below and above (K, ...) heights along (K, d) directions."""
        from scipy.special import ndtr

        means, spreads = self.along(np.expand_dims(directions, [*range(1, heights.ndim)]))
        standard = (heights[..., None] - means) / spreads
        return ndtr(standard) @ self.weights, ndtr(-standard) @ self.weights

    def _tail(self, values: Any, sign: int) -> Computed:
        from scipy.special import ndtr

        if self.dimension > 1:
            raise ValueError("cdf, sf and ppf are for a univariate mixture.")
        parts = zip(self.weights, self.means[:, 0], sign * self.factors[:, 0, 0], strict=True)
        return sum(w * ndtr(np.subtract(values, mean) / spread) for w, mean, spread in parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return NormalMixture, (self._given_weights, self.means, self.covariances)

    def __repr__(self) -> str:
        parts = self.weights, self.means, self.covariances
        return f"NormalMixture({', '.join(str(part.tolist()) for part in parts)})"


def _factor(covariance: Array, number: int) -> Array:
    scale = np.sqrt(np.abs(covariance.diagonal()))
    if (np.abs(covariance - covariance.T) <= 1e-9 * np.outer(scale, scale)).all():
        try:
            return np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            pass
    raise ValueError(f"covariances[{number}] must be symmetric and positive definite.")
