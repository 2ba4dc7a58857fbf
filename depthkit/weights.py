"""Order statistics of rows with weights, and weights as whole numbers."""

from fractions import Fraction

import numpy as np

from ._runtime.types import Array, Computed


def place_of_total(values: Array, total: float, weights: Array | None) -> Computed:
    """Return, for each line, which value brings the weight up to a total, from the least value up.

    Without weights each value counts 1.

    >>> place_of_total(np.array([[7.0, 3, 5]]), 2.5, np.array([1, 2, 1]))
    array([2])
    """
    if weights is None:
        return np.argpartition(values, int(total) - 1)[..., int(total) - 1]
    order = np.argsort(values)
    short = np.count_nonzero(weights[order].cumsum(axis=-1)[..., :-1] < total, axis=-1)
    return np.take_along_axis(order, np.expand_dims(short, -1), -1)[..., 0]


def order_statistic(values: Array, total: float, weights: Array | None) -> Computed:
    """Return the value at that place. Without weights it reorders the values.

    >>> order_statistic(np.array([[7.0, 3, 5]]), 2.5, np.array([1, 2, 1]))
    array([5.])
    """
    if weights is None:
        values.partition(int(total) - 1)
        return values[..., int(total) - 1].copy()
    places = np.expand_dims(place_of_total(values, total, weights), -1)
    return np.take_along_axis(values, places, -1)[..., 0]


def midpoints(values: Array, totals: list[float], weights: Array) -> Computed:
    """Return (k, t) values at some totals, half way to the next where a total is met exactly.

    At half of all the weight that is the median.

    >>> midpoints(np.array([[7.0, 3, 5]]), [2, 2.5], np.array([1, 2, 1]))
    array([[4., 5.]])
    """
    order = np.argsort(values)
    reached = weights[order].cumsum(axis=1)[:, :-1]
    either_side = np.outer([1 - 1e-12, 1 + 1e-12], totals).ravel()
    places = np.transpose([np.count_nonzero(reached < total, axis=1) for total in either_side])
    ends = np.take_along_axis(values, np.take_along_axis(order, places, 1), 1)
    return (ends[:, : len(totals)] + ends[:, len(totals) :]) / 2


def whole_units(weights: Array, most: int) -> Computed:
    """Return positive integers in the weights' proportions, with a sum of at most about `most`.

    They are exact if the weights have a common unit, so that 0.1 + 0.2 ties with 0.3.

    >>> whole_units(np.array([0.1, 0.2, 0.35]), 1000)
    array([2, 4, 7])
    """
    units = weights / max(weights.min(), weights.max() / most / 2)
    while units.min() >= 1 and units.sum() <= most:
        misses = np.abs(units - units.round()) > 2e-15 * units
        if not misses.any():
            return units.round().astype(np.int64)
        ratio = Fraction(units[misses].min()).limit_denominator(10**6)
        units = units * max(ratio.denominator, 2)
    return np.maximum((weights * (most / weights.sum())).round(), 1).astype(np.int64)
