"""Plain functions as statistics and as η."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.weightstats import ttest_ind, ttost_ind

import depthkit as dk

LINE = np.random.default_rng(0).standard_normal(40)
X = LINE.reshape(20, 2)


def mean_gap(pattern, reference, power=2):
    return np.linalg.norm(pattern.mean(0) - reference.mean(0)) ** power


def test_a_number_gets_the_reciprocal():
    gaps = np.linalg.norm(X - X.mean(0), axis=1)
    assert_allclose(dk.depth(X, X, mean_gap, power=3), 1 / (1 + gaps**3))
    assert_allclose(
        dk.depth(X, X, mean_gap, eta=lambda t, rate: np.exp(-rate * t), eta_options={"rate": 2}),
        np.exp(-2 * gaps**2),
    )


@pytest.mark.parametrize("test", [stats.mannwhitneyu, stats.ks_2samp, stats.ttest_ind, ttest_ind])
def test_a_test_result_gives_its_pvalue(test):
    pattern = LINE[:6] + 0.9
    statistic, pvalue = test(pattern, LINE)[:2]
    assert dk.Depth(LINE, test).pattern(pattern) == pytest.approx(pvalue)
    assert dk.Depth(LINE, test).pattern_statistic(pattern) == pytest.approx(1 - pvalue)
    assert dk.Depth(LINE, test, use="statistic").pattern_statistic(pattern) == pytest.approx(
        statistic
    )


def test_tiny_pvalues_and_the_tests_own_options_survive():
    expected = stats.ttest_ind(LINE + 5, LINE, alternative="greater").pvalue
    assert 0 < expected < 1e-30
    found = dk.Depth(LINE, stats.ttest_ind, alternative="greater").pattern(LINE + 5)
    assert found == pytest.approx(expected, rel=1e-9, abs=0)


def writes(pattern, reference):
    reference[0] = 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p, r: 1 / int(p[0, 0] != 2), r"failed on the point \[2\. 3\.\]: ZeroDivisionError"),
        (lambda p, r: np.nan if p[0, 0] == 2 else 0, r"NaN for point 1, \[2\. 3\.\]"),
        (lambda p, r: None, "None"),
        (lambda p, r: p[0], r"shape \(2,\).*dk.projected"),
        (lambda p, r: (p[0, 0], 2 + p[0, 0]), r"p-value 2.*Wrap"),
        (lambda p, r: (mean_gap(p, r), r.std() / 9), r"good and bad fits alike.*Wrap"),
        (lambda p, r: ttost_ind(r[:, 0], r[:, 1], -1, 1), r"a tuple as its second item.*Wrap"),
        (lambda p, r: stats.ks_2samp([0], [1]) if p[0, 0] else 1.0, "Return one kind"),
        (lambda p, r: -1, "eta='negative'"),
        (writes, "'writes'.*read-only"),
    ],
)
def test_a_faulty_statistic_is_named_with_the_point(function, message):
    with pytest.raises(ValueError, match=message):
        dk.depth([[0, 1], [2, 3]], X, function)


@pytest.mark.parametrize(
    ("eta", "message"),
    [
        (np.exp, "must decrease"),
        (lambda t: 1.0, "shape"),
        (lambda t: t * np.nan, "NaN"),
        (int, "function"),
    ],
)
def test_a_faulty_eta(eta, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dk.depth(X, eta=eta)


def test_options_of_a_function_are_checked():
    with pytest.raises(TypeError, match="Did you mean 'power'"):
        dk.Depth(X, mean_gap, powr=1)
    with pytest.raises(TypeError, match="needs the option 'k'"):
        dk.Depth(X, lambda pattern, reference, k: k)


def test_a_distribution_arrives_as_seeded_draws():
    model = dk.Depth(
        stats.gamma(2), lambda pattern, reference: len(reference) + reference.mean(), draws=500
    )
    assert not model.exact
    assert model.statistic(0) == pytest.approx(502, abs=0.2)


def test_a_faulty_class_is_named_with_the_point():
    class Picky(dk.Statistic):
        def score(self, patterns):
            return np.array([1 / int(pattern[0, 0] != 6) for pattern in patterns])

    with pytest.raises(
        dk.StatisticError, match=r"'Picky' failed on the point \[6\.\]: ZeroDivision"
    ):
        dk.depth(range(20), statistic=Picky)


@pytest.mark.parametrize("eta", ["complement", "majority", "negative"])
def test_a_first_call_gives_what_a_second_does(eta):
    model = dk.Depth(LINE, stats.mannwhitneyu, eta=eta)
    assert model([0, 2]).tolist() == model([0, 2]).tolist()


def test_an_attribute_is_not_taken_for_a_protocol():
    class Planned(dk.Statistic):
        def __init__(self, reference):
            self.plan = self.deepest = self.leave_one_out = "fast"

        def score(self, patterns):
            return np.abs(patterns).sum(axis=(1, 2))

    assert_allclose(dk.Depth(X, Planned).leave_one_out(), dk.depth(X, statistic=Planned))
    assert_allclose(dk.median(X, Planned), 0, atol=1e-6)
