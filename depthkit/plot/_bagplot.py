"""The bagplot of Rousseeuw, Ruts and Tukey."""

from typing import Any

import numpy as np

from .. import options as check
from .._runtime.waits import one_job
from .._summaries.bag import Bag, bag_of
from . import _canvas as canvas


def bag(X: Any, factor: float = 3) -> Bag:
    """Compute a bagplot's parts.

    The bag holds half of the rows, and lies between two Tukey regions. The fence is the bag,
    inflated about the Tukey median by `factor`. If ties leave the bag no width on some side, the
    fence comes from the deepest Tukey region that then leaves out at most 5% of the rows, or two.

    Examples
    --------
    >>> rows = np.vstack([np.random.default_rng(0).random((40, 2)), [5, 5]])
    >>> np.flatnonzero(bag(rows).outliers)
    array([40])
    """
    return bag_of(canvas.prepared(X, None, {}, columns=[2]), factor)


@one_job
def bagplot(X: Any, *, factor: float = 3, name: int = 5, ax: Any = None) -> Any:
    """Draw the box plot of the plane: the Tukey median, the bag, the loop and the outliers.

    `name` labels up to that many of the outliers, from the farthest. See `bag` for the parts.

    Examples
    --------
    >>> len(bagplot(np.random.default_rng(0).random((40, 2))).patches)
    2
    """
    model = canvas.prepared(X, None, {}, columns=[2])
    parts, rows, ax = bag_of(model, factor), model.reference.rows, canvas.axes(ax)
    blue, red = canvas.COLOURS[0], canvas.COLOURS[5]
    ax.fill(*parts.loop.T, facecolor=(blue, 0.15), edgecolor=(blue, 0.5), label="loop")
    ax.fill(*parts.bag.T, facecolor=(blue, 0.5), edgecolor=blue, label="bag")
    ax.scatter(*rows[~parts.outliers].T, s=8, c="black")
    ax.scatter(*rows[parts.outliers].T, s=60, c=red, marker="*", label="outliers")
    ax.scatter(*parts.median, s=90, c="white", marker="P", edgecolors="black", label="Tukey median")
    farthest = np.argsort(
        -np.abs((rows - parts.median) / (np.ptp(parts.loop, axis=0) + 1e-300)).max(axis=1)
    )
    canvas.name_points(
        ax,
        model.labels,
        rows,
        farthest[parts.outliers[farthest]][: check.count("name", name, least=0)],
    )
    canvas.label_axes(ax, model)
    ax.legend()
    return ax
