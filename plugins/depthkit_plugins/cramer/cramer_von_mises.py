"""The weighted Cramér–von Mises statistic, averaged over directions."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.directions import DEFAULT_COUNT, make_directions
from depthkit.groups import rank_rule

from .._shared.projections import RankTest, Splits, Tails, running_integral, values_on


class _Weight(Protocol):
    """The three integrals of a weight h that T needs."""

    #: ∫₀¹ t(1 − t)h(t) dt
    whole: float

    def __call__(self, u: Array, v: Array) -> tuple[Array, Array]:
        """Return ∫₀ᵘ t h(t) dt and ∫ᵤ¹ (1 − t)h(t) dt, where v is 1 − u."""


class _Uniform:
    whole = 1 / 6

    def __call__(self, u: Array, v: Array) -> tuple[Array, Array]:
        return u * u / 2, v * v / 2


class _AndersonDarling:
    whole = 1.0

    def __call__(self, u: Array, v: Array) -> tuple[Array, Array]:
        return -np.log(v), -np.log(u)


class _Makhoukhi:
    def __init__(self, beta: float) -> None:
        self.power = 2 * beta + 2
        self.whole = 1 / (self.power * (self.power + 1))

    def __call__(self, u: Array, v: Array) -> tuple[Array, Array]:
        from scipy.special import boxcox

        lower = u**self.power / self.power
        return lower, lower - 1 / self.power - boxcox(u, self.power - 1)


class _Function:
    def __init__(self, function: Callable[[float], float]) -> None:
        def weight(u: Array) -> Array:
            values = values_on(function, "weight", u)
            if values.min() < 0:
                raise ValueError(f"weight must not be negative, but is at {u[values.argmin()]:g}.")
            return values

        self.lower = running_integral(lambda u, v: u * weight(u))
        self.upper = running_integral(lambda v, u: v * weight(u))
        self.whole = running_integral(lambda u, v: u * v * weight(u)).total

    def __call__(self, u: Array, v: Array) -> tuple[Array, Array]:
        return self.lower(u, v), self.upper(v, u)


class CramerVonMises(RankTest):
    """The weighted squared difference between distribution functions, averaged over directions.

    T = n∫(Gₙ(u) − u)² h(u) du, where Gₙ is the empirical distribution of the pattern's ranks u.

    Parameters
    ----------
    weight : {"uniform", "anderson_darling", "makhoukhi"} or function
        h(u) is 1, 1/(u(1 − u)), u^(2β) or the function itself.
    beta : float
        For "makhoukhi", above −1.
    directions : int or (K, d) array

    Notes
    -----
    - Invariance: shift and scale.
    - Cost: K log m.
    - Blind to: how far a point is beyond the rows, and the columns with small units.

    References
    ----------
    Anderson and Darling (1952), "Asymptotic theory of certain goodness of fit criteria based on
    stochastic processes", Annals of Mathematical Statistics 23.

    Examples
    --------
    >>> 12 * dk.Depth([1, 2, 3], "cramer_von_mises").statistic([2])
    array([1.])
    """

    averages = True

    def __init__(
        self,
        reference: dk.Reference,
        weight: str | Callable[[float], float] = "uniform",
        beta: float | None = None,
        directions: Any = DEFAULT_COUNT,
    ) -> None:
        if not callable(weight):
            options.choice("weight", weight, ("uniform", "anderson_darling", "makhoukhi"))
        if (weight == "makhoukhi") != (beta is not None):
            raise ValueError("weight='makhoukhi' and beta go together: give both or neither.")
        self.weight: _Weight
        if callable(weight):
            self.weight = _Function(weight)
        elif beta is not None:
            self.weight = _Makhoukhi(options.number("beta", beta, above=-1))
        else:
            self.weight = _Uniform() if weight == "uniform" else _AndersonDarling()
        # A lopsided weight tells a direction from its opposite. The line keeps its own.
        self.symmetric = weight in ("uniform", "anderson_darling")
        axes = self.symmetric or reference.dimension == 1
        vectors, self.exact = make_directions(directions, reference, even=True, axes=axes)
        super().__init__(reference, vectors)

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, size / 3 if isinstance(self.weight, _Uniform) else math.inf

    def along(self, tails: Tails) -> Computed:
        u, v = rank_rule(*tails)
        size = u.shape[-1]
        with np.errstate(divide="ignore"):
            lower, upper = self.weight(u, v)
        odd = np.arange(1, 2 * size, 2) / size
        return (lower * odd[::-1] + upper * odd).sum(axis=-1) - size * self.weight.whole

    def along_splits(self, splits: Splits, below: Array) -> Array:
        lower, upper = self.weight(splits.u, splits.u[::-1])
        slope = 2 * (upper - lower) / splits.size
        return splits.sums(below, 2 * lower + slope / 2 - self.weight.whole, slope)
