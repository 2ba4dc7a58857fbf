"""The depth itself: twice the smaller tail, averaged over directions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.directions import DEFAULT_COUNT, make_directions
from depthkit.whitening import Whitening

from .._shared.builtin import UNWHITENED
from .._shared.fractions import OneMinusFraction
from .._shared.projections import RankStatistic, Tails, has_projections, projections
from .._shared.remedies import FEW_ROWS
from .._shared.sway import sways_the_fit
from .marginals import FlattenedLogistic, KernelEstimate, Marginals, Normal, UserMarginals

_FITTED: dict[str, Callable[[dk.Reference, Array, Array], Marginals]] = {
    "fgld": FlattenedLogistic,
    "kde": KernelEstimate,
    "normal": Normal,
}


class Directional(OneMinusFraction):
    """The mean over directions of how central the point's projection is: T = mean |2F − 1|.

    Parameters
    ----------
    cdf : {"fgld", "normal", "kde", "empirical"} or function
        How F is fitted along each direction. A function takes the projections of the rows, and
        returns their distribution function. A distribution's own F stands for all but "normal".
    directions : int or (K, d) array
        They apply after whitening.
    whiten : "robust" or bool
        With "robust", the whitening and a fitted F leave out the rows that are gross outliers.

    Notes
    -----
    "fgld" fits the flattened generalised logistic distribution, and "kde" is right to 1e-6.

    - Invariance: affine, as the directions grow many.
    - Cost: Kd.
    - Blind to: a point that is far out along only a few directions.

    References
    ----------
    Redivo and Viroli, "A supervised classification strategy based on the novel directional
    distribution depth function", University of Bologna.

    Examples
    --------
    >>> dk.depth([2, 3], [1, 2, 3], "directional", cdf="normal").round(4)
    array([1.    , 0.3173])
    """

    curve_options = UNWHITENED
    sizes = (1, 1)
    slow_fit = True
    remedy = FEW_ROWS

    def __init__(
        self,
        reference: dk.Reference,
        cdf: str | Callable[[Array], Any] = "fgld",
        directions: Any = DEFAULT_COUNT,
        whiten: bool | str = "robust",
    ) -> None:
        if not callable(cdf):
            options.choice("cdf", cdf, (*_FITTED, "empirical"))
        robust = options.whitening(whiten) == "robust"
        self.reference, self.whitening = reference, reference.whitening(robust) if whiten else None
        vectors, self.exact = _directions(directions, reference, self.whitening)
        self.count, self.threaded = len(vectors), not callable(cdf)
        # A distribution's own F needs no fit, and is what "kde" and "empirical" tend to.
        self.uses_law = has_projections(reference.law) and not callable(cdf)
        self.ranks: _Ranked | None = None
        if cdf == "empirical" or (self.uses_law and cdf != "normal"):
            self.ranks = _Ranked(
                reference, vectors @ self.whitening.matrix.T if self.whitening else vectors
            )
            return
        self.origin = np.zeros(reference.dimension) if callable(cdf) or whiten else _mean(reference)
        self.is_fitted = reference.bulk if robust else np.ones(reference.size, bool)
        rows = self._place(reference.rows[self.is_fitted])
        if callable(cdf):
            self.directions, self.flat, self.slack = vectors, vectors[:0], np.empty(0)
            self.marginals: Marginals = UserMarginals(cdf, rows, vectors)
            return
        spreads = self._spreads(reference, rows, vectors)
        slack = (
            np.zeros(len(vectors))
            if self.whitening
            else np.abs(vectors) @ reference.rounding(self.origin)
        )
        varies = spreads > 2 * slack
        self.directions, self.flat, self.slack = (
            vectors[varies] / spreads[varies, None],
            vectors[~varies],
            slack[~varies],
        )
        fit = _FITTED[cdf] if varies.any() else Normal
        self.marginals = fit(reference, rows, self.directions)

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return bool(options["whiten"]) or not callable(options["cdf"])

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        if self.ranks:
            fractions = -np.asarray(self.ranks.score(patterns))
        else:
            placed = np.ascontiguousarray(self._place(points).T)
            # Along a direction in which the rows do not vary, F is a single step.
            total = (np.abs(self.flat @ placed) <= 2 * self.slack[:, None]).sum(axis=0) / 2
            for block in dk.blocks(len(self.directions), len(points)):
                total += self.marginals.tails(self.directions[block] @ placed, block)
            fractions = np.minimum(2 * total / self.count, 1)
        return (
            -np.where(self.whitening.excludes(points), 0, fractions)
            if self.whitening
            else -fractions
        )

    def leave_out_with_same_directions(self, rows: Array) -> Computed:
        reference, found = self.reference, np.full(len(rows), np.nan)
        is_default = not self.ranks and isinstance(self.marginals, FlattenedLogistic)
        # Directions that are given move with the whitening.
        if not is_default or not self.whitening or self.exact:
            return found
        is_quick = ~sways_the_fit(reference, self.whitening, rows)
        inside, outside = is_quick & self.is_fitted[rows], is_quick & ~self.is_fitted[rows]
        found[outside] = self.score(reference.rows[rows[outside], None])
        if inside.any():
            found[inside] = self._without_each(self.is_fitted.cumsum()[rows[inside]] - 1)
        return found

    def _without_each(self, rows: Array) -> Computed:
        """Whitening without a row would draw directions towards it, so those near it weigh more."""
        placed, sums = self._place(self.reference.rows[self.is_fitted]), np.zeros((2, len(rows)))
        size, rank = placed.shape
        for _, heights in projections(placed, self.directions):
            weights = (1 - size * np.square(heights[:, rows] / (size - 1))) ** (-rank / 2)
            tails = FlattenedLogistic.tails_without_each(heights, rows)
            sums += (weights * tails).sum(axis=0), weights.sum(axis=0)
        return -np.minimum(2 * sums[0] / sums[1], 1)

    def cost(self, size: int) -> dk.Cost:
        return (
            self.ranks.cost(1)
            if self.ranks
            else dk.Cost(self.count * self.marginals.seconds, self.count)
        )

    def _place(self, points: Array) -> Array:
        return self.whitening(points) if self.whitening else points - self.origin

    def _spreads(self, reference: dk.Reference, rows: Array, vectors: Array) -> Computed:
        if self.whitening:
            return np.linalg.norm(vectors, axis=1) * bool(self.whitening.rank)
        moments = reference.law.moments() if reference.law else None
        if moments:
            return np.linalg.norm(vectors @ np.linalg.cholesky(moments[1]), axis=1)
        scale = np.abs(rows).max() or 1
        root = np.linalg.qr(rows / scale, mode="r") / np.sqrt(max(len(rows) - 1, 1))
        return scale * np.linalg.norm(vectors @ root.T, axis=1)


def _mean(reference: dk.Reference) -> Computed:
    return reference.whitening().centre if reference.law else reference.rows.mean(axis=0)


def _directions(
    directions: Any, reference: dk.Reference, whitening: Whitening | None
) -> tuple[Array, bool]:
    """Directions in the space of the placed points, which is the hull if the data are flat."""
    width = whitening.matrix.shape[1] if whitening else reference.dimension
    if width < reference.dimension and np.ndim(directions):
        raise ValueError(
            "The reference is flat, so given directions cannot follow whitening. Set whiten=False."
        )
    return make_directions(directions, reference, even=True, dimension=width)


class _Ranked(RankStatistic):
    averages = True

    def along(self, tails: Tails) -> Computed:
        return (2 * np.minimum(tails.below, tails.above) + tails.equal)[..., 0] / -(tails.rows or 1)
