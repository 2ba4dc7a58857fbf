"""Functions of a row whose means differ between groups that differ in one way or another.

They are fitted to the first `size` rows. A test fits them to all the pooled rows, without their
groups, so that it is exact.
"""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from depthkit import Array, Computed
from depthkit.distances import Metric, squares
from depthkit.groups import Groupings
from depthkit.rounding import thinned

from .ranks import NEGLIGIBLE, mid_ranks, normal_scores, residuals, sides, standardised
from .weights import WEIGHTS

# These bound the number of features, and so the time.
_MOST_LANDMARKS, _MOST_AXES = 128, 20
_OF_LANDMARKS, _LANDMARKS_IN_A_SCAN, _ROWS_AT_ONCE = ("crowding", "nearness"), 16, 4096
# The fraction of the rows that are near a landmark.
_NEAR_FRACTION = 0.1
# So many of a column's lowest values, or of its highest, are its extremes. While they are a
# tenth of the rows, the polynomials see them.
_EXTREMES, _LEAST_ROWS_FOR_EXTREMES = 12, 120
# Fewer copies of a value come about when a row is in two groups, or is drawn again.
LEAST_IN_A_HEAP = 5
# The highest degree of the polynomials in the ranks, as Neyman advised.
_DEGREE = 4


class Features(NamedTuple):
    """Some values for each row, which make one term of a test."""

    term: str
    #: (N, F) values, or a function that gives those of a range of rows.
    values: Array | Callable[[slice], Array]
    #: Whether the largest of their differences counts, rather than the sum.
    largest: bool = False
    #: The part that it counts towards, if not the usual one.
    other_part: str | None = None
    #: Its fraction of the term's weight.
    share: float = 1.0

    @property
    def part(self) -> str:
        return self.other_part or WEIGHTS[self.term][0]

    @property
    def weight(self) -> float:
        return WEIGHTS[self.term][1] * self.share

    @property
    def width(self) -> int:
        """F."""
        return len(self.of(slice(0, 1))[0])

    def of(self, rows: slice) -> Array:
        """Return the values of a range of rows."""
        return self.values(rows) if callable(self.values) else self.values[rows]

    def thinned(self) -> Array:
        """Return all the rows' values, for only a few of any landmarks. A scan must be quick."""
        every = -(-self.width // _LANDMARKS_IN_A_SCAN) if self.term in _OF_LANDMARKS else 1
        size = _ROWS_AT_ONCE
        parts = takewhile(len, (self.of(slice(k, k + size)) for k in count(0, size)))
        return np.concatenate([part[:, ::every] for part in parts])

    def score(self, groupings: Groupings) -> Computed:
        """Return the sum of squares between the groups."""
        parts = (part.between(self.values) for part in groupings.parts(self.width))
        totals = np.concatenate([p.max(axis=1) if self.largest else p.sum(axis=1) for p in parts])
        return totals * (totals > NEGLIGIBLE**2)


class Columns:
    """The features of columns that are about normal, such as normal scores."""

    def __init__(self, columns: Array, size: int | None = None) -> None:
        self.size = size or len(columns)
        self.normal = standardised(columns, size)

    def location(self) -> list[Features]:
        """Wilcoxon's ranks, the same without their correlation, and the one that differs most."""
        return [
            Features("ranks", _narrowed(self._legendre[0])),
            Features("whitened scores", self._clipped_radii(self._white)),
            Features("largest shift", self.normal, largest=True),
        ]

    def spread(self) -> list[Features]:
        """The squares of all columns together, and of each."""
        squared = residuals(np.square(self.normal), [self.normal], self.size)
        return [
            Features("all squares", squared.mean(axis=1, keepdims=True)),
            Features("each square", _narrowed(squared)),
        ]

    def shape(self) -> list[Features]:
        """Skewness and tails, from Neyman's smooth test, and the few most extreme values.

        One column has no dependence, so its local features are of shape.
        """
        found = [Features("polynomials", _narrowed(np.hstack(self._legendre[2:])))]
        if self.size > _LEAST_ROWS_FOR_EXTREMES:
            below, above = self._sides
            ranks = (self.size + 1 + np.array([below - above, above - below])) / 2
            nearness = (1 - ranks / _EXTREMES).clip(0)
            extremes = [residuals(side, self._legendre[:2], self.size) for side in nearness]
            found.append(Features("extremes", np.hstack(extremes), largest=True))
        local = self._local() if self.normal.shape[1] == 1 else []
        return found + [each._replace(other_part="shape") for each in local]

    def heaps(self) -> list[Features]:
        """How often each column's commonest value occurs, beyond what the polynomials show."""
        tied = np.flatnonzero(self.commonest.any(axis=0))
        polynomials = [each[:, tied] for each in self._legendre]
        marks = residuals(self.commonest[:, tied], polynomials, self.size)
        return [Features("heaps", marks, largest=True)] if len(tied) else []

    def dependence(self) -> list[Features]:
        """Correlations along the long axes and along all, and dependence that is not linear."""
        if self.normal.shape[1] == 1:
            return []
        return [
            Features("principal products", self._products(self.components)),
            Features("whitened products", self._products(self._white)),
            *self._local(),
        ]

    @cached_property
    def commonest(self) -> Computed:
        """Marks the values that tie with the most others in their column, if those are a heap."""
        tied = self.size - self._sides.sum(axis=0)
        return tied >= tied[: self.size].max(axis=0).clip(LEAST_IN_A_HEAP)

    @property
    def components(self) -> Array:
        """The principal components, from the longest on."""
        return self._axes[0]

    def _local(self) -> list[Features]:
        """How crowded a few places are, and how evenly far the rows are from the centre."""
        white = np.ascontiguousarray(self._white)
        landmarks = _landmarks(white[: self.size])
        some = np.sort(
            squares(np.ascontiguousarray(thinned(white[: self.size])), landmarks, 1.0), 0
        )
        reach = some[math.ceil(_NEAR_FRACTION * (len(some) - 1))] + NEGLIGIBLE
        radii = mid_ranks(np.linalg.norm(white, axis=1, keepdims=True), self.size, NEGLIGIBLE)

        def crowding(rows: slice) -> Computed:
            return (1 - squares(np.ascontiguousarray(white[rows]), landmarks, 1.0) / reach).clip(0)

        return [
            Features("crowding", crowding),
            Features("radii", np.square(standardised(radii, self.size))),
        ]

    @cached_property
    def _sides(self) -> Array:
        return sides(self.normal, self.size)

    @cached_property
    def _legendre(self) -> list[Array]:
        """Polynomials in each column's ranks, from degree 1 on, orthogonal also with ties."""
        from scipy.special import ndtr

        found = [standardised(ndtr(self.normal), self.size)]
        for _ in range(_DEGREE - 1):
            found.append(residuals(found[-1] * found[0], found, self.size))
        return found

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """The principal components, and their variances."""
        own = self.normal[: self.size]
        wide = own.shape[1] > len(own)
        variances, vectors = np.linalg.eigh((own @ own.T if wide else own.T @ own) / len(own))
        variances, vectors = variances[::-1].clip(0), vectors[:, ::-1]
        if wide:
            lengths = np.sqrt(len(own) * np.where(variances > NEGLIGIBLE, variances, np.inf))
            vectors = own.T @ (vectors / lengths)
        return self.normal @ vectors, variances

    @cached_property
    def _white(self) -> Computed:
        """Whitened by a correlation that is shrunk to the identity, more for a wider table."""
        (components, variances), width = self._axes, self.normal.shape[1]
        shrinkage = width / (width + self.size)
        return components / np.sqrt((1 - shrinkage) * variances + shrinkage)

    def _clipped_radii(self, rows: Array) -> Computed:
        """Move the outer half of the rows onto the sphere that holds the inner half."""
        radii = np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / np.maximum(radii, np.median(radii[: self.size]) + NEGLIGIBLE)

    def _products(self, components: Array) -> Callable[[slice], Array]:
        leading = self._clipped_radii(components)[:, :_MOST_AXES]
        first, second = np.triu_indices(leading.shape[1])
        weights = np.where(first == second, 1, math.sqrt(2))
        return lambda rows: leading[rows].take(first, 1) * leading[rows].take(second, 1) * weights


def of_columns(columns: Columns) -> list[Features]:
    """Return all the features."""
    kinds = columns.location, columns.spread, columns.shape, columns.heaps, columns.dependence
    return [features for kind in kinds for features in kind()]


def of_distances(points: Array, rows: Array, metric: Metric) -> list[Features]:
    """The features of any metric, from the ranks of the distances to some of the rows.

    The rows come first, and then any other points.
    """
    size, landmarks = len(rows), _landmarks(rows)
    # The bounds are on a scale that rises with distance.
    low, high = np.hstack([metric.bounds(part, landmarks) for part in (rows, points) if len(part)])
    ranks = mid_ranks(low / 2 + high / 2, size, high - low)
    remoteness = ranks.mean(axis=1, keepdims=True)
    contrasts = ranks - remoteness - (ranks - remoteness)[:size].mean(axis=0)
    _, lengths, axes = np.linalg.svd(contrasts[:size], full_matrices=False)
    # The root gives the axes the weights that they have in the energy distance.
    roots = np.sqrt(np.where(lengths > NEGLIGIBLE, lengths, np.inf))
    return [
        Features("principal coordinates", contrasts @ (axes.T / roots)),
        Features("remoteness", normal_scores(remoteness.round(12), size)),
        Features("nearness", np.maximum(1 - ranks / _NEAR_FRACTION, 0)),
    ]


def _narrowed(values: Array) -> Array:
    """Turn a wide table so that it fits in N columns. Sums of squares stay as they are."""
    wide = values.shape[1] > len(values)
    return np.transpose(np.linalg.qr(values.T, mode="r")) if wide else values


def _landmarks(rows: Array) -> Computed:
    number = min(len(rows), _MOST_LANDMARKS)
    return rows[np.arange(number) * len(rows) // number]
