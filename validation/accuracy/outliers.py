"""The outlier detector: its false alarms on clean data, and its ranking beside its peers.

The argument is a folder of labelled tables: .npz files with `X`, and `y` that is 1 for an outlier.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors

from depthkit import Array
from depthkit.learn import DepthOutlierDetector

from .size_and_power import normal as correlated
from .size_and_power import student

MOST_ROWS = 2000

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
    for count in (4, 5, 8)
}


def neighbor(train: Array, test: Array) -> Array:
    spread = np.where(np.ptp(train, axis=0), train.std(axis=0), 1)
    search = NearestNeighbors(n_neighbors=1, metric="cityblock").fit(train / spread)
    return search.kneighbors(None if test is train else test / spread)[0][:, 0]


#: Each gives the outlyingness of test rows, which are the training rows unless those are clean.
DETECTORS: dict[str, Callable[[Array, Array], Array]] = {
    "depthkit": lambda a, b: -DepthOutlierDetector(novelty=a is not b).fit(a).score_samples(b),
    "Isolation forest": lambda a, b: -IsolationForest(random_state=0).fit(a).score_samples(b),
    "Nearest neighbour": neighbor,
}


def measure(X: Array, y: Array, rng: np.random.Generator) -> Array:
    """The area under the ROC curve and the average precision: contaminated, and then clean."""
    some, inliers = rng.permutation(len(X))[:MOST_ROWS], rng.permutation(np.flatnonzero(y == 0))
    clean, rest = np.array_split(inliers, 2)
    test = rng.permutation(np.append(rest, np.flatnonzero(y)))[: 2 * MOST_ROWS]
    mixed, found = X[some], []
    for train, scored, truth in ((mixed, mixed, y[some]), (X[clean[:MOST_ROWS]], X[test], y[test])):
        scores = [detector(train, scored) for detector in DETECTORS.values()]
        found.append([[roc_auc_score(truth, s), average_precision_score(truth, s)] for s in scores])
    return np.array(found)


if __name__ == "__main__":
    for name, make in (CLEAN | MANY_CLUSTERS).items():
        samples = (make(np.random.default_rng(seed)) for seed in range(40))
        flags = [DepthOutlierDetector().fit_predict(X) < 0 for X in samples]
        print(f"| {name} | {np.mean(flags):.1%} |")
    if len(sys.argv) < 2:
        sys.exit()
    tables = [np.load(file) for file in sorted(Path(sys.argv[1]).glob("*.npz"))]
    rngs = [np.random.default_rng(seed) for seed in range(3)]
    means = np.mean([measure(t["X"] * 1.0, t["y"], rng) for t in tables for rng in rngs], axis=0)
    print("| Training rows |", " | ".join(DETECTORS), "|")
    for name, row in zip(("With outliers", "Clean"), means, strict=True):
        print(f"| {name} |", " | ".join(f"{area:.3f}, {ap:.3f}" for area, ap in row), "|")
