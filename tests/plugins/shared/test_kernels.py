"""The small compiled loops that the families share, against NumPy and SciPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq

from depthkit_plugins._shared.bisection import sides_in_line
from depthkit_plugins._shared.kernels import _sums
from depthkit_plugins.directional import _tails


def test_the_exponential_keeps_its_relative_precision(rng):
    values = np.r_[0, 10 ** rng.uniform(-20, 0, 500), rng.uniform(0, 706, 5000), 750, 1e300, np.inf]
    assert_allclose(_sums.of_gaussians(values[:, None], 1), np.exp(-values), rtol=1e-15)


@pytest.mark.parametrize("size", [0, 1, 15, 16, 17, 1000])
def test_sums_along_lines(rng, size):
    squares = rng.exponential(size=(4, size + 3))[:, 3:]
    for found, terms in (
        (_sums.of_roots(squares), np.sqrt(squares)),
        (_sums.of_gaussians(squares, 0.25), np.exp(-squares / 4)),
    ):
        assert_allclose(found, [math.fsum(line) for line in terms], rtol=1e-14)


@pytest.mark.parametrize(
    "theta", [(0.3, 1, 0.4, 0.2), (0, 0, 1, 1), (-1, 3, 0, 0), (0, 2, 0, 0.5), (0, 5, 1e-4, 1e-3)]
)
def test_the_fgld_tail_inverts_the_quantile_function(rng, theta):
    def tail(height, linear, near, far):
        def excess(w):
            return linear * math.exp(w) + near * w - far * math.log1p(-math.exp(w)) - height

        if excess(-700) >= 0:
            return 0
        return math.exp(brentq(excess, -700, -1e-9, xtol=1e-14)) if excess(-1e-9) > 0 else 1

    start, linear, left, right = theta
    heights = np.r_[rng.normal(0, 3, 70), -60, 90, -1e200, 1e200]
    expected = [
        min(tail(h, linear, left, right), tail(linear - h, linear, right, left))
        for h in heights - start
    ]
    found = _tails.fgld(heights[None], np.array([theta], dtype=float))
    assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize("size", [1, 2, 9, 100])
def test_sides_of_a_sorted_line(rng, size):
    ordered = np.sort(rng.integers(10, size=size)).astype(float)
    values = np.r_[np.arange(-1, 11, 0.5), -np.inf, np.inf][::-1]
    for slack in (0.0, 0.5):
        gaps = ordered - values[:, None]
        expected = (gaps < -slack).sum(axis=1), (gaps > slack).sum(axis=1)
        assert_array_equal(sides_in_line(ordered, values, slack), expected)
