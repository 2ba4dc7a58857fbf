"""The geometry of the bagplot."""

import numpy as np
import pytest
from matplotlib.path import Path
from numpy.testing import assert_array_equal

import depthkit as dk


@pytest.mark.parametrize("planted", [0, 1, 4])
def test_the_bag_holds_half_and_the_fence_finds_outliers(planted, rng):
    rows = rng.random((400, 2))
    rows[:planted] += 4
    parts = dk.plot.bag(rows)
    assert Path(parts.bag).contains_points(rows).mean() == pytest.approx(0.5, abs=0.02)
    assert_array_equal(parts.outliers, np.arange(400) < planted)
    assert_array_equal(parts.median, dk.median(rows))


def test_a_flat_bag_condemns_no_large_minority(rng):
    visits = np.column_stack([rng.negative_binomial(0.4, 0.57, 3000), rng.poisson(1.4, 3000)])
    assert dk.plot.bag(visits).outliers.mean() <= 0.05
    # The cylinders and gears of the 32 cars in Motor Trend, 1974.
    kinds = [[4, 3], [4, 4], [4, 5], [6, 3], [6, 4], [6, 5], [8, 3], [8, 5]]
    assert dk.plot.bag(np.repeat(kinds, [1, 8, 2, 2, 4, 1, 12, 2], axis=0)).outliers.sum() <= 2


def test_a_flat_bag_still_flags_anscombes_lone_points():
    x = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
    third = [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73]
    fourth = [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.5, 5.56, 7.91, 6.89]
    for columns, lone in (((x, third), 2), (([8] * 7 + [19] + [8] * 3, fourth), 7)):
        assert np.flatnonzero(dk.plot.bag(np.transpose(columns)).outliers).tolist() == [lone]
