import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import depthkit as dk
from depthkit._inference.cells import even_cells, find_cells
from validation.accuracy import size_and_power as study

HEIGHTS = np.random.default_rng(0).normal(170, 4, 500)


def rejected(draw, family, count):
    rngs = (np.random.default_rng([5, seed]) for seed in range(count))
    tests = (dk.goodness_of_fit(draw(rng), family, resamples=19, rng=rng) for rng in rngs)
    return np.mean([test.pvalue <= 0.05 for test in tests])


@pytest.mark.parametrize("name", ["one stray value", "a tenth not rounded", "logarithms"])
def test_fine_steps_hold_the_size(name):
    assert 0.02 < rejected(*study.ROUNDED[name], 400) < 0.08


@pytest.mark.parametrize(
    "name", ["coarse steps", "two significant digits", "ends off the grid", "a peak off the grid"]
)
def test_coarse_steps_do_not_reject_a_true_model(name):
    assert rejected(*study.ROUNDED[name], 80) < 0.08


@pytest.mark.parametrize("name", study.ROUNDED_MISFITS)
def test_rounding_hides_no_misfit(name):
    assert rejected(*study.ROUNDED_MISFITS[name], 30) > 0.75


def test_the_result_names_the_step_and_zero_turns_it_off():
    counts = stats.binom(6, 0.5).rvs(300, random_state=0)
    found, exact = (dk.goodness_of_fit(counts, stats.norm, step=step) for step in (None, 0))
    assert (found.step, exact.step, exact.pvalue) == (1, 0, 0.001)
    assert "rounded to a step of 1" in repr(found)
    assert "step" not in repr(exact)
    assert dk.goodness_of_fit(counts, stats.norm, step=1).pvalue == found.pvalue > 0.05
    assert dk.goodness_of_fit(counts, stats.poisson, resamples=9).step == 0


@pytest.mark.parametrize(
    ("values", "step"),
    [
        (HEIGHTS, 0),
        ([*HEIGHTS, *HEIGHTS[:10]], 0),
        (HEIGHTS.clip(165, 175), 0),
        (HEIGHTS > 170, 0),
        (HEIGHTS.round(1), 0.1),
        (HEIGHTS[:15].round(), 1),
        (np.float32(HEIGHTS.round(1)), 0.1),
        ([*HEIGHTS.round(), 170.3, 170.5, 170.5, 999], 1),
        ((HEIGHTS / 5).round() * 5, 5),
    ],
)
def test_the_step_is_found(values, step):
    assert dk.goodness_of_fit(values, stats.norm, resamples=9).step == step


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(-1e4, 1e4), st.floats(-6, 6), st.sampled_from([-1, 1]))
def test_the_cells_follow_the_origin_the_unit_and_the_sign(origin, power, sign):
    def moved(values):
        return (values + origin) * sign * 10**power

    values = study.two_digits(3 * HEIGHTS - 410)
    expected = moved(find_cells(values).nearest(3 * HEIGHTS - 410))
    found = find_cells(moved(values)).nearest(moved(3 * HEIGHTS - 410))
    assert found == pytest.approx(expected, abs=1e-6 * 10**power)


def test_spreading_is_that_of_a_loop_over_the_cells(rng):
    samples = rng.exponential(2, (3, 40)).round()
    expected = np.empty_like(samples)
    for sample, row in zip(samples, expected, strict=True):
        for value in set(sample):
            count = np.count_nonzero(sample == value)
            row[sample == value] = np.linspace(max(value - 0.5, 0), value + 0.5, 2 * count + 1)[
                1::2
            ]
    assert even_cells(samples[0], 1).spread(samples, (0, np.inf)) == pytest.approx(expected)


def test_each_column_has_its_step():
    frame = pd.DataFrame({"a": HEIGHTS[:250].round(), "b": HEIGHTS[250:]})
    steps = None, [1, 0], pd.Series({"b": 0, "a": 1})
    tests = [
        dk.goodness_of_fit(frame, stats.multivariate_normal, resamples=39, step=s) for s in steps
    ]
    assert [test.step.tolist() for test in tests] == [[1, 0]] * 3
    assert len({test.pvalue for test in tests}) == 1
    with pytest.raises(ValueError, match="column 'b' are not whole steps apart"):
        dk.goodness_of_fit(frame, stats.multivariate_normal, step=1)


@pytest.mark.parametrize(
    ("family", "step", "message"),
    [
        (stats.norm, -1, "at least 0"),
        (stats.norm, [1, 1], "one for each of the 1 column"),
        (stats.norm, np.nan, "step has NaN"),
        (stats.norm, 5, "not whole steps apart"),
        (stats.norm, 1000, "not whole steps apart"),
        (stats.poisson, 1, "step is for a continuous"),
    ],
)
def test_a_step_that_cannot_be_honoured_is_refused(family, step, message):
    with pytest.raises(ValueError, match=message):
        dk.goodness_of_fit(HEIGHTS.round(), family, step=step)


@pytest.mark.parametrize(
    ("truth", "known"), [(stats.t(3), None), (stats.gamma(1.5, 0, 2), {"loc": 0})]
)
def test_the_fit_is_to_the_values_before_rounding(truth, known):
    """Ties would draw the t into a spike, and a gamma has no zeros."""
    x = study.whole_but(50, truth.rvs(2000, random_state=0))
    result = dk.goodness_of_fit(x, truth.dist, known=known, resamples=39)
    assert result.fitted.ppf([0.1, 0.5, 0.9]) == pytest.approx(truth.ppf([0.1, 0.5, 0.9]), abs=0.2)
    assert result.pvalue > 0.05


def test_a_rounded_value_may_be_just_outside_the_support():
    truth = stats.uniform(0.3, 5.4)
    x = truth.rvs(300, random_state=0).round()
    assert dk.goodness_of_fit(x, truth).pvalue > 0.05
    assert dk.goodness_of_fit([*x, -1], truth).pvalue == 0.001


@pytest.mark.parametrize(("spread", "least"), [(1.5, 0), (3, 0.015)])
def test_rounded_data_hold_the_size_and_have_power(rng, spread, least):
    """With steps as coarse as the first, the test is conservative."""

    def rate(draw):
        samples = (140 + spread * draw((200, 200))).round()
        return np.mean(
            [dk.goodness_of_fit(x, stats.norm, resamples=99).pvalue <= 0.05 for x in samples]
        )

    assert least <= rate(rng.standard_normal) <= 0.09
    assert rate(lambda shape: rng.gamma(4, 0.5, shape)) > 0.9


@pytest.mark.parametrize(("width", "spread", "correlation"), [(3, 2, 0.95), (2, 4, 0.98)])
def test_rounding_is_not_counted_twice_in_correlated_columns(rng, width, spread, correlation):
    """A step is about twice the spread of one column given the others."""

    def rate(draw, count):
        shared, own = draw((count, 200, 1)), rng.standard_normal((count, 200, width))
        samples = (spread * (correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)).round()
        tests = (dk.goodness_of_fit(x, stats.multivariate_normal, resamples=99) for x in samples)
        return np.mean([test.pvalue <= 0.1 for test in tests])

    assert 0.03 <= rate(rng.standard_normal, 150) <= 0.16
    assert rate(lambda shape: rng.gamma(4, 0.5, shape), 80) >= 0.8  # The power is about 0.9.


@pytest.mark.parametrize(
    ("family", "draw"),
    [
        (lambda x: stats.norm(x.mean(), x.std()), lambda rng: rng.normal(0, 1, 2000).round()),
        (lambda x: stats.norm(x.mean(), 1), lambda rng: rng.normal(0, 1, 2000).round()),
        (stats.uniform, lambda rng: rng.uniform(0, 5, 1000).round()),
        (stats.norm, lambda rng: (2.54 * rng.normal(68, 3, 500).round()).round(1)),
        (stats.norm, lambda rng: (rng.normal(36, 4, 500).round() / 1.8).round(1)),
        (stats.norm, lambda rng: rng.normal(size=20).round()),
    ],
    ids=[
        "a function",
        "a function with a fixed spread",
        "fitted ends",
        "inches as centimetres",
        "°F as °C",
        "few values",
    ],
)
def test_the_pvalues_of_rounded_data_are_neither_low_nor_high(rng, family, draw):
    pvalues = [dk.goodness_of_fit(draw(rng), family, resamples=39).pvalue for _ in range(25)]
    assert 0.3 < np.mean(pvalues) < 0.8
