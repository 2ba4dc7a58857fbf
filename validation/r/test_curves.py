"""The depths of curves against ddalpha's. Brute force settles where they differ."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import depthkit as dk
from tests import brute
from tests.plugins.functional.test_functional import band, modified_band
from validation.benchmarks.curves import in_ddalpha

pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth")


def samples(*shape, tied=False):
    values = np.random.default_rng(0).standard_normal((40, *shape)).cumsum(axis=1)
    values = values.round() if tied else values
    return values[22:], values[:30]


@pytest.mark.parametrize(
    ("peer", "shape", "tied"), [("fd1", (9,), False), ("fd1", (9,), True), ("fd2", (9, 2), False)]
)
@pytest.mark.parametrize(("reduce", "pick"), [("mean", "Half_FD"), ("min", "Half_ID")])
def test_integrated_halfspace_depth(peer, shape, tied, reduce, pick):
    points, rows = samples(*shape, tied=tied)
    ours = dk.depth(points, dk.Curves(rows), dk.integrated("halfspace", reduce))
    assert_allclose(ours, in_ddalpha(peer, pick)(points, rows), atol=1e-12)


def test_modified_band_depth_of_two_channels():
    points, rows = samples(9, 2)
    assert_allclose(
        dk.depth(points, dk.Curves(rows)), in_ddalpha("fd2", "Simpl_FD")(points, rows), atol=1e-12
    )


@pytest.mark.parametrize("tied", [False, True])
def test_modified_band_depth_of_one_channel(tied):
    """ddalpha pairs each value at or below x with each at or above, and so miscounts those at x."""
    points, rows = samples(9, tied=tied)
    ours, theirs = dk.depth(points, dk.Curves(rows)), in_ddalpha("fd1", "Simpl_FD")(points, rows)
    assert_allclose(ours, [float(modified_band(x, rows, [1] * 9)) for x in points])
    equal = (rows == points[:, None]).sum(axis=1)
    excess = (equal * (equal + 1) / 2).mean(axis=1) / (30 * 29 / 2)
    assert_allclose(theirs, ours + excess)


@pytest.mark.parametrize(
    ("name", "count"), [("halfspace", brute.tukey_count), ("simplicial", brute.simplicial_count)]
)
def test_tied_curves_of_two_channels(name, count):
    """ddalpha's angles do not see that three points are on a line, so brute force decides."""
    points, rows = (x.astype(int) for x in samples(3, 2, tied=True))
    points, rows = points[5:11], rows[15:]
    total = 15 if name == "halfspace" else 455
    expected = [np.mean([count(x[t], rows[:, t]) for t in range(3)]) / total for x in points]
    assert_allclose(dk.depth(points, dk.Curves(rows), dk.integrated(name)), expected)


@pytest.mark.parametrize("tied", [False, True])
def test_band_depth(tied):
    points, rows = samples(5, tied=tied)
    ours = dk.depth(points, dk.Curves(rows), "band")
    assert_allclose(ours, [float(band(x, rows, None)) for x in points])
    assert_allclose(ours, in_ddalpha("BD")(points, rows))
