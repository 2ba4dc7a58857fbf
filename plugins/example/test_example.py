"""Run these after `pip install .`, since depthkit finds the plugin by its entry point."""

import math

import pytest

import depthkit as dk


@pytest.mark.parametrize("name", ["mean_gap", "nearest_row"])
def test_the_contract(name):
    dk.testing.check_statistic(name)


def test_the_names_work():
    assert dk.depth(4, [1, 2, 3], "mean_gap", eta="exponential") == pytest.approx(math.exp(-4))
    assert dk.depth([1, 1], [[0, 0], [5, 5]], "nearest_row", metric="cityblock") == 1 / 3
