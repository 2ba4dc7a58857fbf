"""A reference region for benign tumours (Wisconsin), and a chart of US growth (FRED)."""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_breast_cancer
from statsmodels.datasets import macrodata

import depthkit as dk

X, benign = load_breast_cancer(return_X_y=True, as_frame=True)
X = X[["worst area", "worst concave points"]]
region = dk.region(X[benign == 1], coverage=0.95)

levels = macrodata.load_pandas().data[["realgdp", "realcons", "realinv", "cpi"]]
growth = levels.set_axis(pd.period_range("1959Q1", "2009Q3", freq="Q")).pct_change()[1:]

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
dk.plot.region(region, ax=left)
dk.plot.control_chart(growth["2000":], growth[:"1999"], alpha=0.025, ax=right)
figure.savefig("monitoring.png", dpi=90)
