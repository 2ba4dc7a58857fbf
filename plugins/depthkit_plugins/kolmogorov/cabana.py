"""The transformed empirical process of Cabaña and Cabaña."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.directions import DEFAULT_COUNT, make_directions

from .._shared.projections import RankStatistic, Tails, running_integral, values_on


class Cabana(RankStatistic):
    """The supremum of a transformed empirical process, which stresses the tails.

    T = supₛ |mean (𝒯gₛ)(uᵢ)|, with gₛ = a·1[0,s] and (𝒯g)(u) = g(u) − ∫₀ᵘ g(t)/(1 − t) dt,
    over both orientations of each direction.

    Parameters
    ----------
    score : function, optional
        a(u), the shape of the alternatives of interest. By default 1.
    directions : int or (K, d) array

    Examples
    --------
    >>> dk.Depth([1, 2, 3], "cabana").statistic([2]), math.log(2)
    (array([0.69314718]), 0.6931471805599453)
    """

    def __init__(
        self,
        reference: dk.Reference,
        score: Callable[[float], float] | None = None,
        directions: Any = DEFAULT_COUNT,
    ) -> None:
        if score is not None and not callable(score):
            raise TypeError(f"score must be a function of u in (0, 1), not {score!r}.")
        vectors, self.exact = make_directions(directions, reference, even=True)
        super().__init__(reference, vectors)
        self.shape = score
        self.integral = score and running_integral(lambda u, v: values_on(score, "score", u) / v)

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def along(self, tails: Tails) -> Array:
        u, v = tails.ranks()
        if self.shape is None and u.shape[-1] == 1:
            with np.errstate(divide="ignore"):
                return -np.log(np.minimum(u, v)[..., 0])
        u, v = np.sort(u), np.sort(v)
        return np.maximum(self._one_way(u, v[..., ::-1]), self._one_way(v, u[..., ::-1]))

    def _one_way(self, u: Array, v: Array) -> Array:
        """Between the sorted uᵢ the process follows the integral: it peaks there or at a turn."""
        size = u.shape[-1]
        if self.shape and self.integral:
            distinct, places = np.unique(u.clip(1e-16, 1 - 2**-53), return_inverse=True)
            jumps, drift = values_on(self.shape, "score", distinct)[places], self.integral(u, v)
        else:
            jumps, drift = np.ones_like(u), -np.log(np.maximum(v, 1e-308))
        after = np.cumsum(jumps - drift, axis=-1) - np.arange(size - 1, -1, -1) * drift
        peak = np.maximum(np.abs(after), np.abs(after - jumps)).max(axis=-1)
        if self.integral:
            for turn, height in zip(
                self.integral.turns[0], self.integral(*self.integral.turns), strict=True
            ):
                peak = np.maximum(
                    peak, np.abs(np.where(u <= turn, jumps - drift, -height).sum(axis=-1))
                )
        return np.where(v[..., -1] > 0, peak / size, np.inf)
