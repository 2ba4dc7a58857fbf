"""The outlier detector's default statistic for tables."""

import depthkit as dk
from depthkit import Array, options

from .calibrated import OfTables
from .cells import E_, Cells
from .distances import Isolation, Remoteness

_PARTS = {"cells": Cells, "neighbors": Isolation, "distance": Remoteness}
_WEIGHTS = E_.get("w", (2, 2, 1))
_WEIGHTS_OF_NOVELTY = E_.get("wn", (1, 100, 1))


class Outlyingness(OfTables):
    """Combines a row's `cells`, the distance to a neighbour, and a robust Mahalanobis distance.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((100, 3))
    >>> dk.Depth(X, "outlyingness").statistic([[0, 1, 0], [0, 9, 0]]) > 5
    array([False,  True])
    """

    def __init__(self, reference: dk.Reference, novelty: bool = False) -> None:
        self.reference = reference
        weights = _WEIGHTS_OF_NOVELTY if options.flag("novelty", novelty) else _WEIGHTS
        self.scorer = dk.Scorer(dk.combined(_PARTS, weights), reference, {"novelty": novelty})
        self.combined = self.scorer.statistic

    def score(self, patterns: Array) -> dk.Score:
        return self.combined.score(patterns)

    def leave_one_out(self, rows: Array) -> Array:
        return self.scorer.leave_one_out(rows).key

    def contributions(self, points: Array) -> dict[str, Array]:
        return self.combined.contributions(points)

    def cost(self, size: int) -> dk.Cost | None:
        return self.combined.cost(size)
