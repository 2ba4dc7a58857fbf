"""What all the figures share: axes, labels and colours."""

from collections.abc import Sequence
from typing import Any

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import FuncNorm, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Affine2D

from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._runtime.checks import label_of
from .._runtime.types import Array

COLORMAP = "viridis"
#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
MARKERS = ("o", "^", "s", "D", "v", "P", "X")
MOST_NAMES = 12
# In inches: the radius of a mark, and where a label may start from its point, the nearest first.
_MARK = 0.06
_OFFSETS = np.array(
    [
        radius * np.array([across * np.cos(angle), up * np.sin(angle)])
        for radius in (0.17, 0.3, 0.45, 0.6, 0.8)
        for angle in np.radians([25, 55, 80])
        for across in (1, -1)
        for up in (1, -1)
    ]
)


def axes(ax: Any, projection: str | None = None) -> Any:
    """The user's axes, or those of a new figure."""
    return plt.figure(layout="constrained").add_subplot(projection=projection) if ax is None else ax


def size_in_inches(ax: Any) -> Array:
    """The width and height of axes, in a Figure or a SubFigure."""
    return np.asarray(ax.get_position().size * ax.figure.bbox.size / ax.figure.dpi)


def depth_of(X: Any, statistic: StatisticLike | None, options: dict[str, Any]) -> Depth:
    """The user's `Depth`, or one of their data."""
    if isinstance(X, Depth) and (statistic is not None or options):
        raise TypeError("A Depth has its statistic and options already. Pass it alone.")
    return X if isinstance(X, Depth) else Depth(X, statistic, **options)


def prepared(
    X: Any,
    statistic: StatisticLike | None,
    options: dict[str, Any],
    columns: Sequence[int] = (),
    weighted: bool = False,
) -> Depth:
    """The same, if the data are coordinates with one of these numbers of columns."""
    model = depth_of(X, statistic, options)
    model.reference.need_coordinates("A figure")
    if not weighted:
        model.reference.refuse_weights("This figure")
    if columns and model.reference.dimension not in columns:
        raise ValueError(
            f"This figure takes {' or '.join(map(str, columns))} columns, not "
            f"{model.reference.dimension}. Select some, or use dk.plot.scatter."
        )
    return model


def fitted_detector(X: Any, detector: Any) -> Any:
    """The user's detector, or the default one for these data."""
    from ..learn import DepthOutlierDetector

    if not isinstance(detector, DepthOutlierDetector | None):
        raise TypeError(f"detector must be a fitted DepthOutlierDetector, not {detector!r}.")
    return detector or DepthOutlierDetector().fit(X)


def literal(text: object) -> str:
    """The user's text, with no dollar sign left for Matplotlib to read as mathematics."""
    return str(text).replace("$", r"\$")


def label_axes(ax: Any, model: Depth, columns: Sequence[int] = (0, 1)) -> None:
    """Name the axes after a frame's columns."""
    for setter, column in zip((ax.set_xlabel, ax.set_ylabel), columns, strict=False):
        setter(literal(model.reference.kind.axis_label(column)))
    readable_ticks(ax)


def readable_ticks(ax: Any, dated: bool = False) -> None:
    """Keep the labels of the x axis apart: short ones for dates, and fewer for long numbers."""
    if dated:
        dates: Any = matplotlib.dates
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
        return
    inches = size_in_inches(ax)[0]
    for bins in range(8, 1, -1):
        ticks = ax.get_xticks()
        labels = ax.xaxis.get_major_formatter().format_ticks(ticks)
        step = np.ptp(ticks[:2]) / np.ptp(ax.get_xlim()) if len(ticks) else 1
        if (
            ax.get_xscale() != "linear"
            or len(labels) < 4
            or step * inches >= 0.1 * (max(map(len, labels)) + 1)
        ):
            return
        ax.xaxis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 2.5, 4, 5, 10]))


def title(model: Depth) -> str:
    """What the depth is called in labels."""
    kind = {"pvalue": "p-value", "rank": "rank"}.get(model._eta_for(1)[0], "depth")
    return literal(f"{model.scorer.name} {kind}")


def quantile_levels(depths: Array, count: int) -> Array:
    """Distinct depths with equally many rows between them, as many depths are flat on top."""
    finite = depths[np.isfinite(depths)]
    return np.unique(np.quantile(finite if len(finite) else [0], np.linspace(0, 1, count + 1)))


def quantile_norm(depths: Array) -> Normalize:
    """Colours that are spread evenly over the rows."""
    levels = quantile_levels(depths, 20)
    if len(levels) < 2:
        return Normalize(levels[0] - 1, levels[0] + 1)
    places = np.linspace(0, 1, len(levels))
    maps = (lambda v: np.interp(v, levels, places), lambda v: np.interp(v, places, levels))
    return FuncNorm(maps, levels[0], levels[-1])


def colour_bar(ax: Any, artist: Any, model: Depth, ticks: Array, **style: Any) -> None:
    """Add a bar whose ticks have just enough digits to differ."""
    digits = next((d for d in range(2, 12) if len({f"{t:.{d}g}" for t in ticks}) == len(ticks)), 12)
    formatter = FuncFormatter(lambda value, _: f"{value:.{digits}g}")
    np.ravel(ax)[0].figure.colorbar(
        artist, ax=ax, label=title(model), ticks=ticks, format=formatter, **style
    )


def scatter_inside_and_out(ax: Any, rows: Array, outside: Array) -> None:
    """Draw (q, 2) rows, with some marked. Many are small and faint, so that they hide nothing."""
    crowding = max(len(rows) / 500, 1)
    size, style = crowding**-0.5, {"alpha": 0.6 * crowding**-0.35, "rasterized": crowding > 4}
    ax.scatter(*np.delete(rows, outside, axis=0).T, s=12 * size, c="black", linewidths=0, **style)
    if len(outside):
        marks = {"c": COLOURS[5], "marker": "x", "linewidths": 1.5 * size**0.5}
        ax.scatter(*rows[outside].T, s=24 * size, label="outside", **marks)
    ax.autoscale_view()


def legend_above(ax: Any, artists: Any = None, title: str | None = None) -> None:
    """Add a legend that covers no data, with each label once."""
    artists = artists or ax.get_legend_handles_labels()[0]
    named = {artist.get_label(): artist for artist in artists}
    fits = sum(0.065 * len(label) + 0.55 for label in named) <= size_in_inches(ax)[0]
    place = {
        "loc": "lower left",
        "bbox_to_anchor": (0, 1),
        "ncols": len(named) if fits else 4 if title else 2,
        "frameon": False,
    }
    legend = ax.legend(
        named.values(), [" "] * len(named), fontsize="small", title=title, alignment="left", **place
    )
    # Matplotlib would drop a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), named, strict=True):
        text.set_text(label)


def name_points(
    ax: Any, labels: Any, points: Array, rows: Array, outward: bool = False, marks: Any = None
) -> None:
    """Label some rows by the frame's index or their numbers.

    Each label takes the nearest place that is clear of other labels and of the `marks`, which by
    default are the points.
    """
    ax.autoscale_view()
    inches = size_in_inches(ax)
    to_inches = ax.transScale + ax.transLimits + Affine2D().scale(*inches)
    marks = to_inches.transform(points if marks is None else marks)
    for row in rows:
        text, point = literal(label_of(labels, row)), to_inches.transform(points[row])
        offsets = _OFFSETS * np.where((point > inches / 2) != outward, -1, 1)
        sides = np.where(offsets[:, 0] > 0, "left", "right")
        middles, half = _extent(text, point + offsets, sides)
        # Covering a label is the worst, then leaving the axes, then covering marks, then distance.
        cost = np.linspace(0, 1, len(offsets))
        for other in ax.texts:
            at = to_inches.transform(other.get_position())
            middle, reach = _extent(other.get_text(), at, other.get_horizontalalignment())
            cost += 1e6 * (np.abs(middles - middle) < half + reach).all(axis=1)
        if ax.get_frame_on():
            cost += 1e4 * ((middles < half) | (middles > inches - half)).any(axis=1)
        near = marks[(np.abs(marks - point) < _OFFSETS.max() + 2 * half + _MARK).all(axis=1)]
        near = near[:: len(near) // 1000 + 1]
        cost += (np.abs(middles[:, None] - near) < half + _MARK).all(axis=2).sum(axis=1)
        # A line that passes over another mark would seem to point at it.
        others = near[np.hypot(*(near - point).T) > _MARK] - point
        along = (offsets @ others.T / (offsets**2).sum(axis=1, keepdims=True)).clip(0, 1)
        gaps = np.linalg.norm(along[..., None] * offsets[:, None] - others, axis=2)
        best = (cost + 0.5 * (gaps < _MARK).any(axis=1)).argmin()
        is_right = sides[best] == "right"
        ax.annotate(
            text,
            points[row],
            to_inches.inverted().transform(point + offsets[best]),
            ha=str(sides[best]),
            va="center",
            fontsize="small",
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1},
            arrowprops={"arrowstyle": "-", "linewidth": 0.6, "relpos": (float(is_right), 0.5)},
        )


def _extent(text: str, anchors: Array, alignment: Any) -> tuple[Array, Array]:
    """About where the middle of a small label is, and half its size, in inches."""
    half = np.array([0.04 * len(text) + 0.03, 0.08])
    way = np.select([alignment == "left", alignment == "right"], [1, -1])
    return anchors + np.multiply.outer(way, half * [1, 0]), half
