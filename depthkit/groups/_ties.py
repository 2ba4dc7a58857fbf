"""Ranks, with their ties."""

import numpy as np

from .._runtime.types import Array


def places_in_ties(ordered: Array) -> tuple[Array, Array]:
    """Return each sorted value's place among its equals, and their number, along the last axis.

    >>> places_in_ties(np.array([1, 4, 4, 4, 7]))
    (array([0, 0, 1, 2, 0]), array([1, 3, 3, 3, 1]))
    """
    starts = np.ones(ordered.shape, dtype=bool)
    starts[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    firsts = np.flatnonzero(starts)
    lengths = np.diff(firsts, append=starts.size)
    places = np.arange(starts.size) - firsts.repeat(lengths)
    return places.reshape(starts.shape), lengths.repeat(lengths).reshape(starts.shape)


def rank_rule(below: Array, above: Array, equal: Array, rows: int) -> tuple[Array, Array]:
    """Return the ranks u and 1 − u of patterns whose points are on the last axis, in rising order.

    The arguments count the `rows` of a sample on each side of each point. With no rows they are
    probabilities. Equal points spread evenly over the weight that they tie with. In one heap at
    its middle they would look like a bad fit, whatever their number.

    >>> rank_rule(np.array([0.5, 0.5]), np.array([0.1, 0.1]), np.array([0.4, 0.4]), rows=0)[0]
    array([0.6, 0.8])
    """
    lower = equal / 2
    if below.shape[-1] > 1 and not equal.any():
        below, above = np.sort(below), np.sort(above)[..., ::-1]
    elif below.shape[-1] > 1:
        with np.errstate(divide="ignore"):
            logits = np.log(below + lower) - np.log(above + lower)
        order = logits.argsort()
        below, above, equal, logits = (
            np.take_along_axis(part, order, -1) for part in (below, above, equal, logits)
        )
        place, tied = places_in_ties(logits)
        twice = equal * (2 * place + 1) / tied
        lower = (np.rint(twice) if rows else twice) / 2
    half = bool(rows) / 2
    return (below + lower + half) / (rows + 1), (above + (equal - lower) + half) / (rows + 1)
