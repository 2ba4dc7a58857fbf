from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.covariance import MinCovDet

import depthkit as dk


def depth(points, rows, **options):
    return dk.depth(points, rows, "mahalanobis", **options)


def squares(points, rows):
    gaps = points - rows.mean(axis=0)
    return np.einsum("ij,jk,ik->i", gaps, np.linalg.pinv(np.cov(rows.T), hermitian=True), gaps)


@pytest.mark.parametrize("shape", [(10, 2), (5000, 7), (90, 40)])
def test_the_definition(rng, shape):
    rows, points = rng.exponential(size=shape), rng.normal(size=(70, shape[1]))
    assert_allclose(depth(points, rows), 1 / (1 + squares(points, rows)), rtol=1e-11)
    hotelling = dk.Depth(rows, "mahalanobis").pattern_statistic(points)
    assert hotelling == pytest.approx(70 * squares(points.mean(axis=0, keepdims=True), rows)[0])


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(-140, 140))
def test_affine_invariance(seed, dimension, power):
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((20, dimension))
    rotation = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0]
    thin = rows * np.geomspace(1, 1e-5, dimension) @ rotation
    moved = (thin + 10) * 10.0 ** (power + rng.integers(-9, 9, dimension))
    assert_allclose(depth(moved, moved), depth(rows, rows), rtol=1e-7)


@pytest.mark.parametrize("options", [{}, {"estimator": "mcd"}])
def test_flat_data(rng, options):
    assert_array_equal(depth([[2, 2], [2, 2.1]], [[2, 2]] * 5, **options), [1, 0])
    assert_array_equal(depth([[0.1, 2], [0.1, 3]], [[0.1, 2]], **options), [1, 0])
    rows = rng.standard_normal((40, 2))
    for extra in (np.full(40, 0.7), rows.sum(axis=1), rows[:, 0] * 1e9 + 1e10):
        padded = np.column_stack([rows, extra])
        assert_allclose(depth(padded, padded, **options), depth(rows, rows, **options))
        assert depth(padded[0] * [1, 1, 1 + 1e-9], padded, **options) == 0


def test_a_line_and_more_columns_than_rows(rng):
    assert_array_equal(depth([[1, 1], [1, 1.5]], [[0, 0], [1, 1], [2, 2]]), [1, 0])
    rows = rng.standard_normal((6, 300))
    inside = rng.dirichlet(np.ones(6), 4) @ rows * 30 - 29 * rows[0]
    assert_allclose(depth(inside, rows), 1 / (1 + squares(inside, rows)), rtol=1e-6)
    assert depth(rng.standard_normal(300), rows) == 0


def test_leaving_out_a_row_of_full_leverage(rng):
    rows = np.column_stack([rng.standard_normal((30, 2)), np.arange(30) == 4])
    rows[0, 0] = 1e9
    expected = [depth(rows[k], np.delete(rows, k, axis=0)) for k in range(30)]
    assert_allclose(dk.Depth(rows, "mahalanobis").leave_one_out(), expected, rtol=1e-8)
    assert expected[4] == 0


def test_the_robust_estimate_against_every_subset(rng):
    rows = rng.standard_normal((14, 2))
    rows[:3] += 5
    core = min(
        map(list, combinations(range(14), 9)), key=lambda s: np.linalg.det(np.cov(rows[s].T))
    )

    def scaled(kept, fraction):
        factor = fraction / stats.chi2.cdf(stats.chi2.ppf(fraction, 2), 4)
        return squares(rows, kept) / factor * len(kept) / (len(kept) - 1)

    kept = rows[scaled(rows[core], 9 / 14) < stats.chi2.ppf(0.975, 2)]
    found = depth(rows * 1e-9, rows * 1e-9, estimator="mcd")
    assert_allclose(found, 1 / (1 + scaled(kept, 0.975)))


def test_the_robust_estimate_is_close_to_scikit_learns(rng):
    rows = rng.standard_normal((2000, 3))
    rows[:300] += 20
    expected = MinCovDet(random_state=0).fit(rows).mahalanobis(rows)
    assert_allclose(depth(rows, rows, estimator="mcd"), 1 / (1 + expected), rtol=0.03)


def test_a_robust_fit_within_a_flat_still_covers_half(rng):
    rows = np.vstack([[[0, 0]] * 26, [[1, 1]] * 24, [[3, 0]] * 10, rng.standard_normal((10, 2))])
    assert np.count_nonzero(depth(rows, rows, estimator="mcd")) >= 35


def test_a_robust_fit_to_rows_that_mostly_share_a_line(rng):
    rows = np.column_stack([rng.standard_normal(50), np.arange(50) < 5])
    found = depth(rows, rows, estimator="mcd")
    assert_array_equal(found > 0, np.arange(50) >= 5)


@pytest.mark.parametrize("estimator", ["moment", "robust"])
@pytest.mark.parametrize("size", [2, 7, 10])
def test_splits_agree_with_a_fit_for_each(rng, estimator, size):
    """The last column is constant without row 0, and the largest splits leave too few rows."""
    rows = np.column_stack([rng.standard_normal((12, 2)), np.arange(12) == 0])
    splits = np.array([rng.permutation(12)[:size] for _ in range(30)])
    rests = (
        dk.Depth(np.delete(rows, s, axis=0), "mahalanobis", estimator=estimator) for s in splits
    )
    expected = [rest.pattern_statistic(rows[s]) for rest, s in zip(rests, splits, strict=True)]
    pooled = dk.Depth(rows, "mahalanobis", estimator=estimator).scorer
    np.testing.assert_allclose(pooled.score_splits(splits), expected, rtol=1e-8)


@pytest.mark.parametrize("name", ["mahalanobis", "spatial", "l2"])
@pytest.mark.filterwarnings("ignore:.*share the least depth")
def test_rows_off_the_hull_of_the_others_need_no_fit(rng, monkeypatch, name):
    rows = rng.standard_normal((20, 30))
    rows[0], rows[2] = rows[1], (rows[3] + rows[4]) / 2
    expected = [dk.depth(rows[k], np.delete(rows, k, axis=0), name) for k in range(20)]
    monkeypatch.setattr(dk.Reference, "without", None)
    np.testing.assert_allclose(dk.Depth(rows, name).leave_one_out(), expected, atol=1e-9)
    assert not any(expected[5:])


def test_a_gross_outlier_is_not_off_the_hull_of_the_others(rng):
    rows = rng.standard_normal((20, 3))
    rows[0] *= 1e12
    expected = dk.depth(rows[0], rows[1:], "mahalanobis")
    assert dk.Depth(rows, "mahalanobis").leave_one_out()[0] == pytest.approx(expected, abs=0)
    assert expected > 0
