"""A long call says so once, at the user's own line. The clock is the tests' own."""

import numpy as np
import pytest

import depthkit as dk
from depthkit._runtime import waits
from depthkit.learn import _classifiers
from depthkit.learn._separator import choose_separator

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def tick(monkeypatch):
    """Let a statistic take a given time."""
    now = [0.0]
    monkeypatch.setattr(waits.time, "monotonic", lambda: now[0])

    def taking(seconds):
        def statistic(pattern, reference):
            now[0] += seconds
            return float(np.abs(pattern.mean(axis=0) - reference.mean(axis=0)).sum())

        return statistic

    return taking


def test_a_known_cost_is_announced_before_any_work():
    class Slow(dk.Statistic):
        remedy = "Try the quick one."

        def cost(self, size):
            return dk.Cost(6.0)

        def score(self, patterns):
            raise AssertionError("The warning is an error here, and comes first.")

    with pytest.raises(UserWarning, match=r"about 10 minutes\. Try the quick one\."):
        dk.depth(np.arange(100), statistic=Slow, n_jobs=1)


@pytest.mark.parametrize(
    "call",
    [
        lambda rows, f: dk.depth(rows, statistic=f),
        lambda rows, f: dk.Depth(rows, f).leave_one_out(),
        lambda rows, f: dk.Depth(rows, f, eta="pvalue")(rows[0]),
        lambda rows, f: dk.median(rows[:20], f),
        lambda rows, f: dk.learn.DepthOutlierDetector(f).fit(rows),
    ],
)
def test_a_slow_function_is_announced_once(rng, tick, call):
    with pytest.warns(UserWarning, match="will take about") as caught:
        call(rng.standard_normal((100, 2)), tick(0.5))
    assert [warning.filename for warning in caught] == [__file__]


def test_a_region_is_announced_from_its_first_points(rng, tick):
    with pytest.raises(UserWarning, match=r"will take about 10\d seconds"):
        _ = dk.region(rng.standard_normal((100, 2)), 0.5, tick(0.01)).volume


def test_a_wait_under_half_a_minute_is_not_announced(rng, tick):
    assert dk.depth(rng.standard_normal((100, 2)), statistic=tick(0.25)).shape == (100,)


def test_each_call_is_announced_afresh(rng, tick):
    model = dk.Depth(rng.standard_normal((100, 2)), tick(1))
    for _ in range(2):
        with pytest.warns(UserWarning, match="about 100 seconds"):
            model(model.reference.rows)


@pytest.mark.parametrize(
    "estimator", [dk.learn.DDClassifier, dk.learn.MaxDepthClassifier, dk.learn.DepthTransformer]
)
def test_many_slow_classes_are_announced(rng, tick, estimator):
    class SlowToPrepare(dk.Statistic):
        def __init__(self, reference):
            tick(2)(reference.rows, reference.rows)

        def score(self, patterns):
            raise AssertionError("The warning is an error here, and comes first.")

    with pytest.raises(UserWarning, match="about 40 seconds"):
        estimator(SlowToPrepare).fit(rng.standard_normal((100, 2)), np.arange(100) % 20)


def test_many_pairs_of_classes_are_announced_from_the_first(rng, tick, monkeypatch):
    rows, fitted = rng.standard_normal((100, 2)), []

    def slowly(*arguments):
        fitted.append(tick(0.6)(rows, rows))
        return choose_separator(*arguments)

    monkeypatch.setattr(_classifiers, "choose_separator", slowly)
    with pytest.raises(UserWarning, match=r"about 114 seconds.*190 pairs"):
        dk.learn.DDClassifier().fit(rows, np.arange(100) % 20)
    assert len(fitted) == 2
