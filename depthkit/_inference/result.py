"""What a test gives."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._core.storage import stored_in
from .._input.schema import listed, with_reasons
from .._runtime.types import Array


@stored_in("depthkit")
@dataclass(frozen=True, repr=False, eq=False)
class TestResult:
    """The result of `k_sample_test` or `goodness_of_fit`. Print it for a summary.

    Attributes
    ----------
    statistic : float
        T, which is large for a difference or a bad fit. If several were combined, it is −log₁₀ of
        the weighted harmonic mean of their p-values.
    pvalue : float
    null_distribution : array
        The statistic of each resample.
    parts : dict
        The p-value of each thing that was combined, adjusted for their number.
    name : str
        What `statistic` is called.
    fitted : distribution or None
        What the data were compared with, for `goodness_of_fit`.
    failed_fits : int
        The number of draws that were dropped because no distribution could be fitted to them.
    step : float, or an array with one for each column
        The rounding step that `goodness_of_fit` found or was given, or 0 for exact values. Of
        uneven steps it is the median.
    left_out : float
        The fraction of the values of curves that `k_sample_test` left out, so that the groups were
        observed alike.
    columns_used : list or None
        The columns that `k_sample_test` compared, if they have names.
    columns_left_out : dict or None
        The reason for each column that it left out by itself.

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.k_sample_test([1, 2, 3, 4], [5, 6, 7, 8], statistic="energy")
    energy = 11, p = 0.0286, from 69 resamples
    """

    __test__ = False  # Or pytest would take it for a test.

    statistic: float
    pvalue: float
    null_distribution: Array
    parts: dict[str, float] = field(default_factory=dict)
    name: str = "statistic"
    fitted: Any = None
    failed_fits: int = 0
    step: float | Array = 0.0
    left_out: float = 0.0
    columns_used: list[Hashable] | None = None
    columns_left_out: dict[Hashable, str] | None = None

    def __repr__(self) -> str:
        lines = [
            f"{self.name} = {self.statistic:.4g}, p = {self.pvalue:.3g}, "
            f"from {len(self.null_distribution):,} resamples"
        ]
        if len(self.parts) > 1:
            width = max(map(len, self.parts))
            lines += [f"  {name:{width}}  p = {p:.3g}" for name, p in self.parts.items()]
        if self.columns_used:
            lines.append(f"in {listed(self.columns_used)}")
        if self.columns_left_out:
            lines.append(f"without {with_reasons(self.columns_left_out)}")
        if family := getattr(self.fitted, "dist", None):
            given = [f"{value:.4g}" for value in self.fitted.args]
            given += [f"{name}={value:.4g}" for name, value in self.fitted.kwds.items()]
            lines.append(f"against {family.name}({', '.join(given)})")
        if np.any(self.step):
            steps = ", ".join(f"{step:.4g}" for step in np.ravel(self.step))
            lines.append(f"assuming values rounded to a step of {steps}")
        if self.left_out:
            lines.append(f"without {self.left_out:.0%} of the values, as the groups' times differ")
        if self.failed_fits:
            lines.append(f"{self.failed_fits:,} more draws could not be fitted")
        return "\n".join(lines)
