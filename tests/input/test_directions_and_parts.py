"""Angles, unit vectors and compositions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import depthkit as dk
from depthkit import learn
from tests import brute

seeded = settings(max_examples=4, derandomize=True, deadline=None)
SEEDS = st.integers(0, 2**32 - 1)
GROUPS = np.arange(40) % 2
PARTS = pd.DataFrame(
    np.random.default_rng(0).lognormal([0, 1, 2], 0.4, (60, 3)), columns=["sand", "silt", "clay"]
)


def answers(data):
    """What every tool says of 40 rows, where that has no unit."""
    test = dk.k_sample_test(data, by=GROUPS, resamples=39)
    return np.hstack(
        [
            dk.depth(data),
            dk.depth(data, statistic="halfspace"),
            dk.depth(data, statistic="smooth"),
            dk.region(data, coverage=0.8).contains(data),
            [test.pvalue, test.statistic, test.effect],
            learn.DepthOutlierDetector().fit(data).scores_,
            learn.MaxDepthClassifier().fit(data, GROUPS).depth(data).ravel(),
        ]
    )


@seeded
@given(SEEDS, st.sampled_from([24, 2 * np.pi, 365.25]))
def test_angles_ignore_their_origin_and_unit(seed, period):
    rng = np.random.default_rng(seed)
    degrees, origin = np.degrees(rng.vonmises(0, 2, 40)).round(), rng.integers(360)

    def moved(angles):
        return (angles + origin) * period / 360

    first = dk.Angles(degrees, 360)
    second = dk.Angles(moved(degrees + 360 * rng.integers(-2, 3, 40)), period)
    assert_allclose(answers(second), answers(first), rtol=1e-6)
    arcs = [dk.region(each, coverage=0.8) for each in (first, second)]
    ends = [[dk.median(x), a.lower, a.upper] for x, a in zip((first, second), arcs, strict=True)]
    assert_allclose(second.encode(np.c_[ends[1]]), second.encode(moved(np.c_[ends[0]])), atol=1e-7)
    assert arcs[1].volume == pytest.approx(arcs[0].volume * period / 360)


@seeded
@given(SEEDS, st.integers(2, 4))
def test_unit_vectors_ignore_rotations_and_lengths(seed, width):
    rng = np.random.default_rng(seed)
    rows, turn = rng.normal(1, 1, (40, width)), stats.ortho_group.rvs(width, random_state=rng)
    first, second = dk.UnitVectors(rows), dk.UnitVectors(rows @ turn * rng.lognormal(0, 9, (40, 1)))
    assert_allclose(answers(second), answers(first), rtol=1e-6)
    assert_allclose(dk.median(second), dk.median(first) @ turn, atol=1e-6)
    assert np.linalg.norm(dk.median(first)) == pytest.approx(1)


@seeded
@given(SEEDS, st.integers(3, 4))
def test_compositions_ignore_totals_and_the_order_of_parts(seed, width):
    rng = np.random.default_rng(seed)
    counts, order = rng.poisson([2, 9, 30, 9][:width], (40, width)), rng.permutation(width)
    first = dk.Compositions(counts)
    second = dk.Compositions(counts[:, order] * rng.lognormal(0, 3, (40, 1)))
    assert_allclose(answers(second), answers(first), rtol=1e-6)
    assert_allclose(dk.median(second), dk.median(first)[order], rtol=1e-6)
    assert_array_equal(dk.depth(counts / 7.7, first), dk.depth(first))


@pytest.mark.parametrize("held", [np.asarray, np.float32, list, pd.Series, pd.DataFrame])
def test_angular_depth_is_the_least_count_in_a_half_circle(held, rng):
    tenths, points = 151 + 150 * rng.integers(-30, 30, 25), 1 + 150 * np.arange(24)
    starts = np.arange(1, 3600, 75)[:, None]
    holds, counts = (points - starts) % 3600 <= 1800, ((tenths - starts) % 3600 <= 1800).sum(1)
    expected = np.where(holds, counts[:, None], 25).min(axis=0) / 25
    found = dk.depth(held(points / 10), dk.Angles(held(tenths / 10), 360), "halfspace")
    assert_array_equal(found, expected)


@pytest.mark.parametrize("width", [2, 3, 4])
def test_angular_depth_equals_brute_force_with_ties(width, rng):
    for _ in range(4):
        vectors = rng.integers(-1, 3, (30, width))
        rows, points = np.split(vectors[vectors.any(axis=1)][:11], [8])
        points = np.vstack([points, rows[0], -rows[1]])
        found = dk.depth(points, dk.UnitVectors(rows), "halfspace")
        for point, depth in zip(points, found, strict=True):
            # The fewest rows to remove for the rest to lie in an open hemisphere with −point.
            holders = brute.minimal_holders([0] * width, [*rows, -point])
            assert depth == brute.tukey_count(point, rows, holders) / 8


def test_angular_depth_with_weights_and_without_a_row(rng):
    angles, copies = rng.integers(12, size=15), rng.integers(1, 4, 15)
    weighted = dk.depth(range(12), dk.Angles(angles, 12), "halfspace", sample_weight=copies / 10)
    assert_allclose(
        weighted, dk.depth(range(12), dk.Angles(angles.repeat(copies), 12), "halfspace")
    )
    each = [
        dk.depth(x, dk.Angles(np.delete(angles, k), 12), "halfspace") for k, x in enumerate(angles)
    ]
    assert_array_equal(dk.Depth(dk.Angles(angles, 12), "halfspace").leave_one_out(), each)


def test_medians_of_angles(rng):
    assert dk.median(dk.Angles([350, 20], 360), "halfspace") == pytest.approx(5)
    assert dk.median(dk.Angles([0, 90, 180, 270], 360), "halfspace") == 0
    assert dk.median(dk.Angles([178, 179, 0, 1, 182], 180)) == 0
    many = dk.Angles(rng.vonmises(0, 1, 3000))
    assert dk.depth(dk.median(many), many) == pytest.approx(dk.depth(many).max(), rel=1e-12)


def test_a_region_of_angles_is_made_of_arcs(rng):
    hours = dk.Angles(rng.normal([23.5, 8], 0.7, (100, 2)).ravel(), 24)
    region = pickle.loads(
        pickle.dumps(dk.region(hours, None, "neighbors", coverage=0.9, gamma=0.2))
    )
    night, morning = (part.ravel() for part in region.parts)
    assert_allclose([*night, *morning], [22.35, 0.65, 6.85, 9.15], atol=0.35)
    assert (region.lower, region.upper) == (night[0], morning[1])
    assert region.contains(region.vertices).all()
    assert region.volume == pytest.approx(
        24 * region.contains(np.arange(0, 24, 0.003)).mean(), 0.01
    )
    whole = dk.region(hours, 0)
    assert (whole.lower, whole.upper, whole.volume) == (0, 24, 24)
    with pytest.warns(UserWarning, match="empty"):
        assert dk.region(hours, 2).parts == []


def test_a_region_on_the_sphere_has_a_solid_angle(rng):
    poles = dk.UnitVectors(stats.vonmises_fisher([0, 0, 1], 3).rvs(200, random_state=rng))
    region = dk.region(poles, coverage=0.8)
    anywhere = stats.uniform_direction(3).rvs(40_000, random_state=rng)
    inside = anywhere[region.contains(anywhere)]
    assert region.volume == pytest.approx(4 * np.pi * len(inside) / 40_000, rel=0.03)
    assert_allclose([region.lower, region.upper], [inside.min(0), inside.max(0)], atol=0.01)
    assert_allclose(np.linalg.norm(region.vertices, axis=1), 1)


def test_a_zero_is_a_fraction_of_the_least_positive_part():
    kind = dk.Compositions([[0, 50, 50], [2, 4, 4], [1, 1, 2]])
    assert_allclose(kind.decode(kind.rows)[0], np.array([0.65 * 0.2, 0.5, 0.5]) / 1.13)


@pytest.mark.parametrize("asked", [{"coverage": 0.9}, {"level": 1 / 60}])
def test_the_limits_of_a_region_are_those_of_its_parts(asked, rng):
    region = dk.region(dk.Compositions(PARTS), **asked)
    assert_allclose(region.vertices.sum(axis=1), 1)
    anywhere = rng.dirichlet([1, 1, 1], 60_000)
    inside = anywhere[region.contains(anywhere)]
    assert list(region.lower.index) == list(PARTS)
    assert_allclose([region.lower, region.upper], [inside.min(0), inside.max(0)], atol=0.015)


def test_a_part_may_be_greatest_between_two_corners():
    hull = dk.region(dk.Compositions([[4, 4, 1], [4, 1, 4], [1, 4, 4]]), 1 / 3)
    assert_allclose(hull.upper, 4 / (4 + 2 + 2))


def test_the_report_names_the_part_in_the_rows_own_unit():
    wrong = 1000 * PARTS
    wrong.loc[7, "silt"] *= 100
    detector = learn.DepthOutlierDetector().fit(dk.Compositions(wrong))
    (line,) = detector.report(wrong).query("row == 7").itertuples()
    assert (line.column, line.value) == ("silt", wrong.loc[7, "silt"])
    assert line.low < 1000 * PARTS.loc[7, "silt"] < line.high < 10 * line.low
    assert detector.explain(wrong).loc[7].idxmax() == "silt"


def test_the_report_of_angles_gives_the_usual_arc(rng):
    degrees = np.append(rng.normal(0, 10, 400), 170)
    report = learn.DepthOutlierDetector().fit(dk.Angles(degrees, 360)).report(degrees)
    assert_allclose(report.loc[0, ["row", "value", "low", "high"]], [400, 170, 340, 20], atol=4)


def test_a_test_of_compositions_says_which_part_differs():
    second = PARTS[30:] * [3, 1, 1]
    table = dk.k_sample_test(dk.Compositions(PARTS[:30]), second).columns
    assert table["effect"].idxmax() == "sand"
    assert_allclose(table["typical sample 2"], second.median() / second.median().sum(), atol=0.04)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dk.Angles([1, 2], period=0), "period must be"),
        (lambda: dk.Angles(PARTS), "Angles takes one column"),
        (lambda: dk.depth(dk.Angles([1], 24), dk.Angles([1], 360)), "Wrap both alike"),
        (lambda: dk.depth(dk.Angles([1, 2, 3]), statistic="zonoid"), "does not suit angles"),
        (lambda: dk.depth(dk.Angles([1, 2, 3]), statistic="cells"), "does not suit angles"),
        (lambda: dk.UnitVectors([1, 2]), "two or more columns"),
        (lambda: dk.UnitVectors([[1, 2], [0, 0]]), "zero vector at row 1"),
        (lambda: dk.depth([0, 0], dk.UnitVectors([[1, 2]])), "zero vector"),
        (lambda: dk.region(dk.UnitVectors(np.eye(4)), 0).volume, "two or three dimensions"),
        (lambda: dk.Compositions([1, 2]), "two or more parts"),
        (lambda: dk.Compositions(PARTS * [1, -1, 1]), "negative part.* row 0, column 'silt'"),
        (lambda: dk.depth([1, -1, 1], dk.Compositions(PARTS)), "negative part"),
        (lambda: dk.Compositions([[1, 2], [0, 0]]), "Every part is 0 at row 1"),
        (lambda: dk.depth(dk.Compositions(PARTS * [1, 0, 1])), "'silt' is 0 in every row"),
        (lambda: dk.region(dk.Compositions([[1, 2]]), coverage=0.5, side="upper"), "one response"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("copies", [1, 5])
def test_evenly_spaced_angles_have_no_outliers(copies):
    angles = dk.Angles(np.arange(0, 360, 10).repeat(copies), 360)
    assert (dk.learn.DepthOutlierDetector().fit_predict(angles) == 1).all()
