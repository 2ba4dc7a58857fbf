"""Tukey's halfspace depth, and Wolfowitz's distance for patterns."""

import math
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.directions import DEFAULT_COUNT, make_directions, unit_vectors
from depthkit.polytope import Polytope
from depthkit.rounding import Rounding, robust_scale
from depthkit.search import minimise
from depthkit.whitening import Whitening

from ..._shared.builtin import check_sampling
from ..._shared.fill_values import FIRST_ORDER, refuse_fill_values
from ..._shared.fractions import OneMinusFraction, counted
from ..._shared.geometry import Frame
from ..._shared.remedies import WIDE_TABLES
from ..line import closeness
from . import _halfspace, planar
from .of_distribution import HalfspaceOfMixture, HalfspaceOnLine
from .regions import TukeyRegions


class Halfspace(OneMinusFraction):
    """Tukey's depth: the least fraction of the reference in a closed halfspace with the point.

    T = sup |Pₙ(H) − F(H)| over closed halfspaces H.

    Parameters
    ----------
    exact : bool
        With False, search from each point. The result is never below the exact depth.
    directions : int
        The most directions that the search tries.

    Examples
    --------
    >>> dk.depth([0.2, 0.6], [[0.1, 0.3], [0.2, 0.6], [0.3, 0.9], [1, 0]], "halfspace")
    0.5
    """

    def __init__(
        self, reference: dk.Reference, exact: bool = True, directions: int = DEFAULT_COUNT
    ) -> None:
        self.reference = reference
        self.exact = check_sampling(exact, "directions", directions, DEFAULT_COUNT)
        self.remedy = WIDE_TABLES
        self.frame = Frame(reference)
        if self.frame.rank == 1:
            self.ordered = np.sort(self.frame.columns[0])
        if not exact:
            self.directions, _ = make_directions(directions, reference)
            self.whitening = _whitening(self.frame)
        else:
            self.remedy = f"exact=False takes less time. {WIDE_TABLES}"

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        check_sampling(options["exact"], "directions", options["directions"], DEFAULT_COUNT)
        if reference.law_on_line:
            return HalfspaceOnLine(reference.law_on_line)
        if reference.law and reference.law.mixture:
            return HalfspaceOfMixture(reference, reference.law.mixture)
        return super().prepare(reference, options)

    def score(self, patterns: Array) -> Computed:
        count, size, _ = patterns.shape
        rows = self.reference.size
        if size == 1:
            return counted(self._tukey_counts(patterns[:, 0]), rows)
        if self.reference.dimension == 1:
            below, above = self.frame.sides(self.frame.place(patterns.reshape(-1, 1)), self.ordered)
            at_most, at_least = (rows - side.reshape(count, size) for side in (above, below))
            return -closeness(at_most, at_least, rows) / (size * rows)
        pools = (np.concatenate([self.reference.rows, pattern]) for pattern in patterns)
        return np.array([self._wolfowitz(Frame(self.reference, pool)) for pool in pools])

    def leave_one_out(self, rows: Array) -> dk.Score:
        return counted(self._tukey_counts(self.reference.rows[rows]) - 1, self.reference.size - 1)

    def cost(self, size: int) -> dk.Cost:
        rows = self.reference.size + size
        rank = min(self.frame.rank + size - 1, self.reference.dimension)
        if rank == 1:
            return dk.Cost(1e-7 * size, 8 * size)
        planes = math.comb(rows, rank - 2)
        if not self.exact and rank > 2:
            planes = len(self.directions) * rank // 8
        seconds = size * min(planes, 1e200) * (rows + 30) * 1.5e-9 + (size > 1) * 2e-4
        return dk.Cost(seconds, 4 * size * self.reference.dimension, setup=rows * 1e-8)

    def plan(self, points: Array) -> tuple[Array, dk.Cost] | None:
        if planar.pays(self.frame, len(points)):
            return planar.plan(self.frame, self.frame.place(points))
        return None

    def levels(self) -> dk.Score | None:
        size = self.reference.size
        return counted(np.arange(size + 1), size) if self.exact and self.frame.rank <= 3 else None

    def region(self, level: int) -> Array:
        return TukeyRegions(self.reference).corners(level)

    def deepest(self, guess: Array) -> Array | None:
        """Gallop up from the guess, then bisect, for the last region that is not empty."""
        if self.levels() is None:
            return None
        regions, rounding = TukeyRegions(self.reference), self.reference.rounding
        size = self.reference.size
        steps = np.diag(robust_scale(self.reference.rows, rounding)[1]) / size**0.25
        low, high = max(self._count_near(guess, steps), 1), size + 1
        found: dict[int, Array] = {}
        while high - low > 1:
            level = min(low + 2 ** max(len(found) - 2, 0), (low + high) // 2)
            corners = regions.corners(level)
            if len(corners):
                found[level], centre = corners, corners.mean(axis=0)
                steps = np.linalg.qr(corners - centre, mode="r") / np.sqrt(len(corners))
                low = min(max(level, self._count_near(centre, steps)), high - 1)
            else:
                high = level
        return Polytope(found[low] if low in found else regions.corners(low), rounding).centroid

    def _count_near(self, start: Array, steps: Array) -> int:
        """Each level costs many sweeps, so a quick search first comes as close as it can."""
        _, found = minimise(
            lambda points: -self._tukey_counts(points[0])[None],
            start[None, None],
            steps,
            self.reference.rng("median"),
        )
        return int(-found[0])

    def _tukey_counts(self, points: Array) -> Array:
        def count(placed: Array) -> Array:
            if self.frame.rank == 1:
                return rows - np.maximum(*self.frame.sides(placed, self.ordered))
            if planar.pays(self.frame, len(placed)):
                return rows - planar.heaviest(self.frame, placed)
            return rows - self._heaviest(self.frame, placed)

        rows = self.reference.size
        if self.exact and self.frame.has_far_rows:
            refuse_fill_values(self.reference, FIRST_ORDER)
        return self.frame.count(points, count)

    def _wolfowitz(self, pooled: Frame) -> float:
        """The best halfspace can be shrunk until a point of the pattern is on its boundary."""
        rows = self.reference.size
        points = np.ascontiguousarray(pooled.columns[:, rows:].T)
        return float(self._heaviest(pooled, points).max() - 2 * len(points) * rows) / (
            len(points) * rows
        )

    def _heaviest(self, frame: Frame, placed: Array) -> Array:
        if self.exact or frame.rank <= 2:
            return _halfspace.heaviest(frame, placed, self.reference.size)
        whitening = self.whitening if frame is self.frame else _whitening(frame)
        basis = np.zeros((frame.rank, frame.rank))
        basis[:, : whitening.matrix.shape[1]] = whitening.matrix
        directions = unit_vectors(self.directions[:, : frame.rank])
        # Most rows lie towards the centre. The nudge gives the centre itself a direction.
        inward = np.tile(1e-9 * directions[-1], (len(placed), 1))
        inward[:, : whitening.matrix.shape[1]] -= whitening(placed)
        return _halfspace.heaviest_found(
            frame, placed, self.reference.size, unit_vectors(inward), basis, directions
        )


def _whitening(frame: Frame) -> Whitening:
    return Whitening(np.ascontiguousarray(frame.columns.T), Rounding(frame.unit, frame.floor))
