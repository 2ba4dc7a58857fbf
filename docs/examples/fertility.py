"""Which countries are typical? Births per woman in 1970 and 2010, from the World Bank."""

import matplotlib.pyplot as plt
from statsmodels.datasets import fertility

import depthkit as dk

X = fertility.load_pandas().data.set_index("Country Name")[["1970", "2010"]].dropna()
depths = {"halfspace": "centrality", "likelihood": "representativeness"}

figure, axes = plt.subplots(1, 2, figsize=(11, 4.3), layout="constrained")
figure.get_layout_engine().set(wspace=0.06)
figure.suptitle(f"Births per woman in {len(X)} countries")
for ax, (statistic, meaning) in zip(axes, depths.items(), strict=True):
    ranked = dk.depth(X, statistic=statistic).sort_values(kind="stable")
    print(f"By {meaning} ({statistic} depth), of {len(X)} countries")
    print("  most typical: ", "; ".join(ranked.index[::-1][:4]))
    tied = (ranked == ranked.iloc[0]).sum()
    print("  least typical:", "; ".join(ranked.index[:4]), f"({tied} tie)" if tied > 1 else "")
    # The outermost contour holds 90% of the countries.
    levels = ranked.quantile([0.1, 0.3, 0.5, 0.7, 0.9])
    dk.plot.contours(X, statistic, levels=levels, box=[(0.5, 9), (0, 8)], resolution=250, ax=ax)
    ax.set_title(meaning.capitalize())
figure.savefig("fertility.png", dpi=100)
print("Saved fertility.png")
