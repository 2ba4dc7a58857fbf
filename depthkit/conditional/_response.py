"""One response's robust centre and scale, given covariates."""

from typing import NamedTuple

import numpy as np

from .._runtime.types import Array, Computed
from ..scale import Scale
from ._power import Power

# In standard deviations: where Huber's weights start to fall, and where a residual is clipped.
_HUBER, _CLIP = 1.345, 3.0
_NORMAL_QUARTILE = 0.6745
_MOST_STEPS, _SETTLED = 40, 0.002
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
        Marks the leverage points, each of which counts only while the others predict it well.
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
        self._least = values[values > 0].min(initial=np.inf) if power.exponent < 1 else -np.inf
        y = power(values) - self._offsets(features)
        # A rounded value stands for any within half a step, which keeps the scale from 0.
        start = Scale.of(y)
        blur = np.maximum(step * power.slopes(values.clip(self._least)) / 12**0.5, 1e-9)
        X, Z = features.of_centre, features.of_scale
        if features.predicted is not None:
            X = X[:, :0]
        centres = np.full(len(y), start.centre * bool(X.size))
        sizes, counts = np.hypot(y - centres, blur), ~is_remote
        self._gamma = np.zeros(Z.shape[1])
        ridge = np.diag(np.append(1e-9, np.full(Z.shape[1] - 1, Z.shape[1] / 2)))
        smoother = np.linalg.inv(Z.T @ Z + ridge)
        for number in range(_MOST_STEPS):
            self._gamma[0] += np.log(np.median(sizes / np.exp(Z @ self._gamma)) / _NORMAL_QUARTILE)
            scales = np.exp(Z @ self._gamma)
            ratios = sizes / scales
            # Until the trend is out of the residuals, they say nothing of the scale.
            if number > 2:
                counts = ~is_remote | (ratios < _CLIP)
                clipped = np.minimum(ratios, _CLIP)
                scores = counts * (clipped / clipped[counts].mean() - 1)
                move = smoother @ (Z.T @ scores - ridge @ self._gamma)
                self._gamma += move
            weights = counts * np.minimum(_HUBER / ratios, 1) / np.square(scales / scales.mean())
            weighted = X * weights[:, None]
            gram = weighted.T @ X
            gram += 1e-9 * np.diag(np.diag(gram) + weights.mean())
            self._beta, before = np.linalg.solve(gram, weighted.T @ y), centres
            centres = X @ self._beta
            sizes = np.hypot(y - centres, blur)
            if number > 2 and max(_size((centres - before) / scales), _size(Z @ move)) < _SETTLED:
                break
        self._covariance = np.linalg.inv(gram) * scales.mean() ** 2
        own = (weights * _quadratic(X, self._covariance) / scales.mean() ** 2).clip(0, 1 - 1e-12)
        own_in_scale = _quadratic(Z, smoother).clip(0, 0.99)
        scales = np.exp(Z @ self._gamma - scores * own_in_scale / (1 - own_in_scale))
        variances = self._variances(features) / np.maximum(1 - own, 1e-3)
        self._widths = np.sqrt(np.square(scales) + variances)
        self.left_out: Array = (y - centres) / (1 - own) / self._widths

    def centres_and_scales(self, features: Features) -> tuple[Array, Array]:
        """Return those of the transformed response. A scale includes the error of its centre."""
        centres = features.of_centre[:, : len(self._beta)] @ self._beta + self._offsets(features)
        variances = np.exp(2 * features.of_scale @ self._gamma) + self._variances(features)
        return centres, np.sqrt(variances)

    def cost(self, values: Array) -> Computed:
        """Return minus the log-likelihood of each of the values that it was fitted to."""
        squares = np.minimum(np.square(self.left_out), _CLIP**2)
        return squares / 2 + np.log(self._widths / self.power.slopes(values))

    def _variances(self, features: Features) -> Computed:
        return _quadratic(features.of_scale[:, : len(self._beta)], self._covariance)

    def _offsets(self, features: Features) -> Computed:
        return 0 if features.predicted is None else self.power(features.predicted.clip(self._least))


def _likeliest(features: Features, values: Array, is_remote: Array, step: float) -> Power:
    sizes = np.abs(values[values != 0])
    powers = [Power(each, float(np.median(sizes)) if len(sizes) else 1.0) for each in _EXPONENTS]
    if np.mean(values <= 0) > _STRAY or np.ptp(values) == 0:
        return powers[0]
    some = np.flatnonzero(values > 0)[:: -(-len(values) // _MOST_ROWS_FOR_AN_EXPONENT)]
    fits = [Response(features.among(some), values[some], is_remote[some], step, p) for p in powers]
    return powers[np.argmin([fit.cost(values[some]).sum() for fit in fits])]


def _quadratic(rows: Array, matrix: Array) -> Computed:
    return np.einsum("ij,ij->i", rows @ matrix, rows).clip(0)


def _size(changes: Array) -> float:
    return float(np.abs(changes).clip(0, 1).mean())
