"""Each column's contribution to a row's outlyingness, for any statistic."""

import numpy as np

from .._core.calibration.ranking import Ranking
from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ..imputation import Completion


def contributions(
    ranking: Ranking, scores: Array, typical: Completion, points: Array, known: Array
) -> Computed:
    """Return (q, d) fractions that sum to 1. Only the `known` cells of the points get any.

    Each point is compared with the median of the typical rows nearest to it. A cell's contribution
    is how much the score falls when it alone is moved to the point's value, and when it is the last
    to move. For a quadratic score that is its Shapley value. `scores` are those of the reference.
    """
    count, width = points.shape
    low, middle, high = np.quantile(scores.clip(-1e200, 1e200), [0.25, 0.5, 0.75])
    found, one = np.empty((count, width)), np.eye(width, dtype=bool)
    moved = np.vstack([one, ~one, np.zeros((1, width), bool), np.ones((1, width), bool)])

    def outlyingness(rows: Array) -> Computed:
        """On a log scale far out, so that no infinite T swamps the rest."""
        shortfalls = (middle - ranking(rows.reshape(-1, width))).clip(-1e200, 1e200)
        return np.arcsinh(shortfalls / max(5 * (high - low), 1e-100)).reshape(len(rows), -1)

    for block in blocks(count, moved.size, 2**22):
        near = typical.nearest(points[block], max(len(typical.rows) // 10, 3))
        usual = np.where(known[block], np.median(typical.rows[near], axis=1), points[block])
        values = outlyingness(np.where(moved, points[block, None], usual[:, None]))
        parts = (values[:, :width] - values[:, [-2]]) + (values[:, [-1]] - values[:, width:-2])
        # A point that is deeper than its neighbours is told by how it differs from them.
        distances = np.abs(points[block] - usual) / typical.scale + 1e-300
        parts = parts.clip(0) * known[block]
        found[block] = np.where(parts.any(axis=1, keepdims=True), parts, distances * known[block])
    return found / found.sum(axis=1, keepdims=True).clip(1e-300)
