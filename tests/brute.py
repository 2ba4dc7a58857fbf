"""Slow, obvious twins of the counting kernels, in integers and fractions."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb, gcd

import numpy as np


def null_space(rows, width):
    """A basis of the integer vectors that are orthogonal to every row."""
    basis = [tuple(int(i == j) for j in range(width)) for i in range(width)]
    for row in rows:
        pivot = next((b for b in basis if dot(b, row)), None)
        if pivot is not None:
            basis = [
                reduced(
                    [dot(pivot, row) * x - dot(b, row) * p for x, p in zip(b, pivot, strict=True)]
                )
                for b in basis
                if b is not pivot
            ]
    return basis


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def reduced(vector):
    divisor = gcd(*vector) or 1
    return tuple(x // divisor for x in vector)


def vectors_from(point, rows):
    return [tuple(int(y) - int(x) for x, y in zip(point, row, strict=True)) for row in rows]


@cache
def is_positive_circuit(vectors):
    """Whether the vectors have just one linear relation, and its weights share a sign."""
    relations = null_space(list(zip(*vectors, strict=True)), len(vectors))
    return len(relations) == 1 and (min(relations[0]) > 0 or max(relations[0]) < 0)


def minimal_holders(point, rows):
    """The least sets of rows whose hull holds the point, as bit masks (Carathéodory)."""
    vectors = vectors_from(point, rows)
    return [
        sum(1 << i for i in subset)
        for size in range(1, len(point) + 2)
        for subset in combinations(range(len(rows)), size)
        if is_positive_circuit(tuple(vectors[i] for i in subset))
    ]


def masks(count, size):
    return (sum(1 << i for i in subset) for subset in combinations(range(count), size))


def tukey_count(point, rows, holders=None):
    """The fewest rows whose removal leaves the point outside the hull of the rest."""
    holders = minimal_holders(point, rows) if holders is None else holders
    return next(
        size
        for size in range(len(rows) + 1)
        if any(all(holder & removed for holder in holders) for removed in masks(len(rows), size))
    )


def simplicial_count(point, rows, holders=None):
    holders = minimal_holders(point, rows) if holders is None else holders
    simplices = masks(len(rows), len(point) + 1)
    return sum(any(holder & simplex == holder for holder in holders) for simplex in simplices)


def wolfowitz(pattern, rows):
    """The largest gap in fractions over every subset that a hyperplane separates from the rest."""
    pool = [(*map(int, point), 1) for point in [*pattern, *rows]]
    weights = [Fraction(1, len(pattern))] * len(pattern) + [Fraction(-1, len(rows))] * len(rows)
    conflicts = []
    for size in range(2, len(pool[0]) + 2):
        for subset in combinations(range(len(pool)), size):
            relations = null_space(list(zip(*(pool[i] for i in subset), strict=True)), size)
            if len(relations) == 1 and all(relations[0]):
                conflicts.append([(i, w > 0) for i, w in zip(subset, relations[0], strict=True)])
    return max(
        sum(w for w, taken in zip(weights, inside, strict=True) if taken)
        for inside in product([False, True], repeat=len(pool))
        if all(len({inside[i] == side for i, side in conflict}) == 2 for conflict in conflicts)
    )


def planar_counts(point, rows):
    """Tukey's and the simplicial count from all cross products, for samples of some hundreds."""
    vectors = np.asarray(rows, dtype=np.int64) - np.asarray(point, dtype=np.int64)
    x, y = vectors[vectors.any(axis=1)].T
    cross, along = np.outer(x, y) - np.outer(y, x), np.outer(x, x) + np.outer(y, y)
    ahead = ((cross > 0) | np.triu((cross == 0) & (along > 0), 1)).sum(axis=1).tolist()
    tukey = len(rows) - 1 - max(ahead, default=-1)
    return tukey, comb(len(rows), 3) - sum(comb(count, 2) for count in ahead)


def triangle_counts(point, rows, distance=lambda gaps: (gaps**2).sum(axis=-1)):
    """The ordered pairs that are strictly the shortest side, and strictly the longest."""
    sides, pairs = (
        distance(rows - point),
        distance(rows[:, None] - rows),
    )
    shortest = (pairs < np.minimum.outer(sides, sides)).sum()
    return int(shortest), int((pairs > np.maximum.outer(sides, sides)).sum())


def degenerate_sample(rng, size, dimension, extra=3):
    """Rows on a small grid, often flat or repeated, and queries on and between its points."""
    rank = dimension if rng.random() < 0.6 else rng.integers(1, dimension + 1)
    grid = rng.integers(0, rng.integers(2, 5), (size + extra, rank))
    if rank < dimension or rng.random() < 0.3:
        grid = grid @ rng.integers(-2, 3, (rank, dimension))
    rows = 6 * grid[:size]
    picks = rows[rng.integers(size, size=(3, extra))]
    between = [picks[0], (picks[0] + picks[1]) // 2, picks.sum(axis=0) // 3]
    return rows, np.concatenate([6 * grid[size:], *between, picks[0][:1] + 1])


def far_clusters(rng, size, dimension, separation, queries=6):
    """Rows in tight clusters on a coarse grid, and queries at or near the midpoints of pairs."""
    centres = np.eye(dimension + 1, dimension, dtype=int)
    if rng.random() < 0.5:
        centres = rng.integers(-2, 3, centres.shape)
    members = np.arange(size) % rng.integers(2, dimension + 2)
    rows = 2 * rng.integers(-1, 2, (size, dimension)) + separation * centres[members]
    points = rows[rng.integers(size, size=(2, queries))].sum(axis=0) // 2
    points[::2] += rng.integers(-1, 2, points[::2].shape)
    return rows, np.vstack([points, rows[:1]])


def holders_among_few(point, rows):
    """`minimal_holders` for rows that hardly outnumber the columns, from their few relations."""
    relations = null_space(list(zip(*vectors_from(point, rows), strict=True)), len(rows))
    by_row, holders = list(zip(*relations, strict=True)), set()
    for absent in combinations(by_row, len(relations) - 1) if relations else ():
        mixes = null_space(absent, len(relations))
        weights = [dot(mixes[0], row) for row in by_row]
        if len(mixes) == 1 and (min(weights) >= 0 or max(weights) <= 0):
            holders.add(sum(1 << i for i, weight in enumerate(weights) if weight))
    return sorted(holders)
