"""The linear prediction of each row from the rows before it, fitted around any steps."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .._runtime.chunks import checkpoint
from .._runtime.types import Array, Computed
from . import _past

# A column is predicted from at most two of its own means, and from at most so many principal
# components of the last row.
_OWN, _MOST_FACTORS = _past.PREDICTORS, 5
# A step whose place is sought costs as much as three terms (Cho and Fryzlewicz, 2024).
_COST_OF_A_STEP = 3
# The bias of the weights is added twice, as a test must allow for their error too.
_MARGIN = 2
# Among the terms, those of the means that reach far back.
_SLOW_MEANS = slice(3, 6)
# A slow component is one that varies most between the means of so many rows.
_SLOW = 8
# A shorter run of equal values is dependence, and no level of its own.
_LONG_RUN = 30
_NEGLIGIBLE = 1e-12


class Fitted(NamedTuple):
    """What a `Forecast` makes of its own (n, d) values."""

    #: The values less their levels, and the errors in predicting those.
    deviations: Array
    residuals: Array
    #: What is left of the levels' steps, less what the past predicts of them.
    steps: Array


class Forecast(NamedTuple):
    """An autoregression of each column, whose terms are chosen by an information criterion."""

    centre: Array
    #: The (d,) intercepts, the (d, 5) weights of each column's own means, and the (d, d) weights
    #: of the last row as two factors.
    offset: Array
    weights: Array
    axes: Array
    loadings: Array

    @classmethod
    def fit(cls, values: Array, edges: Array | None) -> tuple[Forecast, Fitted]:
        """Fit values of about unit spread, none of them wild. NaN is passed over.

        The levels may step at the `edges`, from 0 to n. With None, each column's steps are sought.
        """
        width, (levels, counts) = values.shape[1], _all_levels(values, edges)
        deviations, centre = values - levels, levels.mean(axis=0)
        last = _past.forecast(deviations, np.zeros((width, _OWN)), np.zeros((width, _OWN + 1)))[1]
        axes = _leading_axes(last)
        factors, every = (last @ axes).T, np.empty((width, 1 + _OWN + axes.shape[1]))
        for j in range(width):
            # A step that is too small to be found looks like a slow mean. Among many columns it is
            # found more easily.
            doubt = math.log(len(values)) / width if edges is None and counts[j] == 1 else 0
            every[j] = _coefficients(deviations[:, j], factors, counts[j], doubt)
        own, loadings = every[:, 1 : 1 + _OWN].copy(), every[:, 1 + _OWN :].T
        model = cls(centre, every[:, 0], own, axes, loadings)
        predicted, steps = model(deviations + centre, model.blank()), levels - centre
        steps = steps * (1 - model.persistence) - steps @ axes @ loadings
        return model, Fitted(deviations, deviations + centre - predicted, steps)

    @property
    def is_dependent(self) -> Computed:
        """Marks the columns that the past helps to predict."""
        return self.weights.any(axis=1) | self.loadings.any(axis=0)

    @property
    def persistence(self) -> Computed:
        """The sum of each column's own weights, which is at most 1."""
        return self.weights.sum(axis=1)

    def blank(self) -> Array:
        """Return the memory of no rows."""
        return np.zeros((len(self.centre), _OWN + 1))

    def __call__(self, values: Array, memory: Array) -> Computed:
        """Predict rows that follow those in a memory, and add them to it."""
        own, last = _past.forecast(values - self.centre, self.weights, memory)
        return self.centre + self.offset + own + last @ self.axes @ self.loadings


def _all_levels(values: Array, edges: Array | None) -> tuple[Array, list[int]]:
    """Return each column's level at each row, and its number of levels."""
    size, levels, counts = len(values), np.empty(values.shape), []
    shared = np.array([0, size])
    if edges is None:
        # Steps that are too small to show in any one column may show in a slow component.
        centred = np.where(np.isnan(values), 0, values - _levels(values, shared))
        white = np.linalg.svd(centred, full_matrices=False)[0][:, : size // 10] * size**0.5
        axes = _leading_axes(np.add.reduceat(white, np.arange(0, size, _SLOW)))
        shared = np.unique(np.concatenate([shared, *map(_edges, (white @ axes).T)]))
    for j, column in enumerate(values.T):
        taken = shared[[0, -1]] if _is_spoilt(column, shared) else shared
        own = np.union1d(taken, _edges(column - _levels(column, taken), edges))
        levels[:, j] = _levels(column, own)
        counts.append(len(own) - 1)
    return levels, counts


def _edges(column: Array, known: Array | None = None) -> Computed:
    """Return where a column's level steps: at all the `known` edges or none, or else anywhere."""
    checkpoint()
    seen, ends = np.flatnonzero(~np.isnan(column)), np.array([0, len(column)])
    if len(seen) < 2:
        return ends
    values, cost = column[seen], math.log(len(seen))
    if known is None:
        every = [*_segmentations(values, cost := _COST_OF_A_STEP * cost)]
    else:
        every = [np.unique(seen.searchsorted(known)), np.array([0, len(seen)])]

    def criterion(edges: Array) -> float:
        return _misfit(values, edges) + cost * len(edges)

    best = min(every, key=criterion) if len(every) > 1 else every[0]
    return np.insert(ends, 1, seen[best[1:-1]])


def _is_spoilt(column: Array, edges: Array) -> bool:
    """Whether steps lose more than they cost, as those that cut a trend into stairs do."""
    cost = _COST_OF_A_STEP * math.log(len(column)) * (len(edges) - 2)
    return len(edges) > 2 and _misfit(column, edges) > _misfit(column, edges[[0, -1]]) + cost


def _misfit(values: Array, edges: Array) -> float:
    """The criterion of the best autoregression about levels that step at the edges."""
    deviations = values - _levels(values, edges)
    return float(_regressions(deviations, np.empty((0, len(values))))[0].min())


def _regressions(values: Array, factors: Array) -> tuple[Array, Array, Array]:
    """For each choice of terms: its criterion, its coefficients, and their covariance matrix."""
    table = np.vstack([np.ones(len(values)), _past.recall(values), factors, values])
    is_seen = ~np.isnan(values)
    table = (table if is_seen.all() else table[:, is_seen])[:, 1:]
    size, gram, used = max(table.shape[1], 1), table @ table.T, _choices(len(factors))
    pairs = used[:, :, None] & used[:, None]
    inverses = np.linalg.inv(gram[:-1, :-1] * pairs + _NEGLIGIBLE * size * np.eye(len(gram) - 1))
    coefficients = (inverses := inverses * pairs) @ gram[:-1, -1]
    variances = ((gram[-1, -1] - coefficients @ gram[:-1, -1]) / size).clip(_NEGLIGIBLE)
    # Schwarz's criterion, in which terms cost more where rows are few, as in the corrected AIC.
    terms = used.sum(axis=1)
    crowding = size / np.maximum(size - 2 * terms, _NEGLIGIBLE)
    criteria = size * np.log(variances) + (terms - 1) * math.log(size + 1) * crowding
    return criteria, coefficients, inverses * variances[:, None, None]


@cache
def _choices(factors: int) -> Array:
    """An intercept, at most two of the means, and none, the first or all of the factors."""
    own = [each for count in range(3) for each in combinations(range(_OWN), count)]
    others = [np.arange(factors) < count for count in sorted({0, min(factors, 1), factors})]
    return np.array([[True, *np.isin(range(_OWN), x), *y] for y in others for x in own])


def _coefficients(deviations: Array, factors: Array, levels: int, doubt: float) -> Computed:
    """Those of the best choice, if a slow mean costs `doubt` more."""
    criteria, coefficients, covariances = _regressions(deviations, factors)
    criteria = criteria + doubt * _choices(len(factors))[:, _SLOW_MEANS].any(axis=1)
    best, own = criteria.argmin(), slice(1, 1 + _OWN)
    found, towards = coefficients[best], covariances[best, own].sum(axis=0)
    slack, variance = 1 - found[own].sum(), towards[own].sum()
    if variance <= 0:
        return found
    # Each fitted level lowers the sum of the weights by about its variance over 1 less the sum.
    bias = _MARGIN * levels * variance / max(slack, _NEGLIGIBLE)
    return found + towards / variance * min(bias, slack, abs(slack) / 2)


def _levels(values: Array, edges: Array) -> Computed:
    """At each row, the mean between the edges on either side."""
    seen = ~np.isnan(values)
    counts = np.add.reduceat(seen, edges[:-1], dtype=int)
    means = np.add.reduceat(np.where(seen, values, 0), edges[:-1]) / counts.clip(1)
    return means.repeat(np.diff(edges), axis=0)


def _segmentations(values: Array, cost: float) -> Iterator[Array]:
    """Yield ever fewer edges, from all that would pay in independent rows down to none."""
    sums = np.append(0, np.cumsum(values - values.mean()))
    noise = max(np.square(np.diff(values)).mean() / 2, _NEGLIGIBLE)
    edges, least = np.append(np.arange(0, len(values), 4), len(values)), noise
    # Steps would fit runs of equal values perfectly, however short.
    has_runs = np.mean(np.diff(values) == 0) > 0.5
    shortest = min(_LONG_RUN, len(values) // 4) * has_runs
    while len(edges) > 2:
        count, weakest = _past.prune(sums, edges, least)
        edges = edges[:count]
        if count > 2 and weakest >= cost * noise / 2 and np.diff(edges).min() >= shortest:
            yield edges.copy()
        least = max(2 * least, 1.001 * weakest)
    yield edges


def _leading_axes(rows: Array) -> Computed:
    if rows.shape[1] < 2:
        return np.empty((rows.shape[1], 0))
    some = rows[:: -(-len(rows) // 2000)]
    _, lengths, axes = np.linalg.svd(some, full_matrices=False)
    return axes[:_MOST_FACTORS][lengths[:_MOST_FACTORS] > 1e-6 * lengths[0]].T
