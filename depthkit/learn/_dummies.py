"""Turns any table into complete numbers, for the automatic depths."""

import numpy as np

from .._input.kind import Kind
from .._runtime.types import Array, Computed
from ._classes import stratified_folds

# A column with more levels than this is coded by the classes' shares in each, not by indicators.
_MOST_INDICATORS = 64
# A level's shares start from so many rows of the usual shares.
_PRIOR_ROWS = 5


class Dummies:
    """Codes categories, fills in missing numbers, and adds an indicator of those.

    A level that is new or missing says nothing of the class, so it gets the mean of the codes.

    Attributes
    ----------
    rows : array
        The training rows. The shares of each come from the other folds.
    """

    def __init__(self, kind: Kind, classes: Array, seed: int) -> None:
        rows, self._completed = kind.rows, kind.completed
        self.is_category = kind.is_category
        self._is_mixed = kind.categorical is not None
        if not self._is_mixed:
            self.rows = self(rows)
            return
        self._incomplete = np.isnan(rows).any(axis=0)
        folds = stratified_folds(classes, np.random.default_rng(seed))
        coded = [_coding(values, classes, folds) for values in rows.T[self.is_category]]
        self._tables = [table for table, _ in coded]
        self.rows = np.hstack([*self._numbers(rows), *(own for _, own in coded)])

    def __call__(self, points: Array) -> Array:
        """Code (..., d) points."""
        if not self._is_mixed:
            return self._completed(points)
        columns = np.moveaxis(points[..., self.is_category], -1, 0)
        pairs = zip(self._tables, columns, strict=True)
        coded = [table[_codes(values, len(table) - 1)] for table, values in pairs]
        return np.concatenate([*self._numbers(points), *coded], axis=-1)

    def _numbers(self, points: Array) -> tuple[Array, Array]:
        numbers = self._completed(points)[..., ~self.is_category]
        return numbers, np.isnan(points[..., self._incomplete])


def _coding(values: Array, classes: Array, folds: Array) -> tuple[Array, Array]:
    """The numbers for each code of one column, and those of the training rows."""
    count = int(np.nanmax(values, initial=0)) + 1
    codes = _codes(values, count)
    if count <= _MOST_INDICATORS or not classes.any():
        table = np.eye(count + 1, min(count, _MOST_INDICATORS))
        table[-1] = np.bincount(codes, minlength=count + 1) @ table / len(codes)
        return table, table[codes]
    own = np.empty((len(codes), classes.max() + 1))
    for held in folds == np.unique(folds)[:, None]:
        own[held] = _shares(codes, classes, count, ~held)[codes[held]]
    return _shares(codes, classes, count, slice(None)), own


def _codes(values: Array, count: int) -> Array:
    """The last is for a level that is new or missing."""
    return np.where((values >= 0) & (values < count), values, count).astype(np.intp)


def _shares(codes: Array, classes: Array, count: int, rows: Array | slice) -> Computed:
    """The shares of the classes in each level, among some rows."""
    totals = np.zeros((count + 1, classes.max() + 1))
    np.add.at(totals, (codes[rows], classes[rows]), 1)
    totals[-1] = 0
    totals += _PRIOR_ROWS * np.bincount(classes) / len(classes)
    return totals / totals.sum(axis=1, keepdims=True)
