"""Makes one statistic from named, weighted parts."""

import math
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import options as check
from .._core.arguments import name_of
from .._core.calibration.permutation import TermsOf
from .._core.reference import Reference
from .._core.registry import StatisticLike, expanded, options_of, statistics, takes_metric
from .._core.scorer import Scorer
from .._core.statistic import Lift, Statistic
from .._core.storage import stored_in
from .._input.defaults import is_default
from .._runtime.chunks import Cost
from .._runtime.types import Array, Computed
from ..laws import Fits
from ..protocols import OwnKeys, Term
from ..surprise import LARGEST_CLUMP, Surprise
from .terms import fit_terms, group_terms

# The null keys of each part: two hundred in the tail of points, and thirty in that of patterns.
_NULL_POINTS, _NULL_PATTERNS = 2000, 300
# The cost of a part that states none: about that of a plain function.
_USUAL_COST = Cost(1e-4)

T = TypeVar("T")


@stored_in("depthkit")
def combined(parts: Mapping[str, Any] | Sequence[Any], weights: Any = None) -> Lift:
    """Make one statistic from several, which is large if any of them is.

    Each part's T becomes a p-value, so their units do not matter. The combination is minus the log
    of the weighted harmonic mean of those. Wherever a statistic is asked for, a list is short for
    this.

    Parameters
    ----------
    parts : dict or list of statistics
        Results call the parts by a dict's keys. In a list each has its own name, and one that has
        parts of its own, as "smooth" has, shows those in a test.
    weights : list or dict of positive numbers, optional
        The relative weight of each part. By default they are equal.

    Returns
    -------
    statistic
        Each part gets those of its options that it takes.

    See Also
    --------
    Depth.explain : Which part makes a point's T large.
    TestResult : Its `parts` are the p-values of the parts.

    Notes
    -----
    In a test the p-values are ranks among the resamples. Otherwise they are ranks among the
    reference's own rows, or sets of rows, with a generalised Pareto tail past the 90% quantile.

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> X = np.random.default_rng(0).standard_normal((200, 2))
    >>> X[:, 0] += np.resize([-6, 6], 200)
    >>> both = dk.combined({"near": "neighbors", "far": "mahalanobis"}, weights=[3, 1])
    >>> dk.Depth(X, both).explain([[0, 0]]).round(1)
       near  far
    0   1.0  0.0
    """
    if not isinstance(parts, Mapping | list | tuple):
        raise TypeError(f"parts must be a dict or a list of statistics, not {parts!r}.")
    if any(map(is_default, parts.values() if isinstance(parts, Mapping) else parts)):
        raise ValueError("'auto' depends on the tool. Name its statistic, or pass the tool a list.")
    if not parts:
        raise ValueError("The statistic is an empty list or dict. Name at least one part.")
    if isinstance(parts, Mapping) and not all(isinstance(name, str) for name in parts):
        raise TypeError(f"The names of the parts must be strings, not {[*parts]}.")
    names = [*parts] if isinstance(parts, Mapping) else _names(parts)
    if hasattr(weights, "keys"):
        if set(weights.keys()) != set(names):
            raise ValueError(f"weights must have the keys {names}, not {[*weights.keys()]}.")
        weights = [weights[name] for name in names]
    given = np.ones(len(parts)) if weights is None else check.numbers("weights", weights)
    if given.shape != (len(parts),) or (given <= 0).any():
        raise ValueError(f"weights must be one positive number for each of {names}, not {weights}.")
    each = [*parts.values()] if isinstance(parts, Mapping) else parts
    return _Combined(
        dict(zip(names, each, strict=True)), given.tolist(), isinstance(parts, Mapping)
    )


expanded.register(list | tuple, combined)


def _names(parts: Sequence[Any]) -> list[str]:
    names = [part if isinstance(part, str) else name_of(expanded(part)) for part in parts]
    earlier = (names[:place].count(name) for place, name in enumerate(names))
    return [f"{name} #{k + 1}" if k else name for name, k in zip(names, earlier, strict=True)]


class _Part(NamedTuple):
    name: str
    statistic: StatisticLike
    options: dict[str, Any]
    #: Its fraction of the whole.
    weight: float


class _Combined(Lift):
    """Its parts are looked up on first use, so that a plugin can offer one."""

    def __init__(self, parts: dict[str, Any], weights: list[float], is_named: bool) -> None:
        self.parts, self.weights, self.is_named = parts, weights, is_named
        self.__name__ = f"combined({', '.join(parts)})"

    def __reduce__(self) -> tuple[Any, ...]:
        parts = {name: statistics().storable(part) for name, part in self.parts.items()}
        return combined, (parts if self.is_named else [*parts.values()], self.weights)

    @property
    def inner(self) -> list[Any]:
        return [statistics().resolve(part)[1] for part in self.parts.values()]

    def options_of(self, names: Iterable[str]) -> list[str]:
        inner = self.inner
        own = ("fitted", "novelty")
        return [n for n in names if n in own or any(options_of(part, [n]) for part in inner)]

    def bind(
        self, name: str, given: Mapping[str, Any], others: Collection[str]
    ) -> tuple[type[Statistic], dict[str, Any]]:
        own = dict(given)
        fitted = own.pop("fitted", None)
        for key in set(own) - set(self.options_of(own)):
            names = " or ".join(map(repr, self.parts))
            raise TypeError(f"{key!r} is no option of {names}. {check.suggest(key, others)}")
        parts = [
            _Part(part, target, {k: own[k] for k in options_of(target, own)}, w / sum(self.weights))
            for part, target, w in zip(self.parts, self.inner, self.weights, strict=True)
        ]
        novelty = check.flag("novelty", own.get("novelty", False))
        settings = {"is_named": self.is_named, "fitted": fitted, "novelty": novelty}
        return CombinedStatistic, {"parts": parts, **settings}


class CombinedStatistic(Statistic):
    """The log of the weighted mean of exp(surprise). Each part spreads its own work."""

    takes = "any"
    threaded = False

    def __init__(
        self, reference: Reference, parts: list[_Part], is_named: bool, fitted: Any, novelty: bool
    ) -> None:
        self.parts, self.is_named, self.novelty = parts, is_named, novelty
        self.scorers = [
            Scorer(
                part.statistic,
                reference if takes_metric(part.statistic) else reference.without_metric(),
                part.options,
                fitted[place][0] if fitted else {},
            )
            for place, part in enumerate(parts)
        ]
        for scorer, part in zip(self.scorers, parts, strict=True):
            scorer.name = part.name
        every = [scorer.statistic for scorer in self.scorers]
        self.sizes = max(each.sizes[0] for each in every), min(each.sizes[1] for each in every)
        self.size_free = all(each.size_free for each in every)
        self.slow_fit = any(scorer.refits_slowly for scorer in self.scorers)
        all_rows = not self.slow_fit and reference.law is None and reference.size <= _NULL_POINTS
        calibrated = all_rows or all(each.is_surprise for each in every)
        self.exact = calibrated and all(scorer.exact for scorer in self.scorers)
        self.remedy = " ".join(dict.fromkeys(each.remedy for each in every if each.remedy))
        self.is_surprise = any(scorer.is_unbounded for scorer in self.scorers)
        self._nulls = {1: [np.array(each[1]) for each in fitted]} if fitted else {}
        self._surprises: dict[int, list[Callable[[Array], Array]]] = {}

    @cached_property
    def settled(self) -> Mapping[str, Any]:  # type: ignore[override]
        """Each part's own choices and its null keys, as plain data."""
        if self.sizes[0] > 1 or self.scorers[0].reference.size < 2:
            return {}
        pairs = zip(self.scorers, self._nulls_of(1), strict=True)
        return {"fitted": [(dict(s.statistic.settled), null.tolist()) for s, null in pairs]}

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf if self.is_surprise else sys.float_info.max

    def cost(self, size: int) -> Cost:
        costs = [scorer.statistic.cost(size) or _USUAL_COST for scorer in self.scorers]
        return Cost(sum(c.seconds for c in costs), len(costs), sum(c.setup for c in costs))

    def score(self, patterns: Array) -> Computed:
        keys = [scorer.score(patterns).key for scorer in self.scorers]
        return np.logaddexp.reduce(self._log_evidence(keys, patterns.shape[1])).clip(0)

    def leave_one_out(self, rows: Array) -> Computed:
        keys = [scorer.leave_one_out(rows).key for scorer in self.scorers]
        return np.logaddexp.reduce(self._log_evidence(keys, 1)).clip(0)

    def own_keys(self) -> Computed:
        rows = np.arange(self.scorers[0].reference.size)
        keys = [
            quick.own_keys() if (quick := each.fast_path(OwnKeys)) else self._left_out(each, rows)
            for each in self.scorers
        ]
        return np.logaddexp.reduce(self._log_evidence(keys, 1)).clip(0)

    def contributions(self, points: Array) -> dict[str, Array]:
        from scipy.special import softmax

        logs = self._log_evidence([scorer.score(points[:, None]).key for scorer in self.scorers], 1)
        fractions = softmax(np.nan_to_num(logs), axis=0)
        return {part.name: row for part, row in zip(self.parts, fractions, strict=True)}

    def group_terms(self, groups: Array | None) -> TermsOf:
        return self._joined([group_terms(scorer, groups) for scorer in self.scorers])

    def fit_terms(self, size: int, fitted: Collection[str]) -> Callable[[Fits], list[Term]]:
        return self._joined([fit_terms(scorer, size, fitted) for scorer in self.scorers])

    def _joined(self, each: list[Callable[[T], list[Term]]]) -> Callable[[T], list[Term]]:
        """Give each part's terms its weight in all."""

        def terms_of(resamples: T) -> list[Term]:
            found = []
            for part, own in zip(self.parts, each, strict=True):
                terms = own(resamples)
                if self.is_named:
                    terms = [term._replace(part=part.name) for term in terms if term.decides]
                factor = part.weight / sum(term.weight for term in terms if term.decides)
                found += [term._replace(weight=factor * term.weight) for term in terms]
            return found

        return terms_of

    def _log_evidence(self, keys: list[Array], size: int) -> Array:
        each = zip(self.parts, self._surprises_of(size), keys, strict=True)
        return np.array([math.log(part.weight) + surprise(own) for part, surprise, own in each])

    def _surprises_of(self, size: int) -> list[Callable[[Array], Array]]:
        if size not in self._surprises:
            clump = LARGEST_CLUMP if size == 1 and not self.novelty else 0
            self._surprises[size] = [
                Surprise(null, clump=clump * scorer.is_unbounded) if len(null) else np.asarray
                for scorer, null in zip(self.scorers, self._nulls_of(size), strict=True)
            ]
        return self._surprises[size]

    def _nulls_of(self, size: int) -> list[Array]:
        if size not in self._nulls:
            self._nulls[size] = [self._null(scorer, size) for scorer in self.scorers]
        return self._nulls[size]

    def _null(self, scorer: Scorer, size: int) -> Computed:
        """A part's keys for points or patterns from the reference, unless it needs no scale."""
        reference, count = scorer.reference, _NULL_POINTS if size == 1 else _NULL_PATTERNS
        if size == 1 and scorer.statistic.is_surprise:
            return np.empty(0)
        if reference.law is None and reference.size <= size:
            raise ValueError(
                f"A combination is calibrated on the reference, which needs over {size} rows for "
                f"that. It has {reference.size}."
            )
        if size > 1 or reference.law:
            return np.concatenate([scores.key for scores in scorer.null_scores(size, count)])
        rows = np.sort(reference.rng("rows").permutation(reference.size)[:count])
        return self._left_out(scorer, rows)

    def _left_out(self, scorer: Scorer, rows: Array) -> Computed:
        """Every part leaves out the same rows as the whole does."""
        return scorer.leave_out_folds(rows)[1] if self.slow_fit else scorer.leave_one_out(rows).key
