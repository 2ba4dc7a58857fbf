"""Figures of curves."""

from collections.abc import Iterator
from typing import Any

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection

from .. import options as check
from .._core.calibration.coverage import Coverage
from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._input.curves import Curves
from .._input.samples import pool
from .._input.tables import Table
from .._input.times import as_numbers
from .._runtime.types import Array
from .._runtime.waits import one_job
from .._summaries.band import Band
from .._summaries.functional_box import functional_box
from ..protocols import MagnitudeAndShape
from . import _canvas as canvas


@one_job
def curves(
    X: Any, statistic: StatisticLike | None = None, *, name: int = 0, ax: Any = None, **options: Any
) -> Any:
    """Draw each curve, coloured by its depth.

    Parameters
    ----------
    X : Curves, array, frame or Depth
        One curve in each row. A frame's columns are the times, if they are numbers or dates.
    statistic : str, function or Statistic subclass, optional
        The depth. By default "modified_band".
    name : int, default 0
        How many of the least deep curves to label.
    ax : Axes, or one for each channel; optional
        Where to draw. By default a new figure.
    **options
        The statistic's options, and `times` for the grid of an array.

    Returns
    -------
    Axes, or one for each channel

    See Also
    --------
    boxplot : A summary of many curves.
    magnitude_shape : Shows how the outliers differ.

    Examples
    --------
    >>> curves([[0, 1, 2], [1, 2, 3], [2, 3, 5]], times=[0, 1, 4]).get_xlabel()
    'time'
    """
    model, drawn = _prepared(X, statistic, options)
    depths = model._evaluate(model.reference.rows[:, None], own=True)
    order, panels = np.argsort(depths, kind="stable"), Panels(drawn, ax)
    for panel, values in panels:
        paths = np.stack(np.broadcast_arrays(panels.times, values[order]), axis=-1)
        style: dict[str, Any] = {"cmap": canvas.COLORMAP, "norm": canvas.quantile_norm(depths)}
        lines = LineCollection(list(paths), array=depths[order], **style)
        panel.add_collection(lines)
        panel.autoscale_view()
        panels.name(panel, values, order[: check.count("name", name, least=0)])
    canvas.colour_bar(panels.result, lines, model, canvas.quantile_levels(depths, 4))
    return panels.result


@one_job
def boxplot(
    X: Any,
    statistic: StatisticLike | None = None,
    *,
    by: Any = None,
    factor: float = 1.5,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw Sun and Genton's functional boxplot, and name the curves that pass its fences.

    It shows the median curve, the envelope of the deepest half, and that of the curves that stay
    within the fences.

    Parameters
    ----------
    X : Curves, array, frame or Depth
        One curve in each row. A frame's columns are the times, if they are numbers or dates.
    statistic : str, function or Statistic subclass, optional
        The depth. By default "modified_band".
    by : one label for each curve, optional
        Draws one boxplot for each group, in its own colour. With more than two, the outer
        envelopes are left out.
    factor : float, default 1.5
        How far the fences lie beyond the envelope of the deepest half, in multiples of its height.
    ax : Axes, or one for each channel; optional
        Where to draw. By default a new figure.
    **options
        The statistic's options, and `times` for the grid of an array.

    Returns
    -------
    Axes, or one for each channel

    See Also
    --------
    curves : Draws every curve.
    bagplot : The boxplot of two columns.

    Examples
    --------
    >>> [text.get_text() for text in boxplot([[1, 1], [2, 2], [3, 3], [4, 4], [30, 5]]).texts]
    ['4']
    """
    model, drawn = _prepared(X, statistic, options)
    factor = check.number("factor", factor, above=0)
    if by is not None:
        return _boxes(model, drawn, by, factor, ax)
    box = functional_box(model, drawn.values.reshape(len(drawn), -1), factor)
    panels, blue = Panels(drawn, ax), canvas.COLOURS[0]
    for channel, (panel, values) in enumerate(panels):
        inner, outer = (
            part.reshape(2, len(panels.times), -1)[..., channel] for part in (box.inner, box.outer)
        )
        panel.fill_between(
            panels.times, *inner, color=canvas.COLOURS[4], alpha=0.5, label="deepest half"
        )
        panel.plot(panels.times, outer.T, color=blue, linewidth=1)[0].set_label(
            "all but the outliers"
        )
        label = canvas.literal(f"median: {drawn._name(box.median)}")
        panel.plot(panels.times, values[box.median], color="black", linewidth=2, label=label)
        panel.plot(panels.times, values[box.outliers].T, "--", color=canvas.COLOURS[5], linewidth=1)
        panels.name(panel, values, box.outliers[: canvas.MOST_NAMES])
    canvas.legend_above(panels.axes[0])
    return panels.result


@one_job
def magnitude_shape(X: Any, detector: Any = None, *, ax: Any = None) -> Any:
    """Draw Dai and Genton's plot: the mean and the variance over time of each standardised curve.

    Parameters
    ----------
    X : Curves, array or frame
        One curve in each row.
    detector : DepthOutlierDetector that was fitted to curves, optional
        By default one is fitted to X. Its outliers are named, and marked by their kind.
    ax : Axes, or one for each channel; optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes, or one for each channel

    See Also
    --------
    depthkit.learn.DepthOutlierDetector : Flags the outliers.
    boxplot : Names outliers by the textbook rule.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((60, 20))
    >>> X[7] += 5
    >>> [text.get_text() for text in magnitude_shape(X).texts]
    ['7']
    """
    drawn = X if isinstance(X, Curves) else Curves(X)
    detector = canvas.fitted_detector(drawn, detector)
    flagged = np.flatnonzero(detector.predict(drawn) == -1)
    if not (statistic := detector._ranking.tie_breaker.fast_path(MagnitudeAndShape)):
        raise ValueError("The detector measures no curves. Fit it to dk.Curves(X), with no metric.")
    flagged = flagged[np.argsort(detector.score_samples(drawn)[flagged], kind="stable")]
    parts = detector.explain(drawn[flagged])
    kinds, places = (
        parts.to_numpy().argmax(axis=1),
        statistic.magnitudes_and_shapes(detector._read(drawn)),
    )
    axes = _axes(ax, len(places), share=False)
    for panel, points, channel in zip(axes, places, _channels(drawn), strict=True):
        panel.scatter(*np.delete(points, flagged, axis=0).T, s=14, color="grey", alpha=0.6)
        for kind in np.unique(kinds):
            style = {
                "color": canvas.COLOURS[(5, 0, 2)[kind % 3]],
                "marker": canvas.MARKERS[kind % 7],
            }
            panel.scatter(
                *points[flagged[kinds == kind]].T,
                label=canvas.literal(parts.columns[kind]),
                **style,
            )
        panel.set(xlabel="magnitude", ylabel="shape", title=channel)
        canvas.name_points(panel, drawn.labels, points, flagged[: canvas.MOST_NAMES])
    if len(flagged):
        axes[0].legend(title="outliers", fontsize="small")
    return axes if len(axes) > 1 else axes[0]


def _boxes(model: Depth, drawn: Curves, by: Any, factor: float, ax: Any) -> Any:
    numbers, names = pool([drawn], by, None, False, None)[1:3]
    need_colours(len(names))
    panels, arguments = Panels(drawn, ax), model._arguments._asdict()
    options = arguments.pop("options")
    named: list[int] = []
    for number, (name, colour) in enumerate(zip(names, canvas.COLOURS, strict=False)):
        rows = np.flatnonzero(numbers == number)
        own = Depth(model.reference.kind.among(rows), **arguments, **options)
        box = functional_box(own, drawn.values[rows].reshape(len(rows), -1), factor)
        for channel, (panel, values) in enumerate(panels):
            inner, outer = (
                x.reshape(2, len(panels.times), -1)[..., channel] for x in (box.inner, box.outer)
            )
            panel.fill_between(panels.times, *inner, color=colour, alpha=0.3, linewidth=0)
            if len(names) == 2:  # More envelopes would be a tangle.
                panel.plot(panels.times, outer.T, color=colour, linewidth=0.7)
            label = canvas.literal(name)
            panel.plot(panels.times, values[rows[box.median]], color=colour, lw=2, label=label)
            panel.plot(panels.times, values[rows[box.outliers]].T, "--", color=colour, lw=0.7)
        named.extend(rows[box.outliers][: canvas.MOST_NAMES // len(names)])
    for panel, values in panels:
        panels.name(panel, values, np.array(named, int))
    canvas.legend_above(panels.axes[0], title="median and deepest half")
    return panels.result


def need_colours(count: int) -> None:
    """Refuse more groups than one figure can tell apart."""
    if count > len(canvas.COLOURS):
        raise ValueError(f"This figure has room for {len(canvas.COLOURS)} groups, not {count}.")


def band(result: Band, given: Any, ax: Any) -> Any:
    """Draw a band with some curves, and name those that leave it."""
    kind, drawn, outside = result._reference.kind, result._edges, np.arange(0)
    if given is not None:
        patterns, _, labels = kind.points(given)
        drawn, outside = (
            kind.decode(patterns[:, 0]),
            np.flatnonzero(~np.ravel(result.contains(given))),
        )
        drawn.labels = labels
    panels, blue = Panels(drawn, ax), canvas.COLOURS[0]
    edges = result._edges.values.reshape(2, len(panels.times), -1)
    label = f"band of {Coverage(result.coverage, result.confidence)}"
    for channel, (panel, values) in enumerate(panels):
        style = {"facecolor": (blue, 0.25), "edgecolor": blue, "label": label}
        panel.fill_between(panels.times, *edges[..., channel], **style)
        if given is not None:
            panel.plot(panels.times, values.T, color="grey", linewidth=0.4, alpha=0.5)
            panel.plot(panels.times, values[outside].T, color=canvas.COLOURS[5], linewidth=1)
            panels.name(panel, values, outside[: canvas.MOST_NAMES], edges[..., channel])
    canvas.legend_above(panels.axes[0])
    return panels.result


def _prepared(
    X: Any, statistic: StatisticLike | None, options: dict[str, Any]
) -> tuple[Depth, Curves]:
    """The depth, and its rows as curves to draw. With a statistic, a table stays a table."""
    if statistic is None and not isinstance(X, Curves | Depth):
        X = Curves(X, options.pop("times", None))
    model = canvas.depth_of(X, statistic, options)
    reference = model.reference
    reference.refuse_weights("This figure")
    if reference.has_curves:
        drawn = reference.kind.decode(reference.rows)
        drawn.labels = model.labels
        return model, drawn
    reference.need_coordinates("A figure")
    return model, Curves(
        Table(reference.rows, model.columns, model.labels), model.options.get("times")
    )


def _axes(ax: Any, count: int, share: bool) -> Array:
    if ax is None:
        figure = plt.figure(figsize=(6.4, 2.2 + 2.6 * min(count, 3) ** 0.8), layout="constrained")
        return figure.subplots(count, sharex=share, squeeze=False)[:, 0]
    if np.size(ax) != count:
        raise ValueError(f"The curves have {count} channel(s), so ax must be {count} Axes.")
    return np.ravel(ax)


def _channels(drawn: Curves) -> list[str]:
    count = int(np.prod(drawn.shape[2:]))
    names = drawn.channels or [f"channel {k}" if count > 1 else "" for k in range(count)]
    return [*map(canvas.literal, names)]


class Panels:
    """One Axes for each channel, with a readable axis of time."""

    def __init__(self, drawn: Curves, ax: Any) -> None:
        self.drawn, channels = drawn, _channels(drawn)
        self.axes = _axes(ax, len(channels), share=True)
        self.result = self.axes if len(channels) > 1 else self.axes[0]
        dates: Any = matplotlib.dates
        dated = drawn.grid.dtype.kind == "M"
        self.times = dates.date2num(drawn.grid) if dated else as_numbers(drawn.grid)
        for panel, channel in zip(self.axes, channels, strict=True):
            panel.set_ylabel(channel)
            if dated:
                canvas.readable_ticks(panel, dated=True)
            elif drawn.names:
                names = [*map(canvas.literal, drawn.names)]
                room = np.clip(40 // (max(map(len, names)) + 2), 2, 12)
                shown = slice(None, None, -(-len(names) // room))
                panel.set_xticks(self.times[shown], names[shown])
            else:
                panel.locator_params("x", nbins=6, integer=bool((self.times % 1 == 0).all()))
                panel.set_xlim(
                    auto=True, xmin=self.times[0], xmax=self.times[-1] + (len(self.times) == 1)
                )
                canvas.readable_ticks(panel)
        unit = "days" if drawn.grid.dtype.kind == "m" else "time"
        self.axes[-1].set_xlabel(canvas.literal(drawn._time_name or unit))

    def __iter__(self) -> Iterator[tuple[Any, Array]]:
        values = self.drawn.values.reshape(len(self.drawn), len(self.times), -1)
        return zip(self.axes, values.transpose(2, 0, 1), strict=True)

    def name(self, panel: Any, values: Array, rows: Array, edges: Any = None) -> None:
        """Label some curves where they are farthest outside two edges, or from the others."""
        if edges is None:
            edges = [np.nanmedian(np.where(np.isnan(values).all(axis=0), 0, values), axis=0)] * 2
        beyond = np.maximum(edges[0] - values, values - edges[1])
        farthest = np.nan_to_num(beyond, nan=-np.inf).argmax(axis=1)
        points = np.column_stack([self.times[farthest], values[np.arange(len(values)), farthest]])
        # A label must be clear of the lines between the times too.
        times = np.linspace(self.times[0], self.times[-1], 60)
        heights = [np.interp(times, self.times, each) for each in values[:: len(values) // 200 + 1]]
        marks = np.column_stack([np.tile(times, len(heights)), np.ravel(heights)])
        canvas.name_points(panel, self.drawn.labels, points, rows, marks=marks)
