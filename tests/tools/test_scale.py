"""The one robust scale."""

import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import depthkit as dk
from depthkit.scale import Scale, Standardiser

cells = st.one_of(st.integers(-3, 3), st.integers(-(10**6), 10**6), st.just(np.nan))


def tau(values):
    values = [value for value in values if value == value]
    centre = statistics.median(values)
    untied = [abs(value - centre) for value in values if value != centre]
    limit = 3 * statistics.median(untied or [0])
    return centre, (sum(min(each, limit) ** 2 for each in untied) / len(values)) ** 0.5 / 0.9616


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(cells, max_size=12), st.sampled_from([1, -1e-150, 1e150]))
def test_it_is_its_definition_in_any_unit(values, unit):
    centre, spread = tau([1, *values])
    found = Scale.of(np.array([1, *values], dtype=float) * unit)
    assert_allclose([found.centre, found.spread], [centre * unit, spread * abs(unit)], rtol=1e-9)


def test_it_is_a_standard_deviation(rng):
    normal, rare = rng.normal(0, 2, 200_000), 2.0 * (rng.random(200_000) < 0.1)
    found = Scale.of(np.column_stack([normal, rare]))
    assert_allclose(found.spread, [2, rare.std()], rtol=0.1)
    assert (found.spread[0], found.deviation[0]) == pytest.approx((2, 2), rel=0.01)
    assert Scale.of(np.append(normal, np.full(20_000, 1e200))).spread < 2.6


def test_a_rounded_column_has_at_least_the_spread_of_its_rounding():
    assert Scale.of(np.ones(9), step=2).spread == pytest.approx(2 / 12**0.5)


def test_the_steps_are_those_that_the_values_were_rounded_to(rng):
    whole = rng.integers(9, size=200)
    columns = [
        whole,
        10 * whole + 3,
        2.54 * whole,
        whole / 7,
        np.float32(whole / 4),
        rng.random(200),
    ]
    assert_allclose(dk.Reference(np.transpose(columns)).steps, [1, 10, 2.54, 1 / 7, 0.25, 0])
    assert_allclose(dk.Reference(dk.Curves(whole.reshape(50, 4) / 5)).steps, [0.2] * 4)


def test_standardised_columns_keep_a_rare_value_and_resist_a_wild_one(rng):
    rows = np.column_stack([rng.normal(0, 3, 5000), np.arange(5000) == 1])
    rows[0, 0] = 1e100
    assert_allclose(Standardiser(rows).scale, [3, rows[:, 1].std()], rtol=0.05)
