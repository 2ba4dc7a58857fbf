"""Depth from the distance to the γm-th nearest neighbour."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.distances import Euclidean
from depthkit.laws import Law
from depthkit.search import least_root
from depthkit.weights import order_statistic

from .._shared.builtin import BuiltIn

_BLOCK_FLOATS = 2**18


class Neighbors(BuiltIn):
    """The radius of the ball about a point that holds a fraction γ of the reference.

    For a pattern, T counts the ordered pairs of its points with one in the other's ball.

    Parameters
    ----------
    gamma : float, optional
        In (0, 1]. By default the larger of 0.05 and 2/m.
    novelty : bool, default False
        Whether the reference is clean. That default is then 1/m, for the nearest neighbour.

    Notes
    -----
    For a point, T is the ⌈γm⌉-th least δ(x, Y).

    - Invariance: similarity.
    - Cost: md; less for one column, or by a k-d tree.
    - Blind to: a clump of outliers that holds a fraction γ, and the columns with small units.

    References
    ----------
    Dong and Lee (2014), "Depth functions as measures of representativeness", Statistical Papers 55.

    Examples
    --------
    >>> dk.Depth([0, 1, 3, 7], "neighbors", gamma=0.5).statistic([0.5, 6])
    array([0.5, 3. ])
    """

    takes = "distances"
    takes_weights = True
    candidate_option = "gamma"

    def __init__(
        self, reference: dk.Reference, gamma: float | None = None, novelty: bool = False
    ) -> None:
        is_clean = options.flag("novelty", novelty)
        if gamma is None:
            gamma = min(1 / reference.total if is_clean else max(0.05, 2 / reference.total), 1.0)
            self.settled = {"gamma": gamma}
        self.reference, self.metric, self.law = reference, reference.metric, reference.law_on_line
        self.gamma = options.number("gamma", gamma, above=0, most=1)
        self.rank: Any = options.share_of(self.gamma, reference.size)
        self.uses_law = self.law is not None
        self.targets = self.metric.targets(reference.rows, self.metric.unit)
        self.ordered = self.tree = None
        if reference.copies is not None:
            self.rank = self.gamma * reference.total * (1 - 1e-12)
        elif isinstance(self.metric, Euclidean) and reference.dimension == 1:
            self.ordered = np.sort(reference.rows[:, 0])
        elif isinstance(self.metric, Euclidean) and 4 * self._tree_seconds() < self._scan_seconds():
            from scipy.spatial import KDTree

            self.tree = KDTree(reference.rows / self.metric.unit, balanced_tree=False)

    def bounds(self, size: int) -> tuple[float, float]:
        return (0.0, math.inf) if size == 1 else (size, size**2)

    def default_eta(self, size: int) -> str:
        return "scaled" if size == 1 else "reciprocal"

    def score(self, patterns: Array) -> Array:
        if patterns.shape[1] == 1:
            return self._radii(patterns[:, 0], self.rank)
        return np.array([self._close_pairs(pattern) for pattern in patterns], dtype=float)

    def leave_one_out(self, rows: Array) -> dk.Score:
        """Each row is its own first neighbour. The key keeps the rank that new points use."""
        points, others = self.reference.rows[rows], self.reference.size - 1
        rank, usual = options.share_of(self.gamma, others), min(self.rank, others)
        radii = self._radii(points, rank + 1)
        return radii, radii if rank == usual else self._radii(points, usual + 1)

    def search_space(self) -> dict[str, Sequence[Any]]:
        fractions = [*options.round_numbers(0.001, 0.009), *(k / 100 for k in range(1, 101))]
        return {
            "gamma": [fraction for fraction in fractions if fraction * self.reference.size >= 1]
        }

    def score_candidates(self, values: Sequence[Any], points: Array, rows: Array | None) -> Array:
        """One sort of the distances serves every γ."""
        gammas = [options.number("gamma", gamma, above=0, most=1) for gamma in values]
        if self.law:
            return np.array([_radii_of_law(self.law, points[:, 0], gamma) for gamma in gammas])
        own, size, unit = rows is not None, self.reference.size, self.metric.unit
        places = [options.share_of(gamma, size - own) - 1 + own for gamma in gammas]
        squares = np.empty((len(points), len(places)))
        for block in dk.blocks(len(points), size, _BLOCK_FLOATS):
            squares[block] = np.sort(self.metric.squares(points[block], self.reference.rows, unit))[
                :, places
            ]
        return np.sqrt(squares.T) * unit

    def cost(self, size: int) -> dk.Cost:
        if self.law:
            return dk.Cost(size * 2e-5, 16 * size)
        if size > 1:
            return dk.Cost(1e-4 + 3 * size * self._scan_seconds())
        if self.reference.copies is not None:
            return dk.Cost(self._scan_seconds() + 2e-8 * self.reference.size)
        quick = 3e-7 if self.tree is None else self._tree_seconds()
        scans = self.tree is None and self.ordered is None
        return self.targets.cost(1) if scans else dk.Cost(quick, 8)

    def _scan_seconds(self) -> float:
        return self.targets.cost(1).seconds

    def _tree_seconds(self) -> float:
        return float((self.rank + 10) * 3e-8 * 1.5 ** min(self.reference.dimension, 100))

    def _radii(self, points: Array, rank: int) -> Computed:
        unit = self.metric.unit
        if self.law:
            return _radii_of_law(self.law, points[:, 0], self.gamma)
        if self.ordered is not None:
            return _radii_on_line(self.ordered, points[:, 0], rank)
        if self.tree is not None:
            return self.tree.query((points / unit).clip(-1e300, 1e300), [rank])[0][:, 0] * unit
        if (copies := self.reference.copies) is not None:
            parts = dk.blocks(len(points), len(copies), _BLOCK_FLOATS)
            squares = [order_statistic(self.targets(points[b]), rank, copies) for b in parts]
            return np.sqrt(np.concatenate(squares)) * unit
        return np.sqrt(self.targets.smallest(points, rank)) * unit

    def _close_pairs(self, pattern: Array) -> int:
        count, rows = 0, self.reference.rows
        for block in dk.blocks(len(pattern), len(rows) + len(pattern), _BLOCK_FLOATS):
            points = pattern[block]
            if self.law:
                close = np.abs(points - pattern.T) <= self._radii(points, 0)[:, None] * (1 + 1e-12)
            else:
                farthest = self.metric.bounds(points, rows)[1]
                reach = order_statistic(farthest, self.rank, self.reference.copies)
                close = self.metric.bounds(points, pattern)[0] <= reach[:, None]
            count += int(np.count_nonzero(close))
        return count


def _radii_of_law(law: Law, points: Array, gamma: float) -> Array:
    ends = law.quantile(np.array([1 - gamma, 1 + gamma]).clip(2e-16, 2 - 2e-16) / 2)
    widest = np.abs(points[:, None] - ends).max(axis=1)
    return least_root(lambda radii: law.within(points, radii) >= gamma * (1 - 1e-14), widest)


def _radii_on_line(ordered: Array, points: Array, rank: int) -> Computed:
    """The nearest rows are a run, and the best run is one of the two centred nearest the point."""
    first, last = ordered[: len(ordered) - rank + 1], ordered[rank - 1 :]
    after = np.searchsorted((first + last) / 2, points)
    runs = np.clip([after - 1, after], 0, len(first) - 1)
    return np.maximum(points - first[runs], last[runs] - points).min(axis=0)
