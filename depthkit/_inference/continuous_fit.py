"""Maximum likelihood for SciPy's continuous families, whatever the origin and the unit."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from .._runtime.chunks import checkpoint
from .._runtime.types import Array, Computed
from ..rounding import power_of_two
from .simplex import minimize_each

# SciPy solves the likelihood equations of these families, if the parameters named are known.
_SOLVED = {
    **dict.fromkeys(["expon", "uniform", "laplace", "logistic", "gumbel_l", "gumbel_r"], ()),
    **dict.fromkeys(["halfnorm", "halflogistic", "halfcauchy", "rayleigh", "vonmises"], ()),
    **dict.fromkeys(["gamma", "lognorm", "invgauss", "loglaplace", "pareto", "powerlaw"], ("loc",)),
    "beta": ("loc", "scale"),
}
# The starts of a search have shapes of either sign, and on either side of 1.
_SHAPES, _MOST_STARTING_SHAPES = (-3, -0.4, 0.1, 0.6, 1.3, 2.5, 5, 15), 36
# A family with such a shape is at its limit, and beyond it the density loses its precision.
_LARGEST_SHAPE = 1e6
# The likelihood may grow without bound as a free end of the support nears a value. So a search
# stops at this fraction of the spacing to the next value, and the end then goes onto the value.
_NEAREST_END = 1e-3
_ON_THE_VALUE = 5e-10  # Of the range: the value stays inside in spite of rounding.
# In the log-likelihood. The first leaves an estimate within about 0.03 standard errors.
_TOLERANCE, _FINE_TOLERANCE = 5e-4, 1e-8
_THOROUGH_STARTS = 4
# They sum a log-likelihood far more precisely than its standard error.
_BLOCKS = 32


def fit_continuous(
    family: Any, names: list[str], known: Mapping[str, float], samples: Array, thorough: bool
) -> Array:
    """Return all the parameters for each of the (k, n) samples, or NaN where the fit fails.

    A `thorough` search, for the data, has more starts and gives more digits than a draw needs.
    """
    if family.name == "norm":
        return _normal(known, samples)
    solved = family.name in _SOLVED and set(_SOLVED[family.name]) <= set(known)
    origin = np.full(len(samples), known.get("loc", samples.min(axis=1)))
    ranges = np.ptp(samples, axis=1)
    unit = np.full(len(samples), known.get("scale", power_of_two(ranges) if solved else ranges))
    standard = (samples - origin[:, None]) / unit[:, None]
    held = {name: {"loc": 0.0, "scale": 1.0}.get(name, value) for name, value in known.items()}
    with np.errstate(all="ignore"):
        if solved:
            fits = _solved(family, names, held, standard)
        else:
            resolution = 4 * np.spacing(np.abs(samples).max(axis=1)) / unit
            fits = _Likelihood(family, names, held, standard, resolution, thorough).maximum()
    fits[:, -2:] *= unit[:, None]
    fits[:, -2] += origin
    return fits


def fit_grouped(
    family: Any, start: Array, free: Array, edges: tuple[Array, Array], counts: Array
) -> Array:
    """Return the parameters that best explain the counts between lower and upper edges."""
    steps = np.where(np.arange(len(start)) == len(start) - 2, start[-1], np.abs(start))

    def parameters(points: Array) -> Computed:
        moves = np.zeros((len(points), len(start)))
        moves[:, free] = points
        return start + steps * moves

    def loss(points: Array, _: Array) -> Computed:
        given = parameters(points).T[..., None, None]
        below, above = family.cdf(edges, *given), family.sf(edges, *given)
        # Each difference keeps its precision in one tail.
        masses = np.maximum(np.diff(below, axis=1), -np.diff(above, axis=1))[:, 0]
        return np.where((masses > 0).all(axis=1), -np.log(masses) @ counts, np.inf)

    with np.errstate(all="ignore"):
        best: Array = parameters(
            minimize_each(loss, np.zeros((1, free.sum())), _FINE_TOLERANCE)[0]
        )[0]
    return best


def _normal(known: Mapping[str, float], samples: Array) -> Array:
    """The variance has the divisor n − 1, unless the mean is known."""
    mean = np.full(len(samples), known.get("loc", samples.mean(axis=1)))
    deviations = samples - mean[:, None]
    unit = np.abs(deviations).max(initial=0)
    squares = np.square(deviations / unit).sum(axis=1) / (samples.shape[1] - ("loc" not in known))
    return np.column_stack(np.broadcast_arrays(mean, known.get("scale", unit * np.sqrt(squares))))


def _solved(family: Any, names: list[str], known: Mapping[str, float], samples: Array) -> Array:
    fits = np.full((len(samples), len(names)), np.nan)
    fixed = {f"f{name}": value for name, value in known.items()}
    for fit, sample in zip(fits, samples, strict=True):
        checkpoint()
        with suppress(ValueError, RuntimeError):
            fit[:] = family.fit(sample, **fixed)
    return fits


def _condensed(samples: Array) -> tuple[Array, Array]:
    """Return few values, and their weights, that stand for sorted samples in a sum.

    Each block of neighbours becomes two values with its mean and variance. The blocks narrow
    towards the extremes, which stay as they are.
    """
    size = samples.shape[1]
    odds = np.geomspace(1 / size, size, _BLOCKS)
    firsts = np.unique(np.r_[0, np.rint(size * odds / (1 + odds))].astype(int))
    counts = np.diff(firsts, append=size)
    means = np.add.reduceat(samples, firsts, axis=1) / counts
    squares = np.square(samples - means.repeat(counts, axis=1))
    deviations = np.sqrt(np.add.reduceat(squares, firsts, axis=1) / counts)
    pairs = np.stack([means - deviations, means + deviations], axis=2)
    pairs = pairs.clip(samples[:, firsts, None], samples[:, firsts + counts - 1, None])
    # A block of one value needs no pair.
    weights = np.where(counts[:, None] == 1, [1, 0], counts[:, None] / 2)
    return pairs[:, weights > 0], weights[weights > 0]


class _Likelihood:
    """The likelihoods of standardised samples, in coordinates that suit a search.

    Those are the asinh of each shape, the location, and the log of the scale. Where the location
    is free, the log of the distance from each end of the support to the sample takes the place of
    the location, and then of the scale. That straightens the ridges of the likelihood.
    """

    def __init__(
        self,
        family: Any,
        names: list[str],
        known: Mapping[str, float],
        samples: Array,
        resolution: Array,
        thorough: bool,
    ) -> None:
        self.family, self.names, self.known = family, names, known
        self.thorough, samples = thorough, np.sort(samples)
        # A density could collapse onto a tie, so it counts only up to one per spacing.
        spacings = np.diff(samples)
        finest = spacings.min(axis=1, where=spacings > 0, initial=np.inf)
        self.ceiling = np.where(spacings.all(axis=1), np.inf, -np.log(finest))[:, None]
        whole = thorough or samples.shape[1] <= 2 * _BLOCKS
        self.weights: Array
        self.samples, self.weights = (
            (samples, np.ones(samples.shape[1])) if whole else _condensed(samples)
        )
        self.free = np.array([name not in known for name in names])
        self.held = np.array([known.get(name, np.nan) for name in names])
        bounded = np.flatnonzero(np.isfinite([family.a, family.b]))
        #: The free ends: 0 for the lower, 1 for the upper.
        self.sides = bounded[: 0 if "loc" in known else self.free[-2:].sum()]
        self.ends, self.outward = np.array([family.a, family.b])[self.sides], 2 * self.sides - 1
        self.end_columns = len(names) - 2 + np.arange(len(self.sides))
        inward = np.abs(self.samples[:, None] - self.samples[:, -self.sides, None])
        self.nearest = _NEAREST_END * inward.min(axis=2, where=inward > 0, initial=np.inf)
        self.touching = np.minimum(self.nearest, _ON_THE_VALUE * np.ptp(samples, axis=1)[:, None])
        # A free end must still hold the extremes once it is back in the data's own unit.
        if "loc" not in known:
            self.samples[:, [0, -1]] += resolution[:, None] * [-1, 1]
        self.extremes = self.samples[:, -self.sides]
        #: The unit of the location. Unlike the range, it suits heavy tails too.
        self.spread = np.abs(self.samples - np.median(self.samples, axis=1)[:, None]).mean(axis=1)

    def maximum(self) -> Array:
        """Return the parameters of each sample's best maximum, inside the support if one is."""
        every, thorough = np.arange(len(self.samples)), self.thorough
        starts = np.array([self._coordinates(start) for start in self._starts()])
        losses = np.array([self._loss(start, every) for start in starts])
        chosen = losses.argsort(axis=0)[: _THOROUGH_STARTS if thorough else 1]
        points, rows = starts[chosen, every].reshape(chosen.size, -1), np.tile(every, len(chosen))
        # A second search frees a simplex that has collapsed.
        for tolerance in [_TOLERANCE] + [_FINE_TOLERANCE] * thorough:
            points, losses = minimize_each(lambda x, k: self._loss(x, rows[k]), points, tolerance)
        fits = self._parameters(points, rows, self.touching)
        fits[~np.isfinite(losses)] = np.nan
        if thorough:  # What an end gains by going onto a value counts against it.
            losses += np.fmax(losses - self._negative_log(fits, rows), 0)
        best: Array = fits[losses.reshape(len(chosen), -1).argmin(axis=0) * len(every) + every]
        return best

    def _starts(self) -> Iterator[Array]:
        """For a grid of shapes, match the quartiles, and then the extremes, which always fit."""
        count, totals = len(self.samples), self.weights.cumsum()
        fractions = (totals - self.weights / 2) / totals[-1]
        options = (
            [self.known[name]] if name in self.known else _SHAPES for name in self.names[:-2]
        )
        grid = [row for row in product(*options) if not np.isnan(self.family.support(*row)[0])]
        grid = grid or [(np.nan,) * (len(self.names) - 2)]
        spaced = np.linspace(0, len(grid) - 1, min(len(grid), _MOST_STARTING_SHAPES), dtype=int)
        quartile = fractions.searchsorted(0.25)
        ranks = np.array([[quartile, -1 - quartile], [0, -1]])
        for shapes in (grid[number] for number in spaced):
            quantiles = self.family.ppf(fractions[ranks], *shapes)
            for pair, standard in zip(ranks, quantiles, strict=True):
                values = self.samples[:, pair]
                if "loc" in self.known:
                    scale = self.known.get("scale", np.fmax.reduce(values / standard, axis=1))
                else:
                    scale = self.known.get("scale", np.ptp(values, axis=1) / np.ptp(standard))
                side = int(self.family.a == -np.inf and self.family.b < np.inf)
                loc = self.known.get("loc", values[:, side] - scale * standard[side])
                yield np.column_stack([np.full(count, value) for value in (*shapes, loc, scale)])

    def _coordinates(self, parameters: Array) -> Array:
        loc, scale = parameters.T[-2:]
        points = np.column_stack([np.arcsinh(parameters[:, :-2]), loc / self.spread, np.log(scale)])
        ends = loc[:, None] + scale[:, None] * self.ends
        points[:, self.end_columns] = np.log(self.outward * (ends - self.extremes))
        return points[:, self.free]

    def _parameters(self, points: Array, rows: Array, least: Array) -> Array:
        """An end that has reached the sample goes at the `least` distance from it."""
        full = np.zeros((len(points), len(self.names)))
        full[:, self.free] = points
        distances = np.exp(full[:, self.end_columns])
        reached = distances <= self.nearest[rows]
        ends = self.extremes[rows] + self.outward * np.where(reached, least[rows], distances)
        scale = np.exp(full[:, -1])
        if len(self.sides) == 2:
            scale = (ends[:, 1] - ends[:, 0]) / (self.ends[1] - self.ends[0])
        loc = full[:, -2] * self.spread[rows]
        if len(self.sides):
            loc = ends[:, 0] - scale * self.ends[0]
        shapes = np.sinh(full[:, :-2]).clip(-_LARGEST_SHAPE, _LARGEST_SHAPE)
        return np.where(self.free, np.column_stack([shapes, loc, scale]), self.held)

    def _loss(self, points: Array, rows: Array) -> Array:
        return self._negative_log(self._parameters(points, rows, self.nearest), rows)

    def _negative_log(self, fits: Array, rows: Array) -> Array:
        """The negative log-likelihood, from the methods that define a SciPy family.

        `logpdf` would compute the family's constants again for each value.
        """
        parameters = fits.T[..., None]
        values = (self.samples[rows] - parameters[-2]) / parameters[-1]
        low, high = self.family._get_support(*parameters[:-2])
        valid = (low <= values[:, :1]) & (values[:, -1:] <= high)
        valid = np.logical_and(valid, self.family._argcheck(*parameters[:-2]))[:, 0]
        losses = np.full(len(fits), np.inf)
        if valid.any():
            values, (*shapes, _, scale) = values[valid], parameters[:, valid]
            logs = self.family._logpdf(values, *shapes) - np.log(scale)
            if "loc" in self.known:  # As in SciPy, a value on a known end may count for nothing.
                logs[(values == 0) & ~np.isfinite(logs)] = 0
            losses[valid] = -np.minimum(logs, self.ceiling[rows[valid]]) @ self.weights
        return np.where(np.isfinite(losses), losses, np.inf)
