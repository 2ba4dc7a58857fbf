"""Restricted permutations, against vegan's adonis2 and coin."""

import numpy as np
import pytest

import depthkit as dk

from .test_inference import RESAMPLES, assert_same_test

# On the roots of the distances its sum of squares between groups is half the energy statistic.
ADONIS = """function(x, group, blocks, plots, count) {
    set.seed(0)
    design <- if (max(plots) == 0) permute::how(nperm = count, blocks = factor(blocks)) else
        permute::how(
            nperm = count, blocks = factor(blocks), within = permute::Within("none"),
            plots = permute::Plots(factor(plots), type = "free"))
    table <- data.frame(group = factor(group))
    found <- vegan::adonis2(sqrt(dist(x)) ~ group, table, permutations = design)
    c(2 * found$SumOfSqs[1], found$`Pr(>F)`[1])
}"""
COIN = """function(x, group, blocks) {
    table <- data.frame(x = c(x), group = factor(group), blocks = factor(blocks))
    as.numeric(coin::pvalue(coin::oneway_test(x ~ group | blocks, table, distribution = "exact")))
}"""


@pytest.mark.parametrize(("strata", "clusters"), [(True, False), (False, True), (True, True)])
def test_against_adonis2(strata, clusters):
    rng, number = np.random.default_rng(2), np.arange(72)
    blocks, plots, group = number // 24 * strata, number // 3 * clusters, number // 3 % 2
    rows = rng.standard_normal((72, 3)) + rng.normal(0, 0.3, (24, 3))[plots] + blocks[:, None]
    design = {"strata": blocks if strata else None, "cluster": plots if clusters else None}
    ours = dk.k_sample_test(rows, by=group, statistic="energy", resamples=RESAMPLES, **design)
    assert_same_test(ours, *dk.r.RFunction(ADONIS)(rows, group, blocks, plots, RESAMPLES))


@pytest.mark.parametrize("sizes", [[2] * 11, [4, 6, 4], [2, 8, 2, 2]])
def test_exact_pvalues_against_coin(sizes):
    blocks, group = np.repeat(range(len(sizes)), sizes), np.arange(sum(sizes)) % 2
    x = np.random.default_rng(0).poisson(3 + 2 * blocks + 2 * group)
    ours = dk.k_sample_test(x, by=group, strata=blocks, statistic="mahalanobis", resamples=9999)
    assert ours.pvalue == pytest.approx(np.ravel(dk.r.RFunction(COIN)(x * 1.0, group, blocks))[0])
