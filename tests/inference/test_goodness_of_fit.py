import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import depthkit as dk
from depthkit.laws import with_bounded_sums
from depthkit_plugins.smooth import fit as smooth_fit
from validation.accuracy import size_and_power as study

RNG = np.random.default_rng(0)
WAITS, TABLE = RNG.gamma(2, size=80), RNG.standard_normal((40, 3))
COUNTS = RNG.negative_binomial(2, 0.4, 150)


def pvalues(draw, distribution, count, **options):
    rngs = (np.random.default_rng([3, seed]) for seed in range(count))
    test = partial(dk.goodness_of_fit, distribution=distribution, **options)
    return np.array([test(draw(rng), rng=rng).pvalue for rng in rngs])


CASES = {name: (*case, None) for name, case in study.TRUE.items()} | {
    f"fitted {name}": case for name, case in study.MORE_TRUE.items()
}


def assert_holds_its_size(truth, size, distribution, **options):
    """With 400 draws, a test that rejects 10% fails this over nine times in ten."""
    rngs = (np.random.default_rng([3, seed]) for seed in range(400))
    test = partial(dk.goodness_of_fit, distribution=distribution, **options | {"resamples": 19})
    results = [test(sample_of(truth, size, rng), rng=rng) for rng in rngs]
    found = np.array([[result.pvalue, study.mid_pvalue(result)] for result in results])
    # Ties leave a p-value anywhere in an interval. Count the part of it that is below 5%.
    tied = 2 * (found[:, 0] - found[:, 1])
    assert 0.02 < np.mean(((0.05 - found[:, 0]) / tied + 1).clip(0, 1)) < 0.08
    assert 0.45 < found[:, 1].mean() < 0.55


@pytest.mark.parametrize("name", CASES)
def test_the_default_holds_its_size(name):
    truth, tested, known = CASES[name]
    assert_holds_its_size(truth, 30, tested, known=known)


def sample_of(truth, size, rng):
    return truth.rvs(size=size, random_state=rng)


@pytest.mark.parametrize("name", sorted({*study.takes_patterns()} - {"mahalanobis"}))
def test_every_statistic_holds_its_size_when_the_normal_is_fitted(name):
    truth = stats.multivariate_normal([0, 5], [[1, 9], [9, 100]])
    options = study.options_for(name) | {"draws": 20}
    if name == "halfspace":
        options |= {"exact": False, "directions": 20}
    assert_holds_its_size(truth, 10, stats.multivariate_normal, **options)


@pytest.mark.parametrize(("columns", "family"), [(1, stats.norm), (3, stats.multivariate_normal)])
def test_the_default_has_power(columns, family):
    draws = (partial(lambda f, rng: f(rng, (80, columns)), make) for make in study.FITS.values())
    found = [np.mean(pvalues(draw, family, 40, resamples=199) <= 0.05) for draw in draws]
    assert np.mean(found) > 0.52


@pytest.mark.parametrize(
    ("data", "family"), [(TABLE, stats.multivariate_normal), (COUNTS, stats.poisson)]
)
def test_a_statistic_that_the_fit_makes_zero_says_so(data, family):
    with pytest.warns(UserWarning, match="can find nothing"):
        assert dk.goodness_of_fit(data, family, "mahalanobis", resamples=39).pvalue == 1


def test_the_distance_is_anderson_and_darlings():
    scores = np.sort(stats.zscore(WAITS, ddof=1))[None]
    expected = stats.goodness_of_fit(stats.norm, WAITS, n_mc_samples=1).statistic
    assert next(smooth_fit._univariate(scores)).values == pytest.approx(expected)


def test_parts_name_the_misfit():
    def named(*arguments):
        return {name for name, p in dk.goodness_of_fit(*arguments).parts.items() if p <= 0.01}

    x = np.random.default_rng(0).standard_normal(200)
    assert named(x + 1, stats.norm()) == {"distance", "location"}
    assert named(x * 2, stats.norm()) == {"distance", "spread"}
    assert named(stats.norm.cdf(x), stats.norm) == {"distance", "tails"}
    assert "spread" in named(COUNTS, stats.poisson)
    assert named(TABLE + 1, stats.multivariate_normal(np.zeros(3))) == {"distance", "location"}


@pytest.mark.parametrize("statistic", ["auto", "cramer_von_mises"])
def test_a_function_gives_what_its_family_does(statistic):
    def fit(x):
        return stats.gamma(*stats.gamma.fit(x, floc=0))

    options = {"statistic": statistic, "resamples": 99}
    own = dk.goodness_of_fit(WAITS, fit, **options)
    family = dk.goodness_of_fit(WAITS, stats.gamma, known={"loc": 0}, **options)
    assert own.fitted.mean() == pytest.approx(family.fitted.mean())
    assert own.pvalue == pytest.approx(family.pvalue, abs=0 if statistic != "auto" else 0.2)


def test_moving_draws_onto_one_normal_is_the_same_as_fitting_each():
    def fit(X):
        return stats.multivariate_normal(X.mean(axis=0), np.cov(X.T))

    own, family = (
        dk.goodness_of_fit(TABLE, d, resamples=199) for d in (fit, stats.multivariate_normal)
    )
    assert own.parts["distance"] == family.parts["distance"]


def test_the_normal_test_ignores_units_origin_and_containers():
    plain = dk.goodness_of_fit(TABLE, stats.multivariate_normal)
    frame = pd.DataFrame(TABLE * [1e-8, 1, 1e9] + [0, 1e6, 0])
    moved = dk.goodness_of_fit(frame, stats.multivariate_normal, n_jobs=2)
    assert moved.parts == plain.parts
    assert moved.fitted.mean == pytest.approx(frame.mean().to_numpy())
    assert moved.fitted.cov == pytest.approx(frame.cov().to_numpy())


def test_known_parameters_are_held():
    result = dk.goodness_of_fit(TABLE + 1, stats.multivariate_normal, known={"mean": [0, 0, 0]})
    assert (result.pvalue, result.fitted.mean.tolist()) == (0.001, [0, 0, 0])
    result = dk.goodness_of_fit(TABLE[:, 0] * 3, stats.norm, known={"scale": 1})
    assert (result.pvalue, result.fitted.std()) == (0.001, 1)


@pytest.mark.parametrize(
    ("truth", "known"),
    [
        (stats.poisson(3), {}),
        (stats.geom(0.3), {}),
        (stats.binom(9, 0.3), {"n": 9}),
        (stats.nbinom(2, 0.3), {}),
        (stats.nbinom(2, 0.3), {"n": 2}),
        (stats.betabinom(12, 2, 3), {"n": 12}),
        (stats.zipf(2.5), {}),
        (stats.poisson(3, loc=2), {"loc": 2}),
    ],
    ids=lambda value: getattr(getattr(value, "dist", None), "name", ""),
)
def test_a_discrete_fit_has_the_greatest_likelihood(truth, known):
    x = truth.rvs(300, random_state=0)
    fitted = dk.goodness_of_fit(x, truth.dist, known=known, resamples=3).fitted
    for name in {*fitted.kwds} - {"loc", *known}:
        for factor in (0.99, 1.01):
            other = truth.dist(**fitted.kwds | {name: fitted.kwds[name] * factor})
            assert other.logpmf(x).sum() < fitted.logpmf(x).sum()


@pytest.mark.parametrize(
    ("truth", "tested", "options"),
    [
        (stats.zipf(1.5), stats.zipf, {}),
        (stats.zipf(1.1), stats.zipf(1.1), {}),
        (stats.zipf(1.2), lambda x: stats.zipf(1.2), {}),
        (stats.zipf(1.2), stats.zipf, {"statistic": "cramer_von_mises"}),
        (stats.betanbinom(5, 0.4, 2), stats.betanbinom(5, 0.4, 2), {}),
        (stats.logser(0.9999), stats.logser, {}),
    ],
)
def test_huge_counts_take_little_memory(truth, tested, options):
    x = truth.rvs(size=200, random_state=0)
    tracemalloc.start()
    try:
        pvalue = dk.goodness_of_fit(x, tested, resamples=39, n_jobs=1, **options).pvalue
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert pvalue > 0.05
    assert peak < 1e8


@pytest.mark.parametrize(
    "truth",
    [
        stats.zipf([[1.5], [3]], loc=2),
        stats.betanbinom(5, [[0.6], [2]], 2),
        stats.betabinom(9, 2, 3),
    ],
)
def test_bounded_sums_are_scipys(truth):
    values, bounded = np.array([-1, 0, 3, 8, 16_384, 16_385, 300_001]), with_bounded_sums(truth)
    assert bounded.cdf(values) == pytest.approx(truth.cdf(values), abs=1e-9)
    assert bounded.sf(values) == pytest.approx(truth.sf(values), abs=1e-9)
    assert np.array_equal(bounded.ppf(0.9), truth.ppf(0.9))


def test_any_multivariate_distribution():
    truth = stats.dirichlet([2, 3, 4])
    found = pvalues(partial(sample_of, truth, 20), truth, 40, resamples=19, draws=60)
    assert 0.3 < np.mean(found <= 0.5) < 0.7
    wrong = stats.dirichlet([4, 3, 2])
    assert dk.goodness_of_fit(truth.rvs(40, random_state=0), wrong, resamples=99).pvalue == 0.01


def test_a_fit_that_fails_on_some_draws_is_reported():
    def fit(x, most):
        if x.max() > most:
            raise RuntimeError("no convergence")
        return stats.expon(0, x.mean())

    with pytest.warns(UserWarning, match="fit failed on") as caught:
        result = dk.goodness_of_fit(WAITS, partial(fit, most=13), resamples=199)
    assert 0 < result.failed_fits == 199 - len(result.null_distribution)
    assert f"{result.failed_fits} of 199" in str(caught[0].message)
    assert result.pvalue == 1 / (200 - result.failed_fits)
    with pytest.raises(ValueError, match="fit failed on"):
        dk.goodness_of_fit(WAITS, partial(fit, most=WAITS.max()), resamples=99)


@pytest.mark.parametrize("statistic", ["auto", "halfspace"])
def test_an_impossible_value_gets_the_least_pvalue(statistic):
    assert dk.goodness_of_fit([*WAITS, -0.01], stats.gamma(2), statistic).pvalue == 0.001
    assert dk.goodness_of_fit([*COUNTS, 0.5], stats.nbinom(2, 0.4), statistic).pvalue == 0.001


def test_an_absurd_value_gets_the_least_pvalue():
    assert dk.goodness_of_fit([*TABLE.ravel(), 1e200], stats.norm()).pvalue == 0.001


@pytest.mark.parametrize(
    ("data", "distribution", "options", "message"),
    [
        (WAITS - 1, stats.gamma, {"known": {"loc": 0}}, "gamma cannot be fitted"),
        (WAITS - 1, stats.weibull_min, {"known": {"loc": 0}}, "at row .* outside its support"),
        ([1, 2, -1, 3], stats.poisson, {}, "-1 at row 2 is outside"),
        ([1, 2, 2.5, 3], stats.nbinom, {}, "2.5 at row 2 is outside"),
        ([1, 2, 7, 3], stats.binom, {"known": {"n": 5}}, "7 at row 2 is outside"),
        ([1, 2, 7, 3], stats.binom, {}, "whole numbers, which are not fitted"),
        ([2, 2, 2], stats.norm, {}, "All the values are equal"),
        ([1, 2], stats.norm, {}, "too few"),
        ([], stats.norm, {}, r"data has shape \(0,\)"),
        ([1, np.nan, 2], stats.norm, {}, "data has NaN at row 1"),
        (WAITS, stats.gamma, {"known": {"floc": 0}}, "Did you mean 'loc'"),
        (WAITS, stats.gamma(2), {"known": {"loc": 0}}, "known is for a SciPy family"),
        (WAITS, stats.vonmises, {}, "as one on the circle"),
        (WAITS, stats.gamma, {"known": {"a": -1}}, "No parameters with known"),
        (WAITS, "norm", {}, "must be a frozen distribution"),
        (WAITS, np.mean, {}, "must return a frozen distribution"),
        (TABLE, stats.norm, {}, "univariate"),
        (TABLE, stats.norm(), {}, "the distribution has 1"),
        (TABLE[:4], stats.multivariate_normal, {}, "at least 5 rows"),
        (TABLE[:, [0, 1, 1]], stats.multivariate_normal, {}, "span 2 dimensions"),
        (
            WAITS,
            stats.expon,
            {"statistic": "cramer_von_mises", "weight": "anderson_darling"},
            "infinite for most draws",
        ),
    ],
)
def test_bad_input(data, distribution, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dk.goodness_of_fit(data, distribution, **options)


def test_an_absurd_row_rejects_any_multivariate_distribution(rng):
    distribution = stats.multivariate_t([0, 0], df=30)
    rows = np.vstack([distribution.rvs(60, random_state=rng), [1e9, 0]])
    assert dk.goodness_of_fit(rows, distribution, resamples=99).pvalue <= 0.02


@pytest.mark.parametrize("family", [stats.norm, stats.logistic, stats.laplace])
def test_a_known_location_is_tested(rng, family):
    x = family.rvs(loc=1, size=100, random_state=rng)
    parts = dk.goodness_of_fit(x, family, known={"loc": 0}, resamples=99).parts
    assert parts["location"] < 0.05
    assert "spread" not in parts


def test_known_moments_are_matched_by_name(rng):
    frame = pd.DataFrame(rng.normal([0, 9], [1, 3], (50, 2)), columns=["a", "b"])
    other = frame[["b", "a"]]
    known = {"mean": other.mean(), "cov": other.cov()}
    fitted = dk.goodness_of_fit(frame, stats.multivariate_normal, known=known).fitted
    assert np.allclose(fitted.mean, frame.mean())
    assert np.allclose(fitted.cov, frame.cov())
    with pytest.raises(ValueError, match="symmetric"):
        dk.goodness_of_fit(frame, stats.multivariate_normal, known={"cov": [[1, 5], [0, 1]]})
    with pytest.raises(ValueError, match="scale must be positive"):
        dk.goodness_of_fit(frame["a"], stats.norm, known={"scale": 0})


def test_known_moments_without_labels_go_by_position(rng):
    frame = pd.DataFrame(rng.normal(0, [1, 3], (50, 2)), columns=["a", "b"])
    known = {"cov": pd.DataFrame(np.diag([1, 9]))}
    fitted = dk.goodness_of_fit(frame, stats.multivariate_normal, known=known, resamples=9).fitted
    assert fitted.cov.tolist() == [[1, 0], [0, 9]]
