"""Dong and Lee, sections 3.2 and 3.3 and Figure 2: how options shape a depth, and their choice."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import depthkit as dk

LAW = dk.NormalMixture([0.85, 0.15], [3, -3], [1, 1])
BOX = [(-10, 10)]
SETTINGS: dict[str, tuple[str, list[Any]]] = {
    "local_simplicial": ("tau", [0.5, 3.5, 8, np.inf]),
    "likelihood": ("bandwidth", [0.055, 1, 2, 4]),
    "neighbors": ("gamma", [0.05, 0.14, 0.3, 0.8]),
    "triplet": ("weights", [(0.5, 0.5, 0), (0, 0.6, 0.4), (1, 0, 0), (0, 1, 0)]),
}


def main() -> None:
    print("\nSection 3.3: the options that maximise (16)")
    axes = plt.figure("figure_2", (17, 12), layout="constrained").subplots(4, 5)
    x = np.linspace(-10, 10, 400)
    for row, (statistic, (option, values)) in zip(axes, SETTINGS.items(), strict=True):
        for ax, value in zip(row, values, strict=False):
            dk.plot.contours(LAW, statistic, eta="negative", box=BOX, ax=ax, **{option: value})
            ax.set(title=f"{option} = {value}", xlabel="x")
            density = ax.twinx()
            density.plot(x, LAW.pdf(x), "--", color="grey")
            density.set_yticks([])
        result = dk.tune(LAW, statistic, box=BOX)
        dk.plot.tuning(result, ax=row[-1])
        print(f"  {statistic:17} {result.options}, criterion {result.score:.7f}")
    near_zero = dk.tune(LAW, "likelihood", box=BOX, grid={"bandwidth": [0.055, 1e-4]}).table
    print(f"  h = 0.055 is {near_zero[1]['score'] - near_zero[0]['score']:.1e} below the limit")
