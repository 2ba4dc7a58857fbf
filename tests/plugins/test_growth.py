"""The shortcuts for repeated rows and rows on lines agree with slow and obvious twins."""

import numpy as np
import pytest

import depthkit as dk
from depthkit import Array
from depthkit.polytope import Polytope
from depthkit_plugins.kolmogorov.halfspace import median, planar, regions

LAYOUTS = ["likert", "repeated", "binary", "zeros", "mostly zeros", "parallel", "fan", "decimals"]


def sample(layout: str, size: int, seed: int = 0) -> Array:
    rng = np.random.default_rng(seed)
    normal, group = rng.normal(size=(size, 2)), rng.integers(3, size=size)
    x, chance = normal[:, 0], rng.random((size, 2))
    layouts: dict[str, Array] = {
        "likert": np.ceil(5 * chance),
        "repeated": normal[(size * chance[:, 0] ** 6).astype(int)],
        "binary": np.column_stack([group % 2, x]),
        "zeros": np.exp(normal) * (chance < 0.5),
        "mostly zeros": np.exp(normal) * (chance < 0.3),
        "parallel": np.column_stack([x, 0.7 * x + group]),
        "fan": np.column_stack([x, np.array([0.7, -1.3, 2.1])[group] * x + group]),
        "decimals": np.column_stack([x.round(3), (x.round(3) + group).round(3)]),
    }
    return layouts[layout]


@pytest.mark.parametrize("size", [15, 40, 301])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_peeling_agrees_with_one_hull_at_a_time(layout: str, size: int) -> None:
    rows = left = sample(layout, size)
    rounding = dk.Depth(rows).reference.rounding
    counts = np.zeros(size)
    while len(left) > 3:
        hull = Polytope(left, rounding)
        counts += hull.contains(rows)
        left = np.delete(left, hull.corners, axis=0)
    np.testing.assert_allclose(dk.depth(rows, statistic="peeling") * size, counts)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_planar_counts_agree_with_one_sweep_each(
    layout: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    rows = sample(layout, 6000)
    together = dk.depth(rows, n_jobs=1)
    monkeypatch.setattr(planar, "pays", lambda *_: False)
    np.testing.assert_array_equal(together, dk.depth(rows, n_jobs=1))


@pytest.mark.parametrize("layout", ["likert", "repeated", "zeros", "mostly zeros"])
def test_median_agrees_with_the_deepest_region(
    layout: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    rows = sample(layout, 1500)
    monkeypatch.setattr(median, "FEW_ROWS", 1)
    quick = dk.median(rows)
    monkeypatch.setattr(median, "FEW_ROWS", len(rows))
    np.testing.assert_allclose(quick, dk.median(rows), atol=1e-9)


@pytest.mark.parametrize("count", [200, 420, 560])
@pytest.mark.parametrize("layout", ["repeated", "zeros", "mostly zeros"])
def test_sectors_agree_with_whole_sweeps(
    layout: str, count: int, monkeypatch: pytest.MonkeyPatch
) -> None:
    reference = dk.Depth(sample(layout, 1800)).reference
    split = regions.TukeyRegions(reference).corners(count)
    monkeypatch.setattr(regions, "FEW_ROWS", reference.size)
    whole = regions.TukeyRegions(reference).corners(count)
    normals = np.random.default_rng(0).normal(size=(2, 200))
    np.testing.assert_allclose((split @ normals).max(0), (whole @ normals).max(0), atol=1e-8)
