"""Every statistic through every interface, on awkward data, at larger sizes and on threads."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import depthkit as dk
from depthkit import Array

from .harness import best_time, close, normal, seconds

# The statistic, its options, and the usual d and m.
CASES: list[tuple[str, dict[str, Any], int, int]] = [
    ("halfspace", {}, 1, 50_000),
    ("halfspace", {}, 2, 3000),
    ("halfspace", {}, 3, 300),
    ("halfspace", {"exact": False}, 6, 300),
    ("simplicial", {}, 2, 2000),
    ("simplicial", {}, 3, 200),
    ("local_simplicial", {}, 2, 60),
    *((name, {}, 5, 3000) for name in ("neighbors", "energy", "likelihood", "baringhaus_franz")),
    *((name, {}, 5, 3000) for name in ("characteristic_function", "spatial", "l2")),
    *(
        (name, {}, 5, 1000)
        for name in ("random_projection", "cramer_von_mises", "cabana", "zonoid")
    ),
    *((name, {}, 5, 300) for name in ("directional", "projection")),
    *((name, {}, 5, 500) for name in ("triplet", "lens", "spherical")),
    *((name, {}, 5, 50_000) for name in ("mahalanobis", "cressie_read")),
    ("function_class", {"functions": np.tanh}, 5, 50_000),
    ("oja", {}, 2, 700),
    ("peeling", {}, 2, 300),
]
SHAPES: dict[str, Callable[[Array], Array]] = {
    "Cauchy": lambda z: z / z[::-1, :1],
    "Tight clusters": lambda z: z / 1000 + np.sign(z[::-1]) * (np.arange(z.shape[1]) < 2),
    "Lattice": lambda z: np.round(2 * z) / 10,
    "Sorted": lambda z: z[z[:, 0].argsort()],
    "Thin": lambda z: z / 100 + z[:, :1],
}


def _table(columns: list[str], cells: Callable[..., list[str]], words: list[str]) -> Iterator[str]:
    yield f"| Statistic | {' | '.join(columns)} |\n| --- |" + " --: |" * len(columns)
    for name, options, dimension, size in CASES:
        label = f"`{name}`{', searched' * ('exact' in options)} d={dimension}, m={size:,}"
        if any(word in label for word in words or [""]):
            data = np.random.default_rng(size).standard_normal((size, dimension))
            with threadpool_limits(1):
                found = cells(partial(dk.Depth, statistic=name, **({"n_jobs": 1} | options)), data)
            yield f"| {label} | {' | '.join(found)} |"


def _quick(work: Callable[[], Any]) -> tuple[Any, float]:
    return best_time(work, budget=0.1)


def interfaces(words: list[str]) -> Iterator[str]:
    """Each interface, as a multiple of the depth of the sample within itself."""

    def cells(prepare: Any, data: Array) -> list[str]:
        (depths, base), model = _quick(lambda: prepare(data)(data)), prepare(data)
        again, prepared = _quick(lambda: model(data))
        one, single = _quick(lambda: model(data[0]))
        left, leaving = _quick(lambda: prepare(data).leave_one_out())
        ranks, ranking = _quick(lambda: prepare(data, eta="rank")(data))
        _, testing = _quick(lambda: prepare(data, eta="pvalue")(data))
        close(again, depths)
        close(one, depths[0])
        assert ranks[depths.argmax()] == ranks.max()
        if model.exact and "scaled" not in model.scorer.statistic.default_eta(1):
            close(left[0], prepare(data[1:], **model.settled)(data[0]))
        sets = ["", ""]
        if model.scorer.statistic.sizes[1] > 1:
            patterns = data[:200].reshape(10, 20, -1) + 0.01
            sets[0] = seconds(_quick(lambda: model.pattern(patterns))[1] / 10)
            sets[1] = seconds(
                _quick(lambda: prepare(data[:200], eta="pvalue").pattern(patterns[0]))[1]
            )
        ratios = (f"{time / base:.1f}×" for time in (prepared, leaving, ranking, testing))
        return [seconds(base), *ratios, seconds(single), *sets]

    columns = ["Self", "Prepared", "`leave_one_out`", "`rank`", "`pvalue`", "One point"]
    return _table([*columns, "Pattern of 20", "Its p-value, m=200"], cells, words)


def shapes(words: list[str]) -> Iterator[str]:
    """The time on awkward data, as a multiple of that on normal data."""

    def cells(prepare: Any, data: Array) -> list[str]:
        pairs = [
            (data, data),
            *((shape(data),) * 2 for shape in SHAPES.values()),
            (data + 1e6, data),
        ]
        times = [_quick(lambda p=points, r=rows: prepare(r)(p))[1] for points, rows in pairs]
        return [f"{time / times[0]:.1f}×" for time in times[1:]]

    return _table([*SHAPES, "Far queries"], cells, words)


def scaling(words: list[str]) -> Iterator[str]:
    """Ten times the rows, ten times the queries, and two threads."""

    def cells(prepare: Any, data: Array) -> list[str]:
        rng, (size, dimension) = np.random.default_rng(1), data.shape
        more, few = rng.standard_normal((10 * size, dimension)), data[: max(size // 10, 10)] / 2
        base, rows, queries = (
            _quick(lambda r=r, p=p: prepare(r)(p))[1]
            for r, p in ((data, few), (more, few), (data, more[: 10 * len(few)] / 2))
        )
        tracemalloc.start()
        prepare(more)(few)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        many = _queries_for(prepare(data), data, 0.5)
        gain = _gain(lambda jobs: prepare(data, n_jobs=jobs)(many))
        return [f"{rows / base:.1f}×", f"{peak:.0f}", f"{queries / base:.1f}×", gain]

    return _table(["10 m", "Its peak MB", "10 q", "Gain from two threads"], cells, words)


def _queries_for(model: dk.Depth, data: Array, time: float) -> Array:
    """About so many seconds of queries."""
    some = np.random.default_rng(1).standard_normal((10 * len(data), data.shape[1])) / 2
    count = time * len(some) / _quick(lambda: model(some))[1]
    return np.random.default_rng(2).standard_normal((int(min(count, 10**7)), data.shape[1])) / 2


def _gain(work: Callable[[int], Any]) -> str:
    """One thread and two take turns, so that the machine's other load falls on both alike."""
    times, results = np.empty((6, 2)), {}
    for turn, extra in np.ndindex(times.shape):
        with threadpool_limits(1 + extra):
            started = perf_counter()
            results[extra] = work(1 + extra)
            times[turn, extra] = perf_counter() - started
    close(*results.values())
    return f"{times[:, 0].min() / times[:, 1].min():.1f}×"


def few(words: list[str]) -> Iterator[str]:
    """Two threads on few queries against a large reference, with preparation included."""
    yield "| Work | One thread | Gain from two threads |\n| --- | --: | --: |"
    jobs = [
        ("halfspace", 2, 1_000_000, 100),
        ("halfspace", 3, 20_000, 4),
        ("simplicial", 2, 1_000_000, 30),
        ("simplicial", 3, 10_000, 4),
        ("triplet", 5, 10_000, 10),
        ("lens", 5, 10_000, 10),
        ("neighbors", 10, 1_000_000, 100),
        ("likelihood", 10, 1_000_000, 100),
        ("spatial", 10, 1_000_000, 100),
        ("zonoid", 5, 100_000, 20),
        ("random_projection", 10, 100_000, 10),
        ("projection", 10, 100_000, 10),
        ("directional", 10, 100_000, 10),
    ]
    for name, dimension, size, count in jobs:
        if any(word in name for word in words or [""]):
            points, data, label = normal(size, count, dimension)
            work = partial(_depth, points / 2, data, name)
            with threadpool_limits(1):
                time = _quick(partial(work, 1))[1]
            yield f"| `{name}` {label} | {seconds(time)} | {_gain(work)} |"


def _depth(points: Array, data: Array, name: str, jobs: int) -> Array:
    return dk.depth(points, data, name, n_jobs=jobs)


def large(words: list[str]) -> Iterator[str]:
    """Large jobs on every core."""
    yield "| Work | Seconds |\n| --- | --: |"
    jobs = [
        ("halfspace", 2, 100_000),
        ("halfspace", 2, 1_000_000),
        ("halfspace", 3, 2000),
        ("simplicial", 3, 1000),
        ("triplet", 5, 5000),
    ]
    for name, dimension, size in jobs:
        data = np.random.default_rng(0).standard_normal((size, dimension))
        time = best_time(partial(dk.depth, data, statistic=name))[1]
        yield f"| `{name}` d={dimension}, m={size:,}, self | {time:.3g} |"
    X, labels = normal(20_000, None, 10)[1], np.arange(20_000)
    classes = X[:2500, :8] + 2 * X[-50:, :8][labels[:2500] % 50], labels[:2500] % 50
    wide, chart = normal(100, None, 5000)[1], dk.plot.control_chart
    tasks: dict[str, Callable[[], Any]] = {
        "`k_sample_test`, 10,000 + 10,000 × 10": lambda: dk.k_sample_test(X, by=labels % 2),
        "`rank_test`, 50 + 50 × 5,000": lambda: dk.rank_test(wide[:50], wide[50:]),
        "`rank_test`, 50 + 5,000 × 2": lambda: dk.rank_test(X[:50, :2], X[-5000:, :2]),
        "`DDClassifier()`, 50 classes of 50 × 8": lambda: dk.learn.DDClassifier().fit(*classes),
        "`region` by coverage, 100,000 × 2": lambda: (
            dk.region(X.reshape(-1, 2), coverage=0.95).empty
        ),
        "`control_chart`, 10,000 rows": lambda: chart(X[:10_000, :5], X[-5000:, :5]),
        "`control_chart`, 100 subgroups": lambda: chart(X[:500, :5], X[-5000:, :5], size=5),
    }
    for work, task in tasks.items():
        yield f"| {work} | {best_time(task)[1]:.2g} |"
