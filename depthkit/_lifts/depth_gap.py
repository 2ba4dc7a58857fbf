"""Makes a statistic of patterns from one that takes only single points."""

import math

import numpy as np

from .._core.functions import prepare_eta
from .._core.reference import Reference
from .._core.registry import etas
from .._core.scorer import Scorer
from .._core.statistic import Statistic
from .._runtime.types import Array, Computed


class DepthGap(Statistic):
    """The mean squared gap between the depths of a pattern's points in itself and in the reference.

    That is how far the pattern's DD-plot strays from the diagonal.
    """

    threaded = False

    def __init__(self, reference: Reference, of: Scorer) -> None:
        self.scorer = of if of.reference is reference else of.on(reference)
        self.remedy = self.scorer.statistic.remedy
        self.name, self.target = etas().resolve(self.scorer.statistic.default_eta(1))
        self.eta = prepare_eta(self.name, self.target, self.scorer, {})

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Computed:
        points = patterns.reshape(-1, 1, patterns.shape[-1])
        outer = np.reshape(self.eta(self.scorer.score(points)), patterns.shape[:2])
        return np.mean(np.square([*map(self._own_depths, patterns)] - outer), axis=1)

    def _own_depths(self, pattern: Array) -> Array:
        own = self.scorer.on(self.scorer.reference.with_rows(pattern))
        return prepare_eta(self.name, self.target, own, {})(own.score(pattern[:, None], own=True))
