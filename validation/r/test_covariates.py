"""One-sided limits beside order statistics in R, and centiles beside quantreg."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import depthkit as dk

UPPER_LIMIT = """function(x, coverage, confidence) {
    n <- length(x)
    if (confidence == 0) return(sort(x)[ceiling(coverage * (n + 1))])
    sort(x)[qbinom(confidence, n, coverage) + 1]
}"""
CENTILE = """function(x, y, tau, at) {
    fit <- quantreg::rq(y ~ splines::ns(x, 10), tau, data.frame(x = c(x), y = c(y)))
    found <- predict(fit, data.frame(x = c(at)), interval = "confidence", se = "ker")
    cbind(found[, 1], (found[, 3] - found[, 2]) / (2 * 1.96))
}"""


@pytest.mark.parametrize("size", [60, 121, 1000])
@pytest.mark.parametrize("confidence", [None, 0.8, 0.95])
@pytest.mark.parametrize("coverage", [0.3, 0.9, 0.95])
def test_one_sided_limits(size, confidence, coverage):
    x, limit = np.random.default_rng(size).lognormal(size=size), dk.r.RFunction(UPPER_LIMIT)
    for side, sign in (("upper", 1), ("lower", -1)):
        found = dk.region(x, coverage=coverage, confidence=confidence, side=side)
        assert (
            getattr(found, side) == sign * np.ravel(limit(sign * x, coverage, confidence or 0))[0]
        )


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("tau", [0.05, 0.5, 0.95])
def test_centiles(skewed, tau):
    rng, at = np.random.default_rng(0), np.linspace(0.5, 5.5, 11)
    x = rng.uniform(0, 6, 3000)
    y = np.sin(x) + (0.2 + x / 15) * rng.standard_normal(3000)
    y = np.exp(y) if skewed else y
    region = dk.region(np.column_stack([x, y]), given=0, coverage=tau, side="upper")
    theirs, errors = np.transpose(dk.r.RFunction(CENTILE)(x, y, tau, at))
    scores = ([region.at(place).upper for place in at] - theirs) / errors
    assert_allclose(scores, 0, atol=3)
    assert np.sqrt(np.mean(scores**2)) < 1.5


@pytest.mark.parametrize("statistic", ["mahalanobis", "projection", "outlyingness"])
def test_the_giant_stars_are_the_least_deep_given_their_temperature(statistic):
    stars = dk.r.RFunction("function(name) as.matrix(getExportedValue('robustbase', name))")
    depths = dk.depth(stars("starsCYG"), given=0, statistic=statistic)
    assert sorted(1 + np.argsort(depths)[:4]) == [11, 20, 30, 34]
