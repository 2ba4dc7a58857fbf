"""Pairs, strata, clusters and covariates, and what a result says of the differences."""

import itertools
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import depthkit as dk
from validation.accuracy.designs import NULLS, false_column, false_pair, paired_power
from validation.accuracy.designs import tested as result_of

# Student's (1908) hours of extra sleep, of ten patients under two drugs.
SLEEP = np.array(
    [
        [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0],
        [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4],
    ]
)


def difference(pattern, reference):
    return abs(pattern.mean() - reference.mean())


def test_the_sleep_data_in_each_form():
    long = pd.DataFrame(
        {"extra": SLEEP.ravel(), "drug": np.repeat([1, 2], 10), "ID": [*range(10)] * 2}
    )
    first, second = (pd.Series(x, [*"abcdefghij"]) for x in SLEEP)
    every = {"statistic": difference, "resamples": 1023}
    for result in (
        dk.k_sample_test(*SLEEP, paired=True, **every),
        dk.k_sample_test(first, second[::-1], paired=True, **every),
        dk.k_sample_test(first, second.set_axis(range(10)), paired=True, **every),
        dk.k_sample_test(long, by="drug", strata="ID", **every),
        dk.k_sample_test(long, by=long.drug, strata=long.ID, **every),
        dk.k_sample_test(pl.from_pandas(long), by="drug", strata=["ID"], **every),
    ):
        assert result.pvalue == pytest.approx(4 / 1024)
    assert dk.k_sample_test(*SLEEP, paired=True).pvalue < 0.02 < dk.k_sample_test(*SLEEP).pvalue


@pytest.mark.parametrize("strata", [None, [0, 0, 0, 1, 1, 1, 1, 2]])
@pytest.mark.parametrize("sizes", [[1] * 8, [3, 1, 2, 2, 4, 1, 3, 2]])
@pytest.mark.filterwarnings("ignore:There are too few")
def test_every_regrouping_against_brute_force(rng, strata, sizes):
    cluster, groups = np.repeat(np.arange(8), sizes), np.array([0, 1, 1, 0, 1, 0, 1, 1])
    x, blocks = rng.normal(groups[cluster]), np.array(strata or [0] * 8)
    allowed = [
        np.array(labels)[cluster] == 1
        for labels in itertools.product([0, 1], repeat=8)
        if (np.bincount(blocks, labels) == np.bincount(blocks, groups)).all()
    ]
    design = {"by": groups[cluster], "cluster": cluster, "strata": strata and blocks[cluster]}
    for statistic in (difference, "baringhaus_franz"):
        result = dk.k_sample_test(x, statistic=statistic, **design)
        totals = [
            dk.k_sample_test(x, by=b, statistic=statistic, resamples=1).statistic for b in allowed
        ]
        assert_allclose(
            np.sort([result.statistic, *result.null_distribution]), np.sort(totals), atol=1e-9
        )


@pytest.mark.parametrize("name", NULLS)
@pytest.mark.parametrize("discrete", [False, True])
def test_each_design_holds_its_size(rng, name, discrete):
    pvalues = np.array([result_of(NULLS[name](rng, discrete)).pvalue for _ in range(100)])
    assert np.mean(pvalues <= 0.05) <= 0.12
    assert 0.2 < np.mean(pvalues <= 0.5) < 0.66


@pytest.mark.parametrize("error", [false_column, false_pair])
def test_family_wise_rates_hold_when_others_differ(rng, error):
    assert 0 < np.mean([error(rng) for _ in range(100)]) <= 0.11


def test_paired_power(rng):
    ours, hotelling = np.mean([paired_power(rng, 40, [0.7, 0, 0], 1) for _ in range(100)], axis=0)
    assert ours > hotelling - 0.15
    assert np.mean([paired_power(rng, 30, 0, 1.6)[0] for _ in range(30)]) > 0.7


@pytest.mark.parametrize(
    "statistic", ["auto", "energy", "spatial", difference, ["smooth", "energy"]]
)
@pytest.mark.parametrize("wrap", [np.asarray, dk.Curves])
def test_every_design_takes_any_statistic_and_curves(rng, statistic, wrap):
    by, number = np.arange(48) // 2 % 2, np.arange(48)
    data, covariate = wrap(rng.normal(2 * by, 1, (4, 48)).T), rng.standard_normal(48)
    blocks = {"strata": number // 12, "cluster": number // 2}
    for design in (
        {"strata": number // 12},
        {"cluster": number // 2},
        blocks | {"given": covariate},
    ):
        result = dk.k_sample_test(data, by=by, statistic=statistic, resamples=39, **design)
        assert result.pvalue <= 0.1
        assert (result.columns["pvalue"] <= 0.1).all()


def test_a_covariate_explains_a_difference_away(rng):
    age = rng.uniform(20, 80, 400)
    frame = pd.DataFrame({"age": age, "old": rng.normal(age, 15) > 50, "y": rng.normal(age, 5)})
    assert dk.k_sample_test(frame, by="old", columns="y").pvalue == 0.001
    assert dk.k_sample_test(frame, by="old", given="age").pvalue > 0.05
    frame["y"] += 5 * frame.old
    result = dk.k_sample_test(frame, by="old", given="age")
    assert result.pvalue < 0.01
    assert 2.5 < result.columns.low["y"] < 5 < result.columns.high["y"] < 7.5


def survey(rng, size=300):
    site = np.resize(["north", "south", "east"], size)
    return pd.DataFrame(
        {
            "site": site,
            "shifted": rng.normal(site == "east"),
            "spread": rng.normal(0, 1 + 2 * (site == "east")),
            "level": np.where(rng.random(size) < 0.3 + 0.45 * (site == "east"), "x", "y"),
            "lacking": np.where(
                rng.random(size) < 0.4 * (site == "east"), np.nan, rng.random(size)
            ),
            "same": rng.standard_normal(size),
        }
    )


def test_columns_and_pairs_say_what_differs(rng):
    frame = survey(rng)
    result = dk.k_sample_test(frame, by="site", pairs=True)
    table, east = result.columns, frame.query("site == 'east'")
    assert [*table.index[table.pvalue <= 0.01]] == ["shifted", "spread", "level", "lacking"]
    assert table["typical east"][["shifted", "level"]].tolist() == [east.shifted.median(), "x"]
    assert table["missing east"]["lacking"] == east.lacking.isna().mean()
    assert result.pairs.query("pvalue <= 0.05").iloc[:, :2].to_numpy().tolist() == [
        ["north", "east"],
        ["south", "east"],
    ]
    printed = repr(stored := pickle.loads(pickle.dumps(result)))
    for words in (
        "independent rows: north (n = 100)",
        "effect = ",
        "y, y, x",
        "2 of 3 pairs",
    ):
        assert words in printed
    assert printed == repr(result)
    assert b"depthkit._" not in pickle.dumps(result)
    assert_allclose(
        [bar.get_width() for bar in dk.plot.differences(stored).patches],
        np.sort(table.effect)[::-1],
    )
    plt.close("all")


def test_pairs_of_many_groups_can_be_significant(rng):
    result = dk.k_sample_test(
        *rng.normal(9 * np.arange(11), 1, (12, 11)).T, pairs=True, resamples=99, statistic="energy"
    )
    assert (result.pairs.pvalue <= 0.05).all()


def test_the_effect_grows_with_the_difference_and_not_with_the_rows(rng):
    def effect(size, shift):
        x = rng.standard_normal((2, size, 2))
        return dk.k_sample_test(x[0], x[1] + shift, resamples=49).effect

    assert effect(500, 0) < 0.01 < effect(500, 0.5) < effect(500, 1) < effect(500, 9) < 1
    assert effect(500, 1) == pytest.approx(0.2, abs=0.04)
    assert effect(20_000, 1) == pytest.approx(0.2, abs=0.01)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(4, 25), st.sampled_from([0, 1, 9]))
def test_the_shift_is_the_median_of_the_differences(seed, size, digits):
    rng = np.random.default_rng(seed)
    x, y = (rng.standard_t(3, n).round(digits) for n in (size, 11))
    line = dk.k_sample_test(x, y, resamples=9).columns.iloc[0]
    every = np.sort(np.subtract.outer(y, x), axis=None)
    rank = int(len(every) / 2 - 0.5 - 1.959964 * np.sqrt(len(every) * (size + 12) / 12))
    assert_allclose(
        line[["shift", "low", "high"]], [np.median(every), every[rank], every[-1 - rank]], atol=1e-9
    )


def test_the_shift_of_pairs_has_the_sign_tests_interval():
    line, ordered = (
        dk.k_sample_test(*SLEEP, paired=True).columns.iloc[0],
        np.sort(np.diff(SLEEP.T)[:, 0]),
    )
    rank = int(stats.binom.ppf(0.025, 10, 0.5))
    assert_allclose(line[["shift", "low", "high"]], [1.3, ordered[rank - 1], ordered[-rank]])


def test_curves_differ_at_some_times(rng):
    values, by = rng.standard_normal((60, 30)), np.repeat(["a", "b"], 30)
    values[30:, 10:15] += 2
    result = dk.k_sample_test(curves := dk.Curves(values, np.arange(30) / 2), by=by)
    assert [*result.columns.query("pvalue < 0.01").index] == [5, 5.5, 6, 6.5, 7]
    (shade,) = dk.plot.differences(result).patches
    assert (shade.get_x(), shade.get_width()) == (4.75, 2.5)
    ax = dk.plot.boxplot(curves, by=by)
    median = next(line for line in ax.lines if line.get_label() == "b").get_ydata()
    assert_allclose(median, values[30:][dk.depth(curves[30:]).argmax()])
    plt.close("all")


@pytest.mark.parametrize(
    ("design", "error", "message"),
    [
        ({"strata": np.arange(12) // 3}, ValueError, "only one group.*cluster="),
        ({"cluster": np.arange(12) % 3}, ValueError, "several groups.*strata="),
        (
            {"cluster": np.arange(12) // 2, "strata": np.arange(12) % 2},
            ValueError,
            "several strata",
        ),
        ({"strata": [0, 1]}, ValueError, "each of the 12 rows"),
        ({"strata": [None, *range(11)]}, ValueError, "strata has a missing label"),
        ({"cluster": "chick"}, ValueError, "names no column"),
        ({"given": np.arange(12) * 1.5}, ValueError, "group is fixed"),
        ({"given": pd.DataFrame({"site": [*"aabbccddeeff"]})}, ValueError, "fixed by 'site'"),
        ({"paired": True}, TypeError, "separate samples"),
    ],
)
def test_a_design_at_odds_with_the_groups(rng, design, error, message):
    with pytest.raises(error, match=message):
        dk.k_sample_test(rng.standard_normal(12), by=np.arange(12) // 6, **design)


def test_bad_pairs_and_too_few_clusters(rng):
    x = pd.Series(rng.standard_normal(12))
    with pytest.raises(ValueError, match=r"one length, not \[12, 11\]"):
        dk.k_sample_test(x, x[1:], paired=True)
    with pytest.raises(ValueError, match="shares some labels"):
        dk.k_sample_test(x, x.set_axis(range(1, 13)), paired=True)
    with pytest.warns(
        UserWarning, match="too few clusters for any p-value below 0.[12]: .* only 20"
    ):
        dk.k_sample_test(x, by=np.arange(12) // 6, cluster=np.arange(12) // 2)


def test_the_design_names_an_arrays_columns_by_position(rng):
    X, by = np.column_stack([rng.standard_normal((60, 3)), np.arange(60) % 5]), np.arange(60) % 2
    named = dk.k_sample_test(X, by=by, given=[0], strata=3, columns=[0, 1, 2])
    apart = dk.k_sample_test(X[:, 1:3], by=by, given=X[:, 0], strata=X[:, 3])
    assert (named.pvalue, [*named.columns.index]) == (apart.pvalue, [1, 2])


@pytest.mark.parametrize(
    "labels",
    [
        [False, True],
        [2, 10],
        pd.Categorical(["low", "high"], ["low", "high"]),
        pd.to_datetime(["2020", "2021"]),
    ],
)
def test_groups_with_an_order_keep_it_whatever_the_order_of_the_rows(rng, labels):
    table = pd.DataFrame(
        {"x": rng.random(20) + np.repeat([0, 5], 10), "g": pd.Series(labels).repeat(10).array}
    )
    for rows in (table, table[::-1]):
        for found in (dk.k_sample_test(rows, by="g"), dk.k_sample_test(rows["x"], by=rows["g"])):
            assert [*found.sizes] == [*labels]
            assert found.columns["shift"].iloc[0] == pytest.approx(5, abs=0.5)
