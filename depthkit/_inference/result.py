"""What a test gives."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._core.storage import stored_in
from .._input.schema import listed, with_reasons
from .._runtime.types import Array

# A printed result names so many columns or pairs, of those that differ at this level.
_MOST_SHOWN, LEVEL = 5, 0.05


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
    design : str or None
        What `k_sample_test` assumed, in words.
    sizes : dict or None
        The number of rows in each group.
    pairs : DataFrame or None
        With ``pairs=True``, a line for each two groups: `first`, `second`, `pvalue` and `effect`.
        The p-values are adjusted by Holm's rule.

    See Also
    --------
    k_sample_test, goodness_of_fit
    depthkit.plot.null, depthkit.plot.differences : Draw it.

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.k_sample_test([1, 2, 3, 4], [5, 6, 7, 8], statistic="energy")
    energy = 11, p = 0.0286, from 69 resamples
    independent rows: sample 1 (n = 4), sample 2 (n = 4)
    effect = 0.67
      column 0: p = 0.0286, effect 0.67; 2.5 against 6.5; shift 4 (1 to 7)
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

    design: str | None = None
    sizes: dict[Hashable, int] | None = None
    pairs: Any = None
    _differences: Any = None

    @property
    def effect(self) -> float | None:
        """How much groups differ, from 0 to 1: the mean of the effects of their `columns`."""
        return None if self._differences is None else self._differences.effect

    @property
    def columns(self) -> Any:
        """A frame with a line for each column that was compared, or for each time of curves.

        `pvalue` is adjusted for their number. `effect` is the fraction of the variation in a
        column's ranks, spread, levels or missing values, whichever is greatest, that lies between
        the groups, less what chance gives. Each group has its "typical" value, which is its median
        or its commonest level, and its "missing" fraction. For two groups, `shift` is the second
        less the first, with a 95% interval from `low` to `high`.
        """
        return None if self._differences is None else self._differences.columns

    def __getstate__(self) -> dict[str, Any]:
        """It holds what was found, and not the data."""
        names, found = ("effect", "columns", "quartiles"), self._differences
        plain = found and SimpleNamespace({name: getattr(found, name) for name in names})
        return vars(self) | {"_differences": plain}

    def __repr__(self) -> str:
        lines = [
            f"{self.name} = {self.statistic:.4g}, p = {self.pvalue:.3g}, "
            f"from {len(self.null_distribution):,} resamples"
        ]
        if len(self.parts) > 1:
            width = max(map(len, self.parts))
            lines += [f"  {name:{width}}  p = {p:.3g}" for name, p in self.parts.items()]
        if self.sizes:
            sizes = [f"{name} (n = {size:,})" for name, size in self.sizes.items()]
            more = f" and {len(sizes) - 10:,} more" * (len(sizes) > 10)
            lines.append(f"{self.design}: {', '.join(sizes[:10])}{more}")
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
        if self.effect is not None:
            lines += [f"effect = {self.effect:.2g}", *self._main_differences()]
        return "\n".join(lines)

    def _main_differences(self) -> list[str]:
        lines = []
        if self.columns is not None:
            found = _differing(self.columns)
            what = "column " if self.columns_used is None else ""
            what = "time " if self.columns.index.names[0] == "time" else what
            lines += [
                f"  {what}{_shown(name)}: {_of_column(line)}"
                for name, line in found[:_MOST_SHOWN].iterrows()
            ]
            lines += [f"  and {len(found) - _MOST_SHOWN:,} more"] * (len(found) > _MOST_SHOWN)
        if self.pairs is not None:
            found = _differing(self.pairs)
            lines.append(f"{len(found)} of {len(self.pairs)} pairs differ")
            for first, second, pvalue, effect in found[:_MOST_SHOWN].itertuples(index=False):
                size = "" if effect is None else f", effect {effect:.2g}"
                lines.append(f"  {first} and {second}: p = {pvalue:.3g}{size}")
        return lines


def _differing(table: Any) -> Any:
    return table[table["pvalue"] <= LEVEL].sort_values("effect", ascending=False, kind="stable")


def _of_column(line: Any) -> str:
    parts = [f"p = {line['pvalue']:.3g}, effect {line['effect']:.2g}"]
    typical, missing = (line.filter(regex=f"^{word} ") for word in ("typical", "missing"))
    joint = " against " if len(typical) == 2 else ", "
    if len(typical) <= _MOST_SHOWN:
        parts.append(joint.join(map(_shown, typical)))
    if len(missing) <= _MOST_SHOWN and missing.max() - missing.min() >= 0.05:
        parts.append(joint.join(f"{each:.0%}" for each in missing) + " missing")
    if "shift" in line and not np.isnan(line["shift"]):
        parts.append("shift {:.3g} ({:.3g} to {:.3g})".format(*line[["shift", "low", "high"]]))
    return "; ".join(parts)


def _shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
