"""Optional methods of a `Statistic`. Each replaces a generic path by a quicker or an exact one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from ._runtime.chunks import Cost
from ._runtime.types import Array
from .groups import Groupings

if TYPE_CHECKING:
    from ._core.statistic import Score


@runtime_checkable
class QuickLeaveOneOut(Protocol):
    """It need not be prepared again for each row that is left out."""

    def leave_one_out(self, rows: Array) -> "Score":
        """Score the reference rows with these numbers, each against all the others."""


@runtime_checkable
class QuickOwnRows(Protocol):
    """It saves work when the points are all the reference's own rows."""

    def score_own_rows(self) -> "Score":
        """Score every reference row. Spread the work with ``reference.map``."""


@runtime_checkable
class QuickTogether(Protocol):
    """It scores points that are near one another faster together than one by one."""

    def plan(self, points: Array) -> tuple[Array, Cost] | None:
        """Return an order that keeps near points together, and the cost of each point then.

        Return None if so few points gain nothing. The cost may come from a pilot on the points.
        """


@runtime_checkable
class QuickSplits(Protocol):
    """It need not be prepared again for each split of a permutation test."""

    def score_splits(self, splits: Array) -> Array:
        """Score each (k, n) choice of reference rows against the rest: T, up to one constant."""


@runtime_checkable
class QuickGroups(Protocol):
    """It has a form of its own for several groups, which replaces each group against the rest."""

    def score_groups(self, groupings: Groupings) -> Array:
        """Return T for each grouping of the reference's rows.

        All the groupings come at once. Spread the work with ``reference.map``.
        """


@runtime_checkable
class Tunable(Protocol):
    """It knows which values of its options `tune` should try."""

    def search_space(self) -> dict[str, Sequence[Any]]:
        """Return the candidates for each option, or nothing if these options leave none."""


@runtime_checkable
class QuickCandidates(Protocol):
    """It shares work between the values of the one option that `candidate_option` names, if any."""

    candidate_option: str

    def score_candidates(self, values: Sequence[Any], points: Array, rows: Array | None) -> Array:
        """Return T less its constant for each value and point, (C, q).

        If `rows` is given, the points are those reference rows, and each is left out.
        """


@runtime_checkable
class KnownDeepest(Protocol):
    """It can give its deepest location exactly."""

    def deepest(self, guess: Array) -> Array | None:
        """Return that location, or None if it cannot. `guess` is the deepest reference row.

        A class with ``needs_guess = False`` gets the columns' medians, and no row is scored. If
        it then cannot, the search takes its option ``exact=False``.
        """


@runtime_checkable
class ConvexRegions(Protocol):
    """It has a few levels, and the region at each is a polytope."""

    def levels(self) -> "Score | None":
        """Return each possible score, from the worst fit up, or None if it cannot do regions."""

    def region(self, level: int) -> Array:
        """Return points whose convex hull is the region at that place in `levels`."""


@runtime_checkable
class RoughRegions(Protocol):
    """It has quicker regions for a scale curve, with volumes that are right to about 1%."""

    def rough_region(self, level: int) -> Array:
        """Return what `ConvexRegions.region` does, but roughly."""


@runtime_checkable
class WeightedRegions(Protocol):
    """With weights its `levels` are too many to list, so it gives just the worst and the best."""

    def region_within(self, score: float) -> Array:
        """Return points whose convex hull is the set that scores no worse than this."""
