"""The base of statistics of the form ½R(pattern, pattern) − R(pattern, F) + ½R(F, F)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.distances import Euclidean, Metric
from depthkit.groups import Groupings
from depthkit.rounding import thinned

from ..builtin import BuiltIn
from .means import LineMeans, Means, MixtureMeans, SampleMeans, WeightedMeans, mean, tally_within
from .shapes import NOTHING, Distance, Gaussian, Kernel


class KernelStatistic(BuiltIn):
    """Each R(·, ·) is a mean of the kernel. The last is the constant, which costs O(m²)."""

    #: Whether R(pattern, pattern) pairs each point with itself too.
    with_diagonal = False

    def __init__(
        self, reference: dk.Reference, kernel: Kernel, metric: Metric | None = None
    ) -> None:
        self.reference, self.kernel, self.metric = reference, kernel, metric or reference.metric
        law = reference.law if isinstance(self.metric, Euclidean) else None
        if law and isinstance(kernel, Distance):
            law.need_mean()
        self.means: Means
        if law and law.mixture and isinstance(kernel, Gaussian):
            self.means = MixtureMeans(law.mixture, kernel)
        elif law and law.on_line:
            self.means = LineMeans(law, kernel)
        else:
            means = SampleMeans if reference.copies is None else WeightedMeans
            self.means = means(reference, self.metric, kernel)
        self.uses_law = not isinstance(self.means, SampleMeans)
        gaussian_sample = isinstance(kernel, Gaussian) and not self.uses_law
        self.candidate_option = "bandwidth" if gaussian_sample else ""
        if kernel.singular and not self.means.tally(reference.rows[:1])[1, 0]:
            raise ValueError(
                "This kernel is infinite at 0, so it needs two reference rows that differ."
            )
        # One point with itself: 0 for a kernel that is infinite there.
        self.itself = tally_within(kernel, self.metric, reference.rows[None, :1])

    def factor(self, size: int) -> float:
        """Return the multiple of the form that is T."""
        return 1.0

    def score(self, patterns: Array) -> dk.Score:
        count, size, width = patterns.shape
        if size == 1:
            return self._of_points(patterns[:, 0], None)
        across = self.means.tally(patterns.reshape(-1, width)).reshape(2, count, size).sum(axis=2)
        return self._varying(tally_within(self.kernel, self.metric, patterns), across, size)

    def score_own_rows(self) -> dk.Score:
        """The rows' own means add up to the constant, which then costs nothing more."""
        totals = self.reference.map(self.means.tally, self.reference.rows, self.means.cost(1))
        self.means.remember_pairs(totals.sum(axis=1))
        if isinstance(self.kernel, Gaussian):
            return self._of_logs(np.log(mean(totals)), self.kernel)
        return -self._scale(1) * mean(totals)

    def constant(self, size: int, without: Array | None = None) -> float | Array:
        pairs = self.means.pairs()[:, None]
        if without is not None:
            pairs = pairs - 2 * self.means.tally(self.reference.rows[without]) + self.itself
        halves = mean(pairs) / 2
        if size == 1 and self.with_diagonal:
            halves += self.itself[0] / 2
        constants = self._scale(size) * halves
        return constants if without is not None else float(constants[0])

    def leave_one_out(self, rows: Array) -> dk.Score:
        return self._of_points(self.reference.rows[rows], rows)

    def score_splits(self, splits: Array) -> Computed:
        size, rows = splits.shape[1], self.reference.rows
        if self._shares_pairs(size):
            totals = self._tally_groups(Groupings.of_splits(splits, len(rows)))
            within, across, rest = totals[..., 0, 0], totals[..., 0, 1], totals[..., 1, 1]
        else:
            members, places = np.unique(splits, return_inverse=True)
            to_pool = self.means.tally(rows[members])[:, places.reshape(splits.shape)]
            within = tally_within(self.kernel, self.metric, rows[splits])
            across = to_pool.sum(axis=2) - within
            rest = self.means.pairs()[:, None] - 2 * across - within
        return self._varying(within, across, size) + self._scale(size) * mean(rest) / 2

    def split_cost(self, size: int) -> dk.Cost | None:
        rows = self.reference.size
        if not self._shares_pairs(size):
            return None
        return dk.Cost(5e-12 * rows**2, rows // 8, rows * self.means.cost(1).seconds)

    def score_groups(self, groupings: Groupings) -> Computed:
        """Σ nᵢnⱼ/(nᵢ + nⱼ) × (R(i, i) − 2R(i, j) + R(j, j)) over the pairs of groups."""
        sizes, found = groupings.sizes, []
        weights = np.outer(sizes, sizes) / np.add.outer(sizes, sizes) * (1 - np.eye(len(sizes)))
        for part in groupings.parts(4 * len(sizes) + 128):
            totals = self._tally_groups(part)
            within = np.einsum("tpii->tpi", totals)
            own = mean(within if self.with_diagonal else within - sizes * self.itself[..., None])
            found.append(np.einsum("pij,ij->p", own[:, :, None] - mean(totals), weights))
        # A Gaussian kernel stays at height 1, as that of a density may overflow or vanish.
        return np.concatenate(found) * (isinstance(self.kernel, Gaussian) or self.kernel.height)

    def search_space(self) -> dict[str, Sequence[Any]]:
        if not isinstance(self.kernel, Gaussian):
            return {}
        usual, some = self.kernel.bandwidth, thinned(self.reference.rows)
        distances = self.metric.between(some, some)
        repeated = distances[np.count_nonzero(distances == 0, axis=1) > 1]
        least = usual / 16
        if repeated.any() and not self.uses_law:
            # Rounded data repeat. A kernel narrower than their grid would win by the repeats alone.
            least = max(
                least, 0.7 * np.median(np.where(repeated > 0, repeated, np.inf).min(axis=1))
            )
        return {"bandwidth": options.round_numbers(min(least, 2 * usual), 8 * usual)}

    def score_candidates(
        self, values: Sequence[Any], points: Array, rows: Array | None
    ) -> dk.Score:
        """One block of distances serves every bandwidth."""
        assert isinstance(self.kernel, Gaussian)
        kernels = [
            Gaussian(options.number("bandwidth", h, above=0), self.kernel.dimension) for h in values
        ]
        sample, unit = self.reference.rows, self.kernel.unit
        logs = np.empty((len(values), len(points)))
        for block in dk.blocks(len(points), len(sample)):
            squares = self.metric.squares(points[block], sample, unit)
            if rows is not None:
                squares[np.arange(len(squares)), rows[block]] = np.inf
            # Measured from the nearest row, no sum underflows.
            least = squares.min(axis=1).clip(None, 1e300)
            squares -= least[:, None]
            for line, kernel in zip(logs, kernels, strict=True):
                sums = np.maximum(kernel.sums(squares, NOTHING, unit), 1)
                line[block] = np.log(sums) - least * (unit / kernel.unit) ** 2
        logs -= np.log(len(sample) - (rows is not None))
        return tuple(np.stack([*map(self._of_logs, logs, kernels, strict=True)], axis=1))

    def cost(self, size: int) -> dk.Cost:
        cost = self.means.cost(size)
        return cost._replace(
            seconds=cost.seconds + (size > 1) * (1e-6 + size**2 * self.metric.seconds)
        )

    def _shares_pairs(self, size: int) -> bool:
        """Whether one pass over all pairs of rows is quicker than measuring each split's own."""
        return 16 * size > self.reference.size

    def _tally_groups(self, groupings: Groupings) -> Array:
        assert isinstance(self.means, SampleMeans)
        return self.means.tally_groups(groupings)

    def _scale(self, size: int) -> float:
        if self.kernel.height == np.inf:
            raise ValueError(f"The Gaussian density overflows in so many dimensions. {self.remedy}")
        return self.factor(size) * self.kernel.height

    def _of_points(self, points: Array, skip: Array | None) -> dk.Score:
        if not isinstance(self.kernel, Gaussian):
            return -self._scale(1) * mean(self.means.tally(points, skip))
        return self._of_logs(self.means.log_mean(points, skip), self.kernel)

    def _of_logs(self, logs: Array, kernel: Gaussian) -> dk.Score:
        with np.errstate(over="ignore"):
            return -self.factor(1) * np.exp(logs + kernel.log_height), -logs

    def _varying(self, within: Array, across: Array, size: int) -> Computed:
        if not self.with_diagonal:
            within = within - size * self.itself
        outer = self._scale(size) * mean(across)
        # A pattern that is infinitely far is the worst fit, whatever its own spread.
        return np.where(np.isinf(outer), 0, self._scale(size) * mean(within) / 2) - outer
