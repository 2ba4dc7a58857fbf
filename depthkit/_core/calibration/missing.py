"""Compares an incomplete point with rows from which the same cells were removed.

Any rule for a missing value biases T. This way the point and those rows share the bias.
"""

import math
from collections.abc import Hashable, Iterator
from functools import cached_property

import numpy as np

from ..._input.row_index import RowIndex
from ..._runtime.chunks import blocks
from ..._runtime.types import Array, Computed
from ...rounding import thinned
from ..reference import Reference
from ..scorer import Scorer
from ..scores import Scores
from .held_out import HeldOutKeys

# Each pattern costs a pass over the rows. So patterns share one if there are more than this, by
# each twentieth of the columns that is missing, and from the patterns that occur if enough do.
_MOST_PATTERNS_OF_A_COUNT, _BANDS, _LEAST_SEEN = 50, 20, 10


def by_pattern(missing: Array) -> Iterator[tuple[Hashable, Array]]:
    """Yield a key for each pattern of (q, d) missing cells, and the numbers of its rows."""
    counts, width = missing.sum(axis=1), missing.shape[1]
    few = np.array([math.comb(width, min(g, width - g, 9)) for g in range(width + 1)])
    own = (few[counts] <= _MOST_PATTERNS_OF_A_COUNT) & (counts < width)
    kinds = -_band(counts, width)
    kinds[own] = RowIndex(missing[own] * 1.0).first_copies
    order = np.argsort(kinds, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1) if len(order) else ():
        yield missing[alike[0]].tobytes() if own[alike[0]] else int(-kinds[alike[0]]), alike


def masks_of(key: Hashable, missing: Array, rng: np.random.Generator) -> Computed:
    """Return that pattern, or one of its band for each row of `missing`: as they occur there."""
    size, width = missing.shape
    if isinstance(key, bytes):
        return np.frombuffer(key, dtype=bool)
    seen = missing[_band(missing.sum(axis=1), width) == key]
    if len(seen) >= _LEAST_SEEN:
        return rng.choice(seen, size)
    counts = rng.choice(np.flatnonzero(_band(np.arange(width + 1), width) == key), (size, 1))
    return rng.random((size, width)).argsort(axis=1) < counts


def _band(counts: Array, width: int) -> Computed:
    """Each count of up to 20 columns, and else each twentieth, has a number of its own."""
    return -(-counts * _BANDS // width)


def completed(points: Array, reference: Reference) -> Array:
    """Fill each missing cell from the nearest row that has it, if any has."""
    points, missing = np.array(points), np.isnan(points) & ~np.isnan(reference.rows).all(axis=0)
    for column in np.flatnonzero(missing.any(axis=0)):
        donors = thinned(reference.rows[~np.isnan(reference.rows[:, column])])
        lacking = np.flatnonzero(missing[:, column])
        for rows in (lacking[block] for block in blocks(len(lacking), len(donors))):
            nearest = reference.metric.between(points[rows], donors).argmin(axis=1)
            points[rows, column] = donors[nearest, column]
    return points


class FoldKeys(HeldOutKeys):
    """Scores each point without a fold: that of the row which it is or came from, or the first.

    A row whose cells were changed cannot be left out on its own.
    """

    def of(self, scores: Scores, equal_rows: Array) -> Array:
        if not len(self.rows):
            return scores.key
        keys, is_new = np.empty(len(equal_rows)), equal_rows < 0
        if is_new.any():
            keys[is_new] = self._of_new_points.score(scores.patterns[is_new]).key
        if (old := ~is_new).any():
            keys[old] = self.scorer.leave_out_folds(equal_rows[old], scores.patterns[old])[1]
        return keys

    @cached_property
    def _of_new_points(self) -> Scorer:
        return self.scorer.without(self.scorer.reference.folds()[0][1])
