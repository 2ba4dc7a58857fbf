"""International calls from Belgium, 1950 to 1973 (Rousseeuw and Leroy, 1987)."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LinearRegression

import depthkit as dk

year = np.arange(1950, 1974)[:, None]
# fmt: off
calls = [0.44, 0.47, 0.47, 0.59, 0.66, 0.73, 0.81, 0.88, 1.06, 1.2, 1.35, 1.49,
         1.61, 2.12, 11.9, 12.4, 14.2, 15.9, 18.2, 21.2, 4.3, 2.4, 2.7, 2.9]
# fmt: on

figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
ax.scatter(year, calls, s=18, color="black", zorder=3)
for name, model, style in (
    ("deepest line", dk.learn.DeepestRegressor(), "-"),
    ("least squares", LinearRegression(), "--"),
):
    model.fit(year, calls)
    depth = dk.regression_depth([model.intercept_, *model.coef_], year, calls)
    ax.plot(year, model.predict(year), style, label=f"{name}, depth {depth:.2f}")
ax.set(xlabel="year", ylabel="calls, in tens of millions")
ax.legend(frameon=False)
figure.savefig("calls.png", dpi=90)
