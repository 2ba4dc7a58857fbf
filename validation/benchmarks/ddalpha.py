"""Depths beside ddalpha's, on standard normal data."""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array
from validation.r.arbiters import zonoid

from .harness import Row, close, normal

# The depth, d, m, q (None for the rows themselves), and the ratios to reach and to aim at.
TARGETS = [
    ("halfspace", 2, 100, None, None, None),
    ("halfspace", 2, 5000, None, 12, 50),
    ("halfspace", 2, 100_000, 100, 12, 50),
    ("halfspace", 3, 500, 100, 12, 50),
    ("halfspace", 4, 100, 40, 10, 50),
    ("halfspace", 5, 50, 20, 10, 50),
    ("simplicial", 2, 5000, None, 10, 20),
    ("simplicial", 3, 60, 10, 100, 500),
    ("simplicial", 4, 30, 10, 20, 100),
    ("mahalanobis", 10, 200_000, None, 15, 40),
    ("lens", 5, 1000, 200, 60, 200),
    ("spherical", 5, 1000, 200, None, None),
    ("spatial", 10, 5000, 500, 20, 60),
    ("l2", 10, 5000, 500, None, None),
    ("zonoid", 5, 1000, 1000, 3, 20),
    ("oja", 2, 200, 100, 20, 100),
    ("oja", 3, 80, 30, None, None),
    ("peeling", 2, 1000, None, 5, 20),
]
RANDOM_HALFSPACE = (
    "function(x, data) ddalpha::depth.halfspace(x, data, num.directions = 1000, seed = 1)"
)


def in_r(name: str, points: Array, rows: Array) -> Any:
    return partial(dk.r.RFunction(dk.r.COUNTERPARTS[name].source), points, rows)


def check_for(name: str, points: Array, data: Array) -> Callable[[Any, Any], str]:
    if name == "simplicial" and data.shape[1] == 2:
        return partial(by_angles, points, data)
    return partial(by_linear_program, points, data) if name == "zonoid" else close


def rows() -> Iterator[Row]:
    for name, dimension, size, queries, must, aim in TARGETS:
        points, data, label = normal(size, queries, dimension)
        check = check_for(name, points, data)
        ours = partial(dk.depth, points, data, name, n_jobs=1)
        yield Row(f"`{name}` {label}", ours, "ddalpha", in_r(name, points, data), must, aim, check)

    points, data, label = normal(1000, 200, 5)
    ours = partial(dk.depth, points, data, "triplet", n_jobs=1)
    check = partial(third_weight_is_lens, points, data)
    yield Row(
        f"`triplet` {label}", ours, "ddalpha's lens", in_r("lens", points, data), 60, 200, check
    )

    points, data, label = normal(10_000, 1000, 10)
    ours = partial(dk.depth, points, data, "random_projection", n_jobs=1)
    theirs = partial(dk.r.RFunction(RANDOM_HALFSPACE), points, data)
    yield Row(f"`random_projection` {label}", ours, "ddalpha's default", theirs, 25, 60, roughly)
    ours = partial(dk.depth, points, data, "projection", n_jobs=1)
    yield Row(
        f"`projection` {label}", ours, "ddalpha", in_r("projection", points, data), 2, 5, roughly
    )

    for dimension, size in ((3, 1000), (5, 100)):
        points, data, label = normal(size, 40, dimension)
        ours = partial(dk.depth, points, data, exact=False, n_jobs=1)
        theirs = partial(dk.r.RFunction(RANDOM_HALFSPACE), points, data)
        check = partial(smaller_excess, points, data)
        yield Row(
            f"`halfspace`, `exact=False`, {label}",
            ours,
            "ddalpha's default",
            theirs,
            2,
            check=check,
        )


def roughly(ours: Array, theirs: Array) -> str:
    """The two sides draw different directions."""
    np.testing.assert_allclose(ours.mean(), theirs.mean(), rtol=0.05)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.9
    return "agree in the mean"


def by_linear_program(points: Array, data: Array, ours: Array, theirs: Array) -> str:
    """The peers stop short of the optimum, so the points that differ most are solved again."""
    for k in np.argsort(np.abs(ours - theirs))[-10:]:
        close(ours[k], zonoid(points[k], data))
    return f"ours right; peer within {np.abs(ours - theirs).max():.0e}"


def by_angles(points: Array, data: Array, ours: Array, theirs: Array) -> str:
    """The peers overflow here, so some points are counted again from sorted angles."""
    for point, depth in zip(points[:50], ours, strict=False):
        angles = np.sort(np.arctan2(*(data - point)[(data != point).any(axis=1)].T))
        ends = np.searchsorted(np.concatenate([angles, angles + 2 * np.pi]), angles + np.pi)
        missing = sum(comb(int(end) - k - 1, 2) for k, end in enumerate(ends))
        close(depth, 1 - missing / comb(len(data), 3))
    return "agree" if np.allclose(ours, theirs) else "ours right; peer overflows"


def third_weight_is_lens(points: Array, data: Array, ours: Array, theirs: Array) -> str:
    third = dk.Depth(data, "triplet", weights=(0, 0, 1)).statistic(points)
    close(third, (theirs * (1 - 1 / len(data)) - 1 / 3) ** 2)
    return "ν₃ agrees"


def smaller_excess(points: Array, data: Array, ours: Array, theirs: Array) -> str:
    exact = dk.depth(points, data)
    excess = (ours - exact).mean(), (theirs - exact).mean()
    assert (ours >= exact).all()
    assert excess[0] <= excess[1] / 2
    return "mean excess {:.5f} against {:.5f}".format(*excess)
