"""What the figures of series share: an axis of time, and labels that cover no data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import pandas

from .._input.time_axis import are_dates
from .._runtime.checks import label_of
from .._runtime.types import Array
from . import _canvas as canvas

# In inches: the length of a letter, the height of a line, and the room for a label's leader.
_LETTER, _LINE, _LEADER = 0.075, 0.16, 0.15


def time_axis(labels: Any, size: int) -> tuple[Any, Array]:
    """Return the name and the place of each of so many rows."""
    labels = pandas.RangeIndex(size) if labels is None else pandas.Index(labels)
    if isinstance(labels, pandas.PeriodIndex):
        return labels, labels.to_timestamp().to_numpy()
    if are_dates(labels):
        dates = pandas.DatetimeIndex(labels).tz_localize(None)
        return dates, dates.to_numpy()
    in_order = labels.dtype.kind in "iuf" and labels.is_monotonic_increasing
    return labels, labels.to_numpy() if in_order else np.arange(size)


def finish_axis(ax: Any, names: Any, places: Array) -> None:
    """Give the axis readable ticks, and its name."""
    canvas.readable_ticks(ax, dated=places.dtype.kind == "M")
    if names.name is not None:
        ax.set_xlabel(canvas.literal(names.name))


def name_of(names: Any, row: int) -> str:
    """Return a row's label, with one digit more than tells it from its neighbours."""
    if names.dtype.kind != "f":
        return label_of(names, row)
    step = np.diff(np.unique(names), append=np.inf).min()
    digits = 1 - int(np.floor(np.log10(min(step, 1)) + 0.5))
    return np.format_float_positional(names[row], digits, trim="-")


def label_in_margin(
    ax: Any, places: Array, heights: Array, texts: Sequence[str], above: bool
) -> None:
    """Write upright labels in a strip that is added above or below the data."""
    if not len(texts):
        return
    ax.autoscale_view()
    width, height = canvas.size_in_inches(ax)
    strip = min((_LETTER * max(map(len, texts)) + 2 * _LEADER) / height, 0.6)
    to_axes, more = ax.transScale + ax.transLimits, strip / (1 - strip)
    ends = to_axes.inverted().transform([(0, 0), (0, 1 + more)] if above else [(0, -more), (0, 1)])
    ax.set_ylim(*ends[:, 1])
    points = np.column_stack([ax.convert_xunits(places), heights])
    # Each label moves right of the one before, and all move back inside.
    offsets = _LINE / width * np.arange(len(texts))
    across = np.maximum.accumulate(to_axes.transform(points)[:, 0] - offsets)
    across = np.minimum(across, 1 - offsets[-1] - _LINE / width) + offsets
    start = strip - _LEADER / height
    for text, point, x in zip(texts, points, across, strict=True):
        ax.annotate(
            canvas.literal(text),
            point,
            (x, 1 - start if above else start),
            textcoords="axes fraction",
            rotation=90,
            ha="center",
            va="bottom" if above else "top",
            fontsize="small",
            arrowprops={
                "arrowstyle": "-",
                "linewidth": 0.5,
                "color": "grey",
                "relpos": (0.5, not above),
            },
        )
