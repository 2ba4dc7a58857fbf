"""Many splits of the pooled rows into a pattern and the rest, seen along directions."""

import numpy as np

from depthkit import Array, Computed

from ._walk import Formula, over_splits


class Splits:
    """(P, n) choices of rows. Each method takes the (K, N) counts of the rows below each row."""

    def __init__(self, splits: Array, total: int) -> None:
        from scipy.sparse import csr_array

        self.count, self.size = splits.shape
        self.rest = total - self.size
        starts = np.arange(0, splits.size + 1, self.size)
        members = np.ones(splits.size, dtype=bool), splits.ravel(), starts
        by_row = csr_array(members, shape=(self.count, total)).tocsc()
        self._holders = by_row.indptr.astype(np.intc), by_row.indices.astype(np.intc)
        #: Every value that the rank rule can give a member among the rest.
        self.u = np.arange(1, 2 * self.rest + 2) / (2 * self.rest + 2)

    def sums(self, below: Array, constant: Array, slope: Array) -> Array:
        """Return Σ constant(uⱼ) + j × slope(uⱼ) over each split's sorted members, from j = 0."""
        return self._walk(Formula.SUM, below, constant, slope)

    def largest_differences(self, below: Array) -> Computed:
        """Return each split's Kolmogorov–Smirnov distance from the rest."""
        return self._walk(Formula.LARGEST, below, self.u, self.u) / (self.size * self.rest)

    def peaks(self, below: Array, jumps: Array, drift: Array) -> Array:
        """Return the largest |Σ jumps(uⱼ)·1[uⱼ ≤ s] − drift(min(uⱼ, s))| with s at a member."""
        return self._walk(Formula.PEAK, below, jumps, drift)

    def _walk(self, formula: Formula, below: Array, first: Array, second: Array) -> Array:
        ranks, table = np.ascontiguousarray(below, np.intp), np.column_stack([first, second])
        return over_splits(formula, ranks, ranks.argsort(), *self._holders, self.count, table)
