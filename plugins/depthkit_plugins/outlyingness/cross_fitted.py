"""What the outlier detector's default statistics share."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array

from .._shared.builtin import BuiltIn

#: The T from which a row is an outlier.
THRESHOLD = 1.0
# Up to here a fold would be so few rows that the fits would differ too much.
_MOST_ROWS_LEFT_OUT_SINGLY = 30


class CrossFitted(BuiltIn):
    """Blends some measures of a row, each on a scale that comes from the reference's own rows.

    Those are measured without their folds. New points get the last of those fits, so that neither
    rows nor points are favoured.
    """

    sizes = (1, 1)

    def __init__(self, reference: dk.Reference, scales: Any = None) -> None:
        self.reference = reference
        self.order = reference.rng("neighbors").permutation(self.inlier_indices())
        self.left_out: Array | None = None
        self.fit = self._without(self.order[:0]) if scales else self._cross_fitted()
        if not scales:
            assert self.left_out is not None
            scales = self.scales_of(self.left_out[:, self.order])
        self.scales, self.settled = scales, {"scales": scales}

    def inlier_indices(self) -> Array:
        """Return the numbers of the rows to fit to."""
        return np.arange(self.reference.size)

    @abstractmethod
    def fitted(self, rows: Array) -> Callable[[Array], Array]:
        """Return what gives the (measures, q) values of points. The rows are in random order."""

    @abstractmethod
    def scales_of(self, measures: Array) -> Any:
        """Return, as plain numbers, what `blend` needs to know of the rows' measures."""

    @abstractmethod
    def blend(self, measures: Array) -> Array:
        """Return T, which is above the `THRESHOLD` for an outlier."""

    def outlier_threshold(self) -> float:
        return THRESHOLD

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        return self.blend(np.hstack([self.fit(points[b]) for b in dk.blocks(*points.shape)]))

    def leave_one_out(self, rows: Array) -> Array:
        if self.left_out is None:
            self._cross_fitted()
        assert self.left_out is not None
        return self.blend(self.left_out[:, rows])

    def _cross_fitted(self) -> Callable[[Array], Array]:
        reference, numbers, found = self.reference, [], []
        singly = reference.size <= _MOST_ROWS_LEFT_OUT_SINGLY
        for fold, left_out in reference.folds(singly):
            fit = self._without(left_out)
            numbers.append(fold)
            found.append(fit(reference.rows[fold]))
        self.left_out = np.hstack(found)[:, np.argsort(np.concatenate(numbers))]
        return self._without(np.arange(0)) if singly else fit

    def _without(self, rows: Array) -> Callable[[Array], Array]:
        kept = self.order[~np.isin(self.order, rows)]
        return self.fitted(self.reference.rows[kept if len(kept) else self.order])
