"""The base of statistics that compare the means of some functions: equations (1) and (2)."""

import math
from abc import abstractmethod

import numpy as np

import depthkit as dk
from depthkit import Array, Computed


class FunctionMeans(dk.Statistic):
    """With Δ the differences of means, T = max |Δ| for α = ∞, and n^(α/2) Σ λ|Δ|^α otherwise."""

    size_free = True

    def __init__(self, reference: dk.Reference, alpha: float, measure: Array | None) -> None:
        self.reference, self.alpha = reference, alpha
        law = reference.law_on_line
        self.uses_law = law is not None
        values, weights = law.grid() if law else (reference.rows, np.ones(reference.size))
        rows = values.reshape(len(values), -1).astype(float)
        self.count = self.evaluate(rows[:1]).shape[1]
        if measure is not None and (measure.shape != (self.count,) or (measure < 0).any()):
            raise ValueError(f"measure must be {self.count} weights ≥ 0, one for each function.")
        self.measure = np.full(self.count, 1 / self.count) if measure is None else measure
        sums = sum(weights[b] @ self.evaluate(rows[b]) for b in dk.blocks(len(rows), self.count))
        self.means = np.asarray(sums / weights.sum())

    @abstractmethod
    def evaluate(self, points: Array) -> Array:
        """Return the (q, K) values of the functions."""

    def bounds(self, size: int) -> tuple[float, float] | None:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        return self._from_differences(self._differences(patterns), patterns.shape[1])

    def score_splits(self, splits: Array) -> Array:
        size, rows = splits.shape[1], self.reference.size
        differences = self._differences(self.reference.rows.take(splits, axis=0))
        return self._from_differences(differences * (rows / (rows - size)), size)

    def leave_one_out(self, rows: Array) -> Array:
        return self.score_splits(rows[:, None])

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(size * self.count * 3e-8, 8 * size * self.count)

    def _differences(self, patterns: Array) -> Computed:
        values = self.evaluate(patterns.reshape(-1, patterns.shape[-1]))
        if patterns.shape[1] > 1:
            values = values.reshape(*patterns.shape[:2], -1).mean(axis=1)
        # One line for each function, as NumPy is slow along short lines.
        return np.abs(np.subtract(values.T, self.means[:, None], order="C"))

    def _from_differences(self, differences: Array, size: int) -> Computed:
        if self.alpha == math.inf:
            return differences.max(axis=0)
        return self.measure @ (math.sqrt(size) * differences) ** self.alpha
