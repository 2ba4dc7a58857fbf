"""A depthkit plugin: a statistic as a function, another as a class, an η, and a kind of data."""

from collections.abc import Callable
from types import MappingProxyType
from typing import Any

import numpy as np

import depthkit as dk


def mean_gap(pattern: dk.Array, reference: dk.Array, power: float = 2) -> float:
    """The distance between the two means, to a power."""
    return float(np.linalg.norm(pattern.mean(0) - reference.mean(0)) ** power)


class NearestRow(dk.Statistic):
    """The mean distance from each point to its nearest row, under any metric."""

    takes = "distances"

    def score(self, patterns: dk.Array) -> dk.Array:
        points = patterns.reshape(-1, patterns.shape[-1])
        metric, rows = self.reference.metric, self.reference.rows
        nearest = [
            metric.between(points[b], rows).min(1) for b in dk.blocks(len(points), len(rows))
        ]
        return np.concatenate(nearest).reshape(len(patterns), -1).mean(axis=1)

    def bounds(self, size: int) -> tuple[float, float]:
        return 0, np.inf


def exponential(t: dk.Array, rate: float = 1) -> dk.Array:
    """exp(−rate × t)."""
    return np.exp(-rate * t)


class Percentages(dk.Kind):
    """Values strictly between 0 and a `total`, which statistics see as their log-odds.

    So medians and regions stay within those bounds. A kind needs no hook: wrap the data in it.
    """

    defaults = MappingProxyType({**dk.Kind.defaults, "depth": "spatial"})

    def __init__(self, data: Any, total: float = 100) -> None:
        self.total = total
        super().__init__(data)

    def encode(self, values: dk.Array) -> dk.Array:
        for value in values[(values <= 0) | (values >= self.total)][:1]:
            raise ValueError(f"Percentages must be between 0 and {self.total}, unlike {value}.")
        return np.log(values / (self.total - values))

    def decode(self, rows: dk.Array) -> dk.Array:
        return self.total * (1 + np.tanh(rows / 2)) / 2


@dk.hookimpl
def depthkit_statistics() -> dict[str, Callable[..., Any]]:
    return {"mean_gap": mean_gap, "nearest_row": NearestRow}


@dk.hookimpl
def depthkit_etas() -> dict[str, Callable[..., Any]]:
    return {"exponential": exponential}
