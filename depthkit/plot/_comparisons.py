"""Figures that compare samples, classes or options."""

from typing import Any

import numpy as np

from .._core.depth import read_for
from .._core.registry import StatisticLike
from .._runtime.adapter import to_pandas
from .._runtime.types import Array
from .._runtime.waits import one_job
from .._summaries.region import Region
from .._summaries.tune import Tuning
from . import _canvas as canvas


@one_job
def dd_plot(
    X: Any,
    y: Any,
    statistic: Any = None,
    *,
    classes: Any = None,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw each row's depth in one class against its depth in another.

    Parameters
    ----------
    X : array or frame, (m, d)
        The rows to draw.
    y : (m,) labels
        The class of each row.
    statistic : statistic, or a fitted estimator of `depthkit.learn`; optional
        By default that of `depthkit.depth`. A `DDClassifier` adds its separator.
    classes : pair of labels, optional
        The two classes to show. By default both, so it is needed if there are more than two.
    ax : Axes, optional
        Where to draw. By default a new figure.
    **options
        The statistic's options.

    Returns
    -------
    Axes

    See Also
    --------
    depthkit.learn.DDClassifier : Fits a boundary in this plot.
    scale_curve : Compares the spreads of samples.

    Examples
    --------
    >>> dd_plot([[1], [2], [3], [4]], list("abab")).get_xlabel()
    'depth in a'
    """
    from ..learn import DepthTransformer
    from ..learn._base import read_classes

    fitted = statistic
    if not hasattr(statistic, "fit"):
        shared = {key: options.pop(key) for key in ("eta", "n_jobs") if key in options}
        statistic = read_for("depth", X, None, options)[1] if statistic is None else statistic
        fitted = DepthTransformer(statistic, options=options, **shared).fit(X, y)
    elif options or not hasattr(fitted, "depth"):
        raise TypeError("Pass one fitted estimator of dk.learn, with no options and no pipeline.")
    depths, labels, known = fitted.depth(X), read_classes(y, X), fitted.classes_.tolist()
    if labels.shape != depths.shape[:1]:
        raise ValueError(f"X has {len(depths)} rows, but y has shape {labels.shape}.")
    classes = known if classes is None else list(to_pandas(classes, "classes"))
    if len(set(classes)) != 2 or not set(classes) <= set(known):
        raise ValueError(f"A DD-plot shows two classes. Pass classes= two of {known}.")
    pair, ax = [known.index(label) for label in classes], canvas.axes(ax)
    drawn = []
    for k in pair:
        style = {"c": canvas.COLOURS[k % 7], "marker": canvas.MARKERS[k % 7], "alpha": 0.7, "s": 20}
        points = depths[labels == known[k]][:, pair]
        drawn.append(ax.scatter(*points.T, label=canvas.literal(known[k]), **style))
    ends = np.min([ax.get_xlim(), ax.get_ylim()]), np.max([ax.get_xlim(), ax.get_ylim()])
    ax.plot(ends, ends, ":", color="grey")
    separator = getattr(fitted, "separators_", {}).get(tuple(sorted(pair)))
    if separator:
        along = np.linspace(0, ends[1], 400)
        line = (along, separator.curve(along))[
            :: 1 if sorted(pair)[separator.argument] == pair[0] else -1
        ]
        drawn += ax.plot(*line, color="black", label=f"separator of degree {separator.degree}")
    xlabel, ylabel = (canvas.literal(f"depth in {known[k]}") for k in pair)
    ax.set(xlim=ends, ylim=ends, xlabel=xlabel, ylabel=ylabel, aspect="equal")
    canvas.legend_above(ax, drawn)
    return ax


@one_job
def scale_curve(
    X: Any,
    statistic: StatisticLike | None = None,
    *,
    label: str | None = None,
    ax: Any = None,
    **options: Any,
) -> Any:
    """Draw the volume of the depth region that holds each fraction of the rows.

    Call it again with the same `ax` and a `label` to compare the spreads of samples. For d > 2
    the axis is spaced by the d-th root, as a volume grows with the d-th power of a spread.

    Parameters
    ----------
    X : array or frame, (m, d), or Depth
        The sample.
    statistic : str, function or Statistic subclass, optional
        The depth that defines the regions. By default "halfspace".
    label : str, optional
        The name of the curve in the legend. By default it has none.
    ax : Axes, optional
        Where to draw. By default a new figure.
    **options
        The statistic's options.

    Returns
    -------
    Axes

    See Also
    --------
    depthkit.region : One such region.
    dd_plot : Compares two samples by their depths.

    Examples
    --------
    >>> scale_curve([1, 2, 3, 4, 5]).lines[0].get_ydata()
    array([0., 2., 4.])
    """
    model = canvas.prepared(X, statistic, options)
    depths = model._at(model.reference.rows)
    levels = np.unique(np.quantile(depths, np.linspace(0, 1, 16), method="lower"))[::-1]
    fractions = [(depths >= level).mean() for level in levels]
    volumes, ax = [Region(model, level)._rough_volume() for level in levels], canvas.axes(ax)
    k = len(ax.lines) % 7
    name = None if label is None else canvas.literal(label)
    ax.plot(
        fractions,
        volumes,
        color=canvas.COLOURS[k],
        marker=canvas.MARKERS[k],
        markersize=4,
        label=name,
    )
    ax.set(xlabel="fraction of the rows", ylabel=f"volume of the region of {canvas.title(model)}")
    if (power := model.reference.dimension) > 2:
        maps = (
            lambda v: np.sign(v) * np.abs(v) ** (1 / power),
            lambda v: np.sign(v) * np.abs(v) ** power,
        )
        ax.set_yscale("function", functions=maps)
        top = max(np.max(np.nan_to_num(line.get_ydata(), posinf=0)) for line in ax.lines)
        ticks = [float(f"{tick:.2g}") for tick in np.linspace(0, 1, 6) ** power * top]
        ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.set_ylim(0, top * 1.05**power or 1)
    if label is not None:
        ax.legend()
    return ax


def tuning(result: Tuning, *, ax: Any = None) -> Any:
    """Draw the score of each candidate of `tune` or `choose_options`, and mark the best.

    With several options it is a profile along the first, at the best values of the others.
    Triplet weights are drawn on their triangle.

    Parameters
    ----------
    result : Tuning
        The result of the search.
    ax : Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    Axes

    See Also
    --------
    depthkit.tune : Chooses options from one sample.
    depthkit.learn.choose_options : Chooses them for a classifier.

    Examples
    --------
    >>> tuning(Tuning.of([{"k": 1}, {"k": 2}], [0.1, 0.3], fixed={})).get_xlabel()
    'k'
    """
    option, *others = (name for name in result.table[0] if name != "score")
    rows = [row for row in result.table if all(_same(row[k], result.options[k]) for k in others)]
    values, scores = [row[option] for row in rows], np.array([row["score"] for row in rows])
    best = next(k for k, value in enumerate(values) if _same(value, result.options[option]))
    ax, name = canvas.axes(ax), canvas.literal(option)
    if all(np.shape(value) == (3,) for value in values):
        places = _on_triangle(ax, np.array(values, dtype=float), scores, name)
    else:
        numeric = all(isinstance(value, int | float | np.number) for value in values)
        places = np.column_stack([values if numeric else range(len(values)), scores]).astype(float)
        ax.plot(
            *places[places[:, 0].argsort()].T, ".-" if numeric else "o", color=canvas.COLOURS[0]
        )
        if not numeric:
            ax.set_xticks(places[:, 0], [canvas.literal(value) for value in values])
        elif 0 < 30 * min(values) < max(values):
            ax.set_xscale("log")
        ax.set(xlabel=name, ylabel="error" if result.score < scores.max() else "score")
    chosen = canvas.literal(f"best: {values[best]}")
    ax.scatter(
        *places[best],
        s=160,
        marker="*",
        c=canvas.COLOURS[5],
        edgecolors="white",
        zorder=3,
        label=chosen,
    )
    ax.legend()
    return ax


def _same(first: Any, second: Any) -> bool:
    return first is second or np.array_equal(first, second)


def _on_triangle(ax: Any, weights: Array, scores: Array, name: str) -> Array:
    places: Array = weights[:, :2] / weights.sum(axis=1, keepdims=True)
    ax.figure.colorbar(
        ax.scatter(*places.T, c=scores, cmap=canvas.COLORMAP, marker="s"), ax=ax, label="score"
    )
    ax.set(xlabel=f"{name}[0]", ylabel=f"{name}[1]", aspect="equal")
    return places
