"""Outlying US states, by crime and poverty in 2009 (Statistical Abstract of the United States)."""

import matplotlib.pyplot as plt
from statsmodels.datasets import statecrime

import depthkit as dk

X = statecrime.load_pandas().data
flags = dk.learn.DepthOutlierDetector(contamination=0.06).fit_predict(X)
print("Outlying in all seven columns:", "; ".join(X.index[flags == -1]))

figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.5), layout="constrained")
dk.plot.bagplot(X[["poverty", "violent"]], ax=left)
dk.plot.scatter(X, "projection", columns=("urban", "white"), name=3, ax=right)
figure.savefig("crime.png", dpi=90)
