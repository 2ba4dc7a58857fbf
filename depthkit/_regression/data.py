"""Regressors and a response, and the signs of the residuals of any fit to them."""

from functools import cached_property

import numpy as np

from .._input.lattice import Lattice
from .._runtime.types import Array, Computed
from ..rounding import Rounding, rough_median

#: A residual has the rounding of a row, and of the rows that its fit was computed from.
ROWS_IN_A_RESIDUAL = 4


class RegressionData:
    """(m, p) regressors `x` and a response `y`, as they were typed."""

    def __init__(self, x: Array, y: Array) -> None:
        self._lattice, rows = Lattice.recover(np.column_stack([x, y]))
        self._rows, self.x, self.y = rows, rows[:, :-1], np.ascontiguousarray(rows[:, -1])
        errors = Rounding.of(rows)(rows)
        self._x_errors, self._y_errors = errors[:, :-1], errors[:, -1]

    @cached_property
    def centred(self) -> Computed:
        """The regressors about their medians, less the rounding that a large offset has."""
        rows = self._lattice.centred(self._rows)[:, :-1]
        return rows - rough_median(rows)

    def errors(self, slopes: Array) -> Computed:
        """Bound the rounding in y − slopes · x, for each of (..., p) slopes and each row."""
        return np.abs(slopes) @ self._x_errors.T + self._y_errors

    def signs(self, fits: Array) -> Computed:
        """Return the (k, m) signs of the residuals of (k, 1 + p) fits: 0 within rounding."""
        with np.errstate(over="ignore", invalid="ignore"):
            residuals = self.y - fits[:, :1] - fits[:, 1:] @ self.x.T
            slack = ROWS_IN_A_RESIDUAL * self.errors(fits[:, 1:])
        if not np.isfinite(residuals).all():
            raise ValueError("The fitted values overflow. Rescale X, y and the coefficients.")
        return (residuals > slack).view(np.int8) - (residuals < -slack).view(np.int8)


def imbalances(signs: Array) -> Computed:
    """For each cut before one of (..., m) ordered signs, their sum beyond it less that before it.

    Tilting a fit about the cut passes (the number of signs − |imbalance|) / 2 rows.
    """
    sums = signs.cumsum(axis=-1, dtype=np.int32)
    return sums[..., -1:] - 2 * (sums - signs)
