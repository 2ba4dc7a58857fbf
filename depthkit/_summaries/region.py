"""The set where the depth is at least some level, or that has some coverage."""

import math
from typing import Any

import numpy as np

from .. import options as check
from .._core.depth import Depth, shaped
from .._core.reference import Reference
from .._core.registry import StatisticLike
from .._core.scores import Scores
from .._core.statistic import Score
from .._core.storage import stored_in
from .._input.curves import Curves
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, warn
from ..polytope import Polytope
from ..protocols import ConvexRegions, WeightedRegions
from ..rounding import Rounding, robust_scale, thinned
from ..search import least_root
from .band import band_of
from .coverage import Coverage
from .level_set import Shape, trace
from .median import deepest

_STORED = ("coverage", "confidence", "_tie_breaker", "_held_out")


@stored_in("depthkit")
class Region:
    """The set where the depth is at least `level`. See `region`.

    Attributes
    ----------
    depth : Depth
    level : float
    coverage, confidence : float or None
        What was asked for, if not a level.
    exact : bool
        Whether it is an exact polytope. If not, `vertices` and `volume` come from a grid.

    Examples
    --------
    >>> import depthkit as dk
    >>> model = dk.Depth([1, 2, 3, 4, 5])
    >>> [dk.Region(model, level).volume for level in (0.2, 0.4)]
    [4.0, 2.0]
    """

    coverage: float | None = None
    confidence: float | None = None
    #: If many points tie at the level, as outside a hull, the region that decides among those.
    _tie_breaker: "Region | None" = None
    #: The rows of the sample that the depth was not fitted to.
    _held_out: Array | None = None

    def __init__(self, depth: Depth, level: float) -> None:
        self.depth, self.level = depth, check.number("level", level)
        self._convex = depth.scorer.fast_path(ConvexRegions)
        if depth.reference.weights is not None and not depth.scorer.fast_path(WeightedRegions):
            self._convex = None
        self._levels: Any = self._convex.levels() if self._convex else None
        self._reached = None if self._levels is None else self._levels_reached(self._levels)
        self._known: Shape | None = None

    @property
    def exact(self) -> bool:
        return self._reached is not None and self._tie_breaker is None

    def contains(self, points: Any) -> Any:
        """Return whether the depth of each point reaches the level."""
        depths = self.depth(points)
        if self._tie_breaker is None:
            return self._reaches(depths)
        return (depths > self.level) | self._tie_breaker.contains(points)

    @property
    def empty(self) -> bool:
        """Whether no point is in it."""
        return not self._holds_a_central_row() and not self._holds_a_deepest_point()

    @property
    def lower(self) -> Any:
        """The least value of each column within it: for one column, the end of an interval."""
        return self._bound(-1)

    @property
    def upper(self) -> Any:
        """The greatest value of each column within it."""
        return self._bound(1)

    @property
    def description(self) -> str:
        """What defines it, in words."""
        if self.coverage:
            return f"region of {Coverage(self.coverage, self.confidence)}"
        known_empty = self._known is not None and not (self._known.parts or self._known.volume)
        return (
            f"{'empty ' * known_empty}region where {self.depth.scorer.name} depth ≥ {self.level:g}"
        )

    @property
    def vertices(self) -> Array:
        """The (V, d) corners, or boundary points if not exact; anticlockwise in the plane."""
        return np.concatenate([np.empty((0, self.depth.reference.dimension)), *self.parts])

    @property
    def parts(self) -> list[Array]:
        """The vertices of each connected part. Above three dimensions they are not told apart."""
        return self._shape().parts

    @property
    def volume(self) -> float:
        """The length, area or volume: 0 if it is flat or empty, and infinite if it is unbounded."""
        return self._shape().volume

    def __reduce__(self) -> tuple[Any, ...]:
        state = {key: vars(self)[key] for key in _STORED if key in vars(self)}
        return Region, (self.depth, self.level), state or None

    def __repr__(self) -> str:
        return f"<{self.description[0].upper()}{self.description[1:]}>"

    def _bound(self, sign: int) -> Any:
        if self.volume == math.inf:
            ends = np.full(self.depth.reference.dimension, math.inf)
        elif not self.parts:
            raise ValueError("The region is empty, and so has no bounds.")
        else:
            ends = (sign * self.vertices).max(axis=0)
        if len(ends) == 1 and self.depth.columns is None:
            return float(sign * ends[0])
        return shaped(sign * ends, None if self.depth.labels is None else self.depth.columns)

    def _holds_a_central_row(self) -> bool:
        """A quick look, which settles nearly every region that is not empty."""
        reference = self.depth.reference
        rows = thinned(reference.rows)
        if reference.has_coordinates:
            centre, scale = robust_scale(rows, reference.rounding)
            rows = rows[np.abs((rows - centre) / scale).sum(axis=1).argsort()]
        tried = (
            self.depth.eta(self.depth.scorer.score(r[:, None])) for r in (rows[:1], rows[1:30])
        )
        return any(self._reaches(depths).any() for depths in tried)

    def _holds_a_deepest_point(self) -> bool:
        model = self.depth
        if self.exact:
            return bool(self._shape().parts)
        points = thinned(model.reference.rows)
        if model.reference.has_coordinates:
            points = deepest(model.scorer.inexact())[None]
        return bool(self._reaches(model.eta(model.scorer.score(points[:, None]))).any())

    def _reaches(self, depths: Any) -> Any:
        # A level typed as 0.3 or worked out as 3 × 0.1 means the same count.
        return depths >= self.level - 4e-16 * abs(self.level)

    @one_job
    def _shape(self) -> Shape:
        self.depth.reference.need_coordinates("The shape of a region")
        if self._known is None:
            self._known = self._polytope() if self.exact else self._traced()
        return self._known

    def _rough_volume(self) -> float:
        """The volume to within about 1%, for far fewer depths."""
        self.depth.reference.need_coordinates("The shape of a region")
        return self.volume if self.exact else self._traced(volume_only=True).volume

    def _traced(self, volume_only: bool = False) -> Shape:
        scorer, region = self.depth.scorer, self
        if self._convex and scorer.exact and self._levels is None:
            warn(
                f"Statistic {scorer.name!r} has exact regions only for fewer rows or columns, so "
                "this shape comes from a search. `contains` is still exact."
            )
            region = Region(self.depth._inexact(), self.level)
            region._tie_breaker = self._tie_breaker
        return trace(region.depth, region.contains, volume_only)

    def _levels_reached(self, levels: Score) -> Array | None:
        """Which of the statistic's levels are in the region, or None if η splits one of them."""
        rows = self.depth.reference.rows
        parts = np.atleast_2d(np.array(levels))[[0, -1]]
        # Ranks and p-values order the points of the lowest level by how far out they are.
        far = self._scores_reach(parts, np.full(rows.shape[1], 1e290))
        near = np.median(rows, axis=0) + 1e-6 * np.ptp(rows, axis=0)
        return far if far[0] or not self._scores_reach(parts, near)[0] else None

    def _scores_reach(self, parts: Array, point: Array) -> Computed:
        """Whether a point would be in the region if it had each of these (2, k) scores."""
        statistic = self.depth.scorer.statistic
        stand_ins = np.broadcast_to(point, (parts.shape[1], 1, len(point)))
        scores = Scores(stand_ins, lambda: parts, lambda: statistic.constant(1))
        return self._reaches(self.depth.eta(scores))

    def _worst_score(self, levels: Score) -> float:
        """The worst score that reaches the level, between the ends of the statistic's range."""
        (worst, best), point = np.atleast_2d(np.array(levels))[0], self.depth.reference.rows[0]
        gain = least_root(
            lambda gains: self._scores_reach(np.array([worst - gains] * 2), point),
            np.array([worst - best]),
        )
        return float(worst - gain[0])

    def _polytope(self) -> Shape:
        scorer, reached = self.depth.scorer, self._reached
        assert self._convex is not None
        assert reached is not None
        if reached[0]:
            return Shape([], math.inf)
        corners: Any = ()
        if reached.any() and scorer.reference.weights is None:
            corners = self._convex.region(int(reached.argmax()))
        elif reached.any() and (weighted := scorer.fast_path(WeightedRegions)):
            corners = weighted.region_within(self._worst_score(self._levels))
        if not len(corners):
            return Shape([], 0.0)
        polytope = Polytope(np.array(corners), Rounding.of(scorer.placed(scorer.reference.rows)))
        return Shape([polytope.vertices + scorer.origin], polytope.volume)


@one_job
def region(
    X: Any,
    level: float | None = None,
    statistic: StatisticLike | None = None,
    *,
    coverage: float | None = None,
    confidence: float | None = None,
    **options: Any,
) -> Any:
    """Return the set that holds a fraction of new points, or where the depth reaches a level.

    For halfspace depth in up to five dimensions it is an exact Tukey region. For other depths it
    is the level set, which may have several parts.

    Parameters
    ----------
    X : array or frame, (m, d), `Curves`, or a distribution
    level : float, optional
        A depth, not a fraction of the rows.
    statistic, **options
        As for `Depth`, with `sample_weight` for a level. With `coverage` the default statistic is
        "spatial", and for curves the result is then a `Band`.
    coverage : float, optional
        Instead of `level`: the fraction of new points that it holds, on average over samples.
    confidence : float, optional
        Makes it a tolerance region, which holds at least that fraction with this probability.

    Returns
    -------
    Region or Band
        With ``.contains(points)``, ``.lower`` and ``.upper``. A `Region` also has ``.vertices``,
        ``.parts`` and ``.volume``.

    References
    ----------
    Wilks (1941), "Determination of sample sizes for setting tolerance limits", Ann. Math. Stat. 12.

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.region(np.arange(199), coverage=0.9).contains([5, 15, 185, 195])
    array([False,  True,  True, False])
    >>> hull = dk.region([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], 0.2)
    >>> hull.volume, hull.contains([[2, 1], [3, 1]])
    (4.0, array([ True, False]))
    """
    if (level is None) == (coverage is None) or (coverage is None and confidence is not None):
        raise TypeError(
            "Give either a level of depth, or coverage=, a fraction of new points, which may come "
            "with confidence=."
        )
    if level is not None:
        return _at_level(Depth(X, statistic, **options), level)
    wanted = Coverage.of(coverage, confidence)
    if options.get("sample_weight") is not None:
        raise ValueError("coverage counts rows, so it cannot honour sample_weight. Give a level.")
    if statistic is None and isinstance(X, Curves):
        for name in set(options) - {"rng", "n_jobs", "progress", "sample_weight"}:
            raise TypeError(f"A band has no option {name!r}.")
        return band_of(X, wanted, Reference(X, **options))
    if confidence is None:
        model = with_pvalues(X, statistic, 1 - wanted.fraction, options)
        wanted.need_rows(model.reference, to_fit=0)
        found = Region(model, (1 - wanted.fraction) * (1 + 1e-9))
    else:
        found = _tolerance_region(X, statistic, wanted, options)
    found.coverage, found.confidence = wanted
    return found


def with_pvalues(
    X: Any, statistic: StatisticLike | None, alpha: float, options: Any, patterns: bool = False
) -> Depth:
    """Return the depth whose values are p-values, with enough resamples to cut them at `alpha`."""
    if options.get("eta") is not None:
        raise TypeError("This is cut at a p-value, so it takes no eta.")
    if statistic is None and not isinstance(X, Curves):
        statistic = _default(options)
    least = max(999, 5 / alpha - 1) if patterns else max(9999, 50 / alpha - 1)
    resamples = {"resamples": min(round(least), 10**7), **(options.get("eta_options") or {})}
    return Depth(X, statistic, **options | {"eta": "pvalue", "eta_options": resamples})


def _default(options: Any) -> str:
    """Spatial regions are bounded and follow skewed data, whatever the units and the dimension."""
    return "energy" if options.get("metric") else "spatial"


def _at_level(model: Depth, level: float) -> Region:
    found = Region(model, level)
    if found.empty:
        found._known = Shape([], 0.0)
        hint = level if 0.5 <= level < 1 else 0.95
        warn(
            f"The region is empty, as no point has a {model.scorer.name} depth of {level:g}. For "
            f"the region that holds a fraction of new points, pass one such as coverage={hint:g}."
        )
    return found


def _tolerance_region(
    X: Any, statistic: StatisticLike | None, wanted: Coverage, options: Any
) -> Region:
    """Fit the depth to some of the rows, and cut it at an order statistic of the others."""
    whole = Reference(X, rng=options.get("rng", 0), metric=options.get("metric"))
    if whole._given is None:
        raise ValueError("A distribution is known, so its region needs no confidence.")
    if options.get("metric") == "precomputed":
        raise ValueError("confidence splits the rows, so it needs them, not their distances.")
    # An interval needs no fit, so every row counts: Wilks's own method.
    is_interval = statistic is None and not whole.metric_options and whole.dimension == 1
    if is_interval and (each_end := wanted.rank(whole.size) // 2):
        return Region(Depth(X, **options), each_end / whole.size)
    to_fit = 2 * whole.dimension + 8 if whole.has_coordinates else 10
    fitted, held = (whole._given.among(rows) for rows in wanted.split(whole, to_fit))
    if whole.has_curves:
        fitted, held = Curves.of_table(fitted), Curves.of_table(held)  # type: ignore[assignment]
    model = Depth(fitted, statistic or _default(options), **options | {"rng": whole.seed})
    points, rank = model.coordinates(held), wanted.rank(len(held.values))
    depths = model.eta(model.scorer.score(points[:, None]))
    found = Region(model, max(np.sort(depths)[rank - 1], -np.finfo(float).max))
    found._held_out = points
    if whole.has_coordinates and found.contains(np.full((1, whole.dimension), 1e100))[0]:
        distance = Depth(fitted, "mahalanobis", estimator="robust")
        tied = np.sort(distance(points[depths <= found.level]))
        found._tie_breaker = Region(distance, tied[rank - 1])
    return found
