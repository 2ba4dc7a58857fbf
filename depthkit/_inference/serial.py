"""Conditions each row on those before it, for every tool that takes rows in time order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._input.kind import Kind
from .._input.reader import with_rows
from .._input.samples import Groups
from .._input.schema import listed
from .._input.time_axis import places_in_time
from .._runtime.types import Array
from .._runtime.waits import warn
from ..conditional import Autoregression
from ..options import flag
from .differences import column_names, has_columns

# In a shorter series, dependence cannot be told from a change.
SHORTEST = 20


def autoregression(kind: Kind, seed: int, edges: Array | None = None) -> Autoregression:
    """Return the model of a sample whose levels may step at the `edges`, or else anywhere."""
    if not has_columns(kind):
        raise ValueError(
            f"The dependence of {kind.noun} on their past cannot be modelled, as they have no "
            "columns. If they are independent, pass serial=False."
        )
    rng = np.random.default_rng(seed)
    return Autoregression(kind.rows, kind.is_category, kind.steps, rng, edges)


def steady_autoregression(kind: Kind, seed: int) -> Autoregression:
    """Return that of a reference, which should keep to one level."""
    model = autoregression(kind, seed, np.array([0, len(kind.rows)]))
    if model.drifts.any():
        warn(
            "The reference is not steady: it has a trend, a step or a slow drift in "
            f"{listed(column_names(kind)[model.drifts].tolist())}, so a slow change there may not "
            "signal. Name the cause in given=, or take a steady stretch. If its rows are "
            "independent and only sorted, pass serial=False."
        )
    return model


def innovations(kind: Kind, seed: int) -> Kind:
    """Return a series with each row conditioned on those before it."""
    model = autoregression(kind, seed)
    return with_rows(kind, model.innovations) if model.is_dependent.any() else kind


def times_in(groups: Groups, samples: Sequence[Any], serial: Any) -> Array | None:
    """Return each row's place in time, if the user or the dates say that the rows have one."""
    size = len(groups.numbers)
    if serial is None:
        is_plain = groups.strata is None and groups.clusters is None and has_columns(groups.kind)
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
    """The same for groups. The array has the factor on each column's standard error."""
    if groups.times is None:
        return groups, None
    order = np.argsort(groups.times)
    edges = np.flatnonzero(np.diff(groups.numbers[order], prepend=-1, append=-1))
    model = autoregression(groups.kind.among(order), seed, edges)
    if not model.is_dependent.any():
        return groups, None
    kind = with_rows(groups.kind, model.innovations[np.argsort(order)])
    return groups._replace(kind=kind), model.inflation
