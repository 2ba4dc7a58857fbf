"""Makes a statistic of patterns from one that takes only single points."""

import math

import numpy as np

from .._core.reference import Reference
from .._core.scorer import Scorer
from .._core.statistic import Statistic
from .._runtime.types import Array, Computed


class DepthGap(Statistic):
    """The mean squared gap between the depths of a pattern's points in itself and in the reference.

    That is how far the pattern's DD-plot strays from the diagonal.
    """

    takes = "curves"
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
