"""Likely values for the cells that a row of numbers lacks."""

from collections.abc import Iterator

import numpy as np

from ._runtime.chunks import blocks, equally_incomplete
from ._runtime.types import Array, Computed
from .scale import Standardiser
from .whitening import ridged, scatter

_MOST_DONORS = 1000
_MOST_COLUMNS_REGRESSED = 300
_SWEEPS = 5


class Completion:
    """Finds the rows that are most like a point, among complete and typical ones.

    >>> Completion(np.array([[0.0, 0], [5, 1], [9, 2]])).nearest(np.array([[6, np.nan]]), 2)
    array([[1, 2]])
    """

    def __init__(self, rows: Array) -> None:
        self.rows = rows[:: -(-len(rows) // _MOST_DONORS)]
        space = Standardiser(rows)
        self.centre, self.scale = space.centre, np.where(np.isinf(space.scale), 1, space.scale)
        self.standard = self._standardised(self.rows)
        self.precision = _precision(self.standard)

    def nearest(self, points: Array, count: int) -> Array:
        """Return the numbers of the `count` nearest rows, by the cells that each point has."""
        # A wild cell must not decide alone.
        standard = self._standardised(points).clip(self.standard.min(0), self.standard.max(0))
        terms = np.hstack([-2 * np.nan_to_num(standard), ~np.isnan(points)])
        columns = np.hstack([self.standard, np.square(self.standard)]).T
        found = np.empty((len(points), min(count, len(self.rows))), dtype=np.intp)
        for block in blocks(len(points), len(self.rows), 2**18):
            # Rounded, so that equally near rows tie in any batch.
            squares = (terms[block] @ columns).astype(np.float32)
            if count == 1:
                found[block, 0] = squares.argmin(axis=1)
            else:
                found[block] = np.argsort(squares, kind="stable")[:, :count]
        return found

    def candidates(self, points: Array) -> Iterator[Array]:
        """Yield the points with their missing cells filled in a few ways.

        Regression suits one cloud, the nearest row suits discrete values, and the two together
        suit several clusters.
        """
        missing, donors = np.isnan(points), self.nearest(points, 1)[:, 0]
        yield np.where(missing, self.rows[donors], points)
        standard, mean = self._standardised(points), self.standard.mean(axis=0)
        for origins in (np.broadcast_to(mean, points.shape), self.standard[donors]):
            filled = origins + self._regressed(np.nan_to_num(standard - origins), missing)
            yield np.where(missing, (self.centre + self.scale * filled).clip(-1e290, 1e290), points)

    def _regressed(self, residuals: Array, missing: Array) -> Array:
        """The residuals to expect in the missing cells, given the others."""
        expected = np.zeros(missing.shape)
        if self.precision is None:
            return expected
        pulls = residuals @ self.precision
        for rows, cells in equally_incomplete(missing):
            places, inner = (
                (rows[:, None], cells),
                self.precision[cells[:, :, None], cells[:, None]],
            )
            expected[places] = -np.linalg.solve(inner, pulls[places][..., None])[..., 0]
        return expected

    def _standardised(self, points: Array) -> Computed:
        with np.errstate(over="ignore"):
            return ((points - self.centre) / self.scale).clip(-1e100, 1e100)


def _precision(standard: Array) -> Array | None:
    count, width = standard.shape
    if width > min(count / 2, _MOST_COLUMNS_REGRESSED):
        return None
    covariance = scatter(standard.clip(-6, 6)) / count
    return np.linalg.inv(ridged(covariance, 0.002 + (width / count) ** 2))


def imputed(rows: Array, rng: np.random.Generator) -> Array:
    """Fill each missing cell from a row whose other cells predict about the same value.

    This is predictive mean matching. Unlike the means themselves, it keeps the columns' spread,
    their correlation and their possible values.

    >>> imputed(np.array([[1, 4], [2, np.nan], [3, 4]]), np.random.default_rng(0))[1]
    array([2., 4.])
    """
    missing, filled = np.isnan(rows), np.array(rows)
    columns = np.flatnonzero(missing.any(axis=0))
    for j in columns:
        filled[missing[:, j], j] = rng.choice(rows[~missing[:, j], j], missing[:, j].sum())
    for _ in range(_SWEEPS if len(columns) else 0):
        standard = Standardiser(filled)(filled).clip(-6, 6)
        if (precision := _precision(standard)) is None:
            break
        for j in columns:
            predicted = standard[:, j] - standard @ precision[j] / precision[j, j]
            predicted += 1e-9 * rng.random(len(rows))
            donors = np.flatnonzero(~missing[:, j])[np.argsort(predicted[~missing[:, j]])]
            places = np.searchsorted(predicted[donors], predicted[missing[:, j]])
            chosen = donors[(places + rng.integers(-2, 2, len(places))).clip(0, len(donors) - 1)]
            filled[missing[:, j], j], standard[missing[:, j], j] = (
                filled[chosen, j],
                standard[chosen, j],
            )
    return filled
