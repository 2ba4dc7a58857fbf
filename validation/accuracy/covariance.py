"""DepthCovariance beside scikit-learn's MinCovDet: errors on normal rows, and times."""

import time

import numpy as np
from sklearn.covariance import MinCovDet

import depthkit as dk

ESTIMATORS = {"depthkit": dk.learn.DepthCovariance, "MinCovDet": lambda: MinCovDet(random_state=0)}


def sample(rng, size, dimension, outliers):
    """Standard normal rows, a fifth of which may be a tight cluster, or scattered widely."""
    rows = rng.standard_normal((size, dimension))
    if outliers == "cluster":
        rows[: size // 5] = 0.3 * rows[: size // 5] + 8 * np.eye(dimension)[0]
    elif outliers == "scattered":
        rows[: size // 5] *= 10
    return rows


def errors(make, size, dimension, outliers, samples):
    """The mean length of the location, that of the log eigenvalues, and the seconds for a fit."""
    rng, found = np.random.default_rng(0), []
    for _ in range(samples):
        rows, started = sample(rng, size, dimension, outliers), time.perf_counter()
        fitted = make().fit(rows)
        seconds, logs = (
            time.perf_counter() - started,
            np.log(np.linalg.eigvalsh(fitted.covariance_)),
        )
        found.append([np.linalg.norm(fitted.location_), np.linalg.norm(logs), seconds])
    return np.mean(found, axis=0)


def main():
    print("| Rows × columns | Outliers | Location | Covariance | Time (ms) |")
    print("| --- | --- | --- | --- | --- |")
    for size, dimension, samples in [(50, 2, 100), (200, 5, 50), (1000, 10, 10), (20_000, 5, 3)]:
        for outliers in ("none", "cluster", "scattered"):
            ours, theirs = (
                errors(m, size, dimension, outliers, samples) for m in ESTIMATORS.values()
            )
            cells = [f"{a:.2f} ({b:.2f})" for a, b in zip(ours[:2], theirs[:2], strict=True)]
            cells.append(f"{1000 * ours[2]:.0f} ({1000 * theirs[2]:.0f})")
            print(f"| {size:,} × {dimension} | {outliers} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
