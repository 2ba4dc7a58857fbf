"""Surprise, beside a slow twin."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from depthkit.surprise import LARGEST_CLUMP, OUTLIER, Surprise


def tail(null, key):
    """For keys that do not tie."""
    above = max(round(len(null) / 10 + 1e-9), min(10, len(null) // 2))
    start, unused = null[-1 - above], -(-3 * above // 10)
    scale = 0.15 * (null[-unused] - start) / (((above + 1) / unused) ** 0.15 - 1)
    height = math.log((len(null) + 1) / (above + 1))
    return start, height + math.log1p(0.15 * max(key - start, 0) / scale) / 0.15


def twin(null, key):
    null = sorted(null)

    def of_null(place):
        start, height = tail(null[:-1], null[place])
        return height if null[place] > start else -math.log(1 - (place + 1) / (len(null) + 1))

    start, height = tail(null, key)
    if key > start and key not in null:
        return height
    return np.interp(key, null, [*map(of_null, range(len(null)))])


@pytest.mark.parametrize("size", [7, 40, 333])
def test_against_the_twin(rng, size):
    null = rng.standard_t(3, (size, 2))
    keys = np.vstack([null, rng.uniform(null.min(axis=0), 9, (50, 2))])
    found = Surprise(null, two_sided=np.array([False, True]))(keys)
    assert_allclose(found[:, 0], [twin(null[:, 0], key) for key in keys[:, 0]])
    signs = np.where(keys[:, 1] < np.median(null[:, 1]), -1, 1)
    sided = [twin(s * null[:, 1], s * key) for s, key in zip(signs, keys[:, 1], strict=True)]
    assert_allclose(found[:, 1], (np.array(sided) - math.log(2)).clip(0), atol=1e-12)


def test_ties_get_their_middle_rank_and_nan_does_not_count():
    surprise = Surprise(np.array([0] * 9 + [1] * 30 + [np.nan]))
    assert_allclose(
        surprise(np.array([0, 1, np.nan])), [-np.log(35 / 40), -np.log(15.5 / 40), np.nan]
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(1e-9, 1e9), st.sampled_from([0, LARGEST_CLUMP]))
def test_the_unit_changes_nothing_and_the_threshold_agrees(seed, unit, clump):
    null = np.random.default_rng(seed).exponential(size=100) + 30 * (np.arange(100) < seed % 20)
    surprise, scaled = Surprise(null, clump=clump), Surprise(unit * (null + 3), clump=clump)
    assert_allclose(scaled(unit * (null + 3)), surprise(null), rtol=1e-6)
    assert ((surprise(null) > OUTLIER) == (null > surprise.threshold)).all()
