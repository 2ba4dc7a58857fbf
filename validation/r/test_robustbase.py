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


@pytest.mark.parametrize(
    ("table", "known"),
    [
        ("hbk", range(1, 15)),
        ("hbk[, 1:3]", range(1, 15)),
        ("starsCYG", [11, 20, 30, 34]),
        ("wood", [4, 6, 8, 19]),
        ("telef", range(15, 21)),
        ("aircraft", [22]),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_detector_finds_the_known_outliers_untold(table, known, seed):
    rows = dk.r.RFunction(f"function() as.matrix(robustbase::{table})")()
    flagged = {
        *np.flatnonzero(dk.learn.DepthOutlierDetector(random_state=seed).fit_predict(rows) < 0) + 1
    }
    assert flagged >= {*known}
    assert len(flagged) <= len(known) + 3


def test_the_deepest_line_follows_the_main_sequence():
    stars, giants = table("starsCYG"), np.array([11, 20, 30, 34]) - 1
    model = dk.learn.DeepestRegressor().fit(stars[:, :1], stars[:, 1])
    residuals = stars[:, 1] - model.predict(stars[:, :1])
    assert np.polyfit(*stars.T, 1)[0] < 0 < 1.5 < model.coef_[0] < 4
    assert {*np.argsort(-residuals)[:4]} == {*giants}


def test_the_deepest_line_follows_the_trend_of_the_calls():
    calls = table("telef")
    model = dk.learn.DeepestRegressor().fit(calls[:, :1], calls[:, 1])
    assert 0.1 < model.coef_[0] < 0.16 < 0.5 < np.polyfit(*calls.T, 1)[0]
    assert [*np.flatnonzero(calls[:, 1] - model.predict(calls[:, :1]) > 5) + 1] == [*range(15, 21)]
