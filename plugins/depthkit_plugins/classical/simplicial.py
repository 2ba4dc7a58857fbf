"""Liu's simplicial depth."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, options
from depthkit.laws import Law

from ..geometry import Frame
from ..shares import WIDE_TABLES, OneMinusShare, counted
from . import _simplices, _simplicial
from .binomials import Binomials

DEFAULT_SIMPLICES = 100_000
_MOST_VERTICES = 2**25
_HOPELESS = 1e250


class Simplicial(OneMinusShare):
    """The share of the closed simplices on d + 1 rows that hold the point, flat ones included.

    Parameters
    ----------
    exact : bool
        With False, count among simplices that are drawn once.
    simplices : int
        How many to draw.

    Examples
    --------
    >>> dk.depth([3], [1, 2, 3, 4, 5], "simplicial")
    array([0.8])
    """

    sizes = (1, 1)

    def __init__(
        self, reference: dk.Reference, exact: bool = True, simplices: int = DEFAULT_SIMPLICES
    ) -> None:
        self.reference, self.corners = reference, reference.dimension + 1
        self.exact = options.flag("exact", exact)
        self._need_rows(reference.size)
        self.remedy = (
            f"exact=False samples simplices instead. {WIDE_TABLES}" if exact else WIDE_TABLES
        )
        self.frame = Frame(reference)
        if not exact:
            count = options.count("simplices", simplices, most=_MOST_VERTICES // self.corners)
            self.drawn = _draw(reference.size, self.corners, count, reference.rng("simplices"))
            return
        if simplices != DEFAULT_SIMPLICES:
            raise ValueError("simplices has no effect on the exact depth. Add exact=False.")
        self.total = math.comb(reference.size, self.corners)
        if self.total > _HOPELESS:
            raise ValueError(f"The rows make too many simplices to count. {self.remedy}")
        self.binomials = Binomials(reference.size, self.corners, self.frame.rank)
        if self.frame.rank == 1:
            self.ordered = np.sort(self.frame.columns[0])

    @classmethod
    def closed_form(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic | None:
        return SimplicialOnLine(reference.law) if reference.law and reference.law.on_line else None

    def score(self, patterns: Array) -> dk.Score:
        total = float(self.total) if self.exact else len(self.drawn)
        return counted(self._counts(patterns[:, 0]), total)

    def leave_one_out(self, rows: Array) -> dk.Score:
        """Every simplex that has the row as a vertex holds it."""
        others, points = self.reference.size - 1, self.reference.rows[rows]
        self._need_rows(others)
        if self.exact:
            counts = self._counts(points, less=math.comb(others, self.corners - 1))
            return counted(counts, float(math.comb(others, self.corners)))
        own = np.bincount(self.drawn.ravel(), minlength=others + 1)[rows]
        return counted(self._counts(points) - own, np.maximum(len(self.drawn) - own, 1))

    def cost(self, size: int) -> dk.Cost:
        floats = 8 * self.reference.dimension
        if not self.exact:
            return dk.Cost(self._seconds_to_test(len(self.drawn)), floats)
        seconds = min(self._seconds_to_sweep(), self._seconds_to_test(self.total))
        return dk.Cost(seconds, floats, setup=self.reference.size * 1e-8)

    def _seconds_to_test(self, simplices: int) -> float:
        sieving = self.reference.size * self.frame.rank * 1e-8
        return sieving + simplices * (5 + self.corners * self.frame.rank**2 / 4) * 1e-9

    def _seconds_to_sweep(self) -> float:
        rows, rank = self.reference.size, self.frame.rank
        if rank == 1:
            return 1e-7
        return math.prod(max(1, (rows - j) / 4) for j in range(rank - 2)) * (rows + 20) * 5e-9

    def _counts(self, points: Array, less: int = 0) -> Array:
        inside = self.frame.holds(points)
        placed = self.frame.place(points[inside])
        counts = np.zeros(len(points))
        if not self.exact:
            counts[inside] = self._test(placed, [self.drawn])
        elif self._seconds_to_test(self.total) < self._seconds_to_sweep():
            subsets = _simplices.subsets(self.reference.size, self.corners, 2**16)
            counts[inside] = self._test(placed, subsets) - less
        else:
            counts[inside] = self.binomials.rest(*self._missing(placed), less)
        return counts

    def _test(self, placed: Array, blocks: Iterable[Array]) -> Array:
        return np.asarray(
            sum(_simplices.count_holding(self.frame, placed, block) for block in blocks)
        )

    def _missing(self, placed: Array) -> tuple[Array, Array]:
        wrapped, rough = self.binomials.wrapped, self.binomials.rough
        if self.frame.rank > 1:
            return _simplicial.count_missing(self.frame, placed, wrapped, rough)
        sides = np.array(self.frame.sides(placed, self.ordered))
        return wrapped[0, sides].sum(axis=0), (wrapped if rough is None else rough)[0, sides].sum(
            axis=0
        )

    def _need_rows(self, rows: int) -> None:
        if rows < self.corners:
            raise ValueError(
                f"A simplex in {self.corners - 1} dimensions needs {self.corners} reference rows, "
                f"but there are only {rows} to choose from. {WIDE_TABLES}"
            )


def _draw(size: int, corners: int, count: int, rng: np.random.Generator) -> Array:
    """Draw subsets of distinct row numbers by Floyd's method, all at once."""
    chosen = np.empty((corners, count), dtype=np.intp)
    for corner, top in enumerate(range(size - corners, size)):
        pick = rng.integers(top + 1, size=count)
        chosen[corner] = np.where((chosen[:corner] == pick).any(axis=0), top, pick)
    return np.ascontiguousarray(chosen.T)


class SimplicialOnLine(OneMinusShare):
    """The chance that the point is between two draws, or is one of them."""

    sizes = (1, 1)

    def __init__(self, law: Law) -> None:
        self.law = law

    def score(self, patterns: Array) -> Array:
        values = patterns[:, 0, 0]
        mass = self.law.mass(values)
        return -(2 * self.law.below(values) * self.law.above(values) + mass * (2 - mass))
