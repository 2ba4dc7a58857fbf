import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import depthkit as dk
from tests import brute

METRICS = {
    "euclidean": lambda gaps: (gaps**2).sum(axis=-1),
    "cityblock": lambda gaps: abs(gaps).sum(axis=-1),
    "chebyshev": lambda gaps: abs(gaps).max(axis=-1),
    "sqeuclidean": lambda gaps: (gaps**2).sum(axis=-1),
    "hamming": lambda gaps: (gaps != 0).sum(axis=-1),
}


def nu(counts, size):
    first, third = np.transpose(counts) / size**2 - 1 / 3
    return np.array([first, -first - third, third])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("size", "dimension"), [(2, 1), (41, 1), (9, 2), (70, 3), (13, 5), (603, 2)]
)
def test_against_integers(rng, metric, size, dimension):
    rows, points = brute.degenerate_sample(rng, size, dimension)
    counts = np.array([brute.triangle_counts(point, rows, METRICS[metric]) for point in points])
    for disguise in (lambda x: x, lambda x: x / 10 + 1000, lambda x: x * 1e-100 / 7):
        model = dk.Depth(disguise(rows), "triplet", metric=metric, weights=(1, 2, 3))
        for _ in range(3):  # Later calls use the tiles that were kept.
            assert_allclose(model.statistic(disguise(points)), [1, 2, 3] @ nu(counts, size) ** 2)
        lens = dk.depth(disguise(points), disguise(rows), "lens", metric=metric)
        assert_array_equal(lens, counts[:, 1] / (size * (size - 1)))


def test_a_pattern_averages_nu_under_a_full_matrix(rng):
    rows, points = brute.degenerate_sample(rng, 20, 2)
    matrix = np.cov(rng.standard_normal((3, 9)))
    mean = nu([brute.triangle_counts(point, rows) for point in points], 20).mean(axis=1)
    found = dk.Depth(rows, "triplet", weights=matrix).pattern_statistic(points)
    assert found == pytest.approx(mean @ matrix @ mean)


@pytest.mark.parametrize("weights", [(1, -1, 0), (0, 0, 0), (1, 1), np.triu(np.ones((3, 3)))])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weights"):
        dk.Depth([1, 2], "triplet", weights=weights)


@given(st.integers(0, 10**6), st.integers(-140, 140))
def test_similarity_invariance(seed, power):
    rng = np.random.default_rng(seed)
    rows = rng.integers(5, size=(25, 3))
    moved = (rows @ np.linalg.qr(rng.standard_normal((3, 3)))[0] + 20) * 10.0**power
    assert_array_equal(dk.depth(moved, statistic="triplet"), dk.depth(rows, statistic="triplet"))


def test_a_huge_constant_column_makes_no_false_ties(rng):
    rows = rng.standard_normal((50, 2)) * 1e-6
    padded = np.column_stack([rows, np.full(50, 1e9)])
    assert_array_equal(dk.depth(padded, statistic="lens"), dk.depth(rows, statistic="lens"))


def test_memory_is_bounded(rng):
    rows = rng.standard_normal((12_000, 3))
    tracemalloc.start()
    dk.depth(rows[:4], rows, "triplet")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
