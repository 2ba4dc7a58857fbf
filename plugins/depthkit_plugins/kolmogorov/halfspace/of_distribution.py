"""Halfspace depth with respect to a distribution, without draws from it."""

from functools import partial

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.directions import unit_vectors
from depthkit.laws import Law
from depthkit.search import minimise

from ..._shared.fractions import OneMinusFraction
from ..line import closeness


class HalfspaceOnLine(OneMinusFraction):
    """The one-sample Kolmogorov–Smirnov statistic."""

    uses_law = True

    def __init__(self, law: Law) -> None:
        self.law = law

    def score(self, patterns: Array) -> Computed:
        values = patterns[..., 0]
        mass = self.law.mass(values)
        tails = self.law.below(values) + mass, self.law.above(values) + mass
        return -closeness(*tails, 1) / patterns.shape[1]


class HalfspaceOfMixture(OneMinusFraction):
    """Φ(−r) for a point and one normal. Otherwise the best direction is found numerically."""

    uses_law = True

    def __init__(self, reference: dk.Reference, mixture: dk.NormalMixture) -> None:
        self.reference = reference
        self.centre, self.matrix = mixture.mean, np.linalg.inv(np.linalg.cholesky(mixture.cov)).T
        self.white = dk.NormalMixture(
            mixture.weights,
            (mixture.means - self.centre) @ self.matrix,
            self.matrix.T @ mixture.covariances @ self.matrix,
        )

    def score(self, patterns: Array) -> dk.Score:
        from scipy.special import log_ndtr, ndtr

        white = ((patterns - self.centre) @ self.matrix).clip(-1e100, 1e100)
        if len(self.white.weights) == 1 and patterns.shape[1] == 1:
            distance = np.linalg.norm(white[:, 0], axis=1)
            return -ndtr(-distance), -log_ndtr(-distance)
        # Each component on its own would choose these directions.
        differences = white.mean(axis=1)[:, None] - self.white.means
        guesses = np.einsum("kij,pkj->pki", np.linalg.inv(self.white.covariances), -differences)
        rng, dimension = self.reference.rng("search"), white.shape[2]
        random = np.broadcast_to(
            rng.standard_normal((200, dimension)), (len(white), 200, dimension)
        )
        guesses = np.concatenate([guesses + 1e-12 * random[:, :1], random], axis=1)
        guesses = unit_vectors(guesses)
        _, logs = minimise(partial(self._log_closeness, white), guesses, np.eye(dimension), rng)
        return -np.exp(logs), -logs

    def cost(self, size: int) -> dk.Cost:
        components, dimension = self.white.means.shape
        if components == size == 1:
            return dk.Cost(1e-7, 4 * dimension)
        work = components * (size + dimension)
        return dk.Cost(1e-4 * work * dimension, 500 * work)

    def _log_closeness(self, white: Array, directions: Array) -> Computed:
        """ln(1 − the one-sided distance) for each pattern and each of its (D, d) directions."""
        from scipy.special import log_ndtr

        size = white.shape[1]
        heights = np.sort(directions @ white.transpose(0, 2, 1), axis=-1)
        means, spreads = (part[:, :, None] for part in self.white.along(directions))
        with np.errstate(divide="ignore"):
            terms = log_ndtr((heights[..., None] - means) / spreads) + np.log(self.white.weights)
            rest = np.log(np.arange(size - 1, -1, -1) / size)
        return np.logaddexp(np.logaddexp.reduce(terms, axis=-1), rest).min(axis=-1)
