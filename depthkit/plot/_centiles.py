"""The centile chart: the limits of one response, against a covariate."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from .._input.conditional import Conditional
from .._input.reader import labels_of
from .._runtime.types import Array
from .._summaries.region import Region
from . import _canvas as canvas

_PLACES = 200


def has_chart(kind: Conditional) -> bool:
    """Whether there is one response, and one covariate that is no category."""
    numbers = [column for column in kind.of_covariates.used if column.type != "category"]
    return kind.case is None and len(kind.of_responses.used) == len(numbers) == 1


def centiles(region: Region, kind: Conditional, points: Any, ax: Any) -> Any:
    """Draw a band for each group of the categories, and its median."""
    covariates, responses = kind.split(kind.table.values)
    axis = next(k for k, c in enumerate(kind.of_covariates.used) if c.type != "category")
    others = np.delete(covariates, axis, axis=1)
    groups = np.unique(others[~np.isnan(covariates).any(axis=1)], axis=0)
    if len(groups) > len(canvas.COLOURS):
        raise ValueError(
            f"The categories make {len(groups)} groups, and a chart has room for "
            f"{len(canvas.COLOURS)}. Draw one case, with region.at(...)."
        )
    ends = _ends(region)
    across, up = kind.of_covariates.used[axis], kind.of_responses.used[0]
    # Another coverage on the same axes takes the next colours.
    used = sum(line.get_linestyle() == "--" for line in ax.lines)
    for group, colour in zip(groups, np.roll(canvas.COLOURS, -used), strict=False):
        own = covariates[(others == group).all(axis=1), axis]
        x = np.linspace(np.nanmin(own), np.nanmax(own), _PLACES)
        cases = np.insert(np.tile(group, (_PLACES, 1)), axis, x, axis=1)
        levels = kind.of_covariates.decode(cases[:1]).iloc[0].tolist()
        name = ", ".join(str(level) for k, level in enumerate(levels) if k != axis)
        middle, *limits = (
            _shown(up, kind.model.values(cases, np.array([[end]]))[:, 0])
            for end in (np.median(region.depth.reference.rows), *ends)
        )
        x, label = _shown(across, x), canvas.literal(name or region.description)
        for low, high in zip(limits[::2], limits[1::2], strict=False):
            ax.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        ax.plot(x, middle, color=colour, linestyle="--", zorder=3)
        for limit in limits:
            ax.plot(x, limit, color=colour, label=label, zorder=3)
    if points is None:
        residuals, labels = kind.encode(kind.table.values), None
    else:
        (covariates, responses), labels = kind.columns_of(points), labels_of(points)
        residuals = region.depth.coordinates(points)
    outside = np.flatnonzero(~region._holds(residuals) & ~np.isnan(covariates[:, axis]))
    places = _shown(across, covariates[:, axis]), _shown(up, responses[:, 0])
    rows = np.column_stack([ax.convert_xunits(places[0]), ax.convert_yunits(places[1])])
    canvas.scatter_inside_and_out(ax, rows, outside)
    if points is not None:
        order = np.argsort(-np.abs(residuals[outside, 0]), kind="stable")
        canvas.name_points(ax, labels, rows, outside[order][: canvas.MOST_NAMES])
    names = kind.of_covariates.used_names[axis], kind.of_responses.used_names[0]
    xlabel, ylabel = (canvas.literal(n if kind.columns else f"column {n}") for n in names)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if across.levels:
        ax.set_xticks(range(len(across.levels)), [*map(canvas.literal, across.levels)])
    canvas.readable_ticks(ax, dated=across.type == "date")
    median = Line2D([], [], color="0.3", linestyle="--", label="median")
    artists = [*ax.get_legend_handles_labels()[0], median]
    canvas.legend_above(ax, artists, title=region.description if others.shape[1] else None)
    return ax


def _ends(region: Region) -> list[float]:
    """The standardised residuals at both ends of each part, or at a one-sided limit."""
    parts = region._shape().parts
    if region.side:
        return [parts[0].item()]
    return [end for part in parts for end in (part.min(), part.max())]


def _shown(column: Any, values: Array) -> Any:
    return column.decode(values) if column.type == "date" else values
