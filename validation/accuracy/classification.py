"""Accuracy on ddalpha's 50 data sets, with row i in fold i mod 5, beside the peers."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import depthkit as dk
from depthkit import Array
from depthkit.learn import DDClassifier, MaxDepthClassifier
from validation.r.samples import labelled

NOT_TABLES = {"geneexp", "growth", "medflies", "population", "population2010", "tecator"}
DDALPHA = """function(x, y, new, ...) {
  capture.output(model <- ddalpha::ddalpha.train(data = cbind(x, y), seed = 1, ...))
  as.numeric(unlist(ddalpha::ddalpha.classify(model, new)))
}"""


def in_python(estimator: Any, X: Array, y: Array, new: Array) -> Any:
    return clone(estimator).fit(X, y).predict(new)


def methods() -> dict[str, Callable[[Array, Array, Array], Any]]:
    ddalpha = dk.r.RFunction(DDALPHA)
    estimators = {
        "`DDClassifier()`": DDClassifier(n_jobs=1),
        '`DDClassifier("spatial")`': DDClassifier("spatial", n_jobs=1),
        '`DDClassifier("directional")`': DDClassifier("directional", n_jobs=1),
        "`MaxDepthClassifier()`": MaxDepthClassifier(n_jobs=1),
        '`MaxDepthClassifier(priors="empirical")`': MaxDepthClassifier(
            priors="empirical", n_jobs=1
        ),
        "LDA": LinearDiscriminantAnalysis(),
        "SVM (RBF, standardised)": make_pipeline(StandardScaler(), SVC()),
        "5 nearest neighbours (standardised)": make_pipeline(
            StandardScaler(), KNeighborsClassifier()
        ),
    }
    return {name: partial(in_python, estimator) for name, estimator in estimators.items()} | {
        "ddalpha: spatial, polynomial": partial(ddalpha, depth="spatial", separator="polynomial"),
        "ddalpha: default": ddalpha,
        "ddalpha: maximum Mahalanobis": partial(ddalpha, depth="Mahalanobis", separator="maxD"),
    }


def evaluate(method: Callable[[Array, Array, Array], Any], X: Array, y: Array) -> dict[str, float]:
    folds, started = np.arange(len(y)) % 5, time.perf_counter()
    try:
        right = [
            method(X[folds != k], y[folds != k], X[folds == k]) == y[folds == k] for k in range(5)
        ]
    except dk.r.RError:
        right = [np.array([np.nan])]
    return {
        "accuracy": 100 * np.concatenate(right).mean(),
        "seconds": time.perf_counter() - started,
    }


def main() -> None:
    warnings.filterwarnings("ignore", "R: ")
    names = dk.r.RFunction("function() data(package = 'ddalpha')$results[, 'Item']")()
    tables = {name: labelled(name) for name in names if name not in NOT_TABLES}
    with threadpool_limits(1):
        results = pd.DataFrame(
            {"method": label, "set": name, **evaluate(method, *table)}
            for label, method in methods().items()
            for name, table in tables.items()
        )
    accuracy, seconds = (
        results.pivot(index="set", columns="method", values=v) for v in ("accuracy", "seconds")
    )
    shared = accuracy.dropna()
    best_peer = shared["ddalpha: spatial, polynomial"]
    print(
        f"| Method | Sets run | Mean % on the {len(shared)} that all ran "
        "| Lead over ddalpha's best | Seconds |"
    )
    print("| --- | --: | --: | --: | --: |")
    for label in shared.mean().sort_values(ascending=False).index:
        lead = shared[label] - best_peer
        print(
            f"| {label} | {accuracy[label].count()} | {shared[label].mean():.1f} "
            f"| {lead.mean():+.1f} ± {lead.sem():.1f} | {seconds[label].sum():.1f} |"
        )


if __name__ == "__main__":
    main()
