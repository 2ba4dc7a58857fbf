"""Tests that count the edges between a pattern and the reference in a graph on them both."""

import math
from abc import abstractmethod
from typing import NamedTuple

import numpy as np
lazy import rustworkx

import depthkit as dk
from depthkit import Array, Computed

from .._shared.builtin import BuiltIn


class _GraphTest(BuiltIn):
    """T = 1 − the number of edges that join the two, over its expectation."""

    takes = "distances"
    sizes = (2, math.inf)
    symmetric = True
    most_points: int

    def __init__(self, reference: dk.Reference) -> None:
        self.reference, self.metric = reference, reference.metric
        self._check_size(0)
        self._own: Array | None = None

    @abstractmethod
    def edges(self, pattern: Array) -> Array:
        """Return the (2, E) ends of the graph on the reference's rows and then the pattern's."""

    def bounds(self, size: int) -> tuple[float, float]:
        return -math.inf, 1.0

    def score(self, patterns: Array) -> Array:
        self._check_size(patterns.shape[1])
        rows, size = self.reference.size, patterns.shape[1]
        return np.array([_shortfall(self.edges(p) >= rows, size, rows) for p in patterns])

    def score_splits(self, splits: Array) -> Array:
        """The graph on the pool is the same for every split."""
        if self._own is None:
            self._own = self.edges(self.reference.rows[:0])
        size, edges = splits.shape[1], self._own
        return np.array(
            [_shortfall(np.isin(edges, s), size, self.reference.size - size) for s in splits]
        )

    def _check_size(self, size: int) -> None:
        if self.reference.size + size > self.most_points:
            raise ValueError(
                f"This graph takes at most {self.most_points:,} points in the reference and a "
                f"pattern together, not {self.reference.size + size:,}. "
                "Take a subsample, or use 'energy'."
            )

    def _tie_breakers(self, count: int) -> Array:
        """A seeded number for each point, which settles ties without favouring either sample."""
        return self.reference.rng("ties").random(count)


def _shortfall(in_pattern: Array, size: int, rest: int) -> float:
    expected = in_pattern.shape[1] * size * rest / math.comb(size + rest, 2)
    return float(1 - np.count_nonzero(in_pattern[0] != in_pattern[1]) / expected)


class _Edges(NamedTuple):
    starts: Array
    ends: Array
    low: Array
    high: Array


class SpanningTree(_GraphTest):
    """Friedman and Rafsky's test: few edges of the shortest tree join a bad fit to the rest.

    Notes
    -----
    T = 1 − the joining edges over their expectation. Ties between distances are broken at random,
    from the seed.

    - Invariance: similarity.
    - Cost: nm log m for a pattern, and m² log m once.
    - Blind to: how far apart the samples are once they no longer mix.

    References
    ----------
    Friedman and Rafsky (1979), "Multivariate generalizations of the Wald–Wolfowitz and Smirnov
    two-sample tests", Annals of Statistics 7.

    Examples
    --------
    >>> dk.Depth([0, 2, 4, 6], "spanning_tree").pattern_statistic([[1, 5], [10, 11]])
    array([-0.5  ,  0.625])
    """

    most_points = 25_000
    draws = 1000

    def __init__(self, reference: dk.Reference) -> None:
        super().__init__(reference)
        nothing = np.empty(0, dtype=np.intp)
        self.tree = self._grown(_Edges(nothing, nothing, nothing, nothing), reference.rows, 0)

    def edges(self, pattern: Array) -> Array:
        return np.array(self._grown(self.tree, pattern, self.reference.size)[:2])

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(1e-3 + size * (self.reference.size + size) * 2e-7)

    def _grown(self, tree: _Edges, points: Array, first: int) -> _Edges:
        """An edge that is not in the tree of some points is in no tree of more."""
        for block in dk.blocks(len(points), first + len(points), 2**19):
            earlier = [self.reference.rows[:first], points[: block.stop]]
            bounds = [self.metric.bounds(points[block], rows) for rows in earlier if len(rows)]
            low, high = (np.hstack(part) for part in zip(*bounds, strict=True))
            new, old = np.nonzero(
                np.tri(len(low), low.shape[1], first + block.start - 1, dtype=bool)
            )
            added = new + first + block.start, old, low[new, old], high[new, old]
            tree = self._lightest(
                _Edges(*map(np.concatenate, zip(tree, added, strict=True))), low.shape[1]
            )
        return tree

    def _lightest(self, edges: _Edges, size: int) -> _Edges:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import minimum_spanning_tree

        order = np.argsort(edges.low)
        tied = edges.low[order][1:] <= edges.high[order][:-1]
        if tied.any():
            tie_breakers = self._tie_breakers(size)
            draw = (tie_breakers[edges.starts[order]] + tie_breakers[edges.ends[order]]) % 1
            order = order[np.lexsort((draw, np.concatenate([[0], np.cumsum(~tied)])))]
        # Ranks from 1 stand for the lengths, since SciPy takes a length of 0 for no edge.
        ends = edges.starts[order].astype(np.int32), edges.ends[order].astype(np.int32)
        graph = csr_array((np.arange(1.0, len(order) + 1), ends), shape=(size, size))
        kept = order[minimum_spanning_tree(graph, overwrite=True).data.astype(np.intp) - 1]
        return _Edges(*(part[kept] for part in edges))


class CrossMatch(_GraphTest):
    """Rosenbaum's test: few pairs of the shortest perfect matching join a bad fit to the rest.

    Notes
    -----
    T = 1 − the joining pairs over their expectation. Ties between distances are broken at random,
    from the seed.

    - Invariance: similarity.
    - Cost: (n + m)³ for a pattern.
    - Blind to: how far apart the samples are once they no longer mix.

    References
    ----------
    Rosenbaum (2005), "An exact distribution-free test comparing two multivariate distributions
    based on adjacency", JRSS B 67.

    Examples
    --------
    >>> dk.Depth([0, 2, 4, 6], "cross_match").pattern_statistic([[0.1, 6.1], [10, 11]])
    array([-0.25,  1.  ])
    """

    most_points = 2000
    draws = 200
    threaded = False

    def __init__(self, reference: dk.Reference) -> None:
        super().__init__(reference)
        self.distances = self.metric.between(reference.rows, reference.rows)

    def edges(self, pattern: Array) -> Computed:
        distances = self.distances
        if len(pattern):
            across = self.metric.between(pattern, self.reference.rows)
            distances = np.block(
                [[distances, across.T], [across, self.metric.between(pattern, pattern)]]
            )
        order = np.argsort(self._tie_breakers(len(distances)))
        apart = distances[(distances > 0) & (distances < np.inf)]
        # The matching takes whole weights. This grid is far finer than the data, and joins ties.
        step = (np.median(apart) if len(apart) else 1) * 2.0**-32
        lengths = np.round(np.minimum(distances[np.ix_(order, order)], step * 2.0**100) / step)
        graph = rustworkx.PyGraph.from_adjacency_matrix(
            lengths + np.diag(np.full(len(order), np.inf)), np.inf
        )
        top = int(lengths.max()) + 1
        pairs = rustworkx.max_weight_matching(graph, True, lambda length: top - int(length))
        return order[np.array(list(pairs)).T]

    def cost(self, size: int) -> dk.Cost:
        self._check_size(size)  # Or a wait would be announced for work that is then refused.
        return dk.Cost((self.reference.size + size) ** 3 * 1e-8)
