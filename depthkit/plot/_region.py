"""The figure of a region."""

from typing import Any

import numpy as np
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from .._runtime.types import Array
from .._runtime.waits import one_job
from .._summaries.band import Band
from .._summaries.region import Region
from . import _canvas as canvas
from ._curves import band


@one_job
def region(result: Region | Band, points: Any = None, *, ax: Any = None) -> Any:
    """Draw a region of one or two columns, or a band, and name the points that are outside it.

    Parameters
    ----------
    result : Region or Band
        From `depthkit.region`.
    points : array, frame or Curves, optional
        By default the rows that a `Region` was made from.
    ax : Axes, or for a band one for each channel; optional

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
    model = canvas.prepared(result.depth, None, {}, columns=[1, 2], weighted=True)
    if result.volume == np.inf:
        raise ValueError("The region is unbounded. Use a higher level, or less coverage.")
    reference, ax, labels = model.reference, canvas.axes(ax), None
    rows = reference.rows[: 0 if reference.law else None]
    if (held_out := model._arguments.eta_options.get("held_out")) is not None:
        rows = np.vstack([rows, model.coordinates(held_out)])
    if points is not None:
        patterns, _, labels = reference.kind.points(points)
        rows = patterns[:, 0]
    colour, label = canvas.COLOURS[len(ax.patches) % 7], canvas.literal(result.description)
    style = {"facecolor": (colour, 0.25), "edgecolor": colour}
    parts = result._shape().parts
    outside = np.flatnonzero(~result._holds(rows))
    if reference.dimension == 1:
        for number, part in enumerate(parts):
            ax.axvspan(part.min(), part.max(), label="_" if number else label, **style)
        ax.set(ylim=(-1, 1), yticks=[])
        rows = np.column_stack([rows, np.zeros(len(rows))])
    elif parts:
        outline = Path.make_compound_path(*map(_loop, parts))
        ax.add_patch(PathPatch(outline, label=label, **style))
    ax.scatter(*np.delete(rows, outside, axis=0).T, s=8, c="black", alpha=0.6)
    if len(outside):
        ax.scatter(*rows[outside].T, s=24, c=canvas.COLOURS[5], marker="x", label="outside")
    ax.autoscale_view()
    if points is not None:
        order = np.argsort(model._at(rows[outside, : reference.dimension]), kind="stable")
        canvas.name_points(ax, labels, rows, outside[order][: canvas.MOST_NAMES])
    canvas.label_axes(ax, model, range(reference.dimension))
    if parts:
        canvas.legend_above(ax)
    else:
        ax.set_title(label)
    return ax


def _loop(vertices: Array) -> Path:
    """A part's outline comes before its holes, each of which starts with a long step."""
    steps = np.abs(np.diff(vertices, axis=0) / (np.ptp(vertices, axis=0) + 1e-300)).max(axis=1)
    traced = len(vertices) > 100 and np.quantile(steps, 0.9) < 2 * np.median(steps)
    starts = np.flatnonzero(traced & (steps > 4 * np.median(steps))) + 1
    rings = np.split(vertices, starts)
    return Path.make_compound_path(*(Path(np.vstack([r, r[0]]), closed=True) for r in rings))
