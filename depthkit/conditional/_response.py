"""One response's robust centre and scale, given covariates."""

from typing import NamedTuple

import numpy as np

from .._runtime.types import Array, Computed
from ._power import Power

# In standard deviations: where Huber's weights start to fall, how near to the fit a leverage point
# must be to count, and where a residual is clipped.
_HUBER, _WELL_PREDICTED, _CLIP = 1.345, 2.0, 3.0
_NORMAL_QUARTILE = 0.6745
# This fraction of the residuals, the smallest, is never clipped.
_USUAL = 0.9
_MOST_STEPS, _SETTLED = 40, 0.004
# Until the trend is out of the residuals, they say nothing of the scale.
_STEPS_OF_THE_CENTRE = 3
# A response is positive if at most this fraction of it, such as a stray −99, is not.
_STRAY = 0.03
_EXPONENTS = 1.0, 0.5, 0.0
_MOST_ROWS_FOR_AN_EXPONENT = 3000


class Features(NamedTuple):
    """What a `Response` is fitted to, or predicts from."""

    of_centre: Array
    #: These are within the range of the sample, so that no scale is extrapolated.
    of_scale: Array
    #: Another model's predictions, which take the centre's place.
    predicted: Array | None = None

    def among(self, rows: Array | slice) -> Features:
        return Features._make(None if part is None else part[rows] for part in self)


class Response:
    """Alternates a Huber regression for the centre with a log-linear one for the scale.

    A positive response is fitted as it is, by its root or by its logarithm, whichever is likeliest.

    Parameters
    ----------
    features : Features
    values : (m,) array
    is_remote : (m,) array
        Marks the leverage points, each of which counts only if the others predict it well.
    step : float
        What the values were rounded to, or 0.
    power : Power, optional

    Attributes
    ----------
    left_out : (m,) array
        Each row's standardised residual, from a fit that gives it no weight.
    """

    def __init__(
        self,
        features: Features,
        values: Array,
        is_remote: Array,
        step: float,
        power: Power | None = None,
    ) -> None:
        self.power = power = power or _likeliest(features, values, is_remote, step)
        is_positive = values + power.shift > 0
        self._least = values[is_positive].min(initial=np.inf) if power.exponent < 1 else -np.inf
        self._y = power(values) - self._offsets(features)
        # A rounded value stands for any within half a step, which keeps the scale from 0.
        self._blur = np.maximum(step * power.slopes(values.clip(self._least)) / 12**0.5, 1e-9)
        terms = features.of_centre.shape[1] if features.predicted is None else 0
        self._beta, self._gamma = np.zeros(terms), np.zeros(features.of_scale.shape[1])
        self._beta[:1] = np.median(self._y)
        # As in `Scale`, a heap of equal values must not make the scale vanish.
        self._is_tied = values == np.median(values)
        self._fit(features, ~is_remote)
        # They are let in only once, or each could draw the fit towards the next.
        if (is_near := is_remote & (np.abs(self.left_out) < _WELL_PREDICTED)).any():
            self._fit(features, ~is_remote | is_near)

    def _fit(self, features: Features, counts: Array) -> None:
        X, Z, y = features.of_centre[:, : len(self._beta)], features.of_scale, self._y
        gram, scores = Z[counts].T @ Z[counts], np.zeros(len(y))
        # A row that the fit follows closely must not seem to have little noise.
        shrinkage = np.sqrt(1 - _leverages(X, counts * 1.0).clip(0, 0.99))
        centres, warm = X @ self._beta, 0 if hasattr(self, "_ridge") else _STEPS_OF_THE_CENTRE
        untied = counts & ~self._is_tied
        for number in range(_MOST_STEPS):
            sizes = np.hypot((y - centres) / shrinkage, self._blur)
            ratios = sizes / np.exp(Z @ self._gamma)
            factor = np.median(ratios[untied if untied.any() else counts]) / _NORMAL_QUARTILE
            self._gamma[0] += np.log(factor)
            ratios, before, move = ratios / factor, centres, np.zeros(len(gram))
            if number >= warm:
                # Were a usual residual clipped, the scale would vanish where most rows fit exactly.
                usual = np.minimum(np.quantile(sizes[counts], _USUAL) / sizes, 1)
                clipped = np.maximum(np.minimum(ratios, _CLIP), usual * ratios)
                scores = counts * (clipped / clipped[counts].mean() - 1)
                if number == _STEPS_OF_THE_CENTRE == warm:
                    self._ridge = _ridge(gram, Z.T @ scores, scores[counts].var())
                smoother = np.linalg.inv(gram + self._ridge)
                move = smoother @ (Z.T @ scores - self._ridge @ self._gamma)
                self._gamma += move
            scales = np.exp(Z @ self._gamma)
            weights = counts * np.minimum(_HUBER / ratios, 1) / np.square(scales)
            self._beta += np.linalg.solve(_gram(X, weights), X.T @ (weights * (y - centres)))
            centres = X @ self._beta
            if number >= warm and _size((centres - before) / scales) + _size(Z @ move) < _SETTLED:
                break
        rest = np.maximum(1 - _leverages(X, weights), 1e-12)
        in_scale = _quadratic(Z, smoother).clip(0, 0.99)
        self._scales = scales * np.exp(-scores * in_scale / (1 - in_scale))
        self.left_out: Array = (y - centres) / rest / self._scales

    def centres_and_scales(self, features: Features) -> tuple[Array, Array]:
        """Return those of the transformed response."""
        centres = features.of_centre[:, : len(self._beta)] @ self._beta + self._offsets(features)
        return centres, np.exp(features.of_scale @ self._gamma)

    def cost(self, values: Array) -> Computed:
        """Return minus the log-likelihood of each of the values that it was fitted to."""
        squares = np.minimum(np.square(self.left_out), _CLIP**2)
        return squares / 2 + np.log(self._scales / self.power.slopes(values))

    def _offsets(self, features: Features) -> Computed:
        return 0 if features.predicted is None else self.power(features.predicted.clip(self._least))


def _likeliest(features: Features, values: Array, is_remote: Array, step: float) -> Power:
    sizes = np.abs(values[values != 0])
    unit, shift = float(np.median(sizes)) if len(sizes) else 1.0, step / 2
    powers = [Power(each, unit, shift) for each in _EXPONENTS]
    if np.mean(values <= 0) > _STRAY or np.ptp(values) == 0:
        return powers[0]
    some = np.flatnonzero(values + shift > 0)[:: -(-len(values) // _MOST_ROWS_FOR_AN_EXPONENT)]
    fits = [Response(features.among(some), values[some], is_remote[some], step, p) for p in powers]
    return powers[np.argmin([fit.cost(values[some]).sum() for fit in fits])]


def _ridge(gram: Array, gradient: Array, variance: float) -> Computed:
    """It shrinks the scale's terms by as much of their effect as chance explains, after Stein."""
    terms = len(gram) - 1
    least = np.diag(np.append(0, np.ones(terms)))
    explained = gradient @ np.linalg.solve(gram + least, gradient)
    by_chance = min(terms * variance / max(explained, 1e-9), 0.99)
    return least + (gram - np.outer(gram[0], gram[0]) / gram[0, 0]) * by_chance / (1 - by_chance)


def _gram(X: Array, weights: Array) -> Computed:
    """The slight ridge settles terms that are redundant, as one level's indicator is."""
    rooted = X * np.sqrt(weights)[:, None]
    gram = rooted.T @ rooted
    return gram + 1e-9 * np.diag(np.diag(gram) + weights.mean())


def _leverages(X: Array, weights: Array) -> Computed:
    return weights * _quadratic(X, np.linalg.inv(_gram(X, weights)))


def _quadratic(rows: Array, matrix: Array) -> Computed:
    return np.einsum("ij,ij->i", rows @ matrix, rows).clip(0)


def _size(changes: Array) -> float:
    return float(np.abs(changes).clip(0, 1).mean())
