"""Finds how many times a series changed, and where."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any

lazy import pandas

from ... import options as check
from ..._core.arguments import seed_of
from ..._core.reference import Reference
from ..._core.registry import takes_objects
from ..._core.scorer import Scorer
from ..._input.containers import as_named_column
from ..._input.samples import single
from ..._input.time_axis import without_time
from ..._runtime.blas import one_blas_thread
from ..._runtime.chunks import checkpoint
from ..._runtime.waits import notice_wait, one_job
from ..checks import MOST_RESAMPLES, options_of_a_test
from ..design import adjusted
from ..serial import Past, blamed_names, can_be_predicted, check_length
from .moments import most_changed
from .scan import LEAST_ROWS, Scan, scan_of

# There are enough resamples for a p-value of alpha over this.
_RESOLUTION = 10

#: Gives the scan of the rows from a start to a stop.
type _ScanOf = Callable[[int, int], Scan]


@one_job
def change_points(
    X: Any,
    *,
    alpha: float = 0.05,
    serial: bool = True,
    given: Any = None,
    columns: Any = None,
    statistic: Any = "auto",
    resamples: int = 199,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Find the places at which the distribution of a series changes.

    Parameters
    ----------
    X : array or frame, (n, d) or (n,), or Curves
        At least 20 rows in time order. They may have categories and missing values. A column of
        dates, or of evenly rising numbers, is the time axis.
    alpha : float, default 0.05
        The chance of finding a change in a series that has none.
    serial : bool, default True
        Whether each row may depend on those before it. With False, the rows must be independent.
    given : column names, or a table with a row for each; optional
        Known causes, such as the season, whose effect is taken out first.
    columns : list, optional
        Those to use. By default all but the time axis and labels.
    statistic : "auto", any statistic, or a list of them to combine; default "auto"
        As for `k_sample_test`. Any but the default is tried split by split, which is slower.
    resamples : int, default 199
        The number of permutations of each stretch. It is raised to 10 / `alpha` if that is more.
    rng, n_jobs, progress
        As for `Depth`.
    **options
        `metric` and the statistic's options.

    Returns
    -------
    DataFrame
        A line for each change. `position` is the number of the first row after it, from 0, and
        `label` is that row's date or index. `pvalue` tests the stretch between the changes on
        either side. `part` is the kind of change, and `column` the one that changed most.

    See Also
    --------
    depthkit.plot.changes : Draws the series with its changes.
    Monitor : Watches for a change as rows arrive.
    k_sample_test : Tests for a change at a time that is known in advance.

    References
    ----------
    Cho and Fryzlewicz (2024), "Multiple change point detection under serial dependence", Journal
    of Time Series Analysis 45.

    Examples
    --------
    >>> import depthkit as dk
    >>> from statsmodels.datasets import nile
    >>> dk.change_points(nile.load_pandas().data)
       position   label  pvalue      part  column
    0        28  1899.0   0.005  location  volume
    """
    alpha, serial = check.number("alpha", alpha, above=0, most=0.5), check.flag("serial", serial)
    resamples = check.count("resamples", resamples, most=MOST_RESAMPLES)
    resamples = min(max(resamples, math.ceil(_RESOLUTION / alpha) - 1), MOST_RESAMPLES)
    X, labels, *_ = without_time(as_named_column(X), "X", given, columns)
    series = single(X, options.get("metric"), takes_objects(statistic), columns, given)
    check_length(size := len(series.numbers), "X")
    statistic = series.kind.chosen(statistic, "test", options.get("metric"))
    own, shared = options_of_a_test(statistic, options, distribution=False)
    series = series._replace(kind=series.kind.in_columns())
    names = blamed_names(series.kind)
    kind, seed = (series := adjusted(series)).kind, seed_of(rng)
    if series.strata is not None:
        raise ValueError("With given=, the series must be numbers. Choose those with columns=.")
    settings: dict[str, Any] = {"rng": seed, "n_jobs": n_jobs, "progress": progress, **shared}

    def scan(whole: Reference, start: int, stop: int) -> Scan:
        checkpoint()
        notice_wait()
        times = whole.rng("order", start, stop).permutation(stop - start)
        return scan_of(Scorer(statistic, whole.among(start + times), own), times)

    with one_blas_thread():
        tested = kind
        if serial:
            # A column that drifts differs across every split, and would draw each change to it.
            tested, kind = (past := Past(kind, seed)).innovations(), past.without_drift()
        of_rows = None if tested is kind else partial(scan, Reference(kind, **settings))
        search = _Search(partial(scan, Reference(tested, **settings)), of_rows, alpha, resamples)
        found = search.changes(size)
    edges, lines = [0, *found, size], []
    for k, (pvalue, part) in enumerate(found.values(), 1):
        start, column = edges[k - 1], None
        if can_be_predicted(kind):
            number, split = most_changed(kind.rows[start : edges[k + 1]], kind, edges[k] - start)
            column, edges[k] = names[number], start + split
        lines.append((edges[k], pvalue, part, column))
    table = pandas.DataFrame(lines, columns=["position", "pvalue", "part", "column"])
    table = table.astype({"position": int, "pvalue": float})
    table.insert(1, "label", table["position"] if labels is None else [*labels[table["position"]]])
    return table


class _Search:
    """Binary segmentation, after which each change is placed and tested between its neighbours.

    `scan` is of the innovations. If those are not the rows themselves, `of_rows` places the
    changes, as a step is larger in the rows.
    """

    def __init__(
        self, scan: _ScanOf, of_rows: _ScanOf | None, alpha: float, resamples: int
    ) -> None:
        self._scan, self._of_rows, self._alpha, self._resamples = scan, of_rows, alpha, resamples
        self._split = cache(self._split_once)

    def changes(self, size: int) -> dict[int, tuple[float, str]]:
        """Return the p-value and the part of each."""
        edges = [0, size]
        while True:
            level = self._level(len(edges) - 1)
            tried = (self._split(*stretch) for stretch in pairwise(edges))
            if not (more := [cut for pvalue, cuts in tried if pvalue <= level for cut in cuts]):
                break
            edges = sorted(edges + more)
        found: dict[int, tuple[float, str]] = {}
        while True:
            for k in range(1, len(edges) - 1):
                if edges[k] not in found:
                    edges[k], pvalue, part = self._settled(edges[k - 1], edges[k + 1])
                    found[edges[k]] = pvalue, part
            weakest = max(found, key=found.__getitem__, default=None)
            if weakest is None or found[weakest][0] <= self._level(len(found)):
                return dict(sorted(found.items()))
            k = edges.index(weakest)
            for edge in edges[k - 1 : k + 2]:
                found.pop(edge, None)
            del edges[k]

    def _level(self, tests: int) -> float:
        """Bonferroni's, as far as the resamples reach."""
        return max(self._alpha / tests, 1 / (self._resamples + 1)) * (1 + 1e-9)

    def _split_once(self, start: int, stop: int) -> tuple[float, list[int]]:
        if stop - start < 2 * LEAST_ROWS:
            return 1.0, []
        scan = self._scan(start, stop)
        pvalue = scan.pvalue(self._resamples, windows=True)
        return pvalue, [start + cut for cut in scan.cuts()] if pvalue <= self._level(1) else []

    def _settled(self, start: int, stop: int) -> tuple[int, float, str]:
        scan = self._scan(start, stop)
        pvalue = scan.pvalue(self._resamples, windows=False)
        if pvalue > self._level(1):
            return start + scan.best_split(), pvalue, ""
        split = (self._of_rows(start, stop) if self._of_rows else scan).best_split()
        return start + split, pvalue, scan.part(split)
