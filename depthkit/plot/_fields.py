"""Figures of one depth over space, or over the rows."""

from typing import Any

import numpy as np
from matplotlib.colors import BoundaryNorm

from .. import options as check
from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._input.containers import is_pandas
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from .._summaries.box import Box, read_weight
from .._summaries.grid import Known, is_slow, refined
from ..rounding import robust_scale
from . import _canvas as canvas
from ._diagrams import Cartesian, diagram_of


@one_job
def contours(
    X: Any,
    statistic: StatisticLike | None = None,
    *,
    levels: Any = 8,
    box: Any = None,
    resolution: int = 150,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw a depth's contours in the plane, or its graph for one column, with the rows.

    `Angles` are drawn about a circle, and `Compositions` of three parts in a ternary diagram.

    Parameters
    ----------
    X : array, frame, distribution or Depth
        The reference, in one or two columns.
    statistic : str, function or Statistic subclass, optional
        The depth. By default that of `depthkit.depth`.
    levels : int or array, default 8
        A count of bands that hold equal fractions of the rows, or the depths to draw.
    box : (d, 2) array, optional
        Each column's (low, high). By default the padded range.
    resolution : int, default 150
        Grid points along each axis. A slow statistic is measured only near the contours.
    ax : Axes, optional
        By default those of a new figure.
    **options
        The statistic's options, and the other arguments of `Depth`.

    Returns
    -------
    Axes

    See Also
    --------
    scatter : Shows the depths of rows with more columns.

    Examples
    --------
    >>> contours(np.random.default_rng(0).normal(size=(50, 2)), "triplet").get_xlabel()
    'column 0'
    """
    diagram = diagram_of(X, statistic, options, columns=[1, 2], weighted=True)
    model = diagram.model
    some = model.reference.repeated.rows
    some = some[:: -(-len(some) // 2000)]
    known = Known(some, model._at(some))
    if np.ndim(levels):
        cuts = np.unique(check.numbers("levels", levels))
    else:
        cuts = canvas.quantile_levels(known.values, check.count("levels", levels, most=100))[:-1]
    if mesh := diagram.mesh(_checked_resolution(resolution)):
        if box is not None:
            raise ValueError(f"{model.reference.kind.noun.capitalize()} are drawn whole: drop box.")
        grid, depths = mesh[0], np.broadcast_to(_finite(model._at(mesh[1])), mesh[0][0].shape)
    else:
        sparing = is_slow(model.scorer) and model.reference.dimension == 2
        grid, depths = _field(model, box, resolution, (cuts, known) if sparing else None)
    rows = model.reference.rows[: 0 if model.reference.law else None]
    if len(grid) == 1:
        ax = canvas.axes(ax)
        ax.plot(
            grid[0], depths, color=canvas.COLOURS[len(ax.lines) // 2 % 7], label=canvas.title(model)
        )
        ax.plot(
            rows[:, 0], np.zeros(len(rows)), "k|", transform=ax.get_xaxis_transform(), alpha=0.5
        )
        canvas.label_axes(ax, model, [0])
        if is_pandas(X, "Series") and X.name is not None:
            ax.set_xlabel(canvas.literal(X.name))
        ax.set_ylabel(canvas.title(model))
        return ax
    # The last band ends at the summit, and a band includes its lower end.
    edges = np.append(cuts[cuts < depths.max()], depths.max())
    ax = canvas.axes(ax)
    if len(edges) > 1:
        lifted = depths + 1e-9 * np.diff(edges).min()
        norm = BoundaryNorm(edges, 256)
        bands = ax.contourf(
            *grid, np.minimum(lifted, edges[-1]), edges, cmap=canvas.COLORMAP, norm=norm
        )
        canvas.colour_bar(ax, bands, model, edges)
    dots = diagram.dots(rows)
    ax.scatter(*dots.T, s=_dot_size(len(rows)) / 2, c="white", edgecolors="black", linewidths=0.5)
    if not mesh:
        ax.set(xlim=grid[0][0, [0, -1]], ylim=grid[1][[0, -1], 0])
    diagram.frame(ax)
    return ax


@one_job
def surface(
    X: Any,
    statistic: StatisticLike | None = None,
    *,
    box: Any = None,
    resolution: int = 80,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw a depth in the plane as a surface.

    Parameters
    ----------
    X : array, frame, distribution or Depth
        The reference, in two columns.
    statistic : str, function or Statistic subclass, optional
        The depth. By default that of `depthkit.depth`.
    box : (2, 2) array, optional
        Each column's (low, high). By default the padded range.
    resolution : int, default 80
        Grid points along each axis.
    ax : 3-D Axes, optional
        By default those of a new figure.
    **options
        The statistic's options, and the other arguments of `Depth`.

    Returns
    -------
    Axes

    See Also
    --------
    contours : The same depth, seen from above.

    Examples
    --------
    >>> surface([[0, 0], [1, 0], [0, 1]], "mahalanobis", resolution=9).get_zlabel()
    'mahalanobis depth'
    """
    if ax is not None and ax.name != "3d":
        raise ValueError("A surface needs 3-D axes, as from add_subplot(projection='3d').")
    model = canvas.prepared(X, statistic, options, columns=[2], weighted=True)
    grid, depths = _field(model, box, resolution)
    ax = canvas.axes(ax, "3d")
    ax.plot_surface(*grid, depths, cmap=canvas.COLORMAP, rcount=resolution, ccount=resolution)
    canvas.label_axes(ax, model)
    ax.set_zlabel(canvas.title(model), labelpad=20)
    ax.zaxis.set_major_formatter("{x:.3g}")
    ax.zaxis.set_tick_params(pad=10)
    for axis in "xyz":
        ax.locator_params(axis, nbins=4)
    ax.xaxis.labelpad = ax.yaxis.labelpad = 12
    ax.set_box_aspect(None, zoom=0.88)
    return ax


@one_job
def scatter(
    X: Any,
    statistic: StatisticLike | None = None,
    *,
    columns: Any = (0, 1),
    name: int = 0,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw two columns of the rows, coloured by their depth in all the columns.

    `Angles` are drawn about a circle, and `Compositions` of three parts in a ternary diagram.

    Parameters
    ----------
    X : array, frame or Depth
        The rows to draw.
    statistic : str, function or Statistic subclass, optional
        The depth. By default that of `depthkit.depth`.
    columns : pair of names or numbers, default (0, 1)
        The columns to draw.
    name : int, default 0
        How many of the least deep rows to label.
    ax : Axes, optional
        By default those of a new figure.
    **options
        The statistic's options, and the other arguments of `Depth`.

    Returns
    -------
    Axes

    See Also
    --------
    contours : Shows the depth between the rows too.

    Examples
    --------
    >>> len(scatter([[0, 0], [1, 0], [0, 1], [9, 9]], "mahalanobis", name=1).texts)
    1
    """
    diagram = diagram_of(X, statistic, options)
    model = diagram.model
    if type(diagram) is not Cartesian and tuple(columns) != (0, 1):
        raise ValueError(f"{model.reference.kind.noun.capitalize()} are drawn whole: drop columns.")
    names = list(model.columns or ())
    shown = [names.index(column) if column in names else column for column in columns]
    if len(shown) != 2 or not set(shown) <= set(range(model.reference.dimension)):
        raise ValueError(
            f"A scatter needs two of the data's columns, and has no columns={columns!r}."
        )
    depths, order = _own_depths(model)
    points, ax = diagram.dots(model.reference.rows[:, shown]), canvas.axes(ax)
    style = {
        "cmap": canvas.COLORMAP,
        "norm": canvas.quantile_norm(depths),
        "s": _dot_size(len(points)),
    }
    dots = ax.scatter(
        *points[order].T, c=depths[order], edgecolors="black", linewidths=0.3, **style
    )
    canvas.colour_bar(ax, dots, model, canvas.quantile_levels(depths, 4))
    diagram.frame(ax, shown)
    named = order[: check.count("name", name, least=0)]
    canvas.name_points(ax, model.labels, points, named, diagram.names_outward)
    return ax


def _own_depths(model: Depth) -> tuple[Array, Array]:
    """The rows' depths, and their order from the least deep, and in a tie from the farthest."""
    rows = model.reference.rows
    depths, (centre, scale) = model._at(rows), robust_scale(rows, model.reference.rounding)
    return depths, np.lexsort([-np.abs((rows - centre) / scale).sum(axis=1), depths])


def _field(
    model: Depth, box: Any, resolution: int, near: tuple[Array, Known] | None = None
) -> tuple[list[Array], Array]:
    """The depths on a grid. With `near`, they are measured only about those cuts."""
    resolution = _checked_resolution(resolution)
    rows = model.reference.rows
    if box is None and (model.reference.law or not np.ptp(rows, axis=0).all()):
        low, high = np.quantile(rows, [0.001, 0.999], axis=0)
        margin = np.where(high > low, (high - low) / 10, 1)
        box = np.column_stack([low - margin, high + margin])
    ends = read_weight(box, model.reference)
    if not isinstance(ends, Box):
        raise TypeError("box must be each column's (low, high).")
    count = resolution * (4 if rows.shape[1] == 1 else 1)
    grid = list(np.meshgrid(*np.linspace(ends.low, ends.high, count).T))
    nodes = np.stack(grid, axis=-1)
    depths = model._at(nodes) if near is None or count < 50 else _refined(model, nodes, *near)
    return grid, _finite(depths)


def _checked_resolution(resolution: int) -> int:
    return check.count("resolution", resolution, least=2, most=3000)


def _finite(depths: Array) -> Computed:
    return np.maximum(depths, depths[np.isfinite(depths)].min(initial=np.inf))


def _refined(model: Depth, nodes: Array, cuts: Array, known: Known) -> Array:
    places = ((known.places - nodes[0, 0]) / (nodes[1, 1] - nodes[0, 0]))[:, ::-1]
    depths = refined(
        lambda at: np.maximum(model._at(nodes[tuple(at.T)]), -1e300),
        nodes.shape[:2],
        np.append(cuts, known.values.max()),  # The last one finds the summit.
        known._replace(places=places),
        stride=8 if len(nodes) > 100 else 4,
        most=nodes[..., 0].size / 6,
    )
    return np.where(depths > -1e290, depths, -np.inf)


def _dot_size(count: int) -> float:
    return float(np.clip(6000 / max(count, 1), 4, 36))
