"""The place of a single change, against R's strucchange."""

import numpy as np
import pytest
from statsmodels.datasets import nile

import depthkit as dk

BREAK = """function(x) {
    every <- strucchange::breakpoints(c(x) ~ 1, h = 5, breaks = 1)
    strucchange::breakpoints(every, breaks = 1)$breakpoints
}"""


def last_row_before(x):
    """R counts from 1, so this is the position of the first row after the change."""
    return int(np.ravel(dk.r.RFunction(BREAK)(x))[0])


def test_the_nile():
    flow = nile.load_pandas().data["volume"].to_numpy()
    assert dk.change_points(flow)["position"].tolist() == [last_row_before(flow)] == [28]


@pytest.mark.parametrize("place", [25, 60, 100])
def test_ranks_place_a_step_where_least_squares_does(place):
    every = np.random.default_rng(place).standard_normal((20, 120)) + 2.5 * (
        np.arange(120) >= place
    )
    found = [dk.change_points(x)["position"].to_numpy() - last_row_before(x) for x in every]
    errors = np.array([np.abs(each).min(initial=120) for each in found])
    assert np.median(errors) == 0
    # About one such step in a hundred is taken for dependence.
    assert np.mean(errors <= 3) >= 0.9
