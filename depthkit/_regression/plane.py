"""A search for the deepest fit to several regressors."""

import numpy as np

from .._runtime.types import Array, Computed
from .._runtime.waits import paced
from ..rounding import canonical_order
from .data import RegressionData, imbalances

_STEPS, _STEPS_FROM_A_FRESH_FIT, _ROUNDS_OF_WHITENING = 300, 10, 8
# The directions of the cuts: at most so many, and fewer if they would take more cells than this.
_MOST_DIRECTIONS, _MOST_CELLS = 300, 2**21
# Whitened values that differ by less than this are equal.
_NEGLIGIBLE = 1e-9
# In median deviations. A farther row starts with less weight, or it would swamp the others' digits.
_FAR = 1e4


def deep_planes(data: RegressionData, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return (k, 1 + p) fits, each through 1 + p rows, and upper bounds on their counts.

    Each step finds the cut about which the residuals' signs are least balanced, and tilts the fit
    about it to restore some of that balance. The regressors must have full rank.
    """
    order = canonical_order(data.x)
    data = RegressionData(data.x[order], data.y[order])
    design = _whitened(data)
    cuts, y = _Cuts(design[:, 1:], rng), data.y
    fit, fits = np.linalg.lstsq(design, y)[0], []
    for step in paced(range(_STEPS)):
        residuals = y - design @ fit
        residuals[np.abs(residuals) <= _NEGLIGIBLE * np.median(np.abs(residuals))] = 0
        tilt, excess = cuts.worst(np.sign(residuals).astype(np.int8))
        # Steps shrink from those that would balance the cut to those that pass a row or two.
        passed = 1 + rng.random() * (1 + excess / 2 * (1 - step / _STEPS))
        fit = fit + tilt * _step(residuals, design @ tilt, int(passed))
        fits.append(rows := _nearest_rows(design, y, fit))
        if step % _STEPS_FROM_A_FRESH_FIT == 0:  # Rounding grows, and would steer the search.
            fit = np.linalg.solve(design[rows], y[rows])
    planes = np.array([_through(data, rows) for rows in np.unique(fits, axis=0)])
    return planes, np.array([cuts.count(data.signs(plane[None])[0]) for plane in paced(planes)])


class _Cuts:
    """The hyperplanes that part the rows, along directions that turn with the data."""

    def __init__(self, rows: Array, rng: np.random.Generator) -> None:
        size, width = rows.shape
        count = max(min(_MOST_DIRECTIONS, _MOST_CELLS // size), 2 * width)
        mixed = rng.standard_normal((count, size)) @ (rows / _lengths(rows).clip(1)[:, None])
        # Half are normal to hyperplanes through some rows, and so resolve a thin cluster too.
        corners = rows[rng.integers(size, size=(count // 2, width))]
        edges = corners[:, 1:] - corners[:, :1]
        along = np.linalg.pinv(edges, rtol=_NEGLIGIBLE) @ edges
        mixed[: count // 2] -= np.matvec(along, mixed[: count // 2])
        self.directions = mixed / _lengths(mixed)[:, None]
        heights = self.directions @ rows.T
        self.order = heights.argsort(axis=1)
        self.heights = np.take_along_axis(heights, self.order, axis=1)
        self.is_cut = np.diff(self.heights, axis=1, prepend=-np.inf) > _NEGLIGIBLE

    def worst(self, signs: Array) -> tuple[Array, int]:
        """Return the change of the fit that best evens out the signs, and their imbalance."""
        found = imbalances(signs.take(self.order)) * self.is_cut
        k, place = np.unravel_index(np.abs(found).argmax(), found.shape)
        if place:
            tilt = np.append(-self.heights[k, place - 1 : place + 1].mean(), self.directions[k])
        else:  # All the rows are beyond the first cut.
            tilt = np.append(1, np.zeros(self.directions.shape[1]))
        return tilt * np.sign(found[k, place]), int(abs(found[k, place]))

    def count(self, signs: Array) -> int:
        """Return the least count among these cuts."""
        return int(len(signs) - (np.count_nonzero(signs) + self.worst(signs)[1]) // 2)


def _whitened(data: RegressionData) -> Array:
    """The design with round regressors, in which a far row weighs no more than a near one."""
    rows = data.centred / [np.median(sizes[sizes > 0]) for sizes in np.abs(data.centred.T)]
    weights = 1 / (np.abs(rows).max(axis=1) / _FAR).clip(1)
    for _ in range(_ROUNDS_OF_WHITENING):
        rows = rows - weights**2 @ rows / (weights @ weights)
        rows = rows @ np.linalg.inv(np.linalg.qr(rows * weights[:, None], mode="r"))
        lengths = _lengths(rows)
        rows = rows / np.median(lengths[lengths > _NEGLIGIBLE * (weights @ lengths) / len(rows)])
        weights = 1 / _lengths(rows).clip(1)
    return np.column_stack([np.ones(len(rows)), rows])


def _lengths(rows: Array) -> Computed:
    return np.linalg.norm(rows, axis=1)


def _step(residuals: Array, rates: Array, passed: int) -> float:
    """How far to go for so many residuals to change their signs, as they fall at these rates."""
    ahead = residuals * np.sign(rates) > 0
    times = np.sort(residuals[ahead] / rates[ahead])[: passed + 1]
    return float(times[-2:].mean()) if len(times) else 0.0


def _nearest_rows(design: Array, y: Array, fit: Array) -> list[int]:
    """Move a fit onto one row after another. It passes none on the way, and so loses no depth."""
    free, residuals, sizes, rows = design, y - design @ fit, _lengths(design), []
    for _ in fit:
        lengths = _lengths(free)
        movable = np.flatnonzero(lengths > _NEGLIGIBLE * sizes)
        rows.append(row := int(movable[(np.abs(residuals[movable]) / lengths[movable]).argmin()]))
        along = free @ free[row] / lengths[row] ** 2
        residuals, free = residuals - along * residuals[row], free - np.outer(along, free[row])
    return sorted(rows)


def _through(data: RegressionData, rows: Array) -> Array:
    """The fit through 1 + p rows."""
    x, y = data.centred[rows], data.y[rows]
    slopes = np.linalg.solve(x[1:] - x[0], y[1:] - y[0])
    return np.append(np.median(y - data.x[rows] @ slopes), slopes)
