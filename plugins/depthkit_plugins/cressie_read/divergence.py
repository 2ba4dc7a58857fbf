"""The statistic itself."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options

from .._shared.builtin import BuiltIn
from .cells import LawCells, SampleCells, is_diagonal
from .partitions import Boxes, Grid, Labelled, Lattice, Partition, edges_of

_NAMED = {
    "pearson": 1,
    "log-likelihood": 0,
    "freeman-tukey": -1 / 2,
    "mod-log-likelihood": -1,
    "neyman": -2,
    "cressie-read": 2 / 3,
}


class CressieRead(BuiltIn):
    """The power divergence of the pattern's counts in cells, such as Pearson's χ².

    T = 2/(λ(λ + 1)) Σ Oⱼ[(Oⱼ/npⱼ)^λ − 1].

    Parameters
    ----------
    lambda_ : float or str
        λ, or one of the names of SciPy's ``power_divergence``.
    bins : int, edges or function, optional
        A count of equal bins over the reference's range, or their edges, for all axes or for
        each; or a function from (q, d) points to q labels. By default about m^(1/(d + 2)) bins.
        A distribution's range is nearly all of it, and bins of the same size go on beyond.
    width : float or (d,) array, optional
        Instead of `bins`, the cell size of a lattice through the origin.

    Notes
    -----
    A point in an empty cell has T = ∞ for λ ≥ 0. For λ ≤ −1 any cell that the pattern misses makes
    T infinite, so single points are refused.

    - Invariance: that of the cells.
    - Cost: d log m.
    - Blind to: where a point is within its cell, and how far an empty cell is from the rows.

    References
    ----------
    Cressie and Read (1984), "Multinomial goodness-of-fit tests", JRSS B 46.

    Examples
    --------
    >>> dk.depth([0.5, 1.5, 9], [0.1, 0.2, 0.3, 1.1], "cressie_read", width=1)
    array([0.75, 0.25, 0.  ])
    """

    curve_options = None
    takes_directions = False

    def __init__(
        self, reference: dk.Reference, lambda_: float | str = 1, bins: Any = None, width: Any = None
    ) -> None:
        self.reference = reference
        named = isinstance(lambda_, str)
        self.power = (
            _NAMED[options.choice("lambda_", lambda_, _NAMED)]
            if named
            else options.number("lambda_", lambda_)
        )
        if self.power <= -1:
            self.sizes = (2, math.inf)
            self.remedy = (
                "With lambda_ ≤ −1 any empty cell makes T infinite, and a point fills one."
            )
        self._inner_range: Array | None = None
        self.spanned = np.zeros(reference.dimension, dtype=bool)
        partition, law = self._partition(bins, width), reference.law
        self.cells: LawCells | SampleCells
        if law and (law.on_line or law.mixture) and isinstance(partition, Boxes):
            self.cells = LawCells(partition, law, reference.seed)
            # Correlated normals are integrated over quasi-random points.
            self.exact = not law.mixture or all(map(is_diagonal, law.mixture.covariances))
        else:
            self.cells = SampleCells(partition, reference.rows)
        self.uses_law = isinstance(self.cells, LawCells)

    @classmethod
    def ignores_origin(cls, options: Mapping[str, Any]) -> bool:
        return options["width"] is None and isinstance(options["bins"], Integral | None)

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> dk.Score:
        count, size, dimension = patterns.shape
        cells, weights = self.cells(patterns.reshape(-1, dimension))
        if size == 1:
            return self._divergence(1, weights[:, None] / self.cells.total), -weights
        owners = np.repeat(np.arange(count), size) * (cells.max() + 1)
        _, groups, observed = np.unique(owners + cells, return_inverse=True, return_counts=True)
        fractions = weights.reshape(count, size) / self.cells.total
        totals = self._divergence(observed[groups].reshape(count, size), fractions)
        # Of two infinitely bad fits, the worse has more points in empty cells.
        return totals, np.minimum(totals, 1e300 * (1 + (fractions == 0).mean(axis=1)))

    def leave_one_out(self, rows: Array) -> dk.Score:
        """A row that alone sets an end of the range is outside the bins of the others."""
        sample = self.reference.rows
        points, counts = sample[rows], self.cells(sample[rows])[1] - 1
        if self._inner_range is None:
            self._inner_range = np.partition(sample, [1, len(sample) - 2], axis=0)[[1, -2]]
        low, high = self._inner_range
        slack = 2 * self.reference.rounding(points)
        counts[(((points < low - slack) | (points > high + slack)) & self.spanned).any(axis=1)] = 0
        return self._divergence(1, counts[:, None] / (len(sample) - 1)), -counts

    def cost(self, size: int) -> dk.Cost | None:
        return dk.Cost(3e-7 * size, 8 * size * self.reference.dimension) if self.exact else None

    def _divergence(self, observed: Array | int, fractions: Array) -> Computed:
        """The sum over cells, as a sum over the points in them."""
        power = self.power
        with np.errstate(all="ignore"):
            logs = np.log(observed / (fractions.shape[1] * fractions))
            if power == 0:
                terms = logs
            elif power == -1:
                terms = np.where(fractions > 0, -logs * np.exp(-logs), 0)
            else:
                terms = np.expm1(power * logs) / (power * (power + 1))
        totals = np.maximum(2 * terms.sum(axis=1), 0)
        if power <= -1:
            totals[(fractions / observed).sum(axis=1) < 1 - 1e-12] = np.inf
        return totals

    def _partition(self, bins: Any, width: Any) -> Partition:
        reference = self.reference
        if width is not None:
            if bins is not None:
                raise ValueError("Give bins or width, not both.")
            return Lattice(width, reference.dimension, reference.rounding)
        if callable(bins):
            self.threaded = False
            return Labelled(bins)
        if bins is None:
            bins = max(2, round(reference.size ** (1 / (reference.dimension + 2))))
            self.settled = {"bins": bins}
        edges, self.spanned = edges_of(bins, *_range(reference))
        if reference.law and self.spanned.all() and all(axis[-1] > axis[0] for axis in edges):
            # The bins run on past the range, or one unbounded cell would make far points typical.
            corner, widths = np.transpose([(axis[0], axis[1] - axis[0]) for axis in edges])
            return Lattice(widths, reference.dimension, reference.rounding, corner)
        return Grid(edges, reference.rounding)


def _range(reference: dk.Reference) -> tuple[Array, Array]:
    """A sample's range, or nearly all of a distribution."""
    law = reference.law
    if law and law.on_line:
        ends, inner = law.quantile(np.array([[0.0, 1], [0.001, 0.999]]))
        low, high = np.where(np.isfinite(ends) & (not law.discrete), ends, inner)[:, None]
        return low, high
    if law and law.mixture:
        means, spreads = law.mixture.along(np.eye(law.dimension))
        return (means - 3 * spreads).min(axis=1), (means + 3 * spreads).max(axis=1)
    return reference.rows.min(axis=0), reference.rows.max(axis=0)
