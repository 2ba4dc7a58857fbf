"""The default detector on curves: its false alarms, and the outliers that it finds.

The argument is an .npz file with `curves`, (models, draws, curves, times), and `outlier`.
"""

import sys
from collections.abc import Callable

import numpy as np

import depthkit as dk
from depthkit import Array

Rng = np.random.Generator
TIMES = np.linspace(0, 1, 50)


def smooth(rng: Rng, count: int = 100, reach: float = 0.2) -> Array:
    """Gaussian curves of variance 1."""
    kernel = np.exp(-np.square(np.subtract.outer(TIMES, TIMES) / reach))
    return rng.standard_normal((count, 50)) @ (kernel / np.linalg.norm(kernel, axis=0))


def noisy(rng: Rng, count: int = 100) -> Array:
    return smooth(rng, count) + 0.1 * rng.standard_normal((count, 50))


def ended(rng: Rng) -> Array:
    return np.where(rng.uniform(0.2, 1.5, (100, 1)) < TIMES, np.nan, noisy(rng))


CLEAN: dict[str, Callable[[Rng], Array]] = {
    "smooth": smooth,
    "white noise": lambda r: r.standard_normal((100, 50)),
    "random walks from 0": lambda r: r.standard_normal((100, 50)).cumsum(axis=1) * (TIMES > 0),
    "lognormal": lambda r: np.exp(noisy(r) / 2),
    "peaks at random times": lambda r: (
        np.exp(-np.square((TIMES - r.normal(0.5, 0.04, (100, 1))) / 0.1))
        + r.normal(0, 0.02, (100, 50))
    ),
    "growth": lambda r: (
        r.lognormal(0, 0.2, (100, 1)) * (1 - np.exp(-TIMES * r.lognormal(1, 0.3, (100, 1))))
    ),
    "counts": lambda r: r.poisson(3 + 2 * np.sin(6 * TIMES), (100, 50)),
    "low counts": lambda r: r.poisson(1, (100, 50)),
    "two groups": lambda r: noisy(r) + 4 * (np.arange(100) % 2)[:, None] * TIMES,
    "ending early": ended,
    "a third missing": lambda r: np.where(r.random((100, 50)) < 1 / 3, np.nan, noisy(r)),
    "three channels": lambda r: np.stack([noisy(r) for _ in range(3)], axis=-1).cumsum(axis=-1),
    "only 20": lambda r: noisy(r, 20),
}


def flags(values: Array) -> Array:
    return dk.learn.DepthOutlierDetector().fit_predict(dk.Curves(values)) < 0


if __name__ == "__main__":
    for name, make in CLEAN.items():
        samples = (make(np.random.default_rng(seed)) for seed in range(20))
        print(f"| {name} | {np.mean([*map(flags, samples)]):.1%} |")
    for file in sys.argv[1:]:
        curves, outlier = (np.load(file)[key] for key in ("curves", "outlier"))
        found = np.array([[*map(flags, model)] for model in curves])
        print(
            "By model:", [round(float(f[o].mean()), 2) for f, o in zip(found, outlier, strict=True)]
        )
        print(f"Found {found[outlier].mean():.1%}, with {found[~outlier].mean():.2%} false alarms")
