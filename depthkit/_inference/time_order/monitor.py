"""Watches a stream of rows for a change from a clean reference."""

import copy
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
lazy import pandas

from ... import options as check
from ..._core import storage
from ..._core.arguments import seed_of
from ..._core.depth import Depth, read_for
from ..._core.registry import StatisticLike, statistics
from ..._input.containers import as_named_column, is_frame, is_pandas
from ..._input.kind import Kind
from ..._input.time_axis import are_dates, check_order, times_of, without_time
from ..._runtime.adapter import to_pandas
from ..._runtime.chunks import blocks
from ..._runtime.types import Array
from ..._runtime.waits import one_job
from ...conditional import Memory
from ...laws import is_distribution
from ..serial import Past, blamed_names, can_be_predicted, check_length
from .chart import Chart
from .moments import Moments

_LONGEST_RUN = 100_000
# A row that is beyond all m rows of the reference signals, which it does once in m + 1 steps. That
# may make at most half of the false alarms, and with a large reference it makes a tenth.
_MOST_OF_OUTLIERS, _LEAST_OF_OUTLIERS = 0.5, 0.1
_LEAST_CALIBRATION_ROWS = 5000
_PLACES = np.array([0, 1]), np.array([2]), np.array([3, 4])


@cache
def _heading() -> Any:
    return pandas.Index(["score", "limit", "signal", "column", "part"])


def _check_later(first: Any, last: Any) -> None:
    try:
        is_earlier = first < last
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"new starts at {first!r}, which cannot be compared with the monitor's last date, "
            f"{last!r}. Give all dates in one form: with a time zone, without, or as periods."
        ) from error
    if is_earlier:
        raise ValueError(
            f"new starts at {first}, but the monitor has seen {last} already. To go over the same "
            "dates again, make another monitor."
        )


@storage.stored_in("depthkit")
class Monitor:
    """Watches rows as they arrive, and signals when they stop looking like a clean reference.

    It sees one wild row at once, and a small lasting change in location, spread or dependence
    after a few rows. It assumes no distribution. A pickle of it goes on where it left off.

    Parameters
    ----------
    reference : array or frame, (m, d) or (m,), or Curves
        The process while it was in control, in time order. It may have categories and missing
        values. A column of dates, or of evenly rising numbers, is the time axis.
    statistic : "auto" or any statistic; default "auto"
        It says how outlying each row is, for single rows and for the spread. "auto" is "spatial";
        for a mixed table "neighbors"; and for curves "modified_band".
    run_length : float, default 200
        The mean number of steps between false alarms, on average over references. That takes at
        least twice as many rows in the reference.
    serial : bool, default True
        Whether each row may depend on those before it. With False, the rows must be independent.
    given, regressor, columns, rng, n_jobs, progress, **options
        As for `Depth`. Known causes, such as the season, go in `given`.

    Attributes
    ----------
    run_length : float
    steps : int
        The number of rows that it has been given since the reference.

    See Also
    --------
    depthkit.plot.monitor : Draws what `update` returns.
    change_points : Finds the changes in a whole series, afterwards.

    References
    ----------
    Lowry, Woodall, Champ and Rigdon (1992), "A multivariate exponentially weighted moving average
    control chart", Technometrics 34.

    Examples
    --------
    >>> import numpy as np, depthkit as dk
    >>> monitor = dk.Monitor(np.random.default_rng(0).standard_normal((500, 2)))
    >>> steps = monitor.update([[0, 1], [1, 0], [0, 9]])
    >>> steps["signal"].tolist(), steps["column"][2]
    ([False, False, True], 1)
    """

    @one_job
    def __init__(
        self,
        reference: Any,
        statistic: StatisticLike = "auto",
        *,
        run_length: float = 200,
        serial: bool = True,
        given: Any = None,
        regressor: Any = None,
        columns: Any = None,
        rng: Any = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> None:
        run_length = check.number("run_length", run_length, above=2, most=_LONGEST_RUN)
        if is_distribution(reference):
            raise TypeError("A monitor needs a sample as its reference. Draw one, as with .rvs().")
        if refused := {"eta", "eta_options", "sample_weight"} & set(options):
            raise TypeError(f"A monitor takes no {min(refused)}. Set its limit with run_length=.")
        series = without_time(as_named_column(reference), "reference", given, columns)
        reading = {"columns": columns, "given": given, "regressor": regressor}
        kind, statistic, options = read_for("chart", series.data, statistic, options | reading)
        self._arguments = {
            "statistic": statistic,
            "run_length": run_length,
            "serial": check.flag("serial", serial),
            "options": {"rng": seed_of(rng), "n_jobs": n_jobs, "progress": progress, **options},
            "times": series.columns,
            "unused": series.dropped,
        }
        self._prepare(kind, **self._arguments)
        if self._past:
            self._past.warn_of_drift()
        rng = self._depth.reference.rng("limits")
        self._limits = self._chart.limits(run_length, self._level, rng)
        self._means, self._last, self.steps = self._chart.blank(), None, 0
        self._memory = self._past.model.blank(seed_of(rng)) if self._past else None

    def _prepare(
        self, kind: Kind, statistic: Any, run_length: float, serial: bool, options: Any, **_: Any
    ) -> None:
        kind = self._kind = kind.in_columns()
        size, self.run_length = len(kind.rows), run_length
        check_length(size, "reference")
        if run_length > (longest := _MOST_OF_OUTLIERS * (size + 1)):
            raise ValueError(
                f"A reference of {size:,} rows can hold a run length of at most {int(longest):,}, "
                f"not {run_length:g}. Pass run_length={int(longest)}, or give more rows."
            )
        past = Past.of_reference(kind, options["rng"]) if serial else None
        self._past = past if past and past.matters else None
        kind = past.innovations() if past else kind
        used = min(size, max(_LEAST_CALIBRATION_ROWS, math.ceil(run_length / _LEAST_OF_OUTLIERS)))
        self._depth = Depth(
            kind, statistic, eta="pvalue", eta_options={"resamples": used}, **options
        )
        beyond = max(int(_LEAST_OF_OUTLIERS * (used + 1) / run_length), 1)
        self._level = (beyond + 0.5) / (used + 1)
        self._names = blamed_names(self._kind)
        moments = Moments(kind.rows, kind) if can_be_predicted(kind) else None
        self._chart = Chart(moments, np.asarray(self._depth.leave_one_out()))

    @one_job
    def update(self, new: Any) -> Any:
        """Take the next row or rows. After a signal, the monitor starts afresh.

        Parameters
        ----------
        new : one row, or an array, frame or Curves of several
            A row may be a list, a Series or a dict. With the reference's columns, and later
            than any rows before them.

        Returns
        -------
        DataFrame
            A line for each row, under its date, its index or the number of its step. `signal` says
            whether the `score` is above the `limit`, which is 1. `column` is the most to blame for
            the score, and `part` is "outlier", "location", "spread" or "dependence".
        """
        from pandas.api.internals import create_dataframe_from_blocks

        rows, labels, measured = self._read(new)
        # Until all is scored, nothing changes, so that bad input leaves the monitor as it was.
        means, memory = self._means.copy(), self._memory and self._memory.copy()
        every = blocks(len(rows), len(means))
        found = [self._scored(rows[block], means, memory) for block in every]
        empty = np.empty(0), np.empty(0, object), np.empty(0, int)
        scores, parts, columns = map(np.concatenate, zip(empty, *found, strict=True))
        self._means, self._memory, self.steps = means, memory, self.steps + len(rows)
        if are_dates(labels) and len(labels):
            self._last = labels[-1]
        steps = pandas.RangeIndex(self.steps - len(rows), self.steps)
        numbers, names = (
            np.array([scores, np.ones(len(rows))]),
            np.array([self._names[columns], parts]),
        )
        cells = zip((numbers, (scores > 1)[None], names), _PLACES, strict=True)
        # For one row, the usual constructor would take as long as all the rest.
        table = create_dataframe_from_blocks(
            [*cells], steps if labels is None else labels, _heading().copy()
        )
        # For the figure. Unlike `attrs`, this is in the way of neither concat nor a file format.
        vars(table)["_measured"] = measured
        return table

    def _read(self, new: Any) -> tuple[Array, Any, Any]:
        """The encoded rows, their labels, and the data without any time axis."""
        times, unused = self._arguments["times"], self._arguments["unused"]
        if isinstance(new, Mapping) or (is_pandas(new, "Series") and self._is_row(new)):
            name = pandas.Index([getattr(new, "name", None)])
            new = pandas.DataFrame([dict(new)], index=name if are_dates(name) else [self.steps])
        labels = times_of(new, times, "new") if times and is_frame(new) else None
        if unused and is_frame(new):
            new = to_pandas(new, "new").drop(columns=unused, errors="ignore")
        patterns, _, own = self._kind.points(new)
        check_order(labels := own if labels is None else labels, "new")
        if self._last is not None and are_dates(labels) and len(labels):
            _check_later(labels[0], self._last)
        return patterns[:, 0], labels, new

    def _is_row(self, series: Any) -> bool:
        columns = self._kind.table.columns or []
        return self._kind.grid is None and bool(columns) and all(x in series for x in columns)

    def _scored(self, rows: Array, means: Array, memory: Memory | None) -> tuple[Array, ...]:
        if self._past and memory:
            rows = self._past(rows, memory)
        return self._chart(rows, self._depth._evaluate(rows[:, None]), self._limits, means)

    def __repr__(self) -> str:
        return (
            f"<Monitor of {len(self._kind.rows):,} reference rows{self._kind.columns_shown}, with "
            f"a run length of {self.run_length:g}, after {self.steps:,} steps>"
        )

    def __copy__(self) -> Monitor:
        """No update changes an array in place, so a copy goes its own way."""
        other = object.__new__(Monitor)
        vars(other).update(vars(self))
        return other

    def __deepcopy__(self, memo: object) -> Monitor:
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        statistic = statistics().storable(self._arguments["statistic"])
        return storage.stamped(
            arguments=self._arguments | {"statistic": statistic},
            sample=storage.packed(self._kind),
            limits=self._limits,
            means=self._means,
            memory=self._memory and tuple(self._memory),
            last=self._last,
            steps=self.steps,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        storage.is_from_this_release(state, "Monitor")
        self._arguments = arguments = state["arguments"]
        sample, statistic = storage.unpacked(state["sample"]), arguments["statistic"]
        self._prepare(read_for("chart", sample, statistic, arguments["options"])[0], **arguments)
        self._limits, self._means, self._last = state["limits"], state["means"], state["last"]
        self._memory, self.steps = state["memory"] and Memory(*state["memory"]), state["steps"]
