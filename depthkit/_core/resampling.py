"""The resampling scheme: which rows are exchangeable, and so how they are regrouped and held out.

The tests' regroupings and the calibration's folds come from `Reference.scheme`. A design
with strata or clusters is a subclass of `Exchangeable`.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from .._runtime.chunks import blocks
from .._runtime.types import Array
from ..groups import Groupings

# Each fit then has nine tenths of the rows.
_FOLDS = 10
# The memory for one block of regroupings, in bytes.
MOST_LABELS = 2**27

#: (N, F) values, or a function that gives those of a range of rows.
type Values = Array | Callable[[slice], Array]


class Exchangeable:
    """Rows of which any may take the place of any other, as independent ones may.

    >>> scheme, rng = Exchangeable(3), np.random.default_rng(0)
    >>> next(scheme.regroupings(np.array([0, 0, 1]), 99, rng)).labels.tolist()
    [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
    """

    #: Each row's stratum and its cluster, numbered from 0, if the design has those.
    strata: Array | None = None
    clusters: Array | None = None

    def __init__(self, size: int) -> None:
        self.size = size

    def of_units(self, groupings: Groupings) -> Groupings:
        """Return the groupings of what moves as one: of the rows, or of their clusters."""
        return groupings

    def centred(self, rows: Array) -> Array:
        """Return rows less the medians of their strata, if there are any."""
        return rows

    def features(self, values: Values, together: bool = True) -> Values:
        """Return features of the rows as those of the units, less what their strata explain.

        Without `together`, each column's variation between clusters is estimated on its own.
        """
        return values

    def among(self, rows: Array) -> Exchangeable:
        """Return the scheme of the rows with these numbers, in that order."""
        return Exchangeable(len(rows))

    def regroupings(
        self, labels: Array, count: int, rng: np.random.Generator
    ) -> Iterator[Groupings]:
        """Yield blocks with the given grouping, then `count` random ones, or all if fewer."""
        sizes = np.bincount(labels)
        ways = math.lgamma(self.size + 1) - sum(math.lgamma(size + 1) for size in sizes)
        few = ways <= math.log(count + 1.5)
        if len(sizes) == 2 and (few or sizes.min() ** 2 <= self.size):
            # The numbers of a small group's rows take far less room than a label for every row.
            small = int(sizes.argmin())
            given = np.flatnonzero(labels == small)
            others = self.subsets(len(given), count + few, rng)
            others = others[(others != given).any(axis=1)] if few else others
            yield Groupings.of_splits(np.vstack([given, others]), self.size, small)
        elif few:
            every = np.array([*every_grouping(sizes.tolist())])
            yield Groupings(np.vstack([labels, every[(every != labels).any(axis=1)]]))
        else:
            for block in blocks(count + 1, self.size, MOST_LABELS):
                groupings = Groupings.random(sizes, block.stop - block.start, rng)
                if not block.start:
                    groupings.labels[0] = labels
                yield groupings

    def subsets(self, members: int, most: int, rng: np.random.Generator) -> Array:
        """Return every set of so many row numbers, or `most` random ones if there are more."""
        size = self.size
        # Half a million bits would take long to work out, and C(n, 30) is already past any limit.
        if math.comb(size, min(members, size - members, 30)) <= most:
            return np.array([*combinations(range(size), members)])
        if members**2 > size:
            return np.array([rng.choice(size, members, False) for _ in range(most)], np.int32)
        # Most small sets have no repeat, so it is quicker to draw all again that do.
        sets, left = np.empty((most, members), np.int32), np.arange(most)
        while len(left):
            sets[left] = rng.integers(size, size=(len(left), members))
            left = left[(np.diff(np.sort(sets[left])) == 0).any(axis=1)]
        return sets

    @property
    def fold_size(self) -> int:
        """How many rows are in a fold."""
        return -(-self.size // _FOLDS)

    def folds(self, rng: np.random.Generator, singly: bool = False) -> list[tuple[Array, Array]]:
        """Return the rows to score, and the rows to leave out, for each fold.

        The last fold also leaves out some of the first, so that every fit has as many rows. With
        `singly`, each row is a fold.
        """
        order, width = rng.permutation(self.size), 1 if singly else self.fold_size
        return [
            (order[start : start + width], order.take(range(start, start + width), mode="wrap"))
            for start in range(0, self.size, width)
        ]


def every_grouping(sizes: list[int]) -> Iterator[Array]:
    """Yield the labels of each way to deal rows into groups of these sizes."""
    if len(sizes) == 1:
        yield np.zeros(sizes[0], dtype=np.uint8)
        return
    for others in every_grouping(sizes[1:]):
        for members in combinations(range(sum(sizes)), sizes[0]):
            yield np.insert(others + 1, np.subtract(members, range(sizes[0])), 0)
