"""The searches above the plane, against brute force in integers and against the exact sweeps."""

import os
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import ConvexHull, HalfspaceIntersection

import depthkit as dk
from depthkit_plugins.kolmogorov.halfspace import _halfspace, counts, lightest
from depthkit_plugins.kolmogorov.halfspace.cloud import Cloud
from depthkit_plugins.kolmogorov.halfspace.removal import least_removal
from depthkit_plugins.kolmogorov.halfspace.splits import wolfowitz_of_splits
from tests import brute

ROUNDS = int(os.environ.get("DEPTHKIT_FUZZ_ROUNDS", 20))
pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth")


@pytest.fixture(autouse=True)
def _no_shortcut(monkeypatch):
    """Small samples would otherwise go to the sweeps, and skip the faces."""
    monkeypatch.setattr(counts, "_SETUP_SECONDS", 0)


def swept(points, rows):
    model = dk.Depth(rows)
    frame, points = model.scorer.statistic.frame, model.scorer.placed(model.coordinates(points))
    size = len(rows)
    return (
        frame.count(points, lambda placed: size - _halfspace.heaviest(frame, placed, size)) / size
    )


def table(kind, rng, size, dimension):
    normal = rng.standard_normal((size, dimension))
    likert = rng.integers(1, 6, (size, dimension))
    return {
        "normal": normal,
        "likert": likert,
        "counts": rng.poisson(1.5, (size, dimension)),
        "binary columns": np.c_[normal[:, 2:], likert[:, :2] > 2],
        "zero-inflated": normal * (likert > 3),
        "repeated": normal[rng.integers(size // 3, size=size)],
        "jittered": likert + 1e-8 * normal,
        "heavy": normal / rng.standard_normal((size, 1)) ** 2,
        "clusters": 1e-4 * normal + normal[rng.integers(3, size=size)],
        "thin": normal * np.geomspace(1, 1e-6, dimension) @ normal[:dimension],
        "thin lattice": likert @ (np.eye(dimension) + 1000) / 10,
    }[kind].astype(float)


KINDS = [
    "normal",
    "likert",
    "counts",
    "binary columns",
    "zero-inflated",
    "repeated",
    "jittered",
    "heavy",
    "clusters",
    "thin",
    "thin lattice",
]


@pytest.mark.parametrize("dimension", [3, 4, 5])
def test_degenerate_grids(dimension):
    rng = np.random.default_rng(dimension)
    for _ in range(ROUNDS):
        rows, points = brute.degenerate_sample(rng, rng.integers(dimension + 1, 11), dimension)
        expected = np.array([brute.tukey_count(point, rows) for point in points]) / len(rows)
        assert_array_equal(dk.depth(points / 10 + 1000, rows / 10 + 1000), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("size", "dimension"), [(200, 3), (50, 4), (28, 5), (16, 7)])
def test_awkward_tables_equal_the_sweeps(kind, size, dimension):
    rng = np.random.default_rng(dimension)
    for _ in range(max(ROUNDS // 100, 1)):
        rows = table(kind, rng, size, dimension)
        points = np.vstack([rows[:15], (rows[:5] + rows[5:10]) / 2, np.median(rows, axis=0)])
        exact = dk.depth(points, rows)
        assert_array_equal(exact, swept(points, rows))
        assert (dk.depth(points, rows, exact=False) >= exact).all()


@pytest.mark.parametrize("kind", ["normal", "likert", "repeated", "zero-inflated"])
def test_removal_equals_boxes(rng, kind):
    cloud = dk.Depth(table(kind, rng, 40, 5)).scorer.statistic.counts.cloud
    for point, expected in zip(cloud.rows[:12], cloud.search(cloud.rows[:12], 12)[0], strict=True):
        *rays, coincident = cloud.rays(point)
        assert coincident + least_removal(*rays, 40) == expected


def test_other_coordinates_change_no_count(rng, monkeypatch):
    rows = table("clusters", rng, 150, 4)
    monkeypatch.setattr(lightest, "_patience", lambda cloud: 1.0)
    monkeypatch.setattr(lightest, "_PILOT_WORK", 0)
    assert_array_equal(dk.depth(rows[:20], rows), swept(rows[:20], rows))


def test_patterns_equal_brute_force():
    rng = np.random.default_rng(0)
    for _ in range(ROUNDS):
        rows, points = brute.degenerate_sample(rng, rng.integers(3, 7), 3)
        pattern = rng.permutation(points)[: rng.integers(2, 5)]
        expected = float(1 - brute.wolfowitz(pattern, rows))
        assert dk.Depth(rows / 10).pattern(pattern / 10) == expected


@given(st.integers(0, 2**32 - 1))
def test_whole_number_maps_change_no_count(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(-3, 4, (80, 4))
    shear = np.triu(rng.integers(-3, 4, (4, 4)), 1) + np.eye(4, dtype=int)
    mapped = (rows @ shear @ shear.T + 7)[:, ::-1]
    assert_array_equal(dk.depth(mapped[:10], mapped), dk.depth(rows[:10], rows))


@pytest.mark.parametrize("shape", [(100, 500), (73, 70), (200, 30)])
def test_the_rows_of_a_wide_table_are_on_its_hull(rng, shape):
    with pytest.warns(UserWarning, match="share the least depth"):
        assert_array_equal(dk.depth(rng.standard_normal(shape)), 1 / shape[0])


def test_a_point_inside_a_wide_table():
    """Each of the 21 corners of a simplex is there twice, and one of them a third time."""
    corners = np.vstack([np.eye(20), -np.ones(20)])
    assert dk.depth(np.zeros(20), np.vstack([corners, 2 * corners, 3 * corners[:1]])) == 2 / 43


def every_bounding_plane(rows, count):
    """The equations of all planes through d rows with fewer than `count` rows beyond them."""
    spans = rows[list(combinations(range(len(rows)), rows.shape[1]))]
    normals = np.linalg.svd(spans[:, 1:] - spans[:, :1])[2][:, -1]
    planes = np.column_stack([normals, -(normals * spans[:, 0]).sum(axis=1)])
    planes = np.vstack([planes, -planes])
    return planes[(planes[:, :-1] @ rows.T + planes[:, -1:] > 1e-9).sum(axis=1) < count]


@pytest.mark.parametrize(("size", "dimension", "count"), [(40, 3, 9), (22, 4, 4), (14, 5, 2)])
def test_regions_equal_the_intersection_of_all_planes(rng, size, dimension, count):
    rows = rng.standard_normal((size, dimension))
    region, planes = dk.region(rows, count / size), every_bounding_plane(rows, count)
    assert region.exact
    assert (planes[:, :-1] @ region.vertices.T + planes[:, -1:]).max() < 1e-9
    corners = HalfspaceIntersection(planes, region.vertices.mean(axis=0)).intersections
    assert region.volume == pytest.approx(ConvexHull(corners, qhull_options="QJ").volume, rel=1e-6)


def test_the_median_agrees_with_the_r_package_tukeyregion():
    rows = np.random.default_rng(0).standard_normal((40, 4))
    median = dk.median(rows)
    assert_allclose(median, [-0.105814882, 0.139281006, -0.079626451, 0.200010808], atol=1e-9)
    assert dk.depth(median, rows) == 14 / 40


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_deeper_than_the_median(rng, kind):
    rows = table(kind, rng, 60, 3)
    depth = dk.depth(dk.median(rows), rows)
    assert depth >= dk.depth(rows).max()
    with pytest.warns(UserWarning, match="The region is empty"):
        assert not len(dk.region(rows, depth + 1 / 60).vertices)


def test_the_median_of_nearly_tied_prices_takes_little_work(monkeypatch):
    """The first 40 purchases of Ecdat's Cracker. Halving alone would not finish."""
    brand = (
        "120 99.000001 109 88.999999 119.00001 119.00001 129 129 109 109 109 99.000001 "
        "99.000001 129 129 129 69 88.999999 105.99999 105.99999 99.000001 109 109 125 129 115 "
        "99.000001 129 104 99.000001 99.000001 129 88 99.000001 88.999999 99.000001 88.999999 "
        "119.00001 99.000001 109 "
    )
    private = (
        "70.999998 70.999998 77.999997 77.999997 63.999999 83.999997 77.999997 77.999997 "
        "77.999997 77.999997 95.999998 86.000001 86.000001 95.999998 79.000002 95.999998 69 "
        "64.999998 69 69 69 56.999999 64.999998 60.000002 73.000002 75.999999 58.999997 "
        "58.999997 88.999999 58.999997 64.999998 64.999998 58.999997 79.000002 55.000001 50 69 "
        "88.999999 61.000001 61.000001 "
    )
    display = "0000001111100101010010100010011000000001"
    household = "1111111111111111222222222222222233333333"
    feature = "0000000000000000011000000000000000000000"
    rows = np.array([brand.split(), [*display], [*household], private.split(), [*feature]], float).T
    search, works = Cloud.search, []

    def counted(*arguments, limit=np.inf, **options):
        result = search(*arguments, limit=min(limit, 2e9), **options)
        works.extend(result[2])
        assert max(works) < 2e9
        return result

    monkeypatch.setattr(Cloud, "search", counted)
    assert dk.depth(dk.median(rows), rows) == 13 / 40


def test_past_their_limits_they_say_that_they_search(rng):
    rows = rng.standard_normal((30, 6))
    with pytest.warns(UserWarning, match="deepest point that a search found") as caught:
        assert dk.depth(dk.median(rows), rows) >= dk.depth(rows.mean(axis=0), rows)
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="comes from a search"):
        assert len(dk.region(rows[:10], 0.1).vertices)


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("levels", [2, 4, 30, 10**9])
def test_the_turns_give_each_split_its_exact_distance(rng, width, levels):
    for offset in (0, 100, 0, 100):
        rows = rng.integers(levels, size=(24, width)) / 10 + offset
        statistic = dk.Depth(rows, "halfspace").scorer.statistic
        splits = statistic.reference.scheme.subsets(7, 35, rng)
        found = wolfowitz_of_splits(statistic.reference, statistic.frame.columns.T, splits)
        for split, value in zip(splits[::9], found[::9], strict=True):
            alone = dk.Depth(np.delete(rows, split, axis=0), "halfspace")
            assert value + 1 == pytest.approx(alone.pattern_statistic(rows[split]))


@pytest.mark.parametrize("width", [3, 4])
def test_many_points_in_tight_clusters_get_what_each_gets_alone(rng, width):
    rows = rng.standard_normal((300, width)) / 500 + rng.standard_normal((3, width)).repeat(100, 0)
    model = dk.Depth(rows, "halfspace")
    assert model(rows)[::30].tolist() == [model(row) for row in rows[::30]]
