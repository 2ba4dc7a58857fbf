"""The tests of groups and of a fit, against R's energy and goftest, and against SciPy."""

import numpy as np
import pytest
from scipy import stats

import depthkit as dk

RESAMPLES = 4999
WEIGHTS = {"cvm": "uniform", "ad": "anderson_darling"}


def assert_same_test(ours, statistic, pvalue):
    assert ours.statistic == pytest.approx(np.ravel(statistic)[0], rel=1e-9)
    assert 0.01 < ours.pvalue < 0.99
    # Four standard errors of the difference between two Monte Carlo p-values.
    error = 4 * np.sqrt(2 * ours.pvalue * (1 - ours.pvalue) / RESAMPLES)
    assert ours.pvalue == pytest.approx(np.ravel(pvalue)[0], abs=error)


@pytest.mark.parametrize("name", ["energy", "baringhaus_franz"])
@pytest.mark.parametrize("sizes", [(30, 30), (12, 40, 25), (150, 7, 200), (9,) * 12])
@pytest.mark.parametrize("rounded", [False, True])
def test_groups_against_energy(name, sizes, rounded):
    rows = np.random.default_rng(1).standard_normal((sum(sizes), 3))
    rows = rows.round() if rounded else rows
    samples = np.split(rows, np.cumsum(sizes)[:-1])
    theirs = dk.r.RFunction("energy::eqdist.etest")(rows, sizes, R=RESAMPLES)
    assert_same_test(dk.k_sample_test(*samples, statistic=name, resamples=RESAMPLES), *theirs)


@pytest.mark.parametrize("test", WEIGHTS)
def test_a_frozen_distribution_against_goftest(test):
    x = np.random.default_rng(0).gamma(2.2, size=60)
    theirs = dk.r.RFunction(f"function(x) goftest::{test}.test(x, 'pgamma', shape = 2)")(x)
    options = {"weight": WEIGHTS[test], "resamples": RESAMPLES}
    assert_same_test(dk.goodness_of_fit(x, stats.gamma(2), "cramer_von_mises", **options), *theirs)


@pytest.mark.parametrize("test", [*WEIGHTS, "ks"])
@pytest.mark.parametrize(
    ("family", "known"), [(stats.norm, {}), (stats.gumbel_r, {}), (stats.gamma, {"loc": 0})]
)
def test_a_family_against_scipy(test, family, known):
    x = np.random.default_rng(3).gamma(9, size=40)
    theirs = stats.goodness_of_fit(
        family, x, known_params=known, statistic=test, n_mc_samples=RESAMPLES, rng=0
    )
    options = {"weight": WEIGHTS[test]} if test in WEIGHTS else {}
    name = "cramer_von_mises" if options else "halfspace"
    ours = dk.goodness_of_fit(x, family, name, known=known, resamples=RESAMPLES, **options)
    assert_same_test(ours, theirs.statistic, theirs.pvalue)
    assert [*ours.fitted.kwds.values()] == pytest.approx(theirs.fit_result.params)


def test_an_r_test_as_the_statistic():
    a, b = np.random.default_rng(0).standard_normal((2, 6))
    wilcoxon = dk.r.statistic("wilcox.test")
    ours = dk.k_sample_test(a, b + 1, statistic=wilcoxon)
    assert ours.pvalue == pytest.approx(wilcoxon(a, b + 1).pvalue.item())
