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


def test_a_wide_table_is_not_whitened(rng):
    rows = rng.standard_normal((40, 2, 12, 300)) * np.geomspace(1, 1e6, 300)
    assert 0.3 < np.mean([dk.rank_test(X, Y, resamples=19).pvalue for X, Y in rows]) < 0.7
    narrower = dk.rank_test(rows[0, 0], 0.5 * rows[0, 1], alternative="greater", resamples=99)
    assert narrower == (1, 0.01)


def test_a_few_rows_among_many(rng):
    X, Y = rng.standard_normal((900, 2)), rng.standard_normal((30, 10, 2))
    model = dk.Depth(X, "mahalanobis")
    found = [dk.rank_test(X, y, "mahalanobis", resamples=19) for y in Y]
    assert found[0].statistic == pytest.approx((model(X) <= model(Y[0])[:, None]).mean())
    assert 0.35 < np.mean([result.pvalue for result in found]) < 0.7
    assert dk.rank_test(X, 3 * Y[0], "mahalanobis", resamples=99).pvalue <= 0.02


def test_a_class_gives_what_its_name_does(rng):
    A, B = rng.standard_normal((2, 10, 30))
    named = dk.rank_test(A, B + 0.8, "spatial", resamples=99)
    assert dk.rank_test(A, B + 0.8, dk.statistics()["spatial"], resamples=99) == named
    assert dk.rank_test(A, B + 2, "l2", resamples=99).pvalue == 0.01
