"""Means of a kernel over a sample, in tiles, and over a distribution."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.distances import Metric, Targets
from depthkit.groups import Groupings
from depthkit.laws import Law

from .shapes import NOTHING, Gaussian, Kernel

_STRIP_ROWS = 128
# Below this, a sum of Gaussian terms has lost digits to underflow.
_FAINT = 1e-280


def tally(
    kernel: Kernel, targets: Targets, points: Array, skip: Array | None = None, start: int = 0
) -> Array:
    """Return the (2, q) sums of the kernel's shape over the rows, and the numbers of terms.

    The rows before `start` do not count. Point i leaves out row ``skip[i]``, which is itself.
    """
    sums, terms = totals = np.zeros((2, len(points)))
    count = max(len(targets.rows) - start, 0)
    terms += count - (skip is not None and not kernel.singular)
    for block, columns in targets.tiles(len(points), start):
        squares = targets(points[block], columns)
        dropped: Any = NOTHING
        if kernel.singular:
            dropped = _together(kernel, targets.metric, points[block], squares)
            terms[block] -= np.bincount(dropped[0], minlength=len(squares))
        elif skip is not None:
            own = np.flatnonzero((skip[block] >= columns.start) & (skip[block] < columns.stop))
            dropped = own, skip[block][own] - columns.start
        sums[block] += kernel.sums(squares, dropped)
        del squares  # The next tile then reuses this memory, rather than fresh pages.
    return totals


def tally_within(kernel: Kernel, metric: Metric, patterns: Array) -> Array:
    """Return the (2, k) sums and numbers of terms over all ordered pairs in each pattern."""
    count, size, width = patterns.shape
    if size > 2 * _STRIP_ROWS:
        return np.transpose(
            [tally(kernel, metric.targets(p, kernel.unit), p).sum(axis=1) for p in patterns]
        )
    totals = np.full((2, count), float(size * size))
    for block in dk.blocks(count, size * size):
        squares = metric.squares_within(patterns[block], kernel.unit).reshape(-1, size)
        dropped: Any = NOTHING
        if kernel.singular:
            dropped = _together(kernel, metric, patterns[block].reshape(-1, width), squares)
            totals[1, block] -= np.bincount(dropped[0] // size, minlength=len(squares) // size)
        totals[0, block] = kernel.sums(squares, dropped).reshape(-1, size).sum(axis=1)
    return totals


def _together(kernel: Kernel, metric: Metric, points: Array, squares: Array) -> tuple[Array, ...]:
    """The index of the pairs that coincide, where a singular kernel is infinite."""
    with np.errstate(all="ignore"):
        together = squares <= np.square(metric.resolution(points)[:, None] / kernel.unit)
    return tuple(np.divmod(np.flatnonzero(together), squares.shape[1]))


def mean(totals: Array) -> Computed:
    """Divide tallied sums by their numbers of terms. A mean of no terms drops out of T."""
    return totals[0] / np.where(totals[1] > 0, totals[1], np.inf)


class Means(ABC):
    """Means of a kernel's shape over a reference, each as a sum and a weight."""

    _pairs: Array | None = None

    @abstractmethod
    def tally(self, points: Array, skip: Array | None = None) -> Array:
        """Return the (2, q) sums and weights at the points. See `tally`."""

    @abstractmethod
    def cost(self, size: int) -> dk.Cost:
        """Return the cost of this many points."""

    @abstractmethod
    def _tally_pairs(self) -> Array: ...

    def pairs(self) -> Array:
        """Return the sum and the weight over all ordered pairs. They are computed once."""
        if self._pairs is None:
            self._pairs = self._tally_pairs()
        return self._pairs

    def remember_pairs(self, totals: Array) -> None:
        """Keep a result of `pairs` that was found some other way."""
        self._pairs = totals

    def log_mean(self, points: Array, skip: Array | None = None) -> Array:
        """Return the logarithm of a Gaussian mean."""
        with np.errstate(divide="ignore"):
            return np.log(mean(self.tally(points, skip)))


class SampleMeans(Means):
    """Means over the rows of a sample."""

    def __init__(self, reference: dk.Reference, metric: Metric, kernel: Kernel) -> None:
        self.reference, self.rows, self.metric, self.kernel = (
            reference,
            reference.rows,
            metric,
            kernel,
        )
        self.targets = metric.targets(self.rows, kernel.unit)

    def log_mean(self, points: Array, skip: Array | None = None) -> Array:
        means = mean(self.tally(points, skip))
        logs: Array = np.log(np.maximum(means, _FAINT))
        faint = np.flatnonzero(means < _FAINT)
        for far in (faint[block] for block in dk.blocks(len(faint), len(self.rows), 2**19)):
            logs[far] = self._log_of_faint(points[far], None if skip is None else skip[far])
        return logs

    def _log_of_faint(self, points: Array, skip: Array | None) -> Computed:
        squares = self.targets(points)
        if skip is not None:
            squares[np.arange(len(points)), skip] = np.inf
        least = squares.min(axis=1).clip(None, 1e308)
        squares -= least[:, None]
        total = np.maximum(self.kernel.sums(squares, NOTHING), 1)
        return np.log(total / (len(self.rows) - (skip is not None))) - least

    def tally(self, points: Array, skip: Array | None = None) -> Array:
        return tally(self.kernel, self.targets, points, skip)

    def cost(self, size: int) -> dk.Cost:
        return self.targets.cost(size)

    def tally_groups(self, groupings: Groupings) -> Array:
        """Return the (2, P, k, k) sums and numbers of terms over the pairs of each two groups."""
        rows, sizes = self.rows, groupings.sizes

        def entries(earlier: slice, strip: slice) -> Array:
            squares = self.targets(rows[earlier], strip)
            dropped: Any = NOTHING
            if self.kernel.singular:
                dropped = _together(self.kernel, self.metric, rows[earlier], squares)
            return self.kernel.values(squares, dropped)

        def apart(earlier: slice, strip: slice) -> Array:
            squares = self.targets(rows[earlier], strip)
            counted = np.ones(squares.shape)
            counted[_together(self.kernel, self.metric, rows[earlier], squares)] = 0
            return counted

        def total(kernel: Callable[[slice, slice], Array]) -> Computed:
            def over(starts: Array) -> Computed:
                strips = (slice(s, min(s + _STRIP_ROWS, len(rows))) for s in starts)
                return np.expand_dims(sum(groupings.pair_sums(kernel, s) for s in strips), -1)

            starts = np.arange(0, len(rows), _STRIP_ROWS)
            # Long and short strips take turns, so that the work goes at a steady pace.
            starts = np.column_stack([starts, starts[::-1]]).ravel()[: len(starts)]
            adding = 1e-11 * len(rows) * (256 + len(groupings) * min(len(sizes) - 1, 8))
            cost = dk.Cost(_STRIP_ROWS * (self.cost(1).seconds + adding) / 2)
            return self.reference.map(over, starts, cost).sum(axis=-1)

        terms = np.outer(sizes, sizes) - self.kernel.singular * np.diag(sizes)
        if self.kernel.singular and self.pairs()[1] < terms.sum():
            terms = total(apart)
        return np.array(np.broadcast_arrays(total(entries), terms))

    def _tally_pairs(self) -> Computed:
        starts = np.arange(0, len(self.rows), _STRIP_ROWS)
        cost = dk.Cost(_STRIP_ROWS * self.cost(1).seconds / 2)
        return self.reference.map(self._strips, starts, cost).sum(axis=1)

    def _strips(self, starts: Array) -> Array:
        """Each strip of rows with itself, and twice with all later rows."""
        totals = np.empty((2, len(starts)))
        for k, start in enumerate(starts):
            end = start + _STRIP_ROWS
            strip = self.rows[start:end]
            later = tally(self.kernel, self.targets, strip, start=end).sum(axis=1)
            totals[:, k] = tally_within(self.kernel, self.metric, strip[None])[:, 0] + 2 * later
        return totals


class WeightedMeans(SampleMeans):
    """Means over rows with weights, none of which is ever left out."""

    def tally(self, points: Array, skip: Array | None = None) -> Array:
        sums, terms = totals = np.zeros((2, len(points)))
        for block, columns in self.targets.tiles(len(points)):
            squares, copies = self.targets(points[block], columns), self._copies[columns]
            dropped: Any = NOTHING
            if self.kernel.singular:
                dropped = _together(self.kernel, self.metric, points[block], squares)
                counted = np.ones(squares.shape)
                counted[dropped] = 0
            terms[block] += counted @ copies if self.kernel.singular else copies.sum()
            sums[block] += self.kernel.values(squares, dropped) @ copies
        return totals

    def _log_of_faint(self, points: Array, skip: Array | None) -> Computed:
        from scipy.special import logsumexp

        fractions = self._copies / self.reference.total
        return logsumexp(-self.targets(points).clip(None, 1e308), 1, fractions)

    def _tally_pairs(self) -> Computed:
        return self.reference.map(self.tally, self.rows, self.cost(1)) @ self._copies

    @property
    def _copies(self) -> Array:
        assert self.reference.copies is not None
        return self.reference.copies


class LineMeans(Means):
    """Means over a univariate distribution, by quadrature."""

    def __init__(self, law: Law, kernel: Kernel) -> None:
        self.law, self.kernel = law, kernel

    def cost(self, size: int) -> dk.Cost:
        return self.law.cost_of_expect(size)

    def _tally_pairs(self) -> Array:
        def part(which: int) -> Array:
            return self.law.expect(lambda y: self.tally(y.T)[which][None], np.empty((1, 0)))

        return np.concatenate([part(0), part(1)])

    def tally(self, points: Array, skip: Array | None = None) -> Array:
        # The quadrature needs to know where a narrow kernel ends.
        reach = [-6, 0, 6] if isinstance(self.kernel, Gaussian) else [0]
        sums = np.empty(len(points))
        for block in dk.blocks(len(points), self.cost(1).floats, 2**22):

            def shape(y: Array, x: Array = points[block]) -> Array:
                with np.errstate(all="ignore"):
                    values = self.kernel.shape(np.square((y - x) / self.kernel.unit))
                return np.where(self.kernel.singular & (y == x), 0, values)

            sums[block] = self.law.expect(
                shape, points[block] + np.multiply(reach, self.kernel.unit)
            )
        return np.array([sums, 1 - self.kernel.singular * self.law.mass(points[:, 0])])


class MixtureMeans(Means):
    """Means of a Gaussian kernel over a normal mixture, which are densities of wider mixtures."""

    def __init__(self, mixture: dk.NormalMixture, kernel: Gaussian) -> None:
        self.mixture = mixture
        self.blur = kernel.bandwidth**2 * np.eye(mixture.dimension)
        self.log_volume = mixture.dimension * math.log(kernel.unit * math.sqrt(math.pi))
        self.smoothed = self._widened(self.blur)

    def tally(self, points: Array, skip: Array | None = None) -> Array:
        return np.array([np.exp(self.log_mean(points)), np.ones(len(points))])

    def log_mean(self, points: Array, skip: Array | None = None) -> Array:
        return self.smoothed.logpdf(points) + self.log_volume

    def _tally_pairs(self) -> Array:
        parts = zip(self.mixture.means, self.mixture.covariances, strict=True)
        logs = [self._widened(self.blur + cov).logpdf(centre[None])[0] for centre, cov in parts]
        return np.array([self.mixture.weights @ np.exp(np.add(logs, self.log_volume)), 1])

    def cost(self, size: int) -> dk.Cost:
        return dk.Cost(size * self.mixture.means.size * 2e-8, 4 * size * self.mixture.dimension)

    def _widened(self, extra: Array) -> dk.NormalMixture:
        return dk.NormalMixture(
            self.mixture.weights, self.mixture.means, self.mixture.covariances + extra
        )
