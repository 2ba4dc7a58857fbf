"""Lifts any depth to curves, time by time."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from .. import options as check
from .._core.reference import Reference
from .._core.registry import StatisticLike, bind_statistic, statistics
from .._core.scorer import Scorer
from .._core.statistic import Lift, Statistic
from .._core.storage import stored_in
from .._runtime.chunks import Cost, blocks, checkpoint
from .._runtime.types import Array, Computed
from .of_depths import LiftOfDepth, OneMinusDepth


@stored_in("depthkit")
def integrated(statistic: StatisticLike, reduce: str = "mean") -> Lift:
    """Lift any depth to curves: the depth of x(t) among the curves observed at t, over time.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
        The depth at each time. It gets the values of the d channels as one point.
    reduce : {"mean", "min"}, default "mean"
        The mean is weighted by the grid's spacing. Both run over the times at which the curve and
        at least d + 1 others were observed.

    Returns
    -------
    statistic
        Its options are those of `statistic`.

    See Also
    --------
    Curves : The data that it takes.
    projected : Extends a univariate test to several columns.

    References
    ----------
    Fraiman and Muniz (2001), "Trimmed means for functional data", Test 10.
    Claeskens, Hubert, Slaets and Vakili (2014), "Multivariate functional halfspace depth",
    JASA 109.

    Examples
    --------
    >>> import depthkit as dk
    >>> curves = dk.Curves([[0, 0], [1, 3], [2, 1], [3, 2]])
    >>> dk.depth(curves, statistic=dk.integrated("halfspace"))
    array([0.25 , 0.375, 0.5  , 0.375])
    """
    return _Integrated(statistic, check.choice("reduce", reduce, ("mean", "min")))


class _Integrated(LiftOfDepth):
    def __init__(self, statistic: StatisticLike, reduce: str) -> None:
        super().__init__("integrated", statistic)
        self.reduce = reduce

    def __reduce__(self) -> tuple[Any, ...]:
        return integrated, (statistics().storable(self.statistic), self.reduce)

    def bind(
        self, name: str, given: Mapping[str, Any], others: Collection[str]
    ) -> tuple[type[Statistic], dict[str, Any]]:
        return IntegratedStatistic, {"of": self.statistic, "own": given, "reduce": self.reduce}


class IntegratedStatistic(OneMinusDepth):
    """One prepared statistic for each time."""

    def __init__(
        self, reference: Reference, of: StatisticLike, own: Mapping[str, Any], reduce: str
    ) -> None:
        self.reference, self.grid, self.reduce = reference, reference.grid, reduce
        values = self.grid.unfold(reference.rows)
        self.seen = ~np.isnan(values[..., 0])
        self.least = min(self.grid.channels + 1, reference.size)
        self.scorers: dict[int, Scorer] = {}
        for time in np.flatnonzero(self.seen.sum(axis=0) >= self.least).tolist():
            checkpoint()
            points = reference.of_points(values[self.seen[:, time], time])
            self.scorers[time] = Scorer(of, points, own)
        if not self.scorers:
            raise ValueError(f"At no time were {self.least} curves observed, as a depth needs.")
        every = [scorer.statistic for scorer in self.scorers.values()]
        super().__init__(next(iter(self.scorers.values())))
        self.exact, self.threaded, self.size_free = (
            all(getattr(each, name) for each in every)
            for name in ("exact", "threaded", "size_free")
        )
        self.slow_fit = any(scorer.refits_slowly for scorer in self.scorers.values())

    @classmethod
    def prepare(cls, reference: Reference, options: dict[str, Any]) -> Statistic:
        _, inner, own = bind_statistic(options["of"], options["own"], reference)
        quick = inner.over_time(reference, own, options["reduce"])
        return quick or super().prepare(reference, options)

    def score(self, patterns: Array) -> Computed:
        values = self.grid.unfold(patterns[:, 0])

        def at(time: int, scorer: Scorer, chosen: Array) -> Array:
            return scorer.depths(values[chosen, time])

        return -self._over_time(at, ~np.isnan(values[..., 0]))

    def score_own_rows(self) -> Computed:
        return -self._over_time(
            lambda time, scorer, _: scorer.depths(scorer.reference.rows, own=True), self.seen
        )

    def leave_one_out(self, rows: Array) -> Computed:
        def at(time: int, scorer: Scorer, chosen: Array) -> Array:
            places = np.cumsum(self.seen[:, time]) - 1
            return scorer.own_eta(scorer.leave_one_out(places[rows[chosen]]))

        enough = self.seen.sum(axis=0) > min(self.least, self.reference.size - 1)
        return -self._over_time(at, self.seen[rows] & enough)

    def cost(self, size: int) -> Cost | None:
        costs = [scorer.statistic.cost(1) for scorer in self.scorers.values()]
        known = [cost for cost in costs if cost]
        setup = sum(cost.setup + 5e-5 for cost in known)
        return Cost(sum(cost.seconds for cost in known), 2 * len(costs), setup) if known else None

    def _over_time(self, at: Callable[[int, Scorer, Array], Array], seen: Array) -> Array:
        def task(times: Array) -> Array:
            depths = np.full((len(seen), len(times)), np.nan)
            for column, time in zip(depths.T, times, strict=True):
                if seen[:, time].any():
                    column[seen[:, time]] = at(time, self.scorers[time], seen[:, time])
            return depths

        times, cost = np.array([*self.scorers]), self.cost(1)
        if cost and self.threaded:
            found = self.reference.map(
                task, times, Cost((len(seen) * cost.seconds + cost.setup) / len(times))
            )
        else:
            found = np.hstack([task(times[block]) for block in blocks(len(times), 1, 1)])
        return self.grid.reduced([(times, found.T)], self.reduce)
