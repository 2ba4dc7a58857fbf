"""P-values among resamples, and one test from several statistics on the same resamples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._runtime.types import Array, Computed
from ...protocols import Term
from ...rounding import TIE_TOLERANCE, lowered, tie_floors

# The largest value's evidence is extrapolated from the top tenth, if that is at least ten values.
_TAIL_DIVISOR, _LEAST_FOR_A_TAIL = 10, 100
# In e-folds. Past this, more evidence changes no p-value.
_MOST_EXTRAPOLATION = 20


class Conclusion(NamedTuple):
    """The first fields of a `TestResult`."""

    statistic: float
    pvalue: float
    null_distribution: Array
    parts: dict[str, float]
    name: str


def count_at_least(ordered: Array, keys: Array, tolerance: float = TIE_TOLERANCE) -> Computed:
    """Count the sorted null values that are at least as large as each key, or tie with it."""
    return len(ordered) - np.searchsorted(ordered, lowered(keys, tolerance))


def counts_among(values: Array, tolerance: float = TIE_TOLERANCE) -> Array:
    """The same for each of a statistic's values over some resamples, itself included."""
    order, counts = np.argsort(values), np.empty(len(values), int)
    # A search for values that are in order stays in the cache.
    ordered = values[order]
    counts[order] = count_at_least(ordered, tie_floors(ordered, tolerance), 0)
    return counts


def pvalue_of(evidence: Array) -> float:
    """The fraction of the values that are at least the first, which is the data's."""
    return float(np.mean(evidence >= lowered(evidence[0])))


def averaged(terms: Sequence[Term]) -> Term:
    """Make one term of a few that are on one scale."""
    return terms[0]._replace(
        values=np.mean([term.values for term in terms], axis=0),
        constant=float(np.mean([term.constant for term in terms])),
    )


def conclude(terms: Sequence[Term], tolerance: float = TIE_TOLERANCE) -> Conclusion:
    """Refer the weighted mean of 1/p to the same resamples. Each term has the data's value first.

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
    adjusted = _adjusted(parts, pvalue)
    counts = [counts_among(term.values, tolerance) for term in terms[:2]]
    if len(parts) != 1 or len(terms) > 2 or not np.array_equal(counts[0], counts[-1]):
        totals, name = np.log10(overall).round(12) + 0.0, "combined evidence"
    else:
        only = averaged(terms)
        totals, name = only.values + only.constant, next(iter(parts))
    return Conclusion(float(totals[0]), pvalue, totals[1:], adjusted, name)


def _evidence(values: Array, tolerance: float) -> Array:
    """Return 1/p for each value.

    Ranks cannot tell the largest from the largest of another term, however far out it is. So it
    gets what an exponential tail through the next few would give it.
    """
    counts = counts_among(values, tolerance)
    evidence: Array = len(values) / counts
    if len(values) >= _LEAST_FOR_A_TAIL and counts.min() == 1:
        *tail, largest = np.sort(values)[-len(values) // _TAIL_DIVISOR :]
        with np.errstate(all="ignore"):
            folds = np.nan_to_num((largest - tail[-1]) / (np.mean(tail) - tail[0]))
        evidence[counts == 1] *= max(np.exp(folds.clip(0, _MOST_EXTRAPOLATION)) / 2, 1)
    return evidence


def stepped_down(evidence: Array, least: float = 0.0) -> Array:
    """Return Westfall and Young's adjusted p-value for each line. The data's value is first."""
    order = np.argsort(-evidence[:, 0], kind="stable")
    largest = np.maximum.accumulate(evidence[order[::-1]])[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate([*map(pvalue_of, largest)]).clip(least)
    return adjusted


def _adjusted(parts: dict[str, Array], overall: float) -> dict[str, float]:
    """No part's p-value is below that of the whole test."""
    evidence = np.array([_evidence(np.log(values), TIE_TOLERANCE) for values in parts.values()])
    return dict(zip(parts, stepped_down(evidence, overall).tolist(), strict=True)) if parts else {}
