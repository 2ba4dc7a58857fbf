"""Ranks and moments of columns. Only the first `size` rows, by default all, define them."""

import numpy as np

from depthkit import Array, Computed

from .._shared import bisection

# Columns here are of about unit size, so a smaller spread is rounding.
NEGLIGIBLE = 1e-9


def sides(columns: Array, size: int | None = None, slack: Array | float = 0.0) -> Array:
    """Count the rows that are below each value, and above it, by more than its slack: (2, N, d)."""
    lines = np.ascontiguousarray(columns.T, dtype=float)
    slacks = np.broadcast_to(slack, columns.shape).T
    return np.array(bisection.sides(np.sort(lines[:, :size]), lines, slacks)).mT


def mid_ranks(columns: Array, size: int | None = None, slack: Array | float = 0.0) -> Array:
    """Return each column's ranks as fractions."""
    below, above = sides(columns, size, slack)
    return np.ascontiguousarray(0.5 + (below - above) / (2 * len(columns[:size]) + 2))


def normal_scores(columns: Array, size: int | None = None) -> Computed:
    """Replace each column by the normal quantiles of its ranks."""
    from scipy.special import ndtri

    return ndtri(mid_ranks(columns, size))


def standardised(columns: Array, size: int | None = None) -> Computed:
    """Give columns the mean 0 and the variance 1. Constant ones become 0."""
    centred = columns - columns[:size].mean(axis=0)
    spreads = np.sqrt(_mean_products(centred[:size], centred[:size]))
    return centred / np.where(spreads > NEGLIGIBLE, spreads, np.inf)


def residuals(columns: Array, earlier: list[Array], size: int | None = None) -> Computed:
    """Take out of each column what the same column of some orthonormal others explains."""
    for other in earlier:
        columns = columns - other * _mean_products(columns[:size], other[:size])
    return standardised(columns, size)


def _mean_products(first: Array, second: Array) -> Computed:
    return np.einsum("ij,ij->j", first, second) / len(first)
