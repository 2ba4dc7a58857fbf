"""Which countries are typical? Births per woman in 1970 and 2010, from the World Bank."""

import matplotlib.pyplot as plt
import numpy as np
from statsmodels.datasets import fertility

import depthkit as dk

X = fertility.load_pandas().data.set_index("Country Name")[["1970", "2010"]].dropna()
depths = {"halfspace": "centrality", "simplicial": "centrality", "triplet": "representativeness"}

figure, axes = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
grid = np.stack(np.meshgrid(np.linspace(1, 9, 200), np.linspace(0.5, 8, 200)), axis=-1)
for ax, (statistic, meaning) in zip(axes, depths.items(), strict=True):
    model = dk.Depth(X, statistic)
    ranked = model(X).sort_values(ascending=False, kind="stable")
    print(f"{statistic} depth ({meaning}) of {len(X)} countries")
    print("  most typical: ", "; ".join(ranked.index[:4]))
    print("  least typical:", "; ".join(ranked.index[::-1][:4]))
    levels = np.unique(np.quantile(ranked, np.linspace(0, 1, 8)))
    ax.contourf(*np.moveaxis(grid, -1, 0), model(grid), levels, cmap="Blues")
    ax.scatter(X["1970"], X["2010"], s=8, c="k")
figure.savefig("fertility.png", dpi=110)
