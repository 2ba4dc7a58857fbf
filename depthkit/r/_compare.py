"""Runs a depth here and in R, and says where they differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._runtime.types import Array, Computed
from ..options import number, suggest
from ._counterparts import COUNTERPARTS, Case, Counterpart
from ._function import RFunction
from ._session import RError

# These change how we compute a depth, but not which depth it is.
_OURS_ALONE = {"directions", "exact", "n_jobs", "progress", "rng", "simplices"}


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`. Print it for a summary.

    Attributes
    ----------
    ours, theirs : (q,) arrays
        The depths from depthkit and from R.
    rows : array
        The positions of the points that differ.
    causes : tuple of str
        The likely causes of a difference.

    See Also
    --------
    compare : Makes one.
    """

    statistic: str
    against: str
    ours: Array
    theirs: Array
    rows: Array
    causes: tuple[str, ...]

    @property
    def agrees(self) -> bool:
        """Whether all counts are equal, and all real values agree to the tolerance."""
        return not len(self.rows)

    @property
    def max_difference(self) -> float:
        """The largest absolute difference. It is infinite if R gave NaN."""
        return float(_differences(self.ours, self.theirs).max(initial=0))

    def summary(self) -> str:
        """Return a few lines for people to read."""
        count, sides = len(self.ours), f"{self.statistic} depth and {self.against}"
        verdict = (
            f"agree at all {count:,}"
            if self.agrees
            else f"differ at {len(self.rows):,} of {count:,}"
        )
        lines = [f"{sides} {verdict} points (largest difference {self.max_difference:.2g})."]
        lines += [
            f"  row {k}: {self.ours[k]:.12g} here, {self.theirs[k]:.12g} in R"
            for k in self.rows[:5]
        ]
        return "\n".join(lines + [f"Likely cause: {cause}." for cause in self.causes])

    __repr__ = summary


def compare(
    points: Any,
    reference: Any = None,
    statistic: StatisticLike = "halfspace",
    *,
    against: str | None = None,
    tolerance: float = 1e-10,
    **options: Any,
) -> Comparison:
    """Compute a depth with depthkit and with R, on the same data.

    Parameters
    ----------
    points : array or frame, (q, d)
        The points to score.
    reference : array or frame, (m, d), optional
        The sample. By default the points themselves.
    statistic : str, function or Statistic subclass, default "halfspace"
        The depth. Unless it is a key of `COUNTERPARTS`, it needs `against`.
    against : str, optional
        An R function of the (q, d) points and the (m, d) data that returns q depths. It also gets
        each option that it has an argument for. By default, ddalpha's exact counterpart, for which
        "spatial" and "l2" whiten as it does, with ``whiten=True``.
    tolerance : float, default 1e-10
        The largest absolute difference that counts as agreement. Exact counts must be equal.
    **options
        As for `depthkit.depth`.

    Returns
    -------
    Comparison
        Its `agrees` says whether the two are equal.

    See Also
    --------
    statistic : Uses an R test as a statistic.

    Examples
    --------
    >>> import depthkit as dk
    >>> X = [[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]]
    >>> dk.r.compare(X, X, "halfspace")
    halfspace depth and ddalpha agree at all 5 points (largest difference 0).

    The R function must return the depth, which by default is 1/(1 + T):

    >>> def gap(pattern, reference):
    ...     return abs(pattern.mean() - reference.mean())
    >>> dk.r.compare(X, X, gap, against="function(x, data) abs(rowMeans(x) - mean(data))").causes
    ('the R function returns the statistic T, and not the depth, which is η(T)',)
    """
    if isinstance(reference, str):
        raise TypeError(f"The second argument is the reference. Call compare(X, X, {reference!r}).")
    tolerance = number("tolerance", tolerance, above=0)
    counterpart = _counterpart(statistic) if against is None else Counterpart(against)
    options = {**counterpart.options, **options}
    model = Depth(points if reference is None else reference, statistic, **options)
    model.reference.refuse_weights("ddalpha")
    if model.reference.law or not model.reference.has_coordinates:
        raise TypeError("To compare with R, the reference must be a sample of coordinates.")
    name, rows = model.scorer.name, model.reference.rows
    function = RFunction(counterpart.source)
    passed = {key: value for key, value in options.items() if key in function.parameters}
    unmatched = sorted(set(options) - set(passed) - _OURS_ALONE)
    unmatched += [f"{key}='robust'" for key in passed if str(passed[key]) == "robust"]
    if against is None and unmatched:
        raise ValueError(
            f"ddalpha's {name} depth has no counterpart of {unmatched}. "
            "Pass an R function as against=."
        )
    ours = np.ravel(model(points))
    case = Case(model.coordinates(points), rows, options)
    faults = [f"a known fault of ddalpha: {f.text}" for f in counterpart.faults if f.applies(case)]
    try:
        theirs = (
            function.on_tables(case.points, rows, against and model.columns, passed)
            if len(ours)
            else ours
        )
    except RError as error:
        raise RError("\nLikely cause: ".join([str(error), *faults])) from None
    if not isinstance(theirs, np.ndarray) or theirs.size != ours.size:
        raise ValueError(f"The R function must return {len(ours)} numbers, one for each point.")
    if counterpart.total and model.exact:
        tolerance = min(tolerance, max(0.5 / counterpart.total(*rows.shape), 1e-15))
    differ = np.flatnonzero(_differences(ours, theirs.ravel()) > tolerance)
    who = "both sides" if counterpart.sampled else "depthkit"
    sampled = [] if model.exact else [f"{who} sampled directions, subsets or draws"]
    causes = (*faults, *sampled) if len(differ) else ()
    if len(differ) and against and _is_statistic(model, points, theirs.ravel(), tolerance):
        causes = ("the R function returns the statistic T, and not the depth, which is η(T)",)
    label = "ddalpha" if against is None else "the R function"
    return Comparison(name, label, ours, theirs.ravel(), differ, causes)


def _is_statistic(model: Depth, points: Any, theirs: Array, tolerance: float) -> bool:
    return bool((_differences(np.ravel(model.statistic(points)), theirs) <= tolerance).all())


def _counterpart(statistic: StatisticLike) -> Counterpart:
    if not isinstance(statistic, str) or statistic not in COUNTERPARTS:
        raise ValueError(
            f"There is no ready counterpart of {statistic!r}: pass an R function as against=. "
            f"{suggest(statistic, COUNTERPARTS)}"
        )
    return COUNTERPARTS[statistic]


def _differences(ours: Array, theirs: Array) -> Computed:
    with np.errstate(invalid="ignore"):
        differences = np.where(ours == theirs, 0, np.abs(ours - theirs))
    return np.where(np.isnan(differences), np.inf, differences)
