"""The outlier detector."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import depthkit as dk
from depthkit.learn import (
    DepthOutlierDetector,
)


@pytest.mark.parametrize("statistic", ["auto", "halfspace", "likelihood", "mahalanobis"])
@pytest.mark.parametrize("planted", [0, 1, 6])
def test_planted_outliers_are_found_even_when_depths_tie(statistic, planted, rng):
    rows = rng.standard_normal((60, 4))
    rows[:planted] += 9 * rng.choice([-1, 1], (planted, 4))
    flags = DepthOutlierDetector(statistic).fit_predict(rows)
    assert (flags == -1).sum() == 6
    assert_array_equal(flags[:planted], -1)


@pytest.mark.parametrize("statistic", ["auto", "halfspace", "spatial"])
def test_false_alarms_are_calibrated(statistic, rng):
    def rate():
        model = DepthOutlierDetector(statistic, alpha=0.05).fit(rng.standard_normal((99, 3)))
        fresh = rng.standard_normal((200, 3))
        assert_array_equal(model.predict(fresh) == -1, model.pvalues(fresh) <= 0.05)
        return (model.predict(fresh) == -1).mean()

    rates = [rate() for _ in range(60)]
    assert abs(np.mean(rates) - 0.05) < 3 * stats.sem(rates)


def test_false_discoveries(rng):
    model = DepthOutlierDetector(alpha=0.1, fdr=True).fit(rng.standard_normal((2000, 2)))
    fresh = rng.standard_normal((200, 2)) + 8 * (np.arange(200) < 20)[:, None]
    expected = stats.false_discovery_control(model.pvalues(fresh)) <= 0.1
    assert_array_equal(model.predict(fresh) == -1, expected)
    assert expected[:20].all()
    assert expected[20:].sum() <= 6


def test_the_detector_sees_what_the_training_rows_never_did(rng):
    rows = np.column_stack([rng.standard_normal((200, 2)), np.zeros(200)])
    assert_array_equal(DepthOutlierDetector().fit(rows).predict([[0, 0, 1], [0, 0, 0]]), [-1, 1])
    wide = rng.standard_normal((30, 200))
    assert_array_equal(DepthOutlierDetector().fit(wide).predict(3 * wide[:, ::-1]), -1)


@pytest.mark.parametrize(("size", "clump"), [(100, 8), (2000, 60)])
def test_a_far_clump_does_not_mask_itself(rng, size, clump):
    rows = rng.standard_normal((size, 2))
    rows[:clump] = 50 + rows[:clump] / 10
    assert_array_equal(DepthOutlierDetector().fit_predict(rows)[:clump], -1)


def test_fdr_on_the_training_rows_warns_that_it_finds_nothing(rng):
    X = np.vstack([rng.standard_normal((99, 2)), [[50, 50]]])
    with pytest.warns(UserWarning, match="own p-values are ranks"):
        assert (DepthOutlierDetector(alpha=0.05, fdr=True).fit_predict(X) == 1).all()


@pytest.mark.parametrize("statistic", ["halfspace", "likelihood"])
def test_the_detectors_pvalues_are_the_etas(rng, statistic):
    rows, points = rng.poisson(3, (2, 60, 2))
    found = DepthOutlierDetector(statistic).fit(rows).pvalues(points)
    assert_array_equal(found, dk.depth(points, rows, statistic, eta="pvalue"))


def test_the_decision_function_follows_the_pvalues(rng):
    rows, points = rng.poisson(3, (2, 200, 2))
    model = DepthOutlierDetector(alpha=0.1).fit(rows)
    assert_array_equal(model.decision_function(points) < 0, model.pvalues(points) <= 0.1)


def test_too_few_rows_for_any_discovery_are_pointed_out(rng):
    model = DepthOutlierDetector(alpha=0.1, fdr=True).fit(rng.standard_normal((200, 2)))
    fresh = rng.standard_normal((1000, 2)) + 99 * (np.arange(1000) < 10)[:, None]
    with pytest.warns(UserWarning, match="200 training rows are too few.*needs 10,000"):
        assert_array_equal(model.predict(fresh), 1)


@pytest.mark.parametrize("clean", [88, 84])
def test_copies_of_one_outlier_are_flagged_together(rng, clean):
    rows = np.vstack([rng.standard_normal((clean, 2)), [[999, 999]] * (100 - clean)])
    assert_array_equal(DepthOutlierDetector().fit_predict(rows) < 0, np.arange(100) >= clean)
    assert_array_equal(DepthOutlierDetector().fit_predict(np.ones((30, 2))), 1)
