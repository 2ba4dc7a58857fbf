"""The depths of curves, against their definitions in fractions and against statsmodels."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.graphics.functional import banddepth

import depthkit as dk

pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth")
NAMES = ["modified_band", "band", "extremal"]


def holds(first, second, x):
    """Comparisons with a gap are false, so a gap excludes nothing."""
    return ~(((first > x) & (second > x)) | ((first < x) & (second < x)))


def band(x, rows, spacing):
    pairs = [*combinations(rows, 2)]
    return Fraction(sum(bool(holds(a, b, x).all()) for a, b in pairs), len(pairs))


def modified_band(x, rows, spacing):
    total = weight = 0
    for t in np.flatnonzero(~np.isnan(x)):
        if pairs := [*combinations(rows[~np.isnan(rows[:, t]), t], 2)]:
            total += spacing[t] * Fraction(
                sum(bool(holds(a, b, x[t])) for a, b in pairs), len(pairs)
            )
            weight += spacing[t]
    return total / weight


def extremal(x, rows, spacing):
    seen = (~np.isnan(rows)).sum(axis=0)

    def word(y):
        gaps = np.abs((rows < y).sum(axis=0) - (rows > y).sum(axis=0))
        times = np.flatnonzero(~np.isnan(y) & (seen > 1))
        levels = sorted(1 - Fraction(int(gaps[t]), int(seen[t])) for t in times)
        return [levels[k * len(levels) // len(y)] for k in range(len(y))]

    return Fraction(sum(word(row) <= word(x) for row in rows), len(rows))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("size", "times"), [(5, 2), (12, 7), (64, 3), (70, 5)])
@pytest.mark.parametrize("gaps", [0, 0.25])
@pytest.mark.parametrize("levels", [4, 1000])
def test_against_brute_force(name, size, times, gaps, levels):
    rng = np.random.default_rng(size)
    values = (
        rng.integers(levels, size=(size + 6, 1)) + rng.integers(levels // 2, size=(size + 6, times))
    ) * 1.0
    values[:, 1:][rng.random((size + 6, times - 1)) < gaps] = np.nan
    grid = rng.integers(1, 4, times).cumsum()
    spacing = [Fraction(step) for step in np.gradient(grid)]
    rows, brute = values[:size], globals()[name]
    expected = np.array([brute(x, rows, spacing) for x in values[-16:]], dtype=float)
    model = dk.Depth(dk.Curves(rows / 10 + 0.7, grid), name)
    assert_allclose(model(values[-16:] / 10 + 0.7), expected, atol=1e-14)
    assert_allclose(
        dk.depth(dk.Curves(rows, grid), statistic=name), model(rows / 10 + 0.7), atol=1e-14
    )
    left_out = [brute(rows[k], np.delete(rows, k, 0), spacing) for k in range(4)]
    assert_allclose(model.leave_one_out()[:4], np.array(left_out, dtype=float), atol=1e-14)


def test_against_statsmodels():
    """Its band depth goes by extreme ranks, which is right only if no curves cross."""
    rng = np.random.default_rng(0)
    crossing, apart = rng.standard_normal((40, 9)).cumsum(1), rng.random((40, 1)) + np.arange(9)
    assert_allclose(dk.depth(dk.Curves(crossing)), banddepth(crossing, "MBD"))
    assert_allclose(dk.depth(dk.Curves(apart), statistic="band"), banddepth(apart, "BD2"))
    ours = dk.depth(dk.Curves(crossing), statistic="band")
    assert_allclose(ours, [float(band(x, crossing, None)) for x in crossing])
    assert not np.allclose(ours, banddepth(crossing, "BD2"))


def test_values_that_differ_only_in_their_last_bits_keep_their_order():
    column = 1 + np.random.default_rng(0).permutation(3000) * 2.0**-45
    found = dk.depth(dk.Curves(column[:, None]), statistic=dk.integrated("halfspace"))
    assert_array_equal(found, dk.depth(np.argsort(np.argsort(column))))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from(NAMES), st.integers(0, 999))
def test_a_monotone_map_at_each_time_changes_nothing(name, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(9, size=(15, 6))
    moved = np.exp(values / 3) * rng.choice([-1e6, 1e-6, 1], 6) + 1
    found, expected = (dk.depth(dk.Curves(x), statistic=name) for x in (moved, values))
    assert_allclose(found, expected, atol=1e-14)


def test_several_channels():
    values = np.random.default_rng(0).standard_normal((15, 4, 2))
    curves, flat = dk.Curves(values), dk.Curves(values.reshape(15, 8))
    each = [dk.depth(values[:, t], statistic="simplicial") for t in range(4)]
    assert_allclose(dk.depth(curves), np.mean(each, axis=0))
    for name in ("band", "extremal"):
        assert_array_equal(dk.depth(curves, statistic=name), dk.depth(flat, statistic=name))
