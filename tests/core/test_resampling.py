"""The resampling scheme."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import depthkit as dk
from depthkit._core.resampling import Exchangeable


def test_few_subsets_are_all_listed_and_many_are_drawn_evenly(rng):
    assert Exchangeable(6).subsets(4, 15, rng).tolist() == [*map(list, combinations(range(6), 4))]
    drawn = np.concatenate([Exchangeable(6).subsets(4, 14, rng) for _ in range(100)])
    counts = Counter(map(frozenset, drawn.tolist()))
    assert (len(counts), {len(subset) for subset in counts}) == (15, {4})
    assert stats.chisquare([*counts.values()]).pvalue > 0.01


@pytest.mark.parametrize("size", [2, 10, 11, 35, 99])
def test_folds_score_each_row_once_from_fits_of_one_size(size):
    scored, left_out = zip(*dk.Reference(np.arange(size)).folds(), strict=True)
    assert sorted(np.concatenate(scored)) == list(range(size))
    assert {len(set(rows)) for rows in left_out} == {Exchangeable(size).fold_size}
    assert all(set(some) <= set(rows) for some, rows in zip(scored, left_out, strict=True))


@pytest.mark.parametrize(("size", "members"), [(6, 2), (60, 2), (60, 25), (3000, 5)])
def test_held_out_sets_are_never_in_their_own_fit(size, members):
    class Overlap(dk.Statistic):
        size_free = True

        def score(self, patterns):
            return np.isin(patterns, self.reference.rows).sum(axis=(1, 2))

    parts = list(dk.Depth(np.arange(size), Overlap).scorer.null_scores(members, 999))
    assert 15 <= sum(len(scores.patterns) for scores in parts) <= 999
    for scores in parts:
        assert not scores.total.any()
        assert np.diff(np.sort(scores.patterns[..., 0])).all()


def test_a_pattern_gets_every_split_if_there_are_few(rng):
    model = dk.Depth(rng.standard_normal((20, 2)), "energy", eta="pvalue")
    assert model.pattern([[50, 50], [51, 50]]) == 1 / 231


@pytest.mark.parametrize("members", [3, 4])
def test_random_subsets_are_distinct_and_uniform(rng, members):
    sets = np.sort(np.vstack([Exchangeable(9).subsets(members, 80, rng) for _ in range(250)]))
    counts = np.unique(sets, axis=0, return_counts=True)[1]
    assert (np.diff(sets) > 0).all()
    assert len(counts) == math.comb(9, members)
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    "sizes", [(2, 30), (30, 2), (3, 4), (12, 12), (2, 2, 3), (9, 9, 9)], ids=str
)
def test_regroupings_start_with_the_given_one_and_treat_all_rows_alike(rng, sizes):
    labels = rng.permutation(np.repeat(range(len(sizes)), sizes))
    (found,) = Exchangeable(len(labels)).regroupings(labels, 299, rng)
    ways = math.factorial(sum(sizes)) // math.prod(map(math.factorial, sizes))
    assert (len(found), found.sizes.tolist()) == (min(ways, 300), list(sizes))
    assert found.labels[0].tolist() == labels.tolist()
    for group in range(len(sizes)):
        assert (np.take_along_axis(found.labels, found.members(group), 1) == group).all()
    assert stats.chisquare((found.labels == np.argmin(sizes)).sum(axis=0)).pvalue > 0.01


def test_another_scheme_reaches_the_tests():
    values, later = np.arange(40) // 2 + np.arange(40) % 2 / 2, np.arange(40) % 2
    assert dk.k_sample_test(values, by=later, statistic="mahalanobis").pvalue > 0.5
    pairs = np.arange(40) // 2
    assert dk.k_sample_test(values, by=later, strata=pairs, statistic="mahalanobis").pvalue == 0.001
