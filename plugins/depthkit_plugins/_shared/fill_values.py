"""Refuses rows so far out that, among tied rows, they would seem to tie too."""

import numpy as np

import depthkit as dk
from depthkit.rounding import robust_scale

# A row that is F deviations out makes angles of 1/F with the others, and doubles resolve 1e-15.
# Angles between two far rows, and differences between distances to one, are as small as 1/F².
FIRST_ORDER, SECOND_ORDER = 1e12, 1e7


def refuse_fill_values(reference: dk.Reference, limit_for_one_row: float) -> None:
    """Raise an error that names the first such cell."""
    rows = reference.rows
    centre, scale = robust_scale(rows, reference.rounding)
    with np.errstate(over="ignore"):
        zscores = np.abs(rows - centre) / scale
    far = (zscores > SECOND_ORDER).any(axis=1)
    if not far.any() or (
        len(np.unique(rows[far], axis=0)) < 2 and zscores.max() < limit_for_one_row
    ):
        return
    ordinary = np.sort(np.unique(rows[~far], axis=0), axis=0)
    if (ordinary[1:] == ordinary[:-1]).any():
        row, column = np.argwhere(zscores > SECOND_ORDER)[0]
        raise ValueError(
            f"reference has a value at row {row}, column {column} that is so far from the others "
            "that an exact count cannot tell its near ties from true ones. If it is a fill value, "
            "drop it or put a less extreme one in its place. The depths 'spatial' and 'projection' "
            "take it as it is."
        )
