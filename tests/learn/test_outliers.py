"""The outlier detector."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import depthkit as dk
from depthkit.learn import (
    DepthOutlierDetector,
)
from validation.accuracy.outliers import CLEAN, correlated


def mean_gap(pattern, reference):
    return np.linalg.norm(pattern.mean(0) - reference.mean(0))


STATISTICS = ["auto", "halfspace", "spatial", mean_gap]


@pytest.mark.parametrize("statistic", ["auto", "halfspace", "likelihood", "mahalanobis"])
@pytest.mark.parametrize("planted", [0, 1, 6])
def test_planted_outliers_are_found_even_when_depths_tie(statistic, planted, rng):
    rows = rng.standard_normal((60, 4))
    rows[:planted] += 9 * rng.choice([-1, 1], (planted, 4))
    flags = DepthOutlierDetector(statistic, contamination=0.1).fit_predict(rows)
    assert (flags == -1).sum() == 6
    assert_array_equal(flags[:planted], -1)


@pytest.mark.parametrize("statistic", ["auto", "halfspace", "spatial"])
def test_false_alarms_are_calibrated(statistic, rng):
    def rate():
        model = DepthOutlierDetector(statistic, alpha=0.05).fit(rng.standard_normal((99, 3)))
        fresh = rng.standard_normal((200, 3))
        assert_array_equal(model.predict(fresh) == -1, model.pvalues(fresh) <= 0.05)
        return (model.predict(fresh) == -1).mean()

    rates = [rate() for _ in range(60)]
    assert abs(np.mean(rates) - 0.05) < 3 * stats.sem(rates)


def test_false_discoveries(rng):
    model = DepthOutlierDetector(alpha=0.1, fdr=True).fit(rng.standard_normal((2000, 2)))
    fresh = rng.standard_normal((200, 2)) + 8 * (np.arange(200) < 20)[:, None]
    expected = stats.false_discovery_control(model.pvalues(fresh)) <= 0.1
    assert_array_equal(model.predict(fresh) == -1, expected)
    assert expected[:20].all()
    assert expected[20:].sum() <= 6


def test_the_detector_sees_what_the_training_rows_never_did(rng):
    rows = np.column_stack([rng.standard_normal((200, 2)), np.zeros(200)])
    assert_array_equal(DepthOutlierDetector().fit(rows).predict([[0, 0, 1], [0, 0, 0]]), [-1, 1])
    wide = rng.standard_normal((30, 200))
    assert_array_equal(DepthOutlierDetector().fit(wide).predict(3 * wide[:, ::-1]), -1)


@pytest.mark.parametrize(("size", "clump"), [(100, 8), (2000, 60)])
def test_a_far_clump_does_not_mask_itself(rng, size, clump):
    rows = rng.standard_normal((size, 2))
    rows[:clump] = 50 + rows[:clump] / 10
    assert_array_equal(DepthOutlierDetector().fit_predict(rows)[:clump], -1)


def test_fdr_on_the_training_rows_warns_that_it_finds_nothing(rng):
    X = np.vstack([rng.standard_normal((99, 2)), [[50, 50]]])
    with pytest.warns(UserWarning, match="own p-values are ranks"):
        assert (DepthOutlierDetector(alpha=0.05, fdr=True).fit_predict(X) == 1).all()


@pytest.mark.parametrize("statistic", ["likelihood", "spatial"])
def test_the_detectors_pvalues_are_the_etas_where_no_rows_tie(rng, statistic):
    rows, points = rng.gamma(3, size=(2, 60, 2))
    found = DepthOutlierDetector(statistic).fit(rows).pvalues(points)
    assert_array_equal(found, dk.depth(points, rows, statistic, eta="pvalue"))


@pytest.mark.parametrize("statistic", ["auto", "halfspace", "likelihood"])
@pytest.mark.parametrize("most", [None, 40])
def test_the_detectors_pvalues_hold_their_size_among_ties(rng, statistic, most):
    def rate():
        detector = DepthOutlierDetector(statistic, max_samples=most).fit(rng.poisson(3, (99, 2)))
        return np.mean(detector.pvalues(rng.poisson(3, (300, 2))) <= 0.1)

    assert 0.07 < np.mean([rate() for _ in range(30)]) < 0.115


def test_the_decision_function_follows_the_pvalues(rng):
    rows, points = rng.poisson(3, (2, 200, 2))
    model = DepthOutlierDetector(alpha=0.1).fit(rows)
    assert_array_equal(model.decision_function(points) < 0, model.pvalues(points) <= 0.1)


def test_too_few_rows_for_any_discovery_are_pointed_out(rng):
    model = DepthOutlierDetector(alpha=0.1, fdr=True).fit(rng.standard_normal((200, 2)))
    fresh = rng.standard_normal((1000, 2)) + 99 * (np.arange(1000) < 10)[:, None]
    with pytest.warns(UserWarning, match="200 training rows are too few.*needs 10,000"):
        assert_array_equal(model.predict(fresh), 1)


@pytest.mark.parametrize("clean", [88, 84])
def test_copies_of_one_outlier_are_flagged_together(rng, clean):
    rows = np.vstack([rng.standard_normal((clean, 2)), [[999, 999]] * (100 - clean)])
    assert_array_equal(DepthOutlierDetector().fit_predict(rows) < 0, np.arange(100) >= clean)
    assert_array_equal(DepthOutlierDetector().fit_predict(np.ones((30, 2))), 1)


@pytest.mark.parametrize("kind", CLEAN)
def test_few_clean_rows_are_flagged(kind):
    rngs = (np.random.default_rng(seed) for seed in range(5))
    rate = np.mean([DepthOutlierDetector().fit_predict(CLEAN[kind](rng)) < 0 for rng in rngs])
    assert rate <= (0.01 if kind.startswith("normal") else 0.02)
    assert rate > 0.003 or kind not in ("t₃, 500 × 5", "exponential, 500 × 2")


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("planted", [0, 1, 5])
def test_it_finds_how_many_with_any_statistic(statistic, planted):
    rng = np.random.default_rng(1)
    rows = rng.standard_normal((150, 3))
    rows[:planted] += (
        9 * np.array([[1, 1, 1], [-1, 1, 1], [1, -1, 1], [1, 1, -1], [-1, -1, 1]])[:planted]
    )
    detector = DepthOutlierDetector(statistic).fit(rows)
    flagged = np.flatnonzero(detector.predict(rows) < 0).tolist()
    # A function decides alone, at a tail probability of 1 in 150.
    assert flagged[: planted if statistic is mean_gap else None] == [*range(planted)]
    assert len(flagged) <= planted + 1
    assert detector.predict([[0, 0, -9], [0.1, 0, 0]]).tolist() == [-1, 1]
    assert np.mean(detector.predict(rng.standard_normal((500, 3))) < 0) < 0.02


def test_a_row_between_clusters_or_across_a_correlation_is_flagged(rng):
    clusters = rng.standard_normal((400, 2)) + 14 * (np.arange(400) % 2)[:, None]
    assert DepthOutlierDetector().fit(clusters).predict([[7, 7]]) == -1
    assert DepthOutlierDetector().fit(correlated(rng, 400, 2, 0.95)).predict([[1.3, -1.3]]) == -1


def test_many_fill_values_are_all_flagged(rng):
    rows = rng.standard_normal((200, 3))
    rows[:54, 1] = -99999
    assert_array_equal(DepthOutlierDetector().fit_predict(rows)[:54], -1)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_wild_cell_gets_the_blame(statistic, rng):
    rows, cells = correlated(rng, 300, 4, 0.5), rng.integers(4, size=40)
    rows[range(40), cells] += rng.choice([-8, 8], 40)
    parts = DepthOutlierDetector(statistic).fit(rows[30:]).explain(rows[:40])
    assert np.mean(parts.argmax(axis=1) == cells) >= 0.95
    np.testing.assert_allclose(parts.sum(axis=1), 1)
    assert parts.min() >= 0


@pytest.mark.parametrize("statistic", ["auto", "spatial", "mahalanobis", "projection"])
def test_a_broken_correlation_gets_the_blame(statistic, rng):
    rows = np.column_stack([correlated(rng, 400, 2, 0.9), rng.standard_normal((400, 4))])
    odd = np.column_stack(
        [[1.4, -1.4] * rng.choice([-1, 1], (50, 1)), rng.standard_normal((50, 4))]
    )
    assert np.mean(DepthOutlierDetector(statistic).fit(rows).explain(odd).argmax(axis=1) < 2) >= 0.8


def test_the_blame_keeps_a_frames_labels(rng):
    frame = pd.DataFrame(rng.standard_normal((60, 3)), range(100, 160), [*"abc"])
    frame.loc[105, ["b", "c"]] = 12, np.nan
    detector = DepthOutlierDetector().fit(frame)
    parts = detector.explain(frame[[*"cab"]])
    assert ([*parts], parts.loc[105].idxmax(), parts.loc[105, "c"]) == ([*"cab"], "b", 0)
    assert detector.explain(pl.from_pandas(frame))["b"].to_list() == parts["b"].to_list()
    constant = DepthOutlierDetector().fit(np.ones((20, 2)))
    assert constant.explain([[1, 1], [1, 2]]).round(6).tolist() == [[0.5, 0.5], [0, 1]]


@pytest.mark.parametrize(
    "options", [{"contamination": 0.1}, {"alpha": 0.1}, {"statistic": "spatial", "alpha": 0.1}]
)
@pytest.mark.parametrize("skewed", [False, True])
def test_gaps_neither_raise_nor_lower_the_chance_of_a_flag(options, skewed, rng):
    rows, new = (correlated(rng, size, 5, 0.5) for size in (1500, 2000))
    rows, new = (np.exp(x) if skewed else x for x in (rows, new))
    rows[::2, 1:][rng.random((750, 4)) < 0.5] = np.nan
    detector = DepthOutlierDetector(**options).fit(rows)
    flags, partial = detector.predict(rows) < 0, np.isnan(rows).any(axis=1)
    rates = [flags[partial].mean(), flags[~partial].mean()]
    rates += [
        np.mean(detector.predict(np.where(np.arange(5) < k, np.nan, new)) < 0) for k in (0, 1, 4)
    ]
    assert 0.065 < min(rates) <= max(rates) < 0.135


def test_a_row_with_gaps_is_judged_on_the_rest_whatever_its_company(rng):
    rows = correlated(rng, 300, 4, 0.9)
    rows[range(300), rng.integers(4, size=300)] = np.nan  # No row is complete.
    detector = DepthOutlierDetector().fit(rows)
    points = np.array([[1, 1, np.nan, 1], [1.6, -1.6, np.nan, np.nan], [np.nan, np.nan, np.nan, 9]])
    assert detector.predict(points).tolist() == [1, -1, -1]
    alone = [DepthOutlierDetector().fit(rows).score_samples(point[None])[0] for point in points]
    np.testing.assert_allclose(detector.score_samples(points), alone)
    assert_array_equal(detector.score_samples(rows[::-1])[::-1], detector.scores_)


def test_outliers_in_one_column_do_not_count_against_rows_that_lack_it(rng):
    rows, new = rng.standard_normal((2, 500, 3))
    rows[:60, 0] += 30
    new[:, 0] = np.nan
    assert np.mean(DepthOutlierDetector().fit(rows).predict(new) < 0) < 0.02


def test_every_kind_of_missing_value(rng):
    rows = rng.integers(20, size=(50, 3)).astype(float)
    rows[::7, 1] = np.nan
    expected = DepthOutlierDetector().fit(rows).scores_
    nullable = pd.DataFrame(rows).astype("Int64")
    for same in (
        nullable,
        pl.from_pandas(nullable.rename(columns=str)),
        np.ma.masked_invalid(rows),
    ):
        assert_array_equal(DepthOutlierDetector().fit(same).scores_, expected)
    with pytest.raises(ValueError, match="NaN at row 0, column 1"):
        dk.depth(rows)


def test_an_empty_column_is_refused_and_an_empty_row_is_no_outlier(rng):
    frame = pd.DataFrame(rng.standard_normal((20, 2)), [*"abcdefghijklmnopqrst"], ["x", "y"])
    with pytest.raises(ValueError, match="no values in column 'y'"):
        DepthOutlierDetector().fit(frame.assign(y=np.nan))
    detector = DepthOutlierDetector().fit(frame)
    frame.loc["c"] = np.nan
    for each in (detector, *(DepthOutlierDetector(s, alpha=0.1).fit(frame) for s in STATISTICS)):
        assert each.predict(frame)[2] == 1
        assert not each.explain(frame).loc["c"].any()


@pytest.mark.parametrize("statistic", ["auto", "halfspace", "projection"])
def test_a_subsample_keeps_the_pvalues_fine_and_fair(statistic, rng):
    rows, new = rng.standard_normal((2, 4000, 2))
    detector = DepthOutlierDetector(statistic, alpha=0.01, max_samples=200).fit(rows)
    assert detector.pvalues([[50, 50]]) == 1 / 4001
    assert 0.005 < np.mean(detector.predict(new) < 0) < 0.016
    assert 0.47 < np.mean(detector.pvalues(new) <= 0.5) < 0.53
    assert detector.pvalues(rows).min() == 1 / 4000


def test_the_work_is_linear_past_max_samples(rng, capsys):
    sizes = []

    def gap(patterns, reference):
        sizes.append((len(patterns), len(reference)))
        return np.abs(patterns[:, 0] - reference.mean(0)).sum(axis=1)

    rows = rng.standard_normal((20_000, 2))
    rows[12_345] = 20
    detector = DepthOutlierDetector(gap, options={"vectorized": True}, progress=True).fit(rows)
    assert detector.scores_.argmin() == 12_345
    assert max(size for _, size in sizes) == 2000
    assert sum(count for count, _ in sizes) < 25_000
    assert "20000/20000" in capsys.readouterr().err


@pytest.mark.parametrize("value", [-9, 9])
def test_long_tails_in_other_columns_hide_no_absurd_cell(rng, value):
    rows = np.column_stack([rng.standard_normal(300), rng.lognormal(size=(300, 8))])
    detector = dk.learn.DepthOutlierDetector().fit(rows)
    assert np.mean(detector.predict(rows) == -1) < 0.04
    planted = np.column_stack([np.full(30, value), rows[:30, 1:]])
    assert (detector.predict(planted) == -1).all()
    assert np.mean(detector.explain(planted).argmax(axis=1) == 0) > 0.9


@pytest.mark.parametrize("size", [50, 100])
def test_small_samples_raise_few_alarms(rng, size):
    samples = rng.standard_t(3, (20, size + 500, 10))
    flags = [dk.learn.DepthOutlierDetector().fit(x[:size]).predict(x[size:]) for x in samples]
    assert np.mean(np.equal(flags, -1)) < 0.03


def test_no_rows_need_no_explanation(rng):
    frame = pd.DataFrame(rng.standard_normal((40, 4)))
    for data, width in ((frame, 4), (dk.Curves(frame), 3)):
        assert dk.learn.DepthOutlierDetector().fit(data).explain(data[:0]).shape == (0, width)


@pytest.mark.parametrize("width", [20, 100])
def test_many_heavy_tails_hide_no_absurd_cell_and_raise_few_alarms(rng, width):
    rows = rng.standard_t(3, (1000, width))
    rows[0, 0] = 500
    flagged = DepthOutlierDetector().fit_predict(rows) == -1
    assert flagged[0]
    assert flagged.mean() < 0.06


def test_many_absurd_cells_do_not_mask_each_other(rng):
    rows = np.hstack([rng.standard_normal((1000, 4)), rng.lognormal(0, 1.5, (1000, 16))])
    rows[np.arange(100), np.arange(100) % 4] = 30
    flagged = DepthOutlierDetector().fit_predict(rows) == -1
    assert flagged[:100].all()
    assert flagged[100:].mean() < 0.04


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.poisson(1, (500, 1)),
        lambda rng: rng.poisson(0.5, (500, 2)),
        lambda rng: rng.choice(5, (300, 2), p=[0.03, 0.05, 0.12, 0.3, 0.5]),
        lambda rng: rng.exponential(size=(400, 2)) * (rng.random((400, 2)) < 0.3),
        lambda rng: rng.integers(30, size=(500, 10)) // 29,
        lambda rng: dk.Curves(rng.poisson(1, (300, 12))),
        lambda rng: dk.Curves(rng.normal(0, 0.5, (100, 24)).cumsum(axis=1).round()),
    ],
    ids=[
        "counts",
        "two counts",
        "ratings",
        "zeros",
        "rare events",
        "count curves",
        "rounded walks",
    ],
)
def test_data_that_mostly_tie_raise_few_alarms(rng, draw):
    rates = []
    for data in (draw(rng) for _ in range(6)):
        values = np.array(getattr(data, "values", data), float)
        values[0, 0] = 60
        spoilt = dk.Curves(values) if isinstance(data, dk.Curves) else values
        flagged = DepthOutlierDetector().fit_predict(spoilt) == -1
        assert flagged[0]
        rates.append(flagged[1:].mean())
    assert np.mean(rates) < 0.03


def test_units_and_origins_change_no_flag(rng):
    rows = rng.standard_t(3, (200, 3))
    plain, moved = (
        DepthOutlierDetector().fit(x).scores_ for x in (rows, rows * [1e-9, -1, 1e9] + [0, 50, 0])
    )
    np.testing.assert_allclose(moved, plain, rtol=0.05)
    assert_array_equal(moved < -1, plain < -1)
