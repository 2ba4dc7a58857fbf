"""The transforms that are a formula in T."""

import math

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.laws import Law
from depthkit.rounding import TIE_TOLERANCE
from depthkit.search import least_root
from depthkit.weights import order_statistic

_MOST_ROWS_PAIRED = 1000
_ROWS_DRAWN = 12_800


class Reciprocal(dk.Eta):
    """1/(1 + t), for t ≥ 0.

    Examples
    --------
    >>> dk.depth([2, 4], [1, 2, 3], "mahalanobis", eta="reciprocal")
    array([1. , 0.2])
    """

    domain = (0, math.inf)
    takes_weights = True

    def __call__(self, scores: dk.Scores) -> Computed:
        return 1 / (1 + _non_negative(scores, self.scorer))


class Complement(dk.Eta):
    """1 − t, for t from 0 to 1.

    Examples
    --------
    >>> dk.depth([2, 9], [1, 2, 3, 4], "halfspace", eta="complement")
    array([0.5, 0. ])
    """

    domain = (0, 1)
    top = 1.0
    takes_weights = True

    def __call__(self, scores: dk.Scores) -> Array:
        # The constants meet first, so a depth of 1e-23 is not lost in 1 − (1 − 1e-23).
        return (self.top - scores.constant) - scores.varying


class Majority(Complement):
    """3/2 − t, for t from 0 to 1.

    Examples
    --------
    >>> dk.depth([2, 9], [1, 2, 3, 4], "halfspace", eta="majority")
    array([1. , 0.5])
    """

    top = 1.5
    takes_weights = True


class Negative(dk.Eta):
    """−t.

    Examples
    --------
    >>> dk.depth([2, 4], [1, 2, 3], "mahalanobis", eta="negative")
    array([ 0., -4.])
    """

    takes_weights = True

    def __call__(self, scores: dk.Scores) -> Array:
        return 0.0 - scores.total


class Likelihood(dk.Eta):
    """The statistic's constant term, minus t.

    For `energy` that is the mean of the kernel at a point, and it saves the cost of the constant.

    Examples
    --------
    >>> dk.depth([1, 5], [0, 2], "energy", eta="likelihood")
    array([-1., -4.])
    """

    takes_weights = True

    def __call__(self, scores: dk.Scores) -> Array:
        return 0.0 - scores.varying


class Scaled(dk.Eta):
    """1/(1 + t/s), where s is the q-quantile of the distances between reference points.

    Parameters
    ----------
    q : float
        The quantile is of the positive distances, and is sampled past 1,000 rows.

    Examples
    --------
    >>> dk.depth([1, 4], [0, 2], "neighbors", gamma=0.5, eta="scaled").round(2)
    array([0.67, 0.5 ])
    """

    domain = (0, math.inf)
    takes_weights = True

    def __init__(self, scorer: dk.Scorer, q: float = 0.5) -> None:
        self.scorer = scorer
        q = options.number("q", q, above=0, most=1)
        reference = scorer.reference.as_vectors()
        if reference.size > _MOST_ROWS_PAIRED or reference.repeated.size == reference.total:
            reference = reference.repeated
        law = reference.law_on_line
        self.exact = bool(law) or (reference.law is None and reference.size <= _MOST_ROWS_PAIRED)
        self.scale = _spacing_of_law(law, q) if law else _spacing_of_sample(reference, q)

    def __call__(self, scores: dk.Scores) -> Array:
        total = _non_negative(scores, self.scorer)
        return self.scale / (self.scale + total) if self.scale else (total == 0).astype(float)


def _spacing_of_law(law: Law, q: float) -> float:
    same = float(np.square(law.atoms[1]).sum()) if law.discrete else 0.0
    low, high = law.quantile(np.array([1e-15, 1 - 1e-15] if q == 1 else [(1 - q) / 8, (7 + q) / 8]))
    if law.discrete:
        low, high = law.atoms[0][[0, -1]]

    def reached(radius: Array) -> Array:
        chance = law.expect(lambda y: law.within(y, radius), np.array([[low + radius[0]]]))
        return chance >= (same + q * (1 - same)) * (1 - TIE_TOLERANCE)

    return float(least_root(reached, np.array([high - low], dtype=float))[0])


def _spacing_of_sample(reference: dk.Reference, q: float) -> float:
    # A quantile in a tail needs more pairs.
    groups = _groups(reference, 8 if 0.25 <= q <= 0.75 else 64)
    metric, rows, size = reference.metric, reference.rows, groups.shape[1]
    blocks = dk.blocks(len(groups), size * size * rows.shape[1])
    pairs = np.tri(size, k=-1, dtype=bool)
    apart = np.concatenate([metric.within(rows[groups[b]])[:, pairs].ravel() for b in blocks])
    if not apart.any():  # The sampled rows coincide, but a rare one may differ.
        apart = metric.between(rows[:1], rows)[0]
    if reference.copies is not None and apart.any():
        weights = np.outer(reference.copies, reference.copies)[pairs][apart > 0]
        return float(order_statistic(apart[apart > 0], q * weights.sum() * (1 - 1e-12), weights))
    apart = apart[apart > 0]
    place = options.share_of(q, len(apart)) - 1
    return float(np.partition(apart, place)[place]) if len(apart) else 0.0


def _groups(reference: dk.Reference, members: int) -> Array:
    """The rows to pair with one another. Using them all equally often removes most of the error."""
    size, rng = reference.size, reference.rng("pairs")
    if size <= _MOST_ROWS_PAIRED:
        return np.arange(size)[None]
    # Wide rows take long to fetch, so fewer are drawn, in larger groups.
    saving = 4 if members < 32 < reference.dimension else 1
    members *= saving
    each = min(size, _ROWS_DRAWN) // members * members
    rounds = [rng.choice(size, each, False) for _ in range(round(_ROWS_DRAWN / saving / each) or 1)]
    return np.reshape(rounds, (-1, members))


def _non_negative(scores: dk.Scores, scorer: dk.Scorer) -> Array:
    total = scores.total
    if total.min() < -1e-9:
        raise ValueError(
            f"Statistic {scorer.name!r} gave T = {total.min():g}, but this eta needs T ≥ 0. "
            "Use eta='negative', 'rank' or 'pvalue', which suit any range."
        )
    return np.maximum(total, 0)
