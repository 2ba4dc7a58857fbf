"""Tables as they come: the types of columns, what is left out, and every library's frames."""

import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import depthkit as dk
from depthkit.learn import DDClassifier, DepthOutlierDetector, DepthTransformer, MaxDepthClassifier


def table(size=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=size).round(2),
            "colour": rng.choice(["red", "green", "blue"], size),
            "grade": pd.Categorical.from_codes(rng.integers(3, size=size), [*"cba"], True),
            "seen": pd.Timestamp("2020-01-01", tz="Europe/Paris")
            + pd.to_timedelta(rng.integers(10**6, size=size), "s"),
            "wait": pd.to_timedelta(rng.integers(99, size=size), "min"),
            "smokes": pd.array(rng.random(size) < 0.3),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


TABLE, HALVES = table(), np.arange(60) % 2


def types(cells):
    return dk.Reference(pd.DataFrame({"c": cells})).kind.column_types


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([True, None, False], "number"),
        ([Decimal("1.5"), Decimal(2)], "number"),
        (pd.Categorical([4, 8, 6], ordered=True), "number"),
        (pd.Categorical([4, 8, 6]), "category"),
        (pd.cut([1, 5, 9], 3), "ordered"),
        (["2020-01-31", None, "2021-02-03 10:00"], "date"),
        ([date(2020, 1, 1), date(2020, 1, 2)], "date"),
        (pd.period_range("2020-01", periods=3, freq="M"), "date"),
        (pd.to_timedelta([1, 2], "h"), "duration"),
        (["1", "2", "3+"] * 5, "category"),
        (pd.Categorical([*map(str, range(20))] * 2), "category"),
    ],
)
def test_the_type_of_a_column(cells, expected):
    assert types(cells) == [expected]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*map(str, range(20)), "n/a"], "'n/a' in place of a real number at row 20, column 'c'"),
        ([*"12345" * 5, "?"], r"'\?' in place of a real number at row 25"),
        ([1, 2, 2, "?"], r"'\?' in place of a real number at row 3"),
        ([*map(str, range(20))], "'0' in place of a real number at row 0"),
        (["2020-01-01", "2020-01-02", "soon"], "'soon' in place of a date at row 2"),
        (["2020-01-01", "2020-01-02", "2020-13-01"], "'2020-13-01' in place of a date at row 2"),
        ([[1], [2]], r"\[1\] in place of a real number at row 0"),
        (["a", "b", "c"], r"nothing to measure, only 'c' \(labels\)"),
    ],
)
def test_a_stray_cell_is_named(cells, message):
    with pytest.raises((TypeError, ValueError), match=message):
        types(cells)


def as_polars(frame):
    return pl.from_pandas(frame).with_columns(
        pl.col("grade").cast(pl.String).cast(pl.Enum([*"cba"]))
    )


def with_iso_dates(frame):
    return frame.assign(seen=frame["seen"].map(pd.Timestamp.isoformat, "ignore"))


def with_other_dtypes(frame):
    return frame.astype({"colour": "category", "smokes": object, "x": "Float32"})


def answers(frame):
    model = MaxDepthClassifier().fit(frame, HALVES)
    return [
        dk.depth(TABLE[:9], frame, "energy").to_numpy(),
        dk.depth(frame, TABLE, "neighbors", eta="pvalue"),
        dk.k_sample_test(frame, by=HALVES, resamples=19).null_distribution,
        model.decision_function(frame),
    ]


@pytest.mark.parametrize("held", [as_polars, pa.table, with_iso_dates, with_other_dtypes])
def test_every_library_gives_the_same_answers(held):
    for found, expected in zip(answers(held(TABLE)), answers(TABLE), strict=True):
        assert_allclose(found, expected, 1e-6)


@given(st.integers(0, 99), st.floats(1e-6, 1e6))
def test_depths_ignore_units_the_names_of_levels_and_the_order_of_rows_and_columns(seed, unit):
    frame, rng = table(25, seed), np.random.default_rng(seed)
    other = frame.assign(x=unit * (frame["x"] + 7), colour=frame["colour"].str[::-1])
    other = other.iloc[rng.permutation(25), rng.permutation(6)]
    found = dk.depth(other, statistic="energy").sort_index()
    assert_allclose(found, dk.depth(frame, statistic="energy"), 1e-9)


def test_queries_in_any_form():
    model, rows = dk.Depth(TABLE, "lens"), TABLE[:4]
    expected = model(TABLE)[:4]
    for form in (rows.iloc[:, ::-1], rows.to_numpy(), rows.to_numpy().tolist()):
        assert_array_equal(model(form), expected)
    assert model(rows.iloc[1, ::-1]) == model(rows.iloc[1].tolist()) == expected[1]
    assert model(rows[:0]).shape == (0,)
    model = dk.Depth(TABLE, "energy")
    assert_allclose(model.pattern([rows, TABLE[4:9]])[0], model.pattern(rows))


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (TABLE.drop(columns="x"), r"lacks the reference's columns \['x'\]"),
        (TABLE.assign(more=1), r"has, unlike the reference, columns \['more'\]"),
        (TABLE.assign(x="high"), "'high' in place of a real number at row 0, column 'x'"),
        (TABLE.assign(x=np.inf), "inf at row 0, column 'x'"),
        (TABLE.assign(grade="d"), r"'d' in place of one of \['c', 'b', 'a'\]"),
        (TABLE.assign(seen=pd.Timestamp("2020")), "dates without a time zone"),
        (TABLE.assign(seen=3), "3 in place of a date"),
        (TABLE.assign(wait=3), "3 in place of a duration"),
        ([[1, 2]], "has 2 column"),
    ],
)
def test_bad_queries(points, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dk.depth(points, TABLE, "neighbors")


def test_the_median_is_a_complete_row():
    median = dk.median(TABLE)
    assert median.name == dk.depth(TABLE, statistic="energy")[TABLE.dropna().index].idxmax()
    assert median.tolist() == TABLE.loc[median.name].tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dk.depth(TABLE), "categories in 'colour'.*energy, lens, likelihood, neighbors"),
        (lambda: dk.depth(TABLE[["x"]]), "NaN at row 44, column 'x'.*neighbors"),
        (lambda: dk.depth(TABLE[["wait"]], TABLE[["wait"]].dropna()), "points has NaN at row"),
        (lambda: dk.depth(TABLE, statistic=lambda a, b: 0), "needs complete numbers"),
        (lambda: dk.depth(TABLE, statistic=["lens", "spatial"]), "needs complete numbers"),
        (lambda: dk.depth(TABLE, metric="cityblock"), "metric needs complete numbers.*'gower'"),
        (lambda: dk.depth(TABLE, metric="gower", p=1), "Only SciPy's metrics take p"),
        (lambda: dk.median([np.nan, np.nan]), "only NaN"),
        (lambda: dk.depth([[1, "a"], [2, "b"]]), "categories in column 1"),
        (lambda: dk.depth(TABLE, columns=["colur"]), "Did you mean 'colour'"),
        (lambda: dk.depth(TABLE, columns=["x", "x"]), "each once"),
        (lambda: dk.depth(dk.Curves(np.eye(3)), columns=[0]), "among those of a table"),
    ],
)
def test_what_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_metric_of_numbers_refuses_incomplete_points():
    with pytest.raises(ValueError, match="points has NaN at row"):
        dk.depth(TABLE[["wait"]], TABLE[["wait"]].dropna(), metric="cityblock")


def test_dates_and_booleans_are_numbers_to_a_depth_of_coordinates():
    rows = TABLE[["x", "wait", "smokes"]].dropna()
    numbers = rows.assign(wait=rows["wait"].dt.total_seconds()).astype(float)
    assert_array_equal(dk.depth(rows), dk.depth(numbers))


def test_a_statistic_of_any_data_gets_the_codes_and_the_types():
    class Seen(dk.Statistic):
        takes = "any"

        def score(self, patterns):
            return np.zeros(len(patterns))

    reference = dk.Depth(pd.DataFrame({"c": [*"abb", None], "n": [1, 2, 3, 4]}), Seen).reference
    assert reference.kind.column_types == ["category", "number"]
    assert_array_equal(reference.rows, [[1, 1], [0, 2], [0, 3], [np.nan, 4]])


# What is left out.

SORTED = pd.DataFrame(
    {
        "row": np.arange(1, 41),
        "name": [f"plant {k}" for k in range(40)],
        "day": pd.date_range("2020", periods=40),
        "weight": np.tile(np.random.default_rng(1).normal(size=20), 2),
    }
)
GROUP = np.repeat(["control", "treated"], 20)
LEFT_OUT = r"Left out 'row' \(row numbers\), 'name' \(labels\), 'day' \(dates in order\).*columns="


@pytest.mark.parametrize(
    "call",
    [
        lambda: dk.k_sample_test(SORTED, by=GROUP),
        lambda: dk.k_sample_test(SORTED.assign(g=GROUP), by="g"),
        lambda: dk.k_sample_test(SORTED[20:], pl.from_pandas(SORTED[:20].iloc[:, ::-1])),
        lambda: dk.rank_test(SORTED[:20], SORTED[20:], resamples=19),
    ],
)
def test_tests_leave_out_labels_and_row_numbers_with_one_warning(call):
    with pytest.warns(UserWarning, match=LEFT_OUT) as caught:
        assert call().pvalue > 0.5
    assert len(caught) == 1


def test_a_result_lists_its_columns():
    with pytest.warns(UserWarning, match=LEFT_OUT):
        result = dk.k_sample_test(SORTED, by=GROUP)
    assert "in 'weight'\nwithout 'row' (row numbers), 'name' (labels)" in repr(result)
    result = dk.k_sample_test(SORTED, by=GROUP, columns=["weight", "row"])
    assert (result.pvalue, result.columns_used) == (0.001, ["row", "weight"])


def test_row_numbers_stay_in_arrays_in_depths_and_where_they_are_all_there_is():
    numbers = SORTED[["row", "weight"]]
    assert dk.k_sample_test(numbers.to_numpy(), by=GROUP).pvalue == 0.001
    assert dk.k_sample_test(numbers[["row"]], by=GROUP).pvalue == 0.001
    assert dk.k_sample_test(numbers.to_numpy(), by=GROUP, columns=[1]).pvalue > 0.5
    assert_array_equal(dk.depth(numbers), dk.depth(numbers.to_numpy()))


def test_a_classifier_does_not_learn_row_numbers():
    with pytest.warns(UserWarning, match=LEFT_OUT):
        model = pickle.loads(pickle.dumps(DDClassifier().fit(SORTED, GROUP)))
    assert model.score(SORTED, GROUP) == model.score(SORTED[["weight"]], GROUP) == 0.5
    assert model.feature_names_in_.tolist() == [*SORTED]
    assert DDClassifier(columns=["row"]).fit(SORTED, GROUP).score(SORTED, GROUP) > 0.9


def test_levels_that_are_spelled_alike_stay_apart():
    with pytest.warns(UserWarning, match=r"\['Red', 'red', 'red '\] in 'c'") as caught:
        rows = dk.Reference(pd.DataFrame({"c": ["red", "Red", "red ", "tan"] * 2})).rows
    assert (len(caught), len(np.unique(rows))) == (1, 4)


def test_a_statistic_keeps_its_own_option_of_that_name():
    def off_mean(pattern, reference, columns):
        return abs(pattern - reference.mean(axis=0))[:, columns].sum()

    assert dk.depth([1, 5], [[0, 0], [2, 2]], off_mean, columns=[0]) == 1


# Tools.


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_a_new_level_is_an_outlier_also_to_a_stored_region(confidence):
    region = dk.region(table(300), coverage=0.9, confidence=confidence)
    loaded, new = pickle.loads(pickle.dumps(region)), table(300, 1)
    assert_array_equal(loaded.contains(new), region.contains(new))
    assert 0.84 < loaded.contains(new).mean() < 0.98
    assert not loaded.contains(new.assign(colour="pink")).any()


def test_a_stored_table_needs_no_private_class_and_no_pyarrow():
    region = dk.region(TABLE, coverage=0.8, confidence=0.5)
    stored = pickle.dumps([region, DDClassifier().fit(TABLE, HALVES)])
    assert b"depthkit._" not in stored
    assert b"pyarrow" not in stored


@pytest.mark.parametrize("size", [1, 5])
def test_a_chart_takes_its_axis_from_the_dates(size):
    clean, new = (table(*each).drop(columns="seen") for each in ((300, 0), (10, 1)))
    new.loc[5:, "colour"] = "pink"
    days = pd.date_range("2020", periods=310).strftime("%Y-%m-%d")
    new, clean = new.assign(day=days[300:]), clean.assign(day=days[:300])
    ax = dk.plot.control_chart(new, clean, size=size, ax=Figure().subplots())
    places, pvalues = ax.lines[0].get_data()
    assert (pvalues <= 0.005).tolist() == [False] * (5 // size) + [True] * (5 // size)
    assert places[-1] == np.datetime64(days[-1])


@pytest.mark.parametrize("estimator", [MaxDepthClassifier, DDClassifier])
@pytest.mark.parametrize("statistic", ["auto", "neighbors"])
def test_classifiers_learn_from_levels_and_from_missing_values(estimator, statistic):
    train, new = table(300), table(200, 1)
    for label in (lambda rows: rows["colour"] == "red", lambda rows: rows["x"].isna()):
        train, new = (x.assign(x=x["x"].mask(x.index % 3 == 0)) for x in (train, new))
        model = estimator(statistic).fit(train, label(train))
        assert model.score(new, label(new)) > (0.9 if statistic == "auto" else 0.75)
    assert len(model.predict(new.assign(colour="pink"))) == 200


def test_a_classifier_of_complete_numbers_takes_incomplete_rows(rng):
    X = rng.normal(size=(60, 2)) + 5 * HALVES[:, None]
    assert DDClassifier().fit(X, HALVES).predict([[np.nan, -1], [6, np.nan]]).tolist() == [0, 1]


def test_many_levels_are_learnt_but_not_by_heart(rng):
    codes = rng.integers(600, size=(4000, 2))
    frame = pd.DataFrame(np.char.add("level ", codes.astype(str)), columns=["telling", "idle"])
    y = (codes[:, 0] % 2 == 0) ^ (rng.random(4000) < 0.1)
    assert DDClassifier().fit(frame[:3000], y[:3000]).score(frame[3000:], y[3000:]) > 0.84


@pytest.mark.parametrize("estimator", [DDClassifier(), DepthTransformer(), DepthOutlierDetector()])
def test_sparse_matrices(estimator):
    levels, method = TABLE[["colour", "grade"]], "depth" * hasattr(estimator, "depth")
    pipeline = make_pipeline(OneHotEncoder(), estimator).fit(levels, HALVES)
    coded = pipeline[0].transform(levels)
    found = getattr(estimator, method or "score_samples")(coded)
    dense = getattr(estimator.fit(coded.toarray(), HALVES), method or "score_samples")
    assert_array_equal(found, dense(coded.toarray()))
    with pytest.raises(ValueError, match=r"sparse matrix of shape .* past the limit"):
        estimator.fit(sparse.eye_array(10**5, format="csr"), np.arange(10**5) % 2)


@pytest.mark.parametrize("column", ["colour", "grade", "seen", "smokes"])
def test_the_column_that_gave_the_groups_is_not_compared(column):
    rows = pd.concat([TABLE.dropna()[:8]] * 2)
    assert column not in dk.k_sample_test(rows, by=rows[column], resamples=9).columns_used


def test_a_chart_names_the_dates_that_are_not_its_axis():
    frame = SORTED[["day", "weight"]].assign(shipped=SORTED["day"][::-1].to_numpy())
    with pytest.warns(UserWarning, match="Left out the times 'shipped'"):
        ax = dk.plot.control_chart(frame[:3], frame, alpha=0.05, ax=Figure().subplots())
    assert len(ax.lines[0].get_xdata()) == 3
