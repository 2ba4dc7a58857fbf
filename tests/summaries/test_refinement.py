"""A slow statistic is measured only where it matters, and gives the same picture."""

import numpy as np
import pytest

import depthkit as dk
from depthkit._summaries.grid import Known, refined

X = np.random.default_rng(0).standard_normal((100, 2)) + np.repeat([[0, 0], [5, 2]], [60, 40], 0)


class Kernel(dk.Statistic):
    calls = 0

    def score(self, patterns):
        type(self).calls += len(patterns)
        return 1 - np.exp(-np.square(patterns - self.reference.rows).sum(axis=2)).mean(axis=1)


class QuickKernel(Kernel):
    def cost(self, size):
        return dk.Cost(1e-6, 1000)


def both(work):
    Kernel.calls = QuickKernel.calls = 0
    return work(Kernel), work(QuickKernel)


@pytest.mark.parametrize("rows", [X[:60], X])
def test_a_region(rows):
    level = np.median(dk.depth(rows, statistic=Kernel))
    sparing, full = both(lambda s: dk.region(rows, level, s))
    assert sparing.volume == pytest.approx(full.volume, rel=2e-3)
    assert len(sparing.parts) == len(full.parts)
    assert 5 * Kernel.calls < QuickKernel.calls
    assert sparing.depth(sparing.vertices) == pytest.approx(level, rel=5e-5)


def test_contours():
    sparing, full = both(lambda s: dk.plot.contours(X, s).collections[0].get_paths())
    assert 5 * Kernel.calls < QuickKernel.calls

    def area(path):
        return sum(
            x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in (p.T for p in path.to_polygons())
        )

    assert [*map(area, sparing)] == pytest.approx([*map(area, full)], rel=0.02)


def test_a_scale_curve():
    Kernel.calls = 0
    fractions, volumes = dk.plot.scale_curve(X, Kernel).lines[0].get_data()
    assert Kernel.calls < 80_000
    depths = np.sort(dk.depth(X, statistic=Kernel))[::-1]
    levels = depths[np.rint(100 * fractions[::5]).astype(int) - 1]
    expected = [dk.region(X, level, QuickKernel).volume for level in levels]
    assert volumes[::5] == pytest.approx(expected, rel=0.01)


def test_a_thin_arm_and_a_known_speck_are_found():
    i, j = np.indices((100, 90))
    truth = ((i - 30) ** 2 + (j - 30) ** 2 < 200) | ((j == 33) & (i > 30)) | ((i == 85) & (j == 77))
    known = Known(np.array([[85.0, 77]]), np.ones(1))
    found = refined(lambda at: truth[tuple(at.T)], truth.shape, np.array([0.5]), known, stride=8)
    assert np.array_equal(found >= 0.5, truth)
