"""Angles, beside R's circular."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import depthkit as dk


def in_r(body, *arguments):
    """`x` is the first argument as degrees, and `y` the second."""
    prelude = "d <- function(a) circular::circular(c(a), units = 'degrees'); x <- d(x); y <- d(y)"
    return dk.r.RFunction(f"function(x, y = 0) {{ {prelude}; {body} }}")(*arguments)


def bearings(treatment):
    chosen = f"with(circular::pigeons, as.numeric(bearing[treatment == '{treatment}']))"
    return dk.r.RFunction(f"function() {chosen}")()


def arc(first, second):
    return np.arccos(np.clip(first @ second, -1, 1))


@pytest.mark.parametrize("treatment", ["c", "v1", "on"])
def test_chords_and_the_mean_direction(treatment):
    degrees = bearings(treatment)
    angles = dk.Angles(degrees, 360)
    chords = in_r("as.matrix(circular::dist.circular(x, method = 'chord'))", degrees)
    expected = dk.depth(chords, metric="precomputed")
    assert_allclose(dk.depth(angles), expected)
    assert dk.median(angles) == degrees[expected.argmax()]
    mean = in_r("as.numeric(circular::mean.circular(x)) %% 360", degrees)
    assert_allclose(dk.median(angles, metric="sqeuclidean"), mean, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_median_by_arc_length(seed):
    degrees = np.degrees(np.random.default_rng(seed).vonmises(0, 2, 31)) % 360
    median = in_r("as.numeric(circular::median.circular(x)) %% 360", degrees)
    assert_allclose(dk.median(dk.Angles(degrees, 360), metric=arc), median, atol=1e-4)
    # Within a half circle, the angular Tukey median is the same.
    degrees = (degrees + 180) % 360 / 2.1 - 80
    median = in_r("as.numeric(circular::median.circular(x)) %% 360", degrees)
    assert_allclose(dk.median(dk.Angles(degrees, 360), "halfspace"), median, atol=1e-9)


@pytest.mark.parametrize(("other", "differs"), [("v1", False), ("on", True)])
def test_the_verdict_of_watson_and_wheeler(other, differs):
    samples = bearings("c"), bearings(other)
    test = "set.seed(0); suppressWarnings(circular::watson.wheeler.test(list(x, y)))$p.value"
    ours = dk.k_sample_test(*(dk.Angles(sample, 360) for sample in samples)).pvalue
    assert (ours < 0.05) == (in_r(test, *samples) < 0.05) == differs
