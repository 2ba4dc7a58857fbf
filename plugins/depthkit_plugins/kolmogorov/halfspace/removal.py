"""Tukey's count near the hull of a wide table, where boxes of normals are far too many.

The count is the least weight whose removal leaves the point outside the hull of the other rows.
"""

import math

import numpy as np

import depthkit as dk
from depthkit import Array


def least_removal(rays: Array, errors: Array, weights: Array, to_beat: int) -> int:
    """Return that weight for unit vectors from the point, or `to_beat` if it is no less."""

    def search(present: Array, kept: Array, to_beat: int) -> int:
        """One corner of any simplex about the point must go. Rows that are `kept` may not."""
        dk.checkpoint()
        bound, choices, spare = 0, None, present.copy()
        # Simplices that share only kept corners each cost a row, which bounds the answer.
        while (corners := _simplex(rays, errors, np.flatnonzero(spare))) is not None:
            corners = corners[~kept[corners]]
            bound += weights[corners].min(initial=to_beat)
            if bound >= to_beat:
                return to_beat
            if choices is None or len(corners) < len(choices):
                choices = corners
            spare[corners] = False
        if choices is None:
            return 0
        kept = kept.copy()
        # Rows on the sparse side of the point are the likeliest to go.
        for row in choices[np.argsort(rays[choices] @ inward)]:
            if weights[row] < to_beat > bound:
                present[row] = False
                to_beat = weights[row] + search(present, kept, to_beat - weights[row])
                present[row] = True
            kept[row] = True
        return to_beat

    inward = weights @ rays
    return int(search(np.ones(len(rays), bool), np.zeros(len(rays), bool), to_beat))


def removal_seconds(size: int, rank: int, removed: int) -> float:
    """The time to show that no fewer rows will do, as measured on normal data."""
    return (3e-5 + 4e-8 * size * rank) * math.exp(min(removed * math.log1p(rank / 6), 400))


def _simplex(rays: Array, errors: Array, rows: Array) -> Array | None:
    """Some of these rows whose hull holds the origin to within rounding, if any do."""
    from scipy.optimize import nnls

    if not len(rows):
        return None
    lifted, target = np.ones((rays.shape[1] + 1, len(rows))), np.zeros(rays.shape[1] + 1)
    lifted[:-1], target[-1] = rays[rows].T, 1
    fractions, residual = nnls(lifted, target, maxiter=50 * len(rows))
    return rows[fractions > 1e-14] if residual <= fractions @ errors[rows] + 1e-14 else None
