"""Distribution functions fitted to the projections of a sample, for many directions at once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed

from .._shared.projections import sorted_projections
from . import _tails

_NODES_PER_UNIT = 128
# The kernel estimate has nodes half a bandwidth apart, and ignores rows past this many nodes.
_REACH = 11
_TERMS = 7


class Marginals(ABC):
    """Built from centred rows and directions along which they have a standard deviation of 1."""

    #: Rough seconds for one point along one direction.
    seconds: float

    @abstractmethod
    def tails(self, heights: Array, block: slice) -> Array:
        """Return the sum of min(F, 1 − F) over a block of directions, from (K, q) projections."""


class Normal(Marginals):
    """Φ, from a table that keeps its relative precision far into the tail."""

    seconds = 3e-9

    def __init__(self, reference: dk.Reference, rows: Array, directions: Array) -> None:
        self.taylor = _normal_table()

    def tails(self, heights: Array, block: slice) -> Array:
        return _tails.normal(heights, self.taylor, _NODES_PER_UNIT)


@cache
def _normal_table() -> Array:
    derivatives = _derivatives(-np.arange(39 * _NODES_PER_UNIT) / _NODES_PER_UNIT, 5)
    return np.ascontiguousarray(derivatives * _powers(-1 / _NODES_PER_UNIT, 5))


def _derivatives(z: Array, count: int) -> Array:
    """Φ and its first derivatives, on a new last axis."""
    from scipy.special import ndtr

    hermite = np.polynomial.hermite_e.hermevander(-z, count - 2)
    return np.column_stack(
        [ndtr(z), hermite * (np.exp(-z * z / 2) / math.sqrt(2 * math.pi))[:, None]]
    )


def _powers(step: float, count: int) -> Array:
    return np.array([step**power / math.factorial(power) for power in range(count)])


class FlattenedLogistic(Marginals):
    """The flattened generalised logistic distribution, by least squares on the order statistics."""

    seconds = 4e-8

    def __init__(self, reference: dk.Reference, rows: Array, directions: Array) -> None:
        design = _expected_terms(len(rows))
        centred = design - design.mean(axis=0)

        def moments_along(chosen: Array) -> Array:
            return np.vstack([line @ centred for _, line in sorted_projections(rows, chosen)]).T

        moments = reference.map(moments_along, directions, dk.Cost(len(rows) * 6e-9)).T
        self.theta = _theta(design, moments, 0.0)

    def tails(self, heights: Array, block: slice) -> Array:
        return _tails.fgld(heights, self.theta[block])

    @staticmethod
    def tails_without_each(heights: Array, rows: Array) -> Array:
        """Return min(F, 1 − F) of some of the (K, m) heights, each from a fit to the others."""
        design, orders = _expected_terms(heights.shape[1] - 1), heights.argsort()
        ordered, centred = (
            np.take_along_axis(heights, orders, 1)[..., None],
            design - design.mean(0),
        )
        # Those below the row keep their ranks, and those above move down by one.
        above = ordered[:, 1:] * centred
        moments = np.cumulative_sum(ordered[:, :-1] * centred - above, axis=1, include_initial=True)
        moments += above.sum(axis=1, keepdims=True)
        moments = np.take_along_axis(moments, orders.argsort()[:, rows, None], 1)
        own = heights.take(rows, axis=1)
        means = (heights.sum(axis=1, keepdims=True) - own) / len(design)
        theta = _theta(design, moments.reshape(-1, 3), means.ravel())
        return _tails.fgld_of_each(own, theta.reshape(*own.shape, 4))


def _expected_terms(size: int) -> Computed:
    """Those of u, ln u and −ln(1 − u), for each order statistic of so many uniform values."""
    # ψ(i) − ψ(m + 1) is minus the sum of 1/j from i to m.
    logs = -np.cumsum(1 / np.arange(size, 0, -1))[::-1]
    return np.column_stack([np.arange(1, size + 1) / (size + 1), logs, -logs[::-1]])


def _theta(design: Array, moments: Array, means: Array | float) -> Computed:
    centred = design - design.mean(axis=0)
    slopes = _non_negative_least_squares(centred.T @ centred, moments)
    return np.column_stack([means - slopes @ design.mean(axis=0), slopes])


def _non_negative_least_squares(gram: Array, moments: Array) -> Computed:
    """With three unknowns, trying each set of free ones solves all directions together."""
    best = moments @ np.linalg.pinv(gram, 1e-10, hermitian=True)
    # Most solutions need no constraint.
    moments = moments[is_bound := np.minimum.reduce([*best.T]) < 0]
    bound, gain = np.zeros_like(moments), np.zeros(len(moments))
    for free in product([0, 1], repeat=3):
        slopes = moments @ np.linalg.pinv(gram * np.outer(free, free), 1e-10, hermitian=True) * free
        explained = (slopes * moments).sum(axis=1)
        better = (slopes >= 0).all(axis=1) & (explained >= gain * (1 - 1e-12))
        bound[better], gain[better] = slopes[better], explained[better]
    best[is_bound] = bound
    return best


class KernelEstimate(Marginals):
    """A Gaussian kernel estimate of F, tabulated near the rows to within 1e-6."""

    seconds = 2e-8

    def __init__(self, reference: dk.Reference, rows: Array, directions: Array) -> None:
        self.steps, self.origins = np.empty((2, len(directions), 1))
        tables = []
        for block, ordered in sorted_projections(rows, directions):
            low, middle, high = _quantiles(ordered, (0.25, 0.5, 0.75))
            # Where the middle half of the rows tie, the standard deviation stands alone.
            spread = np.where(high - low > 1e-12, np.minimum(1, (high - low) / 1.34), 1)
            self.steps[block], self.origins[block] = 0.45 * spread * len(rows) ** -0.2, middle
            tables += [_table(places) for places in self._places(ordered, block)]
        self.starts = np.cumsum([0, *(len(nodes) for nodes, _ in tables)], dtype=np.intp)
        self.nodes, self.taylor = map(np.concatenate, zip(*tables, strict=True))

    def tails(self, heights: Array, block: slice) -> Array:
        starts = self.starts[block.start : block.stop + 1]
        return _tails.piecewise(self._places(heights, block), starts, self.nodes, self.taylor)

    def _places(self, heights: Array, block: slice) -> Computed:
        return (heights - self.origins[block]) / self.steps[block]


def _quantiles(ordered: Array, fractions: tuple[float, ...]) -> Iterator[Array]:
    for place in np.multiply(fractions, ordered.shape[1] - 1):
        low, high = ordered[:, [math.floor(place)]], ordered[:, [math.ceil(place)]]
        yield low + place % 1 * (high - low)


def _table(places: Array) -> tuple[Array, Array]:
    """The moments of the rows about their nodes give the Taylor series of F at the nodes nearby."""
    cells = np.round(places)
    firsts = np.flatnonzero(np.diff(cells, prepend=-np.inf))
    offsets = np.vander(places - cells, _TERMS, increasing=True)
    moments, occupied = np.add.reduceat(offsets, firsts) / len(places), cells[firsts]
    window = np.arange(-_REACH, _REACH + 1)
    nodes = np.unique(occupied[:, None] + window)
    targets = (np.searchsorted(nodes, occupied)[:, None] + window)[..., None] * _TERMS + np.arange(
        _TERMS
    )
    taylor: Array = np.bincount(targets.ravel(), (moments @ _translation()).ravel()).reshape(
        -1, _TERMS
    )
    taylor[:, 0] += np.searchsorted(cells, nodes - _REACH) / len(places)
    return nodes, taylor


@cache
def _translation() -> Computed:
    derivatives = _derivatives(np.arange(-_REACH, _REACH + 1) / 2, 2 * _TERMS - 1)
    orders = np.add.outer(np.arange(_TERMS), np.arange(_TERMS))
    terms = derivatives[:, orders] * np.outer(_powers(-0.5, _TERMS), _powers(0.5, _TERMS))
    return terms.transpose(1, 0, 2).reshape(_TERMS, -1)


class UserMarginals(Marginals):
    """The user's function from one direction's projections to their distribution function."""

    seconds = 1e-7

    def __init__(self, fit: Callable[[Array], Any], rows: Array, directions: Array) -> None:
        self.functions = [fit(rows @ direction) for direction in directions]

    def tails(self, heights: Array, block: slice) -> Computed:
        pairs = zip(self.functions[block], heights, strict=True)
        try:
            fractions = np.array([function(row) for function, row in pairs], dtype=float)
        except Exception as error:
            raise dk.StatisticError(
                f"cdf must return a function of an array, but: {error}"
            ) from error
        if fractions.shape != heights.shape or not (np.abs(fractions - 0.5) <= 0.5 + 1e-9).all():
            raise dk.StatisticError("cdf must return a function that maps each value into [0, 1].")
        return np.minimum(fractions, 1 - fractions).clip(0).sum(axis=0)
