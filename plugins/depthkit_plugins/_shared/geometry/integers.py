"""The sweeps of `docs/ties.md` in Python's integers, which never round but are far slower."""

import math

import numpy as np

import depthkit as dk
from depthkit import Array


def sweep_seconds(size: int, rank: int) -> float:
    """The time for one point, by a sweep about every `rank` − 2 rows."""
    return min(math.comb(size, max(rank - 2, 0)), 1e200) * (size + 60) * 1e-6


def heaviest(vectors: Array, weights: Array) -> int:
    """Return the most weight of (m, r) vectors that an open halfspace through 0 holds."""
    return _heaviest(_spanning_columns(vectors), weights, 0)


def _spanning_columns(vectors: Array) -> Array:
    """Drop the columns that others determine, down to two. Only then do pivots go in order."""
    return np.delete(vectors, redundant_columns(vectors)[: vectors.shape[1] - 2], axis=1)


def redundant_columns(vectors: Array) -> list[int]:
    """Return the columns that are linear functions of the others."""
    view, spare = vectors, list(range(vectors.shape[1]))
    while len(cells := np.argwhere(view)):
        pivot, axis = cells[0]
        view = _along(view, int(pivot))
        view //= np.gcd.reduce(view, axis=None, initial=0) or 1  # Or the digits would double.
        del spare[axis]
    return spare


def _heaviest(vectors: Array, weights: Array, first_pivot: int) -> int:
    dk.checkpoint()
    if vectors.shape[1] == 2:
        own, ahead = _half_planes(vectors, weights)
        return int((own + ahead).max(initial=0))
    best, signs = 0, _signs(vectors)
    for pivot in (first_pivot + np.flatnonzero(signs[first_pivot:])).tolist():
        view = _along(vectors, pivot)
        sides = signs * ~view.astype(bool).any(axis=1)
        if not sides[:pivot].any():  # Otherwise an earlier row stands for this line.
            gained = max(weights[sides > 0].sum(), weights[sides < 0].sum())
            best = max(best, int(gained) + _heaviest(view, weights, pivot + 1))
    return best


def count_missing(vectors: Array, size: int, closed: Array | None = None) -> int:
    """Return how many sets of `size` vectors an open halfspace through 0 holds.

    That is a coefficient of J, in which the `closed` vectors count on the boundary too.
    """
    dk.checkpoint()
    closed = np.zeros(len(vectors), dtype=bool) if closed is None else closed
    if vectors.shape[1] == 2:
        # A closed vector counts except where its opposite would, so it turns and weighs −1.
        weights, always = np.where(closed, -1, 1), int(closed.sum())
        own, ahead = _half_planes(vectors * weights[:, None], weights)
        return math.comb(always, size) + sum(
            math.comb(rest + jump, size) - math.comb(rest, size)
            for jump, rest in zip(own.tolist(), (always + ahead).tolist(), strict=True)
        )
    signs = _signs(vectors)
    count = math.comb(int(np.where(signs, signs > 0, closed).sum()), size)
    next_closed = np.where(signs, signs < 0, closed)
    for pivot in np.flatnonzero(next_closed != closed).tolist():
        next_closed[pivot] = False
        part = count_missing(_along(vectors, pivot), size - 1, next_closed)
        count += -part if closed[pivot] else part
        next_closed[pivot] = closed[pivot]
    return count


def _signs(vectors: Array) -> Array:
    """The sign of each first nonzero coordinate: the side of a plane that holds no vector."""
    signs = np.sign(vectors).astype(int)
    first: Array = signs[np.arange(len(signs)), (signs != 0).argmax(axis=1)]
    return first


def _along(vectors: Array, pivot: int) -> Array:
    """The view along a nonzero vector, which has one dimension fewer."""
    axis = np.flatnonzero(vectors[pivot])[0]
    rest = np.delete(vectors, axis, axis=1)
    view: Array = rest * vectors[pivot, axis] - vectors[:, [axis]] * rest[pivot]
    return view


def _half_planes(vectors: Array, weights: Array) -> tuple[Array, Array]:
    """For each direction that has vectors: their weight, and that in the open half turn after."""
    signs = _signs(vectors)
    (x, y), weights, signs = vectors[signs != 0].T, weights[signs != 0], signs[signs != 0]
    # Unequal slopes differ by at least 1/x², so this many bits tell them all apart.
    bits = 2 * int(np.abs(x).max(initial=0)).bit_length()
    slopes = [(b << bits) // a if a else math.inf for a, b in zip(x, y, strict=True)]
    ranks = {slope: rank for rank, slope in enumerate(sorted(set(slopes)))}
    places = np.array([ranks[slope] for slope in slopes], dtype=int) + len(ranks) * (signs < 0)
    own = np.zeros(2 * len(ranks), dtype=np.int64)
    np.add.at(own, places, weights)
    sums, taken = np.tile(own, 2).cumsum(), np.unique(places)
    return own[taken], sums[taken + len(ranks) - 1] - sums[taken]
