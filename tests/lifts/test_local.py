import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import depthkit as dk

RNG = np.random.default_rng(0)
X = RNG.standard_normal((60, 2)) + np.repeat([[0, 0], [8, 0]], [35, 25], axis=0)
POINTS = np.array([[0.0, 0], [8, 0], [3, 0], [30, 9]])


def mean_gap(pattern, reference):
    return np.linalg.norm(pattern.mean(0) - reference.mean(0))


@pytest.mark.parametrize("statistic", ["halfspace", "spatial", "likelihood", "neighbors", mean_gap])
def test_the_definition(statistic):
    expected = []
    for point in POINTS:
        about = dk.depth(X, np.vstack([X, 2 * point - X]), statistic)
        expected.append(dk.depth(point, X[about >= np.sort(about)[-18] - 1e-12], statistic))
    assert_allclose(dk.depth(POINTS, X, dk.local(statistic, beta=0.3)), expected)
    assert_allclose(dk.depth(POINTS, X, dk.local(statistic, 1)), dk.depth(POINTS, X, statistic))


def test_it_follows_both_modes_and_keeps_the_invariance():
    local, matrix = dk.local("spatial"), np.array([[3, 1], [0, 0.1]])
    depths = dk.depth(POINTS, X, local)
    assert min(depths[:2]) > 2 * max(depths[2:])
    assert_allclose(dk.depth(POINTS @ matrix + 5, X @ matrix + 5, local), depths)


def test_the_contract_options_and_storing():
    assert dk.testing.check_statistic(dk.local("spatial"), whiten=False) is None
    model = dk.Depth(X, dk.local("spatial", 0.9), beta=0.2, whiten=False)
    expected = dk.depth(POINTS, X, dk.local("spatial", 0.2), whiten=False)
    assert_allclose(pickle.loads(pickle.dumps(model))(POINTS), expected)


def test_tune_chooses_a_beta_that_sees_the_modes():
    assert dk.tune(X[:, :1], dk.local("mahalanobis")).options["beta"] <= 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dk.local("spatial", 0), "beta must be above 0"),
        (lambda: dk.local("spacial"), "Did you mean 'spatial'"),
        (lambda: dk.Depth(X, dk.local("spatial"), beta=2), "at most 1"),
        (lambda: dk.Depth(X, dk.local("spanning_tree")), "needs a depth of points"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_metric_goes_to_the_statistic_within(rng):
    rows = rng.standard_normal((20, 2))
    expected = dk.depth(rows, statistic="lens", metric="cityblock")
    assert np.allclose(dk.depth(rows, statistic=dk.local("lens", 1), metric="cityblock"), expected)
    steady = dk.Curves(rows[:, None].repeat(3, axis=1))
    assert np.allclose(
        dk.depth(steady, statistic=dk.integrated("lens"), metric="cityblock"), expected
    )
    for lift in (dk.local, dk.integrated):
        with pytest.raises(ValueError, match="needs coordinates, not precomputed distances"):
            dk.depth(np.abs(rows[:, :1] - rows[:, 0]), statistic=lift("lens"), metric="precomputed")
