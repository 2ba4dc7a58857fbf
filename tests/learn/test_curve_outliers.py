"""The outlier detector on curves."""

import numpy as np
import pytest
from statsmodels.datasets import elnino

import depthkit as dk
from depthkit.learn import DepthOutlierDetector
from validation.accuracy.curves import CLEAN, TIMES, flags, noisy

CHANGES = {
    "magnitude": [5.0, -5.0],
    "shape": [3 * np.sin(20 * TIMES), 10 * (TIMES - 0.5), np.resize([0.5, -0.5], 50)],
    "spike": [3.0 * (np.arange(50) == 20), -3.0 * (abs(np.arange(50) - 30) <= 1)],
}


@pytest.mark.parametrize("kind", CLEAN)
def test_few_clean_curves_are_flagged(kind):
    rate = np.mean([flags(CLEAN[kind](np.random.default_rng(seed))) for seed in range(4)])
    assert rate <= (0.06 if kind in ("lognormal", "peaks at random times") else 0.035)


@pytest.mark.parametrize("kind", CHANGES)
@pytest.mark.parametrize("variant", ["plain", "gaps", "channels"])
def test_each_kind_is_found_and_named(kind, variant, rng):
    values, count = noisy(rng), len(CHANGES[kind])
    for row, change in enumerate(CHANGES[kind]):
        values[row] = values[row] / 2 + change
    if variant == "gaps":
        values[::2, 42:] = np.nan
    elif variant == "channels":
        values = np.stack([noisy(rng), values], axis=-1)
    curves = dk.Curves(values)
    detector = DepthOutlierDetector().fit(curves)
    found = detector.predict(curves) < 0
    assert found[:count].all()
    assert found[count:].mean() < 0.05
    assert {*detector.explain(curves[:count]).idxmax(axis=1)} == {kind}
    np.testing.assert_allclose(detector.explain(curves).sum(axis=1), 1)


def test_el_nino():
    curves = dk.Curves(elnino.load_pandas().data.astype({"YEAR": int}).set_index("YEAR"))
    for seed in range(3):
        years = {*curves.labels[DepthOutlierDetector(random_state=seed).fit_predict(curves) < 0]}
        assert {1983, 1997, 1998} <= years <= {1982, 1983, 1997, 1998}


@pytest.mark.parametrize("statistic", ["auto", "modified_band", "extremal", "energy"])
def test_any_statistic_new_curves_and_pvalues(statistic, rng):
    values, new = noisy(rng, 300), noisy(rng, 600)
    values[0] += 9
    curves = dk.Curves(values, TIMES)
    detector = DepthOutlierDetector(statistic, max_samples=150).fit(curves)
    assert detector.predict(curves)[0] == -1
    assert detector.predict(dk.Curves([[9, 9], [0, 0]], [0, 1])).tolist() == [-1, 1]
    assert 0.05 < np.mean(detector.pvalues(new) <= 0.1) < 0.15


def test_curves_that_are_all_alike_or_have_one_time():
    assert not flags(np.ones((20, 5))).any()
    assert np.flatnonzero(flags(np.append(np.arange(30.0), 500)[:, None])).tolist() == [30]
    assert np.flatnonzero(flags(np.diag([0] * 19 + [1]) + 1.0)).tolist() == [19]
