from collections import Counter

import numpy as np
import pytest
from scipy import stats

from depthkit._core.resampling import Exchangeable
from depthkit.groups import Groupings

CASES = [
    ([3, 4], 5),
    ([70, 61], 100),
    ([1, 2100, 30], 70),
    ([5] * 12, 80),
    ([1] * 299 + [2], 3),
]


def dealt(sizes, count):
    groupings = Groupings.random(np.array(sizes), count, np.random.default_rng(0))
    return groupings, groupings.labels[None] == np.arange(len(sizes))[:, None, None]


@pytest.mark.parametrize(("sizes", "count"), CASES)
@pytest.mark.parametrize("width", [1, 16, 37])
def test_sums_equal_those_in_integers(sizes, count, width):
    groupings, inside = dealt(sizes, count)
    values = np.random.default_rng(1).integers(-99, 99, (sum(sizes), width))
    assert (sizes == inside.sum(axis=2).T).all()
    assert np.array_equal(groupings.sums(values), inside @ values)
    assert np.array_equal(groupings.members(1), np.nonzero(inside[1])[1].reshape(count, -1))


@pytest.mark.parametrize(("sizes", "count"), CASES[:4])
def test_pair_sums_equal_those_in_integers(sizes, count):
    groupings, inside = dealt(sizes, count)
    total = sum(sizes)
    matrix = np.random.default_rng(1).integers(9, size=(total, total)).astype(float)
    matrix += matrix.T.copy()
    strips = [slice(start, min(start + 53, total)) for start in range(0, total, 53)]
    found = sum(groupings.pair_sums(lambda a, b: matrix[a, b].copy(), s) for s in strips)
    assert np.array_equal(found, np.einsum("gpi,hpi->pgh", inside @ matrix, inside))


def test_between_is_the_sum_of_squares_of_anova():
    groupings, inside = dealt([4, 9, 6], 2)
    x = np.random.default_rng(0).normal(5, 1, 19)
    between = groupings.between(x[:, None])[0, 0]
    ratio = between / 2 / ((19 * x.var() - between) / 16)
    assert ratio == pytest.approx(stats.f_oneway(*(x[g] for g in inside[:, 0])).statistic)


def test_every_grouping_is_equally_likely():
    counts = Counter(map(bytes, dealt([2, 2, 1], 30_000)[0].labels))
    assert len(counts) == 30
    assert 0.001 < stats.chisquare([*counts.values()]).pvalue < 0.999


def test_few_groupings_are_all_taken_once_with_the_given_one_first():
    labels = np.array([2, 0, 1, 0, 1])
    (found,) = Exchangeable(5).regroupings(labels, 29, np.random.default_rng(0))
    assert found.labels[0].tolist() == labels.tolist()
    assert len(found) == len({*map(bytes, found.labels)}) == 30


def test_labels_and_values_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="same group numbers"):
        Groupings(np.array([[0, 1], [0, 2]]))
    with pytest.raises(ValueError, match="a row for each"):
        Groupings(np.array([[0, 1, 1]])).sums(np.ones((2, 1)))
