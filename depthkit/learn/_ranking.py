"""The detector's scores of complete rows, and the cut that says how many are outliers."""

import numpy as np

from .._core.scorer import Scorer
from .._runtime.types import Array, Computed
from ._cross_fitted import CUT

_STEPS_OUTWARD = 1.15 ** np.arange(1, 41)


class Ranking:
    """Minus a statistic's keys. The default statistic orders the rows that tie.

    Parameters
    ----------
    default, chosen : Scorer
        On one reference. They are the same if the user chose none.
    gap : float
        The least gap between two keys.
    """

    def __init__(self, default: Scorer, chosen: Scorer, gap: float = 1.0) -> None:
        self.default, self.chosen, self.gap = default, chosen, gap
        self.rows = default.reference.rows

    def __call__(self, points: Array) -> Computed:
        """Score (q, d) new points."""
        outlyingness = self.default.score(points[:, None]).key
        if self.chosen is self.default:
            return -outlyingness
        return self._ordered(self.chosen.score(points[:, None]).key, outlyingness)

    def without(self, rows: Array) -> "Ranking":
        """Return the same ranking, fitted without these rows of the reference."""
        default = self.default.without(rows)
        chosen = default if self.chosen is self.default else self.chosen.without(rows)
        return Ranking(default, chosen, self.gap)

    def outlyingness_of_rows(self) -> Computed:
        """Return the default's T for each reference row among the others. Copies get one value."""
        return self.default.leave_one_out().key[self.default.reference.find(self.rows)]

    def of_rows(self) -> Computed:
        """Score each reference row against the others, and set `gap` from their keys."""
        if self.chosen is self.default:
            return -self.outlyingness_of_rows()
        keys = self.chosen.leave_one_out(folds=True).key[self.default.reference.find(self.rows)]
        gaps = np.diff(np.unique(keys[np.isfinite(keys)]))
        self.gap = float(gaps.min()) if len(gaps) else 1.0
        return self._ordered(keys, self.outlyingness_of_rows())

    def automatic_cut(self, scores: Array) -> float:
        """Return the score below which as many reference rows lie as the default finds far out.

        Between those and the next row, it goes where rows end up that are moved out until they
        are found so. That is what decides new points, above all if the rows are clean.
        """
        if self.chosen is self.default:
            return -CUT
        outlyingness, centre = (
            self.outlyingness_of_rows(),
            np.median(self.default.reference._kind.completed(self.rows), axis=0),
        )
        inner = np.flatnonzero(outlyingness < CUT)
        outer = self.rows[inner[np.argsort(-outlyingness[inner])[:15]]]
        moved = centre + _STEPS_OUTWARD[:, None, None] * (outer - centre)
        far = self.default.score(moved.reshape(-1, 1, len(centre))).key.reshape(moved.shape[:2])
        keys = self.chosen.score(moved[(far >= CUT).argmax(axis=0), range(len(outer)), None]).key
        edge = np.median(self._ordered(keys, np.array(CUT)))
        ordered, count = np.sort(scores), len(scores) - len(inner)
        least = np.nextafter(ordered[count - 1], np.inf) if count else -np.inf
        return float(min(max(edge, least), ordered[count]))

    def _ordered(self, keys: Array, outlyingness: Array) -> Computed:
        """Move each key by less than the gap to the next, the more the farther the row."""
        keys, far = keys.clip(-1e300, 1e300), np.log1p(outlyingness)
        return -keys - np.maximum(self.gap / 2, 1e-9 * np.abs(keys)) * (far / (1 + far))


def cut_at(scores: Array, fraction: float) -> float:
    """Return the quantile, or just past it if flagging the rows that tie there comes nearer."""
    cut, aim = float(np.quantile(scores, fraction)), fraction * len(scores)
    below, through = np.count_nonzero(scores < cut), np.count_nonzero(scores <= cut)
    if through - below > 1 and through - aim < aim - below:
        return (cut + float(scores[scores > cut].min())) / 2
    return cut
