"""Makes any depth follow the modes, by measuring each point in its own neighbourhood."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import options as check
from .._core.reference import Reference
from .._core.registry import StatisticLike, options_of, statistics
from .._core.scorer import Scorer
from .._core.statistic import Lift, Statistic
from .._core.storage import stored_in
from .._runtime.chunks import Cost, checkpoint
from .._runtime.types import Array, Computed
from ..rounding import lowered
from .of_depths import LiftOfDepth, OneMinusDepth

_SECONDS_TO_PREPARE = 4e-4


@stored_in("depthkit")
def local(statistic: StatisticLike, beta: float = 0.3) -> Lift:
    """Make a depth follow the modes, as Paindaveine and Van Bever do.

    The rows are reflected about the point. Its neighbours are the fraction β of the rows that are
    deepest among the rows and their reflections, and its depth is that among its neighbours.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
        The depth to make local.
    beta : float, default 0.3
        The fraction of the rows that are neighbours, in (0, 1]. With 1 the result is the
        statistic's own depth. There are at least d + 2 neighbours.

    Returns
    -------
    statistic
        Its options are `beta` and those of `statistic`.

    See Also
    --------
    tune : Chooses `beta` from the data.

    References
    ----------
    Paindaveine and Van Bever (2013), "From depth to local depth: a focus on centrality", JASA 108.

    Examples
    --------
    >>> import depthkit as dk
    >>> modes = [1, 2, 3, 4, 5, 21, 22, 23, 24, 25]
    >>> dk.depth([3, 7, 23], modes, dk.local("halfspace", beta=0.5))
    array([0.6, 0. , 0.6])
    """
    return _Local(statistic, check.number("beta", beta, above=0, most=1))


class _Local(LiftOfDepth):
    #: Each point needs a pass over all the draws from a distribution.
    draws = 1000

    def __init__(self, statistic: StatisticLike, beta: float) -> None:
        super().__init__("local", statistic)
        self.beta = beta

    def __reduce__(self) -> tuple[Any, ...]:
        return local, (statistics().storable(self.statistic), self.beta)

    def bind(
        self, name: str, given: Mapping[str, Any], others: Collection[str]
    ) -> tuple[type[Statistic], dict[str, Any]]:
        own = dict(given)
        return LocalStatistic, {
            "beta": own.pop("beta", self.beta),
            "of": self.statistic,
            "own": own,
        }

    def options_of(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name == "beta" or options_of(self.target, [name])]


class LocalStatistic(OneMinusDepth):
    """A point's depth among its neighbours."""

    threaded = slow_fit = False
    candidate_option = "beta"

    def __init__(
        self, reference: Reference, beta: float, of: StatisticLike, own: Mapping[str, Any]
    ) -> None:
        self.reference, self.beta = reference, beta
        self._count(beta, reference.size)
        self.scorer = Scorer(of, reference.with_rows(reference.rows), own)
        super().__init__(self.scorer)
        self.exact = self.scorer.exact

    def score(self, patterns: Array) -> Computed:
        return self.score_candidates([self.beta], patterns[:, 0], None)[0]

    def leave_one_out(self, rows: Array) -> Computed:
        return self.score_candidates([self.beta], self.reference.rows[rows], rows)[0]

    def score_candidates(self, values: Sequence[Any], points: Array, rows: Array | None) -> Array:
        """One order of the rows about each point serves every β."""
        found = np.empty((len(values), len(points)))
        for k, point in enumerate(points):
            checkpoint()
            others = (
                self.reference.rows if rows is None else np.delete(self.reference.rows, rows[k], 0)
            )
            counts = [self._count(beta, len(others)) for beta in values]
            keys, tolerance = np.zeros(len(others)), 0.0
            if min(counts) < len(others):
                both = self._on(np.concatenate([others, point + (point - others)]))
                # The reflections carry rounding of their own.
                keys, tolerance = both.score(others[:, None]).key, max(both.tie_tolerance, 1e-10)
            for place, last in enumerate(np.sort(keys)[np.subtract(counts, 1)]):
                near = self._on(others[lowered(keys, tolerance) <= last])
                found[place, k] = -near.depths(point[None])[0]
        return found

    def search_space(self) -> dict[str, Sequence[Any]]:
        return {"beta": [0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0]}

    def cost(self, size: int) -> Cost | None:
        each = self.scorer.statistic.cost(1)
        return each and Cost(2 * (self.reference.size * each.seconds + _SECONDS_TO_PREPARE))

    def _on(self, rows: Array) -> Scorer:
        return self.scorer.on(self.reference.with_rows(rows))

    def _count(self, beta: float, rows: int) -> int:
        wanted = check.share_of(check.number("beta", beta, above=0, most=1), rows)
        # A depth of curves needs only enough of them for the channels at one time.
        grid = self.reference.kind.grid
        return min(max(wanted, 2 + (grid.channels if grid else self.reference.dimension)), rows)
