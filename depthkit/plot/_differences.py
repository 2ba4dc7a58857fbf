"""The figure of where groups differ."""

from typing import Any

import numpy as np

from .. import options as check
from .._inference.result import LEVEL, TestResult
from .._runtime.waits import one_job
from . import _canvas as canvas
from ._curves import Panels, need_colours


@one_job
def differences(result: TestResult, *, most: int = 20, ax: Any = None) -> Any:
    """Draw each column's effect, or for curves each group's band, and mark where groups differ.

    Parameters
    ----------
    result : TestResult
        From `depthkit.k_sample_test`.
    most : int, default 20
        The number of columns to show at most. Those with the largest effects come first.
    ax : Axes, or one for each channel; optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes, or one for each channel

    See Also
    --------
    null : Draws the statistic among its resamples.

    Examples
    --------
    >>> import depthkit as dk
    >>> X = np.random.default_rng(0).standard_normal((2, 50, 3))
    >>> ax = differences(dk.k_sample_test(X[0], X[1] + [0, 2, 0]))
    >>> ax.get_yticklabels()[0].get_text()
    'column 1'
    """
    if not isinstance(result, TestResult) or result.columns is None:
        raise TypeError("Pass a result of k_sample_test that has columns, as for tables or curves.")
    if result._differences.quartiles is not None:
        return _bands(result, ax)
    table = result.columns.sort_values("effect", ascending=False, kind="stable")
    table, is_new, ax = table[: check.count("most", most)], ax is None, canvas.axes(ax)
    if is_new:
        ax.figure.set_figheight(1.4 + 0.3 * len(table))
    places, differs = np.arange(len(table)), (table["pvalue"] <= LEVEL).to_numpy()
    for chosen, colour, label in (
        (differs, canvas.COLOURS[5], f"adjusted p ≤ {LEVEL}"),
        (~differs, "silver", "no clear difference"),
    ):
        if chosen.any():
            bars = ax.barh(places[chosen], table["effect"][chosen], 0.6, color=colour, label=label)
            notes = [_note(line) for _, line in table[chosen].iterrows()]
            ax.bar_label(bars, notes, padding=4, fontsize="small")
    prefix = "column " if result.columns_used is None else ""
    ax.set_yticks(places, [canvas.literal(f"{prefix}{name}") for name in table.index])
    ax.set(xlabel="effect", xlim=(0, max(1.9 * table["effect"].max(), 0.05)))
    ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(ax.get_xlim()[1], 1)])
    ax.set_ylim(max(len(table), 1 if is_new else 3) - 0.4, -0.6)
    canvas.legend_above(ax)
    return ax


def _note(line: Any) -> str:
    has_shift = "shift" in line and not np.isnan(line["shift"])
    return f"p = {line['pvalue']:.2g}" + (f", shift {line['shift']:+.3g}" if has_shift else "")


def _bands(result: TestResult, ax: Any) -> Any:
    """Each group's median and middle half, over a bar at the times that differ."""
    names = [*(result.sizes or {})]
    need_colours(len(names))
    panels = Panels(result._differences.quartiles, ax)
    times = panels.times
    differs = (result.columns["pvalue"] <= LEVEL).to_numpy().reshape(len(times), -1)
    edges = np.concatenate([times[:1], times[1:] / 2 + times[:-1] / 2, times[-1:]])
    for (panel, values), marks in zip(panels, differs.T, strict=True):
        for name, colour, (low, middle, high) in zip(
            names, canvas.COLOURS, values.reshape(len(names), 3, -1), strict=False
        ):
            panel.fill_between(times, low, high, color=colour, alpha=0.25, linewidth=0)
            panel.plot(times, middle, color=colour, label=canvas.literal(name))
        panel.set_ymargin(0.08)
        for start, stop in np.flatnonzero(np.diff(marks, prepend=0, append=0)).reshape(-1, 2):
            label = f"adjusted p ≤ {LEVEL}"
            panel.axvspan(edges[start], edges[stop], ymax=0.025, color="0.35", label=label)
    artists = [each for panel in panels.axes for each in panel.get_legend_handles_labels()[0]]
    canvas.legend_above(panels.axes[0], artists, title="median and middle half")
    return panels.result
