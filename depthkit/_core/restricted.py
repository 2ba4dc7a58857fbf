"""Regroupings that keep to strata, and move whole clusters."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
lazy import pandas

from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ..groups import Groupings
from .resampling import MOST_LABELS, Exchangeable, Values, every_grouping


class Restricted(Exchangeable):
    """Units, which are clusters or else rows, that are exchangeable within each stratum.

    >>> scheme, rng = Restricted(np.array([0, 0, 1, 1]), None), np.random.default_rng(0)
    >>> next(scheme.regroupings(np.array([0, 1, 0, 1]), 99, rng)).labels.tolist()
    [[0, 1, 0, 1], [0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 1, 0]]
    """

    def __init__(
        self, strata: Array | None, clusters: Array | None, by_units: bool = False
    ) -> None:
        #: Whether it yields groupings of the clusters themselves, for a statistic that takes those.
        self.by_units = by_units
        self.strata, self.clusters = (
            None if each is None else np.unique(each, return_inverse=True)[1]
            for each in (strata, clusters)
        )
        self.size = next(len(each) for each in (strata, clusters) if each is not None)
        self._unit = np.arange(self.size) if self.clusters is None else self.clusters
        #: The first row of each unit, and its stratum.
        self.firsts: Array = np.unique(self._unit, return_index=True)[1]
        self.blocks = 0 * self.firsts if self.strata is None else self.strata[self.firsts]

    def among(self, rows: Array) -> Restricted:
        strata, clusters = (None if x is None else x[rows] for x in (self.strata, self.clusters))
        return Restricted(strata, clusters, self.by_units)

    def of_units(self, groupings: Groupings) -> Groupings:
        is_done = self.by_units or self.clusters is None
        return groupings if is_done else Groupings(groupings.labels[:, self.firsts])

    def features(self, values: Values, together: bool = True) -> Values:
        read = values if callable(values) else values.__getitem__
        if self.clusters is not None:
            return self._of_clusters(read, together)
        means = _sums(read, self.blocks)[0] / np.bincount(self.blocks)[:, None]
        return lambda rows: read(rows) - means[self.blocks[rows]]

    def centred(self, rows: Array) -> Computed:
        """Return rows less the medians of their strata."""
        if self.strata is None:
            return rows
        return rows - pandas.DataFrame(rows).groupby(self.strata).transform("median").to_numpy()

    def log_count(self, labels: Array) -> float:
        """Return the log of the number of regroupings."""
        from scipy.special import gammaln

        cells = np.unique(
            self.blocks * (labels.max() + 1) + labels[self.firsts], return_counts=True
        )
        return float(gammaln(np.bincount(self.blocks) + 1).sum() - gammaln(cells[1] + 1).sum())

    def regroupings(
        self, labels: Array, count: int, rng: np.random.Generator
    ) -> Iterator[Groupings]:
        given = labels[self.firsts].astype(np.min_scalar_type(labels.max()))
        if self.log_count(labels) <= math.log(count + 1.5):
            yield from self._of_rows(self._every(given))
            return
        order, sizes = np.argsort(self.blocks, kind="stable"), np.bincount(self.blocks)
        starts = sizes.cumsum() - sizes
        # Strata of one size are shuffled together.
        alike = [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]
        places = np.argsort(np.concatenate(alike, axis=None))
        for block in blocks(count + 1, self.size, MOST_LABELS):
            lines = block.stop - block.start
            shuffled = [
                rng.permuted(np.tile(given[units], (lines, 1, 1)), axis=2) for units in alike
            ]
            dealt = np.hstack([part.reshape(lines, -1) for part in shuffled]).take(places, axis=1)
            if not block.start:
                dealt[0] = given
            yield from self._of_rows(dealt)

    def _every(self, given: Array) -> Array:
        """Every grouping of the units, with the given one first."""
        kinds = np.bincount(np.unique(np.column_stack([self.blocks, given]), axis=0)[:, 0])
        mixed = [np.flatnonzero(self.blocks == block) for block in np.flatnonzero(kinds > 1)]
        each = []
        for units in mixed:
            groups, sizes = np.unique(given[units], return_counts=True)
            each.append([groups[labels] for labels in every_grouping(sizes.tolist())])
        every = np.tile(given, (math.prod(map(len, each)), 1))
        if mixed:
            every[:, np.concatenate(mixed)] = [np.concatenate(parts) for parts in product(*each)]
        return np.vstack([given, every[(every != given).any(axis=1)]])

    def _of_rows(self, dealt: Array) -> Iterator[Groupings]:
        """Groupings whose groups have as many rows go together, the first of them first."""
        if self.by_units or self.clusters is None:
            yield Groupings(dealt)
            return
        counts = np.bincount(self.clusters)
        sizes = np.transpose([(dealt == group) @ counts for group in range(dealt.max() + 1)])
        _, firsts, kinds = np.unique(sizes, return_index=True, return_inverse=True, axis=0)
        for kind in np.argsort(firsts):
            yield Groupings(dealt[kinds == kind][:, self.clusters])

    def _of_clusters(self, read: Values, together: bool) -> Computed:
        """Each cluster's means, over their standard errors by DerSimonian and Laird's moments."""
        (sums, squares), counts = _sums(read, self._unit), np.bincount(self._unit)[:, None]
        means, spare = sums / counts, max(self.size - len(counts), 1)
        within = (squares - (sums * means).sum(axis=0)).clip(0) / spare
        between = (counts * np.square(self._less_strata(means, counts))).sum(axis=0)
        if together:
            within, between = within.mean(keepdims=True), between.mean(keepdims=True)
        totals = np.bincount(self.blocks, counts[:, 0])
        typical = self.size - (np.bincount(self.blocks, counts[:, 0] ** 2) / totals).sum()
        excess = (between - (len(counts) - len(totals)) * within).clip(0) / max(typical, 1e-9)
        variances = excess + within / counts + 1e-18
        return self._less_strata(means, 1 / variances) / np.sqrt(variances)

    def _less_strata(self, means: Array, weights: Array) -> Computed:
        totals = (_sums(x, self.blocks)[0] for x in (weights * means, weights * 1.0))
        return means - np.divide(*totals)[self.blocks]


def _sums(values: Values, labels: Array) -> tuple[Array, Array]:
    """The sums of the rows that have each label, and each column's sum of squares."""
    from scipy.sparse import csr_array

    read = values if callable(values) else values.__getitem__
    width = read(slice(0, 1)).shape[1]
    sums, squares = np.zeros((labels.max() + 1, width)), np.zeros(width)
    for rows in blocks(len(labels), width, 2**22):
        part, count = read(rows), rows.stop - rows.start
        sums += (
            csr_array((np.ones(count), (labels[rows], np.arange(count))), (len(sums), count)) @ part
        )
        squares += np.einsum("ij,ij->j", part, part)
    return sums, squares
