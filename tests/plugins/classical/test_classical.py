"""The other classical depths, against their definitions."""

import tracemalloc
from itertools import combinations
from math import comb, factorial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

import depthkit as dk
from tests import brute


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_spatial_l2_and_oja(rng, dimension):
    rows = rng.exponential(size=(11, dimension))[[*range(11), 0]]
    points = np.vstack([rng.normal(size=(4, dimension)), rows[:2]])
    gaps = (points[:, None] - rows) @ np.linalg.inv(
        np.linalg.cholesky(np.atleast_2d(np.cov(rows.T)))
    ).T
    lengths = np.linalg.norm(gaps, axis=2, keepdims=True)
    pull = np.linalg.norm((gaps / np.where(lengths > 0, lengths, 1)).mean(axis=1), axis=1)
    assert_allclose(dk.depth(points, rows, "spatial"), 1 - pull, atol=1e-14)
    assert_allclose(dk.depth(points, rows, "l2"), 1 / (1 + lengths.mean(axis=(1, 2))))
    volumes = abs(np.linalg.det(gaps[:, list(combinations(range(12), dimension))])) / factorial(
        dimension
    )
    assert_allclose(dk.depth(points, rows, "oja"), 1 / (1 + volumes.mean(axis=1)))
    assert_allclose(
        dk.depth(points, rows, "oja", exact=False), 1 / (1 + volumes.mean(axis=1)), rtol=0.03
    )


def zonoid(point, rows):
    program = linprog(-np.ones(len(rows)), A_eq=(rows - point).T, b_eq=0 * point, bounds=(0, 1))
    return -program.fun / len(rows)


@pytest.mark.parametrize("dimension", [1, 2, 3, 5, 12])
def test_zonoid_is_its_linear_program(rng, dimension):
    for size in (3, 8, 20, 60, 300):
        rows, points = brute.degenerate_sample(rng, size, dimension)
        assert_allclose(
            dk.depth(points / 10 + 50, rows / 10 + 50, "zonoid"),
            [zonoid(p, rows) for p in points],
            atol=1e-10,
        )
        rows = rng.standard_t(2, (size, dimension))
        points = np.vstack([rows[:3], rows[:3] / 3, rows.mean(axis=0)])
        assert_allclose(
            dk.depth(points, rows, "zonoid"), [zonoid(p, rows) for p in points], atol=1e-10
        )


@pytest.mark.filterwarnings("ignore:.*share the least depth")
@pytest.mark.parametrize("dimension", [3, 4, 8])
def test_zonoid_on_the_faces_that_binary_columns_make(rng, dimension):
    for _ in range(4):
        rows = rng.gamma(4, size=(40, dimension)).round(2)
        rows[:, 2:] = rows[:, 2:] > 5
        assert_allclose(
            dk.depth(rows, statistic="zonoid"), [zonoid(p, rows) for p in rows], atol=1e-10
        )


def peeled(point, rows):
    """By the definition: a vertex is a row outside the hull of the rows that differ from it."""
    rank, rows, count = max(np.linalg.matrix_rank(rows - rows[0]), 1), rows.tolist(), 0
    least = rank + 1
    while (
        (len(rows) > least or not count)
        and rows
        and brute.minimal_holders(point, np.unique(rows, axis=0))
    ):
        distinct = np.unique(rows, axis=0).tolist()
        for row in distinct:
            if not brute.minimal_holders(row, [other for other in distinct if other != row]):
                rows.remove(row)
        count += 1
    return count


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_peeling_on_degenerate_grids(rng, dimension):
    for _ in range(8):
        rows, points = brute.degenerate_sample(rng, 12, dimension, extra=2)
        expected = [peeled(point, rows) / 12 for point in points]
        assert_array_equal(dk.depth(points / 10 + 50, rows / 10 + 50, "peeling"), expected)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_peeling_leaves_a_row_out_as_a_new_fit_would(rng, dimension):
    for size in [*range(2, 14)] * 4 + [40]:
        grid = brute.degenerate_sample(rng, size, dimension, extra=0)[0] / 10 + 50
        for rows in (grid, rng.standard_normal((size, dimension))):
            refitted = [
                dk.depth(rows[[k]], np.delete(rows, k, 0), "peeling")[0] for k in range(size)
            ]
            assert_array_equal(dk.Depth(rows, "peeling").leave_one_out(), refitted)


def test_peeling_with_a_gross_outlier_and_past_its_limit(rng):
    rows = rng.standard_normal((60, 2))
    assert_array_equal(
        *(dk.depth(rows, np.vstack([rows, [far, far]]), "peeling") for far in (1e5, 1e36))
    )
    with pytest.raises(ValueError, match="at most 8 dimensions"):
        dk.Depth(rng.standard_normal((50, 12)), "peeling")


@pytest.mark.parametrize(("size", "dimension"), [(20, 1), (30, 2), (70, 4)])
def test_spherical_in_integers(rng, size, dimension):
    rows, points = brute.degenerate_sample(rng, size, dimension)
    expected = [((rows - p) @ (rows - p).T < 0).sum() / (size * (size - 1)) for p in points]
    assert_array_equal(dk.depth(points / 10 + 50, rows / 10 + 50, "spherical"), expected)


@pytest.mark.parametrize(("dimension", "tau"), [(1, 6), (1, 12), (2, 36), (3, 72), (2, np.inf)])
def test_local_simplicial_in_integers(rng, dimension, tau):
    for _ in range(5):
        rows, points = brute.degenerate_sample(rng, 8, dimension)
        simplices = rows[list(combinations(range(8), dimension + 1))]
        small = [
            s
            for s in simplices
            if round(abs(np.linalg.det(s[1:] - s[0]))) < tau * factorial(dimension)
        ]
        expected = [
            sum(brute.simplicial_count(p, s) for s in small) / comb(8, dimension + 1)
            for p in points
        ]
        assert_array_equal(
            dk.depth(points / 10 + 5, rows / 10 + 5, "local_simplicial", tau=tau / 10**dimension),
            expected,
        )


@pytest.mark.parametrize("name", ["spatial", "l2"])
def test_unwhitened_depths_do_not_depend_on_which_row_is_the_outlier(rng, name):
    rows = np.vstack([[1e16, 1e16], rng.standard_normal((50, 2))])
    first, last = (dk.depth(rows[1:], r, name, whiten=False) for r in (rows, rows[::-1]))
    assert_allclose(first, last, rtol=1e-12)


@pytest.mark.parametrize("width", [10, 100])
def test_spatial_depth_holds_three_copies_of_the_reference_at_most(rng, width):
    rows = rng.standard_normal((4_000_000 // width, width))
    dk.depth(rows[:200], statistic="spatial")  # Imports are not counted.
    tracemalloc.start()
    dk.depth(rows[:4], rows, "spatial")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3.6 * rows.nbytes
