"""Liu's control chart."""

import math
from typing import Any

import numpy as np
lazy import pandas

from .. import options as check
from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._inference.k_sample import k_sample_test
from .._input.columns import column_of
from .._input.containers import is_frame
from .._input.defaults import is_default
from .._input.kind import Kind
from .._input.schema import listed
from .._input.tables import Table
from .._input.times import read_times
from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from .._runtime.waits import one_job, paced, warn
from .._summaries.make_region import with_pvalues
from . import _canvas as canvas

# More rows of the reference would add time to each subgroup's test, but hardly any power.
_MOST_ROWS = 2000
_ROWS_FOR_A_TYPE = 1000


@one_job
def control_chart(
    new: Any,
    reference: Any,
    statistic: StatisticLike | None = None,
    *,
    alpha: float = 0.005,
    size: int = 1,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw each new row's p-value against a clean reference, in order, and name the signals.

    Parameters
    ----------
    new : array, frame or Curves
        An index of dates, or a column of them, gives the axis.
    reference : array, frame, Curves or distribution
        The process while it was in control.
    statistic, **options
        As for `Depth`, with no η. By default rows get "spatial", or "neighbors" in a mixed table,
        and subgroups the test of `k_sample_test`. All ignore the columns' units.
    alpha : float
        The limit: the chance of a false signal at each step.
    size : int
        Chart each so many rows as one pattern, which also sees a change of spread. The last
        subgroup may be smaller.
    ax : Axes, optional

    References
    ----------
    Liu (1995), "Control charts for multivariate processes", JASA 90.

    Examples
    --------
    >>> clean = np.random.default_rng(0).standard_normal((500, 2))
    >>> [text.get_text() for text in control_chart([[0, 1], [1, 0], [9, 9]], clean).texts]
    ['2']
    """
    alpha, size = check.number("alpha", alpha, above=0, most=0.5), check.count("size", size)
    (new, dates), reference = _dated(new, "new"), _dated(reference, "reference")[0]
    model = with_pvalues(reference, statistic, "chart", alpha, options, patterns=size > 1)
    patterns, _, labels = model.reference.kind.points(new)
    if not len(patterns):
        raise ValueError("new has no rows.")
    _check_reach(model, size, alpha)
    if size > 1 and model.reference.metric_options.get("metric") == "precomputed":
        raise ValueError("A subgroup needs the distances among its own rows, which new lacks.")
    rows = patterns[:, 0]
    # A subgroup stands where its last row does, as that is when it can signal.
    ends = np.minimum(np.arange(size, len(rows) + size, size), len(rows)) - 1
    names, places = _axis(labels if dates is None else dates, ends)
    if size > 1 and is_default(statistic):
        pvalues = _tested(model, new, np.split(np.arange(len(rows)), range(size, len(rows), size)))
    else:
        whole = len(rows) - len(rows) % size
        groups = rows[:whole].reshape(-1, size, rows.shape[1]), rows[None, whole:]
        pvalues = np.concatenate([model._evaluate(g) for g in groups if g.size])
    ax, signals = canvas.axes(ax), np.flatnonzero(pvalues <= alpha)
    ax.plot(places, pvalues, ".-", color=canvas.COLOURS[0], linewidth=0.8)
    ax.axhline(alpha, color=canvas.COLOURS[5], linestyle="--", label=f"limit: {alpha:g}")
    label = f"{len(signals)} signal{'s' * (len(signals) != 1)}"
    ax.scatter(places[signals], pvalues[signals], c=canvas.COLOURS[5], zorder=4, label=label)
    step = "row" if size == 1 else f"subgroup of {size} rows"
    ax.set(
        yscale="log", ylim=(min(pvalues.min(), alpha) / 3, 1.3), ylabel=f"p-value of each {step}"
    )
    ax.yaxis.set_major_formatter("{x:g}")
    canvas.readable_ticks(ax, dated=places.dtype.kind == "M")
    points = np.column_stack([ax.convert_xunits(places), pvalues])
    canvas.name_points(ax, names, points, signals[: canvas.MOST_NAMES])
    canvas.legend_above(ax)
    return ax


def _check_reach(model: Depth, size: int, alpha: float) -> None:
    model.reference.refuse_weights("A control chart")
    total, resamples = model.reference.size, model._arguments.eta_options["resamples"]
    if (resamples + 1) * alpha < 1:
        raise ValueError(f"With {resamples} resamples, no p-value can reach alpha={alpha:g}.")
    if not model.reference.law and math.comb(total + size, min(size, total, 30)) * alpha < 1:
        needed = next(m for m in range(total, 10**8) if math.comb(m + size, size) * alpha >= 1)
        raise ValueError(
            f"With {total} rows in the reference, no p-value can reach alpha={alpha:g}. That needs "
            f"{needed} rows. Or raise alpha."
        )


def _tested(model: Depth, new: Any, groups: list[Array]) -> Array:
    """The default test's p-value for each subgroup. A lone row keeps that of its depth."""
    reference, given = model.reference, model._arguments
    if given.options.keys() - {*reference.metric_options, "draws"}:
        raise ValueError("The default test of subgroups takes only a metric. Name a statistic.")
    kind = Kind(reference.rows) if reference.law else reference.kind
    clean = kind[np.sort(reference.rng("chart").permutation(reference.size)[:_MOST_ROWS])]
    rows, new = model.coordinates(new), kind.like(new, "new")
    options = {"rng": given.rng, "n_jobs": given.n_jobs, **given.eta_options}
    options |= reference.metric_options
    return np.array(
        [
            k_sample_test(new[group], clean, **options).pvalue
            if len(group) > 1
            else model._evaluate(rows[None, group])[0]
            for group in paced(groups)
        ]
    )


def _dated(data: Any, name: str) -> tuple[Any, Any]:
    """Take a frame's dates out of it, as they are no measurements. The first give the axis."""
    if not is_frame(data) or isinstance(data, Table | Kind):
        return data, None
    frame = to_pandas(data, name)
    columns = [column_of(frame.iloc[:_ROWS_FOR_A_TYPE, k], k) for k in range(frame.shape[1])]
    is_date = np.array([column.type == "date" for column in columns])
    if not is_date.any():
        return data, None
    if name == "new" and is_date.sum() > 1:
        warn(f"Left out the dates {listed(frame.columns[is_date][1:])}. The first are the axis.")
    cells = frame.iloc[:, is_date.argmax()]
    is_text = isinstance(cells.dropna().iloc[0], str) if cells.count() else False
    dates = read_times(cells, name).values if is_text else cells.to_numpy()
    return frame.loc[:, ~is_date], dates


def _is_date(value: object) -> bool:
    return isinstance(value, np.datetime64) or hasattr(value, "toordinal")


def _axis(labels: Any, ends: Array) -> tuple[Any, Array]:
    """The name and the place of each step."""
    if labels is None:
        return None, np.arange(len(ends))
    every = pandas.Index(labels)
    labels = every[ends]
    if (periods := isinstance(labels, pandas.PeriodIndex)) or _is_date(labels[0]):
        if not every.is_monotonic_increasing:
            raise ValueError("The dates of new do not rise. Sort its rows, and drop any with none.")
        dates = labels.to_timestamp() if periods else pandas.DatetimeIndex(labels).tz_localize(None)
        return labels if periods else dates, dates.to_numpy()
    in_order = labels.dtype.kind in "iuf" and labels.is_monotonic_increasing
    return labels, labels.to_numpy() if in_order else np.arange(len(ends))
