"""Removes the differences between groups that come from how they were recorded."""

import numpy as np

from .._runtime.types import Array
from .observation import observed_alike
from .tables import Table
from .times import as_numbers


def comparable(table: Table, groups: Array, rng: np.random.Generator) -> tuple[Table, Array]:
    """Return pooled rows that are exchangeable if the groups do not differ, and their groups."""
    if table.values.dtype == object:
        return table, groups
    width = int(np.prod(table.values.shape[2 if table.times else 1 :]))
    values = _in_one_precision(table.values.reshape(len(groups), -1, width), groups)
    table = table._replace(values=values.reshape(table.values.shape))
    if not table.times:
        return table, groups
    values = observed_alike(values, as_numbers(table.times["grid"]), groups, rng)
    observed = ~np.isnan(values).any(axis=2)
    rows, times = observed.any(axis=1), observed.any(axis=0)
    if len(np.unique(groups[rows])) <= groups.max():
        raise ValueError(
            "The groups' curves were observed at different times, and have none in common or "
            "between each other's. Curves are never extrapolated, so they cannot be compared."
        )
    names = table.times["names"] and np.array(table.times["names"], object)[times].tolist()
    grid = {"grid": table.times["grid"][times], "names": names, "_replaced": None}
    values = values.reshape(table.values.shape)[:, times]
    return table._replace(values=values, times=table.times | grid).among(rows), groups[rows]


def _in_one_precision(values: Array, groups: Array) -> Array:
    """Give a group that was held in float32 the doubles of other groups that round to its values.

    The two versions of 0.1 would otherwise be two values, and each group would have only one.
    """
    values = values.copy()
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    in_double = np.abs(single - values) > 0
    # Whole numbers are exact in either precision.
    in_single = ~in_double & (np.floor(single) < single)
    for column in np.flatnonzero(in_double.any(axis=(0, 1)) & in_single.any(axis=(0, 1))):
        precise = np.bincount(groups, in_double[..., column].any(axis=1)) > 0
        cells = in_single[..., column] & ~precise[groups, None]
        if cells.any():
            doubles = np.sort(values[..., column][in_double[..., column]])
            rounded, given = doubles.astype(np.float32), single[cells, column]
            places = rounded.searchsorted(given).clip(max=len(doubles) - 1)
            values[cells, column] = np.where(rounded[places] == given, doubles[places], given)
    return values
