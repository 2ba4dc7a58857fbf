"""Compositions: the parts of a whole, of which only the ratios count."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np

from .._runtime.checks import place_of
from .._runtime.types import Array, Computed
from .kind import Kind
from .tables import Table

# A zero stands for this fraction of the detection limit (Martín-Fernández and others, 2003).
_BELOW_THE_LIMIT = 0.65


class Compositions(Kind):
    """The parts of a whole, in any unit. Wrap them in this, and every tool takes them.

    Each row's total and the order of the parts are ignored. Statistics see isometric log-ratios,
    or centred log-ratios if they treat each column on its own. Medians and the limits of regions
    are proportions, with a sum of 1 for each point.

    Parameters
    ----------
    data : array or frame, (m, p)
        Two or more parts, none negative. A zero is taken to be a part that was too small to
        detect, and becomes 65% of the least positive proportion of that part in the sample.

    See Also
    --------
    depthkit.plot.region : Draws three parts in a ternary diagram.

    References
    ----------
    Aitchison (1986), *The Statistical Analysis of Compositional Data*.

    Examples
    --------
    >>> import depthkit as dk
    >>> soils = dk.Compositions([[60, 20, 20], [20, 60, 20], [20, 20, 60], [1, 1, 1]])
    >>> dk.median(soils).round(3)
    array([0.333, 0.333, 0.333])
    >>> dk.depth([[6, 2, 2], [0, 5, 5]], soils)
    array([0.25, 0.  ])
    """

    __module__ = "depthkit"
    noun = "compositions"
    encoding_error = 1e-14
    # Whether the coordinates are the centred log-ratios, one for each part.
    _by_part = False

    def read(self, data: Any, name: str) -> Table:
        table = super().read(data, name)
        if table.values.shape[1:] in ((), (1,)):
            raise ValueError(
                f"Compositions needs two or more parts, but the data have shape "
                f"{table.values.shape}. Add a column for the remainder."
            )
        _check_parts(table)
        return table

    def encode(self, values: Array) -> Array:
        _check_parts(Table(values, self.table.columns))
        parts = closed(values)
        logs = np.log(parts if parts.all() else np.where(parts > 0, parts, self._for_zeros()))
        logs -= logs.mean(axis=-1, keepdims=True)
        return logs if self._by_part else logs @ self._basis.T

    def decode(self, rows: Array) -> Computed:
        logs = rows if self._by_part else rows @ self._basis
        return closed(np.exp(logs - logs.max(axis=-1, keepdims=True)))

    def in_columns(self) -> Self:
        if self._by_part:
            return self
        other = self.like(self.table)
        # Centred log-ratios sum to 0, so most rows of numbers are no point.
        vars(other).update(_by_part=True, has_coordinates=False, _members=self._members)
        return other

    def comparable(self, groups: Array, rng: np.random.Generator) -> tuple[Self, Array]:
        kind, kept = super().comparable(groups, rng)
        return kind.in_columns(), kept

    @property
    def columns(self) -> list[Hashable] | None:
        return self.table.columns if self._by_part else None

    def axis_label(self, coordinate: int) -> str:
        return super().axis_label(coordinate) if self._by_part else f"log-ratio {coordinate}"

    @property
    def _basis(self) -> Computed:
        """Row k contrasts the first k + 1 parts with the next one."""
        from scipy.linalg import helmert

        return helmert(self.shape[1])

    def _for_zeros(self) -> Computed:
        parts = closed(self._typed.snap(self.table.values))
        least = parts.min(axis=0, where=parts > 0, initial=np.inf)
        if np.isinf(least).any():
            absent = np.flatnonzero(np.isinf(least))[0]
            name = self.table.columns[absent] if self.table.columns else int(absent)
            raise ValueError(f"Part {name!r} is 0 in every row, so it has no ratios. Drop it.")
        return _BELOW_THE_LIMIT * least


def closed(parts: Array) -> Computed:
    """Scale each of (..., p) rows to a sum of 1."""
    return parts / parts.sum(axis=-1, keepdims=True)


def _check_parts(table: Table) -> None:
    values, columns, labels, *_ = table
    rows = values.reshape(-1, values.shape[-1])
    for position in np.argwhere(rows < 0)[:1]:
        raise ValueError(
            f"There is a negative part, {rows[*position]:g},{place_of(position, columns, labels)}. "
            "If it marks a value below the detection limit, put 0 in its place."
        )
    for position in np.argwhere(~rows.any(axis=1))[:1]:
        raise ValueError(f"Every part is 0{place_of(position, None, labels)}. Drop that row.")
