"""Shapes, frames and bad input."""

import pathlib
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import depthkit as dk

X = np.random.default_rng(0).standard_normal((20, 2))
FRAME = pd.DataFrame(X, columns=["a", "b"], index=[f"r{k}" for k in range(20)])


@pytest.mark.parametrize("shape", [(0, 2), (1, 2), (3, 4, 2), (3, 0, 2)])
def test_points_keep_their_leading_shape(shape):
    assert dk.depth(np.zeros(shape), X).shape == shape[:-1]


def test_one_point_is_a_float():
    assert type(dk.depth([0, 0], X)) is float
    assert dk.depth(3, [1, 2, 3, 4, 5]) == 0.6
    assert dk.depth([], X).shape == (0,)


def test_on_the_line_a_vector_is_many_points():
    for points in ([3, 9], [[3], [9]]):
        for reference in ([1, 2, 3, 4, 5], [[1], [2], [3], [4], [5]]):
            assert_array_equal(dk.depth(points, reference), [0.6, 0])


def test_pattern_shapes():
    model = dk.Depth(FRAME, "mahalanobis")
    each = [model.pattern(p) for p in (X[:3], X[3:5], X[5:8])]
    assert type(each[0]) is float
    assert_array_equal(model.pattern([X[:3], X[3:5].tolist(), FRAME.iloc[5:8, ::-1]]), each)
    assert_array_equal(model.pattern(np.stack([X[:3], X[5:8]])), each[::2])
    assert model.pattern(X[:1]) == model(X[0])
    assert model.pattern([]).shape == model.pattern(np.zeros((0, 3, 2))).shape == (0,)
    line = dk.Depth(X[:, 0], "mahalanobis")
    assert line.pattern([1, 2]) == line.pattern([[1], [2]]) == line.pattern([[1, 2], [3]])[0]
    for bad in (X[0], X[:0]):
        with pytest.raises(ValueError, match=r"a pattern is \(n, d\)"):
            model.pattern(bad)


def test_frames_give_series_and_match_by_name():
    expected = pd.Series(dk.depth(X), index=FRAME.index)
    pd.testing.assert_series_equal(dk.depth(FRAME), expected)
    pd.testing.assert_series_equal(dk.depth(FRAME[["b", "a"]], FRAME), expected)
    pd.testing.assert_index_equal(dk.Depth(FRAME).leave_one_out().index, FRAME.index)
    assert dk.depth(FRAME.loc["r3", ["b", "a"]], FRAME) == expected["r3"]
    assert dk.depth(FRAME["a"]).index.equals(FRAME.index)
    assert_array_equal(dk.depth(FRAME.astype("Float64")), expected)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (FRAME[["a"]], r"lacks.*'b'"),
        (FRAME.assign(c=1), r"unlike.*'c'"),
        (FRAME[["a", "b", "a"]], r"repeats.*'a'"),
        (FRAME.assign(b="text"), r"'text'.*column 'b'"),
        (FRAME.assign(b=pd.Timestamp(0)), r"column 'b'"),
        (X[:, :1], r"\(20, 1\).*\(20, 2\)"),
        (X[:, 0], r"\(20,\).*\(20, 2\)"),
        ([[1, 2], [3]], "row 1 has 1 entries"),
        ([[1, 2], [3, "4"]], "'4'.*row 1, column 1"),
        (scipy.sparse.csr_array(X), "toarray"),
    ],
)
def test_bad_points_are_named(points, message):
    with pytest.raises((ValueError, TypeError), match=f"points.*{message}"):
        dk.depth(points, FRAME)


def spoiled(kind):
    if kind is pd.NA:
        frame = pd.DataFrame(X, dtype="Float64")
        frame.iloc[3, 1] = kind
        return frame
    if kind == "masked":
        return np.ma.array(X, mask=np.arange(40).reshape(20, 2) == 7)
    if kind == "masked rows":
        return list(spoiled("masked"))
    values = X.astype(object if kind is None else type(kind))
    values[3, 1] = kind
    return values


@pytest.mark.parametrize("kind", [np.nan, np.inf, 1e300, 1j, None, pd.NA, "masked", "masked rows"])
def test_a_bad_cell_is_located(kind):
    for name, arguments in (("points", (spoiled(kind), X)), ("reference", (X, spoiled(kind)))):
        with pytest.raises((ValueError, TypeError), match=f"{name} has.*row 3, column 1"):
            dk.depth(*arguments)


@pytest.mark.parametrize("reference", [[], np.zeros((3, 0)), np.zeros((2, 2, 2)), 5])
def test_a_reference_of_the_wrong_shape(reference):
    with pytest.raises(ValueError, match="reference has shape"):
        dk.Depth(reference)


def test_exact_number_types():
    assert dk.depth([Fraction(3, 2)], [Decimal(1), Decimal(2)]) == 0.5


def test_the_statistic_in_place_of_the_reference():
    with pytest.raises(TypeError, match="statistic='simplicial'"):
        dk.depth(X, "simplicial")


def test_later_changes_do_not_reach_a_depth():
    rows, weights = X.copy(), [0.5, 0.5, 0.0]
    model = dk.Depth(rows, "triplet", eta="pvalue", weights=weights)
    assert rows.flags.writeable
    rows[:], weights[0] = 0, 9
    assert model.pattern(X[:3] + 1) == dk.Depth(X, "triplet", eta="pvalue").pattern(X[:3] + 1)


def test_float32_queries_tie_with_a_float64_reference(iris):
    centred = iris[:, :2] - iris[:, :2].mean(axis=0)
    for rows in (iris[:, :2], centred):
        assert_array_equal(dk.depth(rows.astype("f4"), rows, "lens"), dk.depth(rows, rows, "lens"))
    mixed = np.vstack([iris[:5, :2], iris[:5, :2] + 1 / 3]).astype("f4")
    model = dk.Depth(iris[:, :2], "mahalanobis")
    assert_array_equal(model(mixed), [model(point) for point in mixed])
    assert_allclose(model(mixed), model(mixed.astype(float)), rtol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistic": "simplical"}, "Did you mean 'simplicial'"),
        ({"eta": "pvalu"}, "Did you mean 'pvalue'"),
        ({"exakt": False}, "Did you mean 'exact'"),
        ({"exact": "no"}, "True or False"),
        ({"directions": 5}, "exact=False"),
        ({"statistic": "halfspace", "metric": "cityblock"}, "no option 'metric'"),
        ({"draws": 5}, "no option 'draws'"),
        ({"eta": "rank", "eta_options": {"resample": 5}}, "Did you mean 'resamples'"),
        ({"eta": "rank", "eta_options": {"resamples": 0}}, "resamples must be"),
        ({"statistic": "mahalanobis", "eta": "complement"}, "ranges from 0 to inf"),
        ({"statistic": "lens", "metric": "cityblok"}, "Did you mean 'cityblock'"),
        ({"statistic": "lens", "metric": "cityblock", "p": 3}, "cannot take p"),
        ({"statistic": 5}, "a name, a function"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"rng": "seed"}, "rng"),
    ],
)
def test_bad_options_name_a_hint(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dk.Depth(X, **options)


@pytest.mark.parametrize(
    ("keywords", "hint"),
    [
        ({"statistic": "tukey"}, "Tukey's is 'halfspace'"),
        ({"statistic": "liu"}, "Liu's is 'simplicial'"),
        ({"random_state": 1}, "rng="),
        ({"method": "spatial"}, "statistic="),
        ({"eta": "pvalue", "resamples": 9}, "eta_options="),
        ({"reference": pathlib.Path("table.csv")}, "read_csv"),
        ({"statistic": lambda pattern, reference: None}, "return missing"),
        ({"statistic": lambda pattern, reference: pattern["income"]}, "by position"),
    ],
)
def test_a_newcomers_slip_gets_a_hint(keywords, hint):
    with pytest.raises((TypeError, ValueError), match=hint):
        dk.depth(np.eye(2), **keywords)


FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("held", FRAMES)
@pytest.mark.parametrize("asked", FRAMES)
def test_frames_of_any_library_match_by_name(held, asked):
    rows, points = held({"a": X[:, 0], "b": 9 * X[:, 1]}), asked({"b": 9 * X[:, 1], "a": X[:, 0]})
    assert_array_equal(dk.depth(points, rows), dk.depth(X))
    assert_array_equal(
        dk.learn.DepthTransformer("halfspace").fit(rows).depth(points).T, [dk.depth(X)]
    )
    assert_array_equal(dk.median(rows), dk.median(X * [1, 9]))


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    ("cells", "message"),
    [([1, None, 2], "NaN"), (["1", "2", "x"], "'x'")],
)
def test_a_bad_cell_in_any_frame(frame, cells, message):
    with pytest.raises((TypeError, ValueError), match=f"{message}.* at row ., column 'b'"):
        dk.depth(frame({"a": [0.5, 1, 3], "b": cells}))


def test_a_lazy_frame_is_named():
    with pytest.raises(TypeError, match="lazy frame"):
        dk.depth(pl.LazyFrame({"a": [1, 2]}))


def test_xarray_in_memory_or_in_dask():
    assert_array_equal(dk.depth(xr.DataArray(X)), dk.depth(X))
    assert_array_equal(dk.depth(xr.DataArray(X).chunk(7), X).compute(), dk.depth(X))


def test_a_list_of_series_is_matched_by_name():
    rows = [FRAME.iloc[0], FRAME.iloc[1, ::-1], pd.Series({"b": X[2, 1], "a": X[2, 0]})]
    model = dk.Depth(FRAME, "mahalanobis")
    assert_array_equal(model(rows), model(X[:3]))
    assert model.pattern(rows) == model.pattern(X[:3])
    for other in (rows[1].rename({"a": "c"}), X[1]):
        with pytest.raises(ValueError, match="must have the labels"):
            model([rows[0], other])
