"""Rounds draws from a density as the data were rounded, whose ties alone would reject it."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from .. import options
from .._core.reference import Reference
from .._runtime.types import Array
from ..laws import Law
from ..rounding import Rounding
from ..whitening import Whitening
from .cells import Cells, even_cells, find_cells
from .families import Family, by_name

_PILOT_DRAWS, _CORRECTIONS = 4000, 12

#: Maps (k, n, d) draws.
_Rounder = Callable[[Array, np.random.Generator], Array]
#: Gives so many samples like the data, (k, n, d).
Sampler = Callable[[int, np.random.Generator], Array]


def cells_of(rows: Array, step: Any, columns: list[Hashable] | None) -> list[Cells | None]:
    """Return the cells of each column, by the user's `step`. An exact column has None."""
    if step is None:
        return [find_cells(column) for column in rows.T]
    steps, width = options.numbers("step", by_name(step, columns, "step")), rows.shape[1]
    if steps.shape not in ((), (width,)) or (steps < 0).any():
        raise ValueError(
            f"step must be a number that is at least 0, or one for each of the {width} "
            f"column(s), not {step!r:.60}."
        )
    found = []
    for number, size in enumerate(np.broadcast_to(steps, width).tolist()):
        found.append(even_cells(rows[:, number], size) if size else None)
        if size and not found[-1]:
            raise ValueError(
                f"step is {size:g}, but most values of column "
                f"{columns[number] if columns else number!r} are not whole steps apart. Leave "
                "step out to have it found, or give 0 for exact values."
            )
    return found


def steps_of(cells: list[Cells | None]) -> Array:
    """Return the step of each column, which is 0 for an exact one."""
    return np.array([column.step if column else 0.0 for column in cells])


def sampler_like(
    rows: Array, cells: list[Cells | None], reference: Reference, family: Family
) -> Sampler:
    """Return what draws from the fitted distribution, and puts the draws in the rows' cells."""
    law, size = reference.law, len(rows)
    assert law is not None
    if not any(cells):
        return lambda count, rng: law.patterns(count, size, rng)
    if family.unrounded:
        unrounded = Law(family.unrounded)
        return lambda count, rng: family.comparable(unrounded.patterns(count, size, rng))
    rounded, (first, last) = _rounder(rows, cells, law), law.support()
    # Shrinking would move an end of the support that the data reach.
    room = np.minimum(rows.min(axis=0) - first, last - rows.max(axis=0))
    if (room > steps_of(cells)).all() and family.fits_spread(rows):
        rng = reference.rng("rounding")
        pilot = law.sample(max(_PILOT_DRAWS, 2 * len(cells)), rng)
        rounded = _keeping_covariance(rounded, pilot, rng)
    return lambda count, rng: rounded(law.patterns(count, size, rng), rng)


def _rounder(rows: Array, cells: list[Cells | None], law: Law) -> _Rounder:
    (first, last), steps = law.support(), steps_of(cells)
    low, high = rows.min(axis=0), rows.max(axis=0)
    # Past the data, a value on or beyond an end of the support could not be fitted.
    least, most = np.minimum(low, first + steps / 2), np.maximum(high, last - steps / 2)

    def rounded(draws: Array, rng: np.random.Generator) -> Array:
        result = np.array(draws)
        for number, column in enumerate(cells):
            if column:
                exact = draws[..., number]
                values = column.nearest(exact).clip(least[number], most[number])
                if column.strays:
                    values = np.where(rng.random(exact.shape) < column.unrounded, exact, values)
                result[..., number] = values
        return result

    return rounded


def _keeping_covariance(rounded: _Rounder, pilot: Array, rng: np.random.Generator) -> _Rounder:
    """Shrink the draws first, so that they have the fitted covariance once they are rounded.

    The fit was to rounded data, so it has the variance of the rounding already. Sheppard's
    correction would not do: the errors of highly correlated columns are not independent.
    """
    whitening = Whitening(pilot, Rounding.of(pilot))
    if whitening.rank < pilot.shape[1]:
        return rounded
    back, shrink = np.linalg.inv(whitening.matrix), np.eye(pilot.shape[1])

    def corrected(draws: Array, rng: np.random.Generator) -> Array:
        return rounded(whitening.centre + whitening(draws) @ (shrink @ back), rng)

    for _ in range(_CORRECTIONS):
        covariance = np.atleast_2d(np.cov(whitening(corrected(pilot, rng)).T))
        variances, axes = np.linalg.eigh(covariance)
        # A column that rounds to one value must not make the correction infinite.
        shrink = shrink @ (axes / np.sqrt(variances.clip(0.25))) @ axes.T
    return corrected
