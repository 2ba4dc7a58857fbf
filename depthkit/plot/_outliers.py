"""The figure of a detector's outliers, and of why they are."""

from typing import Any

import numpy as np

from .. import options as check
from .._input.reader import labels_of
from .._runtime.checks import is_missing, is_real, label_of
from .._runtime.waits import one_job
from . import _canvas as canvas

_MOST_COLUMNS, _MOST_LETTERS = 20, 10
# In points: the size of the text, and the width of a letter as a fraction of that.
_FONT, _LETTER = 8, 0.64


@one_job
def outliers(X: Any, detector: Any = None, *, most: int = 20, ax: Any = None) -> Any:
    """Draw the flagged rows, the farthest first, with each cell shaded by its contribution.

    Below each suspect value, in brackets, is the one that the rest of its row leads one to expect.

    Parameters
    ----------
    X : array or frame, (q, d)
        The rows to judge.
    detector : fitted DepthOutlierDetector, optional
        By default one is fitted to X.
    most : int, default 20
        The most rows to show. Of many columns, the twenty that contribute most are shown.
    ax : Axes, optional
        By default a new figure is as large as the cells need.

    Returns
    -------
    Axes

    See Also
    --------
    depthkit.learn.DepthOutlierDetector.report : The suspect cells as a frame.

    Examples
    --------
    >>> X = np.random.default_rng(2).standard_normal((100, 3))
    >>> X[7, 2] = 9
    >>> outliers(X).get_title()
    '1 of 100 rows flagged'
    """
    detector, most = canvas.fitted_detector(X, detector), check.count("most", most)
    flagged, every = detector._flagged_cells(X)
    rows, is_new, ax = flagged[:most], ax is None, canvas.axes(ax)
    shown = f", the farthest {most} shown" * (len(flagged) > most)
    ax.set_title(f"{len(flagged):,} of {len(every):,} rows flagged{shown}")
    if not len(rows):
        ax.set(xticks=[], yticks=[])
        return ax
    model, fractions = detector._cells(), detector._contributions(every[rows])
    columns = np.sort(np.argsort(-fractions.sum(axis=0), kind="stable")[:_MOST_COLUMNS])
    cells = model.given(X, every, rows.repeat(len(columns)), np.tile(columns, len(rows)))
    texts = np.array([*map(_short, cells)], dtype=object).reshape(len(rows), -1)
    places, found = model.suspects(X, every, rows)
    for row, column, value in zip(*places, found["expected"], strict=True):
        texts[row, columns == column] += f"\n({_short(value)})"
    letters = 1 + max(len(line) for text in texts.flat for line in text.split("\n"))
    if is_new:
        inches = len(columns) * letters * _LETTER * _FONT / 72, len(rows) * 3 * _FONT / 72
        ax.figure.set_size_inches(max(inches[0] + 2.2, 6), max(inches[1] + 1.6, 2.6))
    image = ax.imshow(fractions[:, columns], cmap="Oranges", vmin=0, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="contribution", pad=0.02, fraction=0.04)
    names = [name if model.has_names else f"column {name}" for name in model.names]
    ticks = [canvas.literal(names[k]) for k in columns]
    ax.set_xticks(range(len(columns)), ticks, rotation=30, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(rows)), [canvas.literal(label_of(labels_of(X), k)) for k in rows])
    ax.set_xlabel("value (expected)")
    ax.get_figure(root=True).draw_without_rendering()
    width, height = 72 * canvas.size_in_inches(ax)
    size = min(_FONT + 1, width / len(columns) / letters / _LETTER, height / len(rows) / 2.4)
    for (row, place), text in np.ndenumerate(texts):
        colour = "white" if fractions[row, columns[place]] > 0.6 else "black"
        ax.text(place, row, canvas.literal(text), ha="center", va="center", size=size, color=colour)
    return ax


def _short(cell: Any) -> str:
    if is_missing(cell):
        return "–"
    if is_real(cell) and not isinstance(cell, bool | np.bool_):
        return format(cell, ".0f" if 1e3 <= abs(cell) < 1e6 else ".3g")
    text = str(cell.date() if hasattr(cell, "date") else cell)
    return text if len(text) <= _MOST_LETTERS else text[: _MOST_LETTERS - 1] + "…"
