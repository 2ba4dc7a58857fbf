"""The outlier detector's default statistic."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._core.reference import Reference
from .._core.resampling import folds
from .._core.scorer import Scorer
from .._core.scores import Scores
from .._core.statistic import Statistic
from .._runtime.chunks import Cost
from .._runtime.types import Array
from ..whitening import core
from ._space import Space, inverse_root, ridged, scatter

_WEIGHTS = (1, 0.25)


class TwoScales(Statistic):
    """The distances to a near and to a farther neighbour, after a robust, partial whitening.

    The narrow scale follows the shape of the data. The wide one sees past a clump of outliers.

    Parameters
    ----------
    wide : float
        The fraction of the rows within the wide scale. It is more if gross outliers are many.
    refit : bool
        Whether a row that is left out leaves the whitening too, with its fold, as p-values need.
        New points then get the last of those fits, so that neither is favoured.
    """

    sizes = (1, 1)
    size_free = True

    def __init__(self, reference: Reference, wide: float, refit: bool = False) -> None:
        self.reference, size = reference, reference.size
        narrow = min(max(0.05, 5 / size), 50 / size, 0.4)
        self.gammas = narrow, max(narrow, wide, 1.25 * (1 - reference.bulk.mean()))
        self.left_out: Array | None = None
        if refit:
            self.settled, self.left_out = {"refit": False}, np.empty(size)
            for fold, left_out in folds(reference):
                self.fit = _Fit(reference, np.delete(reference.rows, left_out, axis=0), self.gammas)
                self.left_out[fold] = self.fit.leave_one_out(fold)
        else:
            self.fit = _Fit(reference, reference.rows, self.gammas)

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return True

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        placed = self.fit.placed(patterns[:, 0])[:, None]
        return _blend([scale.score(placed) for scale in self.fit.scales])

    def leave_one_out(self, rows: Array) -> Array:
        return self.fit.leave_one_out(rows) if self.left_out is None else self.left_out[rows]

    def cost(self, size: int) -> Cost | None:
        cost = self.fit.scales[1].statistic.cost(1)
        return cost and cost._replace(seconds=2 * cost.seconds)


class _Fit:
    """The two nearest-neighbour statistics of a reference, after whitening by some of its rows."""

    def __init__(self, reference: Reference, rows: Array, gammas: tuple[float, float]) -> None:
        self.space = Space(rows, strict=True)
        self.matrix: Array | None = None
        # The ridge keeps a thin direction from dominating. In a wide table it is all there is.
        ridge = 0.05 + 3.5 * rows.shape[1] / len(rows)
        if ridge < 1:
            standard = self.space(rows)
            inner = standard[core(standard, 0.85, ridge)]
            self.matrix = inverse_root(ridged(scatter(inner) / len(inner), ridge))
        placed = reference.with_rows(self.placed(reference.rows))
        self.scales = [Scorer("neighbors", placed, {"gamma": gamma}) for gamma in gammas]

    def placed(self, points: Array) -> Array:
        standard = self.space(points)
        return standard if self.matrix is None else standard @ self.matrix

    def leave_one_out(self, rows: Array) -> Array:
        return _blend([scale.leave_one_out(rows) for scale in self.scales])


def _blend(radii: list[Scores]) -> Array:
    return np.average([scores.key for scores in radii], axis=0, weights=_WEIGHTS)
