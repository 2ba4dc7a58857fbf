"""The order of points whose T ties: by a second statistic, a distance from the centre."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..._input.defaults import TIE_BREAKER_OF_COORDINATES, TIE_BREAKER_OF_DISTANCES
from ..._runtime.types import Array, Computed
from ...scale import Standardiser
from ..reference import Reference
from ..scorer import Scorer
from ..statistic import Statistic


def tie_breakers(reference: Reference) -> Iterator[Scorer]:
    """Yield candidates, the most invariant first. The last is finite for every row."""
    kind = reference.kind
    if kind.has_coordinates and reference.has_usual_metric:
        if reference.size > 2 * reference.dimension:
            yield Scorer(TIE_BREAKER_OF_COORDINATES[0], reference, TIE_BREAKER_OF_COORDINATES[1])
    elif reference.measures_rows and not reference.metric.fitted:
        yield Scorer(TIE_BREAKER_OF_DISTANCES, reference)
        return
    if kind.has_vectors:
        yield Scorer(StandardisedDistance, reference)


class StandardisedDistance(Statistic):
    """The distance from the median in standardised columns, which needs no more rows than those."""

    takes = "any"
    slow_fit = True

    def __init__(self, reference: Reference) -> None:
        self.reference, self.standardise = (
            reference,
            Standardiser(reference.vectors(reference.rows)),
        )

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return True

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Computed:
        return np.linalg.norm(self.standardise(self.reference.vectors(patterns[:, 0])), axis=1)
