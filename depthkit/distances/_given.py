"""Distances that the user supplies, as a matrix or as a function."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.chunks import checkpoint
from .._runtime.errors import StatisticError
from .._runtime.types import Array
from ._metric import Metric

_MOST_ROWS_REMEMBERED = 5000


class Precomputed(Metric):
    """Each point holds its distances, and last the number of the column that stands for it."""

    @property
    def seconds(self) -> float:
        return 3e-9

    @property
    def coordinates(self) -> None:
        return None

    def between(self, points: Array, rows: Array) -> Array:
        return np.ascontiguousarray(points[:, rows[:, -1].astype(np.intp)])

    def pool(self, rows: Array, pattern: Array) -> tuple[Array, Metric]:
        widened = np.hstack([rows[:, :-1], pattern[:, : len(rows)].T, rows[:, -1:]])
        return np.concatenate([widened, pattern]), self

    def identities(self, rows: Array, size: int) -> Array:
        return rows[:, : self.rows.shape[1] - 1]

    def _radius(self, points: Array) -> Array:
        return self._uniform_radius(points)


class FunctionMetric(Metric):
    """The user's own distance. Each one between two reference rows is computed once."""

    def __init__(self, rows: Array, epsilon: Array, function: Callable[[Any, Any], float]) -> None:
        super().__init__(rows, epsilon)
        self.function = function

    @cached_property
    def _memory(self) -> Array:
        memory = np.full((min(len(self.rows), _MOST_ROWS_REMEMBERED),) * 2, np.nan)
        np.fill_diagonal(memory, 0)
        return memory

    @property
    def seconds(self) -> float:
        return 2e-6

    def between(self, points: Array, rows: Array) -> Array:
        distances = np.full((len(points), len(rows)), np.nan)
        slots = self._slots(rows)
        kept = np.flatnonzero((slots >= 0) & (slots < len(self._memory)))
        for i, slot in enumerate(self._slots(points)):
            checkpoint()
            remembered = 0 <= slot < len(self._memory)
            if remembered:
                distances[i, kept] = self._memory[slot, slots[kept]]
            if points is rows:
                distances[i, :i], distances[i, i] = distances[:i, i], 0
            for j in np.flatnonzero(np.isnan(distances[i])):
                distances[i, j] = self._evaluate(points[i], rows[j])
            if remembered:
                self._memory[slot, slots[kept]] = distances[i, kept]
                self._memory[slots[kept], slot] = distances[i, kept]
        return distances

    def pool(self, rows: Array, pattern: Array) -> tuple[Array, Metric]:
        self.between(rows[: len(self._memory)], rows[: len(self._memory)])
        pooled = FunctionMetric(np.concatenate([self.rows, pattern]), self.epsilon, self.function)
        pooled._memory[: len(self._memory), : len(self._memory)] = self._memory
        return np.concatenate([rows, pattern]), pooled

    def identities(self, rows: Array, size: int) -> Array:
        return self._slots(rows)[:, None]

    def _evaluate(self, first: Array, second: Array) -> float:
        a, b = (first[0], second[0]) if first.dtype == object else (first, second)
        try:
            distance = float(np.asarray(self.function(a, b)).item())
        except Exception as error:
            raise StatisticError(
                f"The metric failed on {a!r} and {b!r}: {type(error).__name__}: {error}"
            ) from error
        if not 0 <= distance < np.inf:
            raise StatisticError(
                f"The metric gave {distance} for {a!r} and {b!r}. Return a finite distance ≥ 0."
            )
        return distance

    def _slots(self, points: Array) -> Array:
        return np.array([self._slot_of.get(_key(point), -1) for point in points], dtype=np.intp)

    @cached_property
    def _slot_of(self) -> dict[Hashable, int]:
        return {_key(row): slot for slot, row in reversed(list(enumerate(self.rows)))}

    def __getstate__(self) -> dict[str, Any]:
        # Some keys are object identities, which mean nothing in another process.
        return {name: value for name, value in vars(self).items() if name != "_slot_of"}


def _key(point: Array) -> Hashable:
    if point.dtype != object:
        return point.tobytes()
    item = frozenset(point[0]) if isinstance(point[0], set) else point[0]
    # Other objects may be equal for their own purposes, and yet apart under the metric.
    flat = isinstance(item, tuple) and all(isinstance(part, str | int | float) for part in item)
    return item if flat or isinstance(item, str | bytes | frozenset) else id(item)
