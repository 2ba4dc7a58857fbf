"""Makes the terms of a test of groups, or of fit, from any statistic."""

import math
from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from .. import protocols
from .._core.calibration.evidence import averaged
from .._core.calibration.permutation import TermsOf
from .._core.reference import Reference
from .._core.scorer import Scorer
from .._core.statistic import Statistic
from .._runtime.types import Array, Computed
from .._runtime.waits import paced
from ..groups import Groupings
from ..laws import Fits
from ..protocols import Term


def group_terms(scorer: Scorer, groups: Array | None) -> TermsOf:
    """Return what gives a statistic's terms for a block of groupings of its reference's rows."""
    if own := scorer.fast_path(protocols.GroupTerms):
        return own.group_terms(groups)
    if quick := scorer.fast_path(protocols.QuickGroups):
        return lambda groupings: [Term(scorer.name, scorer.score_groups(quick, groupings))]
    if among := scorer.fast_path(protocols.QuickSubsets):
        return partial(_depth_differences, scorer, among)
    return partial(_each_against_the_rest, _of_patterns(scorer), groups)


def fit_terms(scorer: Scorer, size: int, fitted: Collection[str]) -> Callable[[Fits], list[Term]]:
    """Return what gives a statistic's terms for samples of a size, each against its fit."""
    if own := scorer.fast_path(protocols.FitTerms):
        return own.fit_terms(size, fitted)
    scorer, reference = _of_patterns(scorer), scorer.reference
    assert reference.law is not None
    # A statistic that the fit makes 0 must tie, rather than rank its rounding.
    unfitted = reference.law.patterns(3, size, reference.rng("usual size"))
    negligible = 1e-9 * np.nan_to_num(np.abs(scorer.score(unfitted).total).min(), posinf=0)

    def terms_of(fits: Fits) -> list[Term]:
        if fits.law:
            each = (scorer.on(reference.of(fits.law(k))) for k in range(len(fits.samples)))
            pairs = zip(each, fits.samples, strict=True)
            totals = np.concatenate([own.score(sample[None]).total for own, sample in pairs])
        else:
            totals = scorer.score(fits.samples).total
        return [Term(scorer.name, np.where(np.abs(totals) < negligible, 0, totals))]

    return terms_of


def _each_against_the_rest(
    scorer: Scorer, groups: Array | None, groupings: Groupings
) -> list[Term]:
    sizes, reference = groupings.sizes, scorer.reference
    least, most = scorer.statistic.sizes
    for size in sizes[(sizes < least) | (sizes > most)][:1]:
        limit = f"at least {least}" if size < least else f"at most {most}"
        raise ValueError(
            f"Statistic {scorer.name!r} takes groups of {limit} rows, but one has {size}. The "
            "default takes any size."
        )
    terms, one_test = [], len(sizes) == 2 and scorer.statistic.symmetric
    for group in paced([g for g, size in enumerate(sizes) if not one_test or size == min(sizes)]):
        values, constant = scorer.score_splits(members := groupings.members(group)), 0.0
        is_wanted = len(sizes) == 2 or reference.scheme.clusters is not None
        if groups is not None and is_wanted and np.isfinite(values[0]):
            rows = members[0]
            constant = scorer.without(rows).score(reference.rows[None, rows]).total[0] - values[0]
        terms.append(Term(scorer.name, values, constant=constant))
    return [averaged(terms)] if one_test else terms


def _depth_differences(
    scorer: Scorer, statistic: protocols.QuickSubsets, groupings: Groupings
) -> list[Term]:
    """The `DepthDifference` of each group from the rest. Two groups share their depths."""
    size, count = scorer.reference.size, len(groupings.sizes)
    scorer.check_work(len(groupings) * count, scorer.statistic.split_cost(size))

    def task(labels: Array) -> Array:
        found = []
        for group in range(count if count > 2 else 1):
            marks = labels == group
            squares = np.square(statistic.depths_among(marks) - statistic.depths_among(~marks))
            found += [squares.mean(axis=1, where=x) for x in (marks, ~marks)[: 1 + (count == 2)]]
        return np.array(found)

    found = scorer.over_splits(task, groupings.labels, size)
    return [Term(scorer.name, values) for values in found]


def _of_patterns(scorer: Scorer) -> Scorer:
    if scorer.statistic.sizes[1] > 1:
        return scorer
    lifted = Scorer(DepthDifference, scorer.reference, {"of": scorer})
    lifted.name = scorer.name
    return lifted


class DepthDifference(Statistic):
    """The mean squared difference of a pattern's points' depths in itself and in the reference.

    That is how far the pattern's DD-plot strays from the diagonal.
    """

    takes = "any"
    threaded = False

    def __init__(self, reference: Reference, of: Scorer) -> None:
        self.scorer = of if of.reference is reference else of.on(reference)
        self.remedy = self.scorer.statistic.remedy

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Computed:
        reference, points = self.scorer.reference, patterns.reshape(-1, patterns.shape[-1])
        own = [self.scorer.on(reference.with_rows(p)).depths(p, own=True) for p in patterns]
        return np.square(own - self.scorer.depths(points).reshape(len(patterns), -1)).mean(axis=1)
