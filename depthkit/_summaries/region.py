"""The set where the depth is at least some level."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .. import options as check
from .._core.calibration.coverage import Coverage
from .._core.depth import Depth
from .._core.scores import Scores
from .._core.statistic import Score
from .._core.storage import stored_in
from .._input.conditional import Conditional
from .._input.containers import labelled
from .._input.kind import Kind
from .._input.spherical import Angles
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, warn
from ..polytope import Polytope
from ..protocols import ConvexRegions, RoughRegions, WeightedRegions
from ..rounding import Rounding, thinned
from ..scale import Standardiser
from ..search import least_root
from .level_set import Shape, trace
from .median import deepest
from .sphere import shape_on_sphere

_STORED = ("coverage", "confidence", "side")
# So many points are tried for a curved volume, and so many stand for a straight edge that bends.
_POINTS_OF_A_VOLUME, _POINTS_OF_AN_EDGE = 2**14, 16
_STEPS_ACROSS_A_FACE = 50


@stored_in("depthkit")
class Region:
    """The set where the depth is at least `level`. See `region`.

    Parameters
    ----------
    depth : Depth
        The depth to cut.
    level : float
        The least depth within the region.

    Attributes
    ----------
    depth : Depth
    level : float
    coverage, confidence : float or None
        What was asked for, if not a level.
    side : "upper", "lower" or None
        For a one-sided limit, `level` is the fraction of the rows that are at it or beyond.
    exact : bool
        Whether it is an exact polytope. If not, `vertices` and `volume` come from a grid.

    See Also
    --------
    region : Makes one from data, at a level or for a coverage.
    depthkit.plot.region : Draws it.

    Examples
    --------
    >>> import depthkit as dk
    >>> model = dk.Depth([1, 2, 3, 4, 5])
    >>> [dk.Region(model, level).volume for level in (0.2, 0.4)]
    [4.0, 2.0]
    """

    coverage: float | None = None
    confidence: float | None = None
    side: str | None = None
    # The region that this is a case of, whose shape it shares.
    _whole: Region | None = None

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
        return self._is_polytope and not (self._is_bent and self.depth.reference.dimension > 1)

    def contains(self, points: Any) -> Any:
        """Return whether the depth of each point reaches the level."""
        if not self.side:
            return self._reaches(self.depth(points))
        patterns, shape, labels = self.depth.reference.kind.points(points)
        inside = self._holds(patterns[:, 0]).reshape(shape)
        return labelled(inside, labels) if shape else bool(inside)

    def at(self, case: Any) -> Region:
        """Return the region of the responses for one case, in their own units.

        Parameters
        ----------
        case : dict, Series or a frame of one row
            A value for each `given` column. A number outside the sample's range gives a warning.

        Examples
        --------
        >>> import pandas as pd, depthkit as dk
        >>> age = np.linspace(20, 80, 2000)
        >>> y = age + np.random.default_rng(0).uniform(-10, 10, 2000)
        >>> found = dk.region(pd.DataFrame({"age": age, "y": y}), given=["age"], coverage=0.8)
        >>> case = found.at({"age": 50})
        >>> round(case.lower["y"]), round(case.upper["y"])
        (42, 58)
        """
        kind = self.depth.reference.kind
        if not isinstance(kind, Conditional) or kind.case is not None:
            raise ValueError("at is for a region that depends on covariates, from given=.")
        other = object.__new__(Region)
        vars(other).update(
            vars(self), depth=self.depth._for_case(kind.read_case(case)), _whole=self
        )
        return other

    @property
    def empty(self) -> bool:
        """Whether no point is in it."""
        return not (self.side or self._holds_a_central_row() or self._holds_a_deepest_point())

    @property
    def lower(self) -> Any:
        """The least value of each column within it, or on a circle the start of its arc."""
        return self._bound(-1)

    @property
    def upper(self) -> Any:
        """The greatest value of each column within it, or on a circle the end of its arc."""
        return self._bound(1)

    @property
    def description(self) -> str:
        """What defines it, in words."""
        if self.coverage:
            what = f"{self.side} limit" if self.side else "region"
            return f"{what} of {Coverage(self.coverage, self.confidence)}"
        known_empty = self._known is not None and not (self._known.parts or self._known.volume)
        return (
            f"{'empty ' * known_empty}region where {self.depth.scorer.name} depth ≥ {self.level:g}"
        )

    @property
    def vertices(self) -> Array:
        """The (V, d) corners, or boundary points if not exact; anticlockwise in the plane."""
        return self._decoded([np.empty((0, self.depth.reference.dimension)), *self._outlines()])

    @property
    def parts(self) -> list[Array]:
        """The vertices of each connected part. Above three dimensions they are not told apart."""
        return [self._decoded([part]) for part in self._outlines()]

    @property
    def volume(self) -> float:
        """The length, area or volume: 0 if it is flat or empty, and infinite if it is unbounded.

        That of `Angles` is in their unit, of `UnitVectors` in radians or steradians, and of any
        other `Kind` in its coordinates.
        """
        kind, (parts, volume) = self.depth.reference.kind, self._shape()
        if not isinstance(kind, Conditional):
            return volume / math.tau * kind.period if isinstance(kind, Angles) else volume
        kind.need_case()
        if not 0 < volume < math.inf:
            return volume
        if self.depth.reference.dimension == 1:
            return float(sum(np.ptp(kind.decode(part)) for part in parts))
        inside = (self._whole or self)._inside if self._is_bent else parts[0][:1]
        return volume * float(kind.jacobians(inside).mean())

    def __reduce__(self) -> tuple[Any, ...]:
        state = {key: vars(self)[key] for key in _STORED if key in vars(self)}
        return Region, (self.depth, self.level), state or None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (held_out := state.get("_held_out")) is not None:  # A tolerance region of format 1.
            kind, wanted = (
                self.depth.reference.kind,
                Coverage(state["coverage"], state["confidence"]),
            )
            Region.__init__(self, *split_conformal(self.depth, kind, kind.decode(held_out), wanted))
        vars(self).update({key: state[key] for key in _STORED if key in state})

    def __repr__(self) -> str:
        columns = self.depth.reference.kind.columns_shown
        return f"<{self.description[0].upper()}{self.description[1:]}{columns}>"

    @property
    def _is_polytope(self) -> bool:
        return bool(self.side) or self._reached is not None

    @property
    def _is_bent(self) -> bool:
        """Whether straight lines among the residuals are curves among the responses."""
        kind = self.depth.reference.kind
        return isinstance(kind, Conditional) and any(p.exponent != 1 for p in kind.model.powers)

    @cached_property
    def _limit(self) -> float:
        """That of one side, as it is encoded."""
        reference, is_upper = self.depth.reference, self.side == "upper"
        if reference.law:
            return float(
                reference.law.quantile(np.array([1 - self.level if is_upper else self.level]))[0]
            )
        rank = round(self.level * reference.size)
        return float(np.sort(reference.rows[:, 0])[-rank if is_upper else rank - 1])

    @cached_property
    def _inside(self) -> Computed:
        """Evenly spread points of the region. In many dimensions only its rows are found."""
        from scipy.stats import qmc

        ends = np.concatenate(self._shape().parts)
        cube = qmc.Sobol(ends.shape[1], rng=0).random(_POINTS_OF_A_VOLUME)
        points = ends.min(axis=0) + cube * np.ptp(ends, axis=0)
        if len(inside := points[self._holds(points)]) < _POINTS_OF_AN_EDGE:
            points = thinned(self.depth.reference.rows)
            inside = np.vstack([points[self._holds(points)], ends[:1]])
        return inside

    def _outlines(self) -> list[Array]:
        """The encoded parts, with more points on any edge that decoding bends."""
        parts = self._shape().parts
        if not (self._is_polytope and self._is_bent and self.depth.reference.dimension == 2):
            return parts
        each = (np.linspace(x, np.roll(x, -1, 0), _POINTS_OF_AN_EDGE, False, axis=1) for x in parts)
        return [edges.reshape(-1, 2) for edges in each]

    def _decoded(self, parts: list[Array]) -> Array:
        return np.asarray(self.depth.reference.kind.decode(np.concatenate(parts)))

    def _holds(self, rows: Array) -> Any:
        """As `contains`, for rows that are encoded already."""
        if self.side:
            return (
                rows[..., 0] <= self._limit if self.side == "upper" else rows[..., 0] >= self._limit
            )
        return self._reaches(self.depth._at(rows))

    def _bound(self, sign: int) -> Any:
        kind, rows = self.depth.reference.kind, self.depth.reference.rows
        is_limit = self.side == ("upper" if sign > 0 else "lower")
        if is_limit:
            ends = sign * self.vertices[0]
        elif self._shape().volume == math.inf:
            ends = np.full(self._decoded([rows[:1]]).shape[1], math.inf)
        elif not self.parts:
            raise ValueError("The region is empty, and so has no bounds.")
        elif kind.is_spherical and rows.shape[1] == 2:
            ends = sign * self.vertices[0 if sign < 0 else -1]
            if isinstance(kind, Angles) and sign > 0 and self.volume == kind.period:
                ends += kind.period
        elif self._is_polytope and self.vertices.shape[1] > rows.shape[1]:
            ends = _greatest(lambda points: sign * self._decoded([points]), self._shape().parts[0])
        else:
            ends = (sign * self.vertices).max(axis=0)
            if not self._is_polytope:  # The search may stop just short of a row that is in it.
                if kind.is_spherical:  # A coordinate is greatest on its axis, not on an outline.
                    rows = np.vstack([rows, sign * np.eye(rows.shape[1])])
                rows = np.unique(rows[(sign * self._decoded([rows]) > ends).any(axis=1)], axis=0)
                ends = np.vstack([ends, sign * self._decoded([rows[self._holds(rows)]])]).max(
                    axis=0
                )
        if len(ends) == 1 and kind.table.columns is None:
            return float(sign * ends[0])
        return kind.by_column(sign * ends)

    def _holds_a_central_row(self) -> bool:
        """A quick look, which settles nearly every region that is not empty."""
        reference = self.depth.reference
        rows = thinned(reference.rows)
        if reference.has_coordinates:
            rows = rows[np.abs(Standardiser(rows)(rows)).sum(axis=1).argsort()]
        return any(self._holds(some).any() for some in (rows[:1], rows[1:30]))

    def _holds_a_deepest_point(self) -> bool:
        model = self.depth
        if self._is_polytope:
            return bool(self._shape().parts)
        points = thinned(model.reference.rows)
        if model.reference.has_coordinates or model.reference.kind.is_spherical:
            points = deepest(model.scorer.inexact())[None]
        return bool(self._holds(points).any())

    def _reaches(self, depths: Any) -> Any:
        # A level typed as 0.3 or worked out as 3 × 0.1 means the same count.
        return depths >= self.level - 4e-16 * abs(self.level)

    @one_job
    def _shape(self) -> Shape:
        reference = self.depth.reference
        if reference.kind.is_spherical:
            self._known = self._known or shape_on_sphere(self.depth, self._holds)
            return self._known
        reference.need_coordinates("The shape of a region")
        if self.side:
            return Shape([np.array([[self._limit]])], math.inf)
        if self._whole:
            return self._whole._shape()
        if self._known is None:
            self._known = self._polytope() if self._is_polytope else self._traced()
        return self._known

    def _rough_volume(self) -> float:
        """The volume to within about 1%, for far fewer depths."""
        self.depth.reference.need_coordinates("The shape of a region")
        return (
            self._polytope(rough=True) if self._is_polytope else self._traced(volume_only=True)
        ).volume

    def _traced(self, volume_only: bool = False) -> Shape:
        scorer, region = self.depth.scorer, self
        if self._convex and scorer.exact and self._levels is None:
            warn(
                f"Statistic {scorer.name!r} has exact regions only for fewer rows or columns, and "
                "no far clusters, so this shape comes from a search. `contains` is still exact."
            )
            region = Region(self.depth._inexact(), self.level)
        return trace(region.depth, region._holds, volume_only)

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

    def _polytope(self, rough: bool = False) -> Shape:
        scorer, reached = self.depth.scorer, self._reached
        assert self._convex is not None
        assert reached is not None
        if reached[0]:
            return Shape([], math.inf)
        corners: Any = ()
        if reached.any() and scorer.reference.weights is None:
            quick = scorer.fast_path(RoughRegions) if rough else None
            corners = (quick.rough_region if quick else self._convex.region)(int(reached.argmax()))
        elif reached.any() and (weighted := scorer.fast_path(WeightedRegions)):
            corners = weighted.region_within(self._worst_score(self._levels))
        if not len(corners):
            return Shape([], 0.0)
        polytope = Polytope(np.array(corners), Rounding.of(scorer.placed(scorer.reference.rows)))
        return Shape([polytope.vertices + scorer.origin], polytope.volume)


def _greatest(decode: Callable[[Array], Array], corners: Array) -> Array:
    """The greatest value of each column over a polytope. Decoding may make a face bulge."""
    values = decode(corners)
    greatest, steps = values.max(axis=0), np.geomspace(0.5, 1e-4, 12)[:, None, None]
    for column, point in enumerate(corners[values.argmax(axis=0)]):
        for _ in range(_STEPS_ACROSS_A_FACE):
            tried = (point + steps * (corners - point)).reshape(-1, len(point))
            found = decode(tried)[:, column]
            if found.max() <= greatest[column]:
                break
            point, greatest[column] = tried[found.argmax()], found.max()
    return np.asarray(greatest)


def split_conformal(
    model: Depth, fitted: Kind, held_out: Any, wanted: Coverage
) -> tuple[Depth, float]:
    """Return the p-value among held-out points of a depth of other rows, and where to cut it."""
    arguments = model._arguments._replace(
        eta="pvalue", eta_options={"held_out": held_out}
    )._asdict()
    options, count = arguments.pop("options"), len(held_out)
    return Depth(fitted, **arguments, **options), (1 + wanted.rank(count)) / (1 + count)
