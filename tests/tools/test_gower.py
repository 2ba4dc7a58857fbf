"""Gower's distance, against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import depthkit as dk
from depthkit.distances import Gower
from depthkit.scale import Scale


def plain_gower(a, b, rows, categorical):
    terms = []
    for x, y, column, is_category in zip(a, b, rows.T, categorical, strict=True):
        column = column[~np.isnan(column)]
        unit = 2 * Scale.of(column).spread

        def differences(x, y, is_category=is_category, unit=unit):
            return 1.0 * (x != y) if is_category else np.abs(x - y) / unit

        if np.isnan(x) != np.isnan(y):
            terms.append(np.minimum(differences(column[:, None], column), 3).mean())
        elif is_category and x not in column and not np.isnan(x):
            terms.append(len(rows) ** 0.5)
        else:
            terms.append(0 if np.isnan(x) else differences(x, y))
    return np.mean(terms)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_kernel(rng, missing):
    categorical = np.array([False, True, False, True])
    rows = np.where(categorical, rng.integers(3, size=(75, 4)), rng.standard_normal((75, 4)))
    rows[rng.random(rows.shape) < missing] = np.nan
    points, rows = rows[:6], rows[6:]
    points[0, 1] = -3
    expected = [[plain_gower(a, b, rows, categorical) for b in rows] for a in points]
    # The mean difference comes from quantiles.
    assert_allclose(Gower(rows, categorical).between(points, rows), expected, missing / 10 + 1e-12)


def test_on_numbers_it_is_a_scaled_city_block_distance(rng):
    X = rng.standard_normal((40, 3)) * [1, 1e6, 1e-6]
    expected = dk.depth(X / Scale.of(X).spread, statistic="lens", metric="cityblock")
    assert_allclose(dk.depth(X, statistic="lens", metric="gower"), expected)


def test_a_point_off_a_constant_column_is_an_outlier(rng):
    X = np.c_[rng.standard_normal(99), np.full(99, 0.3)]
    found = dk.depth([[0, 0.1 * 3], [0, 0.31]], X, "neighbors", metric="gower", eta="pvalue")
    assert found[0] > 0.1
    assert found[1] == 0.01
