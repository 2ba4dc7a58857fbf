"""The probability of each point's cell, under a sample or a distribution."""

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.laws import Law

from .partitions import Boxes, Partition, row_labels

_NODES = 2048


class SampleCells:
    """Counts of the occupied cells alone, so that many dimensions cost little."""

    def __init__(self, partition: Partition, rows: Array) -> None:
        self.partition, self.total = partition, len(rows)
        self.labels, self.counts = np.unique(partition.labels(rows), return_counts=True)

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """Return a number for each point's cell, and its count. Empty cells share a number."""
        labels = self.partition.labels(points)
        cells = np.searchsorted(self.labels, labels) % len(self.labels)
        occupied = self.labels[cells] == labels
        return np.where(occupied, cells, len(self.labels)), np.where(
            occupied, self.counts[cells], 0
        )


class LawCells:
    """Probabilities of boxes, under a univariate distribution or a normal mixture."""

    total = 1

    def __init__(self, partition: Boxes, law: Law, seed: int) -> None:
        self.partition, self.law, self.seed = partition, law, seed

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """Return a number for each point's cell, and its probability."""
        places = self.partition.places(points)
        _, first, cells = np.unique(row_labels(places), return_index=True, return_inverse=True)
        low, high = self.partition.corners(places[first])
        law, mixture = self.law, self.law.mixture
        if mixture is None:
            return cells, _between(law, low[:, 0], high[:, 0])[cells]
        parts = zip(mixture.means, mixture.covariances, strict=True)
        chances = [self._normal(low - mean, high - mean, covariance) for mean, covariance in parts]
        return cells, (mixture.weights @ chances)[cells]

    def _normal(self, low: Array, high: Array, covariance: Array) -> Computed:
        from scipy.special import ndtr

        spreads = np.sqrt(covariance.diagonal())
        low, high = low / spreads, high / spreads
        if is_diagonal(covariance):
            return (ndtr(np.minimum(high, -low)) - ndtr(np.minimum(low, -high))).prod(axis=1)
        return _genz(low, high, covariance / np.outer(spreads, spreads), self.seed)


def _genz(low: Array, high: Array, correlation: Array, seed: int) -> Array:
    """Normal probabilities of boxes, by conditioning on one axis after another.

    Every box gets the same quasi-random points. Older releases of SciPy cannot be seeded.
    """
    from scipy.special import ndtr, ndtri
    from scipy.stats import qmc

    factor, chances = np.linalg.cholesky(correlation), np.empty(len(low))
    places = qmc.Sobol(len(factor), rng=seed).random(_NODES).T
    for block in dk.blocks(len(low), places.size):
        normals = np.zeros((block.stop - block.start, _NODES, len(factor)))
        weights = np.ones(normals.shape[:2])
        for axis, row in enumerate(factor):
            start, stop = (
                (end[block, axis, None] - normals @ row) / row[axis] for end in (low, high)
            )
            # The lower tail keeps its precision.
            sign = np.where(start > -stop, -1, 1)
            first, last = ndtr(sign * start), ndtr(sign * stop)
            weights *= np.abs(last - first)
            normals[..., axis] = sign * ndtri(first + places[axis] * (last - first)).clip(-40, 40)
        chances[block] = weights.mean(axis=1)
    return chances


def is_diagonal(covariance: Array) -> bool:
    """Whether the coordinates are independent."""
    return bool(np.count_nonzero(covariance) == len(covariance))


def _between(law: Law, low: Array, high: Array) -> Array:
    """P(low ≤ X < high), from whichever tail is the smaller."""
    low, high = low.clip(-1e300, 1e300), high.clip(-1e300, 1e300)
    upper = law.above(low) + law.mass(low) - law.above(high) - law.mass(high)
    return np.where(law.below(low) < 0.5, law.below(high) - law.below(low), upper).clip(0)
