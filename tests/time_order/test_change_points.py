"""Change points: their places, their kinds, and how often there are false ones."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from statsmodels.datasets import nile

import depthkit as dk
from validation.accuracy.time_order import (
    STEADY,
    autoregressive,
    middle_third,
    nine_steps,
    rand_index,
)

DAYS = pd.date_range("2026-01-01", periods=120)


def stepped(rng, step=6.0):
    X = pd.DataFrame(rng.standard_normal((120, 2)), columns=["a", "b"])
    X.loc[70:, "b"] += step
    return X


def summary(found):
    return found[["position", "part", "column"]].to_numpy().tolist()


def test_the_nile_changed_in_1899():
    table = nile.load_pandas().data
    for held in (table, table.set_index("year"), table.set_index("year")["volume"]):
        assert dk.change_points(held)[["position", "label"]].to_numpy().tolist() == [[28, 1899]]


@pytest.mark.parametrize("change", ["location", "spread", "dependence"])
def test_each_kind_of_change_is_found_and_named(rng, change):
    every = [middle_third(rng, change) for _ in range(5)]
    assert np.mean([rand_index(*each) for each in every]) > 0.75
    assert pd.concat([dk.change_points(X) for X, _ in every])["part"].mode()[0] == change


def test_many_steps_are_not_taken_for_dependence(rng):
    assert rand_index(*nine_steps(rng)) > 0.9
    assert rand_index(rng.standard_normal(500) + 3 * (labels := np.arange(500) // 50), labels) > 0.9


def test_a_short_burst_in_a_long_series(rng):
    x = rng.standard_normal(20_000)
    x[9000:9040] += 8
    assert dk.change_points(x)["position"].tolist() == [9000, 9040]


@pytest.mark.parametrize(("name", "most"), [("Independent", 0.27), ("AR(0.8)", 0.3)])
def test_false_changes_come_at_the_rate_alpha(rng, name, most):
    found = [len(dk.change_points(STEADY[name](rng, 200), alpha=0.2)) for _ in range(150)]
    assert 0.08 < np.mean(np.array(found) > 0) < most


@pytest.mark.parametrize("name", [*STEADY][6:])
def test_dependence_and_trends_are_no_pile_of_changes(rng, name):
    assert np.mean([len(dk.change_points(STEADY[name](rng, 300))) for _ in range(8)]) <= 1


def test_a_step_in_dependent_rows(rng):
    x = autoregressive(rng, 300, 0.5)[:, 0] + 3 * (np.arange(300) >= 100)
    assert dk.change_points(x)["position"].tolist() == pytest.approx([100], abs=2)
    assert len(dk.change_points(autoregressive(rng, 300, 0.9), serial=False)) > 2


@pytest.mark.parametrize("values", [(0, 1), ("old", "new"), (2.5, 7.25), (1.0, np.nan)])
def test_a_step_with_no_noise(values):
    assert dk.change_points(pd.Series(np.repeat(values, 50)))["position"].tolist() == [50]


def test_a_constant_column_changes_nothing(rng):
    assert summary(dk.change_points(stepped(rng).assign(c=7))) == [[70, "location", "b"]]
    none = dk.change_points(np.ones(50))
    assert (len(none), [*none]) == (0, ["position", "label", "pvalue", "part", "column"])


def test_a_mixed_table(rng):
    X = stepped(rng, 0).assign(site=np.append(rng.choice([*"ab"], 70), rng.choice([*"cd"], 50)))
    X.loc[::9, "a"] = np.nan
    assert summary(dk.change_points(X)) == [[70, "categories", "site"]]


def test_curves(rng):
    values = rng.standard_normal((80, 12)).cumsum(axis=1) / 3
    values[50:, 4] += 6
    found = dk.change_points(dk.Curves(values, grid=np.arange(12) * 10.0))
    assert found[["position", "column"]].to_numpy().tolist() == [[50, 40]]


def test_a_season_goes_in_given(rng):
    month = np.arange(240) % 12
    x = 10 * np.sin(month / 12 * 2 * np.pi) + rng.standard_normal(240) + 3 * (np.arange(240) >= 150)
    table = pd.DataFrame({"x": x, "month": pd.Categorical(month)})
    for X, season in ((table, "month"), (x, table[["month"]])):
        found = dk.change_points(X, given=season, alpha=0.01)
        assert found["position"].tolist() == pytest.approx([150], abs=1)


def mean_shift(pattern, reference):
    return np.abs(pattern.mean(axis=0) - reference.mean(axis=0)).max()


@pytest.mark.parametrize("statistic", ["energy", mean_shift, ["energy", "smooth"]])
def test_any_statistic(rng, statistic):
    found = dk.change_points(stepped(rng), statistic=statistic)
    assert found[["position", "column"]].to_numpy().tolist() == [[70, "b"]]


def test_objects_must_be_declared_independent():
    words = ["a" * (k % 3 + 9 * (k >= 25)) for k in range(40)]
    options = {"metric": lambda a, b: abs(len(a) - len(b))}
    with pytest.raises(ValueError, match="pass serial=False"):
        dk.change_points(words, **options)
    assert dk.change_points(words, serial=False, **options)["position"].tolist() == [25]


@pytest.mark.parametrize("held", ["index", "periods", "column", "text", "polars"])
def test_the_dates_label_the_change(rng, held):
    X = stepped(rng)
    X = {
        "index": X.set_axis(DAYS),
        "periods": X.set_axis(DAYS.to_period()),
        "column": X.assign(day=DAYS),
        "text": X.assign(day=DAYS.strftime("%F")),
        "polars": pl.from_pandas(X.assign(day=DAYS)),
    }[held]
    assert [str(label)[:10] for label in dk.change_points(X)["label"]] == ["2026-03-12"]


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from([1e-6, 3.0, 1e9]))
def test_units_and_threads_change_nothing(seed, unit):
    X = (
        autoregressive(np.random.default_rng(seed), 150, 0.5, 2)
        + 3 * (np.arange(150) >= 60)[:, None]
    )
    assert_frame_equal(dk.change_points(X * [unit, 1], n_jobs=2), dk.change_points(X.tolist()))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda X: X.set_axis(DAYS[::-1]), {}, "dates of X do not rise"),
        (lambda X: X.assign(day=DAYS.insert(5, pd.NaT)[:120]), {}, "do not rise: see NaT in row 5"),
        (lambda X: X.rename_axis("year")[::-1], {}, "times of X do not rise"),
        (lambda X: X[:19], {}, "too short: it has 19 rows"),
        (lambda X: X, {"alpha": 0}, "alpha must be above 0"),
        (lambda X: X, {"given": "c"}, "names no column"),
        (lambda X: X.assign(c=["u", "v"] * 60, d="w"), {"given": "c"}, "must be numbers"),
    ],
)
def test_bad_input_names_its_cause(rng, change, options, message):
    with pytest.raises(ValueError, match=message):
        dk.change_points(change(stepped(rng)), **options)


def test_a_series_is_blamed_by_its_name_and_a_tuple_names_covariates(rng):
    frame = pd.DataFrame({"x": rng.random(80), "flow": rng.random(80) + (np.arange(80) >= 40)})
    assert dk.change_points(frame["flow"])["column"].tolist() == ["flow"]
    assert_frame_equal(dk.change_points(frame, given=("x",)), dk.change_points(frame, given="x"))


def test_labels_for_each_row_are_not_taken_for_numbered_columns(rng):
    frame, labels = pd.DataFrame(rng.random((80, 4))), np.arange(80) % 2
    for strata in (labels.tolist(), pd.Index(labels)):
        result = dk.k_sample_test(frame, by=np.arange(80) // 40, strata=strata, resamples=19)
        assert (result.design, len(result.columns)) == ("within 2 strata", 4)
