"""The distribution function of the reference along a direction, for one-sample tests."""

from typing import Any

import numpy as np

from .._runtime.types import Array, Computed
from ..groups import rank_rule
from .reference import Reference


def has_exact_margins(reference: Reference) -> bool:
    """Whether every projection's distribution function is known, rather than estimated."""
    return bool(reference.law and (reference.law.on_line or reference.law.mixture))


def heights(points: Array, directions: Array) -> Computed:
    """Project (..., d) points to (K, ...). Unlike BLAS, it gives equal points equal heights."""
    return np.array([(points * direction).sum(axis=-1) for direction in directions])


class Margin:
    """Called with values, it gives F(x): the distribution's own, or a sample's by the rank rule."""

    def __init__(self, reference: Reference, direction: Array) -> None:
        self.direction, self.law = (
            direction,
            reference.law if has_exact_margins(reference) else None,
        )
        self.ordered = (
            np.empty(0) if self.law else np.sort(heights(reference.rows, direction[None])[0])
        )

    def __call__(self, values: Any) -> Array:
        below, _, equal = self._tails(np.asarray(values, dtype=float))
        rows = len(self.ordered)
        return (below + (equal + 1) / 2) / (rows + 1) if rows else below + equal

    def ranks(self, samples: Array) -> Array:
        """Return F of each of (k, n) samples in rising order, with equal values spread out."""
        return rank_rule(*self._tails(samples), len(self.ordered))[0]

    def _tails(self, values: Array) -> tuple[Computed, Computed, Computed]:
        """The weight below, above and at each value."""
        law = self.law
        if law is None:
            below, at_most = (self.ordered.searchsorted(values, side) for side in ("left", "right"))
            return below, len(self.ordered) - at_most, at_most - below
        if law.mixture:
            sides = law.mixture.tails(self.direction[None], values[None])
            return sides[0][0], sides[1][0], np.zeros(values.shape)
        sign = int(self.direction[0])
        below, above = (law.below(sign * values), law.above(sign * values))[::sign]
        return below, above, law.mass(sign * values)
