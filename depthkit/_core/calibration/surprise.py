"""Puts the keys of any statistic on one scale, on which they can be combined."""

import math
from typing import NamedTuple

import numpy as np

from ..._runtime.types import Array, Computed
from ...rounding import lowered

# The tail starts at a tenth of the null keys from the top, but at least at ten of them. Its scale
# comes from the lower two thirds of those, so the few largest have no say in their own surprise.
_TAIL_FRACTION, _LEAST_IN_THE_TAIL, _UNUSED_FRACTION = 0.1, 10, 0.3
# A little heavier than an exponential tail, as those of distances and of real data are.
_PARETO_SHAPE = 0.15
# Enough to follow the body of any distribution, and few enough to store.
_MOST_KNOTS = 64
# A key that is computed in two ways differs by less than this fraction.
_SAME_KEY = 1e-9


class Surprise(NamedTuple):
    """Minus the log of a key's upper tail probability, among keys that do come from the reference.

    That is by rank in the body, and by a generalised Pareto tail past it, so far points stay in
    order. The fields are plain numbers, which can be stored.
    """

    knots: list[float]
    heights: list[float]
    #: The null keys of the tail in rising order, after the one before it.
    tail: list[float]
    #: The usual difference between two null keys that differ.
    spacing: float

    @classmethod
    def of(cls, null: Array) -> "Surprise":
        """Fit to the null keys. An infinite one counts as the largest finite one."""
        finite = null[np.isfinite(null)]
        ordered = np.sort(null.clip(finite.min(), finite.max()) if len(finite) else np.zeros(1))
        size = len(ordered)
        start = size - max(round(_TAIL_FRACTION * size), min(_LEAST_IN_THE_TAIL, -(-size // 2)))
        knots = np.unique(ordered[np.linspace(0, start, _MOST_KNOTS).round().astype(int)])
        # Keys that tie get the middle of their ranks.
        ranks = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right") + 1) / 2
        heights, tail = -np.log1p(-ranks / (size + 1)), ordered[np.arange(start - 1, size).clip(0)]
        spacing = np.ptp(ordered) / max(len(np.unique(ordered)) - 1, 1) or abs(knots[-1]) or 1.0
        return cls(knots.tolist(), heights.tolist(), tail.tolist(), float(spacing))

    def __call__(self, keys: Array) -> Computed:
        tail, count = np.array(self.tail), len(self.tail) - 1
        unused = math.ceil(_UNUSED_FRACTION * count)
        # A null key gets the tail of the others. With its own, it would seem less far out than a
        # new one, and the p-values of a combination would be too small.
        nearest = tail[tail.searchsorted(lowered(keys, _SAME_KEY)).clip(0, count)]
        is_null = np.abs(keys - nearest) <= _SAME_KEY * np.abs(nearest)
        start, upper = (
            np.where(is_null & (nearest >= tail[place]), tail[place - 1], tail[place])
            for place in (1, count + 1 - unused)
        )
        expected = ((count / unused) ** _PARETO_SHAPE - 1) / _PARETO_SHAPE
        # Where the tail ties, the spacing of the keys is all that is known of its scale.
        ties = upper - start <= _SAME_KEY * self.spacing
        scale = np.where(ties, self.spacing, (upper - start) / (expected or 1))
        with np.errstate(over="ignore"):
            excess = np.maximum(keys - start, 0) / scale
            # Below the first knot it falls towards 0, so the most typical points stay in order too.
            lack = np.maximum(self.knots[0] - keys, 0) / scale
        body = np.interp(keys, self.knots, self.heights) / (1 + lack)
        return body + np.log1p(_PARETO_SHAPE * excess) / _PARETO_SHAPE
