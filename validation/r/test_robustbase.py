"""The classic tables of masked outliers, from R's robustbase."""

import numpy as np
import pytest

import depthkit as dk


def table(name):
    return dk.r.RFunction("function(name) as.matrix(getExportedValue('robustbase', name))")(name)


def last(count, rows, statistic, **options):
    return sorted(1 + np.argsort(dk.depth(rows, statistic=statistic, **options))[:count])


@pytest.mark.parametrize("statistic", ["spatial", "l2", "projection", "directional"])
@pytest.mark.parametrize("columns", [3, 4])
def test_hawkins_bradu_and_kass(statistic, columns):
    assert last(14, table("hbk")[:, :columns], statistic) == list(range(1, 15))


@pytest.mark.parametrize("seed", range(20))
def test_wood(seed):
    assert last(4, table("wood"), "projection", rng=seed) == [4, 6, 8, 19]
    assert last(4, table("wood"), "mahalanobis", estimator="mcd", rng=seed) == [4, 6, 8, 19]
