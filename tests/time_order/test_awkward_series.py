"""Series without noise, angles that go round, odd columns, and rows in odd forms."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import depthkit as dk

TIMES = np.arange(200)
DAY = pd.Timestamp("2026-01-01")


@pytest.fixture
def noise():
    return np.random.default_rng(0).standard_normal((200, 2))


@pytest.fixture
def frame(noise):
    return pd.DataFrame(noise, columns=["a", "b"])


@pytest.mark.parametrize("curve", [TIMES**2, 1.03**TIMES, np.sqrt(TIMES), np.sin(TIMES / 20)])
def test_a_curve_without_noise_has_no_changes(curve):
    assert dk.change_points(curve).empty


def test_a_smooth_column_hides_no_step_in_another(noise):
    X = np.column_stack([np.sin(TIMES / 20), noise[:, 0] + 4 * (TIMES >= 120)])
    assert dk.change_points(X)[["position", "column"]].to_numpy().tolist() == [[120, 1]]


@pytest.mark.parametrize("trend", [TIMES / 5, TIMES**2])
def test_a_trend_does_not_take_the_place_or_the_blame_of_a_step(noise, trend):
    found = dk.change_points(noise + np.column_stack([trend, 4 * (TIMES >= 150)]))
    assert found[["position", "column"]].to_numpy().tolist() == [[150, 1]]


def test_angles_that_wander_round_the_circle_have_no_changes(noise):
    assert dk.change_points(dk.Angles(30 * noise[:, 0].cumsum(), 360)).empty


def test_steps_round_the_whole_circle_are_all_found(noise):
    angles = dk.Angles(90 * (TIMES // 50) + 10 * noise[:, 0], 360)
    assert dk.change_points(angles)["position"].tolist() == [50, 100, 150]


@pytest.mark.filterwarnings("ignore:The reference is not steady")
def test_a_stored_monitor_knows_how_far_the_angles_have_turned(noise):
    angles = 8 * TIMES + 5 * noise[:, 0]
    whole = dk.Monitor(dk.Angles(angles[:100], 360), run_length=50)
    stored = pickle.loads(pickle.dumps(whole))
    first = stored.update(angles[100:160])
    rest = pickle.loads(pickle.dumps(stored)).update(angles[160:])
    assert_frame_equal(pd.concat([first, rest]), whole.update(angles[100:]))


def test_an_angle_far_from_its_prediction_signals_however_far(noise):
    angles = np.zeros(200)
    for t in TIMES[1:]:
        angles[t] = 0.9 * angles[t - 1] + 4 * noise[t, 0]
    stored = pickle.dumps(dk.Monitor(dk.Angles(angles, 360), run_length=50))
    for jump in (60, 140, 160, 175):
        assert pickle.loads(stored).update([0, 0, jump])["signal"].tolist() == [False, False, True]


def test_elapsed_time_is_the_axis(frame):
    frame = frame.assign(b=frame["b"] + 4 * (TIMES >= 120), elapsed=pd.to_timedelta(TIMES, "s"))
    found = dk.change_points(frame)[["label", "column"]]
    assert found.to_numpy().tolist() == [[pd.Timedelta(seconds=120), "b"]]


def test_times_alone_are_refused():
    with pytest.raises(ValueError, match="only the times 't'"):
        dk.change_points(pd.DataFrame({"t": pd.date_range(DAY, periods=30)}))


def test_a_reference_may_have_a_column_with_no_values(frame):
    monitor = dk.Monitor(frame.assign(c=np.nan), run_length=50)
    found = monitor.update([[0, 0, np.nan], [0, 9, np.nan]])
    assert found["signal"].tolist() == [False, True]
    assert found.loc[1, "column"] == "b"


@pytest.mark.parametrize("form", [dict, pd.Series])
@pytest.mark.parametrize("columns", [["b"], ["a", "b"]])
def test_one_row_may_be_named_values(frame, form, columns):
    monitor, row = dk.Monitor(frame[columns], run_length=50), {"b": 9.0, "a": 0.0}
    monitor.update(frame[columns][:3])
    found = monitor.update(form({name: row[name] for name in reversed(columns)}))
    assert found[["signal", "column"]].to_dict("index") == {3: {"signal": True, "column": "b"}}


@pytest.mark.parametrize("later", [DAY.tz_localize("UTC"), DAY.to_period("M")])
def test_dates_of_another_form_are_refused(frame, later):
    monitor = dk.Monitor(frame, run_length=50)
    monitor.update(frame[:1].set_axis([DAY]))
    with pytest.raises(ValueError, match="in one form"):
        monitor.update(frame[:1].set_axis([later]))
