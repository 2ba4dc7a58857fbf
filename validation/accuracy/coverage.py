"""How many new points the default regions hold, and how often a control chart signals."""

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import depthkit as dk


def walks(rng, size):
    return dk.Curves(rng.standard_normal((size, 40)).cumsum(axis=1))


def skewed_curves(rng, size):
    return dk.Curves(np.exp(walks(rng, size).values / 8))


DATA = {
    "normal, 2 columns": lambda rng, size: rng.standard_normal((size, 2)),
    "lognormal, 1 column": lambda rng, size: rng.lognormal(size=size),
    "lognormal, 2 columns": lambda rng, size: rng.lognormal(size=(size, 2)),
    "Poisson counts, 2 columns": lambda rng, size: rng.poisson(3, (size, 2)),
    "gamma, 5 columns": lambda rng, size: rng.gamma(2, size=(size, 5)),
    "random walks": walks,
    "skewed curves": skewed_curves,
}


def coverages(draw, size, samples, **asked):
    """The fraction of 1,000 new points in the region of each of some samples."""
    rng = np.random.default_rng(0)
    regions = (dk.region(draw(rng, size), **asked) for _ in range(samples))
    return np.array([region.contains(draw(rng, 1000)).mean() for region in regions])


def relative_volumes(samples, **asked):
    """For 500 normal rows in the plane, against the least region that holds 95%."""
    rows = np.random.default_rng(0).standard_normal((samples, 500, 2))
    volumes = [dk.region(X, coverage=0.95, **asked).volume for X in rows]
    return np.array(volumes) / (np.pi * stats.chi2.ppf(0.95, 2))


def signals(new, clean, **how):
    """The fraction of a chart's steps that signal."""
    ax = dk.plot.control_chart(new, clean, **how)
    plt.close(ax.figure)
    return len(ax.collections[0].get_offsets()) / len(ax.lines[0].get_ydata())


def main():
    print("| Data | Mean coverage | With confidence: mean | Samples that reach 95% |")
    print("| --- | --- | --- | --- |")
    for name, draw in DATA.items():
        plain = coverages(draw, 200, 400, coverage=0.95)
        sure = coverages(draw, 200, 400, coverage=0.95, confidence=0.9)
        print(f"| {name} | {plain.mean():.1%} | {sure.mean():.1%} | {(sure >= 0.95).mean():.0%} |")
    for asked in ({}, {"confidence": 0.9}):
        volumes = relative_volumes(40, **asked)
        print(f"Volume {asked}: mean {volumes.mean():.2f}, greatest {volumes.max():.2f}")
    rng = np.random.default_rng(0)
    changes = {"none": (0, 1), "shift": ([1.5, 0, 0], 1), "wider": (0, 2), "narrower": (0, 0.25)}
    for size in (1, 5):
        for name, (shift, scale) in changes.items():
            pairs = rng.standard_normal((10 if size > 1 and name != "none" else 30, 2, 500, 3))
            rates = [signals(shift + scale * new[:250], clean, size=size) for new, clean in pairs]
            print(f"Chart of size {size}, change {name}: {np.mean(rates):.1%} signal")


if __name__ == "__main__":
    main()
