"""Liu's simplicial depth."""

import math
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.laws import Law

from .._shared.builtin import check_sampling
from .._shared.fill_values import FIRST_ORDER, refuse_fill_values
from .._shared.fractions import OneMinusFraction, counted
from .._shared.geometry import Frame, integers
from .._shared.pointwise import OverTime
from .._shared.remedies import WIDE_TABLES
from . import _simplices, _simplicial
from .binomials import Binomials

DEFAULT_SIMPLICES = 100_000
_MOST_VERTICES = 2**25
_HOPELESS = 1e250


class SimplexCounts(OneMinusFraction):
    """The base of depths that count among all simplices on the rows, or among drawn ones."""

    sizes = (1, 1)
    curve_options = None
    takes_directions = False

    def __init__(self, reference: dk.Reference, exact: bool, simplices: int) -> None:
        self.reference, self.corners = reference, reference.dimension + 1
        self.exact = check_sampling(exact, "simplices", simplices, DEFAULT_SIMPLICES)
        self._need_rows(reference.size)
        self.remedy = f"exact=False takes less time. {WIDE_TABLES}" if exact else WIDE_TABLES
        self.frame = Frame(reference)
        # Any false tie changes which simplices hold a point.
        self.integral = self.frame.integral(tolerated=0) if exact else None
        if exact and self.frame.has_far_rows and not self.integral:
            refuse_fill_values(reference, FIRST_ORDER)
        if not exact:
            self.total = options.count("simplices", simplices, most=_MOST_VERTICES // self.corners)
            self.drawn = draw_subsets(
                reference.rng("simplices"), reference.size, self.total, self.corners
            )
        else:
            self.total = math.comb(reference.size, self.corners)
        if self.total > _HOPELESS:
            raise ValueError(f"The rows make too many simplices to count. {self.remedy}")

    def simplices(self) -> Iterable[Array]:
        """Return the simplices, as blocks of row numbers."""
        return (
            _simplices.subsets(self.reference.size, self.corners, 2**16)
            if self.exact
            else [self.drawn]
        )

    def test(self, points: Array, blocks: Iterable[Array]) -> Array:
        """Count the simplices that hold each point, one by one."""
        counts = np.zeros(len(points))
        for block in blocks:
            if self.integral:
                counts += self.integral.count(points, partial(_holding_in_integers, block))
            else:
                holding = partial(_simplices.count_holding, self.frame, simplices=block)
                counts += self.frame.count(points, holding)
        return counts

    def seconds_to_test(self, simplices: int) -> float:
        """Estimate the time that `test` takes for one point."""
        if self.integral:
            return simplices * integers.sweep_seconds(self.corners, self.integral.rank)
        sieving = self.reference.size * self.frame.rank * 1e-8
        return sieving + simplices * (5 + self.corners * self.frame.rank**2 / 4) * 1e-9

    def total_without(self, rows: Array) -> Array:
        """Count the simplices that do not have each of these rows as a vertex."""
        others = self.reference.size - 1
        self._need_rows(others)
        if self.exact:
            return np.full(len(rows), float(math.comb(others, self.corners)))
        return self.total - np.bincount(self.drawn.ravel(), minlength=others + 1)[rows]

    def _need_rows(self, rows: int) -> None:
        if rows < self.corners:
            raise ValueError(
                f"A simplex in {self.corners - 1} dimensions needs {self.corners} reference rows, "
                f"but there are only {rows} to choose from. {WIDE_TABLES}"
            )


class Simplicial(SimplexCounts):
    """Liu's depth: the fraction of the closed simplices on d + 1 rows that hold the point.

    Flat ones are included.

    Parameters
    ----------
    exact : bool
        With False, count among simplices that are drawn once.
    simplices : int
        How many to draw.

    Notes
    -----
    - Invariance: affine.
    - Cost: m^(d−1).
    - Blind to: all that is outside the rows' hull, where the depth is 0.

    References
    ----------
    Liu (1990), "On a notion of data depth based on random simplices", Annals of Statistics 18.

    Examples
    --------
    >>> dk.depth([3], [1, 2, 3, 4, 5], "simplicial")
    array([0.8])
    """

    def __init__(
        self, reference: dk.Reference, exact: bool = True, simplices: int = DEFAULT_SIMPLICES
    ) -> None:
        super().__init__(reference, exact, simplices)
        self.sweeps = exact and self._seconds_to_sweep() < self.seconds_to_test(self.total)
        if self.frame.rank == 1:
            self.ordered = np.sort(self.frame.columns[0])

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        if reference.law_on_line:
            check_sampling(options["exact"], "simplices", options["simplices"], DEFAULT_SIMPLICES)
            return SimplicialOnLine(reference.law_on_line)
        return super().prepare(reference, options)

    @classmethod
    def over_time(cls, reference: dk.Reference, options: dict[str, Any], reduce: str) -> Any:
        exact = check_sampling(
            options["exact"], "simplices", options["simplices"], DEFAULT_SIMPLICES
        )
        quick = exact and reference.grid.channels == 1 and reference.size > 2
        return OverTime(reference, _from_sides, reduce) if quick else None

    def score(self, patterns: Array) -> dk.Score:
        points = patterns[:, 0]
        counts = self.sweep(points) if self.sweeps else self.test(points, self.simplices())
        return counted(counts, float(self.total))

    def leave_one_out(self, rows: Array) -> dk.Score:
        """Every simplex that has the row as a vertex holds it."""
        points, totals = self.reference.rows[rows], self.total_without(rows)
        if self.sweeps:
            own = math.comb(self.reference.size - 1, self.corners - 1)
            return counted(self.sweep(points, less=own), totals)
        return counted(
            self.test(points, self.simplices()) - (self.total - totals), np.maximum(totals, 1)
        )

    def cost(self, size: int) -> dk.Cost:
        seconds = self._seconds_to_sweep() if self.sweeps else self.seconds_to_test(self.total)
        return dk.Cost(seconds, 8 * self.corners, setup=self.reference.size * 1e-8)

    def sweep(self, points: Array, less: int = 0) -> Array:
        """Count the simplices that hold each point, less some, from those that miss it."""
        if self.integral:
            return self.integral.count(
                points,
                lambda vectors: self.total - less - integers.count_missing(vectors, self.corners),
            )
        return self.frame.count(
            points, lambda placed: self.binomials.rest(*self._missing(placed), less)
        )

    @cached_property
    def binomials(self) -> Binomials:
        return Binomials(self.reference.size, self.corners, self.frame.rank)

    def _missing(self, placed: Array) -> tuple[Array, Array]:
        wrapped, rough = self.binomials.wrapped, self.binomials.rough
        if self.frame.rank > 1:
            return _simplicial.count_missing(self.frame, placed, wrapped, rough)
        sides = np.array(self.frame.sides(placed, self.ordered))
        return wrapped[0, sides].sum(0), (wrapped if rough is None else rough)[0, sides].sum(0)

    def _seconds_to_sweep(self) -> float:
        rows, rank = self.reference.size, self.frame.rank
        if self.integral:
            return integers.sweep_seconds(rows, self.integral.rank)
        if rank == 1:
            return 1e-7
        # Each row takes longer as the sweep's arrays outgrow the caches.
        one_sweep = (rows + 20) * 5e-9 * (1 + min(1.2 * (rows / 1e6) ** 0.7, 3))
        return math.prod(max(1, (rows - j) / 4) for j in range(rank - 2)) * one_sweep


def _holding_in_integers(simplices: Array, vectors: Array) -> int:
    return sum(1 - integers.count_missing(vectors[rows], len(rows)) for rows in simplices)


def _from_sides(below: Array, above: Array, total: Array) -> Computed:
    """A pair misses a value if both are below it, or both above."""
    pairs = total * (total - 1)
    return (pairs - below * (below - 1) - above * (above - 1)) / pairs


def draw_subsets(rng: np.random.Generator, size: int, count: int, corners: int) -> Array:
    """Draw sets of distinct row numbers by Floyd's method, all at once."""
    chosen = np.empty((corners, count), dtype=np.intp)
    for corner, top in enumerate(range(size - corners, size)):
        pick = rng.integers(top + 1, size=count)
        chosen[corner] = np.where((chosen[:corner] == pick).any(axis=0), top, pick)
    return np.ascontiguousarray(chosen.T)


class SimplicialOnLine(OneMinusFraction):
    """The chance that the point is between two draws, or is one of them."""

    sizes = (1, 1)
    uses_law = True

    def __init__(self, law: Law) -> None:
        self.law = law

    def score(self, patterns: Array) -> Computed:
        values = patterns[:, 0, 0]
        mass = self.law.mass(values)
        return -(2 * self.law.below(values) * self.law.above(values) + mass * (2 - mass))
