"""The outlier detector: its false alarms on clean data, and its ranking beside its peers.

The argument is a folder of labelled tables: .npz files with `X`, and `y` that is 1 for an outlier.
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale

from depthkit import Array
from depthkit.learn import DepthOutlierDetector

from .size_and_power import normal as correlated
from .size_and_power import student

#: Past so many rows, exact neighbours take too long, and LOF is fitted to a subsample.
MOST_ROWS_FOR_LOF = 50_000

CLEAN: dict[str, Callable[[np.random.Generator], Array]] = {
    "normal, 500 × 2": lambda r: correlated(r, 500, 2),
    "normal, 1,000 × 20": lambda r: correlated(r, 1000, 20, 0.5),
    "normal, 100 × 25": lambda r: correlated(r, 100, 25),
    "normal, 30 × 3": lambda r: correlated(r, 30, 3),
    "exponential, 500 × 2": lambda r: r.exponential(size=(500, 2)),
    "lognormal, 500 × 3": lambda r: r.lognormal(size=(500, 3)),
    "t₃, 500 × 5": lambda r: student(r, 500, 5),
    "two clusters, 400 × 2": lambda r: make_blobs(400, 2, centers=2, random_state=r.integers(99))[
        0
    ],
    "three clusters, 400 × 5": lambda r: make_blobs(400, 5, random_state=r.integers(99))[0],
    "Likert, 300 × 6": lambda r: np.clip(np.round(3.6 + correlated(r, 300, 6, 0.6)), 1, 5),
    "zero-inflated, 400 × 4": lambda r: r.exponential(size=(400, 4)) * (r.random((400, 4)) < 0.4),
    "counts, 500 × 2": lambda r: r.poisson(0.5, (500, 2)),
    "zero-inflated, 400 × 1": lambda r: r.lognormal(size=(400, 1)) * (r.random((400, 1)) < 0.3),
    "90% zeros, 400 × 3": lambda r: r.lognormal(size=(400, 3)) * (r.random((400, 3)) < 0.1),
    "rare events, 500 × 10": lambda r: r.random((500, 10)) < 0.03,
}
MANY_CLUSTERS: dict[str, Callable[[np.random.Generator], Array]] = {
    f"{count} clusters, 400 × 5": lambda r, count=count: make_blobs(
        400, 5, centers=count, random_state=r.integers(99)
    )[0]
    for count in (5, 8)
}


def ecod(X: Array) -> Array:
    from pyod.models.ecod import ECOD

    return ECOD().fit(X).decision_scores_


def lof(X: Array) -> Array:
    X = scale(X)
    if len(X) <= MOST_ROWS_FOR_LOF:
        return -LocalOutlierFactor().fit(X).negative_outlier_factor_
    some = np.random.default_rng(0).permutation(X)[:MOST_ROWS_FOR_LOF]
    return -LocalOutlierFactor(novelty=True).fit(some).score_samples(X)


def ours(X: Array, **options: object) -> Array:
    return -DepthOutlierDetector(**options).fit(X).scores_


#: Each gives the outlyingness of the rows, once for each seed that it is tried with.
DETECTORS: dict[str, Callable[[Array], list[Array]]] = {
    "depthkit": lambda X: [ours(X, random_state=seed) for seed in range(3)],
    "Isolation forest": lambda X: [
        -IsolationForest(random_state=seed).fit(X).score_samples(X) for seed in range(3)
    ],
    "ECOD": lambda X: [ecod(X)],
    "LOF": lambda X: [lof(X)],
    "max_samples=250": lambda X: [ours(X, max_samples=250, random_state=seed) for seed in range(3)],
    "max_samples=None": lambda X: [ours(X, max_samples=None)],
}


def measure(score: Callable[[Array], list[Array]], X: Array, y: Array) -> list[float]:
    """The area under the ROC curve, the average precision and the seconds, on average."""
    started = time.perf_counter()
    found = score(X)
    seconds = (time.perf_counter() - started) / len(found)
    return [np.mean([f(y, s) for s in found]) for f in (roc_auc_score, average_precision_score)] + [
        seconds
    ]


def line(name: str, row: Array) -> str:
    return (
        f"| {name} | {' | '.join(f'{area:.3f}, {precision:.3f}' for area, precision, _ in row)} |"
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn|pyod")
    for name, make in (CLEAN | MANY_CLUSTERS).items():
        samples = (make(np.random.default_rng(seed)) for seed in range(40))
        flags = [DepthOutlierDetector().fit_predict(X) < 0 for X in samples]
        print(f"| {name} | {np.mean(flags):.1%} |")
    if len(sys.argv) < 2:
        sys.exit()
    print("| Table |", " | ".join(DETECTORS), "|")
    table = []
    for file in sorted(
        Path(sys.argv[1]).glob("*.npz"), key=lambda f: f.stem.partition("_")[2].lower()
    ):
        X, y = (np.load(file)[key] for key in "Xy")
        table.append([measure(score, X.astype(float), y) for score in DETECTORS.values()])
        print(
            line(f"{file.stem.partition('_')[2]}, {len(X):,} × {X.shape[1]:,}", table[-1]),
            flush=True,
        )
    print(line("Mean", np.mean(table, axis=0)))
    print("| Seconds in all |", " | ".join(f"{t:.0f}" for t in np.sum(table, axis=0)[:, 2]), "|")
