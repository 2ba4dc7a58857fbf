"""Conditions each row on those before it, for every tool that takes rows in time order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._input.kind import Kind
from .._input.reader import with_rows
from .._input.samples import Groups
from .._input.schema import listed
from .._input.spherical import Tangent
from .._input.time_axis import places_in_time
from .._runtime.types import Array
from .._runtime.waits import warn
from ..conditional import Autoregression, Memory
from ..options import flag
from .differences import column_names, has_columns

# In a shorter series, dependence cannot be told from a change.
SHORTEST = 20


def can_be_predicted(kind: Kind) -> bool:
    """Whether the rows are numbers and levels, rather than objects or distances."""
    return has_columns(kind) or kind.is_spherical


def blamed_names(kind: Kind) -> Array:
    """Return the name of each coordinate, or None if it is no column."""
    return np.asarray(
        column_names(kind) if has_columns(kind) else [None] * kind.rows.shape[1], object
    )


class Past:
    """What the rows of a series say of the next one.

    Parameters
    ----------
    kind : Kind
        The series.
    seed : int
    edges : array, optional
        Where its levels may step. By default anywhere.
    """

    def __init__(self, kind: Kind, seed: int, edges: Array | None = None) -> None:
        if not can_be_predicted(kind):
            raise ValueError(
                f"The dependence of {kind.noun} on their past cannot be modelled, as they have no "
                "columns. If they are independent, pass serial=False."
            )
        # The coordinates of directions are bound to one another, so those are laid flat.
        self._kind, self._plane = kind, Tangent(kind.rows) if kind.is_spherical else None
        flat = Kind.of_rows(self._plane(kind.rows)) if self._plane else kind
        rng = np.random.default_rng(seed)
        self.model = Autoregression(flat.rows, flat.is_category, flat.steps, rng, edges)
        self.matters = bool(self.model.is_dependent.any())

    @classmethod
    def of_reference(cls, kind: Kind, seed: int) -> Past:
        """Return that of a process in control, which should keep to one level."""
        return cls(kind, seed, np.array([0, len(kind.rows)]))

    def warn_of_drift(self) -> None:
        """Say so if that process does not."""
        if (drifts := self.model.drifts).any():
            kind = self._kind
            where = listed(blamed_names(kind)[drifts]) if has_columns(kind) else kind.noun
            warn(
                f"The reference is not steady: it has a trend, a step or a slow drift in {where}, "
                "so a slow change there may not signal. Name the cause in given=, or take a "
                "steady stretch. If its rows are independent and only sorted, pass serial=False."
            )

    def innovations(self, order: Array | slice = slice(None)) -> Kind:
        """Return the series' own, or the series itself if the past does not matter."""
        if not self.matters:
            return self._kind
        rows = self.model.innovations[order]
        return with_rows(self._kind, self._plane.inverse(rows) if self._plane else rows)

    def without_drift(self) -> Kind:
        """Return the series, with innovations in place of each column that keeps to no level."""
        if not (drifts := self.model.drifts).any():
            return self._kind
        if self._plane:
            return self.innovations()
        return with_rows(self._kind, np.where(drifts, self.model.innovations, self._kind.rows))

    def __call__(self, rows: Array, memory: Memory) -> Array:
        """Return the innovations of rows that follow those in a memory, and add them to it."""
        if self._plane:
            flat = self._plane(rows, memory.last)
            return np.asarray(self._plane.inverse(self.model(flat, memory)))
        return self.model(rows, memory)


def times_in(groups: Groups, samples: Sequence[Any], serial: Any) -> Array | None:
    """Return each row's place in time, if the user or the dates say that the rows have one."""
    size = len(groups.numbers)
    if serial is None:
        is_plain = (
            groups.strata is None and groups.clusters is None and can_be_predicted(groups.kind)
        )
        may_be = is_plain and size >= SHORTEST
        return places_in_time(samples, groups.numbers, is_certain=False) if may_be else None
    if not flag("serial", serial):
        return None
    check_length(size, "The series")
    return places_in_time(samples, groups.numbers, is_certain=True)


def check_length(size: int, name: str) -> None:
    """Refuse a series that is too short."""
    if size < SHORTEST:
        raise ValueError(f"{name} is too short: it has {size} rows, and needs {SHORTEST}.")


def conditioned(groups: Groups, seed: int) -> tuple[Groups, Array | None]:
    """Return the groups' innovations, and the factor on each column's standard error."""
    if groups.times is None:
        return groups, None
    order = np.argsort(groups.times)
    edges = np.flatnonzero(np.diff(groups.numbers[order], prepend=-1, append=-1))
    past = Past(groups.kind.among(order), seed, edges)
    if not past.matters:
        return groups, None
    return groups._replace(kind=past.innovations(np.argsort(order))), past.model.inflation
