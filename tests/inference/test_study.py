"""`study` on known answers: the theory of the built-ins, and statistics with planted faults."""

from functools import cache

import matplotlib.figure
import numpy as np
import pytest
from scipy import stats

import depthkit as dk

study = cache(dk.study)


def gap(pattern, reference):
    return pattern.mean(0) - reference.mean(0)


@pytest.mark.parametrize(
    ("name", "invariance", "zuo_serfling", "multimodal", "breakdown", "ties"),
    [
        ("halfspace", "affine", (True, True, True), False, (0.3, 0.36), (0.8, 1)),
        ("mahalanobis", "affine", (True, True, True), False, (0, 0.01), (0, 0)),
        ("zonoid", "affine", (True, True, True), False, (0, 0.01), (0.05, 0.2)),
        ("projection", "affine", (True, True, True), False, (0.45, 0.5), (0, 0)),
        ("energy", "rigid", (True, True, True), False, (0.35, 0.5), (0, 0)),
        ("likelihood", "rigid", (False, False, True), True, (0.35, 0.5), (0, 0)),
        ("triplet", "similarity", (False, False, False), True, (0.1, 0.5), (0, 0.05)),
    ],
)
def test_the_built_ins(name, invariance, zuo_serfling, multimodal, breakdown, ties):
    report = study(name)
    assert (report.invariance, report.multimodal) == (invariance, multimodal)
    assert (report.central, report.monotone, report.vanishes) == zuo_serfling
    assert breakdown[0] <= report.breakdown <= breakdown[1]
    assert ties[0] <= report.ties <= ties[1]
    assert abs(report.size - 0.05) < 3 * report.errors["size"] < 0.03
    assert report.resembles[name] == pytest.approx(1)
    assert "proved" not in repr(report)


def test_power_is_that_of_hotellings_test():
    critical = stats.f.isf(0.05, 2, 57)
    expected = stats.ncf.sf(critical, 2, 57, 2.5**2 * 59 / 60)
    report = study("mahalanobis")
    assert report.power["shift"] == pytest.approx(expected, abs=3 * report.errors["shift"])


FAULTS = {
    "none": (lambda p, r: np.linalg.norm(p.mean(0)), "invariance"),
    "shift": (lambda p, r: np.abs(gap(p, r)).sum(), "invariance"),
    "off centre": (lambda p, r: np.linalg.norm(gap(p, r) - 1), "central"),
    "ripples": (lambda p, r: (t := np.linalg.norm(gap(p, r))) + np.sin(2 * t) ** 2 * 2, "monotone"),
    "one column": (lambda p, r: abs(gap(p, r)[0]), "vanishes"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_comes_with_its_counterexample(name):
    statistic, fault = FAULTS[name]
    report = dk.study(statistic)
    example = report.counterexamples[fault]
    first, second = (dk.Depth(rows, statistic).pattern(x) for x, rows in example.cases)
    assert example.rerun() == example.depths == (first, second)
    assert str(example) in repr(report)
    if fault == "invariance":
        assert report.invariance == name
        assert first != pytest.approx(second)
        assert np.ptp(example.rerun("mahalanobis")) < 1e-9
    else:
        assert getattr(report, fault) is False
        assert second > (first / 100 if fault == "vanishes" else first)
    assert report.monotone == (fault != "monotone")


def test_a_tests_own_pvalue_is_the_one_that_is_checked():
    def overconfident(pattern, reference):
        t = len(pattern) * np.square(gap(pattern, reference)).sum()
        return t, stats.chi2.sf(t, 1)

    report = dk.study(overconfident)
    assert 0.1 < report.size < 0.2
    assert "p-value is too small" in repr(report)


def test_a_statistic_of_patterns_only():
    report = dk.study("spanning_tree")
    assert (report.invariance, report.central, report.resembles) == ("similarity", None, {})
    assert report.size <= 0.1 < report.power["spread of a pattern"]
    assert len(dk.plot.study(report).figure.axes) == 3


def test_it_is_seeded_and_shows_names_as_text():
    def named(pattern, reference):
        return np.abs(gap(pattern, reference)).sum()

    named.__name__ = "<b>$a^$"
    first, second = dk.study(named, dimension=1), dk.study(named, dimension=1)
    assert first.table()[:-1] == second.table()[:-1]
    assert "&lt;b&gt;" in first._repr_html_()
    ax = matplotlib.figure.Figure().add_subplot()
    assert dk.plot.study(first, ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert len(ax.figure.axes) == 6


def test_a_statistic_that_cannot_run_says_why():
    with pytest.raises(dk.StatisticError, match="ZeroDivisionError"):
        dk.study(lambda pattern, reference: 1 // 0)


def test_breakdown_does_not_depend_on_eta():
    assert dk.study("mahalanobis", eta="rank").breakdown == 0.01
