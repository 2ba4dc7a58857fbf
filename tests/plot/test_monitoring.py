"""Control charts, and the figures of regions."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import depthkit as dk
from validation.accuracy.coverage import signals, walks


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def names(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize(("statistic", "size"), [("spatial", 1), ("energy", 1), ("energy", 4)])
def test_a_chart_shows_the_pvalues(rng, statistic, size):
    new, clean = rng.standard_normal((12, 2)), rng.standard_normal((300, 2))
    model = dk.Depth(clean, statistic, eta="pvalue")
    ax = dk.plot.control_chart(new, clean, statistic, size=size)
    assert_allclose(ax.lines[0].get_ydata(), model.pattern(new.reshape(-1, size, 2)))
    assert ax.lines[1].get_ydata()[0] == 0.005


@pytest.mark.parametrize("size", [1, 4])
def test_false_signals_come_at_the_rate_alpha(rng, size):
    pairs = rng.gamma(2, size=(16 // size, 2, 200, 2)) * [1, 1000]
    assert 0.06 < np.mean([signals(*pair, alpha=0.1, size=size) for pair in pairs]) < 0.14


@pytest.mark.parametrize("scale", [0.2, 3])
@pytest.mark.parametrize("known", [False, True])
def test_subgroups_see_a_change_of_spread(rng, scale, known):
    clean = stats.multivariate_normal(np.zeros(3)) if known else rng.standard_normal((300, 3))
    assert signals(scale * rng.standard_normal((33, 3)), clean, size=8) >= 0.6


@pytest.mark.parametrize("held", ["index", "periods", "column", "zoned", "polars"])
def test_a_chart_uses_the_dates(rng, held):
    days = pd.date_range("2026-03-01", periods=5)
    clean = pd.DataFrame(rng.standard_normal((300, 2)), columns=["a", "b"])
    new = pd.DataFrame({"b": [0, 0, 9, 0, 0], "a": 0.1}, days)
    new = {
        "index": new,
        "periods": new.to_period(),
        "column": new.reset_index(),
        "zoned": new.tz_localize("Asia/Seoul").reset_index(),
        "polars": pl.DataFrame({"day": days.date.tolist(), **new.to_dict("list")}),
    }[held]
    ax = dk.plot.control_chart(new, clean)
    assert names(ax) == ["2026-03-03"]
    assert (ax.lines[0].get_xdata() == days).all()


def test_a_chart_of_curves(rng):
    new = walks(rng, 4).values * 0.5 + [[0], [0], [50], [0]]
    assert names(dk.plot.control_chart(dk.Curves(new), walks(rng, 300))) == ["2"]


def test_a_limit_that_no_pvalue_can_reach_is_refused(rng):
    with pytest.raises(ValueError, match=r"alpha=0.005\. That needs 199 rows"):
        dk.plot.control_chart([9], rng.random(100))


def test_a_region_keeps_its_hole(rng):
    turns = 2 * np.pi * rng.random(400)
    ring = np.column_stack([np.cos(turns), np.sin(turns)]) + 0.08 * rng.standard_normal((400, 2))
    region = dk.region(ring, statistic="likelihood", coverage=0.9, bandwidth=0.12)
    ax = dk.plot.region(region, pd.DataFrame([[1, 0], [0, 0]], ["on", "in"]))
    assert names(ax) == ["in"]
    assert len(ax.patches[0].get_path().to_polygons()) == 2


def test_an_interval_and_a_band(rng):
    ax = dk.plot.region(dk.region(np.arange(199), coverage=0.9), [100, 198])
    assert (names(ax), round(ax.patches[0].get_width(), -1)) == (["1"], 180)
    band = dk.region(walks(rng, 100), coverage=0.9)
    assert names(dk.plot.region(band, dk.Curves([np.zeros(40), np.full(40, 9)]))) == ["1"]
    with pytest.raises(ValueError, match="takes 1 or 2 columns"):
        dk.plot.region(dk.region(rng.random((50, 3)), coverage=0.9))


def test_options_that_would_spoil_a_chart_are_refused(rng):
    new, clean = rng.random((2, 300, 2))
    with pytest.raises(ValueError, match="With 19 resamples"):
        dk.plot.control_chart(new, clean, eta_options={"resamples": 19})
    with pytest.raises(ValueError, match="Name a statistic"):
        dk.plot.control_chart(new, clean, size=5, whiten=False)


def test_dates_out_of_order_are_refused(rng):
    new = pd.DataFrame(rng.standard_normal((3, 2)), pd.date_range("2024", periods=3)[::-1])
    with pytest.raises(ValueError, match="dates of new do not rise"):
        dk.plot.control_chart(new, rng.standard_normal((300, 2)))
