"""The figure of a region."""

import math
from typing import Any

import numpy as np
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from .._input.conditional import Conditional
from .._runtime.types import Array
from .._runtime.waits import one_job
from .._summaries.band import Band
from .._summaries.region import Region
from . import _canvas as canvas
from ._centiles import centiles, has_chart
from ._curves import band
from ._diagrams import Circular, diagram_of


@one_job
def region(result: Region | Band, points: Any = None, *, ax: Any = None) -> Any:
    """Draw a region of one or two columns, or a band, and name the points that are outside it.

    A region of one response, given one number and any categories, is drawn as a centile chart. Any
    other region with covariates is drawn among the standardised residuals, or for one case from
    ``region.at(...)``. The rows are then moved to that case. `Angles` are drawn about a circle,
    and `Compositions` of three parts in a ternary diagram.

    Parameters
    ----------
    result : Region or Band
        From `depthkit.region`.
    points : array, frame or Curves, optional
        By default the rows that a `Region` was made from.
    ax : Axes, or for a band one for each channel; optional
        By default those of a new figure.

    Returns
    -------
    Axes, or for a band one for each channel

    See Also
    --------
    contours : Draws several levels of a depth at once.

    Examples
    --------
    >>> import depthkit as dk
    >>> square = dk.region([[0, 0], [2, 0], [0, 2], [2, 2]], 0.25)
    >>> [text.get_text() for text in region(square, [[1, 1], [3, 1]]).texts]
    ['1']
    """
    if isinstance(result, Band):
        return band(result, points, ax)
    if not isinstance(result, Region):
        raise TypeError(f"Pass the result of dk.region, not a {type(result).__name__}.")
    diagram = diagram_of(result.depth, None, {}, columns=[1, 2], weighted=True)
    model = diagram.model
    if result._shape().volume == np.inf and not result.side:
        raise ValueError("The region is unbounded. Use a higher level, or less coverage.")
    reference, kind, ax, labels = model.reference, model.reference.kind, canvas.axes(ax), None
    if isinstance(kind, Conditional) and has_chart(kind):
        return centiles(result, kind, points, ax)
    rows = reference.rows[: 0 if reference.law else None]
    if isinstance(kind, Conditional):
        rows = kind._encoded_sample[1]
    elif (held_out := model._arguments.eta_options.get("held_out")) is not None:
        rows = np.vstack([rows, model.coordinates(held_out)])
    if points is not None:
        patterns, _, labels = kind.points(points)
        rows = patterns[:, 0]
    shown = rows, *result._outlines()
    is_case = isinstance(kind, Conditional) and kind.case is not None
    places, *parts = map(kind.decode, shown) if is_case else shown
    outside = np.flatnonzero(~result._holds(rows))
    colour, label = canvas.COLOURS[len(ax.patches) % 7], canvas.literal(result.description)
    if isinstance(kind, Conditional) and is_case:
        label = canvas.literal(kind.case_shown)
    style = {"facecolor": (colour, 0.25), "edgecolor": colour, "linewidth": 1.5, "zorder": 2}
    if reference.dimension == 1:
        if result.side:
            far_end = (np.min if result.side == "upper" else np.max)(np.append(places, parts[0]))
            parts = [np.append(parts[0], far_end)]
        for number, part in enumerate(parts):
            ax.axvspan(part.min(), part.max(), label="_" if number else label, **style)
        ax.set(ylim=(-1, 1), yticks=[])
        places = np.column_stack([places, np.zeros(len(rows))])
    elif isinstance(diagram, Circular):
        for part in parts:
            is_whole = result._shape().volume == math.tau
            ax.add_patch(diagram.sector(part, is_whole, label=label, **style))
    elif parts:
        each = zip(parts, result._outlines(), strict=True)
        loops = [_loop(diagram.outline(ring)) for pair in each for ring in _rings(*pair)]
        ax.add_patch(PathPatch(Path.make_compound_path(*loops), label=label, **style))
    canvas.scatter_inside_and_out(ax, places := diagram.dots(places), outside)
    diagram.frame(ax, range(reference.dimension))
    if points is not None:
        order = np.argsort(model._at(rows[outside]), kind="stable")
        named = outside[order][: canvas.MOST_NAMES]
        canvas.name_points(ax, labels, places, named, diagram.names_outward)
    if parts:
        canvas.legend_above(ax)
    else:
        ax.set_title(label)
    return ax


def _rings(shown: Array, vertices: Array) -> list[Array]:
    """A part's outline comes before its holes, each of which starts with a long step."""
    steps = np.abs(np.diff(vertices, axis=0) / (np.ptp(vertices, axis=0) + 1e-300)).max(axis=1)
    traced = len(vertices) > 100 and np.quantile(steps, 0.9) < 2 * np.median(steps)
    starts = np.flatnonzero(traced & (steps > 4 * np.median(steps))) + 1
    return np.split(shown, starts)


def _loop(ring: Array) -> Path:
    return Path(np.vstack([ring, ring[0]]), closed=True)
