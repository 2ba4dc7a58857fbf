"""The figures of a monitor's scores, and of the changes in a series."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
lazy import pandas

from .._inference.differences import column_names
from .._input.compositions import Compositions
from .._input.containers import is_frame, is_series
from .._input.curves import Curves
from .._input.kind import Kind
from .._input.reader import read_kind
from .._input.spherical import Angles, UnitVectors
from .._input.time_axis import without_time
from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from . import _canvas as canvas
from ._time_axis import finish_axis, label_in_margin, name_of, time_axis

_MOST_PANELS = 4
_DATA, _MARK = canvas.COLOURS[0], canvas.COLOURS[5]


def monitor(result: Any, X: Any = None, *, ax: Any = None) -> Any:
    """Draw a monitor's scores with its signals, under the columns that were blamed most.

    Parameters
    ----------
    result : DataFrame
        From `depthkit.Monitor.update`.
    X : array, frame or Curves; optional
        The rows that were scored. By default those that `result` remembers, so give them if it was
        cut, or joined from several updates.
    ax : Axes, or a list of them; optional
        The last gets the scores, and each other one a column. By default a new figure.

    Returns
    -------
    array of Axes, or `ax`

    See Also
    --------
    changes : Draws the changes in a whole series.
    control_chart : Judges each row on its own.

    Examples
    --------
    >>> import depthkit as dk
    >>> watched = dk.Monitor(np.random.default_rng(0).standard_normal((500, 2)))
    >>> [ax.get_ylabel() for ax in monitor(watched.update([[0, 1], [1, 0], [0, 9]]))]
    ['column 1', 'score']
    """
    _check_table(result, ("score", "limit", "signal", "column"), "result", "Monitor.update")
    if not len(result):
        raise ValueError("result has no rows.")
    measured = vars(result).get("_measured") if X is None else X
    table = pandas.DataFrame() if measured is None else _table(measured, len(result))
    scores, signals = result["score"].to_numpy(), np.flatnonzero(result["signal"])
    blamed = result["column"].iloc[signals if len(signals) else [scores.argmax()]]
    shown = _most_blamed(table, blamed, _MOST_PANELS - 1, ax, others=1)
    (*panels, last), (names, places) = (
        _panels(ax, len(shown) + 1),
        time_axis(result.index, len(result)),
    )
    for panel, column in zip(panels, shown, strict=False):
        values = _draw_column(panel, places, table, column)
        own = signals[(result["column"].iloc[signals] == column).to_numpy()]
        panel.scatter(places[own], values[own], s=20, c=_MARK, zorder=4)
    last.plot(places, scores, color="black", linewidth=0.8)
    last.axhline(result["limit"].iloc[0], color=_MARK, linestyle="--", linewidth=1, label="limit")
    label = f"{len(signals)} signal{'s' * (len(signals) != 1)}"
    last.scatter(places[signals], scores[signals], s=20, c=_MARK, zorder=4, label=label)
    last.set(ylabel="score", ylim=(0, 1.1 * max(scores.max(), result["limit"].iloc[0])))
    finish_axis(last, names, places)
    named = signals[: canvas.MOST_NAMES]
    texts = [name_of(names, int(row)) for row in named]
    label_in_margin(last, places[named], scores[named], texts, above=True)
    canvas.legend_above(last)
    return np.array([*panels, last]) if ax is None else ax


def changes(X: Any, changes: Any, *, ax: Any = None) -> Any:
    """Draw the columns that changed, with each change and the middle half of each stretch.

    Parameters
    ----------
    X : array, frame or Curves
        The series that `depthkit.change_points` was given.
    changes : DataFrame
        What that returned.
    ax : Axes, or a list of them; optional
        One for each column to draw. By default there are up to four.

    Returns
    -------
    array of Axes, or `ax`

    See Also
    --------
    monitor : Draws a monitor's scores and signals.

    Examples
    --------
    >>> import depthkit as dk
    >>> x = np.random.default_rng(0).standard_normal(60) + 5 * (np.arange(60) >= 40)
    >>> changes(x, dk.change_points(x))[0].texts[0].get_text()
    '40'
    """
    _check_table(changes, ("position", "part", "column"), "changes", "change_points")
    series = without_time(X, "X")
    table, positions = _table(series.data, len(X)), changes["position"].to_numpy()
    if table.empty or positions.max(initial=0) >= len(table):
        raise ValueError("X must be the series that has these changes, with columns to draw.")
    shown = _most_blamed(table, changes["column"], _MOST_PANELS, ax)
    panels, (names, places) = _panels(ax, len(shown)), time_axis(series.labels, len(table))
    for panel, column in zip(panels, shown, strict=False):
        values, top = _draw_column(panel, places, table, column), panel.get_ylim()[1]
        if values.dtype.kind == "f" and not isinstance(X, Angles):  # A circle has no quartiles.
            _draw_stretches(panel, places, values, [0, *np.sort(positions), len(table)])
        is_own = (changes["column"] == column).to_numpy() | ~changes["column"].isin(
            shown
        ).to_numpy()
        limits = panel.get_ylim()
        for style, marked in (("solid", is_own), ("dotted", ~is_own)):
            panel.vlines(places[positions[marked]], *limits, _MARK, style, linewidth=1)
        panel.set_ylim(limits)
        named = positions[is_own][: 2 * canvas.MOST_NAMES]
        texts = [name_of(names, row) for row in named]
        label_in_margin(panel, places[named], np.full(len(named), top), texts, above=True)
    finish_axis(panels[-1], names, places)
    if panels[0].get_legend_handles_labels()[0]:
        canvas.legend_above(panels[0])
    return panels if ax is None else ax


def _check_table(table: Any, columns: tuple[str, ...], name: str, source: str) -> None:
    if not isinstance(table, pandas.DataFrame) or not set(columns) <= set(table.columns):
        raise TypeError(f"{name} must be the frame that {source} returns.")


def _table(X: Any, size: int) -> Any:
    """The rows as a frame, whose columns have the names by which they are blamed."""
    if isinstance(X, Curves):
        kind = read_kind(X)
        table = pandas.DataFrame(kind.rows, columns=column_names(kind))
    elif isinstance(X, Kind):
        is_scaled = isinstance(X, Compositions | UnitVectors)
        values = X.decode(X.rows) if is_scaled else X.table.values
        table = pandas.DataFrame(values, columns=X.table.columns)
    elif is_frame(X) or is_series(X):
        table = pandas.DataFrame(to_pandas(X, "X"))
    else:
        table = pandas.DataFrame(np.atleast_1d(X))
    table = table.T if size == 1 and len(table) > 1 else table
    if len(table) != size:
        raise ValueError(f"X has {len(table):,} rows, but the result has {size:,}.")
    return table.infer_objects()


def _most_blamed(table: Any, blamed: Any, most: int, ax: Any, others: int = 0) -> list[Hashable]:
    known = [name for name in blamed.value_counts().index if name in table.columns]
    return (known or [*table.columns])[: most if ax is None else np.size(ax) - others]


def _panels(ax: Any, count: int) -> Array:
    if ax is not None:
        return np.ravel(ax)
    size = (8, 1.6 + 1.7 * count)
    return np.ravel(plt.subplots(count, sharex=True, figsize=size, layout="constrained")[1])


def _draw_column(ax: Any, places: Array, table: Any, column: Hashable) -> Array:
    cells = table.iloc[:, [*table.columns].index(column)]
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy(float, na_value=np.nan)
        ax.plot(places, values, color=_DATA, linewidth=0.8, marker=".", markersize=2)
    else:
        values = np.array([*map(canvas.literal, cells)])
        ax.plot(places, values, "|", color=_DATA)
    is_time = table.columns.names[0] == "time"
    prefix = "time " if is_time else "column " * isinstance(table.columns, pandas.RangeIndex)
    shown = f"{column:g}" if isinstance(column, float) else column
    ax.set_ylabel(canvas.literal(f"{prefix}{shown}"))
    return np.asarray(values)


def _draw_stretches(ax: Any, places: Array, values: Array, edges: list[int]) -> None:
    for start, stop in pairwise(edges):
        low, middle, high = pandas.Series(values[start:stop]).quantile([0.25, 0.5, 0.75])
        ends = places[[start, min(stop, len(places) - 1)]]
        ax.fill_between(ends, low, high, color="0.85", linewidth=0, label="middle half")
        ax.plot(ends, [middle] * 2, color="black", linewidth=1.2, label="median")
