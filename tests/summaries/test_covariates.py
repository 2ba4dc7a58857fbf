"""Depths, regions and detectors given covariates, and one-sided limits."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import depthkit as dk
from depthkit.learn import DepthOutlierDetector

ABOUT, CASE = ["age", "sex"], {"age": 70, "sex": "M"}


def people(rng, size):
    """A lognormal response, and a normal one with a curved mean and a changing spread."""
    age, sex = rng.uniform(20, 80, size), rng.choice(["F", "M"], size)
    noise = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], size).T
    u = np.exp(age / 40 + (sex == "M") * age / 100 + 0.8 * noise[0])
    v = 10 * np.sin(age / 12) + (age / 20) * noise[1]
    return pd.DataFrame({"age": age, "u": u, "sex": sex, "v": v})


def test_coverage_holds_in_each_part_of_the_range(rng):
    region, new = dk.region(people(rng, 3000), given=ABOUT, coverage=0.9), people(rng, 20_000)
    parts = region.contains(new).groupby([pd.qcut(new.age, 4), new.sex]).mean()
    assert 0.865 < parts.min() <= parts.max() < 0.935


@pytest.mark.parametrize("regressor", [None, KNeighborsRegressor(1), RandomForestRegressor(5)])
def test_coverage_holds_with_a_regressor_that_overfits(rng, regressor):
    def rate():
        region = dk.region(people(rng, 200), given=ABOUT, coverage=0.9, regressor=regressor)
        return region.contains(people(rng, 300)).mean()

    assert 0.88 < np.mean([rate() for _ in range(15)]) < 0.93


@pytest.mark.parametrize(
    "options",
    [{}, {"columns": "u"}, {"columns": "u", "side": "upper"}, {"columns": "v", "side": "lower"}],
)
def test_confidence_holds(rng, options):
    new = people(rng, 3000)
    regions = (
        dk.region(people(rng, 240), given=ABOUT, coverage=0.8, confidence=0.7, **options)
        for _ in range(50)
    )
    assert 0.55 < np.mean([region.contains(new).mean() >= 0.8 for region in regions]) < 0.94


def test_limits_are_the_true_centiles(rng):
    frame = people(rng, 20_000)
    case = dk.region(frame, columns="u", given=ABOUT, coverage=0.9).at(CASE)
    true = np.exp(70 / 40 + 0.7 + 0.8 * stats.norm.ppf([0.05, 0.95]))
    assert_allclose([case.lower["u"], case.upper["u"]], true, rtol=0.08)
    assert case.volume == pytest.approx(case.upper["u"] - case.lower["u"], rel=1e-3)
    limit = dk.region(frame, columns="v", given=ABOUT, coverage=0.95, side="lower").at(CASE)
    assert limit.lower["v"] == pytest.approx(10 * np.sin(70 / 12) - 1.645 * 3.5, abs=0.4)
    assert limit.upper["v"] == limit.volume == np.inf


@pytest.mark.parametrize("options", [{"coverage": 0.99}, {"level": 0.1}])
def test_a_case_agrees_with_the_whole_and_with_its_own_shape(rng, options):
    region = dk.region(people(rng, 400), given=ABOUT, **options)
    case = region.at(CASE)
    assert case.lower["u"] > 0
    assert not case.exact
    box = pd.DataFrame(rng.uniform(case.lower, case.upper, (20_000, 2)), columns=["u", "v"])
    inside = case.contains(box)
    assert_array_equal(inside, region.contains(box.assign(**CASE)))
    assert case.volume == pytest.approx(inside.mean() * (case.upper - case.lower).prod(), rel=0.03)
    x, y = case.vertices.T
    assert case.volume == pytest.approx((x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2, rel=0.03)


def test_wild_responses_and_leverage_points_do_not_move_the_fit(rng):
    x = np.append(rng.normal(4.4, 0.12, 200), rng.normal(3.4, 0.01, 16))
    y = np.append(3 * x[:200] - 8, np.full(16, 6)) + rng.normal(0, 0.3, 216)
    y[:15] = 1e6
    frame = pd.DataFrame({"x": x, "y": y})
    least = dk.depth(frame, given="x", statistic="projection").nsmallest(31).index
    assert sorted(least) == [*range(15), *range(200, 216)]
    middle = dk.region(frame, given="x", coverage=0.5, side="upper").at(4.4).upper["y"]
    assert middle == pytest.approx(5.2, abs=0.15)


def exact_for_many(rng, x):
    return np.where(rng.random(len(x)) < 0.9 - x / 2, 0, rng.exponential(size=len(x)))


def counts_with_a_few_zeros(rng, x):
    return rng.poisson(rng.gamma(4, 0.1 + 20 * x))


@pytest.mark.parametrize("response", [exact_for_many, counts_with_a_few_zeros])
def test_zeros_do_not_blow_up_a_region(rng, response):
    x = rng.random(2000)
    region = dk.region(pd.DataFrame({"x": x, "y": response(rng, x)}), given="x", coverage=0.9)
    for place in (0.02, 0.3, 0.9):
        true = np.quantile(response(rng, np.full(10_000, place)), 0.95)
        assert 0.5 * true < region.at(place).upper["y"] < 2 * true


def test_responses_of_mostly_zeros_have_a_region_of_their_own_size(rng):
    values = rng.exponential(size=(400, 2)) * (rng.random((400, 2)) < [0.25, 0.35])
    frame = pd.DataFrame(values, columns=["u", "v"]).assign(x=rng.random(400))
    assert dk.region(frame, given="x", coverage=0.9).at(0.5).upper.between(1, 6).all()


def test_a_logarithmic_law_holds_to_the_ends_of_the_sample(rng):
    t = rng.lognormal(0, 1.5, 1000)
    frame = pd.DataFrame({"t": t, "y": rng.normal(np.log(t), 0.2)})
    region = dk.region(frame, given="t", coverage=0.9)
    for end in np.quantile(t, [0.003, 0.997]):
        assert region.at(end).upper["y"] == pytest.approx(np.log(end) + 0.33, abs=0.2)


def test_a_skewed_covariate_of_0_is_next_to_its_least_values(rng):
    age = np.append(np.zeros(4), rng.lognormal(0, 2, 300))
    frame = pd.DataFrame({"age": age, "y": rng.lognormal(-np.log(age + 1e-2) / 3, 0.2)})
    region = dk.region(frame, given="age", coverage=0.9)
    assert region.at(0).upper["y"] == pytest.approx(np.exp(np.log(100) / 3 + 0.33), rel=0.3)


def test_a_left_out_residual_is_nearly_that_of_a_refit(rng):
    frame = people(rng, 500)
    found = dk.Depth(frame, given=ABOUT).reference.rows[:12]
    refits = [dk.Depth(frame.drop(k), given=ABOUT).coordinates(frame[k : k + 1]) for k in range(12)]
    assert_allclose(found, np.concatenate(refits), atol=0.06)


@pytest.mark.parametrize("in_training", [0, 3, 600])
def test_rows_that_lack_a_covariate_keep_their_coverage(rng, in_training):
    frame, new = people(rng, 2000), people(rng, 3000).assign(age=np.nan)
    frame.loc[: in_training - 1, "age"] = np.nan
    region = dk.region(frame, given=ABOUT, coverage=0.9)
    assert 0.86 < region.contains(new).mean() < 0.97
    assert region.at({"age": None, "sex": "F"}).volume > region.at({"age": 50, "sex": "F"}).volume


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1e-8, 2.54, 1e8]))
def test_order_and_units_change_no_residual(seed, unit):
    frame = people(np.random.default_rng(seed), 150)
    other = frame.sample(frac=1, random_state=0).assign(age=frame.age * unit, u=frame.u / unit)
    first, second = (dk.Depth(x, given=ABOUT) for x in (frame, other))
    assert_allclose(second.coordinates(other.sort_index()), first.reference.rows, atol=1e-4)


def test_containers_and_dates(rng):
    frame = people(rng, 200)
    expected = dk.depth(frame, given=ABOUT, statistic="spatial")
    assert_allclose(dk.depth(pl.from_pandas(frame), given=ABOUT, statistic="spatial"), expected)
    assert_allclose(dk.depth(frame.to_numpy(), given=[0, 2], statistic="spatial"), expected)
    assert_allclose(dk.depth(frame[::-1], frame, "spatial", given=ABOUT), expected[::-1])
    days = pd.DataFrame(
        {"day": pd.date_range("2020", periods=300), "y": np.arange(300) + frame.v[0]}
    )
    days["y"] += rng.standard_normal(300) - frame.v[0]
    case = dk.region(days, given="day", coverage=0.9).at({"day": "2020-04-10"})
    assert 97 < case.lower["y"] < 100 < case.upper["y"] < 103


def test_regressors_that_take_the_users_columns(rng):
    frame, new = people(rng, 400), people(rng, 2000)
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LinearRegression())
    region = dk.region(frame, given=ABOUT, coverage=0.9, regressor=pipeline)
    assert 0.86 < region.contains(new).mean() < 0.94
    assert not hasattr(pipeline[-1], "coef_")
    frozen = FrozenEstimator(pipeline.fit(new[ABOUT[::-1]], new[["u", "v"]]))
    region = dk.region(frame, given=ABOUT, coverage=0.9, regressor=frozen)
    assert 0.86 < region.contains(people(rng, 2000)).mean() < 0.94
    with pytest.raises(ValueError, match="predicts 2 value"):
        dk.region(frame, columns="u", given=ABOUT, coverage=0.9, regressor=frozen)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"confidence": 0.9},
        {"regressor": RandomForestRegressor(3)},
        {"columns": "u", "side": "upper", "confidence": 0.9},
    ],
)
def test_regions_and_their_cases_are_stored(rng, options):
    region, new = (
        dk.region(people(rng, 300), given=ABOUT, coverage=0.8, **options),
        people(rng, 500),
    )
    for each in (region, region.at(CASE)):
        stored = pickle.dumps(each)
        assert b"depthkit._" not in stored
        assert_array_equal(pickle.loads(stored).contains(new), each.contains(new))
        assert repr(pickle.loads(stored)) == repr(each)


@pytest.mark.parametrize("options", [{}, {"alpha": 0.01}, {"statistic": "mahalanobis"}])
def test_the_detector_finds_what_is_odd_only_for_its_age(rng, options):
    frame, new = people(rng, 1000), people(rng, 2)
    frame.loc[3, "u"] = np.nan
    new.loc[0, ["age", "v"]], new.loc[1, "v"] = (22, -5), np.nan
    detector = pickle.loads(pickle.dumps(DepthOutlierDetector(given=ABOUT, **options).fit(frame)))
    assert detector.predict(new).tolist() == [-1, 1]
    ((row, column, value, expected, low, high),) = detector.report(new).to_numpy()
    assert (row, column, value) == (0, "v", -5)
    assert 5 < low < expected < high < 15
    assert [*detector.explain(new)] == ["u", "v"]


def test_one_sided_limits_are_order_statistics():
    upper = dk.region(np.arange(1, 100), coverage=0.9, side="upper")
    assert (upper.lower, upper.upper, upper.volume, upper.empty) == (-np.inf, 90, np.inf, False)
    assert upper.contains([-1e9, 90, 90.1]).tolist() == [True, True, False]
    assert dk.region(np.arange(1, 60), coverage=0.95, confidence=0.95, side="lower").lower == 1
    assert dk.region(stats.norm(), coverage=0.975, side="upper").upper == pytest.approx(1.959964)
    with pytest.raises(ValueError, match="at least 59"):
        dk.region(np.arange(58), coverage=0.95, confidence=0.95, side="lower")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f, r: r.at({"age": 50, "sex": "m"}), ValueError, "'m' in column 'sex'.*levels"),
        (lambda f, r: r.contains(f.assign(sex="x")), ValueError, "'x' in column 'sex'"),
        (lambda f, r: r.at({"age": 50}), ValueError, "a dict of 'age', 'sex'"),
        (lambda f, r: r.at(f), ValueError, "one case"),
        (lambda f, r: r.volume, ValueError, r"\.at\(\)"),
        (lambda f, r: r.upper, ValueError, r"\.at\(\)"),
        (lambda f, r: r.contains(f.assign(u=np.nan)), ValueError, "NaN at row 0.*response"),
        (lambda f, r: dk.region(f.u, coverage=0.9).at({}), ValueError, "given="),
        (lambda f, r: dk.depth(f, given="age", columns="age"), ValueError, "no response"),
        (lambda f, r: dk.depth(f, given="age"), ValueError, "categories in 'sex'"),
        (lambda f, r: dk.depth(f, given="aeg"), ValueError, "given has 'aeg'.*age"),
        (lambda f, r: dk.depth(f[:9], given=ABOUT), ValueError, "at least 10 rows"),
        (lambda f, r: dk.depth(f, given=ABOUT, sample_weight=f.age), ValueError, "sample_weight"),
        (lambda f, r: dk.depth(f, regressor=LinearRegression()), ValueError, "needs given"),
        (
            lambda f, r: dk.depth(f, given=ABOUT, regressor=LogisticRegression()),
            TypeError,
            "classifier",
        ),
        (lambda f, r: dk.depth(dk.Curves(np.eye(20)), given=0), ValueError, "plain table"),
        (lambda f, r: dk.median(f, given=ABOUT), ValueError, "depends on the covariates"),
        (
            lambda f, r: dk.region(f, given=ABOUT, coverage=0.9, side="upper"),
            ValueError,
            "one response",
        ),
        (lambda f, r: dk.region(f.u, 0.1, side="upper"), TypeError, "no level"),
    ],
)
def test_bad_input(rng, call, error, message):
    frame = people(rng, 100)
    with pytest.raises(error, match=message):
        call(frame, dk.region(frame, given=ABOUT, coverage=0.9))


def test_extrapolation_warns(rng):
    with pytest.warns(UserWarning, match="extrapolates: 'age' is 120"):
        dk.region(people(rng, 100), given=ABOUT, coverage=0.9).at({"age": 120, "sex": "F"})


def test_the_chart_shows_each_groups_limits(rng):
    region = dk.region(people(rng, 500), columns="u", given=ABOUT, coverage=0.9, side="upper")
    ax = dk.plot.region(region)
    (line,) = (line for line in ax.lines if line.get_label() == "M")
    age, limit = line.get_xydata()[120]
    assert limit == pytest.approx(region.at({"age": age, "sex": "M"}).upper["u"])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "u")
    case = dk.region(people(rng, 500), given=ABOUT, coverage=0.9).at(CASE)
    assert_allclose(
        dk.plot.region(case).patches[0].get_path().vertices.max(axis=0), case.upper, 0.01
    )
    plt.close("all")
