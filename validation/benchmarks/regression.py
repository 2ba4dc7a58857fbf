"""Regression depth, beside the plain use of `dk.depth` and scikit-learn's robust regressor.

R's mrfDepth has the same quantities, but is in neither Debian nor conda-forge.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import TheilSenRegressor

import depthkit as dk
from depthkit import Array

from .harness import Row


def rows() -> Iterator[Row]:
    for size, width, count in [(1000, 1, 200), (500, 2, 20), (1000, 3, 5)]:
        x, y = linear(size, width)
        fits = 1 + np.random.default_rng(0).normal(0, 0.1, (count, width + 1))
        yield Row(
            f"regression_depth, p={width}, m={size:,}, {count} fits",
            partial(dk.regression_depth, fits, x, y, n_jobs=1),
            "dk.depth of signed rows",
            partial(by_tukey_depth, fits, x, y),
        )
    for size, width in [(1000, 1), (10_000, 1), (1000, 3)]:
        x, y = linear(size, width)
        yield Row(
            f"DeepestRegressor, p={width}, m={size:,}",
            partial(dk.learn.DeepestRegressor().fit, x, y),
            "TheilSenRegressor",
            partial(TheilSenRegressor(random_state=0).fit, x, y),
            check=partial(depths_reached, x, y),
        )


def linear(size: int, width: int) -> tuple[Array, Array]:
    rng = np.random.default_rng([size, width])
    x = rng.standard_normal((size, width))
    return x, 1 + x.sum(axis=1) + rng.standard_normal(size)


def by_tukey_depth(fits: Array, x: Array, y: Array) -> list[float]:
    design = np.column_stack([np.ones(len(x)), x])
    signed = (np.sign(y - design @ fit)[:, None] * design for fit in fits)
    return [dk.depth(np.zeros(design.shape[1]), each, n_jobs=1) for each in signed]


def depths_reached(x: Array, y: Array, ours: Any, theirs: Any) -> str:
    depth = dk.regression_depth([theirs.intercept_, *theirs.coef_], x, y)
    assert ours.depth_ >= depth
    return f"depth {ours.depth_:.3f} against {depth:.3f}"
