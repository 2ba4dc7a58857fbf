"""Dong and Lee, section 5 and Figures 8 and 9: central and representative countries in 2008."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import depthkit as dk

BOX = [(0, 65), (40, 90)]
NAMED = ["Thailand", "Ukraine", "Belarus", "Estonia", "Croatia", "Hungary", "Liberia"]


def main(path: str) -> None:
    """The file has the columns country, gni_ppp (in dollars) and life_expectancy."""
    table = pd.read_csv(path, index_col="country")
    X = pd.DataFrame(
        {"GNI per head, thousands": table.gni_ppp / 1000, "life expectancy": table.life_expectancy}
    )
    models = {8: dk.Depth(X, "simplicial"), 9: dk.Depth(X, "triplet", weights=(0.09, 0.66, 0.25))}
    print(f"\nSection 5: {Path(path).name}, {len(X)} countries")
    for number, model in models.items():
        ranks = model(X).rank(ascending=False, method="min").astype(int)
        print(
            f"  {model}: deepest {list(ranks.nsmallest(3).index)}\n"
            f"    ranks {ranks.filter(NAMED).to_dict()}"
        )
        figure = plt.figure(f"figure_{number}_{Path(path).stem}", (12, 4.5), layout="constrained")
        ax = dk.plot.contours(model, box=BOX, ax=figure.add_subplot(121))
        for country, place in X.filter(["Thailand", "Liberia"], axis=0).iterrows():
            ax.annotate(
                country,
                place,
                (30, -25),
                textcoords="offset points",
                backgroundcolor="white",
                arrowprops={"arrowstyle": "-"},
            )
        dk.plot.surface(model, box=BOX, ax=figure.add_subplot(122, projection="3d"))
    weights = [(a / 100, b / 100, (100 - a - b) / 100) for a in range(101) for b in range(101 - a)]
    print("  Tuned by (17):", dk.tune(X, "triplet", box=BOX, grid={"weights": weights}).options)
