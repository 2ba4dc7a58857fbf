"""The times at which curves are observed."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._runtime.chunks import blocks
from ._runtime.types import Array, Computed


class Grid:
    """Says how a row holds a curve: time after time, each with its channels. See `Reference.grid`.

    Attributes
    ----------
    times : (T,) array
        They rise. Dates are in days.
    channels : int
    weights : (T,) array
        The spacing about each time, with a sum of 1. On an even grid they are all equal.

    Examples
    --------
    >>> grid = Grid(np.array([0.0, 1, 3]), channels=1)
    >>> grid.weights * 9, grid.filled(np.array([[0, np.nan, 6]]))
    (array([2., 3., 4.]), array([[0., 2., 6.]]))
    """

    def __init__(self, times: Array, channels: int) -> None:
        self.times, self.channels = times, channels
        spacing = np.gradient(times) if len(times) > 1 else np.ones(1)
        # An even grid must weigh its times alike, whatever their rounding.
        even = np.ptp(spacing) <= 1e-9 * spacing.max()
        self.weights: Array = (
            np.full(len(times), 1 / len(times)) if even else spacing / spacing.sum()
        )

    def unfold(self, rows: Array) -> Array:
        """Return (..., T, d) values from rows."""
        return rows.reshape(*rows.shape[:-1], len(self.times), self.channels)

    def filled(self, rows: Array) -> Array:
        """Bridge missing values by straight lines. Outside its span a row keeps its end values."""
        partial = np.isnan(rows).any(axis=-1)
        if partial.any():
            rows = np.array(rows)
            found = interpolated(self.unfold(rows[partial]), self.times, self.times, hold=True)
            rows[partial] = found.reshape(len(found), -1)
        return rows

    def reduced(self, parts: Iterable[tuple[Any, Array]], reduce: str) -> Computed:
        """Return the "mean" or "min" over time of depths that are NaN where they are unknown.

        They come in parts: the numbers of some times, and the (times, q) depths there.
        """
        total: Any = np.nan if reduce == "min" else 0.0
        weight: Any = 0.0
        # Equal spacings count 1 each, so that sums of equal depths tie.
        spacings = self.weights / self.weights.max()
        for times, depths in parts:
            part, length = np.einsum("t,tq->q", spacings[times], depths), spacings[times].sum()
            if np.isnan(part).any():
                seen = ~np.isnan(depths)
                part = np.einsum("t,tq->q", spacings[times], np.where(seen, depths, 0))
                length = np.einsum("t,tq->q", spacings[times], seen)
            total = np.fmin(total, np.fmin.reduce(depths)) if reduce == "min" else total + part
            weight = weight + length
        self.need_times(weight)
        return total if reduce == "min" else total / weight

    def need_times(self, counts: Array) -> None:
        """Refuse a curve that has no time at which it can be compared."""
        if not np.all(counts):
            raise ValueError(
                "A curve is observed only where too few others are, so it has no depth. Drop it, "
                "or use a coarser grid."
            )


def interpolated(values: Array, times: Array, targets: Array, hold: bool = False) -> Computed:
    """Return (q, T, d) curves at other times, by straight lines between their observed values.

    Outside a curve's span it is NaN, or with `hold` its nearest value.

    >>> interpolated(np.array([[[0.0], [4.0]]]), np.array([0, 2]), np.array([1, 3])).ravel()
    array([ 2., nan])
    """
    found, count = np.empty((len(values), len(targets), values.shape[2])), len(times)
    slack = 1e-9 * np.diff(times).min(initial=np.ptp(targets) or 1)
    last = np.searchsorted(times, targets + slack, "right")
    first, numbers = np.searchsorted(times, targets - slack), np.arange(count)[:, None]
    for block in blocks(len(values), values[0].size + found[0].size):
        part, ends = values[block], ((0, 0), (1, 1), (0, 0))
        seen = ~np.isnan(part)
        # The observed times at or before each target, and at or after it.
        before = np.maximum.accumulate(
            np.pad(np.where(seen, numbers, -1), ends, constant_values=-1), 1
        )
        after = np.pad(np.where(seen, numbers, count), ends, constant_values=count)
        before, after = (
            before[:, last],
            np.minimum.accumulate(after[:, ::-1], 1)[:, ::-1][:, first + 1],
        )
        outside = (before < 0) | (after == count)
        before, after = np.where(before < 0, after, before), np.where(after == count, before, after)
        before, after = before.clip(0, count - 1), after.clip(0, count - 1)
        low, high = (np.take_along_axis(part, place, 1) for place in (before, after))
        span = times[after] - times[before]
        fraction = (targets[:, None] - times[before]) / np.where(span > 0, span, np.inf)
        found[block] = np.where(outside & (not hold), np.nan, low + fraction * (high - low))
    return found


def quantiles(values: Array, fractions: list[float]) -> Computed:
    """Return quantiles along the last axis, less any NaN. NumPy's nanquantile goes line by line.

    >>> quantiles(np.array([[1, np.nan, 3]]), [0, 0.5])
    array([[1.],
           [2.]])
    """
    ordered = np.sort(values)
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True) - 1, 0)
    places = last * np.array(fractions)
    low, high = (
        np.take_along_axis(ordered, f(places).astype(int), -1) for f in (np.floor, np.ceil)
    )
    return np.moveaxis(low + places % 1 * (high - low), -1, 0)
