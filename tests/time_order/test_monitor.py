"""The monitor: its run length, what it sees, and streams that come in any pieces."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import depthkit as dk
from validation.accuracy.time_order import (
    CHANGES,
    PROCESSES,
    autoregressive,
    steps_to_signal,
    sticky,
)

DAYS = pd.date_range("2026-01-01", periods=340)


def mixed(rng, size=340):
    X = pd.DataFrame(autoregressive(rng, size, 0.6, 2).round(1), columns=["a", "b"])
    return X.assign(b=X["b"].mask(rng.random(size) < 0.05), site=sticky(rng, size))


def first_signal(found):
    return found.loc[found["signal"].idxmax(), ["part", "column"]].tolist()


@pytest.mark.parametrize(
    "process",
    [
        *PROCESSES.values(),
        lambda r, n: r.poisson(2, (n, 2)),
        lambda r, n: r.lognormal(size=(n, 40)),
    ],
)
def test_the_run_length(rng, process):
    monitors = [dk.Monitor(process(rng, 200), run_length=30) for _ in range(20)]
    steps = [steps_to_signal(each, process(rng, 300)) for each in monitors for _ in range(8)]
    assert 20 < np.mean(steps) < 48


@pytest.mark.parametrize(
    ("change", "most"),
    [
        ("Shift of 1", 18),
        ("1.5 times the spread", 15),
        ("Half the spread", 15),
        ("Correlation of 0.7", 75),
    ],
)
def test_a_lasting_change_is_seen_soon(rng, change, most):
    monitors = [dk.Monitor(rng.standard_normal((500, 3))) for _ in range(3)]
    streams = CHANGES[change](rng.standard_normal((12, 200, 3)))
    assert np.mean([steps_to_signal(each, new) for each in monitors for new in streams]) < most


def test_it_names_the_column_and_starts_afresh(rng):
    monitor = dk.Monitor(pd.DataFrame(rng.standard_normal((500, 3)), columns=[*"abc"]))
    quiet = np.array([[1.0, 1, 0], [-1, -1, 1], [1, -1, -1], [-1, 1, 0]] * 10)
    assert first_signal(copy.copy(monitor).update([[0, 0, 0], [0, 0, 40]])) == ["outlier", "c"]
    assert first_signal(copy.copy(monitor).update(quiet * 0.05))[0] == "spread"
    found = monitor.update(quiet + np.array([0, 1.3, 0]))
    assert first_signal(found) == ["location", "b"]
    assert found["score"][found["signal"].idxmax() + 1] < 0.7
    assert monitor.steps == 40


@pytest.mark.parametrize(
    "statistic", ["auto", "halfspace", "neighbors", lambda x, X: np.abs(x).max()]
)
def test_a_wild_row_signals_at_once_and_only_once(rng, statistic):
    monitor = dk.Monitor(autoregressive(rng, 500, 0.5, 2), statistic)
    found = monitor.update([[0, 0], [1e6, 0], [0.5, 0]])
    assert found["signal"].tolist() == [False, True, False]
    assert found["column"][1] == 0


def test_rows_may_come_in_any_pieces_and_across_a_pickle(rng):
    X = mixed(rng).set_axis(DAYS)
    monitor = dk.Monitor(X[:300], run_length=20)
    whole, pieces = copy.copy(monitor).update(X[300:]), [monitor.update(X[300:310])]
    monitor = pickle.loads(pickle.dumps(monitor))
    size = len(pickle.dumps(monitor))
    pieces += [monitor.update(X[k : k + 1]) for k in range(310, 325)]
    pieces += [monitor.update(X.iloc[k]) for k in range(325, 340)] + [monitor.update(X[:0])]
    assert_frame_equal(pd.concat(pieces), whole, check_freq=False, check_dtype=False)
    assert len(pickle.dumps(monitor)) == pytest.approx(size, abs=20)


def test_a_new_level_and_a_constant_column(rng):
    X = mixed(rng).assign(c=7.0)
    monitor, usual = dk.Monitor(X, run_length=100), X[-10:].reset_index(drop=True)
    assert first_signal(copy.copy(monitor).update(usual.assign(site="z")))[1] == "site"
    assert first_signal(monitor.update(usual.assign(c=8.0)))[1] == "c"
    numbers = dk.Monitor(np.column_stack([rng.standard_normal(200), np.ones(200)]), run_length=50)
    assert numbers.update([[0, 1], [0, 1.1]])[["signal", "column"]].to_numpy()[1].tolist() == [
        True,
        1,
    ]


def test_curves(rng):
    values = rng.standard_normal((230, 15)).cumsum(axis=1)
    monitor = dk.Monitor(dk.Curves(values[:200]), run_length=100)
    values[200:, 6] += 3
    assert first_signal(monitor.update(dk.Curves(values[200:])))[1] == 6


def test_a_season_goes_in_given(rng):
    day = np.arange(440) % 7
    X = pd.DataFrame({"x": 9 * (day > 4) + rng.standard_normal(440), "day": pd.Categorical(day)})
    monitor = dk.Monitor(X[:400], given="day")
    found = pickle.loads(pickle.dumps(monitor)).update(X[400:].assign(x=X["x"][400:] + 2))
    assert found["signal"][:10].any()
    assert set(found["column"]) == {"x"}


@pytest.mark.parametrize("held", [lambda X: X, pl.from_pandas])
def test_a_column_of_dates_is_the_axis(rng, held):
    X = pd.DataFrame({"day": DAYS, "x": rng.standard_normal(340)})
    monitor = dk.Monitor(held(X[:300]), run_length=50)
    assert monitor.update(held(X[300:302])).index.equals(DAYS[300:302])
    assert monitor.update(X.iloc[302]).index.equals(DAYS[302:303])
    assert monitor.update(0.3).index.tolist() == [3]


def test_bad_rows_change_nothing(rng):
    X = pd.DataFrame(autoregressive(rng, 340, 0.6, 2), DAYS)
    monitor = dk.Monitor(X[:300], run_length=50)
    monitor.update(X[300:310])
    expected = copy.copy(monitor).update(X[310:])
    for new, message in [
        (X[305:], "has seen 2026-11-06"),
        (X[310:][::-1], "dates of new do not rise"),
        (X[310:].mask(X[310:] > 1), "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            monitor.update(new)
    assert_frame_equal(monitor.update(X[310:]), expected)


def test_a_reference_with_a_trend_is_named(rng):
    X = pd.DataFrame({"a": rng.random(500), "b": rng.standard_normal(500) + np.arange(500) / 50})
    with pytest.warns(UserWarning, match="not steady: it has a trend.* in 'b',"):
        monitor = dk.Monitor(X)
    assert pickle.loads(pickle.dumps(monitor)).steps == 0  # With no second warning.


def test_a_short_reference_says_what_it_can_hold(rng):
    with pytest.raises(ValueError, match="at most 50, not 200"):
        dk.Monitor(rng.random(100))
    with pytest.raises(ValueError, match="too short"):
        dk.Monitor(rng.random(10), run_length=3)
    with pytest.raises(TypeError, match="takes no eta"):
        dk.Monitor(rng.random(500), eta="rank")


def test_angles_and_compositions_in_time_order(rng):
    errors = autoregressive(rng, 400, 0.6, 3) / 4
    errors[300:, 0] += 1.5
    parts = dk.Compositions(pd.DataFrame(np.exp(errors), columns=[*"abc"]))
    for data, column in ((dk.Angles(errors[:, 0] * 57 % 360, 360), None), (parts, "a")):
        found = dk.change_points(data)
        assert found[["position", "column"]].to_numpy().tolist() == [[300, column]]
        assert len(dk.plot.changes(data, found)) == 1
        monitor = pickle.loads(pickle.dumps(dk.Monitor(data[:300], run_length=100)))
        assert first_signal(monitor.update(data[300:310]))[1] == column
        assert dk.k_sample_test(data[:300], data[300:], serial=True).pvalue < 0.01
