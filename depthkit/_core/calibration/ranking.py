"""Real-valued scores with every tie ordered, and the thresholds that flag outliers among them."""

from functools import cached_property

import numpy as np

from ..._runtime.types import Array, Computed
from ...protocols import OwnKeys
from ...rounding import lowered
from ...scale import median
from ...surprise import LARGEST_CLUMP, OUTLIER, Surprise
from ..scorer import Scorer
from .held_out import HeldOutKeys

# So many of the most outlying inliers are moved outward, in steps of 15%, until they are outliers.
_ROWS_MOVED, _STEPS_OUTWARD = 15, 1.15 ** np.arange(1, 41)


class Ranking:
    """Minus a statistic's keys. A second statistic orders the points that tie.

    Parameters
    ----------
    chosen, tie_breaker : Scorer
        On one reference. They may be the same. The second also decides how many rows are outliers,
        if the first is bounded.
    novelty : bool
        Whether the rows are clean, so that a clump of them is no outlier.
    spacing : float, optional
        The least difference between two keys of the rows, if that is known.
    """

    def __init__(
        self, chosen: Scorer, tie_breaker: Scorer, novelty: bool, spacing: float | None = None
    ) -> None:
        self.chosen, self.tie_breaker, self.rows = chosen, tie_breaker, chosen.reference.rows
        self._numbers = np.arange(len(self.rows))
        scorers = [chosen] if chosen is tie_breaker else [chosen, tie_breaker]
        self._held_out = [HeldOutKeys(scorer, self._numbers) for scorer in scorers]
        self.novelty, self._decider = novelty, chosen if chosen.is_unbounded else tie_breaker
        if spacing is not None:
            self.spacing = spacing

    def __call__(self, points: Array) -> Computed:
        """Score (q, d) new points."""
        return self._ordered(*(each.scorer.score(points[:, None]).key for each in self._held_out))

    def without(self, rows: Array) -> Ranking:
        """Return the same ranking, fitted without these rows of the reference."""
        rest = [each.scorer.without(rows) for each in self._held_out]
        return Ranking(rest[0], rest[-1], self.novelty, self.spacing)

    def of_rows(self) -> Computed:
        """Score each reference row against the others. Duplicates get one score."""
        return self._ordered(*self._own_keys)

    def held_out(self) -> Computed:
        """Return the `calibrated` scores of the rows."""
        return self._ordered(*(each.of_rows(self._numbers) for each in self._held_out))

    def null(self) -> Computed:
        """Return the scores that the rows would get as new points."""
        return self._ordered(*(each.null(self._numbers) for each in self._held_out))

    def calibrated(self, points: Array) -> Computed:
        """Score new points so that neither they nor the `null` scores are favoured."""
        rows = self.chosen.reference.find(points)
        each = (keys.of(keys.scorer.score(points[:, None]), rows) for keys in self._held_out)
        return self._ordered(*each)

    @cached_property
    def spacing(self) -> float:
        keys = self._own_keys[0]
        differences = np.diff(np.unique(keys[np.isfinite(keys)]))
        return float(differences.min()) if len(differences) else 1.0

    @cached_property
    def inliers(self) -> Computed:
        """Marks the rows that are not far out."""
        return self._outlyingness <= self._limit

    def automatic_threshold(self, scores: Array) -> float:
        """Return the score below which as many of the rows' scores lie as are not `inliers`.

        Between those and the next row, it goes where rows end up that are moved out until they
        are outliers. That is what decides new points, above all if the rows are clean.
        """
        if self.chosen is self.tie_breaker:
            return -self._limit
        if self._decider is self.chosen:  # Whatever ties with the limit is within it.
            edge = self._ordered(np.array(self._limit), np.array(1e300))
        else:
            edge = np.median(self._ordered(self._keys_at_the_limit(), np.array(self._limit)))
        ordered, count = np.sort(scores), int(np.count_nonzero(~self.inliers))
        least = np.nextafter(ordered[count - 1], np.inf) if count else -np.inf
        return float(min(max(edge, least), ordered[min(count, len(scores) - 1)]))

    def _keys_at_the_limit(self) -> Computed:
        kind, inliers = self.chosen.reference.kind, np.flatnonzero(self.inliers)
        if not (kind.has_vectors and len(inliers)):  # Objects cannot be moved.
            return self._own_keys[0][inliers].max(initial=-np.inf)
        centre = median(kind.completed(self.rows))
        outer = self.rows[inliers[np.argsort(-self._outlyingness[inliers])[:_ROWS_MOVED]]]
        moved = centre + _STEPS_OUTWARD[:, None, None] * (outer - centre)
        far = self.tie_breaker.score(moved.reshape(-1, 1, len(centre))).key >= self._limit
        first = far.reshape(moved.shape[:2]).argmax(axis=0)
        return self.chosen.score(moved[first, range(len(outer)), None]).key

    @property
    def _outlyingness(self) -> Array:
        return self._own_keys[0 if self._decider is self.chosen else -1]

    @cached_property
    def _own_keys(self) -> list[Array]:
        first_copies = self.chosen.reference.find(self.rows)
        return [
            quick.own_keys()[first_copies]
            if (quick := each.scorer.fast_path(OwnKeys))
            else each.of_rows(self._numbers)
            for each in self._held_out
        ]

    @cached_property
    def _limit(self) -> float:
        """The deciding key above which a point is an outlier."""
        if not self._decider.statistic.is_surprise:
            clump = 0 if self.novelty else LARGEST_CLUMP
            limit = Surprise(self._outlyingness, clump=clump).threshold
        elif self.novelty:
            # Clean rows show their own tail. The cap keeps a few wild ones from hiding outliers.
            own = np.quantile(self._outlyingness, 1 - np.exp(-OUTLIER), method="lower")
            limit = np.clip(own, OUTLIER, 2 * OUTLIER)
        else:
            return OUTLIER
        # It may be one of many keys that differ only by rounding, and those are all within it.
        return float(-lowered(np.array(-limit)))

    def _ordered(self, keys: Array, outlyingness: Array | None = None) -> Computed:
        """Move each key by less than the spacing, the more the farther out the point is."""
        if outlyingness is None:
            return -keys
        keys, far = keys.clip(-1e300, 1e300), np.log1p(outlyingness)
        return -keys - np.maximum(self.spacing / 2, 1e-9 * np.abs(keys)) * (far / (1 + far))


def threshold_at(scores: Array, fraction: float) -> float:
    """Return the quantile, or just past it if flagging the rows that tie there comes nearer."""
    threshold, aim = float(np.quantile(scores, fraction)), fraction * len(scores)
    below, through = np.count_nonzero(scores < threshold), np.count_nonzero(scores <= threshold)
    if through - below > 1 and through - aim < aim - below:
        return (threshold + float(scores[scores > threshold].min())) / 2
    return threshold
