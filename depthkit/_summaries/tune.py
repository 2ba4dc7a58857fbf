"""Chooses a statistic's options by how well the depth follows the density."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from .._core.arguments import seed_of
from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._core.scorer import Scorer
from .._core.storage import stored_in
from .._runtime.chunks import Cost
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job, paced
from ..protocols import QuickCandidates, Tunable
from .box import Box, Density, read_weight
from .nodes import nodes

_MOST_CANDIDATES = 100_000
_CANDIDATES_AT_ONCE = 256
_SECONDS_FOR_FEWER_NODES = 7e-4


@stored_in("depthkit")
@dataclass(frozen=True)
class Tuning:
    """The result of a search over options.

    Attributes
    ----------
    options : dict
        The best candidate and the options that were fixed, ready for ``Depth(..., **options)``.
    score : float
        The score of the best candidate.
    table : list of dict
        Each candidate with its "score". ``pandas.DataFrame(table)`` shows it.

    See Also
    --------
    tune : Makes one.
    depthkit.plot.tuning : Draws the scores.

    Examples
    --------
    >>> Tuning.of([{"k": 1}, {"k": 2}], [0.1, 0.3], fixed={})
    Tuning(options={'k': 2}, score=0.3, among 2 candidates)
    """

    options: dict[str, Any]
    score: float
    table: list[dict[str, Any]]

    @classmethod
    def of(
        cls, candidates: list[dict[str, Any]], scores: Any, fixed: Mapping[str, Any], sign: int = 1
    ) -> Tuning:
        """Pick the greatest score, or with a `sign` of −1 the least."""
        best = int(np.nanargmax(np.multiply(scores, sign)))
        table = [{**c, "score": float(score)} for c, score in zip(candidates, scores, strict=True)]
        return cls({**fixed, **candidates[best]}, float(scores[best]), table)

    def __repr__(self) -> str:
        among = f"among {len(self.table)} candidates"
        return f"Tuning(options={self.options}, score={self.score:.4g}, {among})"


@one_job
def tune(
    reference: Any,
    statistic: StatisticLike,
    *,
    box: Any = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    **options: Any,
) -> Tuning:
    """Choose the options under which the depth correlates best with the density.

    This is criterion (16) of Dong and Lee for a distribution, and (17) for a sample, with each
    row scored against the others.

    Parameters
    ----------
    reference : array or frame, (m, d), or a distribution
        The data for which to choose the options.
    statistic : str, function or Statistic subclass
        The depth to tune, such as "neighbors".
    box : (d, 2) array or distribution, optional
        Where the correlation is measured: uniformly between each column's (low, high), or weighted
        by the distribution's density. By default the data's range, with a tenth more each way.
    grid : dict, optional
        A list of candidates for each option. By default the statistic's own.
    **options
        Fixed options, and `rng` (default 0), `n_jobs` and `progress` as for `Depth`.

    Returns
    -------
    Tuning
        Its `options` are the best candidate.

    See Also
    --------
    depthkit.plot.tuning : Draws the scores.
    depthkit.learn.choose_options : Chooses options for classification instead.

    Examples
    --------
    >>> import depthkit as dk
    >>> law = dk.NormalMixture([0.85, 0.15], [3, -3], [1, 1])
    >>> dk.tune(law, "triplet", box=[(-10, 10)]).options
    {'weights': (0.0, 0.6, 0.4)}
    """
    if "eta" in options:
        raise TypeError("tune takes no eta: its criterion is defined for eta='negative'.")
    first = candidates_of(grid)[0] if grid is not None else {}
    check_apart(first, options)
    # One seed for all, so that every candidate sees the same draws.
    options["rng"] = seed_of(options.get("rng", 0))
    prepare = partial(Depth, reference, statistic, eta="negative", **options)
    base = prepare(**first).scorer
    base.reference.need_coordinates("tune integrates over space, so it")
    base.reference.refuse_weights("tune")
    candidates = candidates_of(search_space(base, options) if grid is None else grid)
    criterion = _Criterion(base, prepare, read_weight(box, base.reference))
    scores = np.concatenate([criterion(*scored) for scored in criterion.score(candidates)])
    if np.isnan(scores).all():
        raise ValueError("Under every candidate T is infinite somewhere in the box, or constant.")
    fixed = {
        key: value for key, value in options.items() if key not in ("rng", "n_jobs", "progress")
    }
    return Tuning.of(candidates, scores, fixed)


def check_apart(candidate: Mapping[str, Any], fixed: Mapping[str, Any]) -> None:
    """Refuse an option that is both searched and fixed."""
    if both := sorted(set(candidate) & set(fixed)):
        raise TypeError(f"{both} cannot be both in grid and fixed.")


def search_space(scorer: Scorer, fixed: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """The statistic's own grid, less the options that the user has fixed."""
    tunable = scorer.fast_path(Tunable)
    space = tunable.search_space() if tunable else {}
    space = {option: values for option, values in space.items() if option not in fixed}
    if not space:
        raise ValueError(f"Statistic {scorer.name!r} suggests no options to search. Give a grid.")
    return space


def candidates_of(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of the grid's values."""
    lists = isinstance(grid, Mapping) and grid
    if not lists or not all(
        np.iterable(v) and not isinstance(v, str) and len(v) for v in grid.values()
    ):
        raise ValueError(f"grid must map option names to lists of candidates, not {grid!r}.")
    if math.prod(map(len, grid.values())) > _MOST_CANDIDATES:
        raise ValueError(f"grid has more than {_MOST_CANDIDATES:,} candidates. Make it coarser.")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


class _Criterion:
    """The covariance of depth and density under the weight, over the depth's standard deviation."""

    def __init__(self, base: Scorer, prepare: Callable[..., Depth], weight: Box | Density) -> None:
        self.base, self.prepare, reference = base, prepare, base.reference
        law = reference.law
        cost = base.statistic.cost(1)
        count = 512 if cost and cost.seconds > _SECONDS_FOR_FEWER_NODES else 8192
        self.nodes, self.fractions = nodes(weight, reference.rows, reference.rng("nodes"), count)
        # `masses` are ϖ dF at the `rows`. For d = 1 a density gives them at the nodes themselves.
        if law and law.on_line and not law.discrete:
            self.rows, self.masses = self.nodes, self.fractions * law.density(self.nodes)
        else:
            self.rows = (
                law.sample(len(self.nodes), reference.rng("fresh")) if law else reference.rows
            )
            self.masses = np.exp(weight.log_density(self.rows)) / len(self.rows)
        if not self.masses.any():
            raise ValueError("The box holds none of the reference, or its volume is out of range.")

    def __call__(self, at_nodes: Array, at_rows: Array) -> Computed:
        with np.errstate(all="ignore"):
            centre = at_nodes @ self.fractions
            deviations = at_nodes - centre[:, None]
            unit = np.abs(deviations).max(axis=1, keepdims=True)
            spread = np.sqrt(np.square(deviations / unit) @ self.fractions)
            scores = (
                ((centre[:, None] - at_rows) / unit)[:, self.masses > 0]
                @ self.masses[self.masses > 0]
                / spread
            )
        return np.where(np.isfinite(scores) & (unit[:, 0] > 1e-12 * np.abs(centre)), scores, np.nan)

    def score(self, candidates: list[dict[str, Any]]) -> Iterator[tuple[Array, Array]]:
        """Yield T at the nodes and at the rows, for some candidates at a time."""
        quick = self.base.fast_path(QuickCandidates)
        if quick and list(candidates[0]) == [quick.candidate_option]:
            for start in paced(range(0, len(candidates), _CANDIDATES_AT_ONCE)):
                values = [
                    v for c in candidates[start : start + _CANDIDATES_AT_ONCE] for v in c.values()
                ]
                yield self._together(values)
            return
        for candidate in paced(candidates):
            scorer = self.prepare(**candidate).scorer
            at_nodes = at_rows = scorer.score(self.nodes[:, None]).varying
            if self.base.reference.law is None:
                at_rows = scorer.leave_one_out(folds=True).varying
            elif self.rows is not self.nodes:
                at_rows = scorer.score(self.rows[:, None]).varying
            yield at_nodes[None], at_rows[None]

    def _together(self, values: list[Any]) -> tuple[Array, Array]:
        base, reference = self.base, self.base.reference
        cost = base.statistic.cost(1) or Cost(1e-5)
        cost = cost._replace(floats=cost.floats + 8 * len(values))

        def of_rows(rows: Array) -> Array:
            return base.score_candidates(values, reference.rows[rows], rows)

        new = partial(base.score_candidates, values)
        at_nodes = at_rows = reference.map(new, self.nodes, cost)[0]
        if reference.law is None:
            at_rows = reference.map(of_rows, np.arange(reference.size), cost)[0]
        elif self.rows is not self.nodes:
            at_rows = reference.map(new, self.rows, cost)[0]
        return at_nodes, at_rows
