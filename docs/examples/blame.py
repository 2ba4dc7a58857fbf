"""Outlying US states and their reasons: the Statistical Abstract of the United States, for 2009."""

from statsmodels.datasets import statecrime

import depthkit as dk

X = statecrime.load_pandas().data
detector = dk.learn.DepthOutlierDetector(contamination=0.1).fit(X)
ax = dk.plot.outliers(X, detector)
ax.figure.set_size_inches(8, 3.3)
ax.figure.savefig("blame.png", dpi=90)
