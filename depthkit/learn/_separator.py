"""The polynomial through the origin of a DD-plot that makes the fewest errors."""

from typing import NamedTuple

import numpy as np

from .._runtime.types import Array, Computed
from ._classes import stratified_folds

_ROUNDS, _DIRECTIONS = 3, 8


class Separator(NamedTuple):
    """Gives a case to the class `1 - argument` if its depth there is above the polynomial."""

    #: The column of the DD-plot, 0 or 1, that is the polynomial's argument.
    argument: int
    #: The coefficients of x, x², ..., where x is a depth over `unit`.
    coefficients: Array
    unit: float

    @property
    def degree(self) -> int:
        return len(self.coefficients)

    def curve(self, depths: Array) -> Computed:
        """Return the boundary's other coordinate."""
        with np.errstate(all="ignore"):
            return self.unit * np.polyval(np.r_[self.coefficients[::-1], 0], depths / self.unit)

    def side(self, depths: Array) -> Computed:
        """Return +1 for the second class, −1 for the first, and 0 on the boundary."""
        with np.errstate(invalid="ignore"):
            height = depths[:, 1 - self.argument] - self.curve(depths[:, self.argument])
        return np.sign(np.nan_to_num(height)) * (1 - 2 * self.argument)

    def margin(self, depths: Array) -> Computed:
        """Return the `side`, times the relative distance from the boundary, which is at most 1."""
        own, curve = depths[:, 1 - self.argument], self.curve(depths[:, self.argument])
        with np.errstate(all="ignore"):
            margin = np.abs(own - curve) / (np.abs(own) + np.abs(curve))
        return self.side(depths) * np.nan_to_num(margin, nan=1)


def choose_separator(
    depths: Array, second: Array, degrees: range, rng: np.random.Generator
) -> Separator:
    """Take a higher degree only if it wins in cross-validation by two standard errors."""
    lowest = fit_separators(depths, second, degrees[0], rng)[-1]
    sides, degree = np.where(second, 1, -1), degrees[0]
    # With many classes most pairs are far apart, and a higher degree has nothing to gain.
    if len(degrees) > 1 and np.count_nonzero(lowest.side(depths) != sides) > 2:
        folds = stratified_folds(second.astype(int), rng)
        wrong = np.zeros((degrees[-1], len(second)), bool)
        for held in (folds == fold for fold in np.unique(folds)):
            fits = fit_separators(depths[~held], second[~held], degrees[-1], rng)
            wrong[:, held] = [fitted.side(depths[held]) != sides[held] for fitted in fits]
        for higher in degrees[1:]:
            gains = wrong[degree - 1].astype(int) - wrong[higher - 1]
            degree = higher if gains.sum() > 2 * np.sqrt(np.abs(gains).sum()) else degree
    return lowest if degree == degrees[0] else fit_separators(depths, second, degree, rng)[-1]


def fit_separators(
    depths: Array, second: Array, top: int, rng: np.random.Generator
) -> list[Separator]:
    """The best separator of each degree up to `top`, with either depth as the argument."""
    usable = np.isfinite(depths).all(axis=1) & depths.any(axis=1)
    depths, second = depths[usable], second[usable]
    unit = float(np.abs(depths).max(initial=0)) or 1.0
    best: dict[int, tuple[float, Separator]] = {}
    for argument in (0, 1):
        x, y = depths[:, argument] / unit, depths[:, 1 - argument] / unit
        above, coefficients = second != argument, np.empty(0)
        for degree in range(1, top + 1):
            coefficients, loss = _descend(x, y, above, np.append(coefficients, 0), rng)
            if degree not in best or loss < best[degree][0]:
                best[degree] = loss, Separator(argument, coefficients, unit)
    return [separator for _, separator in best.values()]


def _descend(
    x: Array, y: Array, above: Array, start: Array, rng: np.random.Generator
) -> tuple[Array, float]:
    """Search exactly along lines of polynomials. One line holds all those of degree 1."""
    degree = len(start)
    if not np.count_nonzero(x):
        return np.eye(degree)[0], np.inf
    powers = np.vander(x, degree + 1, increasing=True)[:, 1:].T
    best, least = start, np.inf
    for _ in range(1 if degree == 1 else _ROUNDS):
        residuals = y - best @ powers
        directions = np.ones((1, 1))
        if degree > 1:
            # Each line keeps the curve fixed at some random cases, and bends the rest.
            directions = np.eye(1, degree).repeat(_DIRECTIONS, axis=0)
            for roots in rng.choice(x, (degree - 1, _DIRECTIONS, 1)):
                directions = np.roll(directions, 1, axis=1) - roots * directions
        steps, losses = _line_search(residuals, directions @ powers, above)
        if losses.min() < least:
            best, least = best + steps[losses.argmin()] * directions[losses.argmin()], losses.min()
    return best, least


def _line_search(residuals: Array, slopes: Array, above: Array) -> tuple[Array, Array]:
    """The best step along each line, and its errors. A case changes side at one step."""
    with np.errstate(all="ignore"):
        flips = np.where(slopes == 0, np.inf, (residuals / slopes).clip(-1e100, 1e100))
    order = np.argsort(flips)
    flips = np.take_along_axis(flips, order, 1)
    wrong_at_first = np.where(slopes == 0, residuals > 0, slopes > 0) != above
    changes = np.take_along_axis(np.where(wrong_at_first, -1, 1) * (slopes != 0), order, 1)
    errors = np.cumsum(np.column_stack([wrong_at_first.sum(axis=1), changes]), axis=1)
    # Among equal counts, prefer a step whose neighbours also do well.
    reach = max(1, round(len(residuals) ** 0.5 / 2))
    sums = np.cumsum(
        np.column_stack([errors[:, [0] * (reach + 1)], errors, errors[:, [-1] * reach]]), axis=1
    )
    losses = errors + (sums[:, 2 * reach + 1 :] - sums[:, : -2 * reach - 1]) / (
        4 * reach * (len(residuals) + 1)
    )
    first = np.minimum(flips[:, 0], 1e100)
    low = np.column_stack([first - np.abs(first) / 2 - 1e-9, flips])
    high = np.column_stack([flips, np.full(len(flips), np.inf)])
    losses[~(low < high)] = np.inf
    lines, place = np.arange(len(flips)), losses.argmin(axis=1)
    low, high = low[lines, place], high[lines, place]
    high = np.where(np.isfinite(high), high, low + np.abs(low) + 1)
    # The geometric mean treats the two depths alike, and suits ratios of densities.
    steps = np.where(low * high > 0, np.sign(low) * np.sqrt(np.abs(low * high)), (low + high) / 2)
    return np.where(
        np.abs(np.log10(np.abs(steps) + 1e-300)) < 99, steps, np.clip(1, low, high)
    ), losses[lines, place]
