"""The resampling engine."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import depthkit as dk
from depthkit._core import resampling


def test_few_subsets_are_all_listed_and_many_are_drawn_evenly(rng):
    assert resampling.subsets(6, 4, 15, rng).tolist() == [*map(list, combinations(range(6), 4))]
    drawn = np.concatenate([resampling.subsets(6, 4, 14, rng) for _ in range(100)])
    counts = Counter(map(frozenset, drawn.tolist()))
    assert (len(counts), {len(subset) for subset in counts}) == (15, {4})
    assert stats.chisquare([*counts.values()]).pvalue > 0.01


@pytest.mark.parametrize("size", [2, 10, 11, 35, 99])
def test_folds_score_each_row_once_from_fits_of_one_size(size):
    scored, left_out = zip(*resampling.folds(dk.Reference(np.arange(size))), strict=True)
    assert sorted(np.concatenate(scored)) == list(range(size))
    assert {len(set(rows)) for rows in left_out} == {resampling.fold_size(size)}
    assert all(set(some) <= set(rows) for some, rows in zip(scored, left_out, strict=True))


@pytest.mark.parametrize(("size", "members"), [(6, 2), (60, 2), (60, 25), (3000, 5)])
def test_held_out_sets_are_never_in_their_own_fit(size, members):
    parts = list(resampling.held_out(dk.Depth(np.arange(size)).scorer, members, 999))
    assert 15 <= sum(len(sets) for _, sets in parts) <= 999
    for held, sets in parts:
        assert np.isin(sets, held).all()
        assert np.diff(np.sort(sets)).all()


def test_a_pattern_gets_every_split_if_there_are_few(rng):
    model = dk.Depth(rng.standard_normal((20, 2)), "energy", eta="pvalue")
    assert model.pattern([[50, 50], [51, 50]]) == 1 / 231


@pytest.mark.parametrize("members", [3, 4])
def test_random_subsets_are_distinct_and_uniform(rng, members):
    sets = np.sort(resampling.random_subsets(9, members, 20_000, rng))
    counts = np.unique(sets, axis=0, return_counts=True)[1]
    assert (np.diff(sets) > 0).all()
    assert len(counts) == math.comb(9, members)
    assert stats.chisquare(counts).pvalue > 0.001
