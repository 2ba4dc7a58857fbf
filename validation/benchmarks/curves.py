"""The depths of curves, beside statsmodels and ddalpha."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from statsmodels.graphics.functional import banddepth

import depthkit as dk
from depthkit import Array

from .harness import Row, close

# ddalpha takes lists of curves, which `as_list` makes from an (m, T) or (m, T, d) array.
IN_R = """function(x, y) {{
  grid <- seq(0, 1, length.out = dim(x)[2])
  as_list <- function(z) lapply(seq_len(dim(z)[1]), function(i) {{
    list(args = grid, vals = if (length(dim(z)) == 2) z[i, ] else z[i, , ])
  }})
  ddalpha::depthf.{name}(as_list(x), as_list(y), range = c(0, 1), d = length(grid)){pick}
}}"""


def in_ddalpha(name: str, pick: str = "") -> dk.r.RFunction:
    return dk.r.RFunction(IN_R.format(name=name, pick=pick and f"${pick}"))


def ours(values: Array, statistic: Any) -> Any:
    return dk.depth(dk.Curves(values), statistic=statistic, n_jobs=1)


def rows() -> Iterator[Row]:
    rng, halfspace = np.random.default_rng(0), dk.integrated("halfspace")
    for shape, targets in [
        ((10_000, 200), [(4, 10), (2, 5)]),
        ((100, 50), [(), ()]),
        ((300, 5000), [(), ()]),
    ]:
        X = rng.standard_normal(shape).cumsum(axis=1)
        for name, target, check in zip(
            ("modified_band", "extremal"), targets, (close, alike), strict=True
        ):
            work = f"`{name}`, {shape[0]:,} × {shape[1]:,}"
            yield Row(
                work,
                partial(ours, X, name),
                "`banddepth`",
                partial(banddepth, X),
                *target,
                check=check,
            )
    for label, statistic, shape, peer, pick, target in [
        ("`band`", "band", (300, 100), "BD", "", (10, 50)),
        ("Integrated `halfspace`", halfspace, (1000, 100), "fd1", "Half_FD", (10, 30)),
        ("Integrated `halfspace`", halfspace, (1000, 100, 2), "fd2", "Half_FD", (15, 50)),
    ]:
        X = rng.standard_normal(shape).cumsum(axis=1)
        work, theirs = (
            f"{label}, {' × '.join(f'{side:,}' for side in shape)}",
            partial(in_ddalpha(peer, pick), X, X),
        )
        yield Row(
            work, partial(ours, X, statistic), f"`depthf.{peer}`", theirs, *target, check=alike
        )


def alike(first: Array, second: Array) -> str:
    return (
        "agree"
        if np.allclose(first, second)
        else f"correlation {np.corrcoef(first, second)[0, 1]:.4f}"
    )
