"""The energy functions R(r). Each works in place on squared distances, in a unit of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed
from depthkit.distances import Metric, roots, silverman
from depthkit.rounding import robust_scale

from . import _sums

#: The index that drops no entry from a sum.
NOTHING = slice(0)


class Kernel(ABC):
    """R(r) = `height` × `shape`((r/`unit`)²)."""

    unit = 1.0
    height = 1.0
    #: Whether R(0) is infinite. Each mean is then over the pairs that are apart.
    singular = False

    @abstractmethod
    def shape(self, squares: Array) -> Array:
        """Overwrite the squares with the shape's values, and return them."""

    def values(self, squares: Array, dropped: Any) -> Array:
        """Return the shape, but 0 for the entries at an index. It spoils the squares."""
        with np.errstate(all="ignore"):
            values = self.shape(np.ascontiguousarray(squares))
        values[dropped] = 0
        return values

    def sums(self, squares: Array, dropped: Any) -> Computed:
        """Sum those values along each line."""
        return np.einsum("ij->i", self.values(squares, dropped))


class Distance(Kernel):
    """R(r) = −r."""

    def __init__(self, unit: float) -> None:
        self.unit, self.height = unit, -unit

    def shape(self, squares: Array) -> Array:
        return roots(squares)

    def sums(self, squares: Array, dropped: Any) -> Array:
        squares[dropped] = 0
        return _sums.of_roots(squares)


class Power(Kernel):
    """R(r) = (r^(−κ) − 1)/κ, which is −ln r at κ = 0."""

    def __init__(self, unit: float, kappa: float) -> None:
        self.unit, self.kappa, self.singular = unit, kappa, kappa >= 0
        self.height = 1 / kappa if kappa else -0.5

    def shape(self, squares: Array) -> Array:
        np.log(squares, out=squares)
        squares += 2 * math.log(self.unit)
        if self.kappa:
            squares *= -self.kappa / 2
            np.expm1(squares, out=squares)
        return squares


class Gaussian(Kernel):
    """R(r) = exp(−r²/2h²), scaled to a density if `dimension` is above 0."""

    def __init__(self, bandwidth: float, dimension: float) -> None:
        self.bandwidth, self.unit = bandwidth, bandwidth * math.sqrt(2)
        self.dimension = dimension
        self.log_height = -dimension * math.log(self.unit * math.sqrt(math.pi))
        self.height = math.exp(self.log_height) if self.log_height < 700 else math.inf

    def shape(self, squares: Array) -> Array:
        return np.exp(np.negative(squares, out=squares), out=squares)

    def sums(self, squares: Array, dropped: Any, unit: float | None = None) -> Array:
        """The squares may be in another unit. They stay as they are, but for the dropped ones."""
        squares[dropped] = np.inf
        return _sums.of_gaussians(squares, ((unit or self.unit) / self.unit) ** 2)


class UserKernel(Kernel):
    """The user's function of an array of distances."""

    def __init__(self, unit: float, function: Callable[[Array], Any]) -> None:
        self.unit, self.function = unit, function
        with np.errstate(all="ignore"):
            self.singular = not np.isfinite(self._values(np.zeros((1, 2)))).all()

    def shape(self, squares: Array) -> Array:
        return self._values(roots(squares) * self.unit)

    def _values(self, distances: Array) -> Array:
        try:
            return np.array(np.broadcast_to(self.function(distances), distances.shape), dtype=float)
        except Exception as error:
            raise dk.StatisticError(
                f"kernel must map an array of distances to an array of numbers, but: {error}"
            ) from error


def rule_of_thumb(reference: dk.Reference, metric: Metric, dimension: float) -> float:
    """Silverman's bandwidth, with the spread taken from the median distance between rows."""
    from scipy.special import gammaincinv

    some = reference.repeated.rows
    if len(some) > 300:
        some = some[reference.rng("bandwidth").choice(len(some), 300, False)]
    distances = metric.between(some, some)
    apart = distances[distances > 0]
    if len(apart):
        spread = float(np.median(apart)) / math.sqrt(4 * gammaincinv(dimension / 2, 0.5))
    else:
        spread = (
            robust_scale(reference.rows, reference.rounding)[1].max()
            if reference.has_coordinates
            else 1.0
        )
    return float(spread * silverman(reference.total, dimension))
