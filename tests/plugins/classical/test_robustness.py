"""The depths that the manual recommends survive a few wild rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.datasets import elnino

import depthkit as dk

RECOMMENDED = ["spatial", "l2", "projection", "directional", "neighbors", "likelihood", "energy"]


@pytest.mark.parametrize("name", RECOMMENDED)
@pytest.mark.parametrize(("size", "dimension"), [(200, 2), (300, 12)])
def test_wild_rows_come_last_and_leave_the_order_of_the_rest(rng, name, size, dimension):
    rows = rng.standard_normal((size, dimension))
    # To a local depth a clump is one more mode, so those get wild rows that are apart.
    far = 1e6 * rows[:10] if name in ("neighbors", "likelihood") else rows[:10] + 1e6
    clean, wild = dk.depth(rows[10:], statistic=name), np.vstack([far, rows[10:]])
    found = dk.depth(wild, statistic=name)
    assert found[:10].max() < found[10:].min()
    assert stats.spearmanr(found[10:], clean).statistic > 0.8
    if dimension == 2:
        assert np.abs(dk.median(wild, name)).max() < 0.8


@pytest.mark.parametrize("name", ["spatial", "l2", "directional"])
@pytest.mark.parametrize("shape", [(15, 2), (60, 5), (2000, 20)])
def test_clean_rows_give_the_classical_values(rng, name, shape):
    for rows in (rng.normal(size=shape), rng.gamma(2, size=shape), rng.poisson(1, shape)):
        assert_array_equal(*(dk.depth(rows[:9], rows, name, whiten=w) for w in ("robust", True)))


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_a_clump_across_a_thin_direction_is_set_aside(seed, dimension):
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((120, dimension))
    rows[:15] = rows[:15] / 5 + 60 * np.eye(dimension)[0]
    turn = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0]
    thin = rows * np.where(np.arange(dimension), 1, 0.01) @ turn
    assert_array_equal(dk.Depth(thin, "spatial").reference.bulk, np.arange(120) >= 15)


def test_sparse_columns_are_no_outliers_but_hide_none(rng):
    rows = rng.exponential(size=(400, 4)) * (rng.random((400, 4)) < [0.05, 0.27, 0.6, 1])
    rows[:3] = 1e5
    assert_array_equal(dk.Depth(rows, "spatial").reference.bulk, np.arange(400) >= 3)


@pytest.mark.parametrize(
    ("name", "options"), [("spatial", {}), ("l2", {}), ("mahalanobis", {"estimator": "robust"})]
)
def test_rows_are_left_out_as_a_new_fit_would(rng, name, options):
    rows = np.vstack([rng.standard_normal((40, 3)), 300 * rng.standard_normal((3, 3))])
    refitted = [dk.depth(rows[k], np.delete(rows, k, axis=0), name, **options) for k in range(43)]
    assert_allclose(dk.Depth(rows, name, **options).leave_one_out(), refitted, rtol=1e-7)


@given(st.integers(0, 10**6), st.sampled_from([(30, 2), (40, 5), (14, 8)]))
def test_projection_depth_follows_any_affine_map_and_any_order(seed, shape):
    rng = np.random.default_rng(seed)
    rows, matrix = rng.exponential(size=shape), rng.standard_normal((shape[1],) * 2)
    moved = dk.depth(rows @ matrix + 5, rng.permutation(rows) @ matrix + 5, "projection")
    assert_allclose(moved, dk.depth(rows, statistic="projection"), rtol=1e-6)


def test_planes_through_tied_rows_condemn_no_one(rng):
    rows = np.column_stack([rng.standard_normal((200, 2)), rng.random(200) < 0.2])
    assert dk.depth(rows, statistic="projection").min() > 0


@pytest.mark.parametrize("name", ["spatial", "l2"])
def test_the_geometric_median_may_be_a_row(name):
    assert_array_equal(dk.median([[0, 0]] * 3 + [[4, 1], [9, 7]], name, whiten=False), [0, 0])
    assert dk.median([1, 2, 4, 9], name) == pytest.approx(3)


def test_a_depth_that_cannot_rank_says_so_and_ranks_do():
    curves = elnino.load_pandas().data.set_index("YEAR")
    with pytest.warns(UserWarning, match="of the 61 rows share the least depth.*eta='rank'"):
        dk.depth(curves, statistic="random_projection")
    ranks = dk.depth(curves, statistic="random_projection", eta="rank")
    assert ranks.value_counts().max() < 20
    assert {1997, 1983} <= set(ranks.nsmallest(5).index)


@pytest.mark.parametrize("every", [2, 5])
def test_the_order_of_the_rows_does_not_matter(rng, every):
    rows = rng.standard_normal((600, 2))
    rows[::every, 0] += 40
    found, shuffled = (dk.depth([0, 0], r, "spatial") for r in (rows, rng.permutation(rows)))
    assert found == pytest.approx(shuffled)


def test_a_large_cluster_is_no_outlier_unless_it_is_absurdly_far(rng):
    rows, cluster = rng.standard_normal((200, 2)), np.arange(200)[:, None] < 85
    kept = [dk.Reference(rows + gap * cluster).bulk.sum() for gap in (100, 1e6)]
    assert kept == [200, 115]
