"""Outlying US states and their reasons: the Statistical Abstract of the United States, for 2009."""

from statsmodels.datasets import statecrime

import depthkit as dk

X = statecrime.load_pandas().data
X.loc["Ohio", "poverty"] = 152.0  # for 15.2
detector = dk.learn.DepthOutlierDetector().fit(X)
ax = dk.plot.outliers(X, detector)
ax.figure.savefig("blame.png", dpi=90)
