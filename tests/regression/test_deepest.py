"""The deepest fit."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import check_estimator

import depthkit as dk
from depthkit._regression._levels import counts_at_levels
from depthkit.learn import DeepestRegressor


def test_the_sweep_counts_as_trying_every_cut_does(rng):
    for size in range(1, 30):
        groups = np.unique(rng.integers(7, size=size), return_inverse=True)[1]
        low = rng.permutation(size) * 1.0
        high = low + rng.integers(4, size=size)
        a, b = low.argsort(), high.argsort()
        found = counts_at_levels(low[a], groups[a], high[b], groups[b], np.bincount(groups))
        sides = [side for cut in range(8) for side in (groups < cut, groups >= cut)]
        counts = [[np.where(s, low <= v, high >= v).sum() for s in sides] for v in low[a]]
        assert found.tolist() == np.min(counts, axis=1).tolist()


@pytest.mark.parametrize("tied", [False, True])
def test_no_line_through_two_rows_is_deeper(tied, rng):
    for size in range(2, 45):
        x, y = rng.integers(6, size=(2, size)) if tied else rng.standard_cauchy((2, size))
        x[:2] = 0, 1
        pairs = [(i, j) for i, j in combinations(range(size), 2) if x[i] != x[j]]
        first, second = np.transpose(pairs)
        slopes = (y[second] - y[first]) / (x[second] - x[first])
        deepest = dk.regression_depth(np.column_stack([y[first] - slopes * x[first], slopes]), x, y)
        x, y = x / 10 + 1990 * tied, y / 10
        model = DeepestRegressor().fit(x[:, None], y)
        assert model.depth_ == deepest.max()
        assert model.depth_ == dk.regression_depth([model.intercept_, *model.coef_], x, y)


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(1, 3))
def test_the_fit_moves_with_the_data(seed, width):
    rng = np.random.default_rng(seed)
    x, y, order = rng.normal(size=(41, width)), rng.normal(size=41), rng.permutation(41)
    plane, moved = 7 + x @ rng.normal(size=width), 100 + x * rng.uniform(1, 50, width)
    model = DeepestRegressor().fit(x, y)
    other = DeepestRegressor().fit(moved[order], (3 * y + plane)[order])
    assert other.depth_ == model.depth_
    assert_allclose(other.predict(moved), 3 * model.predict(x) + plane, atol=1e-8)


def test_three_regressors_reach_a_depth_near_one_half(rng):
    x = rng.normal(size=(1000, 3))
    y = x.sum(axis=1) + rng.normal(size=1000)
    model = DeepestRegressor().fit(x, y)
    assert model.exact_
    assert 0.444 <= model.depth_ == dk.regression_depth([model.intercept_, *model.coef_], x, y)
    assert_allclose(model.coef_, 1, atol=0.15)


@pytest.mark.parametrize("width", [1, 3])
def test_a_plane_that_holds_most_rows_is_found_despite_leverage(width, rng):
    x = rng.normal(size=(100, width)).round(1)
    y = 2 + x.sum(axis=1)
    x[:20], y[:20] = x[:20] + 50, -1e6
    model = pickle.loads(pickle.dumps(DeepestRegressor().fit(x, y)))
    assert_allclose([model.intercept_, *model.coef_], [2] + [1] * width)
    assert model.depth_ == 0.8


def test_redundant_columns_get_no_slope(rng):
    x, y = rng.normal(size=(31, 1)), rng.normal(size=31)
    wide = np.column_stack([np.ones(31), x, 2 * x + 1])
    model, line = DeepestRegressor().fit(wide, y), DeepestRegressor().fit(x, y)
    assert np.count_nonzero(model.coef_) == 1
    assert model.depth_ == line.depth_
    assert_allclose(model.predict(wide), line.predict(x))
    assert DeepestRegressor().fit(wide[:, :1], y).intercept_ == np.median(y)


def test_a_depth_that_would_take_too_long_is_marked_as_a_bound(rng):
    x = rng.normal(size=(300, 12))
    model = DeepestRegressor().fit(x, x.sum(axis=1) + rng.normal(size=300))
    assert not model.exact_
    assert_allclose(model.coef_, 1, atol=0.35)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_follows_scikit_learn():
    assert "failed" not in {check["status"] for check in check_estimator(DeepestRegressor())}


@pytest.mark.parametrize("fill", [1e15, 1e30])
def test_a_fill_value_that_swamps_the_other_rows_is_refused(fill):
    X = np.random.default_rng(1).standard_normal((40, 2))
    y = X @ [1, 2] + np.random.default_rng(2).normal(0, 0.1, 40)
    X[-1] = fill, 0
    with pytest.raises(ValueError, match="fill values"):
        dk.learn.DeepestRegressor().fit(X, y)


def test_slopes_that_overflow_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        dk.learn.DeepestRegressor().fit([[0], [1e-200], [3e-200]], [0, 2e200, 1e200])
