"""Makes one test of several statistics that were computed on the same resamples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._runtime.types import Array, Computed
from .._runtime.waits import warn
from ..rounding import TIE_TOLERANCE, lowered, tie_floors
from .result import TestResult

_LEAST_FOR_A_TAIL = 100


class Term(NamedTuple):
    """One statistic in a test."""

    #: The entry of `parts` that it counts towards, if any.
    part: str | None
    #: T for the data, and then for each resample.
    values: Array
    #: Its fraction of the test's 5%.
    weight: float = 1.0
    #: False if it only serves `parts`.
    decides: bool = True
    #: What to add to the values to get T itself.
    constant: float = 0.0


def joined(tests: Sequence[Sequence[Term]]) -> list[Term]:
    """Give each list of terms the same weight in all."""
    totals = [sum(term.weight for term in terms if term.decides) for terms in tests]
    return [
        term._replace(weight=term.weight / total)
        for terms, total in zip(tests, totals, strict=True)
        for term in terms
    ]


def averaged(terms: Sequence[Term]) -> Term:
    """Make one term of a few that are on one scale."""
    return terms[0]._replace(
        values=np.mean([term.values for term in terms], axis=0),
        constant=float(np.mean([term.constant for term in terms])),
    )


def conclude(terms: Sequence[Term], tolerance: float = TIE_TOLERANCE) -> TestResult:
    """Refer the weighted mean of 1/p to the same resamples.

    The data are treated as one of the resamples throughout, so the test is as exact as those are.
    Unlike Cauchy's combination, no term with p = 1 can veto the others.
    """
    weights = np.array([term.weight for term in terms])
    deciding = np.array([term.decides for term in terms])
    names = np.array([term.part for term in terms], dtype=object)
    evidence = np.array([_evidence(term.values, tolerance) for term in terms])

    def mean_of(chosen: Array) -> Computed:
        return np.average(evidence[chosen], axis=0, weights=weights[chosen])

    overall = mean_of(deciding)
    pvalue = pvalue_of(overall)
    parts = {name: mean_of(names == name) for name in dict.fromkeys(names) if name is not None}
    adjusted = _stepped_down(parts, pvalue)
    counts = [_at_least(term.values, tolerance) for term in terms[:2]]
    if len(parts) > 1 or len(terms) > 2 or not np.array_equal(counts[0], counts[-1]):
        totals, name = np.log10(overall).round(12) + 0.0, "combined evidence"
    else:
        only = averaged(terms)
        totals, name = only.values + only.constant, names[0]
    return TestResult(float(totals[0]), pvalue, totals[1:], adjusted, name)


def warn_if_blind(terms: Sequence[Term]) -> None:
    """Say so if a p-value of 1 is no sign of agreement, since no other was possible."""
    count = len(terms[0].values)
    if count >= 20 and all(_at_least(term.values, TIE_TOLERANCE).min() == count for term in terms):
        warn(
            "The statistic is the same for the data and for every resample, so this test can find "
            "nothing. Try another statistic, metric or bandwidth, or fit fewer parameters."
        )


def pvalue_of(evidence: Array) -> float:
    """The fraction of the values that are at least the first, which is the data's."""
    return float(np.mean(evidence >= lowered(evidence[0])))


def _at_least(values: Array, tolerance: float) -> Array:
    """Count the values that are at least as large as each."""
    order, counts = np.argsort(values), np.empty(len(values), int)
    # A search for values that are in order stays in the cache.
    ordered = values[order]
    counts[order] = len(values) - np.searchsorted(ordered, tie_floors(ordered, tolerance))
    return counts


def _evidence(values: Array, tolerance: float) -> Array:
    """Return 1/p for each value.

    Ranks cannot tell the largest from the largest of another term, however far out it is. So it
    gets what an exponential tail through the next few would give it.
    """
    counts = _at_least(values, tolerance)
    evidence: Array = len(values) / counts
    if len(values) >= _LEAST_FOR_A_TAIL and counts.min() == 1:
        *tail, largest = np.sort(values)[-len(values) // 10 :]
        with np.errstate(all="ignore"):
            steps = (largest - tail[-1]) / (np.mean(tail) - tail[0])
        evidence[counts == 1] *= max(np.exp(np.nan_to_num(steps).clip(0, 20)) / 2, 1)
    return evidence


def _stepped_down(parts: dict[str, Array], overall: float) -> dict[str, float]:
    """Westfall and Young's adjusted p-values, none of which is below that of the whole test."""
    evidence = {name: _evidence(np.log(values), TIE_TOLERANCE) for name, values in parts.items()}
    order, pvalue, adjusted = sorted(parts, key=lambda name: -evidence[name][0]), overall, {}
    for place, name in enumerate(order):
        largest = np.max([evidence[later] for later in order[place:]], axis=0)
        adjusted[name] = pvalue = max(pvalue, pvalue_of(largest))
    return {name: adjusted[name] for name in parts}
