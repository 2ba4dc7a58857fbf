"""Exact Tukey depth above the plane, beside the time that ddalpha takes to approximate it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import load_diabetes, load_iris

import depthkit as dk
from depthkit import Array

from .ddalpha import RANDOM_HALFSPACE
from .harness import Row

# m, d, how many of the rows are scored, and the ratios to reach and to aim at.
TARGETS = [
    (5000, 3, 5000, 5, 20),
    (100_000, 3, 200, 5, 20),
    (1000, 4, 1000, 1, 3),
    (10_000, 4, 300, 0.6, 2),
    (200, 5, 200, 0.25, 1),
    (1000, 5, 1000, 0.15, 0.5),
    (1000, 6, 300, 0.025, 0.1),
    (500, 8, 100, 0.001, 0.005),
]


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for size, dimension, queries, must, aim in TARGETS:
        yield beside_r("normal", rng.standard_normal((size, dimension)), queries, must, aim)
    normal = rng.standard_normal((1000, 4))
    tables = {
        "Likert": rng.integers(1, 6, (1000, 4)).astype(float),
        "zero-inflated": np.abs(normal) * (rng.random((1000, 4)) < 0.4),
        "Cauchy": normal / rng.standard_normal((1000, 1)),
        "three tight clusters": normal / 100 + normal[rng.integers(3, size=1000)],
        "thin": normal * np.geomspace(1, 1e-6, 4) @ normal[:4],
        "iris": load_iris().data,
        "diabetes": load_diabetes(scaled=False).data[:, :5],
    }
    for name, table in tables.items():
        yield beside_r(name, table, len(table))


def beside_r(
    name: str, data: Array, queries: int, must: float | None = None, aim: float | None = None
) -> Row:
    points = data[:queries]
    ours = partial(dk.depth, points, data, n_jobs=1)
    theirs = partial(dk.r.RFunction(RANDOM_HALFSPACE), points, data)
    label = f"{name}, d={data.shape[1]}, m={len(data):,}, q={queries:,}"
    return Row(label, ours, "ddalpha's default", theirs, must, aim, partial(never_above, len(data)))


def never_above(size: int, ours: Array, theirs: Array) -> str:
    """Any direction gives an upper bound, to within the point itself, which ddalpha may drop."""
    assert (ours <= theirs + 1.5 / size).all()
    return f"peer too deep for {np.mean(theirs > ours + 0.5 / size):.0%}"
