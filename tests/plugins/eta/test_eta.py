from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist, pdist

import depthkit as dk

X, POINTS = np.split(np.random.default_rng(0).standard_normal((50, 2)), [30])


def mean_gap(pattern, reference):
    return np.linalg.norm(pattern.mean(0) - reference.mean(0))


@pytest.mark.parametrize(
    ("eta", "formula"),
    [
        ("reciprocal", lambda t: 1 / (1 + t)),
        ("complement", lambda t: 1 - t),
        ("majority", lambda t: 1.5 - t),
        ("negative", lambda t: -t),
        ("likelihood", lambda t: 1 - t),
        ("scaled", lambda t: 1 / (1 + t / np.median(pdist(X)))),
    ],
)
def test_formulas(eta, formula):
    assert_allclose(dk.depth(POINTS, X, eta=eta), formula(dk.Depth(X).statistic(POINTS)))


def test_scaled_uses_positive_distances_and_caps_the_pairs(rng):
    model = dk.Depth([0, 0, 0, 0, 2, 6], mean_gap, eta="scaled", eta_options={"q": 1})
    assert model(4 / 3 + 6) == pytest.approx(0.5)
    assert_array_equal(dk.depth([1, 2], [1, 1], mean_gap, eta="scaled"), [1, 0])
    large = dk.Depth(np.sort(rng.standard_normal(50_000)), mean_gap, eta="scaled")
    assert not large.exact
    assert large(2**0.5 * stats.norm.ppf(0.75)) == pytest.approx(0.5, abs=0.005)


def test_rank_leaves_each_row_out():
    left_out = np.array([mean_gap(X[[k]], np.delete(X, k, axis=0)) for k in range(30)])
    model = dk.Depth(X, mean_gap, eta="rank")
    assert_array_equal(model(POINTS), [(left_out >= t).mean() for t in model.statistic(POINTS)])
    assert_array_equal(model(X), [((left_out >= t).sum() - 1) / 29 for t in left_out])


@pytest.mark.parametrize("size", [1, 2, 10])
@pytest.mark.parametrize("statistic", ["likelihood", lambda p, r: cdist(p, r).sum()])
def test_ranks_of_fresh_patterns_are_near_uniform(rng, statistic, size):
    def ranks():
        model = dk.Depth(rng.standard_normal((99, 5)), statistic, eta="rank")
        return model.pattern(rng.standard_normal((50, size, 5)))

    found = np.concatenate([ranks() for _ in range(12)])
    assert found.mean() == pytest.approx(0.5, abs=0.12)
    assert (found == 0).mean() < 0.08


def test_the_papers_rank_of_points_and_of_tuples():
    plain = dk.Depth(X, mean_gap)
    ranked = dk.Depth(X, mean_gap, eta="rank", eta_options={"leave_out": False})
    own = plain.statistic(X)
    assert_array_equal(ranked(POINTS), [(own >= t).mean() for t in plain.statistic(POINTS)])
    assert_array_equal(np.sort(ranked(X)), np.arange(1, 31) / 30)
    pairs = plain.pattern_statistic(np.array(list(product(X, X))))
    assert ranked.pattern(POINTS[:2]) == (pairs >= plain.pattern_statistic(POINTS[:2])).mean()
    triples = plain.pattern_statistic(np.array(list(product(X, X, X))))
    expected = (triples >= plain.pattern_statistic(POINTS[:3])).mean()
    assert ranked.pattern(POINTS[:3]) == pytest.approx(expected, abs=0.02)


def test_pvalue_of_points_leaves_each_row_out():
    left_out = np.array([mean_gap(X[[k]], np.delete(X, k, axis=0)) for k in range(30)])
    model = dk.Depth(X, mean_gap, eta="pvalue")
    assert_array_equal(
        model(POINTS), [(1 + (left_out >= t).sum()) / 31 for t in model.statistic(POINTS)]
    )
    own = np.array([(left_out >= t).mean() for t in left_out])
    assert_array_equal(model(X), own)
    assert_array_equal(model(X[::-1]), own[::-1])
    assert_array_equal(model.leave_one_out(), own)


@pytest.mark.parametrize("options", [{}, {"estimator": "mcd"}, {"eta_options": {"resamples": 20}}])
def test_a_gross_outlier_among_its_own_sample(options):
    rows = np.vstack([X, [1e3, 1e3]])
    assert dk.depth(rows, statistic="mahalanobis", eta="pvalue", **options)[-1] <= 1 / 20


@pytest.mark.parametrize(
    ("statistic", "size", "dimension", "options"),
    [
        # At this size the two least counts together hold about 9% of new points.
        ("halfspace", 300, 2, {}),
        ("simplicial", 300, 2, {}),
        ("mahalanobis", 40, 10, {}),
        ("triplet", 60, 3, {}),
        ("lens", 40, 8, {"metric": "mahalanobis"}),
    ],
)
def test_pvalues_of_points_hold_their_level(rng, statistic, size, dimension, options):
    def rate():
        rows, fresh = np.split(rng.standard_normal((size + 300, dimension)), [size])
        return (dk.depth(fresh, rows, statistic, eta="pvalue", **options) <= 0.05).mean()

    rates = [rate() for _ in range(100)]
    assert 0.02 <= np.mean(rates) <= 0.05 + 3 * stats.sem(rates)


def test_pvalues_of_patterns_keep_level_and_power_as_n_nears_m(rng):
    def pvalue(shift):
        rows, pattern = rng.standard_normal((2, 15, 1))
        return dk.Depth(
            rows, mean_gap, eta="pvalue", eta_options={"resamples": 59}, rng=rng
        ).pattern(pattern + shift)

    assert stats.binomtest(sum(pvalue(0) <= 0.05 for _ in range(300)), 300, 0.05).pvalue > 0.01
    assert np.mean([pvalue(1.5) <= 0.05 for _ in range(30)]) > 0.85


def test_a_patterns_pvalue_ignores_its_company():
    model = dk.Depth(X, "mahalanobis", eta="pvalue", eta_options={"resamples": 99})
    patterns = [POINTS[:4], POINTS[4:7], POINTS[7:11]]
    assert_array_equal(model.pattern(patterns), [model.pattern(p) for p in patterns])
    assert dk.Depth(X, "mahalanobis", eta="pvalue").pattern(POINTS + 9) == 1 / 1000


def test_pvalues_under_a_distribution():
    model = dk.Depth(stats.multivariate_normal([0, 0]), "mahalanobis", eta="pvalue")
    assert_allclose(model(POINTS), stats.chi2(2).sf(model.statistic(POINTS)), atol=0.02)
    expected = stats.chi2(2).sf(model.pattern_statistic(POINTS))
    assert model.pattern(POINTS) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("statistic", ["triplet", "lens", "halfspace", "cramer_von_mises"])
def test_pvalues_hold_their_level_on_heavily_repeated_rows(rng, statistic):
    draws = rng.poisson(1.5, (60, 239))
    rates = [
        (dk.depth(row[39:], row[:39], statistic, eta="pvalue") <= 0.05).mean() for row in draws
    ]
    assert 0.01 <= np.mean(rates) <= 0.05 + 3 * stats.sem(rates)


@pytest.mark.parametrize("eta", ["rank", "pvalue"])
@pytest.mark.parametrize("statistic", ["neighbors", "mahalanobis"])
def test_equal_statistics_still_tie_after_a_shift(iris, eta, statistic):
    for rows in (iris[:, :2], np.arange(4) / 10):
        found, expected = (
            dk.depth(r, statistic=statistic, eta=eta) for r in (rows + 1000, np.round(10 * rows))
        )
        assert_array_equal(found, expected)


@pytest.mark.parametrize("q", [0.02, 0.5, 0.9])
def test_a_sampled_scale_is_near_the_quantile_of_all_distances(rng, q):
    rows = rng.standard_normal((2500, 2))
    model = dk.Depth(rows, "neighbors", eta_options={"q": q})
    scale = model.statistic([0, 0]) / (1 / model([0, 0]) - 1)
    assert scale == pytest.approx(np.quantile(pdist(rows), q), rel=0.02)
