"""Ranks and p-values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Computed, options
from depthkit.rounding import lowered

_DEFAULT_RESAMPLES = 9999
_DEFAULT_SPLITS = 999


class Rank(dk.Eta):
    """The fraction of the reference's own points, or sets of n, with T ≥ t.

    Parameters
    ----------
    resamples : int
        The most points or sets to compare with.
    leave_out : bool
        Score each against the other rows. With False, Dong and Lee's rule, a row is scored
        against a sample that holds it, and so looks more typical than a new point.

    References
    ----------
    Liu and Singh (1993), "A quality index based on data depth and multivariate rank tests", JASA
    88.

    Examples
    --------
    >>> dk.depth([2.5, 9], [1, 2, 3, 4], "mahalanobis", eta="rank")
    array([1., 0.])
    """

    rescores = True

    def __init__(
        self, scorer: dk.Scorer, resamples: int = _DEFAULT_RESAMPLES, leave_out: bool = True
    ) -> None:
        self.scorer, self.calibration = scorer, dk.Calibration(scorer, resamples)
        self.exact, self.leave_out = self.calibration.exact, options.flag("leave_out", leave_out)

    def __call__(self, scores: dk.Scores) -> Computed:
        size = scores.size
        if size == 1 and self._leaves_out(1):
            count, total = self.calibration.among_points(scores)
            return count / np.maximum(total, 1)
        if self._leaves_out(size) and not self.scorer.statistic.size_free:
            scores = self._with_fewer_rows(size).score(scores.patterns)
        fresh = self.scorer.reference.law or self._leaves_out(size)
        null = None if fresh else self._in_sample(size)
        count, others = self.calibration.among_patterns(scores, null)
        if scores.left_out is None:
            return count / others
        own = np.isin(scores.left_out, self.calibration.rows)
        floor = lowered(scores.key, self.scorer.tie_tolerance)
        count -= own & (self.scorer.score(scores.patterns).key >= floor)
        return count / np.maximum(others - own, 1)

    def _leaves_out(self, size: int) -> bool:
        reference = self.scorer.reference
        return self.leave_out and (size == 1 if reference.law else 2 * size <= reference.size)

    def _with_fewer_rows(self, size: int) -> dk.Scorer:
        reference = self.scorer.reference
        return self.scorer.without(reference.rng("spares").choice(reference.size, size, False))

    def _in_sample(self, size: int) -> Iterator[dk.Scores]:
        reference, resamples = self.scorer.reference, self.calibration.resamples
        tuples, rng = self.calibration.rows[:, None], reference.rng("tuples", size)
        if size > 1 and reference.size**size <= resamples and reference.size > 1:
            tuples = np.indices((reference.size,) * size).reshape(size, -1).T
        elif size > 1:
            tuples = rng.integers(reference.size, size=(resamples, size))
        for block in dk.blocks(len(tuples), size * reference.rows.shape[1], 2**22):
            yield self.scorer.score(reference.rows[tuples[block]])


class PValue(dk.Eta):
    """The p-value of the test that the point or pattern comes from the reference's distribution.

    It is (1 + #{T* ≥ t})/(1 + B), for B values T* that do come from the reference.

    Parameters
    ----------
    resamples : int, optional
        The most for B: by default 9,999 rows or draws, or 999 splits for a pattern and a sample.
    held_out : data, optional
        Points that are like the reference's rows, but not among them. They give the T* of points,
        in place of the rows themselves, as in split conformal prediction.

    References
    ----------
    Phipson and Smyth (2010), "Permutation p-values should never be zero", Statistical Applications
    in Genetics and Molecular Biology 9.

    Examples
    --------
    >>> dk.depth([2.5, 9], [1, 2, 3, 4], "mahalanobis", eta="pvalue")
    array([1. , 0.2])
    """

    rescores = True

    def __init__(
        self, scorer: dk.Scorer, resamples: int | None = None, held_out: Any = None
    ) -> None:
        points = None if held_out is None else scorer.reference.kind.points(held_out).patterns[:, 0]
        if points is not None and not len(points):
            raise ValueError("held_out has no points. Leave it out to calibrate on the rows.")
        count = _DEFAULT_RESAMPLES if resamples is None else resamples
        self.calibration = dk.Calibration(scorer, count, points)
        self.exact, self.splits = self.calibration.exact, resamples or _DEFAULT_SPLITS

    def __call__(self, scores: dk.Scores) -> Computed:
        return self.calibration.pvalues(scores, self.splits)
