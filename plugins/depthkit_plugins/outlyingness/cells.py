"""How surprising each cell is, on its own and given the rest of its row."""

from functools import cached_property, partial

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.conditional import Basis, Normal
from depthkit.grid import quantiles
from depthkit.protocols import Expectation
from depthkit.surprise import OUTLIER, Surprise

from .calibrated import SLACK, OfTables

_KNOTS, _RIDGE = 5, 1.0
# With more columns, splines would take much time and add little.
_MOST_CURVED_COLUMNS = 12
# A row is left out of the regressions a little before it is an outlier.
_TRIMMED = OUTLIER - 1
# The fraction of the values in a usual range.
_USUAL = 0.95


class Cells(OfTables):
    """How surprising a row's cells are, each on its own and given the rest of the row.

    Each column is predicted from all the others, by an additive ridge regression. A cell then has
    two p-values: that of its value among the column's values, and that of its residual among the
    column's residuals. T is minus the log of the harmonic mean of all the row's p-values. It
    takes categories and missing values.

    Parameters
    ----------
    novelty : bool, default False
        Whether the reference is clean. If not, a row with a value that is an outlier in its column
        is left out of the regressions.

    See Also
    --------
    depthkit.learn.DepthOutlierDetector.report : The suspect cells, with their expected values.

    Notes
    -----
    A skewed, positive column is scored both as it is and by its logarithm, and the two surprises
    are averaged. A category's residual is how much more the rest of the row raises the chance of
    another level than of its own. The tails come from leave-one-out residuals, so the order of the
    rows does not matter.

    - Invariance: each column's unit.
    - Cost: d². With over 1,000 columns and fewer rows, each column is taken on its own.
    - Blind to: an error that over 3% of a column's cells share.

    References
    ----------
    Rousseeuw and Van den Bossche (2018), "Detecting deviating data cells", Technometrics 60.

    Examples
    --------
    >>> X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 300)
    >>> dk.Depth(X, "cells").statistic([[1.5, 1.5], [1.5, -1.5]]) > 5
    array([False,  True])
    """

    def __init__(self, reference: dk.Reference, novelty: bool = False) -> None:
        self.reference, rows = reference, reference.rows
        knots = _KNOTS if rows.shape[1] <= _MOST_CURVED_COLUMNS else 0
        self.basis = basis = Basis(rows, reference.kind.is_category, knots)
        self.counts = [_Counts(rows[:, column]) for column in basis.categories]
        self.scaled = np.union1d(basis.linear, basis.logarithmic)
        self.first_levels = basis.columns.searchsorted(basis.categories)
        # Each column's two keys, which differ only if it has two scales.
        self.pairs = np.empty((2, rows.shape[1]), int)
        self.pairs[:, basis.numbers] = self.scaled.searchsorted([basis.linear, basis.logarithmic])
        self.pairs[:, basis.categories] = len(self.scaled) + np.arange(len(basis.categories))
        is_number = np.arange(len(self.scaled) + len(basis.categories)) < len(self.scaled)

        features = basis(rows)
        values = self._values(rows, features, own=True)
        surprise = partial(
            Surprise, two_sided=is_number, step=_steps(values) * is_number, slack=SLACK
        )
        self.of_values = surprise(values)
        marginal = self._by_column(self.of_values(values))
        numbers = marginal[:, basis.numbers]
        wild = _log_mean_exp(numbers) > _TRIMMED
        self.kept = ~wild | options.flag("novelty", novelty) | wild.all()
        # A wild cell must not make the rest of its row look wrong.
        self.range = [np.nan_to_num(f.reduce(features[self.kept])) for f in (np.fmin, np.fmax)]
        self.normal = Normal(features[self.kept].clip(*self.range), _RIDGE)
        self.residuals = self._residuals(features, self.kept)
        self.of_residuals = surprise(self.residuals)
        self.left_out = _total(marginal, self._by_column(self.of_residuals(self.residuals)))

    def score(self, patterns: Array) -> Array:
        points, width = patterns[:, 0], int(self.basis.starts[-1])
        parts = dk.blocks(len(points), min(width, 128))
        return np.concatenate([_total(*self._surprises(points[block])) for block in parts])

    def own_keys(self) -> Computed:
        return self.left_out

    def cost(self, size: int) -> dk.Cost:
        width = int(self.basis.starts[-1])
        return dk.Cost(width * (width + 1000) * 5e-11, 2)

    def expectation(self, points: Array) -> Expectation:
        basis, log = self.basis, self.basis.scales.is_skewed
        marginal, conditional = self._surprises(points)
        # What a wrong cell says of the rest of its row is replaced by what the rest says of it.
        worst = np.nan_to_num(marginal + conditional, nan=-1).argmax(axis=1)
        is_wrong = (marginal > OUTLIER) | (worst[:, None] == range(points.shape[1]))
        features, widths = basis(points), np.diff(basis.starts)
        others = np.where(is_wrong.repeat(widths, axis=1), np.nan, features.clip(*self.range))
        mended = np.where(np.isnan(features), np.nan, self.normal.completed(others))
        predicted, errors = self.normal.predictions(mended, basis.starts, False)
        conditional = self.of_residuals(self._differences(features, predicted, errors))
        found = np.full((3, *points.shape), np.nan)
        standard = predicted[:, basis.logarithmic] + errors[:, basis.logarithmic] * self._usual
        # An interval stops at the column's range, unless the whole row is beyond that.
        within = standard.clip(*(np.array(end)[basis.logarithmic] for end in self.range))
        standard = np.where(within[0] == standard[0], within, standard)
        found[:, :, basis.numbers] = basis.scales.inverse(standard, log)
        for column in basis.categories:
            levels = basis.levels[basis.columns == column]
            chances = predicted[:, basis.starts[column] : basis.starts[column + 1]]
            found[0, :, column] = levels[np.where(np.isnan(levels), -1, chances).argmax(axis=1)]
        surprise = (marginal + self._by_column(conditional)) / 2
        return Expectation(found[0], found[1], found[2], surprise)

    @cached_property
    def _usual(self) -> Computed:
        """The median residual of each number, and the two that hold the usual ones: (3, 1, d)."""
        residuals = self.residuals[:, self.pairs[1, self.basis.numbers]]
        return quantiles(residuals.T, [0.5, (1 - _USUAL) / 2, (1 + _USUAL) / 2])[:, None]

    def _surprises(self, points: Array) -> tuple[Array, Array]:
        """Those of each cell's value, and of its residual."""
        features = self.basis(points)
        marginal = self.of_values(self._values(points, features, own=False))
        conditional = self.of_residuals(self._residuals(features, own=False))
        return self._by_column(marginal), self._by_column(conditional)

    def _values(self, points: Array, features: Array, own: bool) -> Array:
        """The standardised numbers, and the rarity of each category's level."""
        columns = zip(self.counts, self.basis.categories, strict=True)
        rarities = (counts.rarity(points[:, column], own) for counts, column in columns)
        return np.column_stack([features[:, self.scaled], *rarities])

    def _residuals(self, features: Array, own: Array | bool) -> Computed:
        within = features.clip(*self.range)
        return self._differences(features, *self.normal.predictions(within, self.basis.starts, own))

    def _differences(self, features: Array, predicted: Array, errors: Array) -> Computed:
        residuals = ((features - predicted) / errors)[:, self.scaled]
        if not len(self.first_levels):
            return residuals
        chances, has = predicted[:, self.basis.indicators], features[:, self.basis.indicators]
        # That a level is rare counts already, in its own column.
        chances = chances - self.normal.mean[self.basis.indicators]
        best_other = np.maximum.reduceat(np.where(has > 0, -1, chances), self.first_levels, axis=1)
        margins = best_other - np.add.reduceat(has * chances, self.first_levels, axis=1)
        return np.hstack([residuals, margins])

    def _by_column(self, surprises: Array) -> Computed:
        if surprises.shape[1] == self.pairs.shape[1] and not len(self.counts):
            return surprises
        return (surprises[:, self.pairs[0]] + surprises[:, self.pairs[1]]) / 2


class _Counts:
    """How often each level of a column occurs."""

    def __init__(self, codes: Array) -> None:
        self.levels, counts = np.unique(np.append(codes, [np.inf, np.nan]), return_counts=True)
        self.counts, self.size = np.append(counts[:-2], [0, np.nan]), len(codes)

    def rarity(self, codes: Array, own: bool) -> Computed:
        """Minus the log of the count among the other rows. A new level is as far as any can be."""
        places = self.levels.searchsorted(codes)
        counts = self.counts[places] * (self.levels[places] == codes)
        return -np.log(counts - own + 1 / self.size)


def _steps(values: Array) -> Computed:
    """The least difference between two values of each column, or 1 for a constant."""
    spacings = np.diff(np.sort(values, axis=0), axis=0)
    least = np.where(spacings > SLACK, spacings, np.inf).min(axis=0, initial=np.inf)
    return np.where(np.isinf(least), 1, least)


def _total(marginal: Array, conditional: Array) -> Computed:
    return _log_mean_exp(np.hstack([marginal, conditional]))


def _log_mean_exp(surprises: Array) -> Computed:
    """Of each row, where NaN does not count. A row with nothing else gets 0."""
    largest = np.fmax.reduce(surprises, axis=1, initial=0)
    evidence = np.exp(surprises - largest[:, None])
    total, count = evidence.sum(axis=1), surprises.shape[1]
    if not count or np.isnan(total).any():
        total, count = np.nansum(evidence, axis=1), np.count_nonzero(evidence == evidence, axis=1)
    return np.maximum(largest + np.log(np.maximum(total, 1e-300) / np.maximum(count, 1)), 0)
