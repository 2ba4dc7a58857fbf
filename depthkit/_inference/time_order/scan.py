"""Tests one stretch of a series for a change, and finds where it is."""

from abc import ABC, abstractmethod
from functools import cached_property, partial

import numpy as np

from ... import protocols
from ..._core.calibration.evidence import conclude, pvalue_of
from ..._core.scorer import Scorer
from ..._lifts.terms import group_terms
from ..._runtime.chunks import Cost
from ..._runtime.types import Array, Computed
from ..._runtime.waits import paced
from ...groups import Groupings
from ...protocols import RowTerm, Term
from . import _scan

#: The fewest rows between two changes, or between a change and an end.
LEAST_ROWS = 5
# The weights of a change that lasts, and of one that is undone.
_WEIGHTS = 3.0, 1.0
# A stretch that does not stand out among the first few permutations gets no more.
_FIRST_RESAMPLES, _HOPELESS = 39, 0.2
# Features are scanned at so many places, and permuted in so many units.
_BLOCKS, _MOST_UNITS = 256, 2048
# Any other statistic is tried at so many splits at a time, and in windows of a quarter.
_SPLITS = 12
_WINDOWS = np.arange(1, 6)[:, None] / 8 + [0, 0.25]


class Scan(ABC):
    """For each term, the greatest difference between the two sides of any split, and between any
    window and the rest. Permutations of the rows calibrate those maxima.

    Parameters
    ----------
    scorer : Scorer
        Prepared on the stretch's rows in random order, so that its fit favours no split.
    times : array
        The place of each of those rows in the stretch.
    """

    def __init__(self, scorer: Scorer, times: Array) -> None:
        self._scorer, self._times, self._size = scorer, times, len(times)
        self._rng = scorer.reference.rng("scan", len(times))

    def pvalue(self, resamples: int, windows: bool) -> float:
        """Return that of no change. Without `windows`, only a single split is tried."""
        strongest = self._strengths[: 1 + windows].max(axis=(0, 1))
        if (pvalue := pvalue_of(strongest)) > _HOPELESS:
            return pvalue
        more = self._scanned(max(resamples - _FIRST_RESAMPLES, 1))[..., 1:]
        maxima = np.concatenate([self._first_maxima, more], axis=2)[: 1 + windows]
        terms = [
            Term(None, values, factor * weight)
            for factor, family in zip(_WEIGHTS, maxima, strict=False)
            for weight, values in zip(self._weights, family, strict=True)
        ]
        return conclude(terms, 1e-5).pvalue

    def best_split(self) -> int:
        """Return that of the strongest term."""
        split = self._best_split(int(self._strengths[0, :, 0].argmax()))
        return min(max(split, LEAST_ROWS), self._size - LEAST_ROWS)

    def cuts(self) -> list[int]:
        """Return that split, or the ends of a window if that stands out more."""
        is_window, term = divmod(int(self._strengths[..., 0].argmax()), len(self._weights))
        return (
            sorted({*map(int, self._best_window(term))} - {0}) if is_window else [self.best_split()]
        )

    @cached_property
    def _first_maxima(self) -> Array:
        return self._scanned(_FIRST_RESAMPLES)

    @cached_property
    def _strengths(self) -> Computed:
        """Those maxima on one scale, which is about that of minus the log of a p-value."""
        centres, scales = _centres_and_scales(self._first_maxima)
        weights = np.outer(_WEIGHTS, self._weights)[..., None]
        return (self._first_maxima - centres) / scales * np.log(5) + np.log(weights)

    def _orders(self, count: int, size: int) -> Computed:
        return self._rng.permuted(np.tile(np.arange(size, dtype=np.int32), (count, 1)), axis=1)

    _weights: list[float]

    @abstractmethod
    def part(self, split: int) -> str:
        """Return the part of the statistic that differs most between the sides of a split."""

    @abstractmethod
    def _scanned(self, count: int) -> Array:
        """The (2, terms, 1 + count) maxima over splits and windows. The data's are first."""

    @abstractmethod
    def _best_split(self, term: int) -> int: ...

    @abstractmethod
    def _best_window(self, term: int) -> list[int]: ...


def scan_of(scorer: Scorer, times: Array) -> Scan:
    """Return the quickest scan that a statistic allows."""
    quick = scorer.fast_path(protocols.RowTerms)
    return _OfFeatures(scorer, times, quick) if quick else _OfGroups(scorer, times)


class _OfFeatures(Scan):
    """Cumulative sums give every split and window at once."""

    def __init__(self, scorer: Scorer, times: Array, statistic: protocols.RowTerms) -> None:
        super().__init__(scorer, times)
        self._statistic, self._terms = statistic, statistic.row_terms(None)
        self._weights = [term.weight for term in self._terms]
        self._starts = np.cumsum([0, *(term.features.shape[1] for term in self._terms)])
        values = np.hstack([_centred(term.features) for term in self._terms], dtype=np.float32)
        self._in_order = values[np.argsort(times)]
        # The rows are in random order, so their sums in many units permute much as they do.
        units = _spaced(self._size, _MOST_UNITS)
        self._units = np.add.reduceat(values, units[:-1]) if self._size > _MOST_UNITS else values
        self._unit_edges = _spaced(len(self._units), _BLOCKS)
        self._edges = edges = units[self._unit_edges]
        blocks = len(edges) - 1
        self._lengths = np.append(0, 2 ** np.arange(int(np.log2(blocks))))
        self._stops = np.minimum(self._lengths[:, None] + np.arange(blocks + 1), blocks)
        sizes = edges[self._stops] - edges * (self._lengths > 0)[:, None]
        is_inner = (edges >= LEAST_ROWS) & (edges[self._stops] <= self._size - LEAST_ROWS)
        self._factors = (is_inner * _precisions(sizes, self._size)).astype(np.float32)

    def part(self, split: int) -> str:
        terms = self._statistic.row_terms((self._times >= split) * 1)
        surprises = [_surprise(term, self._times < split) for term in terms]
        return terms[np.argmax(surprises + np.log([term.weight for term in terms]))].part

    def _scanned(self, count: int) -> Computed:
        null = self._scorer.reference.map(
            partial(self._maxima, self._units, self._unit_edges),
            self._orders(count, len(self._units)),
            Cost(3e-10 * (self._units.size + 4 * _BLOCKS * self._starts[-1])),
        )
        return np.sqrt(np.concatenate([self._own_maxima, null], axis=2))

    @cached_property
    def _own_maxima(self) -> Array:
        in_time = np.arange(self._size, dtype=np.int32)[None]
        return self._maxima(self._in_order, self._edges, in_time)

    def _maxima(self, units: Array, edges: Array, orders: Array) -> Array:
        largest = np.array([term.largest for term in self._terms], np.uint8)
        return _scan.scan(units, self._starts, largest, orders, edges, self._lengths, self._factors)

    def _best_split(self, term: int) -> int:
        return self._split_of(self._sums(term), term)

    def _best_window(self, term: int) -> list[int]:
        sums = self._sums(term)
        at_edges = sums[self._edges]
        squares = self._squares(at_edges[self._stops[1:]] - at_edges, term) * self._factors[1:]
        length, start = np.unravel_index(squares.argmax(), squares.shape)
        # The window's ends are only near the changes, so each moves to the best split.
        first = self._split_of(sums[: self._edges[self._stops[1 + length, start]] + 1], term)
        return [first, first + self._split_of(sums[first:] - sums[first], term)]

    def _split_of(self, sums: Array, term: int) -> int:
        sizes = np.arange(len(sums))
        squares = self._squares(sums - np.outer(sizes / sizes[-1], sums[-1]), term)
        return int((squares * _precisions(sizes, len(sums) - 1)).argmax())

    def _sums(self, term: int) -> Array:
        values = self._in_order[:, self._starts[term] : self._starts[term + 1]]
        return np.cumulative_sum(values, axis=0, dtype=float, include_initial=True)

    def _squares(self, sums: Array, term: int) -> Computed:
        squares = np.square(sums)
        return squares.max(axis=-1) if self._terms[term].largest else squares.sum(axis=-1)


class _OfGroups(Scan):
    """Any statistic of two groups. At each split its values are standardised among the orders."""

    def __init__(self, scorer: Scorer, times: Array) -> None:
        super().__init__(scorer, times)
        self._terms_of = group_terms(scorer, None)
        self._splits = self._between(LEAST_ROWS, self._size - LEAST_ROWS)
        windows = (_WINDOWS * self._size).astype(int)
        self._windows = [*windows] if self._size >= 8 * LEAST_ROWS else []

    def part(self, split: int) -> str:
        values = self._values([(0, split)], _FIRST_RESAMPLES)
        centres, scales = _centres_and_scales(values)
        return str(self._parts[((values - centres) / scales)[0, :, 0].argmax()])

    def _scanned(self, count: int) -> Array:
        values = self._values([*((0, split) for split in self._splits), *self._windows], count)
        centres, scales = _centres_and_scales(values)
        splits, windows = np.split((values - centres) / scales, [len(self._splits)])
        self._own_windows, self._scales = windows[..., 0], scales[: len(splits), :, 0]
        return np.array([splits.max(axis=0), windows.max(axis=0, initial=0)])

    def _best_split(self, term: int) -> int:
        """It zooms in. The scales are smoothed, as their noise would move the maximum."""

        def logs(splits: Array) -> Computed:
            return np.log([np.full(len(splits), np.e), splits, self._size - splits]).T

        trend = np.linalg.lstsq(logs(splits := self._splits), np.log(self._scales[:, term]))[0]
        while True:
            values = self._values([(0, split) for split in splits], _FIRST_RESAMPLES // 4)[:, term]
            excess = values[:, 0] - np.median(values[:, 1:], axis=1)
            best = int((excess / np.exp(logs(splits) @ trend)).argmax())
            if np.ptp(splits) < len(splits):
                return int(splits[best])
            splits = self._between(*splits.take([best - 1, best + 1], mode="clip"))

    def _best_window(self, term: int) -> list[int]:
        return [*self._windows[self._own_windows[:, term].argmax()]] if self._windows else []

    def _between(self, first: int, last: int) -> Computed:
        return first + _spaced(last - first, _SPLITS)

    def _values(self, stretches: list[tuple[int, int]], count: int) -> Computed:
        """Each stretch against the rest: (stretches, terms, 1 + count)."""
        times, found = np.vstack([self._times, self._orders(count, self._size)]), []
        for start, stop in paced(stretches):
            terms = self._terms_of(Groupings(((times >= start) & (times < stop)).view(np.uint8)))
            found.append([term.values for term in terms])
        self._parts = [str(term.part) for term in terms]
        self._weights = [term.weight for term in terms]
        return np.clip(found, -1e100, 1e100)


def _spaced(size: int, most: int) -> Computed:
    """The edges of at most so many nearly equal parts."""
    count = min(size, most)
    return np.arange(count + 1) * size // max(count, 1)


def _centred(values: Array) -> Computed:
    return values - values.mean(axis=0)


def _precisions(sizes: Array, total: int) -> Computed:
    """The reciprocal of the variance of a sum of so many rows, or 0 if either side is too short."""
    is_long = np.minimum(sizes, total - sizes) >= LEAST_ROWS
    return is_long * total / np.maximum(sizes * (total - sizes), 1)


def _centres_and_scales(values: Array) -> tuple[Array, Array]:
    """The data's value counts as any other, which keeps the test exact."""
    middle, high = np.quantile(values, [0.5, 0.9], axis=-1, keepdims=True)
    spread = np.where(high > middle, high - middle, values.std(axis=-1, keepdims=True))
    return middle, spread + 1e-9 * np.abs(middle) + 1e-100


def _surprise(term: RowTerm, first: Array) -> float:
    """About minus the log of the p-value of the difference of two groups, by a scaled χ²."""
    values = _centred(term.features)
    squares = np.square(first @ values) * _precisions(first.sum(), len(first))
    some = values[:_MOST_UNITS] / np.sqrt(len(values[:_MOST_UNITS]))
    if (mean := np.square(some).sum()) < 1e-12:
        return 0.0
    if term.largest:
        return float(squares.max() / 2 - np.log(len(squares)))
    gram = some.T @ some if len(some) > len(squares) else some @ some.T
    scale = np.square(gram).sum() / mean
    ratio, freedom = squares.sum() / mean, mean / scale
    return float(freedom / 2 * (ratio - 1 - np.log(max(ratio, 1))) * (ratio > 1))
