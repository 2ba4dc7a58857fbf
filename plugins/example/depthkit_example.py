"""A depthkit plugin: a statistic as a function, another as a class, and an η."""

from collections.abc import Callable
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


@dk.hookimpl
def depthkit_statistics() -> dict[str, Callable[..., Any]]:
    return {"mean_gap": mean_gap, "nearest_row": NearestRow}


@dk.hookimpl
def depthkit_etas() -> dict[str, Callable[..., Any]]:
    return {"exponential": exponential}
