"""How many rows the detector flags, what must not change that, and what it reports."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import depthkit as dk
from depthkit.learn import DepthOutlierDetector as Detector


def flagged(X, *statistic, **parameters):
    return np.flatnonzero(Detector(*statistic, **parameters).fit_predict(X) < 0).tolist()


def people(rng, size=300):
    sex = rng.choice(["f", "m"], size)
    height = (165 + 13 * (sex == "m") + rng.normal(0, 3, size)).round()
    frame = pd.DataFrame(
        {
            "sex": sex,
            "height": height,
            "weight": (height - 105 + rng.normal(0, 2, size)).round(1),
            "income": rng.lognormal(10, 0.6, size),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300, size=size), "D"),
            "grade": pd.Categorical(rng.choice([*"abc"], size), [*"abc"], ordered=True),
        }
    )
    frame.loc[rng.random(size) < 0.05, "income"] = np.nan
    return frame.set_axis([f"p{k}" for k in range(size)])


def test_a_row_off_a_line_or_a_curve(rng):
    x = np.arange(150.0)
    for y in (3 * x + 2, (x - 70) ** 2 / 30):
        X = np.column_stack([x, y + rng.normal(0, 0.5, 150) + 40 * (x == 60)])
        assert 60 in flagged(X)
        assert len(flagged(X)) <= 4


def test_a_fifth_of_the_rows_in_another_unit(rng):
    X = rng.normal(50, 5, (200, 5))
    X[:40, 2] *= 10
    report = Detector().fit(X).report(X).query("row < 40")
    assert sorted(report.query("column == 2").row) == [*range(40)]
    assert report.expected.between(40, 60).all()
    assert len(flagged(X)) <= 42


def test_one_value_among_ties():
    assert flagged([[1]] * 30 + [[1e6]]) == [30]


def test_a_column_of_mostly_zeros_and_a_copy_of_it(rng):
    X = np.column_stack([rng.normal(size=1000), rng.exponential(size=1000)])
    X[rng.random(1000) < 0.9, 1] = 0
    assert len(flagged(X)) < 20
    assert len(flagged(X[:, [0, 1, 1]])) < 20


def test_rare_levels_are_no_outliers(rng):
    assert len(flagged(pd.DataFrame(np.where(rng.random((500, 10)) < 0.03, "yes", "no")))) <= 10


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_none_of_a_few_equal_clusters_is_flagged(rng, count):
    X = rng.standard_normal((400, 5)) + 25 * np.eye(5)[np.arange(400) % count]
    assert len(flagged(X)) <= 8


def test_a_small_cluster_is_normal_only_with_novelty(rng):
    X = rng.standard_normal((1000, 5)) + 15 * (np.arange(1000) < 100)[:, None]
    assert flagged(X)[:100] == [*range(100)]
    assert len(flagged(X, novelty=True)) < 20
    detector, new = Detector(alpha=0.05).fit(X), rng.standard_normal((200, 5))
    assert np.mean(detector.predict(new + 15) < 0) < 0.4
    assert np.mean(detector.predict(new + 6 * np.eye(5)[0]) < 0) > 0.9


@pytest.mark.parametrize("options", [None, {"metric": "cosine"}])
def test_an_unseen_digit_is_novel(options):
    X, y = load_digits(return_X_y=True)
    detector = Detector(alpha=0.05, options=options).fit(X[y != 8])
    assert np.mean(detector.predict(X[y == 8]) < 0) > 0.7


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_an_unbounded_function_decides_from_its_own_scores(rng, unit):
    X = rng.standard_normal((200, 2))
    assert flagged(X, lambda point, _: unit * (point[0, 0] == X[7, 0])) == [7]
    X[:30, 0] += 50
    found = flagged(X, lambda point, _: unit * abs(point[0, 1]))
    assert len(found) <= 3
    assert found == flagged(X, lambda point, _: abs(point[0, 1]) + 5)
    assert flagged(X, lambda point, _: unit * abs(point[0, 0]))[:30] == [*range(30)]


def test_alpha_alone_decides(rng):
    X, new = rng.standard_t(3, (2, 300, 3))
    both, alone = Detector(alpha=0.05, contamination=0.5).fit(X), Detector(alpha=0.05).fit(X)
    assert_array_equal(both.decision_function(new), alone.decision_function(new))


@pytest.mark.parametrize(
    "parameters", [{}, {"novelty": True}, {"contamination": 0.05}, {"alpha": 0.05}]
)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1e-6, 2.54, 1e9]))
def test_seed_order_and_units_change_no_score(parameters, seed, unit):
    rng = np.random.default_rng(seed)
    frame = people(rng, 280)
    if {"contamination", "alpha"} & set(parameters):  # Imputation goes column by column.
        frame = frame.dropna()
    other = frame.sample(frac=1, random_state=seed)[rng.permutation(frame.columns)]
    other = other.assign(weight=other.weight * unit, income=other.income / unit)
    first = Detector(**parameters).fit(frame)
    second = Detector(**parameters, random_state=seed).fit(other)
    other = other.loc[frame.index]
    assert_allclose(second.score_samples(other), first.scores_, rtol=1e-5, atol=1e-8)
    assert_array_equal(second.predict(other), first.predict(frame))


def test_the_report_is_in_each_columns_own_terms(rng):
    frame = people(rng)
    truth, tall = frame.copy(), frame.height.idxmax()
    frame.loc["p1", "weight"] *= 10
    frame.loc["p2", ["height", "seen"]] = -99, pd.Timestamp("1900-01-01")
    frame.loc[tall, "sex"] = "male"
    report = Detector().fit(frame).report(frame)
    assert [*report] == ["row", "column", "value", "expected", "low", "high"]
    report = report.set_index(["row", "column"])
    for cell in [("p1", "weight"), ("p2", "height"), ("p2", "seen")]:
        value, expected, low, high = report.loc[cell]
        assert value == frame.loc[cell]
        assert low < expected < high
    assert abs(report.expected["p1", "weight"] - truth.weight["p1"]) < 7
    assert report.expected["p2", "height"] % 1 == 0
    assert report.loc[tall, "sex"].tolist()[:2] == ["male", "m"]
    assert len(report.loc[["p1", "p2"]]) == 3


def test_the_usual_range_holds_95_percent(rng):
    frame, new = people(rng, 1500), people(rng, 1000)
    report = Detector().fit(frame).report(new.assign(weight=9999.0)).query("column == 'weight'")
    weights = new.weight[report.row].to_numpy()
    assert len(report) == 1000
    assert 0.925 < np.mean((report.low <= weights) & (weights <= report.high)) < 0.975


def test_a_stored_detector_reports_a_level_that_it_never_saw(rng):
    frame = people(rng)
    detector = pickle.loads(pickle.dumps(Detector(alpha=0.01).fit(frame)))
    new = people(rng, 2).assign(sex=["?", np.nan])
    assert detector.report(new).iloc[0, :3].tolist() == ["p0", "sex", "?"]
    assert detector.explain(new).sex.tolist()[1] == 0
    assert detector.report(frame[detector.predict(frame) > 0]).empty


def test_columns_and_row_numbers(rng):
    frame = people(rng).assign(number=range(300))
    frame.loc["p5", "weight"] = 900
    assert 5 in flagged(frame)
    assert 5 not in flagged(frame, columns=["height", "income"])
    assert [*Detector(columns=["income", "sex"]).fit(frame).explain(frame)] == ["sex", "income"]
    with pytest.warns(UserWarning, match="row numbers"):
        detector = Detector(novelty=True).fit(frame)
    assert np.mean(detector.predict(people(rng).assign(number=9999)) < 0) < 0.03


@pytest.mark.parametrize("statistic", ["cells", "neighbors", "energy", ["cells", "neighbors"]])
def test_other_statistics_take_a_mixed_table(rng, statistic):
    frame = people(rng)
    frame.loc["p5", ["height", "weight"]] = 130, 160
    detector = Detector(statistic, contamination=0.05).fit(frame)
    assert detector.predict(frame)[5] == -1
    assert detector.explain(frame[5:6]).idxmax(axis=1).item() in ("height", "weight")


def test_bad_requests(rng):
    with pytest.raises(ValueError, match="novelty"):
        Detector(novelty="yes").fit(np.eye(3))
    with pytest.raises(ValueError, match="categories in 'sex'"):
        Detector("halfspace").fit(people(rng))
    curves = dk.Curves(rng.standard_normal((30, 9)))
    with pytest.raises(ValueError, match="curves lack"):
        Detector().fit(curves).report(curves)


def test_the_figure_shows_what_was_expected(rng):
    X = rng.normal(50, 5, (200, 30)).round()
    X[3, 25] = 500
    ax = dk.plot.outliers(X)
    expected = Detector().fit(X).report(X).expected[0]
    assert f"500\n({expected:.0f})" in [text.get_text() for text in ax.texts]
    assert len(ax.get_xticks()) == 20
    assert min(text.get_size() for text in ax.texts) >= 7


def test_a_table_of_many_more_columns_than_rows(rng):
    X = rng.standard_normal((60, 5000))
    X[3, 77], X[5], X[9, :50] = 1e4, 2 * X[5], np.nan
    detector = Detector().fit(X)
    assert np.flatnonzero(detector.predict(X) < 0).tolist() == [3, 5]
    assert detector.report(X).query("row == 3").column.iloc[0] == 77


def test_the_ranges_of_a_report_are_numbers_beside_a_category(rng):
    frame = pd.DataFrame({"x": rng.normal(size=200), "sex": ["f", "m"] * 100})
    frame.loc[3, "x"], frame.loc[8, "sex"] = 50, "unknown"
    report = Detector().fit(frame).report(frame)
    assert {*report.column} == {"x", "sex"}
    assert report.low.dtype == report.high.dtype == float


def test_clean_rows_with_rare_second_modes_are_seldom_flagged(rng):
    X = rng.standard_normal((6000, 10)) + 8 * (rng.random((6000, 10)) < 0.015)
    detector = Detector(novelty=True).fit(X[:1000])
    assert 0.002 < np.mean(detector.predict(X[1000:]) == -1) < 0.015


def test_an_interval_is_not_cut_down_to_its_expected_value():
    from statsmodels.datasets import grunfeld

    firms = grunfeld.load_pandas().data
    lines = Detector().fit(firms).report(firms)
    assert len(lines)
    assert ((lines["low"] < lines["expected"]) & (lines["expected"] < lines["high"])).all()


def test_wild_rows_among_clean_ones_do_not_hide_new_outliers(rng):
    X = rng.standard_normal((100, 3))
    X[:2, 0] = 500, 999
    assert Detector(novelty=True).fit(X).predict([[0, 1, 0], [0, 20, 0]]).tolist() == [1, -1]
