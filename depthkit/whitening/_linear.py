"""Maps a sample to mean zero and unit covariance, inside its affine hull."""

import numpy as np

from .._runtime.types import Array, Computed
from ..hull import Hull
from ..rounding import Rounding, robust_scale
from . import _moments

# The covariance squares the condition number. Thinner data than the first of these get a second
# pass, and thinner than the second are factored from the rows.
_WELL_CONDITIONED, _SURELY_NOT_FLAT = 1e-2, 1e-5


class Whitening:
    """Multiplies centred points by Σ^(−1/2) of the standardised columns, so units do not matter.

    Parameters
    ----------
    rows : (m, d) array
    rounding : Rounding
    decorrelate : bool
        With False it only standardises each column.
    copies : (m,) array, optional
        How many rows each stands for. Their sum then takes the place of m.

    Attributes
    ----------
    centre : (d,) array
    matrix : (d, w) array
        It is square unless the data are flat. Σ has the divisor m − 1.
    rank : int

    Examples
    --------
    >>> import depthkit as dk
    >>> reference = dk.Depth([10, 20, 30]).reference
    >>> Whitening(reference.rows, reference.rounding)(np.array([[40.0]]))
    array([[2.]])
    """

    def __init__(
        self,
        rows: Array,
        rounding: Rounding,
        *,
        decorrelate: bool = True,
        copies: Array | None = None,
    ) -> None:
        count, width = rows.shape
        self._rounding = rounding
        self._hull: Hull | None = None
        near, unit = robust_scale(rows, rounding)
        # The scatter is that of the terms about the origin.
        if copies is None:
            self.centre, spread = _moments.centre_and_spread(rows, near, unit)
            terms, origin = rows, self.centre
        else:
            self.centre = near + copies / copies.sum() @ (rows - near)
            terms = (rows - self.centre) * np.sqrt(copies / max(copies.sum() - 1, 1))[:, None]
            spread, origin = np.hypot.reduce(terms, initial=0), np.zeros(width)
            terms *= np.sqrt(count - 1)
        self._varies = spread > rounding(self.centre)
        scale = np.where(self._varies, spread, np.inf)
        if not decorrelate:
            self.rank, self.matrix = int(self._varies.sum()), np.diag(1 / scale)
            return
        sizes, axes = np.zeros(1), np.eye(1, width)
        if count > width and self._varies.all():
            variances, vectors = np.linalg.eigh(_moments.covariance(terms, origin, 1 / scale))
            sizes, axes = np.sqrt(np.maximum(variances, 0)), vectors.T
        if sizes.min() < _WELL_CONDITIONED:
            rounding = rounding.for_rank(rows)
        noise = (rounding(np.abs(self.centre) + spread) / scale).sum()
        if sizes.min() < max(_SURELY_NOT_FLAT, 10 * noise):
            self._hull = Hull(rows, rounding)
            sizes, axes = _principal_axes((terms - origin) / scale, self._hull.rank)
        elif sizes.min() < _WELL_CONDITIONED:
            rough = _moments.transform(
                terms, origin, np.ascontiguousarray(axes.T / sizes / scale[:, None])
            )
            factor = np.linalg.cholesky(rough.T @ rough / (count - 1)).T
            _, sizes, axes = np.linalg.svd(factor @ (sizes[:, None] * axes))
        self.rank = len(sizes)
        root = axes.T / sizes
        if self.rank == width:
            root = root @ axes
        self.matrix = (
            np.ascontiguousarray(root / scale[:, None]) if self.rank else np.zeros((width, 1))
        )

    @classmethod
    def of_moments(cls, mean: Array, covariance: Array) -> Whitening:
        """Return the whitening of a distribution, by way of a small sample with its covariance."""
        if not (np.isfinite(covariance).all() and covariance.diagonal().all()):
            raise ValueError(
                "This depth needs a reference with a finite, positive variance. For heavy tails "
                "use halfspace depth, or whiten='robust' or estimator='mcd' where there is one."
            )
        half = np.linalg.cholesky(covariance).T * np.sqrt(len(mean) - 0.5)
        rows = np.concatenate([half, -half])
        whitening = cls(np.ascontiguousarray(rows), Rounding.of(rows))
        whitening.centre = np.array(mean, dtype=float)
        return whitening

    def __call__(self, points: Array) -> Array:
        """Whiten a (..., d) array. Equal points get equal results, in any batch."""
        flat = np.ascontiguousarray(points).reshape(-1, points.shape[-1])
        white = _moments.transform(flat, self.centre, self.matrix)
        return white.reshape(*points.shape[:-1], self.matrix.shape[1])

    def squared_lengths(self, points: Array) -> Array:
        """Return the squared Mahalanobis distances of (q, d) points from the centre."""
        return _moments.squared_lengths(np.ascontiguousarray(points), self.centre, self.matrix)

    def excludes(self, points: Array) -> Computed:
        """Return whether each of the (q, d) points is off the hull. It then has the least depth."""
        if self._hull:
            return self._hull.excludes(points)
        if self._varies.all():
            return np.zeros(len(points), dtype=bool)
        moved = np.abs(points - self.centre) > 2 * self._rounding(self.centre)
        return moved[:, ~self._varies].any(axis=1)


def _principal_axes(centred: Array, rank: int) -> tuple[Array, Array]:
    _, sizes, axes = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    kept = np.flatnonzero(sizes[:rank] > 0)
    # A gross outlier can hide true directions in its own rounding.
    sizes = np.maximum(sizes, np.finfo(float).eps * sizes[0])
    return sizes[kept] / np.sqrt(max(len(centred) - 1, 1)), axes[kept]
