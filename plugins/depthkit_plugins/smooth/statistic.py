"""The statistic "smooth"."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.groups import Groupings
from depthkit.laws import Fits
from depthkit.protocols import RowTerm, Term

from .alignment import aligned
from .features import Columns, Features, of_columns, of_distances
from .fit import FitStatistics
from .mixed import Mixed
from .ranks import NEGLIGIBLE, normal_scores
from .weights import WEIGHTS

# The moments of the features come from at most so many rows.
_MOST_ROWS_FOR_MOMENTS = 2000
# Centring a smaller stratum would hide a change of spread: a pair becomes ±d/2.
_LEAST_IN_A_LARGE_STRATUM = 6

_Explain = Callable[[Array, np.random.Generator], list[Features]]


class Smooth(dk.Statistic):
    """Smooth tests of location, spread, shape and dependence, combined. The default of both tests.

    Each term compares the means of a few functions of the ranks within each column, or with a
    `metric` of the ranks of distances. T is minus the log of the weighted harmonic mean of the
    terms' p-values. In a test those come from the resamples, and here from χ² approximations.
    A mixed table adds χ² tests of its categories, and tests of how often values are missing.
    `Smooth.weights` is the table of the terms, with the part and the weight of each.

    Parameters
    ----------
    parts : dict, optional
        A factor on the weight of each named part, such as ``{"location": 0}`` to leave that out.
        Combine the rest with a statistic of your own to replace it.

    Notes
    -----
    - Invariance: any rising or falling map of each column.
    - Cost: ranking the m rows, for each call, and then about d² for each point.
    - Blind to: how far a value is past all the others, as it sees only ranks.

    References
    ----------
    Neyman (1937), "'Smooth test' for goodness of fit", Skandinavisk Aktuarietidskrift 20.
    Wilson (2019), "The harmonic mean p-value for combining dependent tests", PNAS 116.

    Examples
    --------
    >>> model = dk.Depth(np.arange(100), "smooth")
    >>> model.pattern([np.arange(0, 100, 5), np.arange(60, 80)]).round(2)
    array([0.84, 0.05])
    >>> dk.statistics()["smooth"].weights["ranks"]
    ('location', 2.0)
    """

    weights = WEIGHTS
    takes = "any"
    takes_clusters = True
    draws = 1000

    def __init__(self, reference: dk.Reference, parts: Mapping[str, float] | None = None) -> None:
        if not isinstance(parts, Mapping | None):
            raise TypeError(f"parts must be a dict such as {{'location': 0}}, not {parts!r}.")
        self.reference, self.factors = reference, {part: 1.0 for part, _ in WEIGHTS.values()}
        # With one column T takes a few values that depend on m, and folds give all fits one m.
        self.slow_fit = reference.dimension == 1 or None
        for part, factor in (parts or {}).items():
            name = f"parts[{options.choice('part', part, self.factors)!r}]"
            self.factors[part] = 0.0 if factor == 0 else options.number(name, factor, above=0)

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return True

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def cost(self, size: int) -> dk.Cost:
        width = self.reference.dimension + 100
        return dk.Cost(
            3e-8 * size * width, 10 * size * width, 2e-3 + 3e-8 * self.reference.size * width
        )

    def score(self, patterns: Array) -> Computed:
        return np.logaddexp.reduce([*self._log_evidence(patterns).values()]).clip(0)

    def contributions(self, points: Array) -> dict[str, Array]:
        parts = self._log_evidence(points[:, None])
        total = np.logaddexp.reduce([*parts.values()])
        return {part: np.exp(evidence - total) for part, evidence in parts.items()}

    def group_terms(self, groups: Array | None) -> Callable[[Groupings], list[Term]]:
        reference, scheme = self.reference, self.reference.scheme
        deciding, explain = self._features_within_strata()
        explaining = (
            explain(groups, reference.rng("ties")) if explain and groups is not None else []
        )
        every, replaced = deciding + explaining, {each.part for each in explaining}
        every = [each._replace(values=scheme.features(each.values)) for each in every]
        width = np.mean([each.width for each in every])

        def terms_of(groupings: Groupings) -> list[Term]:
            groupings = scheme.of_units(groupings)

            def task(numbers: Array) -> Array:
                return np.column_stack([every[number].score(groupings) for number in numbers])

            cost = dk.Cost(1e-11 * groupings.labels.size * width * min(len(groupings.sizes), 12))
            found = reference.map(task, np.arange(len(every)), cost, name="smooth").T
            terms = self._weighted(
                [
                    Term(each.part, values, each.weight, number < len(deciding))
                    for number, (each, values) in enumerate(zip(every, found, strict=True))
                ]
            )
            return [t._replace(part=None) if t.decides and t.part in replaced else t for t in terms]

        return terms_of

    def row_terms(self, groups: Array | None) -> list[RowTerm]:
        every, explain = self._features(self.reference.rows[:0])
        if explain and groups is not None:
            explaining = explain(groups, self.reference.rng("ties"))
            replaced = {each.part for each in explaining}
            every = [each for each in every if each.part not in replaced] + explaining
        return self._weighted([RowTerm(e.part, e.thinned(), e.weight, e.largest) for e in every])

    def fit_terms(self, size: int, fitted: Collection[str]) -> Callable[[Fits], list[Term]]:
        if self.reference.metric_options:
            raise TypeError("Statistic 'smooth' takes no metric in a test of fit. 'energy' does.")
        terms_of = FitStatistics(self.reference, fitted)
        return lambda fits: self._weighted(terms_of(fits))

    def _weighted[T: (Term, RowTerm)](self, terms: list[T]) -> list[T]:
        kept = [t._replace(weight=t.weight * f) for t in terms if (f := self.factors[str(t.part)])]
        if not kept:
            raise ValueError(f"parts leaves none of {sorted({str(t.part) for t in terms})}.")
        return kept

    def _features_within_strata(self) -> tuple[list[Features], _Explain | None]:
        """Locations are ranked after each stratum's medians are taken out (Hodges and Lehmann)."""
        reference, kind, none = self.reference, self.reference.kind, self.reference.rows[:0]
        by_metric = reference.metric_options or (reference.has_metric and kind.categorical is None)
        if (
            (strata := reference.scheme.strata) is None
            or by_metric
            or not (kind.has_vectors or kind.has_missing_values)
        ):
            return self._features(none)
        if kind.categorical is None:
            rows = reference.scheme.centred(kind.completed(reference.rows))
        else:
            rows = np.where(
                kind.categorical, reference.rows, reference.scheme.centred(reference.rows)
            )
        centred = self._features(none, reference.with_rows(rows))
        if len(strata) >= _LEAST_IN_A_LARGE_STRATUM * (strata.max() + 1):
            return centred
        deciding, explain = self._features(none)
        others = [each for each in deciding if each.part != "location"]
        return [each for each in centred[0] if each.part == "location"] + others, explain

    def _features(
        self, points: Array, reference: dk.Reference | None = None
    ) -> tuple[list[Features], _Explain | None]:
        """Those of the reference's rows and then of the points, and what gives `aligned` ones."""
        reference, categorical = reference or self.reference, self.reference.kind.categorical
        if categorical is not None and reference.metric_options:
            return of_distances(points, reference.rows, reference.metric), None
        if categorical is not None:
            mixed = Mixed(np.vstack([reference.rows, points]), categorical, reference.size)
            return mixed.deciding(), mixed.explaining
        rows, points = reference.kind.completed(reference.rows), reference.kind.completed(points)
        if reference.has_metric:
            vectors = reference.with_rows(rows).as_vectors()
            return of_distances(reference.vectors(points), vectors.rows, vectors.metric), None
        if not reference.kind.has_vectors:
            raise ValueError(f"Statistic 'smooth' needs a metric for {reference.kind.noun}.")
        columns = Columns(normal_scores(np.vstack([rows, points]), len(rows)), len(rows))
        return of_columns(columns), partial(aligned, rows, columns)

    def _log_evidence(self, patterns: Array) -> dict[str, Array]:
        """For each part, the log of its terms' share of the weighted mean of 1/p."""
        every = self._features(patterns.reshape(-1, patterns.shape[-1]))[0]
        size, shape = self.reference.size, patterns.shape[:2]
        terms = self._weighted([Term(e.part, _surprise(e, size, shape), e.weight) for e in every])
        total, parts = sum(term.weight for term in terms), dict[str, Any]()
        for part, surprise, weight, *_ in terms:
            share = surprise + math.log(weight / total)
            parts[str(part)] = np.logaddexp(parts.get(str(part), -np.inf), share)
        return parts


def _surprise(features: Features, size: int, shape: tuple[int, ...]) -> Computed:
    """Minus the log of the p-value of each pattern's mean features, among the first `size` rows.

    Their squared distance gets the scaled χ² that has its mean and variance, after Satterthwaite,
    and the largest of several gets Bonferroni's bound.
    """
    from scipy.special import log_ndtr

    own = features.of(slice(0, size, -(-size // _MOST_ROWS_FOR_MOMENTS)))
    centre, points = own.mean(axis=0), shape[1]
    own, means = own - centre, features.of(slice(size, None)).reshape(*shape, -1).mean(axis=1)
    squares = np.square(means - centre) / (1 / points + 1 / len(own))
    if features.largest:
        count, found = max(int(np.count_nonzero(own.any(axis=0))), 1), squares.max(axis=1)
        mean, normal, single = 1.0, 2.0, np.square(own).var(axis=0).sum() / count
    else:
        count, found, lengths = 1, squares.sum(axis=1), np.square(own).sum(axis=1)
        products = own @ own.T if own.shape[1] > len(own) else own.T @ own
        mean, normal, single = (
            lengths.mean(),
            2 * np.square(products / len(own)).sum(),
            lengths.var(),
        )
    if mean < NEGLIGIBLE:
        return np.zeros(len(found))
    # The variance goes from that of one row to that of normal features as the pattern grows.
    variance = max(normal + (single - normal) / points, normal / 2)
    # By Wilson and Hilferty, the cube root of a χ² is about normal.
    spread = math.sqrt(variance) / mean / 3
    return (-log_ndtr((1 - spread**2 - np.cbrt(found / mean)) / spread) - math.log(count)).clip(0)
