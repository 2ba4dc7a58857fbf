"""Plain functions, tuning, summaries, estimators and plots, beside the plain way to do each."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import matplotlib.figure
import numpy as np
from scipy import optimize, spatial
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import SVC

import depthkit as dk
from depthkit import Array
from depthkit.learn import DDClassifier, DepthOutlierDetector, DepthTransformer, MaxDepthClassifier

from .harness import Row, close, normal


def first_gap(pattern: Array, reference: Array) -> float:
    return float(abs(pattern[0, 0] - reference[0, 0]))


def by_directions(data: Array, count: int) -> Any:
    """The usual approximate Tukey region: an order statistic along each of 2,000 directions."""
    axes = np.random.default_rng(0).standard_normal((2000, data.shape[1]))
    offsets = np.partition(axes @ data.T, -count)[:, -count]
    corners = spatial.HalfspaceIntersection(
        np.column_stack([axes, -offsets]), np.median(data, axis=0)
    )
    return spatial.ConvexHull(corners.intersections).volume


def within_it(exact: float, rough: float) -> str:
    assert exact <= rough
    return f"baseline {rough / exact - 1:.2%} too large"


def searched(data: Array) -> Array:
    model = dk.Depth(data, n_jobs=1)
    start = np.median(data, axis=0) + 0.1 * np.eye(data.shape[1] + 1, data.shape[1])
    return np.asarray(
        optimize.minimize(
            lambda x: -model(x), start[0], method="Nelder-Mead", options={"initial_simplex": start}
        ).x
    )


def at_least_as_deep(data: Array, ours: Array, theirs: Array) -> str:
    counts = np.round(dk.depth([ours, theirs], data) * len(data))
    assert counts[0] >= counts[1]
    return "counts {:.0f} and {:.0f}".format(*counts)


def rows() -> Iterator[Row]:
    points, data, _ = normal(100, 100_000, 2)
    ours = lambda: dk.Depth(data, first_gap).statistic(points)  # noqa: E731
    yield Row(
        "A plain function, 100,000 calls",
        ours,
        "a bare loop",
        lambda: [first_gap(p, data) for p in points[:, None]],
    )

    _, data, _ = normal(500, None, 2)
    grids: dict[str, dict[str, Any]] = {
        "neighbors": {"gamma": np.arange(1, 21) / 40},
        "triplet": {"weights": [(k, 10 - k, 0) for k in range(11)]},
        "likelihood": {"bandwidth": np.geomspace(0.1, 2, 20)},
    }
    for name, grid in grids.items():
        tuned = partial(dk.tune, data, name, n_jobs=1)
        # A second option, even with one value, takes the generic path.
        ours, theirs = (
            partial(tuned, grid=grid | more) for more in ({}, {"metric": ["euclidean"]})
        )
        yield Row(f"`tune` {name}, d=2, m=500", ours, "no shared work", theirs, check=same_choice)

    for size, dimension in ((10_000, 2), (300, 3)):
        _, data, _ = normal(size, None, dimension)
        label, volume = (
            f"d={dimension}, m={size:,}",
            lambda data=data: dk.region(data, 0.2, n_jobs=1).volume,
        )
        yield Row(
            f"Exact `region` {label}",
            volume,
            "2,000 directions",
            partial(by_directions, data, size // 5),
            check=within_it,
        )
        check = partial(at_least_as_deep, data)
        yield Row(
            f"Exact `median` {label}",
            partial(dk.median, data, n_jobs=1),
            "Nelder–Mead",
            partial(searched, data),
            check=check,
        )
    yield from estimators()
    yield from plots()


def same_choice(ours: Any, theirs: Any) -> str:
    return close(ours.score, theirs.score)


def estimators() -> Iterator[Row]:
    for size in (200, 10_000):
        new, X, _ = normal(size, size, 10)
        y = np.arange(size) % 2
        X, new = X + y[:, None] / 2, new + y[:, None] / 2
        svm = partial(predicted, SVC(), X, y, new)
        for kind in (DDClassifier, MaxDepthClassifier, DepthTransformer):
            ours = partial(predicted, kind(n_jobs=1), X, y, new)
            yield Row(
                f"`{kind.__name__}()` d=10, m=q={size:,}", ours, "`SVC()`", svm, check=mostly_alike
            )
        ours = partial(predicted, DepthOutlierDetector(contamination=0.1, n_jobs=1), X, y, new)
        theirs = partial(predicted, LocalOutlierFactor(novelty=True, contamination=0.1), X, y, new)
        yield Row(
            f"`DepthOutlierDetector()` d=10, m=q={size:,}", ours, "LOF", theirs, check=mostly_alike
        )
    for size, must, aim in ((80_000, None, None), (10**6, 1, 2)):
        X = normal(size, None, 20)[1]
        ours, theirs = (
            partial(scored, d, X) for d in (DepthOutlierDetector(n_jobs=1), IsolationForest())
        )
        work = f"`DepthOutlierDetector()` d=20, m={size:,}, self"
        yield Row(work, ours, "isolation forest", theirs, must, aim, correlated)


def scored(detector: Any, X: Array) -> Any:
    return detector.fit(X).score_samples(X)


def correlated(ours: Array, theirs: Array) -> str:
    return f"correlation {np.corrcoef(ours, theirs)[0, 1]:.2f}"


def predicted(estimator: Any, X: Array, y: Array, new: Array) -> Any:
    estimator.fit(X, y)
    return (
        estimator.predict(new)
        if hasattr(estimator, "predict")
        else estimator.transform(new).argmax(axis=1)
    )


def mostly_alike(ours: Array, theirs: Array) -> str:
    assert (ours == theirs).mean() > 0.8
    return f"{(ours == theirs).mean():.0%} alike"


def plots() -> Iterator[Row]:
    _, data, _ = normal(1000, None, 2)

    def drawn(plot: Any, projection: str | None = None) -> Any:
        figure = matplotlib.figure.Figure()
        ax = figure.add_subplot(projection=projection)
        plot(ax=ax)
        figure.draw_without_rendering()
        return ax

    bare = partial(drawn, lambda ax: ax.scatter(*data.T))
    for name in ("contours", "surface", "scatter", "bagplot", "scale_curve", "curves", "dd_plot"):
        arguments = (data, np.arange(1000) % 2) if name == "dd_plot" else (data,)
        ours = partial(
            drawn, partial(getattr(dk.plot, name), *arguments), "3d" if name == "surface" else None
        )
        yield Row(f"`plot.{name}` m=1,000", ours, "a bare scatter", bare, check=has_content)


def has_content(ours: Any, theirs: Any) -> str:
    assert ours.has_data()
    return "drawn"
