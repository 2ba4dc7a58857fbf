"""Functions of a row whose means differ between groups that differ in one way or another.

Each is fitted to the pooled rows, without their groups, so a permutation test of it is exact.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._runtime.types import Array, Computed
from ..distances import Metric, squares
from ..groups import Groupings, places_in_ties
from ..rounding import thinned

_MOST_LANDMARKS = 128
_MOST_AXES = 20
_NEAR_FRACTION = 0.1
# So many of a column's lowest values, or of its highest, are its extremes.
_EXTREMES = 12
# The highest degree of the polynomials in the ranks.
_DEGREE = 4
# A column in which one value holds more of the rows than this is too discrete to shift or scale.
_HEAP = 0.25


class Features(NamedTuple):
    """Some values for each row, and how much their test weighs."""

    part: str
    weight: float
    #: (N, F) values, or a function that gives those of a range of rows.
    values: Array | Callable[[slice], Array]
    #: Whether the largest of their differences counts, rather than the sum.
    largest: bool = False

    @property
    def width(self) -> int:
        """F."""
        return len((self.values(slice(0, 1)) if callable(self.values) else self.values)[0])

    def score(self, groupings: Groupings) -> Computed:
        """Return the sum of squares between the groups."""
        parts = (part.between(self.values) for part in groupings.parts(self.width))
        totals = np.concatenate([(np.max if self.largest else np.sum)(p, axis=1) for p in parts])
        return totals * (totals > 1e-18)  # What is left of a constant feature is rounding.


class Columns:
    """The features of columns that are about normal, such as normal scores."""

    def __init__(self, columns: Array) -> None:
        self.normal = standardised(columns)

    def location(self) -> list[Features]:
        """Wilcoxon's ranks, the same without their correlation, and the one that differs most."""
        return [
            Features("location", 2, _narrowed(self._legendre[0])),
            Features("location", 5.5, _clipped_radii(self._white)),
            Features("location", 1, self.normal, largest=True),
        ]

    def spread(self) -> list[Features]:
        """The squares of all columns together, and of each."""
        squared = _residuals(np.square(self.normal), self.normal)
        return [
            Features("spread", 1.1, squared.mean(axis=1, keepdims=True)),
            Features("spread", 0.5, _narrowed(squared)),
        ]

    def shape(self) -> list[Features]:
        """Skewness and tails, from Neyman's smooth test, and the few most extreme values.

        One column also gets local counts.
        """
        places = mid_ranks(self.normal) * (len(self.normal) + 1)
        nearness = (1 - np.array([places, len(places) + 1 - places]) / _EXTREMES).clip(0)
        extremes = np.hstack([_residuals(side, *self._legendre[:2]) for side in nearness])
        found = [
            Features("shape", 0.5, _narrowed(np.hstack(self._legendre[2:]))),
            Features("shape", 0.2, extremes, largest=True),
        ]
        return [*found, *self._local("shape")] if self.normal.shape[1] == 1 else found

    def heaps(self) -> Features:
        """How often each column's commonest value occurs, beyond what the polynomials show."""
        marks = _residuals(_commonest(self.normal), *self._legendre)
        return Features("shape", 0.2, marks, largest=True)

    def dependence(self) -> list[Features]:
        """Correlations along the long axes and along all, and dependence that is not linear."""
        if self.normal.shape[1] == 1:
            return []
        return [
            Features("dependence", 0.3, _products(self._axes[0])),
            Features("dependence", 0.4, _products(self._white)),
            *self._local("dependence"),
        ]

    def _local(self, part: str) -> list[Features]:
        """How crowded a few places are, and how evenly far the rows are from the centre."""
        white = np.ascontiguousarray(self._white)
        landmarks = np.ascontiguousarray(_landmarks(white))
        radii = standardised(mid_ranks(np.linalg.norm(white, axis=1, keepdims=True).round(9)))
        return [
            Features(part, 0.5, _bumps(lambda rows: squares(rows, landmarks, 1.0), white)),
            Features(part, 0.4, np.square(radii)),
        ]

    @cached_property
    def _legendre(self) -> list[Array]:
        """Polynomials of degree 1 to 4 in each column's ranks, orthogonal also with ties."""
        from scipy.special import ndtr

        found = [standardised(ndtr(self.normal))]
        for _ in range(_DEGREE - 1):
            found.append(_residuals(found[-1] * found[0], *found))
        return found

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """The principal components, and their variances."""
        rows = self.normal
        wide = rows.shape[1] > len(rows)
        variances, vectors = np.linalg.eigh((rows @ rows.T if wide else rows.T @ rows) / len(rows))
        variances, vectors = variances[::-1].clip(0), vectors[:, ::-1]
        return vectors * np.sqrt(len(rows) * variances) if wide else rows @ vectors, variances

    @cached_property
    def _white(self) -> Computed:
        """Whitened by a correlation that is shrunk to the identity, more for a wider table."""
        (components, variances), (count, width) = self._axes, self.normal.shape
        shrinkage = width / (width + count)
        return components / np.sqrt((1 - shrinkage) * variances + shrinkage)


def of_columns(rows: Array) -> list[Features]:
    """Return the default test's features. They depend only on the ranks within each column."""
    columns = Columns(normal_scores(rows))
    return [
        *columns.location(),
        *columns.spread(),
        *columns.shape(),
        columns.heaps(),
        *columns.dependence(),
    ]


def of_distances(rows: Array, metric: Metric) -> list[Features]:
    """The same for any metric, from the ranks of the distances to some of the rows."""
    # The lower bounds are on a scale that rises with distance.
    low, high = (bound.T for bound in metric.bounds(_landmarks(rows), rows))
    ranks = mid_ranks(low, high)
    remoteness = ranks.mean(axis=1, keepdims=True)
    contrasts = ranks - remoteness - (ranks - remoteness).mean(axis=0)
    axes, sizes, _ = np.linalg.svd(contrasts, full_matrices=False)
    return [
        # The root gives the axes the weights that they have in the energy distance.
        Features("location", 3, axes * np.sqrt(sizes * (sizes > 1e-9))),
        Features("spread", 1, normal_scores(remoteness.round(12))),
        Features("local", 1, np.maximum(1 - ranks / _NEAR_FRACTION, 0)),
    ]


def aligned(rows: Array, groups: Array, rng: np.random.Generator) -> list[Features]:
    """Return features of spread, shape and dependence, each without the differences before it.

    A shift alone would otherwise show as a difference in all of them. These do look at the groups,
    so their p-values are only approximate, and serve only to say what differs.
    """
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    pooled = Columns(normal_scores(rows))
    # Only with their ties in random order do all groups have the same margins.
    untied = pooled.normal + 1e-9 * rng.random(rows.shape)
    centred, scaled, ranked = np.empty((3, *rows.shape))
    for group in members:
        centred[group] = rows[group] - np.median(rows[group], axis=0)
        scaled[group] = standardised(_winsorised(centred[group]))
        ranked[group] = standardised(normal_scores(untied[group]))
    centred = _winsorised(centred)
    for group in members:
        centred[group] -= centred[group].mean(axis=0)
        centred[group] *= math.sqrt(len(group) / max(len(group) - 1, 1))
    # Alignment would give each group a heap in a place of its own.
    discrete = _commonest(pooled.normal).mean(axis=0) > _HEAP
    centred, scaled = (Columns(np.where(discrete, pooled.normal, x)) for x in (centred, scaled))
    return [*centred.spread(), *scaled.shape(), pooled.heaps(), *Columns(ranked).dependence()]


def _commonest(columns: Array) -> Computed:
    """Marks the values that tie with the most others in their column, if any do."""
    order = np.ascontiguousarray(columns.T).argsort()
    tied = places_in_ties(np.take_along_axis(columns.T, order, 1))[1]
    marks = np.empty(order.shape, dtype=bool)
    np.put_along_axis(marks, order, tied == tied.max(axis=1, keepdims=True).clip(2), 1)
    return marks.T


def mid_ranks(low: Array, high: Array | None = None) -> Array:
    """Return each column's ranks as fractions. Values tie if their ranges [low, high] overlap."""
    order = np.ascontiguousarray(low.T).argsort()
    ordered = np.take_along_axis(low.T, order, 1)
    if high is not None:
        apart = ordered[:, 1:] > np.take_along_axis(high.T, order[:, :-1], 1)
        ordered = np.pad(apart.cumsum(axis=1), ((0, 0), (1, 0)))
    place, tied = places_in_ties(ordered)
    ranks = np.empty(order.shape)
    np.put_along_axis(ranks, order, np.arange(len(low)) - place + (tied + 1) / 2, 1)
    return np.divide(ranks.T, len(low) + 1, order="C")


def normal_scores(rows: Array) -> Computed:
    """Replace each column by the normal quantiles of its ranks."""
    from scipy.special import ndtri

    return ndtri(mid_ranks(rows))


def standardised(columns: Array) -> Computed:
    """Give columns of moderate size the mean 0 and the variance 1. Constant ones become 0."""
    centred = columns - columns.mean(axis=0)
    spreads = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    return centred / np.where(spreads > 1e-9, spreads, np.inf)


def _residuals(columns: Array, *earlier: Array) -> Array:
    """Take out of each column what the same column of some standardised others explains."""
    for other in earlier:
        columns = columns - other * (np.einsum("ij,ij->j", columns, other) / len(other))
    return standardised(columns)


def _narrowed(values: Array) -> Array:
    """Turn a wide table so that it fits in N columns. Sums of squares stay as they are."""
    return (
        np.transpose(np.linalg.qr(values.T, mode="r")) if values.shape[1] > len(values) else values
    )


def _winsorised(deviations: Array) -> Computed:
    """Scale deviations to at most 1, with the limit at about 3.3 normal standard deviations."""
    sizes = np.sort(np.abs(deviations), axis=0)
    limit = 2 * sizes[int(0.9 * (len(sizes) - 1))]
    limit = np.where(limit > 0, limit, np.where(sizes[-1] > 0, sizes[-1], 1))
    return deviations.clip(-limit, limit) / limit


def _clipped_radii(rows: Array) -> Computed:
    """Move the outer half of the rows onto the sphere that holds the inner half."""
    radii = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.maximum(radii, np.median(radii) + 1e-9)


def _products(components: Array) -> Callable[[slice], Array]:
    leading = _clipped_radii(components)[:, :_MOST_AXES]
    first, second = np.triu_indices(leading.shape[1])
    weights = np.where(first == second, 1, math.sqrt(2))
    return lambda rows: leading[rows].take(first, 1) * leading[rows].take(second, 1) * weights


def _landmarks(rows: Array) -> Array:
    """The pooled rows are in random order."""
    return rows[:_MOST_LANDMARKS]


def _bumps(to_landmarks: Callable[[Array], Array], rows: Array) -> Callable[[slice], Array]:
    ordered = np.sort(to_landmarks(np.ascontiguousarray(thinned(rows))), axis=0)
    reach = ordered[math.ceil(_NEAR_FRACTION * (len(ordered) - 1))] + 1e-9
    return lambda chosen: np.maximum(1 - to_landmarks(rows[chosen]) / reach, 0)
