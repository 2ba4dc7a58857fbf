"""Optional methods of a `Statistic`. Each replaces a generic path by a quicker or a better one."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from ._runtime.chunks import Cost
from ._runtime.types import Array
from .groups import Groupings
from .laws import Fits

if TYPE_CHECKING:
    from ._core.statistic import Score


@runtime_checkable
class QuickLeaveOneOut(Protocol):
    """It need not be prepared again for each row that is left out."""

    def leave_one_out(self, rows: Array) -> Score:
        """Score the reference rows with these numbers, each against all the others."""


@runtime_checkable
class SameDirections(Protocol):
    """It draws directions, and so may keep those of all the rows when it leaves one out."""

    def leave_out_with_same_directions(self, rows: Array) -> Array:
        """Return T for each of these rows among the others, or NaN to have it prepared again."""


@runtime_checkable
class QuickOwnRows(Protocol):
    """It saves work when the points are all the reference's own rows."""

    def score_own_rows(self) -> Score:
        """Score every reference row. Spread the work with ``reference.map``."""


@runtime_checkable
class QuickTogether(Protocol):
    """It scores points that are near one another faster together than one by one."""

    def plan(self, points: Array) -> tuple[Array, Cost] | None:
        """Return an order that keeps near points together, and the cost of each point then.

        Return None if so few points gain nothing. The cost may come from a pilot on the points.
        """


@runtime_checkable
class PilotCost(Protocol):
    """Some points take far longer than its usual `cost`, and a short trial shows which."""

    def pilot_cost(self, points: Array) -> Cost:
        """Return the mean cost of these (q, d) points."""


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
class QuickSubsets(Protocol):
    """A depth of points that need not be prepared again for each group of a permutation test."""

    def depths_among(self, marks: Array) -> Array:
        """Return the (P, N) depths of all the rows, among each set of marked rows.

        It may keep what it chose from all the rows, such as directions. The test stays exact.
        """


class Term(NamedTuple):
    """One of the statistics that a test combines."""

    #: The entry of the result's `parts` that it counts towards, if any.
    part: str | None
    #: T for each grouping or sample.
    values: Array
    #: Its weight among the terms.
    weight: float = 1.0
    #: False if it only serves `parts`.
    decides: bool = True
    #: What to add to the values to get T itself.
    constant: float = 0.0


@runtime_checkable
class GroupTerms(Protocol):
    """In a test of groups it is several terms, combined by their ranks among the resamples."""

    def group_terms(self, groups: Array | None) -> Callable[[Groupings], list[Term]]:
        """Return what gives the terms for a block of groupings of the reference's rows.

        Only terms that do not decide may look at the actual `groups`. With None, none are wanted.
        """


class RowTerm(NamedTuple):
    """A term of a test that compares the groups' means of some features."""

    part: str
    #: (m, F) values for the reference's rows.
    features: Array
    weight: float = 1.0
    #: Whether the largest of their squared differences counts, rather than the sum.
    largest: bool = False


@runtime_checkable
class RowTerms(Protocol):
    """Its test compares means of features, so `change_points` can try every split at once."""

    def row_terms(self, groups: Array | None) -> list[RowTerm]:
        """Return the terms. Given `groups`, they serve only to name the part that differs."""


@runtime_checkable
class FitTerms(Protocol):
    """The same in a test of fit."""

    def fit_terms(self, size: int, fitted: Collection[str]) -> Callable[[Fits], list[Term]]:
        """Return what gives the terms for samples of a size. The reference is a distribution.

        `fitted` says which of "location" and "spread" were fitted, and so show no misfit.
        """


@runtime_checkable
class Contributions(Protocol):
    """It has named parts, and can say which of them make a point's T large."""

    def contributions(self, points: Array) -> dict[str, Array]:
        """Return each part's fraction for each of (q, d) points. A point's sum to 1."""


@runtime_checkable
class OwnKeys(Protocol):
    """It knows about what each of its rows would get among the others, without any folds.

    The detector ranks and flags its training rows by that. P-values still leave rows out.
    """

    def own_keys(self) -> Array:
        """Return the key of each reference row."""


class Expectation(NamedTuple):
    """What the rest of its row says of each cell: (q, d) arrays, with NaN for a missing cell."""

    expected: Array
    #: The ends of its usual range, or NaN for a category.
    low: Array
    high: Array
    #: A cell that is clearly wrong has no say in that of the others.
    surprise: Array


@runtime_checkable
class Expectations(Protocol):
    """It predicts each cell from the rest of its row, for the detector's report."""

    def expectation(self, points: Array) -> Expectation:
        """Return that for (q, d) points."""


@runtime_checkable
class MagnitudeAndShape(Protocol):
    """It places curves in the plot of Dai and Genton."""

    def magnitudes_and_shapes(self, points: Array) -> Array:
        """Return the (channels, q, 2) mean and variance over time of standardised curves."""


@runtime_checkable
class Bands(Protocol):
    """The curves that score no worse than some key lie between two edges: `region` is a band."""

    def edges(self, keys: Array) -> Array:
        """Return the (k, 2, d) lower and upper edges for each key."""


@runtime_checkable
class Tunable(Protocol):
    """It knows which values of its options `tune` should try."""

    def search_space(self) -> dict[str, Sequence[Any]]:
        """Return the candidates for each option, or nothing if these options leave none."""


@runtime_checkable
class QuickCandidates(Protocol):
    """It shares work between the values of the one option that `candidate_option` names, if any."""

    candidate_option: str

    def score_candidates(self, values: Sequence[Any], points: Array, rows: Array | None) -> Score:
        """Return T less its constant for each value and point, (C, q), or a pair to add keys.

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

    def levels(self) -> Score | None:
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
