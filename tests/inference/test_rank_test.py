"""Liu and Singh's test."""

import numpy as np
import pytest
from scipy import stats

import depthkit as dk


def test_the_rank_statistic(rng):
    first, second = rng.standard_normal((30, 2)), 2 * rng.standard_normal((20, 2))
    expected = (dk.depth(first)[:, None] <= dk.depth(second, first)).mean()
    assert dk.rank_test(first, second, "halfspace", resamples=9).statistic == pytest.approx(
        expected
    )


def test_the_rank_statistic_keeps_its_ties_far_from_the_origin():
    X, Y = np.array([1, 2, 4, 6, 7]), np.array([7, 1, 6, 2, 3, 5])
    for name in ("mahalanobis", "l2"):
        found = dk.rank_test(X / 10 + 1e5, Y / 10 + 1e5, name, resamples=9)
        assert found.statistic == pytest.approx((2 + 2 + 4 + 4 + 4 + 4) / 30)


def test_the_rank_test_has_level_and_power(rng):
    def rejects(scale, shift):
        first, second = rng.standard_normal((2, 25, 2))
        return dk.rank_test(first, scale * second + shift, resamples=39, rng=rng).pvalue <= 0.05

    assert stats.binomtest(sum(rejects(1, 0) for _ in range(150)), 150, 0.05).pvalue > 0.01
    for change in ((2.5, 0), (0.3, 0), (1, 2)):
        assert sum(rejects(*change) for _ in range(15)) >= 12


def test_the_rank_test_keeps_its_power_when_every_split_has_the_least_q(rng):
    first, second = rng.standard_normal((2, 20, 25))
    assert dk.rank_test(first, second + 3, resamples=99) == (0, 0.01)
    assert dk.rank_test(first, second, resamples=99).pvalue > 0.05


def test_an_outlier_in_float32_ties_no_other_rows(rng):
    X, Y = (rng.standard_normal((2, 40, 2)) * [[[1]], [[3]]]).astype("float32")
    X[0, 0] = 1e10
    single, double = (
        dk.rank_test(X.astype(kind), Y.astype(kind), "energy", resamples=9) for kind in "fd"
    )
    assert single.statistic == pytest.approx(double.statistic, abs=0.002)


def test_the_rank_test_ignores_the_order_of_the_samples(rng):
    first, second = rng.lognormal(size=(50, 6)), 0.6 * rng.lognormal(size=(25, 6))
    there, back = (
        dk.rank_test(*pair, resamples=199) for pair in ((first, second), (second, first))
    )
    assert there.pvalue == back.pvalue < 0.05
    assert back.statistic < 0.4 < there.statistic
    less, greater = (
        dk.rank_test(second, first, alternative=side, resamples=199).pvalue
        for side in ("less", "greater")
    )
    assert less < 0.05 < 0.9 < greater


def test_the_rank_test_tries_every_split_of_few_rows():
    assert dk.rank_test([4, 5, 6, 7], [-9, 30], "mahalanobis", alternative="less").pvalue == 1 / 15
