"""How a depth behaves in use: its robustness, ties, size, power, relatives and time."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._core.depth import Depth
from ..._core.registry import statistics
from ..._runtime.types import Array
from ...directions import unit_vectors
from ...rounding import lowered
from .subject import Subject

_WILD_FRACTIONS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45)
_WILD_DISTANCE = 1e4
_LEVEL = 0.05
# With so many rows a p-value can be exactly 5%.
_ROWS_FOR_PVALUES = 59


class Estimate(NamedTuple):
    """A mean over independent samples, and its standard error."""

    value: float
    error: float

    @classmethod
    def of(cls, values: Any) -> Estimate:
        """Summarise one value from each sample."""
        return cls(float(np.mean(values)), float(np.std(values, ddof=1) / np.sqrt(len(values))))


def breakdown(subject: Subject) -> Estimate:
    """The least fraction of the rows that breaks the depth, if they form a cluster far away."""
    rng = subject.rng("breakdown")
    return Estimate.of([_first_break(subject, rng) for _ in range(5)])


def _first_break(subject: Subject, rng: np.random.Generator) -> float:
    clean, away = subject.normal(rng), _WILD_DISTANCE * unit_vectors(subject.normal(rng, 1))
    # A rank would tie a point that is deeper than every row with the deepest of them.
    plain = {"eta": None, "eta_options": None}
    before = subject.depths(clean, clean, **plain)
    for fraction in _WILD_FRACTIONS:
        wild = round(fraction * len(clean))
        rows = np.vstack([clean[:wild] + away, clean[wild:]])
        between = away * [[0.002], [0.01], [0.1], [0.5], [0.9], [0.99]]
        points = np.vstack([rows, between, rows.mean(axis=0)])
        depths = subject.depths(rows, points, **plain)
        inliers, others = depths[wild : len(rows)], np.delete(depths, np.s_[wild : len(rows)])
        moved = lowered(others.max(), 1e-9) > inliers.max()
        masked = np.median(depths[:wild]) >= np.median(inliers) > inliers.min()
        if moved or masked or _rank_correlation(inliers, before[wild:]) < 0.3:
            return fraction
    return 0.5


def ties(subject: Subject) -> Estimate:
    """The fraction of the rows of a continuous sample whose depth is also another row's."""
    rng, found = subject.rng("ties"), []
    for rows in subject.normal(rng, 5, subject.size):
        ordered = np.sort(subject.depths(rows, rows))
        equal = np.pad(ordered[:-1] >= lowered(ordered[1:]), 1)
        found.append(np.mean(equal[1:] | equal[:-1]))
    return Estimate.of(found)


def _alternatives(subject: Subject, size: int) -> dict[str, Callable[..., Array]]:
    """What becomes of standard normal patterns. A lone point must differ more to be seen."""
    shift, spread, freedom = (2.5, 2, 1) if size == 1 else (0.7, 1.5, 2)

    def heavy(rng: np.random.Generator, x: Array) -> Any:
        return x / np.sqrt(rng.chisquare(freedom, (*x.shape[:2], 1)) / freedom)

    return {
        "none": lambda rng, x: x,
        "shift": lambda rng, x: x + shift * unit_vectors(subject.normal(rng, len(x), 1)),
        "spread": lambda rng, x: x * spread,
        "heavy tails": heavy,
    }


def rejections(subject: Subject, size: int) -> dict[str, Estimate]:
    """How often the p-value is at most 5%, for each alternative and for "none"."""
    rng, changes = subject.rng(f"power {size}"), _alternatives(subject, size)
    # A test's own p-value is the one to check. Otherwise use eta="pvalue".
    ours = {"eta": "pvalue", "eta_options": None if size == 1 else {"resamples": 19}}
    calibration: dict[str, Any] = {} if subject.gives_pvalue else ours
    samples, each = (40, 40) if size == 1 else (60, 8) if subject.gives_pvalue else (100, 1)
    count = max(_ROWS_FOR_PVALUES if size == 1 else 2 * size, 10 * subject.dimension - 1)
    pvalues = []
    for rows in subject.normal(rng, samples, count):
        patterns = np.vstack([f(rng, subject.normal(rng, each, size)) for f in changes.values()])
        pvalues.append(subject.depths(rows, patterns, **calibration, rng=rng))
    rates = (np.reshape(pvalues, (samples, -1, each)) <= _LEVEL + 1e-12).mean(axis=2)
    return dict(zip(changes, map(Estimate.of, rates.T), strict=True))


def resemblance(subject: Subject) -> dict[str, Estimate]:
    """Its rank correlation with each built-in depth that is quick, from the greatest down."""
    rng = subject.rng("resemblance")
    samples = [draw(rng) for draw in (subject.normal, subject.skewed, subject.two_modes) * 2]
    own, found = [subject.depths(rows, rows) for rows in samples], {}
    for name in _quick_built_ins(samples[0]):
        models = (Depth(rows, name, n_jobs=1) for rows in samples)
        theirs = (model.scorer.depths(model.reference.rows, own=True) for model in models)
        found[name] = Estimate.of([*map(_rank_correlation, own, theirs, strict=True)])
    return dict(sorted(found.items(), key=lambda item: -item[1].value))


def _quick_built_ins(rows: Array) -> Iterator[str]:
    # The hulls of `peeling` take long to prepare in many dimensions.
    for name in (n for n in statistics().built_in if n != "peeling" or rows.shape[1] <= 5):
        try:
            statistic = Depth(rows, name).scorer.statistic
        except TypeError, ValueError:  # It needs an option, or fewer columns.
            continue
        cost = statistic.cost(1)
        if statistic.sizes[0] == 1 and not (cost and cost.seconds * len(rows) > 0.05):
            yield name


def _rank_correlation(first: Array, second: Array) -> float:
    from scipy.stats import rankdata

    a, b = (rankdata(values) - (len(values) + 1) / 2 for values in (first, second))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))


def seconds(subject: Subject) -> dict[int, float]:
    """The time to prepare it and score 20 points or patterns, for ever more rows."""
    rng, found = subject.rng("time"), {}
    patterns = subject.normal(rng, 20, 1 if subject.takes_points else subject.pattern_size)
    for size in (subject.size // 2 * 2**step for step in range(12)):
        rows, times = subject.normal(rng, size), [0.0]
        while len(times) < 4 and sum(times) < 0.05:
            started = time.perf_counter()
            subject.depths(rows, patterns)
            times.append(time.perf_counter() - started)
        found[size] = min(times[1:])
        if found[size] > 0.05 and len(found) > 2:
            break
    return found
