"""Dong and Lee, section 4.2 and Figures 3 to 7: rule (18) for single points and for pairs."""

from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import sem

import depthkit as dk
from depthkit.learn import MaxDepthClassifier, leave_n_out_error

DRAWS, SIZE, TEST_SIZE = 30, 50, 200
RULE_18: dict[str, Any] = {"eta_options": {"leave_out": False}}
WEIGHTS = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5), (1, 1, 1)]
# The paper's text names only some of its seven settings. The others are ours.
SETTINGS: dict[str, list[dict[str, Any]]] = {
    "local_simplicial": [{"tau": tau} for tau in (0.5, 1, 2, 5, 10, 100, 10_000)],
    "likelihood": [{"bandwidth": h} for h in (0.1, 0.25, 0.5, 1, 2, 5, 10)],
    "neighbors": [{"gamma": gamma} for gamma in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8)],
    "triplet": [{"weights": weights} for weights in WEIGHTS],
}


class Example(NamedTuple):
    n: int
    laws: tuple[dk.NormalMixture, dk.NormalMixture]
    #: For each depth, the settings to draw.
    shown: dict[str, tuple[int, int]]

    def draw(self, count: int, rng: np.random.Generator, n: int = 1) -> tuple[dk.Array, dk.Array]:
        patterns = np.vstack([law.rvs(count * n, rng).reshape(count, n, -1) for law in self.laws])
        return patterns, np.repeat([0, 1], count)

    def fit(
        self, statistic: str, options: dict[str, Any], seed: int
    ) -> tuple[Any, dk.Array, dk.Array]:
        patterns, y = self.draw(SIZE, np.random.default_rng(seed))
        model = MaxDepthClassifier(statistic, eta="rank", options=options | RULE_18)
        return model.fit(patterns[:, 0], y), patterns[:, 0], y


POINTS = Example(
    1,
    (
        dk.NormalMixture([0.2, 0.8], [[-4, 0], [4, 0]], [4, 1]),
        dk.NormalMixture([1], [[0, 0]], [[[2, -2.2], [-2.2, 9.64]]]),
    ),
    {"local_simplicial": (4, 6), "likelihood": (0, 3), "neighbors": (1, 5), "triplet": (1, 3)},
)
PAIRS = Example(
    2,
    (dk.NormalMixture([0.2, 0.8], [-2.5, 2.5], [4, 1]), dk.NormalMixture([1], [0], [3.24])),
    {"likelihood": (2, 6), "triplet": (1, 3)},
)


def plane(example: Example, steps: int) -> tuple[dk.Array, dk.Array]:
    """A grid over [−12, 12]², and its nodes as points of the plane or as pairs on the line."""
    grid = np.array(np.meshgrid(*[np.linspace(-12, 12, steps)] * 2))
    return grid, np.moveaxis(grid, 0, -1).reshape(steps**2, example.n, -1)


def bayes_error(example: Example) -> float:
    patterns = plane(example, 1201)[1]
    return float(
        np.minimum(*(law.pdf(patterns).prod(axis=1) for law in example.laws)).sum() * 0.02**2 / 2
    )


def errors(example: Example, statistic: str, options: dict[str, Any], seed: int) -> list[float]:
    """The error in each class, with an inconclusive case as a half; and once those are settled."""
    model = example.fit(statistic, options, seed)[0]
    patterns, y = example.draw(TEST_SIZE, np.random.default_rng([seed, 1]), example.n)
    wrong = model.predict_pattern(patterns) != y
    halved = np.where(model.inconclusive_pattern(patterns), 0.5, wrong)
    return [halved[y == 0].mean(), halved[y == 1].mean(), wrong.mean()]


def error_figure(example: Example, name: str) -> None:
    print(
        f"\nSection 4.2, n = {example.n}: Bayes error {bayes_error(example):.4f}; "
        f"means of {DRAWS} draws"
    )
    axes = plt.figure(name, (4.5 * len(example.shown), 4), layout="constrained").subplots(
        1, len(example.shown)
    )
    for ax, statistic in zip(axes, example.shown, strict=True):
        labels = [str(*options.values()) for options in SETTINGS[statistic]]
        found = np.array(
            [
                [errors(example, statistic, o, seed) for seed in range(DRAWS)]
                for o in SETTINGS[statistic]
            ]
        )
        _, X, y = example.fit(statistic, {}, 0)
        left_out = [
            leave_n_out_error(X, y, statistic, n=example.n, subsets=500, **o, **RULE_18)
            for o in SETTINGS[statistic]
        ]
        for label, draws, estimate in zip(labels, found, left_out, strict=True):
            halved, settled = draws[:, :2].mean(axis=1), draws[:, 2]
            print(
                f"  {statistic:17}{label:14} {halved.mean():.3f} ± {sem(halved):.3f}, "
                f"settled {settled.mean():.3f} ± {sem(settled):.3f}; "
                f"first draw {halved[0]:.3f}, by (19) {estimate:.3f}"
            )
        first = found[:, 0]
        ax.plot(first[:, 0], labels, "o", mfc="none", label="F₁ as F₂")
        ax.plot(first[:, 1], labels, "x", label="F₂ as F₁")
        ax.plot(first[:, :2].mean(axis=1), labels, "k.", label="mean")
        ax.plot(left_out, labels, "v", label="by (19)")
        ax.axvline(bayes_error(example), ls=":", color="grey")
        ax.set(title=statistic, xlabel="error on the first draw")
    axes[0].legend()


def region_figure(example: Example, name: str) -> None:
    """Light grey goes to F₁, dark grey to F₂, and white is inconclusive."""
    axes = plt.figure(name, (4 * len(example.shown), 8), layout="constrained").subplots(
        2, len(example.shown)
    )
    grid, patterns = plane(example, 120)
    for column, (statistic, shown) in zip(axes.T, example.shown.items(), strict=True):
        for ax, options in zip(column, (SETTINGS[statistic][k] for k in shown), strict=True):
            model, X, y = example.fit(statistic, options, 0)
            shades = np.where(
                model.inconclusive_pattern(patterns), 0, 1 + model.predict_pattern(patterns)
            )
            ax.pcolormesh(*grid, shades.reshape(120, 120), cmap="Greys", vmin=0, vmax=3.5)
            for k, marker in enumerate("x." if example.n == 1 else ""):
                ax.plot(*X[y == k].T, marker, color="black", markersize=4)
            ax.set(title=f"{statistic} {options}", xlabel="x₁", ylabel="x₂")


def pair_depth_figure() -> None:
    axes = plt.figure("figure_5", (16, 8), layout="constrained").subplots(2, 4)
    grid, patterns = plane(PAIRS, 100)
    panels = [
        (statistic, SETTINGS[statistic][k])
        for statistic, shown in PAIRS.shown.items()
        for k in shown
    ]
    for column, (statistic, options) in zip(axes.T, panels, strict=True):
        for k, model in enumerate(PAIRS.fit(statistic, options, 0)[0].depths_):
            bands = column[k].contourf(
                *grid, model.pattern(patterns).reshape(100, 100), np.linspace(0, 1, 6)
            )
            x = model.reference.rows[:, 0]
            column[k].plot(np.maximum.outer(x, x).ravel(), np.minimum.outer(x, x).ravel(), "w,")
            column[k].set(title=f"sample {k + 1}, {statistic} {options}", xlabel="x₁", ylabel="x₂")
    plt.colorbar(bands, ax=axes, label="rank of the pair's depth")


def main() -> None:
    region_figure(POINTS, "figure_3")
    error_figure(POINTS, "figure_4")
    pair_depth_figure()
    region_figure(PAIRS, "figure_6")
    error_figure(PAIRS, "figure_7")
