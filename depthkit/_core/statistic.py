"""The contract between the core and a statistic."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Literal

from .._runtime.chunks import Cost
from .._runtime.types import Array
from .reference import Reference

#: One number for each pattern, or the pair (numbers, keys). See `Statistic.score`.
type Score = Array | tuple[Array, Array]


class Statistic(ABC):
    """A goodness-of-fit statistic T that is prepared once and scores patterns in batches.

    Write `score`. The parameters of ``__init__`` after `reference` are the statistic's options.
    The rest has defaults, and an instance may set any attribute but `takes` from its options.

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> class MeanDistance(dk.Statistic):
    ...     def __init__(self, reference, power=2):
    ...         self.centre, self.power = reference.rows.mean(axis=0), power
    ...     def score(self, patterns):
    ...         return np.linalg.norm(patterns.mean(axis=1) - self.centre, axis=1) ** self.power
    >>> dk.depth([2, 3], [1, 2, 3], MeanDistance)
    array([1. , 0.5])
    """

    #: With "distances" the user may choose a `metric`. Rows may then be objects or precomputed
    #: distances, so look at them only through ``reference.metric``. With "curves" it gets them as
    #: they are, with NaN where they were not observed: see ``reference.grid``. With "any" it gets
    #: every kind of data as it is, and perhaps a metric. The others see curves as vectors. With
    #: "tables" it also gets NaN, and the codes of levels: see ``reference.kind.is_category``.
    takes: ClassVar[Literal["coordinates", "tables", "distances", "curves", "any"]] = "coordinates"
    #: True if it takes objects without a metric, as a plain function does.
    takes_objects: ClassVar[bool] = False
    #: Other defaults of its options for curves as vectors, or None if it degenerates there.
    curve_options: ClassVar[Mapping[str, Any] | None] = MappingProxyType({})
    #: False if it degenerates on unit vectors, which are all on their hull, or needs fixed axes.
    takes_directions: ClassVar[bool] = True
    #: True if it honours ``reference.weights``. A subclass must say so again, as it may not.
    takes_weights: ClassVar[bool] = False
    #: True if its `group_terms` take groupings of clusters, through ``reference.scheme``.
    takes_clusters: ClassVar[bool] = False
    #: The default size of the Monte Carlo sample that stands for a distribution.
    draws: ClassVar[int] = 10_000
    #: The least and the greatest number of points in a pattern.
    sizes: tuple[int, float] = (1, math.inf)
    #: False if directions or subsets were sampled.
    exact: bool = True
    #: True if it works from ``reference.law`` itself, rather than from draws.
    uses_law: bool = False
    #: True if preparing is so slow that p-values should leave out folds rather than rows. With
    #: None they do so past 30 rows, unless it has a `leave_one_out`.
    slow_fit: bool | None = None
    #: True if its keys do not drift with the number of rows, as a mean does not but a sum does.
    #: Otherwise ranks and p-values find that out by trial.
    size_free: bool = False
    #: True if T is minus the log of a point's p-value, by a scale that comes from the reference's
    #: rows. `combined` and the outlier detector then take it as it is.
    is_surprise: bool = False
    #: True if exchanging the pattern and the reference gives the same test, or nearly. Of two
    #: groups, only the smaller is then scored against the other.
    symmetric: bool = False
    #: False if `score` holds the GIL. It then runs in threads only if the user sets `n_jobs`.
    threaded: bool = True
    #: What to try instead, when a call is refused or its depths are nearly all equal.
    remedy: str = ""
    #: Options that it chose from the data, such as a bandwidth. They stay when rows are left out.
    settled: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, reference: Reference) -> None:
        self.reference = reference

    @abstractmethod
    def score(self, patterns: Array) -> Score:
        """Return T, less its `constant`, for each pattern of a read-only (k, n, d) array.

        A point is a pattern with n = 1. Several threads may call this at once.

        Return a pair to add keys, which rise with T and stand for it in ranks and p-values:
        logarithms where T underflows, or raw counts where T divides a count by the sample size.
        """

    def constant(self, size: int, without: Array | None = None) -> float | Array:
        """Return the part of T that all patterns of a size share. Only some η ask for it.

        If it depends on the sample and `without` is given, return one value for each of those
        row numbers: the constant of the sample that lacks that row.
        """
        return 0.0

    def bounds(self, size: int) -> tuple[float, float] | None:
        """Return the range of T, or None if it is unknown."""
        return None

    def default_eta(self, size: int) -> str:
        """Return the name of the η to use when the user gives none."""
        bounds = self.bounds(size)
        return "negative" if bounds and bounds[0] < 0 else "reciprocal"

    def cost(self, size: int) -> Cost | None:
        """Estimate the work for one pattern. With None the driver times a first chunk."""
        return None

    def split_cost(self, size: int) -> Cost | None:
        """The same for one split in `score_splits` or `depths_among`, if it has either."""
        return None

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        """Return whether a shift of all the data leaves T as it is, under these options.

        Columns that are far from 0, such as timestamps, then arrive centred, with exact ties.
        """
        return False

    @classmethod
    def over_time(
        cls, reference: Reference, options: dict[str, Any], reduce: str
    ) -> Statistic | None:
        """Return a quicker `integrated` form of this statistic for these curves, if it has one."""
        return None

    @classmethod
    def prepare(cls, reference: Reference, options: dict[str, Any]) -> Statistic:
        """Build the statistic from all its options. Override it to hand over to another class."""
        return cls(reference, **options)


class Lift(ABC):
    """A statistic that is made from another, such as the result of `projected`."""

    __name__: str

    def __repr__(self) -> str:
        return self.__name__

    @property
    def inner(self) -> list[Any]:
        """The statistics that it is made of, if they get its reference."""
        return []

    @abstractmethod
    def bind(
        self, name: str, given: Mapping[str, Any], others: Collection[str]
    ) -> tuple[type[Statistic], dict[str, Any]]:
        """Check the user's options, and return a class with all of its own.

        `others` are more names to suggest for an option that is unknown.
        """

    @abstractmethod
    def options_of(self, names: Iterable[str]) -> list[str]:
        """Return those of some options that it takes."""
