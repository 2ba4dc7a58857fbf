"""The transformed empirical process of Cabaña and Cabaña."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.directions import DEFAULT_COUNT, make_directions
from depthkit.groups import rank_rule

from .._shared.projections import RankTest, Splits, Tails, running_integral, values_on


class Cabana(RankTest):
    """The supremum of a transformed empirical process, which stresses the tails.

    T = supₛ |mean (𝒯gₛ)(uᵢ)|, with gₛ = a·1[0,s] and (𝒯g)(u) = g(u) − ∫₀ᵘ g(t)/(1 − t) dt,
    over both orientations of each direction.

    Parameters
    ----------
    score : function, optional
        a(u), the shape of the alternatives of interest. By default 1.
    directions : int or (K, d) array

    Notes
    -----
    For a point, T is the largest −ln min(u, 1 − u) over the directions.

    - Invariance: shift and scale.
    - Cost: K log m.
    - Blind to: how far a point is beyond the rows, and the columns with small units.

    References
    ----------
    Cabaña and Cabaña (1997), "Transformed empirical processes and modified Kolmogorov–Smirnov tests
    for multivariate distributions", Annals of Statistics 25.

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

    def along(self, tails: Tails) -> Computed:
        u, v = rank_rule(*tails)
        if self.shape is None and u.shape[-1] == 1:
            with np.errstate(divide="ignore"):
                return -np.log(np.minimum(u, v)[..., 0])
        return np.maximum(self._one_way(u, v), self._one_way(v[..., ::-1], u[..., ::-1]))

    def along_splits(self, splits: Splits, below: Array) -> Computed:
        jumps, drift = self._jumps_and_drift(splits.u, splits.u[::-1])
        peaks = [splits.peaks(way, jumps, drift) for way in (below, -below)]
        for terms in self._at_turns(splits.u, jumps - drift):
            peaks += [np.abs(splits.sums(way, terms, 0 * terms)) for way in (below, -below)]
        return np.max(peaks, axis=0) / splits.size

    def _one_way(self, u: Array, v: Array) -> Computed:
        """Between the sorted uᵢ the process follows the integral: it peaks there or at a turn."""
        size, (jumps, drift) = u.shape[-1], self._jumps_and_drift(u, v)
        after = np.cumsum(jumps - drift, axis=-1) - np.arange(size - 1, -1, -1) * drift
        peak = np.maximum(np.abs(after), np.abs(after - jumps)).max(axis=-1)
        for terms in self._at_turns(u, jumps - drift):
            peak = np.maximum(peak, np.abs(terms.sum(axis=-1)))
        return np.where(v[..., -1] > 0, peak / size, np.inf)

    def _jumps_and_drift(self, u: Array, v: Array) -> tuple[Array, Array]:
        if not (self.shape and self.integral):
            return np.ones_like(u), -np.log(np.maximum(v, 1e-308))
        distinct, places = np.unique(u.clip(1e-16, 1 - 2**-53), return_inverse=True)
        return values_on(self.shape, "score", distinct)[places], self.integral(u, v)

    def _at_turns(self, u: Array, passed: Array) -> Iterator[Array]:
        """Yield each point's term in the process, at each s where the integral turns."""
        if self.integral:
            turns = self.integral.turns
            for turn, height in zip(turns[0], self.integral(*turns), strict=True):
                yield np.where(u <= turn, passed, -height)
