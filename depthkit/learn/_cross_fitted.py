"""What the outlier detector's default statistics share."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.reference import Reference
from .._core.resampling import folds
from .._core.statistic import Statistic
from .._runtime.chunks import blocks
from .._runtime.types import Array

#: The T from which a row is an outlier.
CUT = 1.0
_MOST_ROWS_LEFT_OUT_SINGLY = 30


class CrossFitted(Statistic):
    """Blends some measures of a row, each on a scale that comes from the reference's own rows.

    Those are measured without their folds. New points get the last of those fits, so that neither
    rows nor points are favoured.

    Parameters
    ----------
    clump : float
        The largest fraction of the rows that is a clump of outliers, rather than a cluster.
    scales : list, optional
        Those of an earlier fit, which saves the folds.
    """

    sizes = (1, 1)
    size_free = True

    def __init__(self, reference: Reference, clump: float = 0.25, scales: Any = None) -> None:
        self.reference, self.clump = reference, clump
        self.order = reference.rng("neighbors").permutation(self.tame_rows())
        self.left_out: Array | None = None
        self.fit = self._without(self.order[:0]) if scales else self._cross_fitted()
        if not scales:
            assert self.left_out is not None
            scales = [self.scale_of(part[self.order]) for part in self.left_out]
        self.scales, self.settled = scales, {"scales": scales}

    def tame_rows(self) -> Array:
        """Return the numbers of the rows to fit to."""
        return np.arange(self.reference.size)

    @abstractmethod
    def fitted(self, rows: Array) -> Callable[[Array], Array]:
        """Return what gives the (measures, q) values of points. The rows are in random order."""

    @abstractmethod
    def scale_of(self, values: Array) -> Any:
        """Return a function that turns one measure into robust standard deviations."""

    @abstractmethod
    def blend(self, deviations: Array) -> Array:
        """Return T, which is above `CUT` for an outlier."""

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        points = patterns[:, 0]
        return self.blend(
            self.deviations(np.hstack([self.fit(points[b]) for b in blocks(*points.shape)]))
        )

    def leave_one_out(self, rows: Array) -> Array:
        if self.left_out is None:
            self._cross_fitted()
        assert self.left_out is not None
        return self.blend(self.deviations(self.left_out[:, rows]))

    def deviations(self, measures: Array) -> Array:
        """Put each measure on its scale."""
        return np.array([scale(part) for scale, part in zip(self.scales, measures, strict=True)])

    def _cross_fitted(self) -> Callable[[Array], Array]:
        reference, numbers, found = self.reference, [], []
        singly = reference.size <= _MOST_ROWS_LEFT_OUT_SINGLY
        for fold, left_out in folds(reference, singly):
            fit = self._without(left_out)
            numbers.append(fold)
            found.append(fit(reference.rows[fold]))
        self.left_out = np.hstack(found)[:, np.argsort(np.concatenate(numbers))]
        return self._without(np.arange(0)) if singly else fit

    def _without(self, rows: Array) -> Callable[[Array], Array]:
        kept = self.order[~np.isin(self.order, rows)]
        return self.fitted(self.reference.rows[kept if len(kept) else self.order])
