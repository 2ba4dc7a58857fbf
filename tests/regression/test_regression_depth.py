"""Regression depth, against its definition in integers."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import depthkit as dk
from tests import brute

seeded = settings(max_examples=20, derandomize=True, deadline=None)
SEEDS = st.integers(0, 2**32 - 1)


def tied_data(rng, size, width):
    """Small integers, and fits that pass through many of them."""
    x, slopes = rng.integers(-2, 3, (size, width)), rng.integers(-1, 2, width)
    fits = np.append(0, slopes) + rng.integers(-1, 2, (4, width + 1)) * np.arange(4)[:, None] / 2
    return fits, x, x @ slopes + rng.integers(-2, 3, size)


def slow_count(fit, x, y):
    """The fewest rows to remove for a hyperplane in x to part the signs of the residuals."""
    design = np.column_stack([np.ones(len(x), int), x])
    signs = np.sign(y - design @ fit).astype(int)
    return brute.tukey_count([0] * len(fit), signs[:, None] * design)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_it_equals_brute_force_with_ties(width, rng):
    for _ in range(12 // width):
        fits, x, y = tied_data(rng, 9, width)
        expected = [slow_count(fit, x, y) / 9 for fit in fits]
        assert_array_equal(dk.regression_depth(fits, x, y), expected)


def test_a_line_must_pass_the_rows_that_tilting_it_meets(rng):
    fits, x, y = tied_data(rng, 200, 1)
    for fit, depth in zip(fits, dk.regression_depth(fits, x, y), strict=True):
        residuals = np.array(
            [b - Fraction(fit[0]) - Fraction(fit[1]) * a for (a,), b in zip(x, y, strict=True)]
        )
        tilts = [way * (2 * x[:, 0] - cut) for cut in range(-5, 6, 2) for way in (-1, 1)]
        assert depth == min(np.mean(residuals * tilt >= 0) for tilt in tilts)


@seeded
@given(SEEDS, st.integers(1, 3), st.sampled_from([0, 1990, 1.7e9]))
def test_units_origins_and_an_added_plane_change_nothing(seed, width, origin):
    rng = np.random.default_rng(seed)
    fits, x, y = tied_data(rng, 40, width)
    added, order = rng.integers(-9, 9, width), rng.permutation(40)
    slopes = -0.3 * (fits[:, 1:] + added) / 0.1
    moved = np.column_stack([5 - 0.3 * fits[:, 0] - origin * slopes.sum(axis=1), slopes])
    found = dk.regression_depth(moved, 0.1 * x[order] + origin, 5 - 0.3 * (y + x @ added)[order])
    assert_array_equal(found, dk.regression_depth(fits, x, y))


@pytest.mark.parametrize("width", [1, 3])
def test_an_exact_fit_has_depth_one_in_any_container(width, rng):
    x, fit = rng.integers(99, size=(30, width)) / 10, np.array([0.7, 0.1, 0.3, -0.2])[: width + 1]
    y = (fit[0] + x @ fit[1:]).round(2)
    for held in (np.asarray, np.float32, np.ndarray.tolist, pd.DataFrame, np.asfortranarray):
        assert dk.regression_depth(fit, held(x), held(y)) == 1
    assert dk.regression_depth(fit + 1e-9, x, y) == 0


def test_labels_are_matched_and_kept(rng):
    fits, x, y = tied_data(rng, 30, 2)
    expected, X = dk.regression_depth(fits, x, y), pd.DataFrame(x, columns=["a", "b"])
    named = pd.DataFrame(fits, list("pqrs"), ["const", "a", "b"])[["const", "b", "a"]]
    assert dk.regression_depth(named, X, pd.Series(y)[::-1]).to_dict() == dict(
        zip("pqrs", expected, strict=True)
    )
    assert dk.regression_depth(named.loc["r"], X, y) == expected[2]
    assert dk.regression_depth(fits.reshape(2, 2, 3), x, y).shape == (2, 2)
    assert dk.regression_depth(fits[:0], x, y).shape == (0,)


def test_a_search_is_an_upper_bound(rng):
    fits, x, y = tied_data(rng, 60, 4)
    assert (dk.regression_depth(fits, x, y, exact=False) >= dk.regression_depth(fits, x, y)).all()


def test_a_fill_value_among_tied_rows_is_refused(rng):
    x = np.vstack([rng.integers(5, size=(50, 2)), [1e30, 1]])
    with pytest.raises(ValueError, match="X has values so far"):
        dk.regression_depth([0, 0, 0], x, rng.normal(size=51))


def test_hopeless_work_is_refused(rng):
    with pytest.raises(ValueError, match="past the limit"):
        dk.regression_depth(np.zeros(13), rng.normal(size=(1000, 12)), rng.normal(size=1000))


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (([1], [1, 2], [1, 2]), {}, ValueError, "each fit needs 2 values: the intercept"),
        (([0, 1], [1, 2], [1, 2, 3]), {}, ValueError, "one value for each of 2 rows"),
        (([0, 1], [], []), {}, ValueError, "not empty"),
        (([0, 1], [1, 2], [1, np.nan]), {}, ValueError, "y has NaN at row 1"),
        (([0, 1e200], [1, 1e200], [1, 2]), {}, ValueError, "overflow"),
        (([0, 1], [1, 2], [1, 2]), {"eta": "rank"}, TypeError, "no option 'eta'"),
        (([0, 1], [1, 2], [1, 2]), {"exact": "no"}, TypeError, "exact must be True or False"),
    ],
)
def test_bad_input(arguments, options, error, message):
    with pytest.raises(error, match=message):
        dk.regression_depth(*arguments, **options)
