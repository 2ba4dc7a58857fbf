"""`Curves`, and everything that takes them."""

import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score

import depthkit as dk
from depthkit.learn import DDClassifier, DepthOutlierDetector, DepthTransformer, MaxDepthClassifier

RNG = np.random.default_rng(0)
GRID = np.array([0, 1, 2, 4, 7, 8, 10.0])
VALUES = RNG.standard_normal((40, 7)).cumsum(axis=1)
GAPPED = np.where((RNG.random((40, 7)) < 0.2) & (GRID > 0), np.nan, VALUES)
CURVES = dk.Curves(VALUES, GRID)
FRAME = pd.DataFrame(VALUES, [f"c{k}" for k in range(40)], GRID)
LONG = FRAME.rename_axis("id").reset_index().melt("id", var_name="t", value_name="x")
DATES = pd.Timestamp("2020-01-01") + pd.to_timedelta(GRID, "D")
Y = np.arange(40) % 2
APART = dk.Curves(GAPPED + 12 * Y[:, None] * np.cos(GRID), GRID)


@pytest.mark.parametrize(
    "make",
    [
        lambda: dk.Curves(FRAME),
        lambda: dk.Curves(FRAME.iloc[:, ::-1]),
        lambda: dk.Curves(VALUES.tolist(), GRID * 1e-9 + 5),
        lambda: dk.Curves(VALUES[..., None], DATES),
        lambda: dk.Curves(FRAME.set_axis(DATES.tz_localize("UTC"), axis=1)),
        lambda: dk.Curves(FRAME.set_axis(DATES.to_period("D"), axis=1)),
        lambda: dk.Curves(FRAME.set_axis(DATES.date, axis=1)),
        lambda: dk.Curves(FRAME.set_axis(DATES - DATES[0], axis=1)),
        lambda: dk.Curves(FRAME.set_axis(DATES.strftime("%Y-%m-%d"), axis=1)),
        lambda: dk.Curves(pl.from_pandas(FRAME.rename(columns=str))),
        lambda: dk.Curves.from_long(LONG, id="id", time="t", value="x"),
        lambda: dk.Curves.from_long(pl.from_pandas(LONG.astype({"t": float})), "id", "t", ["x"]),
        lambda: pickle.loads(pickle.dumps(CURVES)),
    ],
)
def test_every_form_gives_one_depth(make):
    assert_allclose(dk.depth(make()), dk.depth(CURVES), rtol=1e-6)


def test_labels_survive():
    shuffled = LONG.sample(frac=1, random_state=0)
    curves = dk.Curves.from_long(shuffled.assign(y=-shuffled.x), "id", "t", ["x", "y"])
    assert (curves.shape, curves.channels) == ((40, 7, 2), ["x", "y"])
    assert_array_equal(curves.values[..., 0], FRAME.loc[curves.labels])
    assert [*dk.depth(curves[[3, 1]], curves, "extremal").index] == [*curves.labels[[3, 1]]]
    assert [*curves.derivative()[2].labels] == [curves.labels[2]]
    median = dk.median(dk.Curves(FRAME))
    assert median.name == dk.depth(dk.Curves(FRAME)).idxmax()
    assert median.to_dict() == FRAME.loc[median.name].to_dict()


def test_a_time_that_a_curve_lacks_is_a_gap():
    assert_array_equal(
        dk.Curves.from_long(LONG[~np.isnan(GAPPED.T.ravel())], "id", "t", "x").values, GAPPED
    )


@pytest.mark.parametrize("count", [30, 400])
def test_curves_on_their_own_times_are_interpolated_within_their_spans(count):
    levels, times = np.arange(count), np.random.default_rng(0).random((count, 6))
    rows = {"id": levels.repeat(6), "t": times.ravel(), "x": (levels[:, None] + times).ravel()}
    curves = dk.Curves.from_long(pd.DataFrame(rows), "id", "t", "x")
    inside = (curves.grid >= times.min(1)[:, None]) & (curves.grid <= times.max(1)[:, None])
    assert len(curves.grid) == min(6 * count, 500)
    assert_allclose(curves.values, np.where(inside, levels[:, None] + curves.grid, np.nan))
    assert abs(dk.depth(curves).idxmax() - count / 2) < count / 6
    if count == 30:
        wide = dk.Curves(pd.DataFrame(rows).pivot(index="id", columns="t", values="x"))
        assert_allclose(dk.depth(wide), dk.depth(curves))


def test_another_grid_is_interpolated_and_never_extrapolated():
    other, values = np.array([0.5, 3, 7, 9, 30]), VALUES[:5, :5]
    expected = [np.interp(GRID, other, row, np.nan, np.nan) for row in values]
    assert_allclose(dk.depth(dk.Curves(values, other), CURVES), dk.depth(expected, CURVES))
    with pytest.raises(ValueError, match="never extrapolated"):
        dk.depth(dk.Curves(values, other + 11), CURVES)
    with pytest.raises(ValueError, match="both as numbers, or as dates"):
        dk.depth(dk.Curves(VALUES, DATES), CURVES)


def test_the_derivative():
    square = dk.Curves([GRID**2, np.where(GRID == 4, np.nan, GRID**2)], DATES).derivative()
    assert_allclose(square.values[:, 1:-1], [2 * GRID[1:-1], [2, 4, np.nan, 14, 16]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dk.Curves(VALUES, [0, 1, 2, 2, 3, 4, 5]), "the time 2.0 twice"),
        (lambda: dk.Curves(VALUES, GRID[:3]), "grid has 3 times, but each curve has 7"),
        (lambda: dk.Curves(VALUES, [*"abcdefg"]), "grid has 'a'"),
        (lambda: dk.Curves(VALUES, [*GRID[:6], np.nan]), "grid has NaN"),
        (
            lambda: dk.Curves(FRAME.mul(np.where(Y, np.nan, 1), axis=0)),
            r"no values at row 1 \(label 'c1'\)",
        ),
        (lambda: dk.Curves(VALUES * np.inf), "must be finite"),
        (
            lambda: dk.Curves.from_long(pd.concat([LONG, LONG[:1]]), "id", "t", "x"),
            "c0 has the time 0.0 twice",
        ),
        (lambda: dk.Curves.from_long(LONG, "id", "time", "x"), "no column 'time'"),
        (lambda: dk.Curves.from_long(LONG.assign(id=None), "id", "t", "x"), "missing label"),
        (lambda: dk.depth(VALUES[:, :3], CURVES), "For curves on another grid"),
        (lambda: dk.depth(dk.Curves(np.ones((2, 7, 2)), GRID), CURVES), r"2 channel\(s\)"),
        (lambda: dk.depth(CURVES, statistic="halfspace"), r"dk.integrated\('halfspace'\)"),
        (lambda: dk.depth(CURVES, statistic="mahalanobis"), r"dk.integrated\('mahalanobis'\)"),
        (lambda: dk.depth(dk.Curves(GAPPED), statistic="energy"), "start late or end early"),
        (lambda: dk.depth(CURVES, statistic="random_projection", times=GRID), "their own grid"),
        (lambda: dk.tune(CURVES, "neighbors"), "not curves"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("energy", {}),
        ("neighbors", {}),
        ("lens", {}),
        ("spatial", {"whiten": False}),
        ("projection", {"whiten": False}),
    ],
)
def test_other_statistics_see_the_integral(name, options):
    weights = np.gradient(GRID) / np.gradient(GRID).sum()
    bridged = np.where(GRID == 4, (3 * VALUES[:, [2]] + 2 * VALUES[:, [4]]) / 5, VALUES)
    found = dk.depth(dk.Curves(np.where(GRID == 4, np.nan, VALUES), GRID), statistic=name)
    assert_allclose(found, dk.depth(bridged * weights**0.5, statistic=name, **options))


def test_given_directions_and_other_metrics_are_integrals_too():
    weights = np.gradient(GRID) / np.gradient(GRID).sum()
    found = dk.depth(CURVES, statistic="random_projection", directions=[GRID])
    assert_array_equal(found, dk.depth(VALUES @ (GRID * weights)))
    found = dk.depth(CURVES, statistic="energy", metric="cityblock")
    assert_allclose(found, dk.depth(VALUES * weights, statistic="energy", metric="cityblock"))


@pytest.mark.parametrize("eta", sorted(dk.etas()))
@pytest.mark.parametrize(
    "statistic", [None, "extremal", dk.integrated("spatial"), dk.local("modified_band", 0.8)]
)
def test_every_eta(eta, statistic):
    points = [np.nanmedian(GAPPED, axis=0) + 1e-3, GAPPED[0] + 50]
    middle, far = dk.depth(points, dk.Curves(GAPPED, GRID), statistic, eta=eta)
    assert middle > far
    assert eta != "pvalue" or far == 1 / 41


@pytest.mark.parametrize(
    "statistic", [None, "band", "extremal", "energy", dk.integrated("halfspace", "min")]
)
def test_pvalues_hold_their_size(statistic):
    samples = np.random.default_rng(0).standard_normal((40, 99, 8)).cumsum(axis=2)
    found = [dk.depth(x[59:], dk.Curves(x[:59]), statistic, eta="pvalue") for x in samples]
    assert 0.06 < np.mean(np.less_equal(found, 0.1)) < 0.13


@pytest.mark.parametrize("statistic", ["auto", "modified_band"])
def test_groups(statistic):
    options = {"statistic": statistic, "resamples": 99}
    assert dk.k_sample_test(APART, by=Y, **options).pvalue == 0.01
    assert dk.k_sample_test(APART[Y == 0][:10], APART[Y == 0][10:], **options).pvalue > 0.05


def test_groups_on_different_grids():
    finer = np.linspace(0, 10, 14)
    other = dk.Curves([np.interp(finer, GRID, row) + 4 for row in VALUES[20:]], finer)
    first, second = (
        dk.k_sample_test(*pair, statistic="energy")
        for pair in ((CURVES[:20], other), (other, CURVES[:20]))
    )
    assert first.statistic == pytest.approx(second.statistic)
    assert first.pvalue == 0.001
    assert dk.rank_test(CURVES[:20], other, resamples=99).pvalue == 0.01


@pytest.mark.parametrize("kind", [DDClassifier, MaxDepthClassifier])
@pytest.mark.parametrize("statistic", ["auto", "modified_band", dk.integrated("mahalanobis")])
def test_classifiers_inside_cross_validation(kind, statistic):
    assert cross_val_score(kind(statistic), APART, Y, cv=3, error_score="raise").mean() > 0.85


def test_searches_transformers_and_storing():
    two = dk.Curves(np.stack([APART.values, VALUES], axis=-1), DATES)
    search = GridSearchCV(DDClassifier(), {"statistic": ["auto", "modified_band"]}, cv=2).fit(
        two, Y
    )
    assert search.best_score_ > 0.8
    assert dk.learn.leave_n_out_error(APART, Y, "modified_band", eta=None) < 0.1
    for model, ask in [
        (search.best_estimator_, "decision_function"),
        (DepthTransformer("extremal").fit(two, Y), "transform"),
        (DepthOutlierDetector().fit(two), "score_samples"),
        (dk.Depth(two, dk.integrated("spatial", "min")), "__call__"),
    ]:
        loaded = pickle.loads(pickle.dumps(model))
        assert_array_equal(getattr(loaded, ask)(two[:9]), getattr(model, ask)(two[:9]))


def test_dask_as_a_joblib_backend():
    from dask.distributed import Client

    def gap(pattern, reference):
        return abs(pattern.mean() - reference.mean())

    curves = dk.Curves(np.random.default_rng(0).standard_normal((300, 30)))
    expected = dk.depth(curves[:200], curves, dk.integrated(gap), n_jobs=1)
    settings = {
        "processes": False,
        "dashboard_address": None,
        "n_workers": 1,
        "threads_per_worker": 2,
    }
    with Client(**settings), joblib.parallel_config(backend="dask"):
        assert_allclose(dk.depth(curves[:200], curves, dk.integrated(gap)), expected)


def visits(rng):
    """Twenty children, listed backwards, two of whom came a little late once."""
    ages = np.tile(np.arange(6.0), (20, 1))
    ages[3, 2], ages[4, 5] = 2.1, 5.1
    heights = 80 + 5 * ages + np.linspace(-4, 4, 20)[:, None] + rng.random((20, 6))
    child = np.arange(20)[::-1].repeat(6)
    return pd.DataFrame(
        {"child": child, "age": ages.ravel(), "cm": heights.ravel(), "sex": child % 2}
    )


def test_a_visit_off_the_schedule_makes_no_gaps_and_no_outliers(rng):
    curves = dk.Curves.from_long(visits(rng), "child", "age", "cm")
    assert np.isnan(curves.values).sum(axis=0).tolist() == [0] * 7 + [19]
    assert not dk.plot.boxplot(curves).texts


def test_labels_that_are_not_those_of_the_curves_are_refused(rng):
    frame = visits(rng)
    curves, sex = (
        dk.Curves.from_long(frame, "child", "age", "cm"),
        frame.groupby("child").sex.first(),
    )
    with pytest.raises(ValueError, match="120 labels for the 20 of 'child'"):
        dk.k_sample_test(curves, by=frame.sex)
    with pytest.raises(ValueError, match=r"another order. Pass y.loc\[X.labels\]"):
        dk.learn.MaxDepthClassifier().fit(curves, sex)
    fitted = dk.learn.MaxDepthClassifier().fit(curves, sex.loc[curves.labels])
    assert fitted.classes_.tolist() == [0, 1]


def test_an_array_is_refused_if_the_grid_was_sorted(rng):
    values, levels = rng.standard_normal((20, 4)), [1000, 850, 500, 200]
    reference = dk.Curves(values, levels)
    for unclear in (values, pd.DataFrame(values), pd.DataFrame(values, columns=list("abcd"))):
        with pytest.raises(ValueError, match=r"Pass dk.Curves\(values, grid\)"):
            dk.depth(unclear, reference)
    assert_allclose(dk.depth(pd.DataFrame(values, columns=levels), reference), dk.depth(reference))


@pytest.mark.parametrize("columns", [[1, 2, 3, 4], list("abcd")])
@pytest.mark.parametrize("grid", [[1, 2, 4, 8], [8, 4, 2, 1]])
def test_a_frame_keeps_the_grid_that_it_was_given(rng, columns, grid):
    frame = pd.DataFrame(rng.standard_normal((20, 4)), columns=columns)
    reference = dk.Curves(frame, grid)
    depths = dk.depth(reference)
    assert_allclose(dk.depth(frame[columns[::-1]], reference), depths)
    assert_allclose(dk.depth(frame.iloc[3], reference), depths[3])
    with pytest.raises(ValueError, match="lacks the reference's columns"):
        dk.depth(frame.set_axis(list("wxyz"), axis=1), reference)


@pytest.mark.parametrize(
    ("columns", "grid"),
    [
        (["V1", "V2", "V3"], [0, 1, 2]),
        (["2020_9", "2020_10", "2021_1"], [0, 1, 2]),
        (["1", "2.5", "1e1"], [1, 2.5, 10]),
        (["20200131", "20200201", "20200301"], np.array([18292, 18293, 18322], "M8[D]")),
    ],
)
def test_times_as_text(columns, grid):
    assert_array_equal(dk.Curves(pd.DataFrame([[1, 2, 3]], columns=columns)).grid, grid)


def test_an_id_among_the_times_is_refused():
    with pytest.raises(ValueError, match=r"times, except \['chick'\]"):
        dk.Curves(pd.DataFrame([[7, 40, 50, 60]], columns=["chick", 0, 2, 4]))


def test_a_long_frame_with_two_ids_and_dates_as_text():
    rows = [(s, y, f"2020-01-0{d}", y + d) for s in "ab" for y in (1, 2) for d in (3, 1)]
    frame = pd.DataFrame(rows, columns=["site", "year", "day", "rain"])
    curves = dk.Curves.from_long(frame, ["site", "year"], "day", "rain")
    assert_array_equal(curves.grid, np.array(["2020-01-01", "2020-01-03"], "M8[D]"))
    assert_array_equal(curves.values, [[2, 4], [3, 5]] * 2)
    assert dk.depth(curves).index.names == ["site", "year"]


def test_labels_select_curves():
    frame = pd.DataFrame(np.arange(8).reshape(4, 2), index=[3, 2, 1, 0])
    curves, mask = dk.Curves(frame), frame[0] > 3
    assert [*curves[mask.sort_index()].labels] == [1, 0]
    assert [*curves[pd.Index([3, 0])].labels] == [3, 0]
    assert [*curves[[3, 0]].labels] == [0, 3]
    assert_array_equal(dk.Curves(frame.set_axis(list("abcd")))["c"].values, [[4, 5]])


@pytest.mark.parametrize("name", ["modified_band", "extremal"])
def test_slopes_keep_their_ties(rng, name):
    counts = rng.integers(3, size=(30, 24))
    expected = dk.depth(dk.Curves(counts).derivative(), statistic=name)
    for step in ("h", "s"):
        curves = dk.Curves(counts, pd.date_range("2024-03-01", periods=24, freq=step))
        assert_allclose(dk.depth(curves.derivative(), statistic=name), expected)
    parallel = dk.Curves((np.arange(10) + rng.integers(1000, size=(30, 1))) / 10)
    assert_array_equal(parallel.derivative().values, 0.1)


def test_the_median_may_miss_a_short_time():
    values = np.arange(5.0)[:, None].repeat(5, axis=1)
    values[1:4, 4] = np.nan
    assert dk.median(dk.Curves(values, [0, 1, 2, 2.01, 2.02]))[0] == 2


@pytest.mark.parametrize("grid", [[1, 2, 4, 8], [8, 1, 4, 2]])
@pytest.mark.parametrize("columns", [None, list("abcd")])
def test_every_tool_takes_a_frame_with_a_grid_of_its_own(rng, grid, columns):
    values, y, order = rng.standard_normal((30, 4)), np.arange(30) % 2, np.argsort(grid)
    given = dk.Curves(pd.DataFrame(values, columns=columns), grid)
    other = dk.Curves(rng.standard_normal((9, 3)), [1, 3, 8])
    for tool in (
        lambda c: dk.learn.DDClassifier("modified_band").fit(c, y).decision_function(c),
        lambda c: dk.learn.DepthOutlierDetector().fit(c).score_samples(c),
        lambda c: dk.learn.leave_n_out_error(c, y, "modified_band"),
        lambda c: dk.k_sample_test(c, other).pvalue,
        lambda c: dk.rank_test(c, other, resamples=19).pvalue,
        lambda c: dk.region(c, coverage=0.8).contains(c),
        lambda c: dk.depth(dk.median(c), c),
    ):
        assert_allclose(tool(given), tool(dk.Curves(pd.DataFrame(values[:, order]), sorted(grid))))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_slopes_tie_as_they_were_typed(rng, dtype):
    steps = rng.integers(6, size=(30, 8)).cumsum(axis=1)
    found, typed = (dk.Curves(x).derivative() for x in ((steps / 10).astype(dtype), steps))
    assert_allclose(dk.depth(found), dk.depth(typed), rtol=1e-12)


@pytest.mark.parametrize(
    "grid", [["2020-01-01", "2020-01-02", "x"], ["1", "2", "x"], ["1", "2", None]]
)
def test_the_bad_time_among_text_is_named(grid):
    with pytest.raises((TypeError, ValueError), match="at row 2"):
        dk.Curves(VALUES[:, :3], grid)


def test_repeated_column_names_are_matched_by_position():
    frame = pd.DataFrame(VALUES, columns=list("aabbccd"))
    assert_array_equal(dk.depth(frame[:2], dk.Curves(frame, GRID)), dk.depth(CURVES)[:2])
