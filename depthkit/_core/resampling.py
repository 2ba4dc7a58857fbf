"""The resampling engine: subsets and folds of rows, fits without them, and draws.

Every permutation test, cross-validation and null distribution is made of these parts.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.chunks import blocks, checkpoint
from .._runtime.types import Array
from .._runtime.waits import paced

if TYPE_CHECKING:
    from .reference import Reference
    from .scorer import Scorer

_FOLDS = 10
_MOST_FITS = 100


def subsets(size: int, members: int, most: int, rng: np.random.Generator) -> Array:
    """Return every set of so many row numbers, or `most` random ones if there are more."""
    # Half a million bits would take long to work out, and C(n, 30) is already past any limit.
    if math.comb(size, min(members, size - members, 30)) <= most:
        return np.array([*combinations(range(size), members)])
    return random_subsets(size, members, most, rng)


def random_subsets(size: int, members: int, count: int, rng: np.random.Generator) -> Array:
    """Return (count, members) row numbers, distinct within each set."""
    return np.array([rng.choice(size, members, False).astype(np.int32) for _ in range(count)])


def fold_size(size: int) -> int:
    """How many of so many rows are in a fold."""
    return -(-size // _FOLDS)


def folds(reference: "Reference") -> Iterator[tuple[Array, Array]]:
    """Yield the rows to score, and the rows to leave out, for each fold.

    The last fold also leaves out some of the first, so that every fit has as many rows.
    """
    order, width = reference.rng("folds").permutation(reference.size), fold_size(reference.size)
    for start in range(0, reference.size, width):
        yield order[start : start + width], np.roll(order, -start)[:width]


def refits(scorer: "Scorer", judge: Callable[["Scorer", Array], Any], sets: Array) -> Array:
    """Judge each set of rows by the statistic of the other rows. Results join on the last axis."""
    found = []
    for rows in sets:
        checkpoint()
        found.append(judge(scorer.without(rows), rows))
    return np.transpose(found)


def held_out(scorer: "Scorer", size: int, count: int) -> Iterator[tuple[Array, Array]]:
    """Yield rows to hold out, and (k, size) sets of those rows, up to `count` sets in all."""
    total, rng = scorer.reference.size, scorer.reference.rng("tuples", size)
    # Where the number of rows does not matter, one fit serves many sets.
    width = max(size, total // 10 * scorer.statistic.size_free)
    fits = min(count, 20 if width >= 3 * size else _MOST_FITS)
    each = min(count // fits, math.comb(width, min(size, width - size, 9)))
    for held in paced(subsets(total, width, fits, rng)):
        shuffles = rng.permuted(np.tile(held, (-(-each // (width // size)), 1)), axis=1)
        yield held, shuffles[:, : width - width % size].reshape(-1, size)[:each]


def draws(reference: "Reference", size: int, count: int) -> Iterator[Array]:
    """Yield blocks of patterns from a distribution, `count` in all."""
    assert reference.law is not None
    rng = reference.rng("null", size)
    for block in blocks(count, size * reference.dimension, 2**22):
        drawn = reference.law.sample((block.stop - block.start) * size, rng)
        yield drawn.reshape(-1, size, reference.dimension)
