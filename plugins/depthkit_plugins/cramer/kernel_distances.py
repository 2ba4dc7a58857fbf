"""Cramér–von Mises statistics that reduce to means of a kernel."""

import math
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options

from .._shared.function_means import FunctionMeans
from .._shared.kernels import Distance, Gaussian, KernelStatistic, rule_of_thumb


class _SquaredDistance(KernelStatistic):
    with_diagonal = True

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf


class BaringhausFranz(_SquaredDistance):
    """The energy distance: T = n[E‖xᵢ − Y‖ − ½ mean‖xᵢ − xⱼ‖ − ½E‖Y − Y′‖].

    Notes
    -----
    - Invariance: rigid.
    - Cost: md, and m²d once if η needs T itself, as `rank`, `pvalue` and `likelihood` do not.
    - Blind to: the columns with small units, and several modes.

    References
    ----------
    Baringhaus and Franz (2004), "On a new multivariate two-sample test", Journal of Multivariate
    Analysis 88.

    Examples
    --------
    >>> dk.Depth([0, 2], "baringhaus_franz").statistic([1, 5])
    array([0.5, 3.5])
    """

    takes_weights = True

    def __init__(self, reference: dk.Reference) -> None:
        super().__init__(reference, Distance(reference.metric.unit))

    def factor(self, size: int) -> float:
        return size


class CharacteristicFunction(_SquaredDistance):
    """The squared difference between characteristic functions: T = n∫|φₙ − φ|² dλ.

    Parameters
    ----------
    bandwidth : float, optional
        λ is N(0, I/h²). By default h comes from Silverman's rule.
    frequencies : (K, d) array, optional
        A sample from any other λ.

    Notes
    -----
    - Invariance: rigid.
    - Cost: md, and m²d once if η needs T itself, as `rank`, `pvalue` and `likelihood` do not.
    - Blind to: detail that is finer than the bandwidth, and the columns with small units.

    References
    ----------
    Epps and Pulley (1983), "A test for normality based on the empirical characteristic function",
    Biometrika 70.

    Examples
    --------
    >>> dk.Depth([0], "characteristic_function", frequencies=[np.pi]).statistic([1, 2]).round(9)
    array([4., 0.])
    """

    def __init__(
        self, reference: dk.Reference, bandwidth: float | None = None, frequencies: Any = None
    ) -> None:
        if bandwidth is None:
            bandwidth = rule_of_thumb(reference, reference.metric, reference.dimension)
            self.settled = {"bandwidth": bandwidth}
        super().__init__(reference, Gaussian(options.number("bandwidth", bandwidth, above=0), 0))

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        if options["frequencies"] is None:
            return super().prepare(reference, options)
        if options["bandwidth"] is not None:
            raise ValueError("Give bandwidth or frequencies, not both.")
        return _AtFrequencies(reference, options["frequencies"])

    def factor(self, size: int) -> float:
        return 2 * size


class _AtFrequencies(FunctionMeans):
    def __init__(self, reference: dk.Reference, frequencies: Any) -> None:
        given, dimension = options.numbers("frequencies", frequencies), reference.dimension
        self.frequencies = given[:, None] if given.ndim == 1 and dimension == 1 else given
        if self.frequencies.shape[1:] != (dimension,) or not given.size:
            raise ValueError(f"frequencies has shape {given.shape}, but must be (K, {dimension}).")
        # A shift turns every phase alike, and keeps the angles small.
        self.origin = np.median(reference.rows, axis=0)
        super().__init__(reference, 2, None)

    def evaluate(self, points: Array) -> Computed:
        return np.exp(1j * ((points - self.origin) @ self.frequencies.T))
