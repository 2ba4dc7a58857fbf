"""Tests of curves whose groups were observed differently."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import elnino

import depthkit as dk
from validation.accuracy.observation import DESIGNS, PROCESSES, dropout, on_grid, pvalue, scattered

UNLIKE = [name for name in DESIGNS if not name.startswith("Alike")]
NOISY = PROCESSES["noisy"]


def holds_its_size(pvalues):
    """The mean also shows a test that is too cautious, which so few rejections could not."""
    error = np.sqrt(0.05 * 0.95 / len(pvalues))
    assert np.mean(np.less_equal(pvalues, 0.05)) < 0.05 + 2.5 * error
    assert abs(np.mean(pvalues) - 0.5) < 4.5 * error + 0.02


@pytest.mark.parametrize("name", UNLIKE)
def test_the_size_and_the_power(name, rng):
    draws = 6 if "own" in name else 20
    cases = [(p, n) for p in PROCESSES.values() for n in ((30, 10), (10, 30))] * draws
    holds_its_size([pvalue(DESIGNS[name], *case, rng) for case in cases])
    assert max(pvalue(DESIGNS[name], NOISY, (30, 30), rng, bump=3) for _ in range(3)) <= 0.02


@pytest.mark.parametrize("name", ["At 30 times, and at 8", "At alternate times"])
def test_large_groups_do_not_show_a_move(name, rng):
    def rain(rng, times):
        return rng.exponential(size=times.shape) * (rng.random(times.shape) < 0.3 + 0.3 * times)

    def growth(rng, times):
        heights = 100 * times**2 + rng.standard_normal((len(times), 1))
        return rng.normal(heights, 0.3).round()

    processes = [*PROCESSES.values(), rain, growth] * 8
    holds_its_size([pvalue(DESIGNS[name], process, (200, 200), rng) for process in processes])


@pytest.mark.parametrize("statistic", ["energy", "neighbors"])
@pytest.mark.parametrize("name", ["At 25 times, and at every second one", "At 30 times, and at 8"])
def test_named_statistics(statistic, name, rng):
    options = {"statistic": statistic}
    holds_its_size([pvalue(DESIGNS[name], NOISY, (12, 12), rng, **options) for _ in range(40)])
    assert pvalue(DESIGNS[name], NOISY, (30, 30), rng, bump=4, **options) == 0.01


def test_a_depth_of_curves_and_the_rank_test(rng):
    pairs = [(on_grid(25)(rng, NOISY, 12), scattered(rng, NOISY, 12)) for _ in range(40)]
    options = {"statistic": "modified_band", "resamples": 19, "rng": rng}
    holds_its_size([dk.k_sample_test(*pair, **options).pvalue for pair in pairs])
    holds_its_size([dk.rank_test(*pair, **options).pvalue for pair in pairs])


def test_halves_of_el_nino(rng):
    years = elnino.load_pandas().data.set_index("YEAR").to_numpy()
    halves = (np.split(rng.permutation(years), [30]) for _ in range(100))
    samples = ((dk.Curves(a), dk.Curves(b[:, ::2], range(0, 12, 2))) for a, b in halves)
    holds_its_size([dk.k_sample_test(*pair, resamples=99).pvalue for pair in samples])


@pytest.mark.parametrize("sizes", [(20, 20), (35, 5)])
def test_a_long_table_is_tested_on_what_was_observed(sizes, rng):
    def tested(bump):
        groups = on_grid(30)(rng, NOISY, sizes[0]), on_grid(8)(rng, NOISY, sizes[1])
        frames = (pd.DataFrame(g.values, columns=g.grid).stack() for g in groups)
        long = pd.concat(frames, keys=[0, 1], names=["group", "id", "time"]).reset_index()
        long[0] += bump * long.group
        curves = dk.Curves.from_long(long, ["group", "id"], "time", 0)[::-1]
        return dk.k_sample_test(curves, by=curves.labels.get_level_values(0), resamples=99).pvalue

    holds_its_size([tested(0) for _ in range(50)])
    assert tested(5) == 0.01


def test_several_groups_of_which_some_are_unlike(rng):
    observers = on_grid(25), on_grid(25), scattered, dropout, on_grid(13)
    samples = ([observe(rng, NOISY, 15) for observe in observers] for _ in range(60))
    holds_its_size([dk.k_sample_test(*groups, resamples=99).pvalue for groups in samples])


def test_grids_that_differ_by_rounding_are_one(rng):
    first, second = rng.standard_normal((2, 20, 11))
    grid = np.arange(11) / 10
    same, rounded = (
        dk.k_sample_test(dk.Curves(first, grid), dk.Curves(second, other))
        for other in (grid, np.arange(11) * 0.1)
    )
    assert (same.statistic, same.parts) == (rounded.statistic, rounded.parts)


def test_groups_with_no_times_in_common(rng):
    early, late = on_grid(5, 0, 0.4)(rng, NOISY, 20), on_grid(5, 0.6, 1)(rng, NOISY, 20)
    with pytest.raises(ValueError, match="observed at different times"):
        dk.k_sample_test(early, late)


def test_the_result_says_what_it_left_out(rng):
    fine, coarse = on_grid(25)(rng, NOISY, 20), on_grid(13)(rng, NOISY, 20)
    result = dk.k_sample_test(fine, coarse)
    assert result.left_out == pytest.approx(12 / 38)
    assert "without 32% of the values" in repr(result)
    assert dk.k_sample_test(fine[:10], fine[10:]).left_out == 0
