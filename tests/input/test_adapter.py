"""Each argument that carries data means the same from every container."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal, assert_equal

import depthkit as dk
from depthkit._runtime.adapter import to_pandas

X = np.random.default_rng(0).standard_normal((12, 2)) * [1, 9]
FRAME = pd.DataFrame(X, columns=["a", "b"])
VALUES = np.random.default_rng(1).standard_normal((5, 12))
INTEGERS = [3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 97, 7]
DATES = [pd.Timestamp("2020-01-01").to_pydatetime() + pd.Timedelta(days=k) for k in INTEGERS]
TEXT, CODES = [*"uvvuuvuvvuvu"], [7, 5] * 6
CLASSIFIER = dk.learn.MaxDepthClassifier("mahalanobis")


def dictionary(cells, **options):
    return pa.chunked_array([cells[:5], cells[5:]]).dictionary_encode(**options)


COLUMNS = {
    "list": list,
    "masked": lambda cells: np.ma.array(
        [cells[0] if cell is None else cell for cell in cells], mask=pd.isna(cells)
    ),
    "pandas": pd.Series,
    "index": pd.Index,
    "nullable": pd.array,
    "categorical": pd.Categorical,
    "pandas dictionary": lambda cells: dictionary(cells).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas arrow": lambda cells: pa.array(cells).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.Series,
    "polars categorical": lambda cells: pl.from_arrow(dictionary(cells)),
    "arrow": pa.array,
    "arrow dictionary": dictionary,
    "arrow null category": lambda cells: pa.array(cells).dictionary_encode(null_encoding="encode"),
    "xarray": lambda cells: xr.DataArray(pd.Series(cells).to_numpy()),
}


def predictions(y):
    model = CLASSIFIER.fit(X, y)
    return model.classes_.tolist(), model.predict(X).tolist()


def dd_plot(y):
    ax = dk.plot.dd_plot(X, y, CLASSIFIER.fit(X, TEXT), ax=Figure().add_subplot())
    return [points.get_offsets().data for points in ax.collections]


#: Each argument's usual cells, and what a call makes of them.
ARGUMENTS = {
    "reference": (INTEGERS, lambda x: dk.depth([4, 9], x)),
    "points": (INTEGERS, lambda x: np.asarray(dk.depth(x, INTEGERS))),
    "pattern": (INTEGERS, lambda x: dk.Depth(X[:, 1], "energy").pattern(x)),
    "sample": (INTEGERS, lambda x: dk.k_sample_test(x, X[:, 1], resamples=19).statistic),
    "sample_weight": (INTEGERS, lambda w: dk.depth(X, sample_weight=w)),
    "by text": (TEXT, lambda by: dk.k_sample_test(X, by=by, resamples=19).statistic),
    "by codes": (CODES, lambda by: dk.k_sample_test(X, by=by, resamples=19).statistic),
    "y text": (TEXT, predictions),
    "y codes": (CODES, predictions),
    "y of score": (TEXT, lambda y: CLASSIFIER.fit(X, TEXT).score(X, y)),
    "weights of score": (INTEGERS, lambda w: CLASSIFIER.fit(X, TEXT).score(X, TEXT, w)),
    "y of leave_n_out": (TEXT, lambda y: dk.learn.leave_n_out_error(X, y, "mahalanobis")),
    "y of dd_plot": (TEXT, dd_plot),
    "grid": (INTEGERS, lambda grid: dk.Curves(VALUES, grid).grid),
    "grid of dates": (DATES, lambda grid: dk.Curves(VALUES, grid).grid),
    "option": (INTEGERS, lambda means: dk.NormalMixture([1 / 12] * 12, means, [1] * 12).cdf(5)),
}


def with_missing(cells):
    return [*cells[:3], None, *cells[4:]]


def is_categorical(column):
    return getattr(to_pandas(column, "column"), "dtype", None) == "category"


def check_argument(argument, container):
    cells, call = ARGUMENTS[argument]
    if argument in ("reference", "sample") and is_categorical(container(cells)):
        assert dk.Reference(container(cells)).kind.column_types == ["category"]
        return
    assert_equal(call(container(cells)), call(np.array(cells)))
    if argument == "sample":
        assert_equal(
            call(container(with_missing(cells))), call(np.array(with_missing(cells), float))
        )
        return
    with pytest.raises(ValueError, match=r"(missing|NaN|None|masked).* at row 3\b"):
        call(container(with_missing(cells)))


@pytest.mark.parametrize("container", COLUMNS)
@pytest.mark.parametrize("argument", ARGUMENTS)
def test_each_argument_in_each_container(argument, container):
    check_argument(argument, COLUMNS[container])


@pytest.mark.parametrize("container", COLUMNS.values(), ids=COLUMNS)
def test_a_missing_value_of_a_curve_and_a_mask_of_curves(container):
    found = dk.Curves(container(with_missing(INTEGERS))).values
    assert_array_equal(found, np.array([with_missing(INTEGERS)], float))
    mask = [label == "u" for label in TEXT]
    assert_array_equal(dk.Curves(VALUES.T)[container(mask)].values, VALUES.T[mask])


@pytest.mark.parametrize("container", [pd.Series, pl.Series, pa.array, xr.DataArray])
def test_a_column_of_objects(container):
    words = ["depth", "deep", "steep", "step", "quiz"]
    options = {"statistic": "energy", "metric": lambda a, b: len({*a} ^ {*b})}
    assert_array_equal(
        dk.depth(container(words[:2]), container(words), **options),
        dk.depth(words[:2], words, **options),
    )


def dictionaries(columns):
    def held(cells):
        return dictionary(list(cells)) if isinstance(cells[0], str) else cells

    return pa.table({name: held(cells) for name, cells in columns.items()})


TABLES = {
    "pandas": pd.DataFrame,
    "pandas dictionaries": lambda c: dictionaries(c).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow dictionaries": dictionaries,
    "record batch": pa.record_batch,
    "xarray": lambda columns: xr.DataArray(pd.DataFrame(columns)),
    "xarray dataset": lambda columns: pd.DataFrame(columns).to_xarray(),
}


def check_table(table):
    swapped = table({"b": X[:, 1].tolist(), "a": X[:, 0].tolist()})
    assert_array_equal(dk.depth(swapped, FRAME), dk.depth(X))
    assert_array_equal(dk.depth(FRAME, swapped), dk.depth(X))
    detector = dk.learn.DepthOutlierDetector().fit(FRAME)
    assert_array_equal(detector.explain(swapped)["a"], detector.explain(FRAME)["a"])

    long = {"id": TEXT, "t": [k // 2 for k in range(12)], "x": INTEGERS}
    expected = dk.Curves.from_long(pd.DataFrame(long), "id", "t", "x")
    found = dk.Curves.from_long(table(long), "id", "t", "x")
    assert_equal([[*found.labels], found.grid], [["u", "v"], expected.grid])
    assert_array_equal(found.values, expected.values)
    for name in ("id", "t"):
        with pytest.raises(ValueError, match=f"'{name}' has.* missing.* at row 3"):
            dk.Curves.from_long(table(long | {name: with_missing(long[name])}), "id", "t", "x")

    by_name = dk.k_sample_test(table({"x": INTEGERS, "g": TEXT}), by="g", resamples=19)
    assert by_name.statistic == dk.k_sample_test(INTEGERS, by=TEXT, resamples=19).statistic
    with pytest.raises(ValueError, match="by has a missing label at row 3"):
        dk.k_sample_test(table({"x": INTEGERS, "g": with_missing(TEXT)}), by="g")


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_each_table(table):
    check_table(table)


MIXED = pd.DataFrame(
    {
        "size": pd.Categorical(["small", None, "large"], ["small", "medium", "large"], True),
        "id": pd.array([2**60 + 1, None, 2**60 + 2]),
        "flag": pd.array([True, None, False]),
        "when": pd.to_datetime(["2020-01-01", None, "2020-07-01"]).tz_localize("Europe/Paris"),
    }
)


def as_polars(frame):
    levels = pl.Enum(frame["size"].cat.categories)
    return pl.from_pandas(frame).with_columns(pl.col("size").cast(pl.String).cast(levels))


@pytest.mark.parametrize("table", [pa.table, pa.RecordBatch.from_pandas, as_polars])
def test_levels_missing_values_and_zones_stay(table):
    pd.testing.assert_frame_equal(to_pandas(table(MIXED), "data"), MIXED)


def test_the_coordinates_of_an_xarray():
    swapped = xr.DataArray(FRAME[["b", "a"]])
    model, expected = dk.Depth(FRAME), dk.depth(X)
    assert_array_equal(model(swapped.chunk(5)).compute(), expected)
    assert_array_equal(model(swapped.expand_dims(copy=2)), [expected] * 2)
    assert_array_equal(model([swapped[0], swapped[1, ::-1]]), expected[:2])
    assert model(swapped[4]) == expected[4]
    weights = xr.DataArray(pd.Series(INTEGERS)[::-1])
    assert_array_equal(dk.depth(FRAME, sample_weight=weights), dk.depth(X, sample_weight=INTEGERS))


def test_curves_of_an_xarray():
    coordinates = {"id": [*"abcde"], "t": [0, 1, 2, 30], "channel": [*"xyz"]}
    array = xr.DataArray(VALUES.reshape(5, 4, 3), coordinates)
    for part in (array, array[..., 0], array[0, :, 0]):
        assert_array_equal(dk.Curves(part).grid, [0, 1, 2, 30])
    curves = dk.Curves(array)
    assert ([*curves.labels], curves.channels) == ([*"abcde"], [*"xyz"])
    model = dk.Depth(curves, dk.integrated("spatial"))
    assert_array_equal(model(array[:, ::-1, ::-1]), model(curves))


def test_the_levels_of_a_multiindex_match_by_name():
    index = pd.MultiIndex.from_product([range(3)] * 2, names=["site", "visit"])
    frame, weights = FRAME[:9].set_axis(index), pd.Series(INTEGERS[:9], index)
    expected = dk.depth(frame, sample_weight=weights)
    for swapped in (weights.swaplevel(), weights.swaplevel().sort_index()):
        assert_array_equal(dk.depth(frame, sample_weight=swapped), expected)
    y = pd.Series(TEXT[:9], index).swaplevel()
    dk.learn.MaxDepthClassifier("modified_band").fit(dk.Curves(frame), y)
    with pytest.raises(ValueError, match="another order"):
        dk.learn.MaxDepthClassifier("modified_band").fit(dk.Curves(frame), y.sort_index())


HOURS = pd.date_range("2020-01-01", periods=12, freq="h")
ZONED = HOURS.tz_localize("Europe/Paris")


@pytest.mark.parametrize(
    "held", [pd.Index, list, pd.Categorical, pa.array, pl.Series, lambda times: times.astype(str)]
)
def test_a_time_zone_on_one_side_only_is_refused(held):
    naive, zoned = (dk.Curves(VALUES, held(times)) for times in (HOURS, ZONED))
    for pair in ((naive, zoned), (zoned, naive)):
        for compare in (dk.depth, dk.k_sample_test):
            with pytest.raises(ValueError, match="time zone"):
                compare(*pair)
    elsewhere = dk.Curves(VALUES, ZONED.tz_convert("Asia/Seoul"))
    assert_array_equal(dk.depth(elsewhere, zoned), dk.depth(naive))


def test_curves_with_a_time_zone_take_what_came_from_them():
    wide = pd.DataFrame(VALUES, columns=ZONED)
    long = wide.reset_index().melt("index", var_name="t")
    for curves in (dk.Curves(wide), dk.Curves.from_long(long, "index", "t", "value")):
        depths = dk.depth(curves)
        assert dk.depth(dk.median(curves), curves).item() == depths.max()
        for same in (VALUES, wide, pd.DataFrame(VALUES), curves[:]):
            assert_array_equal(dk.depth(same, curves), depths)
    with pytest.raises(ValueError, match="with a time zone, and '2020-01-02' without"):
        dk.Curves(pd.DataFrame(X, columns=["2020-01-01T09:00Z", "2020-01-02"]))


@pytest.mark.parametrize(
    "names",
    [["2020.9", "2020.10", "2020.11"], ["2020.11", "2020.10", "2020.9"], ["1.8", "1.9", "1.11"]],
)
def test_numbered_periods_are_not_read_as_decimals(names):
    frame = pd.DataFrame(VALUES[:, :3], columns=names)
    long = frame.reset_index().melt("index", var_name="t")
    for make in (
        lambda: dk.Curves(frame),
        lambda: dk.Curves.from_long(long, "index", "t", "value"),
    ):
        with pytest.raises(ValueError, match="order as periods"):
            make()
    assert_array_equal(dk.Curves(frame, [9, 10, 11]).values, frame)


@pytest.mark.parametrize(
    "names", [["0.25", "0.5", "0.75"], ["0.75", "0.5", "0.25"], ["0.10", "0.05"]]
)
def test_decimals_still_are(names):
    curves = dk.Curves(pd.DataFrame(VALUES[:, : len(names)], columns=names))
    assert_array_equal(curves.grid, sorted(map(float, names)))


def test_outside_r_its_marks_of_missing_values_are_values():
    assert dk.median(np.array([-(2**31)] * 2 + [0], "i4")) == -(2**31)
    assert predictions(["NA", "EU"] * 6)[0] == ["EU", "NA"]
