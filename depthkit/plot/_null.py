"""The figure of a test."""

from typing import Any

import numpy as np

from .._inference.result import TestResult
from . import _canvas as canvas


def null(result: TestResult, *, ax: Any = None) -> Any:
    """Draw a test's statistic among those of its resamples, with its p-values.

    Parameters
    ----------
    result : TestResult
        From `depthkit.k_sample_test` or `depthkit.goodness_of_fit`.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes

    See Also
    --------
    differences : Shows where groups differ.

    Examples
    --------
    >>> import depthkit as dk
    >>> null(dk.k_sample_test([1, 2, 3, 4], [5, 6, 7, 8], statistic="energy")).get_title()
    'p = 0.0286'
    """
    if not isinstance(result, TestResult):
        raise TypeError(
            f"Pass the result of k_sample_test or goodness_of_fit, not a {type(result).__name__}."
        )
    values, observed, ax = result.null_distribution, result.statistic, canvas.axes(ax)
    finite = values[np.abs(values) < 1e300]
    low, high = np.quantile(finite, [0, 0.998]) if len(finite) else (0.0, 1.0)
    width = (high - low) or abs(high) or 1.0
    # Whatever is far out stands at the edge, or the rest would shrink to one bar.
    place = float(np.clip(observed, low - 2 * width, high + 2 * width))
    # One edge is at the data, so that no resample is drawn on the wrong side of them.
    step = width / 40
    first, last = min(low - place, -step) // step, max(high - place, 0) // step + 1
    edges = place + step * np.arange(first, last + 1)
    shown, extreme = values.clip(edges[0], edges[-1]), values >= observed
    ax.hist(
        [shown[~extreme].clip(max=place - step / 2), shown[extreme]],
        edges,
        stacked=True,
        color=canvas.COLOURS[:2],
        label=["resamples", "resamples that are as extreme" if extreme.any() else "_"],
    )
    pvalue, colour = f"p = {result.pvalue:.3g}", canvas.COLOURS[5]
    if place == observed:
        ax.axvline(place, ymax=0.4, color=colour, label=f"the data: {observed:.3g}, {pvalue}")
    else:
        # A line here would be read against the ticks, so an arrow points off the axis.
        label, is_above = f"the data: {observed:.3g} (off the scale), {pvalue}", observed > place
        style = {"color": colour, "transform": ax.get_xaxis_transform(), "clip_on": False}
        ax.plot(place, 0.1, ">" if is_above else "<", markersize=9, label=label, **style)
        ax.set_xlim(**{"right" if is_above else "left": place})
    for name, part in result.parts.items() if len(result.parts) > 1 else ():
        ax.plot([], [], " ", label=canvas.literal(f"{name}: p = {part:.3g}").lstrip("_"))
    ax.set(xlabel=canvas.literal(result.name), ylabel="count", title=pvalue)
    ax.legend(loc="upper right", fontsize="small")
    return ax
