"""The weight over space that a `box` argument gives: a box, or a distribution."""

from typing import Any

import numpy as np

from .. import options
from .._core.reference import Reference
from .._runtime.types import Array, Computed
from ..laws import Law, is_distribution


class Box:
    """The uniform density on a box."""

    def __init__(self, low: Array, high: Array) -> None:
        self.low, self.high = low, high
        self.log_volume = float(np.log(high - low).sum())

    def spread(self, count: int, rng: np.random.Generator) -> Computed:
        """Points that cover it evenly."""
        from scipy.stats import qmc

        on_line = len(self.low) == 1
        unit = _midpoints(count) if on_line else qmc.Sobol(len(self.low), rng=rng).random(count)
        return self.low + unit * (self.high - self.low)

    def log_density(self, points: Array) -> Array:
        inside = ((points >= self.low) & (points <= self.high)).all(axis=1)
        return np.where(inside, -self.log_volume, -np.inf)


class Density:
    """The density of a distribution."""

    def __init__(self, law: Law) -> None:
        self.law = law

    def spread(self, count: int, rng: np.random.Generator) -> Array:
        """Points that follow it."""
        return (
            self.law.quantile(_midpoints(count))
            if self.law.on_line
            else self.law.sample(count, rng)
        )

    def log_density(self, points: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.law.density(points))


def _midpoints(count: int) -> Array:
    return (np.arange(count)[:, None] + 0.5) / count


def read_weight(box: Any, reference: Reference) -> Box | Density:
    """The user's box or distribution, or by default the data's range with a tenth more each way."""
    dimension = reference.dimension
    if is_distribution(box):
        law = Law(box)
        if law.dimension != dimension or law.discrete or not hasattr(box, "pdf"):
            raise ValueError(
                f"As a distribution, box must have a density in {dimension} dimensions."
            )
        return Density(law)
    if box is None:
        low, high = reference.rows.min(axis=0), reference.rows.max(axis=0)
        if (low == high).any():
            raise ValueError(
                f"Column {(low == high).argmax()} is constant. Drop it, or give a box."
            )
        return Box(low - (high - low) / 10, high + (high - low) / 10)
    ends = np.atleast_2d(options.numbers("box", box))
    if ends.shape != (dimension, 2) or (ends[:, 0] >= ends[:, 1]).any():
        raise ValueError(
            f"box must be {dimension} pair(s) (low, high) with low < high, not {box!r}."
        )
    return Box(ends[:, 0], ends[:, 1])
