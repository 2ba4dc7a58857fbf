"""Oja's simplicial volume depth."""

import math

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options

from .._shared.builtin import BuiltIn, check_sampling
from .._shared.remedies import WIDE_TABLES
from .leverage import fraction_left, refit_where
from .simplicial import draw_subsets

_DEFAULT_SIMPLICES = 20_000


class Oja(BuiltIn):
    """1/(1 + the mean volume of the simplex on the point and d rows), after whitening.

    Parameters
    ----------
    exact : bool
        With False, average over sets of rows that are drawn once.
    simplices : int
        How many to draw.

    Notes
    -----
    - Invariance: affine.
    - Cost: m^(d−1) log m.
    - Blind to: outliers that mask one another, and several modes.

    References
    ----------
    Oja (1983), "Descriptive statistics for multivariate distributions", Statistics & Probability
    Letters 1.

    Examples
    --------
    >>> dk.depth([2, 5], [1, 2, 3], "oja")
    array([0.6 , 0.25])
    """

    curve_options = None
    sizes = (1, 1)
    remedy = f"exact=False samples simplices instead. {WIDE_TABLES}"

    def __init__(
        self, reference: dk.Reference, exact: bool = True, simplices: int = _DEFAULT_SIMPLICES
    ) -> None:
        self.reference = reference
        self.exact = check_sampling(exact, "simplices", simplices, _DEFAULT_SIMPLICES)
        self.whitening = reference.whitening()
        self.rows = self.whitening(reference.rows)
        self.rank, self.slow_fit = self.rows.shape[1], not exact
        if self.rank > 100:
            raise ValueError(f"Oja depth takes at most 100 columns. {WIDE_TABLES}")
        if not exact:
            count = options.count("simplices", simplices, most=2**25 // self.rank)
            self.normals, self.offsets = self._bases(
                draw_subsets(reference.rng("simplices"), reference.size, count, self.rank)
            )

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf

    def score(self, patterns: Array) -> Array:
        points = self.whitening(patterns[:, 0])
        means = np.empty(len(points))
        for block in dk.blocks(len(points), self.rows.size if self.exact else len(self.offsets)):
            if self.exact:
                sums = _determinants(self.rows - points[block, None])
                means[block] = sums / math.comb(len(self.rows), self.rank)
            else:
                means[block] = np.abs(points[block] @ self.normals - self.offsets).mean(axis=1)
        return np.where(
            self.whitening.excludes(patterns[:, 0]), np.inf, means / math.factorial(self.rank)
        )

    def leave_one_out(self, rows: Array) -> Array:
        """The simplices on the row itself have no volume, and only det Σ changes."""
        m, points = len(self.rows), self.reference.rows[rows]
        left = fraction_left(self.whitening.squared_lengths(points), m)
        factor = m / max(m - self.rank, 1) * ((m - 2) / (m - 1)) ** (self.rank / 2)
        scores = self.score(points[:, None]) * factor / np.sqrt(left)
        return refit_where(left, scores, self, rows, np.inf)

    def cost(self, size: int) -> dk.Cost:
        if not self.exact:
            return dk.Cost(self.normals.size * 1e-9, 4 * self.rank)
        sweeps = float(math.comb(len(self.rows), max(self.rank - 2, 0)))
        return dk.Cost(sweeps * len(self.rows) * 3e-8, 4 * self.rank, setup=sweeps * 6e-5)

    def _bases(self, subsets: Array) -> tuple[Array, Array]:
        """The determinant for a fixed base is an affine function of the apex."""
        normals = np.ones((len(subsets), self.rank))
        for block in dk.blocks(len(subsets) * (self.rank > 1), self.rank**2):
            corners = self.rows[subsets[block]]
            axes, heights = np.linalg.qr((corners[:, 1:] - corners[:, :1]).mT, "complete")
            normals[block] = axes[..., -1] * heights.diagonal(0, 1, 2).prod(axis=1, keepdims=True)
        return np.ascontiguousarray(normals.T), (normals * self.rows[subsets[:, 0]]).sum(axis=1)


def _determinants(vectors: Array) -> Computed:
    """Sum |det| over all choices of d of the (q, m, d) vectors."""
    count, size, dimension = vectors.shape
    if dimension == 1:
        return np.abs(vectors[..., 0]).sum(axis=1)
    if dimension == 2:
        # Folded into a half plane and sorted by slope, all the cross products share a sign.
        x, y = np.abs(vectors[..., 0]), vectors[..., 1] * np.copysign(1, vectors[..., 0])
        order = np.argsort(y / (x + np.abs(y) + 1e-300)) + size * np.arange(count)[:, None]
        x, y = x.take(order), y.take(order)
        return np.abs((x.cumsum(axis=1) * y - y.cumsum(axis=1) * x).sum(axis=1))
    totals = np.zeros(count)
    for first in range(size - dimension + 1):
        dk.checkpoint()
        # A reflection turns the first vector onto an axis, which the later ones then drop.
        mirror, later = vectors[:, first].copy(), vectors[:, first + 1 :]
        length = np.linalg.norm(mirror, axis=1)
        mirror[:, 0] += np.copysign(length, mirror[:, 0])
        mirror /= np.sqrt(length * np.abs(mirror[:, 0]) + 1e-300)[:, None]
        reflected = later[..., 1:] - (later @ mirror[..., None]) * mirror[:, None, 1:]
        totals += length * _determinants(reflected)
    return totals
