"""Regions and bands hold new points at the stated rate, no more and no less."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import depthkit as dk
from depthkit._core.calibration.coverage import Coverage
from validation.accuracy.coverage import DATA, coverages, relative_volumes, skewed_curves, walks


@pytest.mark.parametrize("name", DATA)
def test_the_mean_coverage(name):
    assert 0.88 < coverages(DATA[name], 99, 60, coverage=0.9).mean() < 0.92


@pytest.mark.parametrize("name", DATA)
def test_a_tolerance_region_is_as_sure_as_stated(name):
    found = coverages(DATA[name], 200, 80, coverage=0.8, confidence=0.75)
    assert 0.66 < (found >= 0.8).mean() < 0.93


@pytest.mark.parametrize("confidence", [None, 0.5])
@pytest.mark.parametrize(
    "statistic", ["halfspace", "energy", lambda pattern, rows: np.abs(pattern - rows.mean(0)).max()]
)
def test_any_statistic(statistic, confidence):
    asked = {"statistic": statistic, "coverage": 0.9, "confidence": confidence}
    assert 0.87 < coverages(DATA["gamma, 5 columns"], 59, 30, **asked).mean() < 0.94


def test_the_default_is_small_and_follows_skew(rng):
    assert relative_volumes(3).mean() < 1.2
    rows = rng.lognormal(sigma=0.8, size=(500, 2))
    ours, ellipse = (dk.region(rows, None, name, coverage=0.95) for name in (None, "mahalanobis"))
    assert ours.volume < 0.8 * ellipse.volume


def test_the_default_ignores_units(rng):
    rows, points = rng.gamma(2, size=(2, 300, 3))
    expected = dk.region(rows, coverage=0.8).contains(points)
    units = np.array([1e-4, 1, 1e6])
    assert_array_equal(dk.region(rows * units, coverage=0.8).contains(points * units), expected)


def test_a_tolerance_region_is_bounded_where_the_depth_vanishes(rng):
    rows = rng.standard_normal((200, 2))
    region = dk.region(rows, statistic="halfspace", coverage=0.95, confidence=0.9)
    assert not region.exact
    assert 15 < region.volume < 45


def test_the_region_of_a_distribution():
    region = dk.region(stats.norm(), coverage=0.95)
    assert_allclose([region.lower, region.upper], [-1.96, 1.96], atol=0.06)


@pytest.mark.parametrize(
    ("asked", "rows"),
    [((0.95, None), 19), ((0.99, None), 99), ((0.95, 0.95), 59), ((0.9, 0.99), 44)],
)
def test_wilks_least_samples(asked, rows):
    coverage = Coverage(*asked)
    assert (coverage.least_rows, coverage.rank(rows), coverage.rank(rows - 1)) == (rows, 1, 0)


@pytest.mark.parametrize(
    ("name", "confidence", "needed"),
    [("normal, 2 columns", None, 19), ("normal, 2 columns", 0.95, 71), ("random walks", None, 19)],
)
def test_too_few_rows(rng, name, confidence, needed):
    rows = DATA[name](rng, needed)
    with pytest.raises(ValueError, match=f"needs at least {needed} .*there are {needed - 1}"):
        dk.region(rows[1:], coverage=0.95, confidence=confidence)
    assert np.isfinite(dk.region(rows, coverage=0.95, confidence=confidence).upper).all()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "either a level"),
        ({"level": 0.1, "coverage": 0.9}, "either a level"),
        ({"level": 0.1, "confidence": 0.9}, "either a level"),
        ({"coverage": 95}, "coverage must be a fraction"),
        ({"coverage": 0.5, "confidence": 1}, "confidence must be a fraction"),
        ({"coverage": 0.5, "eta": "rank"}, "takes no eta"),
    ],
)
def test_bad_arguments(asked, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dk.region(np.arange(50), **asked)


@pytest.mark.parametrize(("statistic", "dimension"), [(None, 2), (None, 6), ("projection", 3)])
def test_an_empty_region_says_so(rng, statistic, dimension):
    with pytest.warns(UserWarning, match="The region is empty.*coverage=0.99"):
        region = dk.region(rng.gamma(1, size=(60, dimension)), 0.99, statistic)
    assert (region.empty, region.volume) == (True, 0)
    assert repr(region).startswith("<Empty region where")


def test_a_region_that_holds_no_row_is_not_empty():
    assert not dk.region([[0, 0], [2, 0], [0, 2], [2, 2]], 0.5).empty


@pytest.mark.parametrize("asked", [{}, {"confidence": 0.9, "statistic": "halfspace"}])
def test_frames_and_pickles(rng, asked):
    frame = pd.DataFrame(rng.standard_normal((200, 2)), range(200, 0, -1), ["a", "b"])
    region = dk.region(frame, coverage=0.95, **asked)
    again, inside = pickle.loads(pickle.dumps(region)), region.contains(frame)
    assert inside.index.equals(frame.index)
    assert inside.equals(again.contains(frame[["b", "a"]]))
    assert (repr(again), list(region.lower.index)) == (repr(region), ["a", "b"])


def test_a_band_holds_just_the_curves_between_its_edges(rng):
    values = np.stack([walks(rng, 1000).values, 1000 * skewed_curves(rng, 1000).values], axis=-1)
    values[:, 0], values[rng.random((1000, 40)) < 0.2] = 0, np.nan
    curves = dk.Curves(values)
    with pytest.warns(UserWarning, match="observed as these are, and fewer complete ones"):
        band = pickle.loads(pickle.dumps(dk.region(curves[:500], coverage=0.8)))
    assert repr(band) == "<Band of 80% coverage at 40 times, for incomplete curves>"
    assert band.lower.shape == band.upper.shape == (40, 2)
    between = ~((values < band.lower) | (values > band.upper)).any(axis=(1, 2))
    assert_array_equal(band.contains(curves), between)
    assert 0.73 < between[500:].mean() < 0.87
    middle = np.nanmedian(values[:, -1, 1])
    assert band.upper[-1, 1] - middle > 1.8 * (middle - band.lower[-1, 1])


def test_a_tolerance_interval_is_that_of_wilks(rng):
    values = rng.lognormal(size=93)
    interval = dk.region(values, coverage=0.95, confidence=0.95)
    assert (interval.lower, interval.upper) == (values.min(), values.max())


def test_a_band_of_few_curves_does_not_depend_on_the_seed(rng):
    curves = dk.Curves(rng.standard_normal((50, 12)).cumsum(axis=1))
    first, second = (dk.region(curves, coverage=0.9, rng=seed) for seed in (0, 1))
    assert np.array_equal(first.lower, second.lower)


def test_an_interval_ends_on_the_rows_that_it_contains(rng):
    for _ in range(10):
        x = rng.lognormal(size=200).round(1)
        interval = dk.region(x, coverage=0.9)
        inside = x[interval.contains(x)]
        assert interval.lower <= inside.min() < inside.max() <= interval.upper


@pytest.mark.parametrize("count", [80, 500])
def test_a_band_of_discrete_curves_keeps_their_common_values(rng, count):
    def rate(draw):
        bands = (dk.region(dk.Curves(draw((count, 10))), coverage=0.95) for _ in range(20))
        return np.mean([band.contains(draw((1000, 10))).mean() for band in bands])

    assert rate(lambda shape: rng.integers(1, 6, shape)) == 1
    assert rate(lambda shape: rng.integers(2, size=shape)) == 1
    assert 0.945 <= rate(lambda shape: rng.poisson(0.3, shape)) <= 0.99


@pytest.mark.parametrize("count", [150, 1000])
def test_quiet_times_do_not_widen_a_band_of_counts(rng, count):
    rates = 0.02 + 10 * np.sin(np.linspace(0, np.pi, 25)) ** 6
    samples = rng.poisson(rates, (15, count, 25))
    bands = [dk.region(dk.Curves(counts), coverage=0.9) for counts in samples]
    assert 0.87 < np.mean([band.contains(rng.poisson(rates, (500, 25))) for band in bands]) < 0.93
    assert all(15 < band.upper[12] < 26 for band in bands)


def test_a_band_of_rare_events_holds_enough_of_them(rng):
    samples = rng.random((60, 540, 24)) < 0.1
    bands = [dk.region(dk.Curves(x[:40]), coverage=0.9) for x in samples]
    assert np.mean([band.contains(x[40:]) for band, x in zip(bands, samples, strict=True)]) >= 0.9
    # Leaving out the ones at a single time would cost a tenth, so the width bounds it from above.
    assert np.mean([band.upper for band in bands]) < 1.2


@pytest.mark.parametrize(("confidence", "most"), [(None, 0.935), (0.5, 0.95)])
def test_a_band_from_curves_with_dropout_holds_complete_ones(rng, confidence, most):
    def rate():
        ends = rng.integers(5, 65, (60, 1))
        curves = dk.Curves(np.where(np.arange(40) < ends, walks(rng, 60).values, np.nan))
        band = dk.region(curves, coverage=0.9, confidence=confidence)
        return band.contains(walks(rng, 500)).mean()

    assert 0.885 < np.mean([rate() for _ in range(80)]) < most


def test_the_band_of_a_constant_channel_is_that_constant(rng):
    curves = dk.Curves(np.stack([rng.standard_normal((60, 5)), np.full((60, 5), 3e-4)], axis=-1))
    band = dk.region(curves, coverage=0.9)
    np.testing.assert_allclose([band.lower[:, 1], band.upper[:, 1]], 3e-4, 1e-9)
    assert 0.85 < band.contains(curves).mean() < 1


def test_an_interval_is_between_order_statistics(rng):
    x = np.sort(rng.lognormal(size=199))
    found = dk.region(rng.permutation(x), coverage=0.9)
    assert (found.lower, found.upper) == pytest.approx((x[9], x[-10]), rel=1e-14)


def test_rounding_does_not_choose_among_rows_that_tie(rng):
    x = rng.lognormal(size=300)
    inside = [
        dk.region(x * unit, coverage=0.9, statistic="spatial").contains(x * 1.0001 * unit)
        for unit in np.geomspace(1, 9, 12)
    ]
    assert len(np.unique(inside, axis=0)) == 1
