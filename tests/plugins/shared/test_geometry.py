"""Halfspace and simplicial depth against brute force in integers."""

import os
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import depthkit as dk
from depthkit_plugins.classical import _simplices
from depthkit_plugins.kolmogorov.halfspace import _planar
from tests import brute

#: Each round is 13 queries in each of five dimensions. `make fuzz` runs far more.
ROUNDS = int(os.environ.get("DEPTHKIT_FUZZ_ROUNDS", 20))
DISGUISES = [
    lambda whole: whole,
    lambda whole: whole / 10 + 1000,
    lambda whole: whole * 1e-150 / 7,
    lambda whole: whole * 1e150 / 7,
    lambda whole: whole * 10.0 ** np.linspace(9, -6, whole.shape[1]),
    lambda whole: (whole / 10).astype("f4"),
]


@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5])
def test_degenerate_grids(dimension):
    rng = np.random.default_rng(dimension)
    for round_ in range(ROUNDS):
        size = rng.integers(dimension + 1, 10)
        rows, points = brute.degenerate_sample(rng, size, dimension)
        tukey = np.array([brute.tukey_count(point, rows) for point in points])
        held = np.array([brute.simplicial_count(point, rows) for point in points])
        rows, points = (DISGUISES[round_ % len(DISGUISES)](whole) for whole in (rows, points))
        assert_array_equal(dk.depth(points, rows), tukey / size)
        assert (dk.depth(points, rows, exact=False, directions=50) >= tukey / size).all()
        model = dk.Depth(rows, "simplicial")
        assert_array_equal(model(points), held / comb(size, dimension + 1))
        # The cost decides between two kernels, so run both.
        statistic, points = model.scorer.statistic, model.scorer.placed(model.coordinates(points))
        assert_array_equal(statistic.sweep(points), held)
        assert_array_equal(statistic.test(points, _simplices.subsets(size, dimension + 1, 7)), held)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_wolfowitz_distance(dimension):
    rng = np.random.default_rng(dimension)
    for _ in range(ROUNDS):
        rows, points = brute.degenerate_sample(rng, rng.integers(1, 7), dimension)
        pattern = rng.permutation(points)[: rng.integers(2, 5)]
        expected = float(1 - brute.wolfowitz(pattern, rows))
        assert dk.Depth(rows / 10).pattern(pattern / 10) == expected
        assert dk.Depth(rows / 10, exact=False).pattern(pattern / 10) >= expected


def test_patterns_on_the_line_are_the_two_sample_statistic(rng):
    rows, pattern = rng.normal(size=60).round(1), rng.normal(0.4, size=25).round(1)
    expected = stats.ks_2samp(pattern, rows).statistic
    assert dk.Depth(rows).pattern_statistic(pattern) == pytest.approx(expected)


KINDS = ["normal", "lattice", "one discrete column", "thin", "clusters", "heavy", "parabola"]


def large_planar_sample(kind, rng, size):
    normal = rng.standard_normal((size, 2))
    return np.round(
        {
            "normal": normal * 1e5,
            "lattice": normal * 3,
            "one discrete column": normal * [1, 1e4],
            "thin": normal @ [[1e5, 1e5], [0, 30]],
            "clusters": normal * 40 + rng.integers(3, size=(size, 2)) * 1e6,
            "heavy": (normal / rng.standard_normal((size, 1)) * 100).clip(-1e6, 1e6),
            "parabola": np.column_stack([np.arange(size), np.arange(size) ** 2]),
        }[kind]
    ).astype(int)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [90, 700])
def test_buckets_and_pruning_in_the_plane(rng, kind, size):
    rows = large_planar_sample(kind, rng, size)
    points = np.vstack([rows[:12], (rows[:6] + rows[-6:]) // 2, [[0, 0], [10**7, 5]]])
    tukey, held = np.transpose([brute.planar_counts(point, rows) for point in points])
    assert_array_equal(dk.depth(points / 100, rows / 100), tukey / size)
    assert_array_equal(dk.depth(points / 100, rows / 100, "simplicial"), held / comb(size, 3))


@pytest.mark.parametrize(("size", "dimension"), [(40, 3), (24, 4), (18, 5), (15, 6)])
def test_sweeps_agree_with_testing_every_simplex(rng, size, dimension):
    for rows in (rng.standard_normal((size, dimension)), rng.integers(-1, 2, (size, dimension))):
        statistic = dk.Depth(rows, "simplicial").scorer.statistic
        points = np.vstack([rows[:3], rows[:5] / 4])
        assert_array_equal(statistic.sweep(points), statistic.test(points, statistic.simplices()))


@pytest.mark.parametrize(
    ("rows", "point", "tukey", "simplicial"),
    [
        (np.uint8([[0, 0], [200, 0], [0, 200]]), np.uint8([50, 50]), 1 / 3, 1),
        ([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9], [1, 0]], [0.2, 0.6], 2 / 4, 1),
        ([[0, 0]] * 3 + [[1, 0], [0, 1]], [0, 0], 3 / 5, 1),
        ([[2, 2]] * 5, [2, 2], 1, 1),
        ([[2, 2]] * 5, [2, 3], 0, 0),
        ([[0, 0], [1, 1], [2, 2]], [1, 1], 2 / 3, 1),
        ([[0, 0], [1, 1], [2, 2]], [1, 1.5], 0, 0),
        ([[0, 0], [1, 1], [2, 2]], [1, 1 + 1e-13], 0, 0),
        ([[0, 0], [1e-150, 0], [2e-150, 0]], [1e-150, 1e-151], 0, 0),
        ([1, 2, 3, 4, 5], 3, 3 / 5, 8 / 10),
    ],
)
def test_known_values(rows, point, tukey, simplicial):
    assert (dk.depth(point, rows), dk.depth(point, rows, "simplicial")) == (tukey, simplicial)


@pytest.mark.parametrize("statistic", ["halfspace", "simplicial"])
@pytest.mark.parametrize("dimension", [2, 3, 4])
def test_a_gross_outlier_counts_only_by_its_direction(rng, statistic, dimension):
    rows = rng.standard_normal((25, dimension))
    depths = [
        dk.depth(rows, np.vstack([rows, [far] * dimension]), statistic) for far in (1e9, 1e36)
    ]
    assert_array_equal(*depths)


@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from(["halfspace", "simplicial"]))
def test_affine_invariance(seed, dimension, statistic):
    rng = np.random.default_rng(seed)
    rows, points = brute.degenerate_sample(rng, 16, dimension)
    shear = np.tril(rng.integers(-2, 3, (dimension, dimension)), -1) + np.eye(dimension)
    matrix, shift = rng.permutation(shear) / 7, rng.normal(size=dimension)
    moved = dk.depth(
        points @ matrix + 100 * shift, rng.permutation(rows) @ matrix + 100 * shift, statistic
    )
    assert_array_equal(moved, dk.depth(points, rows, statistic))


def test_counts_past_64_bits(rng):
    rows = rng.standard_normal((5_000_000, 2))
    assert comb(len(rows), 3) > 2**64
    assert_allclose(dk.depth([[0, 0], [9, 9]], rows, "simplicial"), [0.25, 0], rtol=1e-5)


def test_flat_simplices_past_64_bits():
    rows = np.outer(np.arange(400), np.ones(10))
    expected = 1 - (comb(100, 11) + comb(299, 11)) / comb(400, 11)
    assert dk.depth(rows[100], rows, "simplicial") == pytest.approx(expected, rel=1e-14)


def test_needless_columns_change_nothing(rng):
    rows = rng.standard_normal((300, 2))
    padded = np.column_stack([rows, np.full(300, 7), rows @ rng.standard_normal((2, 9))])
    assert_array_equal(dk.depth(padded), dk.depth(rows))
    assert dk.depth(padded[0] + np.eye(12)[5] * 1e-9, padded) == 0


def test_the_search_comes_close_from_above(rng):
    rows = rng.standard_normal((120, 4)) @ np.diag([1e6, 1, 1, 1e-3]) @ rng.standard_normal((4, 4))
    points = rows[:30] / 2
    excess = dk.depth(points, rows, exact=False) - dk.depth(points, rows)
    assert excess.min() >= 0
    assert excess.mean() < 0.5 / 120


def test_sampled_simplices_are_unbiased(rng):
    rows = rng.integers(4, size=(40, 3))
    sampled, exact = dk.Depth(rows, "simplicial", exact=False), dk.Depth(rows, "simplicial")
    assert (sampled.exact, exact.exact) == (False, True)
    assert_allclose(sampled(rows), exact(rows), atol=4 * 0.5 / 100_000**0.5)
    assert_allclose(sampled.leave_one_out(), exact.leave_one_out(), atol=4 * 0.5 / 90_000**0.5)


def test_level_depths_in_a_wide_table_are_pointed_out():
    from sklearn.datasets import load_wine

    with pytest.warns(UserWarning, match="of the 178 rows.*spatial"):
        dk.depth(load_wine().data, exact=False)


def test_too_few_rows_for_a_simplex():
    with pytest.raises(ValueError, match="needs 3 reference rows"):
        dk.depth([[0, 0], [1, 1]], statistic="simplicial")


def counted_together(points, rows):
    """Tukey's counts from the kernel for many points, with -1 where it gives up."""
    model = dk.Depth(rows)
    frame = model.scorer.statistic.frame
    heaviest = _planar.heaviest(frame, frame.place(model.coordinates(points)))
    return np.where(heaviest < 0, -1, len(rows) - heaviest)


@pytest.mark.parametrize("kind", KINDS)
def test_many_points_together(rng, kind):
    for round_ in range(max(len(DISGUISES), ROUNDS // 20)):
        rows = large_planar_sample(kind, rng, rng.integers(50, 900)).clip(-99_999, 99_999)
        points = np.vstack([rows, (rows[:50] + rows[-50:]) // 2])
        expected = np.round(dk.depth(points, rows) * len(rows))
        for k in rng.choice(len(points), 5):
            assert brute.planar_counts(points[k], rows)[0] == expected[k]
        disguise = DISGUISES[round_ % len(DISGUISES)]
        found = counted_together(disguise(points), disguise(rows))
        assert_array_equal(found[found >= 0], expected[found >= 0])
        assert (found >= 0).mean() > 0.2


@pytest.mark.filterwarnings("ignore:.*share the least depth")
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_large_batch_equals_its_parts(rng, kind, dtype):
    rows = large_planar_sample(kind, rng, 5000)
    if kind == "clusters":  # Farther ones are counted in integers, a point at a time.
        rows -= rows.round(-6) // 100 * 99
    rows = (rows / 7).astype(dtype)
    model = dk.Depth(rows)
    assert model.scorer.statistic.plan(model.coordinates(rows)) is not None
    apart = np.concatenate([model(part) for part in np.split(rows, 5)])
    assert_array_equal(model(rows), apart)
    assert_allclose(model.leave_one_out() * 4999, apart * 5000 - 1, atol=1e-9)


@pytest.mark.parametrize("dimension", [3, 4])
def test_a_pattern_of_one_point_twice_has_that_point_s_depth(rng, dimension):
    for round_ in range(ROUNDS // 2):
        normal = rng.standard_normal((600 // dimension**2, dimension))
        rows = DISGUISES[round_ % len(DISGUISES)](np.round(normal * 10 ** (round_ % 5)))
        model, points = dk.Depth(rows), rows[np.abs(normal).sum(axis=1).argsort()[:12:3]]
        assert_allclose(model(points), model.pattern(np.stack([points, points], axis=1)))


def test_a_large_sample_on_a_line_in_the_plane(rng):
    line = rng.integers(500, size=1500)
    rows = np.column_stack([line / 10, line * 0.3 + 7])
    assert_array_equal(dk.depth(rows), dk.depth(line))
    assert dk.depth(rows[0] + [0, 1e-9], rows) == 0


@pytest.mark.parametrize("seed", [1, 5])
def test_many_planar_points_agree_with_few_at_the_limits_of_rounding(seed):
    wild = np.random.default_rng(seed).standard_cauchy((4000, 2)) ** 3
    rng = np.random.default_rng(seed)
    jittered = rng.integers(4, size=(4000, 2)) + 1e-14 * rng.standard_normal((4000, 2))
    for rows, points in (
        (wild, np.column_stack([wild[:3000, 0], wild[::-1, 1][:3000]])),
        (jittered, (jittered[:3000] + jittered[-3000:]) / 2),
    ):
        model = dk.Depth(rows)
        assert_array_equal(model(points), np.concatenate([*map(model, np.split(points, 3))]))


def test_a_far_point_gets_the_same_count_in_any_company(rng):
    rows = rng.standard_cauchy((4000, 2)) ** 5
    model, far = dk.Depth(rows), np.argsort(-np.abs(rows).max(axis=1))[:500]
    assert_array_equal(model(rows)[far], model(rows[far]))
