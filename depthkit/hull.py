"""The affine hull of a sample: the line, plane or space that its rows span."""

import numpy as np

from ._runtime.blas import one_blas_thread
from ._runtime.chunks import blocks
from ._runtime.types import Array, Computed
from .rounding import Rounding, robust_scale

_ARITHMETIC = 4 * np.finfo(float).eps
_HIDDEN_BY_CENTRING = 1e-11


class Hull:
    """The smallest flat that holds every row to within its rounding.

    Neither the units of the columns nor gross outliers affect it.

    Attributes
    ----------
    rank : int
        Its dimension.
    flat : bool
        Whether that is less than the number of columns.

    Examples
    --------
    >>> import depthkit as dk
    >>> line = dk.Depth([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]]).reference
    >>> hull = Hull(line.rows, line.rounding)
    >>> hull.rank, hull.excludes(np.array([[1.0, 3.0], [1.0, 3.1]]))
    (1, array([False,  True]))
    """

    def __init__(self, rows: Array, rounding: Rounding) -> None:
        self._centre, self._scale = robust_scale(rows, rounding)
        self._rounding = rounding.for_rank(rows)
        self._varies = (np.abs(rows - self._centre) > 2 * rounding(self._centre)).any(axis=0)
        lifted, noise = self._lift(rows)
        with one_blas_thread(len(rows) > max(10_000, 100 * rows.shape[1])):
            _, sizes, axes = np.linalg.svd(np.linalg.qr(lifted, mode="r"), full_matrices=False)
        self._noise = np.linalg.norm(noise, axis=0)
        self._arithmetic = _ARITHMETIC * np.sqrt(lifted.shape[1]) * sizes[0]
        real = sizes > np.abs(axes) @ self._noise + self._arithmetic
        real[0] = True
        if sizes[real][-1] < _HIDDEN_BY_CENTRING * sizes[0]:
            # A redundant column that was then centred still has the rounding of its old offset.
            low, high = rows.min(axis=0), rows.max(axis=0)
            centred = (low <= 0.1 * high) & (high >= 0.1 * low) & (rows % 1).any(axis=0)
            unit = np.maximum(self._rounding.unit, _HIDDEN_BY_CENTRING * centred)
            self._rounding = self._rounding._replace(unit=unit)
            self._noise = np.linalg.norm(self._lift(rows)[1], axis=0)
            real[1:] &= sizes[1:] > np.abs(axes[1:]) @ self._noise
        self._sizes, self._axes = sizes[real], axes[real]
        self.rank = len(self._axes) - 1
        self.flat: bool = self.rank < rows.shape[1]

    def columns(self) -> Computed:
        """Return the numbers of `rank` columns that determine the others within the hull."""
        if not self.flat:
            return np.arange(self.rank)
        remaining = self._axes.copy()
        chosen: list[int] = []
        for _ in range(self.rank + 1):
            lengths = np.linalg.norm(remaining, axis=0)
            merit = lengths * (lengths > 1e-8) / (self._noise + self._arithmetic)
            chosen.append(int(merit.argmax()) if chosen else 0)
            pivot = remaining[:, chosen[-1]] / lengths[chosen[-1]]
            remaining -= np.outer(pivot, pivot @ remaining)
        return np.flatnonzero(self._varies)[np.sort(chosen)[1:] - 1]

    def excludes(self, points: Array) -> Array:
        """Return whether each of the (q, d) points is off the hull."""
        off = np.zeros(len(points), dtype=bool)
        if not self.flat:
            return off
        # How much each column takes part in the linear relations that make the data flat.
        involved = np.sqrt(np.clip(1 - np.square(self._axes).sum(axis=0), 0, 1))
        for block in blocks(len(points), points.shape[1]):
            lifted, noise = self._lift(points[block])
            along = lifted @ self._axes.T
            # The hull is itself known only to rounding, and less well far from the rows.
            leverage = np.linalg.norm(along / self._sizes, axis=1)
            slack = noise @ involved + leverage * (self._noise @ involved + self._arithmetic)
            moved = np.abs(points[block] - self._centre) > 2 * self._rounding(self._centre)
            off[block] = np.linalg.norm(lifted - along @ self._axes, axis=1) > 2 * slack
            off[block] |= moved[:, ~self._varies].any(axis=1)
        return off

    def rests_on(self, rows: Array, numbers: Array) -> Array:
        """Return whether each numbered one of the hull's own `rows` is off the hull of the rest."""
        lifted, alone = self._lift(rows)[0], np.zeros(len(numbers), dtype=bool)
        for block in blocks(len(numbers), len(rows)):
            own = numbers[block]
            # If any direction is orthogonal to all the other rows, this one is.
            normals = (lifted[own] @ self._axes.T / self._sizes**2) @ self._axes
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            heights = normals @ lifted.T
            heights[np.arange(len(own)), own] = 0
            slack = np.abs(normals) @ self._noise + self._arithmetic
            alone[block] = np.linalg.norm(heights, axis=1) <= slack
        return alone

    def _lift(self, points: Array) -> tuple[Array, Array]:
        """Homogeneous coordinates and their rounding, scaled so that far rows weigh no more."""
        lifted, noise = np.zeros((2, len(points), 1 + np.count_nonzero(self._varies)))
        lifted[:, 0] = 1
        with np.errstate(over="ignore"):
            lifted[:, 1:] = ((points - self._centre) / self._scale)[:, self._varies]
            noise[:, 1:] = (self._rounding(points) / self._scale)[:, self._varies]
        lifted, noise = np.clip(lifted, -1e300, 1e300), np.minimum(noise, 1e285)
        size = np.abs(lifted).max(axis=1, keepdims=True)
        return lifted / size, noise / size
