"""The other statistics beside plain vectorised NumPy and SciPy, or scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import optimize, special, stats
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import depthkit as dk
from depthkit import Array

from .harness import Row, close, normal

AXES = np.random.default_rng(0).standard_normal((1000, 10))
AXES /= np.linalg.norm(AXES, axis=1, keepdims=True)


def totals(name: str, points: Array, data: Array, **options: Any) -> Callable[[], Array]:
    """T through the whole public path, preparation included."""
    return lambda: -dk.depth(points, data, name, eta="negative", n_jobs=1, **options)


def by_blocks(
    reduce: Callable[[Array], Array], points: Array, data: Array, metric: str = "euclidean"
) -> Array:
    return np.concatenate(
        [reduce(cdist(part, data, metric)) for part in np.array_split(points, len(points) // 50)]
    )


def rows() -> Iterator[Row]:
    yield from interpoint()
    yield from embeddings()
    yield from along_directions()
    yield from others()


def embeddings() -> Iterator[Row]:
    points, data, label = normal(5000, 1000, 384)
    for metric in ("euclidean", "cosine"):
        ours = partial(dk.depth, points, data, "neighbors", metric=metric, n_jobs=1)

        def theirs(metric: str = metric) -> Array:
            search = NearestNeighbors(n_neighbors=250, metric=metric).fit(data)
            return search.kneighbors(points)[0][:, -1]

        yield Row(
            f"`neighbors`, {metric}, {label}", ours, "scikit-learn", theirs, 1, 2, proportional
        )


def interpoint() -> Iterator[Row]:
    points, data, label = normal(10_000, 2000, 10)
    ours = partial(dk.depth, points, data, "neighbors", gamma=0.05, n_jobs=1)
    radii = partial(
        by_blocks, lambda d: np.sqrt(np.partition(d, 499)[:, 499]), points, data, "sqeuclidean"
    )
    yield Row(
        f"`neighbors` {label}",
        ours,
        "scikit-learn",
        lambda: NearestNeighbors(n_neighbors=500).fit(data).kneighbors(points)[0][:, -1],
        4,
        10,
        proportional,
    )
    yield Row(f"`neighbors` {label}", ours, "`cdist`, `partition`", radii, 4, 10, proportional)
    ours = partial(dk.depth, points, data, "likelihood", bandwidth=1, n_jobs=1)
    kde = partial(
        by_blocks, lambda d: np.exp(d / -2).mean(1) / (2 * np.pi) ** 5, points, data, "sqeuclidean"
    )
    yield Row(f"`likelihood` {label}", ours, "`cdist`, `exp`", kde, 2, 4)

    def energy() -> Array:
        means = by_blocks(lambda d: d.mean(axis=1), data, data)
        return np.asarray(means - means.mean() / 2)

    def characteristic() -> Array:
        means = by_blocks(lambda d: np.exp(d / -2).mean(axis=1), data, data, "sqeuclidean")
        return np.asarray(1 - 2 * means + means.mean())

    label = "d=10, m=10,000, self"
    yield Row(f"`energy` {label}", totals("energy", data, data), "`cdist`, mean", energy, 2, 5)
    yield Row(
        f"`baringhaus_franz` {label}",
        totals("baringhaus_franz", data, data),
        "`cdist`, mean",
        energy,
    )
    ours = totals("characteristic_function", data, data, bandwidth=1)
    yield Row(f"`characteristic_function` {label}", ours, "`cdist`, `exp`", characteristic)


def proportional(depths: Array, radii: Array) -> str:
    ratios = (1 / depths - 1) / radii
    return close(ratios, np.full_like(ratios, ratios[0]))


def mid_ranks(heights: Array, at: Array) -> Array:
    pairs = zip(np.sort(heights), at, strict=True)
    return (
        np.array([np.searchsorted(row, t) + np.searchsorted(row, t, "right") for row, t in pairs])
        / 2
    )


def fgld(heights: Array, at: Array) -> Array:
    m, psi = heights.shape[1], special.digamma
    i = np.arange(1, m + 1)
    design = np.column_stack([i / (m + 1), psi(i) - psi(m + 1), psi(m + 1) - psi(m - i + 1)])
    centred = design - design.mean(axis=0)
    slopes = np.array([optimize.nnls(centred, row - row.mean())[0] for row in np.sort(heights)])
    (a, b, c), at = (
        slopes.T[..., None],
        at - (heights.mean(axis=1) - slopes @ design.mean(axis=0))[:, None],
    )
    logit, step = np.zeros_like(at), 16.0
    for _ in range(36):
        u = 1 / (1 + np.exp(-logit))
        logit += np.where(a * u + (b - c) * np.log(u) + c * logit < at, step, -step)
        step /= 2
    return np.asarray(special.expit(logit))


def kde(heights: Array, at: Array) -> Array:
    h = (
        0.9
        * np.minimum(heights.std(1, ddof=1), stats.iqr(heights, 1) / 1.34)
        * heights.shape[1] ** -0.2
    )
    return np.array(
        [
            special.ndtr((t[:, None] - row) / w).mean(1)
            for row, t, w in zip(heights, at, h, strict=True)
        ]
    )


FITS: dict[str, Callable[[Array, Array], Array]] = {
    "normal": lambda h, at: special.ndtr(
        (at - h.mean(1, keepdims=True)) / h.std(1, ddof=1, keepdims=True)
    ),
    "fgld": fgld,
    "kde": kde,
    "empirical": lambda heights, at: mid_ranks(heights, at) / heights.shape[1],
}


def along_directions() -> Iterator[Row]:
    points, data, label = normal(2000, 2000, 10)

    def directional(cdf: str, axes: Array) -> Array:
        values, vectors = np.linalg.eigh(np.corrcoef(data.T))
        axes = axes @ (vectors / np.sqrt(values) @ vectors.T) / data.std(axis=0)
        return np.asarray(np.abs(2 * FITS[cdf](axes @ data.T, axes @ points.T) - 1).mean(axis=0))

    for cdf in FITS:
        axes, note = (AXES[:30], ", 30 directions") if cdf == "kde" else (AXES, "")
        ours, check = (
            totals("directional", points, data, cdf=cdf, directions=axes),
            partial(close, atol=1e-6),
        )
        yield Row(
            f"`directional`, {cdf}, {label}{note}",
            ours,
            "NumPy",
            partial(directional, cdf, axes),
            2,
            10,
            check,
        )

    def ranks() -> Array:
        return (mid_ranks(AXES @ data.T, AXES @ points.T) + 0.5) / 2001

    ours = totals("cramer_von_mises", points, data, directions=AXES)
    yield Row(
        f"`cramer_von_mises` {label}",
        ours,
        "NumPy",
        lambda: (1 / 3 - (u := ranks()) * (1 - u)).mean(0),
    )
    ours = totals("cabana", points, data, directions=AXES)
    yield Row(
        f"`cabana` {label}", ours, "NumPy", lambda: -np.log(0.5 - np.abs(ranks() - 0.5).max(0))
    )


def others() -> Iterator[Row]:
    _, data, label = normal(200_000, None, 3)

    def cells() -> Array:
        _, cell, counts = np.unique(
            np.floor(data / 0.5), axis=0, return_inverse=True, return_counts=True
        )
        return np.asarray(len(data) / counts[cell] - 1)

    yield Row(
        f"`cressie_read` {label}",
        totals("cressie_read", data, data, width=0.5),
        "`np.unique`",
        cells,
    )
    ours = totals("function_class", data, data, functions=np.tanh)
    yield Row(
        f"`function_class` {label}",
        ours,
        "NumPy",
        lambda: np.abs((f := np.tanh(data)) - f.mean(0)).max(1),
    )

    points, few, label = normal(80, 200, 2)

    def triangles() -> Array:
        corners = np.concatenate([few, np.ones((80, 1))], axis=1)[list(combinations(range(80), 3))]
        inverses = np.linalg.inv(corners[np.abs(np.linalg.det(corners)) < 1])
        return 1 - np.array(
            [(np.r_[x, 1] @ inverses >= 0).all(axis=1).sum() for x in points]
        ) / len(corners)

    yield Row(
        f"`local_simplicial` {label}",
        totals("local_simplicial", points, few, tau=0.5),
        "NumPy",
        triangles,
    )

    points, some, _ = normal(1000, 200, 5)
    patterns = points.reshape(10, 20, 5)

    def trees() -> Array:
        edges = (
            minimum_spanning_tree(cdist(*[np.vstack([some, p])] * 2)).nonzero() for p in patterns
        )
        return 1 - np.array([((a < 1000) != (b < 1000)).sum() for a, b in edges]) * 1020 / 40_000

    yield Row(
        "`spanning_tree` d=5, m=1,000, 10 patterns of 20",
        lambda: dk.Depth(some, "spanning_tree", n_jobs=1).pattern_statistic(patterns),
        "SciPy",
        trees,
    )

    def matching() -> float:
        starts, ends = np.triu_indices(100, 1)
        lengths = cdist(*[np.vstack([some[:80], patterns[0]])] * 2)[starts, ends]
        degrees = optimize.LinearConstraint(np.eye(100)[:, starts] + np.eye(100)[:, ends], 1, 1)
        chosen = (
            optimize.milp(lengths, integrality=1, constraints=degrees, options={"mip_rel_gap": 0}).x
            > 0.5
        )
        return float(1 - ((starts < 80) != (ends < 80))[chosen].sum() * 99 / 1600)

    yield Row(
        "`cross_match` d=5, m=80, n=20",
        lambda: dk.Depth(some[:80], "cross_match").pattern_statistic(patterns[0]),
        "SciPy's `milp`",
        matching,
    )
