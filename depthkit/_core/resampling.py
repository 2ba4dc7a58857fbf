"""The resampling engine: subsets, groupings and folds of rows, fits without them, and draws.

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
from ..groups import Groupings

if TYPE_CHECKING:
    from .reference import Reference
    from .scorer import Scorer

_FOLDS = 10
_MOST_FITS = 100
_MOST_LABELS = 2**27


def subsets(size: int, members: int, most: int, rng: np.random.Generator) -> Array:
    """Return every set of so many row numbers, or `most` random ones if there are more."""
    # Half a million bits would take long to work out, and C(n, 30) is already past any limit.
    if math.comb(size, min(members, size - members, 30)) <= most:
        return np.array([*combinations(range(size), members)])
    return random_subsets(size, members, most, rng)


def splits(size: int, members: int, most: int, rng: np.random.Generator) -> Array:
    """Return the last rows as the given set, then `most` other sets, or all if they are fewer."""
    given, others = np.arange(size - members, size), subsets(size, members, most, rng)
    # If those are all the sets, the last is the given one.
    return np.vstack([given, others[:-1] if np.array_equal(others[-1], given) else others])


def random_subsets(size: int, members: int, count: int, rng: np.random.Generator) -> Array:
    """Return (count, members) row numbers, distinct within each set."""
    if members**2 > size:
        return np.array([rng.choice(size, members, False).astype(np.int32) for _ in range(count)])
    # Most small sets have no repeat, so it is quicker to draw all again that do.
    sets, left = np.empty((count, members), np.int32), np.arange(count)
    while len(left):
        sets[left] = rng.integers(size, size=(len(left), members))
        left = left[(np.diff(np.sort(sets[left])) == 0).any(axis=1)]
    return sets


def regroupings(labels: Array, count: int, rng: np.random.Generator) -> Iterator[Groupings]:
    """Yield blocks with the given grouping, then `count` random ones, or all if they are fewer."""
    sizes = np.bincount(labels)
    ways = math.lgamma(len(labels) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if ways <= math.log(count + 1.5):
        every = np.array([*_every_grouping(sizes.tolist())])
        yield Groupings(np.vstack([labels, every[(every != labels).any(axis=1)]]))
        return
    for block in blocks(count + 1, len(labels), _MOST_LABELS):
        groupings = Groupings.random(sizes, block.stop - block.start, rng)
        if not block.start:
            groupings.labels[0] = labels
        yield groupings


def _every_grouping(sizes: list[int]) -> Iterator[Array]:
    if len(sizes) == 1:
        yield np.zeros(sizes[0], dtype=np.uint8)
        return
    for others in _every_grouping(sizes[1:]):
        for members in combinations(range(sum(sizes)), sizes[0]):
            yield np.insert(others + 1, np.subtract(members, range(sizes[0])), 0)


def fold_size(size: int) -> int:
    """How many of so many rows are in a fold."""
    return -(-size // _FOLDS)


def folds(reference: "Reference", singly: bool = False) -> Iterator[tuple[Array, Array]]:
    """Yield the rows to score, and the rows to leave out, for each fold.

    The last fold also leaves out some of the first, so that every fit has as many rows. With
    `singly`, each row is a fold.
    """
    order = reference.rng("folds").permutation(reference.size)
    width = 1 if singly else fold_size(reference.size)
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
    rng = reference.rng("null", size)
    for block in blocks(count, size * reference.dimension, 2**22):
        yield drawn(reference, size, block.stop - block.start, rng)


def drawn(reference: "Reference", size: int, count: int, rng: np.random.Generator) -> Array:
    """Return (count, size, d) patterns from a distribution."""
    assert reference.law is not None
    return reference.law.sample(count * size, rng).reshape(count, size, reference.dimension)
