"""Distances between points, under any metric that a user may choose."""

from typing import Any

import numpy as np

from .. import options
from .._runtime.types import Array
from ._euclid import Euclidean, Whitened
from ._euclidean import roots, squares
from ._given import FunctionMetric, Precomputed
from ._gower import Gower
from ._metric import Metric, Targets
from ._scipy import NORMS, OTHERS, Cityblock, Cosine, SciPyMetric

__all__ = [
    "METRIC_OPTIONS",
    "Euclidean",
    "Gower",
    "Metric",
    "Targets",
    "Whitened",
    "make_metric",
    "roots",
    "silverman",
    "squares",
]

METRIC_OPTIONS = ("metric", "p", "w", "V", "VI")


def make_metric(
    rows: Array, epsilon: Array, metric: Any = "euclidean", **parameters: Any
) -> Metric:
    """Return the metric that the user's options name, fitted to the reference's rows.

    >>> import numpy as np
    >>> rows = np.array([[0.0], [2.0]])
    >>> make_metric(rows, np.array([1e-16]), "sqeuclidean").between(rows[:1], rows)
    array([[0., 4.]])
    """
    if isinstance(metric, str) and metric in ("manhattan", "l1"):
        raise ValueError(f"SciPy calls the metric {metric!r} 'cityblock'.")
    if not callable(metric):
        options.choice("metric", metric, (*NORMS, *OTHERS, "gower", "precomputed"))
    if callable(metric) or metric in ("gower", "precomputed"):
        if parameters:
            raise TypeError(
                f"Only SciPy's metrics take {' and '.join(parameters)}. Bind the parameters of "
                "your own with functools.partial."
            )
        if metric == "gower":
            return Gower(rows, np.zeros(rows.shape[1], dtype=bool))
        return (
            FunctionMetric(rows, epsilon, metric)
            if callable(metric)
            else Precomputed(rows, epsilon)
        )
    if metric == "euclidean" and not parameters:
        return Euclidean(rows, epsilon)
    if metric in ("mahalanobis", "seuclidean") and not parameters:
        # Left to cdist, these would be estimated from the queries too.
        return Whitened(rows, epsilon, decorrelate=metric == "mahalanobis")
    quick = {} if parameters else {"cityblock": Cityblock, "cosine": Cosine}
    return quick.get(metric, SciPyMetric)(rows, epsilon, metric, parameters)


def silverman(size: float, dimension: float) -> float:
    """Return Silverman's bandwidth for so many rows, in standard deviations.

    >>> silverman(64, 2)
    0.5
    """
    return float((4 / ((dimension + 2) * size)) ** (1 / (dimension + 4)))
