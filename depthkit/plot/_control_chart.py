"""Liu's control chart."""

import math
from typing import Any

import numpy as np

from .. import options as check
from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._inference.k_sample import k_sample_test
from .._inference.serial import SHORTEST, Past, can_be_predicted, check_length
from .._input.defaults import is_default
from .._input.kind import Kind
from .._input.reader import with_rows
from .._input.time_axis import without_time
from .._runtime.types import Array
from .._runtime.waits import one_job, paced
from .._summaries.make_region import with_pvalues
from . import _canvas as canvas
from ._time_axis import finish_axis, label_in_margin, name_of, time_axis

# More rows of the reference would add time to each subgroup's test, but hardly any power.
_MOST_ROWS = 2000


@one_job
def control_chart(
    new: Any,
    reference: Any,
    statistic: StatisticLike | None = None,
    *,
    alpha: float = 0.005,
    size: int = 1,
    serial: bool | None = None,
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
    statistic : str, function or Statistic subclass, optional
        By default rows get "spatial", or "neighbors" in a mixed table, and subgroups the test of
        `k_sample_test`. All ignore the columns' units.
    alpha : float, default 0.005
        The limit: the chance of a false signal at each step.
    size : int, default 1
        Chart each so many rows as one pattern, which also sees a change of spread. The last
        subgroup may be smaller.
    serial : bool, optional
        Whether each row may depend on those before it, as the reference shows. The errors of
        prediction are then charted. By default they are for subgroups, and not for single rows.
    ax : Axes, optional
        By default those of a new figure.
    **options
        As for `Depth`, with no η.

    Returns
    -------
    Axes

    See Also
    --------
    depthkit.Monitor : Has a memory, and so sees a small lasting change far sooner.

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
    new, dates, *_ = without_time(new, "new", options.get("given"), only_dates=True)
    reference = without_time(reference, "reference", options.get("given"), only_dates=True).data
    model = with_pvalues(reference, statistic, "chart", alpha, options, patterns=size > 1)
    patterns, _, labels = model.reference.kind.points(new)
    if not len(patterns):
        raise ValueError("new has no rows.")
    _check_reach(model, size, alpha)
    if size > 1 and model.reference.metric_options.get("metric") == "precomputed":
        raise ValueError("A subgroup needs the distances among its own rows, which new lacks.")
    rows = patterns[:, 0]
    if _is_serial(model, size) if serial is None else check.flag("serial", serial):
        model, rows, new = _conditioned(model, rows, new)
    # A subgroup stands where its last row does, as that is when it can signal.
    ends = np.minimum(np.arange(size, len(rows) + size, size), len(rows)) - 1
    labels = labels if dates is None else dates
    names, places = time_axis(None if labels is None else labels[ends], len(ends))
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
        yscale="log", ylim=(min(pvalues.min(), alpha) / 1.5, 1.3), ylabel=f"p-value of each {step}"
    )
    ax.yaxis.set_major_formatter("{x:g}")
    finish_axis(ax, names, places)
    named = signals[: canvas.MOST_NAMES]
    texts = [name_of(names, int(row)) for row in named]
    label_in_margin(ax, places[named], pvalues[named], texts, above=False)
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


def _is_serial(model: Depth, size: int) -> bool:
    reference = model.reference
    has_past = not reference.law and reference.size >= SHORTEST and can_be_predicted(reference.kind)
    return size > 1 and has_past


def _conditioned(model: Depth, rows: Array, new: Any) -> tuple[Depth, Array, Any]:
    """The same three, with each row's error of prediction in its place."""
    reference, given = model.reference, model._arguments._asdict()
    if reference.law:
        raise ValueError("serial=True needs a sample as the reference, which shows the dependence.")
    check_length(reference.size, "reference")
    past, options = Past.of_reference(reference.kind, reference.seed), given.pop("options")
    if not past.matters:
        return model, rows, new
    past.warn_of_drift()
    errors = with_rows(reference.kind, past(rows, past.model.blank(reference.seed)))
    return Depth(past.innovations(), **given, **options), errors.rows, errors.table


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
            k_sample_test(new[group], clean, serial=False, **options).pvalue
            if len(group) > 1
            else model._evaluate(rows[None, group])[0]
            for group in paced(groups)
        ]
    )
