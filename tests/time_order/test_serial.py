"""Tests of groups, and charts of subgroups, whose rows depend on those before them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import depthkit as dk
from depthkit.conditional import Autoregression
from validation.accuracy.time_order import STEADY, autoregressive, halves

DAYS = pd.date_range("2026-01-01", periods=200)


@pytest.mark.parametrize("name", ["Independent", "AR(0.8)", "AR(0.9) with as much noise"])
def test_the_size(rng, name):
    assert (
        0.015
        < np.mean([halves(STEADY[name](rng, 200), serial=True) <= 0.05 for _ in range(250)])
        < 0.12
    )


def test_independent_rows_lose_almost_no_power(rng):
    every = rng.standard_normal((150, 100)) + 0.6 * (np.arange(100) >= 50)
    powers = [np.mean([halves(x, serial=each) <= 0.05 for x in every]) for each in (True, False)]
    assert powers[0] > powers[1] - 0.05 > 0.6


def test_rising_dates_in_unbroken_stretches_are_serial_by_default(rng):
    X = pd.DataFrame(autoregressive(rng, 200, 0.8, 2), DAYS, ["a", "b"])
    late = DAYS[80] <= DAYS
    serial = dk.k_sample_test(X.to_numpy(), by=late, serial=True)
    for found in (dk.k_sample_test(X, by=late), dk.k_sample_test(X[:80], X[80:])):
        assert (found.design, found.pvalue) == ("rows in time order", serial.pvalue)
    assert dk.k_sample_test(X[80:], X[:80]).design == "rows in time order"
    for found in (
        dk.k_sample_test(X, by=late, serial=False),
        dk.k_sample_test(X, by=DAYS.day_of_week > 4),
        dk.k_sample_test(X[::-1], by=late),
        dk.k_sample_test(X[:120], X[80:]),
        dk.k_sample_test(X[:80], X[80:].tz_localize("UTC")),
    ):
        assert found.design == "independent rows"
    assert dk.k_sample_test(X, by=late, strata=DAYS.day_of_week).design == "within 7 strata"


def test_effects_and_shifts_stay_in_the_original_units(rng):
    X = 10 * autoregressive(rng, 400, 0.7, 2) + [[30, 0]] * (np.arange(400) >= 200)[:, None]
    serial, plain = (dk.k_sample_test(X[:200], X[200:], serial=each) for each in (True, False))
    kept = ["effect", "shift", "typical sample 1"]
    assert_allclose(serial.columns[kept], plain.columns[kept])
    assert serial.columns["pvalue"][0] < 0.01


def test_the_interval_of_a_shift_allows_for_dependence(rng):
    every = (np.split(autoregressive(rng, 300, 0.7), 2) for _ in range(100))
    lines = [dk.k_sample_test(*pair, serial=True, resamples=9).columns.loc[0] for pair in every]
    assert 0.88 < np.mean([line["low"] < 0 < line["high"] for line in lines]) < 1


def test_pairs_of_stretches_and_curves(rng):
    X = autoregressive(rng, 300, 0.6, 6) + 4 * (np.arange(300) >= 200)[:, None]
    for data in (X, dk.Curves(X)):
        found = dk.k_sample_test(data, by=np.arange(300) // 100, serial=True, pairs=True)
        assert (found.pairs["pvalue"] <= 0.01).tolist() == [False, True, True]


def test_bad_series_are_refused(rng):
    x = pd.Series(rng.random(200), DAYS)
    with pytest.raises(ValueError, match="dates of sample 2 do not rise"):
        dk.k_sample_test(x[:100], x[100:][::-1], serial=True)
    with pytest.raises(ValueError, match="too short"):
        dk.k_sample_test(x[:5], x[5:10], serial=True)


def test_subgroups_of_dependent_rows_signal_at_the_rate_alpha(rng):
    def rate(**options):
        new, clean = autoregressive(rng, 300, 0.8, 2), autoregressive(rng, 400, 0.8, 2)
        ax = dk.plot.control_chart(new, clean, "energy", size=5, alpha=0.1, **options)
        return np.mean(ax.lines[0].get_ydata() <= 0.1)

    assert 0.05 < np.mean([rate() for _ in range(4)]) < 0.16
    assert rate(serial=False) > 0.3


def test_a_column_that_the_past_does_not_predict_stays_as_it_is(rng):
    rows = np.hstack([autoregressive(rng, 500, 0.8), autoregressive(rng, 500, 0)])
    rows[::11] = np.nan
    model = Autoregression(rows, np.zeros(2, bool), np.zeros(2), rng)
    assert_array_equal(model.innovations[:, 1], rows[:, 1])
    assert_array_equal(np.isnan(model.innovations), np.isnan(rows))
    assert abs(pd.Series(model.innovations[:, 0]).autocorr()) < 0.1


def test_one_column_may_follow_another(rng):
    first = rng.standard_normal(501)
    rows = np.column_stack([first[1:], first[:-1] + 0.3 * rng.standard_normal(500)])
    errors = Autoregression(rows, np.zeros(2, bool), np.zeros(2), rng).innovations
    assert abs(np.corrcoef(errors[1:, 1], errors[:-1, 0])[0, 1]) < 0.15
