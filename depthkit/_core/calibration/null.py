"""The keys of points that do come from the reference, to count other points among."""

from functools import cached_property

import numpy as np

from ..._runtime.types import Array, Computed
from ...rounding import lowered
from ..scores import Scores
from .evidence import count_at_least
from .held_out import HeldOutKeys
from .ties import tie_breakers

# A tie-breaker is a distance, whose rounding may be far above that of a count.
_TOLERANCE_OF_A_DISTANCE = 1e-9


class NullKeys:
    """Those of the calibration rows, or of `points` that stand in their place."""

    def __init__(self, keys: HeldOutKeys, points: Array | None) -> None:
        self.keys, self.scorer, self.points = keys, keys.scorer, points
        self.values = self._of(keys, slice(None))
        self.ordered = np.sort(self.values)
        # A fold may give infinity where no other does.
        finite = max(int(np.searchsorted(self.ordered, np.inf)), 1) * self.scorer.refits_slowly
        #: The key from which points tie for last.
        self.greatest = lowered(self.ordered[finite - 1], self.scorer.tie_tolerance)

    def count(self, scores: Scores, equal_rows: Array, own: Array) -> Array:
        """Count those that are at least as outlying as each point. `own` marks any among them."""
        keys = self.keys.of(scores, equal_rows)
        count = count_at_least(self.ordered, keys, self.scorer.tie_tolerance)
        last = (keys >= self.greatest) & (count > own)
        if last.any() and self._tie_breaker:
            breaker, ordered = self._tie_breaker
            distances = breaker.of(breaker.scorer.score(scores.patterns[last]), equal_rows[last])
            count[last] = count_at_least(ordered, distances, _TOLERANCE_OF_A_DISTANCE)
        return count

    def _of(self, keys: HeldOutKeys, chosen: Array | slice) -> Computed:
        rows = keys.rows[chosen] if len(keys.rows) else keys.rows
        if self.points is None:
            return keys.null(rows)
        return keys.of(keys.scorer.score(self.points[chosen, None]), rows)

    @cached_property
    def _tie_breaker(self) -> tuple[HeldOutKeys, Array] | None:
        """The first that is finite for all the null points that tie for last, with their keys."""
        found = None
        for scorer in tie_breakers(self.scorer.reference):
            keys = type(self.keys)(scorer, self.keys.rows)
            found = keys, np.sort(self._of(keys, self.values >= self.greatest))
            if found[1][-1] < np.inf:
                break
        return found
