"""Statistics from the user's own class of functions."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, options

from .._shared.function_means import FunctionMeans


class FunctionClass(FunctionMeans):
    """The differences between the pattern's and the reference's means of the user's functions.

    Parameters
    ----------
    functions : function, or list of functions
        Maps (n, d) points to (n, K) real or complex values. Each of a list gives (n,).
    alpha : float
        With infinity T is the largest difference |Δₖ|. Otherwise it is n^(α/2) Σ λₖ|Δₖ|^α.
    measure : (K,) array, optional
        The weights λ. By default they are equal and sum to 1.

    Notes
    -----
    - Invariance: that of the functions.
    - Cost: K.
    - Blind to: any change that leaves the functions' means as they are.

    References
    ----------
    Dong and Lee (2014), "Depth functions as measures of representativeness", Statistical Papers 55.

    Examples
    --------
    >>> moments = lambda x: np.hstack([x, x**2])
    >>> dk.Depth([-1, 1], "function_class", functions=moments).statistic([0, 2])
    array([1., 3.])
    """

    threaded = False

    def __init__(
        self,
        reference: dk.Reference,
        functions: Callable[[Array], Any] | Sequence[Callable[[Array], Any]],
        alpha: float = math.inf,
        measure: Any = None,
    ) -> None:
        self.functions = list(functions) if isinstance(functions, Sequence) else [functions]
        if not self.functions or not all(map(callable, self.functions)):
            raise TypeError(f"functions must be a function or a list of them, not {functions!r}.")
        alpha = options.number("alpha", alpha, above=0, most=math.inf)
        if measure is not None and alpha == math.inf:
            raise ValueError(
                "measure has no effect on the largest difference. Give a finite alpha."
            )
        super().__init__(
            reference, alpha, None if measure is None else options.numbers("measure", measure)
        )

    def evaluate(self, points: Array) -> Array:
        parts = [np.asarray(function(points)) for function in self.functions]
        for part in parts:
            if part.shape[:1] != points.shape[:1] or part.ndim > 2 or not part.size:
                raise dk.StatisticError(
                    f"functions gave shape {part.shape} for points of shape {points.shape}. "
                    "Return (n, K) values."
                )
        values = np.column_stack(parts) if len(parts) > 1 else parts[0].reshape(len(points), -1)
        values = values.astype(np.result_type(values, float), copy=False)
        if not np.isfinite(values).all():
            point = points[np.isfinite(values).all(axis=1).argmin()]
            raise dk.StatisticError(f"functions gave NaN or infinity at the point {point}.")
        return values
