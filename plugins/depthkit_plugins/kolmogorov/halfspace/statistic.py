"""Tukey's halfspace depth, and Wolfowitz's distance for patterns."""

import math
import warnings
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.directions import DEFAULT_COUNT, make_directions
from depthkit.options import share_of

from ..._shared.builtin import check_sampling
from ..._shared.fill_values import FIRST_ORDER, refuse_fill_values
from ..._shared.fractions import OneMinusFraction, counted
from ..._shared.geometry import Frame, integers
from ..._shared.pointwise import OverTime
from ..._shared.remedies import WIDE_TABLES
from ..line import closeness
from . import planar
from .angular import AngularHalfspace
from .counts import MOST_UNITS, TukeyCounts, wolfowitz
from .lightest import central_seconds, sweep_seconds, usual_seconds
from .median import exact_median
from .of_distribution import HalfspaceOfMixture, HalfspaceOnLine
from .regions import MOST_ROWS_FOR_A_MEDIAN, MOST_ROWS_FOR_A_REGION, TukeyRegions
from .splits import SORTING_SECONDS, SUMMING_SECONDS, axis_count, wolfowitz_of_splits

_SECONDS_WORTH_A_PILOT, _USUAL_SPLITS = 3.0, 1000


class Halfspace(OneMinusFraction):
    """Tukey's depth: the least fraction of the reference in a closed halfspace with the point.

    T = sup |Pₙ(H) − F(H)| over closed halfspaces H.

    Parameters
    ----------
    exact : bool
        With False, search from each point. The result is never below the exact depth.
    directions : int
        The most directions that the search tries.

    Notes
    -----
    For a pattern that is Wolfowitz's distance. With ``exact=False`` it descends a smoothed count,
    and then searches exactly about its best direction. For `Angles` and `UnitVectors` it is the
    angular depth of single points, in which the halfspaces are hemispheres.

    - Invariance: affine.
    - Cost: m in the plane and in space, and about six times more for each column past three; a
      pattern costs n times a central point.
    - Blind to: all that is outside the rows' hull, where the depth is 0, and several modes.

    References
    ----------
    Tukey (1975), "Mathematics and the picturing of data", Proceedings of the International Congress
    of Mathematicians.

    Examples
    --------
    >>> dk.depth([0.2, 0.6], [[0.1, 0.3], [0.2, 0.6], [0.3, 0.9], [1, 0]], "halfspace")
    0.5
    """

    curve_options = None
    symmetric = True
    needs_guess = False
    takes_weights = True

    def __init__(
        self, reference: dk.Reference, exact: bool = True, directions: int = DEFAULT_COUNT
    ) -> None:
        self.reference, self._direction_option = reference, directions
        self.exact = check_sampling(exact, "directions", directions, DEFAULT_COUNT)
        self.remedy = f"exact=False takes less time. {WIDE_TABLES}" if exact else WIDE_TABLES
        self.directions = None if exact else make_directions(directions, reference)[0]
        self.counts = TukeyCounts(reference, reference.rows, self.directions, reference.copies)
        self.frame = self.counts.frame

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        check_sampling(options["exact"], "directions", options["directions"], DEFAULT_COUNT)
        if reference.kind.is_spherical:
            count = options["directions"]
            directions = None if options["exact"] else make_directions(count, reference)[0]
            return AngularHalfspace(reference, directions)
        if reference.law_on_line:
            return HalfspaceOnLine(reference.law_on_line)
        if reference.law and reference.law.mixture:
            return HalfspaceOfMixture(reference, reference.law.mixture)
        return super().prepare(reference, options)

    @classmethod
    def over_time(cls, reference: dk.Reference, options: dict[str, Any], reduce: str) -> Any:
        check_sampling(options["exact"], "directions", options["directions"], DEFAULT_COUNT)
        return OverTime(reference, _from_sides, reduce) if reference.grid.channels == 1 else None

    def score(self, patterns: Array) -> Computed:
        count, size, _ = patterns.shape
        rows, total = self.reference.size, self.counts.total
        if size == 1:
            return counted(self._tukey_counts(patterns[:, 0]), total)
        if self.reference.dimension == 1:
            tails = self.counts.tails(self.frame.place(patterns.reshape(-1, 1)))
            at_most, at_least = (tail.reshape(count, size) * 1.0 for tail in tails)
            return -closeness(at_most, at_least, float(total)) / (size * total)
        pools = (np.concatenate([self.reference.rows, pattern]) for pattern in patterns)
        frames = (Frame(self.reference, pool) for pool in pools)
        return np.array(
            [wolfowitz(frame, rows, self.directions, self.reference.copies) for frame in frames]
        )

    def leave_one_out(self, rows: Array) -> dk.Score:
        return counted(self._tukey_counts(self.reference.rows[rows]) - 1, self.reference.size - 1)

    def score_splits(self, splits: Array) -> Computed:
        reference, (count, size) = self.reference, splits.shape
        if self._turns_pay(count, size):
            return wolfowitz_of_splits(reference, self.frame.columns.T, splits)
        found = np.empty(count)
        for k, split in enumerate(splits):
            dk.checkpoint()
            rest = Halfspace(reference.without(split), self.exact, self._direction_option)
            found[k] = np.atleast_2d(rest.score(reference.rows[None, split]))[0, 0]
        return found

    def split_cost(self, size: int) -> dk.Cost:
        if not self._turns_pay(_USUAL_SPLITS, size):
            return dk.Cost(self.cost(size).seconds + 3e-4, 4 * size)
        cells = self.reference.size * axis_count(self.reference.size, self.frame.rank)
        return dk.Cost(cells * SUMMING_SECONDS, self.reference.size, cells * SORTING_SECONDS)

    def _turns_pay(self, count: int, size: int) -> bool:
        frame, rows = self.frame, self.reference.size
        is_plain = self.exact and not (self.counts.integral or frame.has_far_rows)
        if not (is_plain and 0 < frame.rank <= 3 and rows**2 < 2**31):
            return False
        seconds = rows * axis_count(rows, frame.rank) * (SORTING_SECONDS + count * SUMMING_SECONDS)
        return seconds < count * (self.cost(size).seconds + 3e-4)

    def cost(self, size: int) -> dk.Cost:
        rows = self.reference.size + size
        rank = min(self.frame.rank + size - 1, self.reference.dimension)
        if integral := self.counts.integral:
            distinct = len(self.counts.distinct[0]) if size == 1 else rows
            return dk.Cost(size * integers.sweep_seconds(distinct, integral.rank), 4 * size * rank)
        if rank == 1:
            return dk.Cost(1e-7 * size, 8 * size)
        if rank == 2:
            seconds = sweep_seconds(rows, rank)
        elif self.directions is not None:
            seconds = 1e-10 * len(self.directions) * rows * max(rank / 5, 1)
        elif size > 1:
            seconds = min(central_seconds(rows, rank), sweep_seconds(rows, rank))
        else:  # `plan` looks more closely if this is long.
            seconds = min(usual_seconds(rows, rank), 0.1)
        floats = 4 * size * self.reference.dimension
        return dk.Cost(size * seconds + (size > 1) * 3e-4, floats, setup=rows * 1e-8)

    def plan(self, points: Array) -> tuple[Array, dk.Cost] | None:
        if self.counts.integral:
            return None
        if planar.pays(self.frame, len(points)):
            return planar.plan(self.frame, self.frame.place(points))
        cost = self.cost(1)
        # A few central points may cost as much as all the rest.
        long = (len(points) + 60) * cost.seconds > _SECONDS_WORTH_A_PILOT
        if self.exact and self.frame.rank > 2 and long:
            return np.arange(len(points)), self.pilot_cost(points)
        return None

    def pilot_cost(self, points: Array) -> dk.Cost:
        if self.exact and self.frame.rank > 2 and not self.counts.integral:
            return self.cost(1)._replace(seconds=self.counts.mean_seconds(points))
        return self.cost(1)

    def levels(self) -> dk.Score | None:
        size = self.reference.size
        exact = self.exact and size <= MOST_ROWS_FOR_A_REGION.get(self.frame.rank, 0)
        exact = exact and not self.counts.integral  # Regions are found in doubles.
        last = size if self.reference.weights is None else 1
        return counted(np.arange(last + 1), last) if exact else None

    def region(self, level: int) -> Array:
        return TukeyRegions(self.reference).corners(level)

    def rough_region(self, level: int) -> Array:
        return TukeyRegions(self.reference).corners(level, rough=True)

    def region_within(self, score: float) -> Array:
        regions = TukeyRegions(self.reference)
        # Weights that were rounded to units must not miss a level that they just reach.
        slack = (regions.total > MOST_UNITS / 2) * (2 + 3 * math.isqrt(self.reference.size))
        return regions.corners(max(share_of(-score, regions.total) - slack, 1))

    def deepest(self, guess: Array) -> Array | None:
        if not self.exact:
            return None
        if self.frame.has_far_rows:
            refuse_fill_values(self.reference, FIRST_ORDER)
        few = self.reference.size <= MOST_ROWS_FOR_A_MEDIAN.get(self.frame.rank, 0)
        if few and not self.counts.integral:
            return exact_median(self.reference, guess)
        reason = "is lost to rounding between their far clusters" if few else "would take too long"
        warnings.warn(
            f"The exact Tukey median of {self.reference.size:,} rows in {self.frame.rank} "
            f"dimensions {reason}, so this is the deepest point that a search found. "
            "Pass exact=False to ask for a search.",
            stacklevel=6,
        )
        return None

    def _tukey_counts(self, points: Array) -> Array:
        if self.exact and self.frame.has_far_rows and not self.counts.integral:
            refuse_fill_values(self.reference, FIRST_ORDER)
        return self.counts(points)


def _from_sides(below: Array, above: Array, total: Array) -> Computed:
    return (total - np.maximum(below, above)) / total
