"""The true depth of one point, in integers and fractions. It settles each disagreement."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import combinations, takewhile
from math import comb
from typing import Any

import numpy as np
from scipy.optimize import linprog

from depthkit import Array
from tests import brute


def halfspace(point: Array, rows: Array) -> Fraction:
    if len(point) == 2 and abs(rows - point).max() < 2**30:
        return Fraction(brute.planar_counts(point, rows)[0], len(rows))
    return Fraction(_fewest(brute.vectors_from(point, rows), len(point)), len(rows))


def _fewest(vectors: list[tuple[int, ...]], width: int) -> int:
    """Try each hyperplane that the vectors span, then tilt it to shed those that lie in it."""
    outside = brute.null_space(vectors, width)
    fewest = len(vectors)
    for subset in combinations(set(vectors), max(width - len(outside) - 1, 0)):
        normals = brute.null_space([*outside, *subset], width)
        if len(normals) == 1:
            heights = [brute.dot(normals[0], vector) for vector in vectors]
            beside = min(sum(h > 0 for h in heights), sum(h < 0 for h in heights))
            if beside < fewest:
                within = [v for v, height in zip(vectors, heights, strict=True) if height == 0]
                fewest = min(fewest, beside + _fewest(within, width))
    return fewest


def simplicial(point: Array, rows: Array) -> Fraction:
    planar = len(point) == 2 and abs(rows - point).max() < 2**30
    count = brute.planar_counts(point, rows)[1] if planar else brute.simplicial_count(point, rows)
    return Fraction(count, comb(len(rows), len(point) + 1))


def lens(point: Array, rows: Array) -> Fraction:
    longest = brute.triangle_counts(point.astype(object), rows.astype(object))[1]
    return Fraction(longest, len(rows) * (len(rows) - 1))


def mahalanobis(point: Array, rows: Array) -> Fraction:
    """Solve (scatter matrix) × z = gap exactly. There is no solution off the hull."""
    m, whole = len(rows), rows.astype(object)
    centred, gap = m * whole - whole.sum(axis=0), m * point.astype(object) - whole.sum(axis=0)
    equations = [(*row, -side) for row, side in zip(centred.T @ centred, gap, strict=True)]
    for *solution, scale in brute.null_space(equations, len(gap) + 1):
        if scale:
            return 1 / (1 + Fraction((m - 1) * brute.dot(gap, solution), scale))
    return Fraction(0)


def spherical(point: Array, rows: Array) -> Fraction:
    gaps = (rows - point).astype(object)
    return Fraction(int((gaps @ gaps.T < 0).sum()), len(rows) * (len(rows) - 1))


def zonoid(point: Array, rows: Array) -> float:
    """In floating point: HiGHS, at its tightest tolerances."""
    gaps = (rows - point).T / (np.abs(rows - point).max(axis=0)[:, None] + 1e-300)
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    program = linprog(-np.ones(len(rows)), A_eq=gaps, b_eq=0 * point, bounds=(0, 1), options=tight)
    return float(-program.fun / len(rows))


def peeling(point: Array, rows: Array) -> Fraction:
    """A point is in a hull just if it has some zonoid depth there, which is then at least 1/m."""
    layers = _layers(tuple(map(tuple, rows.tolist())))
    return Fraction(sum(1 for _ in takewhile(lambda hull: _holds(hull, point), layers)), len(rows))


def _holds(rows: Array, point: Array) -> bool:
    return len(rows) > 0 and zonoid(point, rows) > 0.5 / len(rows)


@cache
def _layers(rows: tuple[tuple[int, ...], ...]) -> list[Array]:
    left, layers = list(rows), []
    while len(left) > len(rows[0]) + 1:
        distinct = np.unique(left, axis=0)
        corners = [r for k, r in enumerate(distinct) if not _holds(np.delete(distinct, k, 0), r)]
        layers.append(np.array(corners))
        for corner in corners:
            left.remove(tuple(corner))
    return layers


ARBITERS: dict[str, Callable[[Array, Array], Any]] = {
    arbiter.__name__: arbiter
    for arbiter in (halfspace, simplicial, lens, mahalanobis, spherical, zonoid, peeling)
}
