"""The kernels of time order, each beside a slow and obvious twin."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from depthkit._inference.time_order import _scan, _smooth
from depthkit.conditional import _past


def slow_means(past):
    past = [x for x in past if not np.isnan(x)]
    means = [0.0] * 3
    for count, value in enumerate(past, 1):
        rates = (max(rate, 1 / count) for rate in (0.5, 0.25, 0.1))
        means = [mean + (value - mean) * rate for mean, rate in zip(means, rates, strict=True)]
    return [past[-1], past[-2:][0], *means] if past else [0] * 5


def test_the_means_of_the_past(rng):
    values = np.where(rng.random((40, 2)) < 0.2, np.nan, rng.standard_normal((40, 2)))
    slow = np.array([[slow_means(column[:t]) for column in values.T] for t in range(40)])
    assert_allclose(_past.recall(values[:, 0]).T, slow[:, 0])
    weights, memory = rng.random((2, 5)), np.zeros((2, 6))
    found = np.hstack([_past.forecast(part, weights, memory) for part in np.split(values, [7])])
    assert_allclose(found, [(slow * weights).sum(axis=2), slow[..., 0]])


def gain(values, split):
    first, second = values[:split], values[split:]
    difference = Fraction(sum(first), len(first)) - Fraction(sum(second), len(second))
    return difference**2 * len(first) * len(second) / len(values)


@pytest.mark.parametrize("least", [3, 40, 10**6])
def test_the_edges_that_are_left_all_pay(rng, least):
    values = (rng.integers(4, size=90) + 6 * (np.arange(90) // 30 % 2)).tolist()
    edges = np.append(np.arange(0, 90, 4), 90)
    count, weakest = _past.prune(np.cumsum([0.0, *values]), edges, least)
    assert (edges[0], edges[count - 1]) == (0, 90)
    if least == 40:
        assert edges[:count].tolist() == [0, 30, 60, 90]
        assert weakest == pytest.approx(min(gain(values[:60], 30), gain(values[30:], 30)))
    assert (count == 2) == (least == 10**6)
    assert weakest >= least


@pytest.mark.parametrize("size", [13, 41])
def test_the_scan_finds_the_greatest_squares(rng, size):
    units = rng.integers(-9, 10, (size, 7))
    units[-1] -= units.sum(axis=0)
    edges, lengths = np.arange(14) * size // 13, np.array([0, 1, 2, 4])
    starts, largest = np.array([0, 3, 7]), np.array([0, 1], np.uint8)
    orders = np.array([rng.permutation(size) for _ in range(3)], np.int32)
    factors = rng.integers(4, size=(4, 14))
    found = _scan.scan(
        units.astype("f4"), starts, largest, orders, edges, lengths, factors.astype("f4")
    )
    for p, order in enumerate(orders):
        for term, ((first, stop), total) in enumerate(
            zip(pairwise(starts), (sum, max), strict=True)
        ):
            rows = units[order, first:stop]

            def square(a, b, rows=rows, total=total):
                return total(rows[edges[a] : edges[b]].sum(axis=0) ** 2)

            assert found[0, term, p] == max(square(0, b) * factors[0, b] for b in range(14))
            assert found[1, term, p] == max(
                square(a, a + lengths[k]) * factors[k, a]
                for k in (1, 2, 3)
                for a in range(14 - lengths[k])
            )


def test_the_means_start_afresh_after_a_signal(rng):
    features, rows = rng.standard_normal((20, 4)), rng.integers(20, size=200)
    rates, limits, kept = np.array([1, 0.1]), np.array([2.0, 0.5]), np.empty((200, 4))
    found = _smooth.chart(features, rows, np.array([0, 1, 4]), rates, limits, np.zeros(4), kept)
    means = np.zeros(4)
    for t, row in enumerate(features[rows]):
        means = np.append(row[0], 0.9 * means[1:] + 0.1 * row[1:])
        scores = [abs(means[0]) / 2, np.linalg.norm(means[1:]) / 0.5]
        assert_allclose(np.append(found[t], kept[t]), np.append(scores, means))
        means *= max(scores) <= 1
    assert 0 < (found > 1).any(axis=1).sum() < 100
