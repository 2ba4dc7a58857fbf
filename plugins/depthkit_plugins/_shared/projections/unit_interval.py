"""Integrals of a user's function of u in (0, 1), which may be infinite at either end."""

from collections.abc import Callable

import numpy as np

from depthkit import Array, Computed

# Beyond this many logits, u rounds to 1.
_REACH = 36
_PANELS = 2 * _REACH * 256


def values_on(function: Callable[[float], float], name: str, u: Array) -> Array:
    """Evaluate an option that is a function of one number."""
    values: Array = np.vectorize(function, otypes=[float])(u)
    if not np.isfinite(values).all():
        raise ValueError(
            f"{name} must be finite inside (0, 1), but is not at {u[~np.isfinite(values)][0]}."
        )
    return values


class RunningIntegral:
    """∫ f(t) dt from 0 to u, tabulated on the logit scale."""

    def __init__(self, logits: Array, totals: Array, slopes: Array) -> None:
        from scipy.interpolate import CubicHermiteSpline

        self.total = float(totals[-1])
        self._spline = CubicHermiteSpline(logits, totals, slopes)
        turns = logits[1:][np.diff(np.sign(slopes)) != 0]
        #: The values of u and of 1 − u at which f changes sign.
        self.turns = 1 / (1 + np.exp(-turns)), 1 / (1 + np.exp(turns))

    def __call__(self, u: Array, complement: Array) -> Computed:
        with np.errstate(divide="ignore"):
            return self._spline((np.log(u) - np.log(complement)).clip(-_REACH, _REACH))


def running_integral(integrand: Callable[[Array, Array], Array]) -> RunningIntegral:
    """Integrate a function of u and 1 − u by Simpson's rule.

    >>> running_integral(lambda u, v: 2 * u)(np.array(0.5), np.array(0.5)).round(12)
    np.float64(0.25)
    """
    from scipy.integrate import cumulative_simpson

    logits, step = np.linspace(-_REACH, _REACH, 2 * _PANELS + 1, retstep=True)
    u = 1 / (1 + np.exp(-logits))
    slopes = integrand(u, u[::-1]) * u * u[::-1]
    return RunningIntegral(
        logits[::2], cumulative_simpson(slopes, dx=step, initial=0)[::2], slopes[::2]
    )
