"""The outlier detector beside scikit-learn's: area under the ROC curve, on the training rows."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.covariance import EllipticEnvelope
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_moons
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale

from depthkit import Array
from depthkit.learn import DepthOutlierDetector

DRAWS = 10
Data = tuple[Array, Array]


def with_noise(rows: Array, rng: np.random.Generator) -> Data:
    """Add 5% of outliers, uniform over the rows' range."""
    return rows, rng.uniform(rows.min(axis=0), rows.max(axis=0), (len(rows) // 20, rows.shape[1]))


def correlated(rng: np.random.Generator) -> Data:
    rows = rng.standard_normal((400, 6)) + 2 * rng.standard_normal((400, 1))
    return rows * np.geomspace(1, 1e4, 6), rng.permuted(rows, axis=0)[:20] * np.geomspace(1, 1e4, 6)


def clusters(rng: np.random.Generator) -> Data:
    which = rng.integers(4, size=400)
    centres, spreads = rng.uniform(-6, 6, (4, 4)), rng.uniform(0.4, 1.5, (4, 1))
    return with_noise(centres[which] + spreads[which] * rng.standard_normal((400, 4)), rng)


def rare_class(load: Callable[..., Data], rare: int) -> Callable[[np.random.Generator], Data]:
    X, y = load(return_X_y=True)
    usual = X[y != rare][:600]
    return lambda rng: (usual, rng.permutation(X[y == rare])[: len(usual) // 30])


SETS: dict[str, Callable[[np.random.Generator], Data]] = {
    "One mode: correlated, mixed units": correlated,
    "One mode: skewed": lambda rng: with_noise(rng.gamma(2, size=(400, 3)), rng),
    "Four clusters": clusters,
    "Two crescents": lambda rng: with_noise(
        make_moons(400, noise=0.06, random_state=rng.integers(99))[0], rng
    ),
    "Breast cancer, rare malignant": rare_class(load_breast_cancer, 0),
    "Wine, rare third cultivar": rare_class(load_wine, 2),
    "Digits, rare zeros": rare_class(load_digits, 0),
}
DETECTORS: dict[str, Callable[[Array], Array]] = {
    "depthkit": lambda X: DepthOutlierDetector().fit(X).scores_,
    "with `spatial`": lambda X: DepthOutlierDetector("spatial").fit(X).scores_,
    "Isolation forest": lambda X: IsolationForest(random_state=0).fit(X).score_samples(X),
    "LOF, standardised": lambda X: LocalOutlierFactor().fit(scale(X)).negative_outlier_factor_,
    "Elliptic envelope": lambda X: EllipticEnvelope(random_state=0).fit(X).score_samples(X),
}


def areas(make: Callable[[np.random.Generator], Data], seed: int) -> list[float]:
    usual, odd = make(np.random.default_rng(seed))
    is_usual = np.arange(len(usual) + len(odd)) < len(usual)
    return [roc_auc_score(is_usual, score(np.vstack([usual, odd]))) for score in DETECTORS.values()]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    print("| Data |", " | ".join(DETECTORS), "|\n| --- |" + " --: |" * len(DETECTORS))
    table = {
        name: np.mean([areas(make, seed) for seed in range(DRAWS)], 0)
        for name, make in SETS.items()
    }
    for name, row in {**table, "Mean": np.mean(list(table.values()), axis=0)}.items():
        print(f"| {name} |", " | ".join(f"{area:.3f}" for area in row), "|")
