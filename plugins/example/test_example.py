"""Run these after `pip install .`, since depthkit finds the plugin by its entry point."""

import math
import pickle

import numpy as np
import pytest
from depthkit_example import Percentages

import depthkit as dk


@pytest.mark.parametrize("name", ["mean_gap", "nearest_row"])
def test_the_contract(name):
    dk.testing.check_statistic(name)


def test_the_names_work():
    assert dk.depth(4, [1, 2, 3], "mean_gap", eta="exponential") == pytest.approx(math.exp(-4))
    assert dk.depth([1, 1], [[0, 0], [5, 5]], "nearest_row", metric="cityblock") == 1 / 3


def test_a_region_of_percentages_stays_within_their_bounds():
    yields = 100 * np.random.default_rng(0).beta(8, 0.7, (60, 2))
    assert (dk.region(yields, coverage=0.95).upper > 100).all()
    region = pickle.loads(pickle.dumps(dk.region(Percentages(yields), coverage=0.95)))
    assert ((yields.mean(axis=0) < region.upper) & (region.upper < 100)).all()
    assert region.contains([[95, 95], [5, 95]]).tolist() == [True, False]
