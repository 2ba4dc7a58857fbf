"""Fast paths that share one fit among many sets of rows, each beside fits of their own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import depthkit as dk
from depthkit.testing import check_statistic

DIRECTIONS = {"directions": [[1, 0], [0, 1], [1, 1], [2, -1]]}


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize(
    ("statistic", "options"),
    [
        ("spatial", {"whiten": True}),
        ("spatial", {"whiten": False}),
        ("l2", {"whiten": True}),
        ("l2", {"whiten": False}),
        ("projection", DIRECTIONS),
        ("projection", DIRECTIONS | {"skew": True}),
    ],
)
def test_depths_among_subsets(rng, statistic, options, ties):
    rows = rng.integers(5, size=(41, 2)) / 10 if ties else rng.standard_normal((41, 2)) * [1, 50]
    marks = rng.random((6, 41)) < 0.4
    found = dk.Depth(rows, statistic, **options).scorer.statistic.depths_among(marks)
    assert_allclose(
        found, [dk.depth(rows, rows[x], statistic, **options) for x in marks], atol=1e-9
    )


@pytest.mark.parametrize("statistic", ["spatial", "projection"])
@pytest.mark.parametrize("groups", [2, 3])
def test_the_size_of_a_test_with_a_depth(rng, statistic, groups):
    options = {"directions": 20} if statistic == "projection" else {}
    every = rng.standard_t(2, (150, groups, 12, 2))
    pvalues = [
        dk.k_sample_test(*X, statistic=statistic, resamples=19, **options).pvalue for X in every
    ]
    assert 0.11 < np.mean(np.array(pvalues) <= 0.2) < 0.29


def test_spatial_depth_sees_a_change_of_correlation(rng):
    first, second = rng.standard_normal((2, 80, 2))
    assert (
        dk.k_sample_test(first, second @ [[1, 0.9], [0, 0.44]], statistic="spatial").pvalue < 0.01
    )


def refitted(rows, statistic, count, **options):
    return [dk.depth(rows[k], np.delete(rows, k, 0), statistic, **options) for k in range(count)]


@pytest.mark.parametrize("size", [20, 21])
def test_projection_leaves_a_row_out_exactly_along_given_directions(rng, size):
    rows = rng.integers(6, size=(size, 2))
    found = dk.Depth(rows, "projection", **DIRECTIONS).leave_one_out()
    assert_allclose(found, refitted(rows, "projection", size, **DIRECTIONS))


def test_directional_leaves_a_row_out_as_a_new_fit_does(rng):
    rows = rng.gamma(5, size=(200, 2))
    rows[0] = 500
    found = dk.Depth(rows, "directional", directions=200).leave_one_out()[:15]
    assert_allclose(found, refitted(rows, "directional", 15, directions=200), atol=1e-4)


@pytest.mark.parametrize("statistic", ["projection", "directional"])
def test_a_row_off_the_hull_of_the_others_has_no_depth(rng, statistic):
    rows = np.column_stack([rng.standard_normal((200, 2)), np.arange(200) == 7])
    assert dk.Depth(rows, statistic, directions=30).leave_one_out()[7] == 0


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("rank", [1, 40, 600])
@pytest.mark.parametrize("spread", [1, 1e-4])
def test_neighbours_in_wide_tables_are_exact(rng, metric, rank, spread):
    rows = rng.standard_normal((3, 60)).repeat(200, axis=0) + spread * rng.standard_normal(
        (600, 60)
    )
    points = np.vstack([rows[:5], 1e3 * rows[5:9], rows[9:20] + spread / 2])
    found = dk.Depth(rows, "neighbors", metric=metric, gamma=rank / 600).statistic(points)
    assert_allclose(found, np.sort(cdist(points, rows, metric))[:, rank - 1], 1e-10, 1e-15)


def test_a_wrong_shared_fit_is_named():
    class Upturned(dk.statistics()["projection"]):
        def depths_among(self, marks):
            return -super().depths_among(marks)

    class Reordered(dk.statistics()["projection"]):
        def leave_out_with_same_directions(self, rows):
            return super().leave_out_with_same_directions(np.sort(rows))

    with pytest.raises(AssertionError, match="depths_among"):
        check_statistic(Upturned)
    with pytest.raises(AssertionError, match="leave_out_with_same_directions"):
        check_statistic(Reordered)


def test_kept_directions_in_the_plane_meet_the_contract():
    """It raises an AssertionError that names any broken rule."""
    check_statistic("directional", dimension=2)
