"""The terms of the smooth test of fit: a distance, and moments that name the misfit."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.groups import Groupings, rank_rule
from depthkit.laws import Fits, Law
from depthkit.protocols import Term
from depthkit.whitening import Whitening

from .features import Columns, of_columns
from .ranks import normal_scores
from .weights import WEIGHTS

# Pairs count only within blocks of so many rows, which keeps the time linear.
_MOST_ROWS_PAIRED = 400
# The normal tail probability is still a double here.
_LARGEST_SCORE = 37


class FitStatistics:
    """Chooses the terms that suit a distribution. Those of fitted parameters are left out."""

    def __init__(self, reference: dk.Reference, fitted_parts: Collection[str]) -> None:
        assert reference.law is not None
        self.reference, self.law = reference, reference.law
        self.fitted_parts = fitted_parts
        mixture, width = self.law.mixture, self.law.dimension
        self.normal = mixture if mixture and len(mixture.weights) == 1 else None
        if self.normal and width > 1:
            standard = reference.of(dk.NormalMixture([1], [np.zeros(width)], [1]))
            bandwidth = {"bandwidth": math.sqrt(width) / 2}
            self.distance = dk.Scorer("characteristic_function", standard, bandwidth)

    def __call__(self, fits: Fits) -> list[Term]:
        if self.law.on_line:
            terms = _univariate(self._normal_scores(fits))
        elif self.normal:
            terms = self._multivariate(self._whitened(fits))
        else:
            return list(self._against_draws(fits))
        return [term for term in terms if term.part not in self.fitted_parts]

    def _normal_scores(self, fits: Fits) -> Computed:
        """Φ⁻¹(F(x)) of each sorted sample, under its own distribution."""
        values = np.sort(fits.samples[..., 0])
        if fits.together is not None:
            return _of_scipy(fits.together, values, self.law.discrete)
        if fits.law:
            return np.array([_of_law(fits.law(k), row) for k, row in enumerate(values)])
        if self.normal:
            return (values - self.normal.means[0]) / self.normal.factors[0, 0]
        return _of_law(self.law, values)

    def _whitened(self, fits: Fits) -> Array:
        def by(law: Law, points: Array) -> Array:
            moments = law.moments()
            if moments is None:
                raise ValueError("The function must give a normal distribution always, or never.")
            return Whitening.of_moments(*moments)(points)

        if fits.law is None:
            return by(self.law, fits.samples)
        return np.array([by(fits.law(k), sample) for k, sample in enumerate(fits.samples)])

    def _multivariate(self, white: Array) -> Iterator[Term]:
        """Henze and Zirkler's distance, Móri, Rohatgi and Székely's skewness, Mardia's kurtosis."""
        count, size, width = white.shape
        white = white.clip(-1e30, 1e30)
        blocks = -(-size // _MOST_ROWS_PAIRED)
        paired = white[:, : size - size % blocks].reshape(count * blocks, -1, width)
        yield _term("Henze–Zirkler", self.distance.score(paired).varying.reshape(count, -1).sum(1))
        means = np.einsum("knd->kd", white) / size
        yield _term("mean", np.square(means).sum(axis=1))
        centred = white - means[:, None]
        covariances = centred.mT @ centred / size
        yield _term("variance", np.square(covariances - np.eye(width)).sum(axis=(1, 2)))
        radii = np.einsum("knd,knd->kn", centred, centred)
        radii /= radii.mean(axis=1, keepdims=True) + 1e-300
        yield _term("skewness", np.square(radii[:, None] @ centred).sum(axis=(1, 2)))
        yield from _two_sided("kurtosis", np.square(radii).mean(axis=1))

    def _against_draws(self, fits: Fits) -> Iterator[Term]:
        """The default test of two samples, with draws from the distribution as the second."""
        reference, size = self.reference, fits.samples.shape[1]
        order = reference.rng("order").permutation(size + reference.draws)
        given, found, farthest = Groupings((order < size)[None].astype(int)), [], []
        for k, sample in enumerate(fits.samples):
            others = reference.of(fits.law(k)).rows if fits.law else reference.rows
            columns = Columns(normal_scores(np.concatenate([sample, others])[order]))
            # Heaps would come and go from one draw to the next.
            every = [each for each in of_columns(columns) if each.term != "heaps"]
            found.append([each.score(given)[0] for each in every])
            # Ranks alone would not see how far out a row is.
            spread = np.maximum(others.std(axis=0), 1e-100)
            farthest.append((np.abs(sample - others.mean(axis=0)) / spread).max())
        yield _term("farthest cell", np.array(farthest))
        for each, values in zip(every, np.transpose(found), strict=True):
            # A misfit is less often one of location than a difference of groups is.
            yield Term(each.part, values, min(each.weight, 1))


def _univariate(scores: Array) -> Iterator[Term]:
    """Anderson and Darling's distance, and the first four moments of the normal scores."""
    from scipy.special import ndtr

    size, scores = scores.shape[1], scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    tails = ndtr(-np.abs(scores))
    odd = np.arange(1, 2 * size, 2) / size
    near = np.where(scores < 0, odd, odd[::-1])
    logs = np.einsum("kn,kn->k", near, np.log(tails / (1 - tails))) + 2 * np.log(1 - tails).sum(1)
    yield _term("Anderson–Darling", -size - logs)
    mean = scores.mean(axis=1)
    centred = scores - mean[:, None]
    squares = np.square(centred)
    variance = squares.mean(axis=1) + 1e-100
    yield from _two_sided("mean", mean)
    yield from _two_sided("variance", variance)
    yield from _two_sided("skewness", np.einsum("kn,kn->k", squares, centred) / variance**1.5)
    yield from _two_sided("kurtosis", np.einsum("kn,kn->k", squares, squares) / variance**2)


def _term(name: str, values: Array, fraction: float = 1.0) -> Term:
    part, weight = WEIGHTS[name]
    return Term(part, values, fraction * weight)


def _two_sided(name: str, values: Array) -> list[Term]:
    # A moment that the fit has made 0 must tie, rather than rank its rounding.
    return [_term(name, sign * values.round(9), 0.5) for sign in (1, -1)]


def _of_law(law: Law, values: Array) -> Array:
    return _scores(values, law.below(values), law.mass(values), law.above(values), law.support())


def _of_scipy(frozen: Any, values: Array, discrete: bool) -> Array:
    with np.errstate(all="ignore"):
        mass = frozen.pmf(values) if discrete else np.zeros(1)
        below, above = frozen.cdf(values - discrete), frozen.sf(values)
    return _scores(values, below, mass, above, frozen.support())


def _scores(values: Array, below: Array, mass: Array, above: Array, support: Any) -> Computed:
    """Equal values spread evenly over their probability."""
    from scipy.special import ndtri

    if mass.any():
        below, above = rank_rule(below, above, mass, 0)
    else:
        # A fit may put an end of the support on a value, which is no sign of a bad fit.
        slack = 1e-9 * np.ptp(values, axis=-1, keepdims=True)
        below, above = (
            np.where(np.abs(values - end) <= slack, 0.5 / values.shape[-1], tail)
            for end, tail in zip(support, (below, above), strict=True)
        )
    return np.where(below < above, 1, -1) * ndtri(np.minimum(below, above))
