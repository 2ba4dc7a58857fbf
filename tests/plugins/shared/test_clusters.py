"""Far, tight clusters against brute force, and the sweeps in integers against the kernels."""

import os
from itertools import product
from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import depthkit as dk
from depthkit_plugins._shared.geometry import integers
from depthkit_plugins.classical.zonoid import _most_weight_in_integers
from tests import brute

ROUNDS = int(os.environ.get("DEPTHKIT_FUZZ_ROUNDS", 20))
pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth")
DISGUISES = [lambda whole: whole, lambda whole: whole / 10 + 1000, lambda whole: whole * 1e-9]
# The dimensions and rounds of `make fuzz` that meet the limits for few rows in docs/ties.md.
MISCOUNTED, MISCOUNTED_PATTERNS = {(2, 230), (3, 146), (3, 353), (3, 384)}, {(3, 325)}
REFUSED = {(2, 40), (2, 61), (2, 202)}


def three_clusters(separation):
    noise = 2 * np.random.default_rng(2).integers(-1, 2, (150, 3))
    return noise + separation * np.eye(3, dtype=int)[np.arange(150) % 3]


def exact_vectors(point, rows):
    return np.array(brute.vectors_from(point, rows), dtype=object)


@pytest.mark.parametrize(
    "disguise", [*DISGUISES, lambda whole: whole / 7], ids=["whole", "shifted", "tiny", "sevenths"]
)
def test_a_point_between_two_of_three_clusters(disguise):
    rows, point = disguise(three_clusters(10**5)), disguise(np.array([-1, 49999, 50001]))
    assert dk.depth(point, rows) == 27 / 150


@pytest.mark.parametrize("dimension", [2, 3, 4, 5])
def test_clusters_equal_brute_force(dimension):
    rng = np.random.default_rng(dimension)
    for round_ in range(ROUNDS // 4 + 2):
        size, separation = dimension + rng.integers(2, 6), 10 ** (3 + round_ % 7)
        rows, points = brute.far_clusters(rng, size, dimension, separation)
        holders = [(point, rows, brute.minimal_holders(point, rows)) for point in points]
        tukey = np.array([brute.tukey_count(*case) for case in holders])
        held = np.array([brute.simplicial_count(*case) for case in holders])
        rows, points = (DISGUISES[round_ % len(DISGUISES)](whole) for whole in (rows, points))
        if (dimension, round_) in REFUSED:
            with pytest.raises(dk.StatisticError, match="If it is a fill value"):
                dk.depth(points, rows)
            continue
        expected = held / comb(size, dimension + 1)
        found = [dk.depth(points, rows, name) for name in ("halfspace", "simplicial")]
        if (dimension, round_) in MISCOUNTED:
            assert not np.array_equal(found, [tukey / size, expected])
            continue
        assert_array_equal(found, [tukey / size, expected])
        assert_array_equal(dk.depth(points, rows, "zonoid") > 0, tukey > 0)
        assert_array_equal(dk.depth(points, rows, "local_simplicial", tau=np.inf), expected)


@pytest.mark.parametrize(("size", "dimension"), [(60, 2), (45, 3), (18, 4), (12, 5)])
def test_larger_clusters_equal_the_sweeps_in_integers(size, dimension):
    """Whichever arithmetic is chosen, and also where the clusters are too wide for a lattice."""
    rng = np.random.default_rng(dimension)
    for round_ in range(ROUNDS // 4):
        rows, points = brute.far_clusters(rng, size, dimension, 10 ** (2 + round_ % 5))
        if round_ % 2:
            rows, points = (10**6 * x + rng.integers(10**6, size=x.shape) for x in (rows, points))
        ones = np.ones(size, dtype=int)
        counts = [size - integers.heaviest(exact_vectors(point, rows), ones) for point in points]
        assert_array_equal(dk.depth(points, rows), np.divide(counts, size))


@pytest.mark.parametrize("dimension", [2, 3])
def test_patterns_between_clusters(dimension):
    rng = np.random.default_rng(dimension)
    for round_ in range(ROUNDS // 4):
        rows, points = brute.far_clusters(rng, 6, dimension, 10**9, queries=2)
        is_right = dk.Depth(rows).pattern(points) == float(1 - brute.wolfowitz(points, rows))
        assert is_right != ((dimension, round_) in MISCOUNTED_PATTERNS)


def test_weights_and_leaving_a_row_out():
    rows = three_clusters(10**8)[:15]
    points, weights = (rows[:6] + rows[1:7]) // 2, np.arange(15) % 4 + 1
    repeated = dk.depth(points, rows.repeat(weights, axis=0))
    assert_allclose(dk.depth(points, rows, sample_weight=weights), repeated)
    for name in ("halfspace", "simplicial", "zonoid"):
        each = [dk.depth(rows[k], np.delete(rows, k, axis=0), name) for k in range(15)]
        assert_allclose(dk.Depth(rows, name).leave_one_out(), each, atol=1e-12)


@pytest.mark.parametrize("dimension", [2, 3, 4])
def test_integers_agree_with_the_kernels_on_small_grids(dimension):
    rng = np.random.default_rng(dimension)
    for _ in range(ROUNDS // 4):
        rows, points = brute.degenerate_sample(rng, 14, dimension)
        views, total = [exact_vectors(point, rows) for point in points], comb(14, dimension + 1)
        tukey = [14 - integers.heaviest(view, np.ones(14, dtype=int)) for view in views]
        held = [total - integers.count_missing(view, dimension + 1) for view in views]
        zonoid = [_most_weight_in_integers(view) / 14 for view in views]
        assert_array_equal(dk.depth(points, rows), np.divide(tukey, 14))
        assert_array_equal(dk.depth(points, rows, "simplicial"), np.divide(held, total))
        assert_allclose(dk.depth(points, rows, "zonoid"), zonoid, atol=1e-9)


def test_ordinary_tables_stay_in_doubles(rng, iris):
    one_outlier = np.vstack([rng.integers(5, size=(50, 3)), [10**6] * 3])
    one_close_pair = rng.integers(10**9, size=(30, 3))
    one_close_pair[0] = one_close_pair[1] + 1
    heavy = rng.standard_cauchy((500, 4)).round()
    for rows, name in product([iris, one_outlier, one_close_pair, heavy], ["halfspace", "zonoid"]):
        assert dk.Depth(rows, name).scorer.statistic.frame.integral() is None


@pytest.mark.parametrize(("code", "dimension"), [(999, 5), (9999, 3), (9999, 4), (9999, 5)])
def test_ratings_with_a_code_for_missing_values_stay_in_doubles(rng, code, dimension):
    rows = rng.integers(1, 6, (1000, dimension))
    rows[rng.random(rows.shape) < 0.1] = code
    assert dk.Depth(rows).scorer.statistic.frame.integral() is None


def assert_simplicial_is_exact(points, rows):
    size, corners = len(rows), rows.shape[1] + 1
    missing = [integers.count_missing(exact_vectors(point, rows), corners) for point in points]
    held = comb(size, corners) - np.array(missing)
    assert_array_equal(dk.depth(points, rows, "simplicial"), held / comb(size, corners))


@pytest.mark.parametrize("code", [9999, 99_999, 9_999_999])
def test_ratings_with_codes_are_counted_exactly(rng, code):
    for _ in range(ROUNDS // 4):
        rows = rng.integers(1, 6, (40, 3))
        rows[rng.random(rows.shape) < 0.2] = code
        assert_simplicial_is_exact(np.vstack([rows[:3], (rows[:5] + rows[5:10]) // 2]), rows)


def test_clusters_in_one_column(rng):
    for _ in range(ROUNDS):
        rows = 2 * rng.integers(-1, 2, (8, 2))
        rows[0, 0] += 2 * 10**12
        assert_simplicial_is_exact((rows[0] + rows[1:]) // 2, rows)


def test_a_point_nearer_to_0_than_most_of_the_rows():
    rows = np.array([[2, 0], [-2, -2], [2, 0], [2, 2], [2, -2], [2, -2], [-2, -2]])
    rows[::2, 0] += 10**6
    rows[1::2, 1] += 10**6
    point = np.array([500_001, 499_997])
    assert dk.depth(point, rows) == brute.tukey_count(point, rows) / 7
    assert_simplicial_is_exact(point[None], rows)


@pytest.mark.parametrize("dimension", [3, 4, 5])
def test_zonoid_depth_equals_that_in_integers(dimension):
    rng = np.random.default_rng(dimension)
    for round_ in range(ROUNDS):
        rows, points = brute.far_clusters(rng, 14, dimension, 10 ** (4 + round_ % 3))
        weights = [_most_weight_in_integers(exact_vectors(point, rows)) for point in points]
        assert_allclose(dk.depth(points, rows, "zonoid"), np.divide(weights, 14), atol=1e-6)


@pytest.mark.parametrize("name", ["halfspace", "simplicial", "zonoid"])
def test_clusters_whose_distance_in_steps_is_lost_are_refused(name):
    rows = three_clusters(10**9)[:30] + 10**9 * (np.arange(30) % 2)[:, None]
    with pytest.raises(ValueError, match=r"clusters in column 0.*integers or short decimals"):
        dk.depth(rows / np.pi, statistic=name)


def test_regions_and_medians_are_searched_for():
    rows = three_clusters(10**6)[:30]
    with pytest.warns(UserWarning, match="far clusters.*search"):
        median = dk.median(rows)
    assert_array_equal(median, dk.median(rows, exact=False))
    assert not dk.region(rows, 0.1).exact


def test_too_much_work_in_integers_is_refused(rng):
    rows = rng.integers(20, size=(2000, 5)) + 10**7 * np.eye(5, dtype=int)[np.arange(2000) % 5]
    with pytest.raises(ValueError, match=r"past the limit.*exact=False"):
        dk.depth(rows)


def test_a_far_cluster_is_not_moved_onto_the_lattice_of_another():
    rows = [[-2, 20000002], [9999998, -2], [-19999998, 20000002], [0, 20000000], [9999998, -2]]
    point = np.array([4999998, 10000001])
    assert dk.depth(point * 1e-9, np.multiply(rows, 1e-9)) == brute.tukey_count(point, rows) / 5
