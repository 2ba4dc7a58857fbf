"""Outlyingness by which to order the points that a statistic finds equally bad."""

from collections.abc import Iterator

import numpy as np

import depthkit as dk
from depthkit import Array, Computed

from .._shared.builtin import BuiltIn


def tie_breakers(reference: dk.Reference) -> Iterator[dk.Scorer]:
    """Yield candidates, the most invariant first. The last is finite for every row."""
    if reference.has_curves:
        yield dk.Scorer(CurveDistance, reference)
        return
    if not reference.has_usual_metric:
        if not reference.metric.fitted:
            yield dk.Scorer("energy", reference)
            return
    elif reference.size > 2 * reference.dimension:
        yield dk.Scorer("mahalanobis", reference, {"estimator": "robust"})
    yield dk.Scorer(StandardisedDistance, reference)


class StandardisedDistance(BuiltIn):
    """The distance from the median in mean deviations, which needs no more rows than columns."""

    size_free, slow_fit = False, True

    def __init__(self, reference: dk.Reference) -> None:
        self.centre = np.median(reference.rows, axis=0)
        deviations = np.abs(reference.rows - self.centre).mean(axis=0)
        self.slack, self.size = 2 * reference.rounding(self.centre), reference.size
        self.is_constant = deviations <= self.slack / 2
        self.scale = np.where(self.is_constant, 1, deviations)

    def score(self, patterns: Array) -> Computed:
        gaps = np.abs(patterns[:, 0] - self.centre)
        # A lone departure from a constant is m deviations out. One that no row made is farther.
        unseen = 2 * self.size * (self.is_constant & (gaps > self.slack))
        return np.linalg.norm(gaps / self.scale + unseen, axis=1)


class CurveDistance(StandardisedDistance):
    """The same for curves, with their gaps bridged."""

    takes = "curves"

    def __init__(self, reference: dk.Reference) -> None:
        super().__init__(reference.as_vectors())
        self.reference = reference

    def score(self, patterns: Array) -> Computed:
        return super().score(self.reference.vectors(patterns))
