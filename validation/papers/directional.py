"""Redivo and Viroli: directional depth as a classifier. They state no design, so this one is ours.

Two classes of 100 training and 200 test rows, in five dimensions. Each row is Z·A, where A gives
a correlation of ½ between all columns, and the second class is shifted by a Mahalanobis distance
of 2 along Z's diagonal. Z is standard normal, multivariate t with 3 degrees of freedom, or
independent exponentials.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import sem
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import depthkit as dk
from depthkit.learn import DDClassifier, MaxDepthClassifier

DRAWS, DIMENSION = 20, 5
SHAPE = (600, DIMENSION)
NOISE: dict[str, Callable[[np.random.Generator], dk.Array]] = {
    "Gaussian": lambda rng: rng.standard_normal(SHAPE),
    "t": lambda rng: rng.standard_normal(SHAPE) / np.sqrt(rng.chisquare(3, (600, 1)) / 3),
    "Skewed": lambda rng: rng.exponential(size=SHAPE),
}
MAXIMUM_DEPTH: dict[str, Any] = {
    **{
        f"Directional, {cdf}": MaxDepthClassifier(
            "directional", options={"cdf": cdf, "whiten": True}
        )
        for cdf in ("normal", "fgld", "kde")
    },
    "Mahalanobis": MaxDepthClassifier("mahalanobis"),
    "Projection": MaxDepthClassifier("projection"),
    "Simplicial, sampled": MaxDepthClassifier(
        "simplicial", options={"exact": False, "simplices": 20_000}
    ),
    "Halfspace, searched": MaxDepthClassifier("halfspace", options={"exact": False}),
    "LDA": LinearDiscriminantAnalysis(),
    "QDA": QuadraticDiscriminantAnalysis(),
}
SEPARATED: dict[str, Any] = {
    "DD, directional": DDClassifier("directional", options={"whiten": True}),
    "5 nearest neighbours": make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "SVM": make_pipeline(StandardScaler(), SVC()),
}


def simulated_error(estimator: Any, noise: str, seed: int) -> float:
    y = np.arange(600) % 2
    mixing = np.linalg.cholesky((np.eye(DIMENSION) + 1) / 2).T
    X = (NOISE[noise](np.random.default_rng(seed)) + y[:, None] * 2 / DIMENSION**0.5) @ mixing
    return float(1 - estimator.fit(X[:200], y[:200]).score(X[200:], y[200:]))


def print_table(
    columns: Any, estimators: dict[str, Any], errors: Callable[[Any, Any], Any]
) -> None:
    print("\n| Error, % |", " | ".join(columns), "|\n| --- |" + " --: |" * len(columns))
    for name, estimator in estimators.items():
        cells = (100 * np.array(errors(estimator, column)) for column in columns)
        print(
            f"| {name} |", " | ".join(f"{cell.mean():.1f} ± {sem(cell):.1f}" for cell in cells), "|"
        )


def main() -> None:
    print_table(
        NOISE,
        MAXIMUM_DEPTH | SEPARATED,
        lambda e, noise: [simulated_error(e, noise, s) for s in range(DRAWS)],
    )
    tables = {"Iris": load_iris, "Wine": load_wine, "Breast cancer": load_breast_cancer}
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    print_table(
        tables,
        SEPARATED,
        lambda e, name: 1 - cross_val_score(e, *tables[name](return_X_y=True), cv=folds),
    )
