"""The figure of a detector's outliers, and of why they are."""

from typing import Any

import numpy as np

from .. import options as check
from .._input.reader import labels_of
from .._runtime.checks import label_of
from .._runtime.waits import one_job
from . import _canvas as canvas

_MOST_COLUMNS = 12


@one_job
def outliers(X: Any, detector: Any = None, *, most: int = 20, ax: Any = None) -> Any:
    """Draw the flagged rows, the farthest first, with each cell shaded by its contribution.

    Parameters
    ----------
    X : array or frame, (q, d)
    detector : fitted DepthOutlierDetector, optional
        By default one is fitted to X.
    most : int
        The most rows to show. Of many columns, the twelve that contribute most are shown.
    ax : Axes, optional

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((100, 3))
    >>> X[7, 2] = 9
    >>> outliers(X).get_title()
    '1 of 100 rows flagged'
    """
    detector, most = canvas.fitted_detector(X, detector), check.count("most", most)
    flagged = np.flatnonzero(detector.predict(X) == -1)
    if not (kind := detector._kind).has_coordinates:
        raise ValueError(
            f"This figure shows cells, which {kind.noun} lack. For curves, use "
            "dk.plot.magnitude_shape."
        )
    rows = flagged[np.argsort(detector.score_samples(X)[flagged], kind="stable")[:most]]
    every, labels, names = detector._read(X), labels_of(X), kind.columns
    values, ax = every[rows], canvas.axes(ax)
    shown = f", the farthest {most} shown" * (len(flagged) > most)
    ax.set_title(f"{len(flagged):,} of {len(every):,} rows flagged{shown}")
    if not len(rows):
        ax.set(xticks=[], yticks=[])
        return ax
    shares = detector._contributions(values)
    columns = np.sort(np.argsort(-shares.sum(axis=0))[:_MOST_COLUMNS])
    image = ax.imshow(shares[:, columns], cmap="Oranges", vmin=0, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="contribution")
    width, height = 72 * canvas.size_in_inches(ax)
    size = min(9, width / len(columns) / 4, 0.8 * height / len(rows))
    for (row, place), value in np.ndenumerate(values[:, columns]):
        digits = ".0f" if 1e3 <= abs(value) < 1e6 else ".3g"
        text = "–" if np.isnan(value) else format(value, digits)
        colour = "white" if shares[row, columns[place]] > 0.6 else "black"
        ax.text(place, row, text, ha="center", va="center", size=size, color=colour)
    ax.set_yticks(range(len(rows)), [canvas.literal(label_of(labels, k)) for k in rows])
    ticks = [canvas.literal(names[k] if names else f"column {k}") for k in columns]
    ax.set_xticks(range(len(columns)), ticks, rotation=30, ha="right", rotation_mode="anchor")
    return ax
