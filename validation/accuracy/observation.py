"""The size and the power of `k_sample_test` on curves whose groups were observed differently."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import depthkit as dk
from depthkit import Array

from .size_and_power import Rng, line, rates

#: Gives the values of curves at their (m, T) times, from 0 to 1.
Process = Callable[[Rng, Array], Array]


def smooth(rng: Rng, times: Array) -> Array:
    weights = rng.standard_normal((3, len(times), 1))
    return 3 * np.sin(5 * times) + weights[0] + weights[1] * np.cos(6 * times) + weights[2] * times


def walks(rng: Rng, times: Array) -> Array:
    return rng.normal(0, np.sqrt(np.diff(times, prepend=-0.1))).cumsum(axis=1) * 1.5


PROCESSES: dict[str, Process] = {
    "smooth": smooth,
    "noisy": lambda rng, times: smooth(rng, times) + rng.standard_normal(times.shape),
    "walks": walks,
    "counts": lambda rng, times: rng.poisson(0.5 + 2 * times).astype(float),
}


def on_grid(count: int, start: float = 0, end: float = 1) -> Callable[..., dk.Curves]:
    def observe(rng: Rng, process: Process, size: int) -> dk.Curves:
        grid = np.linspace(start, end, count)
        return dk.Curves(process(rng, np.tile(grid, (size, 1))), grid)

    return observe


def with_missing(hide: Callable[[Rng, int], Array]) -> Callable[..., dk.Curves]:
    def observe(rng: Rng, process: Process, size: int) -> dk.Curves:
        curves = on_grid(25)(rng, process, size)
        return dk.Curves(np.where(hide(rng, size), np.nan, curves.values), curves.grid)

    return observe


def at_own_times(count: int) -> Callable[..., dk.Curves]:
    def observe(rng: Rng, process: Process, size: int) -> dk.Curves:
        times = np.sort(rng.random((size, count)))
        frame = {"id": np.arange(size).repeat(count), "time": times.ravel()}
        frame["value"] = process(rng, times).ravel()
        return dk.Curves.from_long(pd.DataFrame(frame), "id", "time", "value")

    return observe


scattered = with_missing(lambda rng, size: rng.random((size, 25)) < 0.3)
dropout = with_missing(lambda rng, size: np.arange(25) >= rng.integers(5, 35, (size, 1)))

#: How each of two groups is observed.
DESIGNS = {
    "Alike, at 25 times": (on_grid(25), on_grid(25)),
    "At 25 times, and at every second one": (on_grid(25), on_grid(13)),
    "At 30 times, and at 8": (on_grid(30), on_grid(8)),
    "At alternate times": (on_grid(12, 0, 22 / 23), on_grid(12, 1 / 23, 1)),
    "30% missing in one group": (on_grid(25), scattered),
    "30% missing in both": (scattered, scattered),
    "Dropout in one group": (on_grid(25), dropout),
    "At 30 and at 8 times of each curve's own": (at_own_times(30), at_own_times(8)),
}


def pvalue(design, process: Process, sizes, rng: Rng, bump: float = 0, **options) -> float:
    """The second group's mean may have a bump, which is 0 at both ends."""

    def bumped(rng: Rng, times: Array) -> Array:
        return process(rng, times) + bump * np.sin(np.pi * times) ** 2

    groups = design[0](rng, process, sizes[0]), design[1](rng, bumped, sizes[1])
    return dk.k_sample_test(*groups, resamples=99, rng=rng, n_jobs=1, **options).pvalue


def trial(design, rng: Rng) -> list[float]:
    sizes = (30, 30), (50, 10), (10, 50)
    null = [pvalue(design, process, n, rng) for process in PROCESSES.values() for n in sizes]
    return [*null, pvalue(design, PROCESSES["noisy"], sizes[0], rng, bump=1.2)]


def main(draws: int = 150) -> None:
    print("| The two groups are observed | Size: mean | Least | Greatest | Power |")
    for name, design in DESIGNS.items():
        *sizes, power = rates(partial(trial, design), draws)
        print(line(name, [np.mean(sizes), min(sizes), max(sizes), power], ".1%"), flush=True)


if __name__ == "__main__":
    main()
