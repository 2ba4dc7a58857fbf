"""The one-page figure of a study."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from .._inference.study import Study
from . import _canvas as canvas


def study(report: Study, *, ax: Any = None) -> Any:
    """Draw what `depthkit.study` found.

    Parameters
    ----------
    report : Study
        From `depthkit.study`.
    ax : Axes, optional
        Its area is divided into panels, and it gets the table of findings. By default a new figure.

    Returns
    -------
    Axes

    See Also
    --------
    depthkit.study : Runs the simulations.

    Examples
    --------
    >>> import depthkit as dk
    >>> study(dk.study("mahalanobis")).get_title(loc="left")
    'mahalanobis in 2 dimensions'
    """
    if not isinstance(report, Study):
        raise TypeError(f"Pass the result of dk.study, not a {type(report).__name__}.")
    if ax is None:
        size = (12, 7 if report.profiles else 3.7)
        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    grid = ax.get_subplotspec().subgridspec(2 if report.profiles else 1, 3)
    ax.set_subplotspec(grid[0])
    panels = (ax.figure.add_subplot(grid[k]) for k in range(1, grid.nrows * grid.ncols))
    verdicts = [row for row in report.table() if not row[0].startswith(("power", "ranks"))]
    for place, (question, answer, _) in enumerate(verdicts):
        colour = canvas.COLOURS[5] if answer in ("refuted", "none") else "black"
        ax.text(0, 0.92 - place / 10, question, size="small")
        ax.text(0.66, 0.92 - place / 10, answer, size="small", color=colour)
    ax.set_title(canvas.literal(report.title), loc="left", fontweight="bold")
    ax.set_axis_off()
    for name, (radii, means, errors) in report.profiles.items():
        panel, near = next(panels), np.abs(radii) <= 7
        low, high = means - 2 * errors, means + 2 * errors
        panel.fill_between(radii[near], low[near], high[near], color=canvas.COLOURS[4], alpha=0.4)
        panel.plot(radii[near], means[near], color=canvas.COLOURS[0])
        panel.set(title=name, xlabel="distance from the centre", ylabel="mean depth")
    _bars(next(panels), report, report.power, "power at 5%").axvline(0.05, color="grey", ls=":")
    if report.resembles:
        _bars(next(panels), report, dict([*report.resembles.items()][:6]), "rank correlation")
    panel = next(panels)
    panel.loglog(*zip(*report.seconds.items(), strict=True), "o-", color=canvas.COLOURS[0])
    panel.set(title="time for 20 queries", xlabel="rows", ylabel="seconds")
    return ax


def _bars(ax: Any, report: Study, values: dict[str, float], title: str) -> Any:
    errors = [2 * report.errors[key] for key in values]
    ax.barh([*values], [*values.values()], xerr=errors, color=canvas.COLOURS[0])
    ax.set(title=title, xlim=(min(0, *values.values()), 1))
    ax.invert_yaxis()
    return ax
