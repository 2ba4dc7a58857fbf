import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import depthkit as dk
from depthkit._inference.continuous_fit import fit_continuous
from depthkit._inference.simplex import minimize_each
from validation.accuracy import size_and_power as study

SHAPES = study.SHIFTED | {
    **dict.fromkeys(["norm", "logistic", "cauchy", "laplace", "gumbel_r", "expon"], ()),
    **dict.fromkeys(["uniform", "rayleigh", "maxwell", "halfnorm"], ()),
    **dict.fromkeys(["weibull_max", "fisk", "invgamma", "chi2", "gennorm", "pareto"], (4,)),
    **dict.fromkeys(["invgauss", "genpareto", "fatiguelife", "triang", "pearson3"], (0.3,)),
    "johnsonsu": (1, 1.5),
}
PROBABILITIES = [0.01, 0.5, 0.99]


def run(x, family, known=None, resamples=19):
    return dk.goodness_of_fit(x, family, known=known, resamples=resamples)


def assert_moves_with_the_data(x, family, origin, unit, known=None):
    plain, moved = run(x, family, known), run(origin + unit * x, family, known)
    quantiles = (moved.fitted.ppf(PROBABILITIES) - origin) / unit
    assert quantiles == pytest.approx(plain.fitted.ppf(PROBABILITIES), abs=1e-3)
    assert moved.pvalue == plain.pvalue
    return moved.fitted


@pytest.mark.parametrize("name", SHAPES)
def test_the_fit_ignores_the_origin_and_the_unit_and_beats_the_truth(name):
    family = getattr(stats, name)
    x = family.rvs(*SHAPES[name], size=100, random_state=1)
    for origin, unit in (1000, 1e-3), (-3e9, 7e8):
        fitted = assert_moves_with_the_data(x, family, origin, unit)
        truth = family(*SHAPES[name], origin, unit)
        assert fitted.logpdf(origin + unit * x).sum() >= truth.logpdf(origin + unit * x).sum()


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.sampled_from(["gamma", "weibull_min", "lognorm", "fisk", "t", "beta"]), st.floats(-30, 30)
)
def test_with_a_known_location_the_fit_ignores_the_unit(name, power):
    family = getattr(stats, name)
    x = family.rvs(*SHAPES[name], size=100, random_state=1)
    assert_moves_with_the_data(x, family, 0, 10**power, {"loc": 0})


@pytest.mark.parametrize("name", study.SHIFTED)
def test_scipy_finds_no_better_maximum_from_the_truth(name):
    family = getattr(stats, name)
    x = family.rvs(*SHAPES[name], size=200, random_state=2)
    theirs = family(*stats.rv_continuous.fit(family, x, *SHAPES[name], loc=0, scale=1))
    ours = run(x, family, resamples=1).fitted
    assert ours.logpdf(x).sum() == pytest.approx(theirs.logpdf(x).sum(), abs=1e-4)


@pytest.mark.parametrize("name", study.SHIFTED)
def test_the_quick_fit_of_a_draw_is_nearly_the_thorough_one(name):
    family = getattr(stats, name)
    names = [*family.shapes.split(", "), "loc", "scale"]
    draws = family.rvs(*SHAPES[name], size=(4, 1000), random_state=3)
    fits = (fit_continuous(family, names, {}, draws, thorough) for thorough in (False, True))
    quick, thorough = (family.logpdf(draws, *fit.T[..., None]).sum(axis=1) for fit in fits)
    assert quick == pytest.approx(thorough, abs=0.05)


def test_without_an_interior_maximum_the_end_is_on_the_least_value():
    truth = stats.gamma(0.5, 7)
    x = truth.rvs(100, random_state=0)
    fitted = run(x, stats.gamma).fitted
    assert 0 < x.min() - fitted.support()[0] < 1e-8
    assert fitted.kwds["a"] == pytest.approx(0.5, abs=0.1)
    assert fitted.logpdf(x).sum() > truth.logpdf(x).sum()


def test_a_shifted_t_and_floods_in_their_own_unit():
    x = stats.t.rvs(3, size=100, random_state=0)
    assert 0.25 < run(x + 1000, stats.t, resamples=999).pvalue < 0.45
    floods = stats.genextreme(-0.1, 3000, 800).rvs(60, random_state=0)
    result = run(floods, stats.genextreme, resamples=999)
    assert result.pvalue == pytest.approx(0.7, abs=0.05)
    assert result.fitted.ppf(0.99) == pytest.approx(7350, rel=0.005)


@pytest.mark.parametrize("known", [None, {"loc": 0}])
def test_narrow_and_tiny_samples_beat_the_truth(rng, known):
    for truth, x in [
        (stats.weibull_min(8, 0, 22), rng.weibull(8, 50) * 22),
        (stats.gamma(2, 0, 1e-5), np.random.default_rng(1).gamma(2, 1e-5, 300)),
    ]:
        assert run(x, truth.dist, known).fitted.logpdf(x).sum() >= truth.logpdf(x).sum()


def test_the_support_of_a_wrong_family_holds_the_data():
    x = stats.gamma(3).rvs(200, random_state=0)
    result = run(x, stats.weibull_min, resamples=199)
    assert result.fitted.support()[0] < x.min()
    assert result.failed_fits == 0
    assert result.fitted.mean() == pytest.approx(x.mean(), rel=0.01)


def test_a_search_holds_the_size():
    truth = stats.weibull_min(2, 0, 1e-5)
    samples = enumerate(truth.rvs((400, 30), random_state=0))
    options = {"known": {"loc": 0}, "resamples": 19}
    found = [dk.goodness_of_fit(x, truth.dist, rng=k, **options).pvalue for k, x in samples]
    assert 0.02 < np.mean(np.array(found) <= 0.05) < 0.08


def test_each_search_ends_where_scipys_does(rng):
    centres = rng.normal(size=(5, 3))
    found, _ = minimize_each(lambda x, k: optimize.rosen((x - centres[k]).T), centres, 1e-12)
    theirs = optimize.minimize(optimize.rosen, np.zeros(3), method="Nelder-Mead").x
    assert found == pytest.approx(centres + theirs, abs=1e-3)
