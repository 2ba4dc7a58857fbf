"""The size of the test of groups under each design, the family-wise rates, and paired power."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import depthkit as dk


def blocked(rng: np.random.Generator, discrete: bool) -> dict[str, Any]:
    """Strata of unequal sizes, in which the share of a group rises with the stratum's level."""
    strata = np.repeat(np.arange(8), [2, 3, 4, 6, 8, 10, 15, 20])
    levels = rng.normal(0, 1, 8)[strata]
    X = rng.poisson(np.exp(levels), (2, 68)).T if discrete else rng.normal(levels, 1, (2, 68)).T
    return {"data": X, "by": rng.random(68) < stats.norm.cdf(levels / 2), "strata": strata}


def paired(rng: np.random.Generator, discrete: bool) -> dict[str, Any]:
    X = rng.normal(0, 2, (15, 3)) + rng.standard_normal((2, 15, 3))
    return {"samples": X.round().clip(-1, 1) if discrete else X, "paired": True}


def clustered(rng: np.random.Generator, sizes: Any, first: int, discrete: bool) -> dict[str, Any]:
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(0, 0.5, (len(sizes), 2))[clusters] + rng.standard_normal((len(clusters), 2))
    return {"data": X > 0.7 if discrete else X, "by": clusters < first, "cluster": clusters}


def confounded(rng: np.random.Generator, size: int, discrete: bool) -> dict[str, Any]:
    """The covariate bends the mean, widens the spread and makes one group likelier."""
    x = rng.uniform(-2, 2, size)
    Y = np.column_stack([x**2, 2 * x]) + np.exp(x / 4)[:, None] * rng.standard_normal((size, 2))
    by = rng.random(size) < stats.norm.cdf(x / 2 - 0.3)
    return {"data": Y.round() if discrete else Y, "by": by, "given": x}


NULLS: dict[str, Callable[[np.random.Generator, bool], dict[str, Any]]] = {
    "15 pairs": paired,
    "8 unbalanced strata": blocked,
    "5 and 11 clusters of 1 to 9 rows": lambda r, d: clustered(r, r.integers(1, 10, 16), 5, d),
    "6 clusters of 2 rows, 14 of 20": lambda r, d: clustered(r, [2] * 6 + [20] * 14, 6, d),
    "A confounder, 60 rows": lambda r, d: confounded(r, 60, d),
    "A confounder, 200 rows": lambda r, d: confounded(r, 200, d),
}


def tested(case: dict[str, Any], **options: Any) -> dk.TestResult:
    samples = case.pop("samples") if "samples" in case else [case.pop("data")]
    return dk.k_sample_test(*samples, **case, resamples=199, n_jobs=1, **options)


def false_column(rng: np.random.Generator) -> bool:
    """Two of ten correlated columns differ."""
    X = rng.standard_normal((60, 10)) + rng.standard_normal((60, 1))
    X[:20, :2] += 3
    result = tested({"data": X, "by": np.arange(60) < 20})
    return bool((result.columns["pvalue"][2:] <= 0.05).any())


def false_pair(rng: np.random.Generator) -> bool:
    """One of four groups differs, by location and by spread."""
    X = rng.standard_normal((4, 15, 2))
    X[3] = 3 * X[3] + 4
    pairs = tested({"samples": X}, pairs=True).pairs
    return bool((pairs.query("second != 'sample 4'")["pvalue"] <= 0.05).any())


def paired_power(rng: np.random.Generator, size: int, shift: Any, spread: float) -> list[bool]:
    """That of the default, and of Hotelling's test of the differences."""
    before, after = 2 * rng.standard_normal((size, 3)) + rng.standard_normal((2, size, 3))
    differences = (after := spread * after + shift) - before
    mean = differences.mean(axis=0)
    squared = size * mean @ np.linalg.solve(np.cov(differences.T), mean)
    hotelling = stats.f.sf(squared * (size - 3) / 3 / (size - 1), 3, size - 3)
    return [tested({"samples": (before, after), "paired": True}).pvalue <= 0.05, hotelling <= 0.05]


if __name__ == "__main__":
    rng, draws = np.random.default_rng(0), range(int(sys.argv[1]) if sys.argv[1:] else 1000)
    for name, make in NULLS.items():
        rates = [
            np.mean(
                [
                    tested(make(rng, discrete), statistic=statistic, rng=k).pvalue <= 0.05
                    for k in draws
                ]
            )
            for statistic, discrete in (("auto", False), ("auto", True), ("energy", False))
        ]
        print(f"| {name} |", " | ".join(f"{rate:.1%}" for rate in rates), "|", flush=True)
    for error in (false_column, false_pair):
        print(f"{error.__name__}: {np.mean([error(rng) for _ in draws]):.1%}", flush=True)
    for case in ((15, 0.7, 1), (40, [0.7, 0, 0], 1), (100, 0.25, 1), (30, 0, 1.3)):
        powers = pd.DataFrame([paired_power(rng, *case) for _ in draws]).mean()
        print("Pairs, shift and spread {}: {:.2f}, and Hotelling {:.2f}".format(case, *powers))
