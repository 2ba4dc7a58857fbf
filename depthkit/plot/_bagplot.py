"""The bagplot of Rousseeuw, Ruts and Tukey."""

from typing import Any

import numpy as np

from .. import options as check
from .._core.depth import Depth
from .._runtime.waits import one_job
from .._summaries.bag import Bag, bag_of
from . import _canvas as canvas
from ._diagrams import Ternary, diagram_of


def bag(X: Any, factor: float = 3) -> Bag:
    """Compute a bagplot's parts.

    The bag holds half of the rows, and lies between two Tukey regions. The fence is the bag,
    inflated about the Tukey median by `factor`. If ties leave the bag no width on some side, the
    fence comes from the deepest Tukey region that then leaves out at most 5% of the rows, or two.

    Parameters
    ----------
    X : array or frame, (m, 2), or a halfspace Depth
        The sample.
    factor : float, default 3
        How many times as large as the bag the fence is.

    Returns
    -------
    Bag

    See Also
    --------
    bagplot : Draws these parts.

    Examples
    --------
    >>> rows = np.vstack([np.random.default_rng(0).random((40, 2)), [5, 5]])
    >>> np.flatnonzero(bag(rows).outliers)
    array([40])
    """
    return bag_of(_tukey_depth(X), factor)


@one_job
def bagplot(
    X: Any,
    *,
    factor: float = 3,
    name: int = 5,
    color: Any = None,
    label: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw the box plot of the plane: the Tukey median, the bag, the loop and the outliers.

    `Compositions` of three parts are drawn in a ternary diagram.

    Parameters
    ----------
    X : array or frame, (m, 2), or a halfspace Depth
        The sample.
    factor : float, default 3
        How many times as large as the bag the fence is.
    name : int, default 5
        How many of the outliers to label, from the farthest.
    color : Matplotlib colour, optional
        By default the next one that the axes have not used.
    label : str, optional
        The sample's name in the legend. To compare samples, draw each on the same `ax`.
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes

    See Also
    --------
    bag : Computes the parts.

    Examples
    --------
    >>> len(bagplot(np.random.default_rng(0).random((40, 2))).patches)
    2
    """
    model = _tukey_depth(X)
    parts, rows, ax = bag_of(model, factor), model.reference.rows, canvas.axes(ax)
    diagram = diagram_of(model, None, {})
    places = diagram.dots(rows)
    alone = color is None and label is None and not ax.patches
    colour = canvas.COLOURS[len(ax.patches) // 2 % 7] if color is None else color
    dots, stars = ("black", canvas.COLOURS[5]) if alone else (colour, colour)
    # Among several, the legend names the samples rather than the parts.
    named = label is not None
    loop, half, far, centre = ("_",) * 4 if named else ("loop", "bag", "outliers", "Tukey median")
    half = canvas.literal(label) if named else half
    ax.fill(
        *diagram.outline(parts.loop).T,
        facecolor=(colour, 0.15),
        edgecolor=(colour, 0.5),
        label=loop,
    )
    ax.fill(*diagram.outline(parts.bag).T, facecolor=(colour, 0.5), edgecolor=colour, label=half)
    ax.scatter(*places[~parts.outliers].T, s=8, color=dots)
    ax.scatter(*places[parts.outliers].T, s=60, color=stars, marker="*", label=far)
    ax.scatter(
        *diagram.dots(parts.median[None]).T,
        s=90,
        c="white",
        marker="P",
        edgecolors="black",
        label=centre,
    )
    farthest = np.argsort(
        -np.abs((rows - parts.median) / (np.ptp(parts.loop, axis=0) + 1e-300)).max(axis=1)
    )
    diagram.frame(ax)
    canvas.name_points(
        ax,
        model.labels,
        places,
        farthest[parts.outliers[farthest]][: check.count("name", name, least=0)],
    )
    if isinstance(diagram, Ternary):
        canvas.legend_above(ax)
    else:
        ax.legend()
    return ax


def _tukey_depth(X: Any) -> Depth:
    """A bagplot is defined by it, whatever the default of the data's kind is."""
    return canvas.prepared(X, None if isinstance(X, Depth) else "halfspace", {}, columns=[2])
