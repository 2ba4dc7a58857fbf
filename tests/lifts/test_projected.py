"""Univariate tests along directions."""

import numpy as np
import pytest
from scipy import stats

import depthkit as dk

X = np.random.default_rng(0).standard_normal((20, 2))


@pytest.mark.parametrize("reduce", ["max", "mean"])
def test_projected(reduce):
    axes = [[2, 0], [0, 1], [1, 1]]
    each = [stats.ks_2samp((X[:5] + 1) @ axis, X @ axis).pvalue for axis in axes]
    model = dk.Depth(X, dk.projected(stats.ks_2samp, reduce), directions=axes)
    assert model.pattern(X[:5] + 1) == pytest.approx(
        min(each) if reduce == "max" else np.mean(each)
    )
    assert model.exact
    assert not dk.Depth(X, dk.projected(stats.ks_2samp), directions=3).exact
