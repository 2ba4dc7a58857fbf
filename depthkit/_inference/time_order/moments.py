"""Simple features of rows, each of which belongs to a column that can be blamed."""

import numpy as np

from ..._input.kind import Kind
from ..._runtime.types import Array, Computed
from ...conditional import Basis
from ...scale import Scale

# In standard deviations. It bounds what a wild value can do.
_LIMIT = 3.0
_MOST_LEVELS = 16
# Products are taken among so many features, spread evenly over all.
_MOST_RELATED = 12
_FOLDS = 10
# A step of so many standard deviations may move a split by up to so many rows.
_LARGE_STEP, _REACH = 1.5, 20


class Moments:
    """Standardises numbers, and the indicators of levels and of missing values.

    Attributes
    ----------
    owners : array
        The column of each standardised feature.
    own : (m, F) array
        Those of the rows, with any wild value pulled in.
    """

    def __init__(self, rows: Array, kind: Kind) -> None:
        self._kind = kind
        rows = kind.completed(rows) if kind.grid else rows
        self._basis = basis = Basis(rows, kind.is_category, knots=0, most_levels=_MOST_LEVELS)
        self._used = np.append(basis.logarithmic, basis.indicators)
        self._incomplete = np.flatnonzero(np.isnan(rows).any(axis=0))
        self.owners = np.concatenate([basis.numbers, basis.columns, self._incomplete])
        values = np.ma.masked_invalid(self._values(rows).clip(-_LIMIT, _LIMIT))
        self._centre, spread = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
        # One departure from a constant column would have given it this spread.
        self._spread = np.where(spread > 1e-9, spread, len(rows) ** -0.5)
        self.own = ((values - self._centre) / self._spread).filled(0)
        width = len(self.owners)
        related = np.unique(np.arange(_MOST_RELATED) * width // _MOST_RELATED)
        pairs = related[np.array(np.triu_indices(len(related), 1))]
        self._first, self._second = np.hstack([[range(width)] * 2, pairs])

    def standardised(self, rows: Array) -> Computed:
        """Return the features of other rows, with 0 for those of a missing value."""
        values = self._values(self._kind.completed(rows) if self._kind.grid else rows)
        values = (values - self._centre) / self._spread
        values[np.isnan(values)] = 0
        return values

    def products(self, features: Array) -> Computed:
        """Return the square of each feature, and then the products of some pairs."""
        return features.take(self._first, axis=1) * features.take(self._second, axis=1)

    def by_feature(self, of_products: Array) -> Computed:
        """Add up (q, P) values for each feature that is in their products."""
        totals = of_products[:, : len(self.owners)].copy()
        for side in (self._first, self._second):
            pairs = slice(len(self.owners), None)
            np.add.at(totals.T, side[pairs], of_products[:, pairs].T)
        return totals

    def _values(self, rows: Array) -> Computed:
        values = self._basis(rows).take(self._used, axis=1)
        return np.hstack([values, np.isnan(rows.take(self._incomplete, axis=1))])


class Sphere:
    """Whitens standardised features by the symmetric root, which keeps each near its own column."""

    def __init__(self, features: Array) -> None:
        size, width = features.shape
        _, lengths, self._axes = np.linalg.svd(features / size**0.5, full_matrices=False)
        shrinkage = width / (width + size)
        self._stretch = shrinkage**-0.5
        self._factors = ((1 - shrinkage) * lengths**2 + shrinkage) ** -0.5 - self._stretch

    def __call__(self, features: Array) -> Computed:
        return self._stretch * features + (features @ self._axes.T * self._factors) @ self._axes

    @classmethod
    def held_out(cls, features: Array) -> Array:
        """Whiten each row without its fold. In a wide table, a row's own fit would shorten it."""
        found, folds = np.empty(features.shape), np.arange(len(features)) % _FOLDS
        for fold in range(_FOLDS):
            found[folds == fold] = cls(features[folds != fold])(features[folds == fold])
        return found


def most_changed(rows: Array, kind: Kind, split: int) -> tuple[int, int]:
    """Return the column whose mean, square or products differ most across a split, and the split.

    Ranks cannot see the gap that a large step leaves, so the values themselves may move the split.
    """
    moments = Moments(rows, kind)
    means = np.array([side.mean(axis=0) for side in np.split(moments.own, [split])])
    centred = moments.own - means.repeat([split, len(rows) - split], axis=0)

    def differences(values: Array) -> Computed:
        between = np.square(values[:split].mean(axis=0) - values[split:].mean(axis=0))
        # Chance alone would give each about this much, and a column has many products.
        chance = 2 * len(values) / (split * (len(values) - split))
        return (between / (values.var(axis=0) + 1e-12) - chance).clip(0)

    of_products = moments.by_feature(differences(moments.products(centred))[None])[0]
    feature = (differences(moments.own) + of_products).argmax()
    within = Sphere(centred)
    discriminant = moments.standardised(rows) @ within(within(means[1] - means[0]))
    return int(moments.owners[feature]), _at_the_step(discriminant, split)


def _at_the_step(values: Array, split: int) -> int:
    """Each row votes for the side whose median is nearer, if those are far apart."""
    first, second = (Scale.of(side) for side in np.split(values, [split]))
    step = second.centre - first.centre
    if abs(step) <= _LARGE_STEP * max(first.spread, second.spread):
        return split
    votes = ((values - first.centre) / step).clip(0, 1) - 0.5
    near = np.arange(max(split - _REACH, 1), min(split + _REACH + 1, len(values)))
    return int(near[votes.cumsum()[near - 1].argmin()])
