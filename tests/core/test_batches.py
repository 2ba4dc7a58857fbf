"""Functions that take many patterns at once, and one-sample tests."""

from functools import partial

import cloudpickle
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import depthkit as dk

RNG = np.random.default_rng(0)
LINE, X = RNG.standard_normal(50), RNG.standard_normal((60, 2))


def gap(patterns, reference):
    return np.abs(patterns.mean(axis=-2) - reference.mean(axis=0)).sum(axis=-1)


def counting(function, calls):
    def counted(first, second):
        calls.append(first.shape)
        return function(first, second)

    return counted


def test_a_vectorised_function_gets_batches():
    calls, points = [], RNG.standard_normal((2000, 2))
    found = dk.depth(points, X, counting(gap, calls), vectorized=True)
    assert_allclose(found, dk.depth(points, X, gap))
    assert len(calls) < 20
    assert {shape[1:] for shape in calls} == {(1, 2)}


def test_the_mark_of_a_registered_function_survives_storing():
    @dk.register_statistic("batched_gap", vectorized=True)
    def batched(patterns, reference):
        return np.abs(patterns[:, 0, 0] - reference[:, 0].mean())

    try:
        model = cloudpickle.loads(cloudpickle.dumps(dk.Depth(X, "batched_gap")))
    finally:
        del dk.statistics()._entries["batched_gap"]
    assert_allclose(model.statistic(X), np.abs(X[:, 0] - X[:, 0].mean()))


def test_a_vectorised_function_along_directions():
    def along(samples, rows):
        return np.abs(samples.mean(axis=-1) - rows.mean())

    found, expected = (
        dk.depth(X, X, dk.projected(along), directions=9, vectorized=v) for v in (True, False)
    )
    assert_allclose(found, expected)


def test_faults_of_a_vectorised_function():
    with pytest.raises(dk.StatisticError, match="one real number for each"):
        dk.depth(X, statistic=lambda patterns, reference: patterns.sum() ** 2, vectorized=True)
    with pytest.raises(dk.StatisticError, match=r"the point \[7\.\].*batch of shape \(1, 1, 1\)"):
        dk.depth(
            range(20), statistic=lambda p, r: 1 // int(7 not in p) * p[:, 0, 0], vectorized=True
        )


@pytest.mark.parametrize(
    "test",
    [
        stats.ttest_ind,
        stats.mannwhitneyu,
        stats.ks_2samp,
        partial(stats.ranksums, alternative="less"),
    ],
)
def test_scipys_batches_give_what_single_calls_do(test):
    """Mann and Whitney's method depends on ties, which only some of these patterns have."""
    patterns = RNG.standard_normal((40, 3))
    patterns[::3, 0], patterns[1::7, 1] = LINE[0], patterns[1::7, 2]
    expected = [test(pattern, LINE).pvalue for pattern in patterns]
    assert_allclose(dk.Depth(LINE, test).pattern(patterns[..., None]), expected)
    models = (dk.Depth(X, dk.projected(f), directions=3) for f in (test, lambda a, b: test(a, b)))
    assert_allclose(*(model.pattern(X[:30].reshape(10, 3, 2)) for model in models))


def test_scipy_is_called_a_few_times_and_a_users_axis_is_left_alone():
    calls = []

    def ttest(a, b, axis=0):
        calls.append(axis)
        return stats.ttest_ind(a, b, axis=axis)

    dk.depth(LINE, statistic=ttest)
    assert calls == [0] * 50
    ttest.__module__ = "scipy.stats"
    calls.clear()
    dk.depth(RNG.standard_normal(300), statistic=ttest)
    assert len(calls) < 12


@pytest.mark.parametrize("test", [stats.cramervonmises, stats.ks_1samp])
def test_a_one_sample_test_gets_the_distribution(test):
    law = stats.gamma(2, -2)
    model = dk.Depth(law, test)
    assert model.exact
    assert model.pattern(LINE) == pytest.approx(test(LINE, law.cdf).pvalue)
    less = dk.Depth(law, dk.projected(stats.ks_1samp), alternative="less")
    assert less.pattern(LINE) == pytest.approx(
        min(stats.ks_1samp(LINE, law.cdf, alternative=a).pvalue for a in ("less", "greater"))
    )


def test_each_projection_has_its_own_distribution():
    law = stats.multivariate_normal([1, 0], [[4, 1], [1, 1]])
    model = dk.Depth(law, dk.projected(stats.cramervonmises), directions=[[3, 4]])
    expected = stats.cramervonmises(X @ [3, 4], stats.norm(3, np.sqrt(76)).cdf).pvalue
    assert model.pattern(X) == pytest.approx(expected)


def test_your_own_function_gets_the_values_and_the_rank_rule():
    def first(x, cdf):
        return x[0] + cdf(x[0])

    assert_allclose(dk.Depth([1, 2, 2, 3], first).statistic([0, 2, 9]), [0.1, 2.5, 9.9])
    assert dk.Depth(stats.poisson(1), first).statistic(1) == pytest.approx(1 + 2 / np.e)


@pytest.mark.parametrize("reference", [LINE, LINE.round(), stats.poisson(2)])
def test_against_a_sample_or_ties_we_calibrate_the_statistic(reference):
    pattern, few = np.round(LINE[:12] + 1.3), {"eta": "pvalue", "eta_options": {"resamples": 99}}
    ours, theirs = (
        dk.Depth(reference, s, **few) for s in ("cramer_von_mises", stats.cramervonmises)
    )
    assert theirs.pattern_statistic(pattern) == pytest.approx(ours.pattern_statistic(pattern))
    default = dk.Depth(reference, stats.cramervonmises, eta_options=few["eta_options"])
    assert default.pattern(pattern) == ours.pattern(pattern)


def test_a_one_sample_test_holds_its_size_against_a_sample():
    samples = np.random.default_rng(1).standard_normal((150, 2, 20))
    models = (dk.Depth(a, stats.cramervonmises, eta_options={"resamples": 19}) for a, _ in samples)
    found = [model.pattern(b) for model, (_, b) in zip(models, samples, strict=True)]
    assert 0.01 < np.mean(np.less_equal(found, 0.05)) < 0.1


def test_kstest_still_gets_the_rows():
    expected = stats.ks_2samp(LINE[:9] + 1, LINE).pvalue
    assert dk.Depth(LINE, stats.kstest).pattern(LINE[:9] + 1) == pytest.approx(expected)


def test_a_distribution_function_needs_one_column():
    with pytest.raises(ValueError, match=r"dk\.projected"):
        dk.Depth(X, stats.cramervonmises)


@pytest.mark.parametrize(("slow_fit", "fits"), [(None, range(11, 15)), (False, range(200, 240))])
def test_a_class_is_not_prepared_for_each_row(slow_fit, fits):
    prepared = []

    class Gap(dk.Statistic):
        def __init__(self, reference):
            self.rows, self.slow_fit = reference.rows, slow_fit
            prepared.append(1)

        def score(self, patterns):
            return gap(patterns, self.rows)

    rows, points = np.split(np.random.default_rng(0).standard_normal((2200, 2)), [200])
    assert 0.02 < np.mean(dk.depth(points, rows, Gap, eta="pvalue") <= 0.05) < 0.08
    assert len(prepared) in fits
