"""Ties are decided as the numbers were typed, whatever the unit, origin, dtype or container."""

import os
from math import comb

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import minmax_scale, scale

import depthkit as dk
from tests import brute

ROUNDS = int(os.environ.get("DEPTHKIT_FUZZ_ROUNDS", 20))
COUNTS = ["halfspace", "simplicial", "peeling"]
pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth", "ignore:Numerical issues")


def named(values):
    return {f"c{k}": column for k, column in enumerate(values.T)}


CONTAINERS = [
    np.asarray,
    np.ndarray.tolist,
    lambda values: values.astype(values.dtype.newbyteorder(">")),
    lambda values: pd.DataFrame(named(values)),
    lambda values: pl.DataFrame(named(values)),
    lambda values: pa.table(named(values)),
    xr.DataArray,
]


def disguised(whole, rng):
    """The same geometry in another unit, origin and dtype."""
    width = whole.shape[1]
    units, origins = 10 ** rng.uniform(-9, 9, width), rng.uniform(-1, 1, width)
    decimals = (whole + np.round(origins * 10 ** rng.integers(6))) / 10 ** rng.integers(4)
    return [
        lambda: (whole + origins * 10 ** rng.uniform(0, 6)) * units,
        lambda: ((whole + 50 * origins) * np.minimum(units, 1000)).astype("f4"),
        lambda: decimals.astype("f4"),
        lambda: scale((whole + np.round(1000 * origins)) / 10),
        lambda: minmax_scale((whole + np.round(1000 * origins)) / 10),
        lambda: whole + rng.integers(-(2**52), 2**52, width),
        lambda: (whole + rng.integers(10**12, size=width)) / 1000,
        lambda: (whole - whole.min()).astype(rng.choice(["u1", "i2", "u8", "f4"])),
    ][rng.integers(8)]()


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_counts_in_any_disguise_against_brute_force(dimension):
    rng = np.random.default_rng(dimension)
    for round_ in range(2 * ROUNDS):
        size = rng.integers(dimension + 2, 10)
        rows = brute.degenerate_sample(rng, size, dimension)[0] // 6
        tukey = [brute.tukey_count(row, rows) / size for row in rows]
        held = [brute.simplicial_count(row, rows) / comb(size, dimension + 1) for row in rows]
        data = CONTAINERS[round_ % len(CONTAINERS)](disguised(rows, rng))
        assert_array_equal(dk.depth(data), tukey)
        assert_array_equal(dk.depth(data, statistic="simplicial"), held)


@pytest.mark.parametrize("dimension", [2, 3])
def test_larger_samples_and_new_points_in_any_disguise(dimension):
    rng = np.random.default_rng(dimension)
    for _ in range(2 * ROUNDS):
        whole = rng.binomial(rng.choice([4, 30, 200], dimension), 0.5, (90, dimension))
        expected = dk.depth(whole[60:], whole[:60], "simplicial")
        data = disguised(whole, rng)
        assert_array_equal(dk.depth(data[60:], data[:60], "simplicial"), expected)


def typed_tables(rng):
    years = np.column_stack([rng.integers(2010, 2024, 300), rng.integers(1, 6, 300)])
    vitals = np.round(rng.normal([986, 740], [7, 4], (300, 2)))
    grid = rng.integers(0, 200, (500, 2))
    filled = vitals / [10, 100]
    filled[::9, 0] = filled[:, 0].mean()
    before = rng.integers(9000, 9900, (300, 2))
    return {
        "min-max": (minmax_scale(years), years),
        "min-max in float32": (minmax_scale(years.astype("f4")), years),
        "standardised": (scale(vitals / [10, 100]), vitals),
        "standardised in float32": (scale((vitals / [10, 100]).astype("f4")), vitals),
        "filled and standardised": (scale(filled), filled),
        "standardised from float32": (scale((vitals / 10).astype("f4").astype(float)), vitals),
        "differences": ((before + years % 7) / 100 - before / 100, years % 7),
        "map grid in float32": (np.add(grid, [583000, 4507000]).astype("f4"), grid),
        "microseconds": (grid + 1_700_000_000_000_000, grid),
        "milliseconds as decimals": (grid / 1000 + 1.7e9, grid),
    }


@pytest.mark.parametrize("name", COUNTS)
def test_tables_as_users_prepare_them(rng, name):
    for label, (held, typed) in typed_tables(rng).items():
        assert_array_equal(dk.depth(held, statistic=name), dk.depth(typed, statistic=name), label)


def has_a_typed_column(single):
    """Rounding to float32 may leave only integers or short decimals, which count as typed."""
    short = np.char.mod("%.7g", single.astype(float)).astype("f4") == single
    return (short | (single % 1 == 0)).all(axis=0).any() and np.abs(single).max() > 0


def test_a_step_that_is_near_a_fraction_by_chance_follows_the_other_columns(rng):
    whole = rng.integers(9, size=(40, 3)) * [10, 1, 2]
    for unit in (0.3931623958888088, 306.4000197811242, 59.18277803839056):
        single = ((whole - whole.mean(axis=0)) * unit).astype("f4")
        assert_array_equal(dk.depth(single, statistic="lens"), dk.depth(whole, statistic="lens"))


@pytest.mark.parametrize("name", ["lens", "spherical", "triplet"])
def test_distances_keep_their_ties(rng, name):
    for _ in range(ROUNDS):
        whole = rng.integers(9, size=(40, 3)) * rng.choice([1, 2, 10], 3)
        unit, origin = 10 ** rng.uniform(-6, 6), rng.uniform(-1000, 1000, 3)
        moved = (whole + origin) * unit
        single = (moved - moved.mean(axis=0)).astype("f4")
        for same in (
            moved - moved.mean(axis=0),
            *([] if has_a_typed_column(single) else [single]),
            whole + 1_700_000_000_000_000,
            (whole + 10**12) / 1000,
        ):
            assert_array_equal(dk.depth(same, statistic=name), dk.depth(whole, statistic=name))


@pytest.mark.parametrize("name", sorted(set(dk.statistics()) - {"function_class"}))
def test_a_large_offset_changes_no_built_in(rng, name):
    if dk.statistics()[name].__module__.startswith("depthkit_plugins"):
        whole = rng.integers(9, size=(30, 2))
        near, far = (dk.Depth(whole + offset, name) for offset in (0, 1_700_000_000_000_000))
        patterns = whole.reshape(-1, near.scorer.statistic.sizes[0], 2)
        assert_allclose(far.pattern(patterns + 1_700_000_000_000_000), near.pattern(patterns))


def test_summaries_far_from_the_origin(rng):
    whole, offset = rng.integers(50, size=(60, 2)), 10**12
    assert dk.region(whole + offset, 0.2).volume == pytest.approx(dk.region(whole, 0.2).volume)
    for name in ("halfspace", "spatial"):
        assert_allclose(dk.median(whole + offset, name) - offset, dk.median(whole, name), atol=1e-3)


def test_values_that_differ_are_never_tied(rng):
    assert_array_equal(dk.depth(np.arange(5) + 1_700_000_000_000_000), [0.2, 0.4, 0.6, 0.4, 0.2])
    seconds = 1.7e9 + np.sort(rng.random(500)) / 10
    assert_array_equal(dk.depth(seconds), dk.depth(seconds - 1.7e9))
    for spread in (0.01, 1e-4):
        places = rng.normal([40.7, -74], spread, (2000, 2)).astype("f4")
        assert_array_equal(dk.depth(places), dk.depth(places.astype(float)))
        steps = np.round((places - places[0]) / np.spacing(np.abs(places[0]))).astype(int)
        assert_array_equal(dk.depth(places), dk.depth(steps))


def test_continuous_values_stay_as_they_are(rng):
    for size in (3, 5, 20, 3000):
        rows = rng.standard_normal((size, 200)) * 10 ** rng.uniform(-9, 9, 200)
        assert_array_equal(dk.Depth(rows, "l2", whiten=False).reference.rows, rows)
        single = rows.astype("f4")
        assert (dk.Depth(single, "l2", whiten=False).reference.rows != single).mean() < 0.02
    sparse = np.where(np.arange(5000) % 5 == 1, rng.random(5000), 0).astype("f4")
    assert_array_equal(dk.Depth(sparse).reference.rows[:, 0], sparse)


def test_integers_that_doubles_cannot_hold_are_refused():
    nanoseconds = np.arange(5) + 1_700_000_000_000_000_000
    for data in (
        nanoseconds,
        nanoseconds + 999 * np.arange(5),
        nanoseconds.tolist(),
        pd.DataFrame({"x": 0.5, "t": nanoseconds}),
    ):
        with pytest.raises(ValueError, match=r"cannot tell from another.*row 1.*Subtract"):
            dk.depth(data)
    assert dk.depth(1_700_000_000_000_000_000 + np.arange(5) * 10**7)[2] == 0.6


@pytest.mark.parametrize("convert", CONTAINERS)
def test_iris_in_float32(iris, convert):
    expected = dk.depth(np.round(10 * iris), statistic="simplicial")[::5]
    mixed = pd.DataFrame(iris).astype({2: "f4"}).to_numpy()
    for same in (mixed, iris.astype("f4"), (iris - iris.mean(axis=0)).astype("f4")):
        assert_array_equal(dk.depth(convert(same[::5]), convert(same), "simplicial"), expected)
        features = dk.learn.DepthTransformer("simplicial").fit(convert(same))
        assert_array_equal(features.transform(convert(same[::5]))[:, 0], expected)


@pytest.mark.parametrize("dimension", [2, 3])
def test_continuous_collinear_rows(dimension):
    rng = np.random.default_rng(dimension)
    for _ in range(ROUNDS):
        ends = rng.integers(-(10**6), 10**6, (4, dimension))
        along = rng.integers(10**9, size=(5, 1))
        whole = np.vstack([ends[0] * 10**9 + along * (ends[1] - ends[0]), ends[1:] * 10**9])
        # A shift in doubles could cancel, and leave more rounding than the values show.
        shifted = whole + (rng.normal(size=dimension) * 10**15).astype(int)
        rows = shifted / 10**15 * 10 ** rng.uniform(-9, 9, dimension)
        assert_array_equal(dk.depth(rows), [brute.tukey_count(row, whole) / 8 for row in whole])


@pytest.mark.parametrize("prepare", [scale, minmax_scale])
@pytest.mark.parametrize("offset", [1, 100, 10_000])
def test_a_redundant_column_is_flat_after_centring(rng, prepare, offset):
    rows = rng.normal(offset, size=(50, 2))
    line = prepare(np.column_stack([rows[:, 0], 1.8 * rows[:, 0] + 32]))
    assert_array_equal(dk.depth(line), dk.depth(rows[:, 0]))
    padded = prepare(np.column_stack([rows, rows.sum(axis=1)]))
    for name in ("halfspace", "mahalanobis", "zonoid"):
        assert_allclose(dk.depth(padded, statistic=name), dk.depth(rows, statistic=name))


def test_a_redundant_float32_column_is_flat(rng):
    line = np.column_stack([x := rng.standard_normal(40), 0.3 * x + 0.1]).astype("f4")
    assert_array_equal(dk.depth(line), dk.depth(x))
    far = rng.normal(1000, size=(40, 2)).astype("f4")
    assert_array_equal(dk.depth(np.column_stack([far, far.sum(axis=1)])), dk.depth(far))
    rows = rng.normal(5, size=(60, 2)).astype("f4")
    padded = np.column_stack([rows, rows.sum(axis=1)])
    assert_array_equal(dk.depth(padded), dk.depth(rows))
    found, expected = (dk.depth(r, statistic="mahalanobis") for r in (padded, rows))
    assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_affinely_independent_rows(rng, dtype):
    rows = rng.standard_normal((100, 500)).astype(dtype)
    for name in ("halfspace", "zonoid"):
        assert_allclose(dk.depth(rows[:3], rows, name), 0.01)


@pytest.mark.parametrize(("rank", "spare"), [(9, 3), (30, 2), (66, 1)])
def test_wide_tables_against_brute_force(rank, spare):
    rng = np.random.default_rng(rank)
    for round_ in range(max(2 * ROUNDS // rank, 1)):
        rows = 12 * rng.integers(rng.choice([2, 5, 100]), size=(rank + 1, rank))
        inner = [rows[rng.choice(rank, count, False)].sum(0) // count for count in (2, 3, 4, 6)]
        rows = rng.permutation(np.vstack([rows, *rng.permutation(inner)[:spare]]))
        points = np.vstack([inner, rows[:2]])
        holders = [brute.holders_among_few(point, rows) for point in points]
        tukey = [brute.tukey_count(None, rows, each) / len(rows) for each in holders]
        held = [brute.simplicial_count(points[0], rows, each) for each in holders]
        moved = np.vstack([points, rows]) * 10 ** rng.uniform(-3, 3, rank)
        wide = moved
        if round_ % 2:
            wide = np.vstack([points, rows]) @ rng.integers(-1, 2, (rank, 2 * rank)) / 7
        assert_array_equal(dk.depth(*np.split(wide, [len(points)])), tukey)
        found = dk.depth(*np.split(moved, [len(points)]), "simplicial")
        assert_array_equal(found, np.divide(held, comb(len(rows), rank + 1)))


@pytest.mark.parametrize("name", ["halfspace", "simplicial"])
def test_fill_values_are_counted_rightly_or_refused(rng, name):
    rows = rng.integers(6, size=(80, 2)).astype(object)
    rows[72:76, 0] = rows[74:][:, 1] = 999_999
    small = [brute.planar_counts(row, rows)[name == "simplicial"] for row in rows]
    total = comb(80, 3) if name == "simplicial" else 80
    assert_array_equal(dk.depth(rows, statistic=name), np.divide(small, total))
    rows = np.where(rows == 999_999, 999_999_999, rows)
    large = [brute.planar_counts(row, rows)[name == "simplicial"] for row in rows]
    assert_array_equal(dk.depth(rows, statistic=name), np.divide(large, total))
    with pytest.raises(ValueError, match=r"row 72, column 0.*fill value"):
        dk.depth(np.where(rows == 999_999_999, 10**15, rows), statistic=name)


@pytest.mark.parametrize("name", ["lens", "spherical", "triplet"])
def test_fill_values_are_refused_by_counts_of_distances(rng, name):
    rows = rng.integers(6, size=(80, 2))
    rows[8:16] = 10**9
    with pytest.raises(ValueError, match=r"row 8, column 0.*fill value"):
        dk.depth(rows, statistic=name)


def test_few_float32_decimals_and_few_large_integers():
    assert dk.depth(98.6, np.float32([98.6] * 3)) == 1
    typed = [40.7128, 40.7129, 40.7131]
    assert dk.depth(typed[1], np.float32(typed)) == 2 / 3
    whole = 20_000_000 + np.array([0, 2, 20, 40, 60])
    assert_array_equal(dk.depth(whole), [0.2, 0.4, 0.6, 0.4, 0.2])


@pytest.mark.parametrize("unit", [1e-50, 1e-150])
def test_zero_is_not_taken_for_a_value_that_float32_would_lose(unit):
    rows = np.array([[18, 18], [0, 6], [18, 18]]) * unit / 7
    assert_array_equal(dk.depth([[0, 0], rows[1]], rows), [0, 1 / 3])
