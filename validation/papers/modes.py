"""Dong and Lee, section 2.4 and Figure 1: which depths see the two modes of a mixture?"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import find_peaks
from scipy.stats import rankdata

import depthkit as dk

DEPTHS: dict[str, dict[str, Any]] = {
    "halfspace": {},
    "baringhaus_franz": {},
    "cressie_read": {"width": 1},
    "neighbors": {"gamma": 0.05},
    "energy": {"kernel": "log"},
    "triplet": {"draws": 3000},
}
STEPS = np.linspace(-4.95, 4.95, 100)


def model(statistic: str, dimension: int, seed: int = 0) -> dk.Depth:
    law = dk.NormalMixture([0.5, 0.5], np.outer([-2, 2], np.ones(dimension)), [1, 1])
    return dk.Depth(law, statistic, rng=seed, **DEPTHS[statistic])


def profile(statistic: str, dimension: int, seed: int = 0) -> dk.Array:
    """The depth along the line through both modes."""
    return np.asarray(model(statistic, dimension, seed)(np.outer(STEPS, np.ones(dimension))))


def count_modes(depths: dk.Array) -> int:
    """Count the peaks that rise above their saddle by a tenth of the ranks, whatever η is."""
    return len(find_peaks(rankdata(np.float32(depths)), prominence=len(depths) / 10)[0])


def main() -> None:
    print("\nSection 2.4: the number of modes, over five seeds")
    figure = plt.figure("figure_1", (18, 7), layout="constrained")
    for k, statistic in enumerate(DEPTHS):
        counts = {
            d: [count_modes(profile(statistic, d, seed)) for seed in range(5)] for d in (2, 10)
        }
        print(f"  {statistic:17} d = 2: {counts[2]}, d = 10: {counts[10]}")
        line = figure.add_subplot(2, 6, k + 1, title=statistic, xlabel="x, at (x, …, x) in d = 10")
        line.plot(STEPS, profile(statistic, 10))
        plane = figure.add_subplot(2, 6, k + 7, projection="3d")
        dk.plot.surface(model(statistic, 2), box=[(-5, 5)] * 2, resolution=50, ax=plane).set(
            xlabel="x₁", ylabel="x₂", zlabel="", xticks=[-2, 2], yticks=[-2, 2]
        )
