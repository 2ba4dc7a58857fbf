import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import depthkit as dk
from depthkit.learn import DepthCovariance
from validation.accuracy.covariance import ESTIMATORS, errors

COVARIANCE = np.array([[4, 30], [30, 900.0]])


@parametrize_with_checks([DepthCovariance()])
def test_the_contract_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("statistic", ["projection", "halfspace", "mahalanobis", "energy"])
def test_it_is_consistent_at_the_normal(rng, statistic):
    fitted = DepthCovariance(statistic).fit(rng.multivariate_normal([1, 50], COVARIANCE, 20_000))
    assert_allclose(fitted.location_, [1, 50], atol=0.03 * np.sqrt(COVARIANCE.diagonal()).max())
    assert_allclose(fitted.covariance_, COVARIANCE, rtol=0.04)
    assert 0.987 < fitted.support_.mean() < 0.993


@pytest.mark.parametrize("outliers", ["none", "cluster", "scattered"])
def test_it_errs_no_more_than_mincovdet(outliers):
    ours, theirs = (errors(make, 200, 3, outliers, 15)[:2] for make in ESTIMATORS.values())
    assert (ours < theirs).all()


@pytest.mark.parametrize("distance", [20, 1e6, 1e100])
@pytest.mark.parametrize("fraction", [0.2, 0.4])
def test_it_stays_bounded(rng, distance, fraction):
    rows = rng.standard_normal((500, 3))
    rows[: int(500 * fraction)] += distance
    fitted = DepthCovariance().fit(rows)
    assert_allclose(fitted.location_, 0, atol=0.2)
    assert_allclose(fitted.covariance_, np.eye(3), atol=0.3)


def test_the_interface_agrees_with_itself(rng):
    frame = pd.DataFrame(rng.multivariate_normal([1, 50], COVARIANCE, 100), columns=["a", "b"])
    fitted = pickle.loads(pickle.dumps(DepthCovariance().fit(frame)))
    gaps = frame.to_numpy() - fitted.location_
    assert_allclose(fitted.get_precision(), np.linalg.inv(fitted.covariance_))
    assert_allclose(fitted.mahalanobis(frame[["b", "a"]]), (gaps @ fitted.precision_ * gaps).sum(1))
    assert_allclose(fitted.dist_, fitted.mahalanobis(frame))
    normal = stats.multivariate_normal(fitted.location_, fitted.covariance_)
    assert_allclose(fitted.score(frame), normal.logpdf(frame).mean())
    assert fitted.error_norm(fitted.covariance_) == 0


def test_it_follows_an_affine_map(rng):
    rows, matrix = rng.standard_t(3, (200, 3)), rng.standard_normal((3, 3))
    plain, mapped = (DepthCovariance().fit(X) for X in (rows, rows @ matrix + 5))
    assert_allclose(mapped.covariance_, matrix.T @ plain.covariance_ @ matrix)


def test_a_column_of_mostly_zeros_keeps_its_variance(rng):
    rows = np.column_stack([rng.standard_normal(500), rng.random(500) < 0.3])
    assert 0.15 < DepthCovariance().fit(rows).covariance_[1, 1] < 0.27
    rows[:, 1] *= rng.standard_normal(500)
    assert 0.2 < DepthCovariance().fit(rows).covariance_[1, 1] < 0.4


def test_flat_data_have_a_density_within_their_hull(rng):
    rows = rng.standard_normal((100, 2))
    flat = np.column_stack([rows, np.ones(100)])
    fitted = DepthCovariance().fit(flat)
    assert_allclose(fitted.score(flat), DepthCovariance().fit(rows).score(rows))
    assert fitted.score(flat + 1) == -np.inf


def test_too_few_rows_and_curves_are_refused(rng):
    with pytest.raises(ValueError, match="5 columns needs 7 rows"):
        DepthCovariance().fit(rng.random((6, 5)))
    with pytest.raises(ValueError, match="not curves"):
        DepthCovariance().fit(dk.Curves(rng.random((30, 5))))
