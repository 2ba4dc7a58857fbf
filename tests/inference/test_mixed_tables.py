"""The size and the power of tests and p-values on tables with categories and missing values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import depthkit as dk


def table(rng, size, missing=0.0, shares=(0.5, 0.3, 0.2), slope=0.0, shift=0.0):
    codes, shared = rng.choice(3, size, p=shares), rng.standard_normal(size)
    frame = pd.DataFrame(
        {
            "level": np.array([*"abc"])[codes],
            "x": shared + slope * ((codes == 1) - shares[1]) + shift,
            "y": shared + rng.standard_normal(size),
            "skewed": rng.lognormal(size=size),
        }
    )
    return frame.mask(rng.random(frame.shape) < missing)


@pytest.mark.parametrize("in_reference", [0, 0.15])
@pytest.mark.parametrize("statistic", ["neighbors", "energy"])
def test_incomplete_rows_get_small_pvalues_as_often_as_others(rng, statistic, in_reference):
    counts, small = [], []
    for _ in range(25):
        new, reference = table(rng, 300, 0.25, slope=2), table(rng, 99, in_reference, slope=2)
        counts.append(new.isna().sum(axis=1))
        small.append(dk.depth(new, reference, statistic, eta="pvalue") <= 0.1)
    rates = pd.concat(small).groupby(pd.concat(counts).to_numpy()).mean()
    assert rates[:3].between(0.075, 0.125).all()
    assert rates[4] == 0


def test_the_pvalue_of_an_incomplete_row_ignores_its_batch(rng):
    new, reference = table(rng, 12, 0.3), table(rng, 99, 0.1)
    together = dk.depth(new, reference, "neighbors", eta="pvalue")
    alone = [dk.depth(new.iloc[k], reference, "neighbors", eta="pvalue") for k in range(12)]
    assert together.tolist() == alone


@pytest.mark.parametrize("statistic", ["neighbors", "lens"])
def test_an_absurd_incomplete_row_gets_the_least_pvalue(rng, statistic):
    reference = table(rng, 99, 0.1)
    assert dk.depth([None, 1e6, None, 1], reference, statistic, eta="pvalue") == 0.01


def test_one_column_of_categories_gives_pearsons_statistic(rng):
    first, second = rng.choice([*"abcd"], 40), rng.choice([*"abc"], 25)
    counts = pd.crosstab(np.repeat([0, 1], [40, 25]), np.append(first, second))
    assert_allclose(dk.k_sample_test(first, second).statistic, stats.chi2_contingency(counts)[0])


def rates(rng, first, second, draws):
    results = [
        dk.k_sample_test(table(rng, 100, **first), table(rng, 100, **second), resamples=99)
        for _ in range(draws)
    ]
    return (pd.DataFrame([{"all": r.pvalue, **r.parts} for r in results]) <= 0.05).mean()


def test_the_size(rng):
    assert 0.02 < rates(rng, {"missing": 0.2}, {"missing": 0.2}, 300)["all"] < 0.08


@pytest.mark.parametrize(
    ("first", "second", "part"),
    [
        ({}, {"shares": (0.2, 0.3, 0.5)}, "categories"),
        ({"slope": 1}, {"slope": -1}, "dependence"),
        ({"missing": 0.05}, {"missing": 0.3}, "missing"),
        ({"missing": 0.2}, {"missing": 0.2, "shift": 1.5}, "location"),
    ],
)
def test_each_difference_is_found_and_named(rng, first, second, part):
    found = rates(rng, first, second, 60)
    assert found[part] >= 0.9
    assert found.drop(["all", part]).max() <= 0.12


def test_empty_columns_and_rows(rng):
    first, second = (table(rng, 30).assign(skewed=np.nan).to_numpy() for _ in range(2))
    first[0] = None
    second[:, 1] += 3
    assert dk.k_sample_test(first, second, resamples=99).parts["location"] == 0.01
