"""The energy statistic of Aslan and Zech, and likelihood depth."""

import math
from collections.abc import Callable
from typing import Any

import depthkit as dk
from depthkit import Array, options
from depthkit.distances import Metric, Whitened

from .._shared.kernels import (
    Distance,
    Gaussian,
    Kernel,
    KernelStatistic,
    Power,
    UserKernel,
    rule_of_thumb,
)

_OPTIONS_OF = {
    "distance": (),
    "log": (),
    "power": ("kappa",),
    "gaussian": ("bandwidth", "dimensions"),
}


class _Energy(KernelStatistic):
    takes = "distances"

    def bounds(self, size: int) -> tuple[float, float]:
        # The triangle inequality keeps a point's mean distance above half that between rows.
        return 0.0 if size == 1 and isinstance(self.kernel, Distance) else -math.inf, math.inf

    def _gaussian(
        self,
        reference: dk.Reference,
        metric: Metric,
        bandwidth: float | None,
        dimensions: int | None,
    ) -> Gaussian:
        self.remedy = "Use a wider bandwidth, dimensions=1 to rescale the density, or eta='pvalue'."
        if dimensions is None:
            dimensions = metric.coordinates or 1
        dimensions = options.count("dimensions", dimensions)
        if bandwidth is None:
            bandwidth = rule_of_thumb(reference, metric, dimensions)
            self.settled = {"bandwidth": bandwidth}
        return Gaussian(options.number("bandwidth", bandwidth, above=0), dimensions)


class Energy(_Energy):
    """The potential energy of the pattern against the reference, for a decreasing kernel R.

    T = ½ mean R(δ(xᵢ, xⱼ)) − E R(δ(xᵢ, Y)) + ½E R(δ(Y, Y′)).

    Parameters
    ----------
    kernel : {"distance", "log", "power", "gaussian"} or function
        R(r) is −r, −ln r, (r^(−κ) − 1)/κ, the N(0, h²I) density, or a function of an array.
    kappa : float
        For "power"; 0.25 by default.
    bandwidth : float
        For "gaussian"; by default from Silverman's rule.
    dimensions : int
        For "gaussian": the density's dimension. By default d, or 1 where there are no coordinates.
    diagonal : bool, optional
        Whether the first mean includes i = j. By default it does if R(0) = 0 or κ < 0, since T
        would otherwise reward a pattern for its spread. False is Aslan and Zech's form.

    Notes
    -----
    Where R(0) is infinite, each mean is over the pairs that are apart.

    - Invariance: rigid.
    - Cost: md, and m²d once if η needs T itself, as `rank`, `pvalue` and `likelihood` do not.
    - Blind to: the columns with small units, and with the default kernel several modes.

    References
    ----------
    Aslan and Zech (2005), "New test for the multivariate two-sample problem based on the concept of
    minimum energy", Journal of Statistical Computation and Simulation 75.

    Examples
    --------
    >>> dk.Depth([0, 2], "energy").statistic([1, 5])
    array([0.5, 3.5])
    """

    takes_weights = True

    def __init__(
        self,
        reference: dk.Reference,
        kernel: str | Callable[[Array], Any] = "distance",
        kappa: float | None = None,
        bandwidth: float | None = None,
        dimensions: int | None = None,
        diagonal: bool | None = None,
    ) -> None:
        allowed = (
            () if callable(kernel) else _OPTIONS_OF[options.choice("kernel", kernel, _OPTIONS_OF)]
        )
        for name, value in {
            "kappa": kappa,
            "bandwidth": bandwidth,
            "dimensions": dimensions,
        }.items():
            if value is not None and name not in allowed:
                owner = next(kind for kind, names in _OPTIONS_OF.items() if name in names)
                raise ValueError(f"{name} has no effect on this kernel. Add kernel={owner!r}.")
        metric = reference.metric
        shape: Kernel
        if callable(kernel):
            shape = UserKernel(metric.unit, kernel)
        elif kernel == "distance":
            shape = Distance(metric.unit)
        elif kernel == "gaussian":
            shape = self._gaussian(reference, metric, bandwidth, dimensions)
        else:
            default = 0.25 if kernel == "power" else 0.0
            shape = Power(metric.unit, options.number("kappa", default if kappa is None else kappa))
        super().__init__(reference, shape)
        if diagonal is None:
            diagonal = not shape.singular and (isinstance(shape, Power) or not self.itself[0, 0])
        elif options.flag("diagonal", diagonal) and shape.singular:
            raise ValueError("diagonal=True needs a kernel that is finite at 0.")
        self.with_diagonal = diagonal

    def constant(self, size: int, without: Array | None = None) -> float | Array:
        """A lone point has no first term, whether or not a pattern's includes the diagonal."""
        own = self.kernel.height * self.itself[0, 0] / 2 if size == 1 and self.with_diagonal else 0
        return super().constant(size, without) - own


class Likelihood(_Energy):
    """Gaussian energy, whose depth at a point is the kernel density estimate.

    Parameters
    ----------
    bandwidth : float, optional
        By default from Silverman's rule.
    whiten : bool
        Measure distances after whitening, which makes the depth affine invariant.
    dimensions : int, optional
        The density's dimension. By default d, or 1 where there are no coordinates.

    Notes
    -----
    - Invariance: rigid, or affine if whitened.
    - Cost: md.
    - Blind to: centrality, as a dense clump of outliers is deep.

    References
    ----------
    Fraiman and Meloche (1999), "Multivariate L-estimation", Test 8.

    Examples
    --------
    >>> round(dk.depth(0, [0], "likelihood", bandwidth=1), 4)
    0.3989
    """

    takes_weights = True

    def __init__(
        self,
        reference: dk.Reference,
        bandwidth: float | None = None,
        whiten: bool = False,
        dimensions: int | None = None,
    ) -> None:
        metric = reference.metric
        self.slow_fit = options.flag("whiten", whiten)
        if whiten:
            if not reference.has_usual_metric:
                raise ValueError(
                    "whiten=True needs coordinates: no other metric, and none precomputed."
                )
            metric = Whitened(reference.rows, metric.epsilon, copies=reference.copies)
        super().__init__(
            reference, self._gaussian(reference, metric, bandwidth, dimensions), metric
        )

    def default_eta(self, size: int) -> str:
        return "likelihood"
