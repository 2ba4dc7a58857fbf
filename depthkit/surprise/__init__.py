"""Puts the keys of any statistic on one scale, on which they can be combined and cut."""

import math

import numpy as np

from .._runtime.types import Array, Computed
from . import _pareto

__all__ = ["LARGEST_CLUMP", "OUTLIER", "Surprise"]

#: The surprise above which a point is an outlier: a tail probability of about 1 in 150.
OUTLIER = 5.0
#: A larger group of rows is a cluster, however far off.
LARGEST_CLUMP = 0.28


class Surprise:
    """Minus the log of a key's upper tail probability, among keys that come from the reference.

    That is by rank up to the 90% quantile. Past it there is a generalised Pareto tail of shape
    0.15, so far points stay in order. Its scale comes from the 97% quantile, so the few largest
    keys have no say in their own surprise.

    Parameters
    ----------
    null : (m,) or (m, k) array
        Each column has a scale of its own. NaN does not count, and an infinite key counts as the
        largest finite one.
    two_sided : bool or (k,) array, default False
        Whether a low key is surprising too.
    step : float or (k,) array, default 0
        That of the rounded values which the keys come from. A tail's scale is at least half of it.
    slack : float, default 0
        Keys that differ by no more than this tie.
    clump : float, default 0
        A clump hides in any tail that is fitted to it. So look among this fraction of the largest
        of (m,) keys for a gap that is wider than the range of all the keys below it. What lies past
        that is left out of the fit, and is an outlier.

    Examples
    --------
    >>> null = np.append(np.linspace(0, 1, 90), np.linspace(5, 6, 10))
    >>> Surprise(null)(np.array([0.5, 5.5, 500])) > OUTLIER
    array([False, False,  True])
    >>> Surprise(null, clump=LARGEST_CLUMP)(np.array([0.5, 5.5])) > OUTLIER
    array([False,  True])
    """

    def __init__(
        self,
        null: Array,
        *,
        two_sided: Array | bool = False,
        step: Array | float = 0.0,
        slack: float = 0,
        clump: float = 0,
    ) -> None:
        self._slack, self._past_a_gap = slack, math.inf
        if clump:
            null, self._past_a_gap = _below_any_gap(np.sort(null), clump)
        lines = null.reshape(len(null), -1).T
        if np.isinf(lines).any():
            finite = np.where(np.isinf(lines), np.nan, lines)
            ends = (np.nan_to_num(f.reduce(finite, 1, keepdims=True)) for f in (np.fmin, np.fmax))
            lines = lines.clip(*ends)
        mirrored = np.broadcast_to(two_sided, len(lines))
        self._mirrors = np.where(mirrored, len(lines) + mirrored.cumsum() - 1, -1).astype(np.intp)
        self._ordered = np.array(np.vstack([lines, -lines[mirrored]]), dtype=float, order="C")
        self._ordered.sort()
        steps = np.broadcast_to(step, len(lines))
        least = np.append(steps, steps[mirrored]) / 2
        self._heights, self._tails = _pareto.fit(self._ordered, least, slack)

    def __call__(self, keys: Array) -> Computed:
        """Return the surprise of (q,) or (q, k) keys, or NaN for NaN."""
        table = np.ascontiguousarray(keys, dtype=float).reshape(len(keys), len(self._mirrors))
        found = _pareto.surprises(
            table, self._ordered, self._heights, self._tails, self._mirrors, self._slack
        ).reshape(keys.shape)
        if self._past_a_gap < math.inf:
            found += OUTLIER * (keys > self._past_a_gap)
        return found

    @property
    def threshold(self) -> float:
        """For one column and one side, the key above which a point is an outlier."""
        ordered, is_outlier = self._ordered[0], self._heights[0] > OUTLIER
        limit = min(_pareto.key_at(self._tails[0], OUTLIER), self._past_a_gap)
        usual = ordered[~is_outlier][-1]
        # A null key is scored by the tail of the others, so it may be an outlier a little sooner.
        halfway = usual / 2 + ordered[is_outlier].min(initial=math.inf) / 2
        return float(max(min(limit, halfway), usual))


def _below_any_gap(ordered: Array, clump: float) -> tuple[Array, float]:
    """The keys below the first gap, and the key past which a point would be beyond one."""
    places = np.arange(math.ceil((1 - clump) * len(ordered)), len(ordered) + 1)
    with np.errstate(all="ignore"):
        limits = 2 * ordered[places - 1] - ordered[0]
    # Where most keys tie, as counts do, their range does not say what a wide gap is.
    has_range = ordered[places // 2] > ordered[0]
    for place in np.flatnonzero(has_range & (np.append(ordered, np.inf)[places] > limits))[:1]:
        return ordered[: places[place]], float(limits[place])
    return ordered, math.inf
