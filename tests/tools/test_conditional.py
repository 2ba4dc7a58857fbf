"""The conditional model's parts, beside one regression at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from depthkit.conditional import Basis, Normal, Scales

STARTS, RIDGE = np.array([0, 1, 4, 6, 7]), 0.7


def ridge_prediction(rows, point, block):
    others = np.setdiff1d(np.flatnonzero(~np.isnan(point)), block)
    mean = rows.mean(axis=0)
    x, y = (rows - mean)[:, others], (rows - mean)[:, block]
    slopes = np.linalg.solve(x.T @ x + RIDGE * np.eye(len(others)), x.T @ y)
    return mean[block] + (point - mean)[others] @ slopes


@pytest.mark.parametrize("missing", [[], [0], [1, 2, 3, 6]])
@pytest.mark.parametrize("own", [False, True])
def test_each_block_is_predicted_by_its_own_regression(rng, missing, own):
    rows = rng.standard_normal((25, 7)) @ rng.standard_normal((7, 7))
    points = np.array(rows[:5] + (not own))
    points[:, missing] = np.nan
    found, _ = Normal(rows, RIDGE).predictions(points, STARTS, own)
    for k, point in enumerate(points):
        for block in np.split(np.arange(7), STARTS[1:-1]):
            expected = ridge_prediction(np.delete(rows, k, 0) if own else rows, point, block)
            assert_allclose(found[k, block], expected + 0 * point[block], atol=1e-9)


def test_missing_values_do_not_weaken_a_correlation(rng):
    rows = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 4000)
    rows[rng.random(rows.shape) < 0.25] = np.nan
    assert Normal(rows, 1).completed(np.array([[1, np.nan]]))[0, 1] == pytest.approx(0.9, abs=0.03)


def test_only_a_skewed_positive_column_gets_its_logarithm(rng):
    values = np.exp(rng.standard_normal((500, 3))) * [1, 1, -1]
    values[:, 1] = rng.beta(5, 2, 500)
    scales = Scales(values)
    assert scales.is_skewed.tolist() == [True, False, False]
    assert_allclose(scales.inverse(scales(values, scales.is_skewed), scales.is_skewed), values)


def test_splines_are_linear_past_their_knots(rng):
    basis = Basis(rng.standard_normal((300, 1)), np.array([False]), knots=5)
    for far in ([[5], [6], [7.0]], [[-5], [-6], [-7.0]]):
        assert_allclose(np.diff(basis(np.array(far)), 2, axis=0), np.zeros((1, 4)), atol=1e-9)
