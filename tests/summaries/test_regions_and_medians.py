"""Medians and regions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from scipy.spatial import ConvexHull

import depthkit as dk
from depthkit.polytope import Polytope
from tests import brute


@pytest.mark.parametrize(("size", "dimension"), [(12, 2), (400, 2), (3000, 2), (15, 3), (70, 3)])
@pytest.mark.parametrize("places", [0, 1, 12])
def test_the_depth_steps_across_every_face(rng, size, dimension, places):
    rows = (rng.gamma(3, size=(size, dimension)) @ np.triu(np.ones(dimension))).round(places)
    for count in (1, 2, size // 5):
        region = dk.region(rows, count / size)
        assert region.exact
        if region.volume:
            hull = ConvexHull(region.vertices)
            assert region.volume == pytest.approx(hull.volume)
            faces, nudge = (
                region.vertices[hull.simplices].mean(axis=1),
                1e-7 * hull.equations[:, :-1],
            )
            assert not region.contains(faces + nudge).any()
            centre = region.vertices.mean(axis=0)
            assert region.contains(
                centre + (1 - 1e-7) * (np.vstack([faces, region.vertices]) - centre)
            ).all()


PLANAR = {
    "normal": lambda z: z,
    "heavy tails": lambda z: z / z[::-1, :1],
    "clusters": lambda z: z / 1e4 + np.sign(z[::-1]),
    "lattice": lambda z: np.round(3 * z) / 10 + 7,
    "float32 lattice": lambda z: (np.round(3 * z) / 7).astype("float32"),
    "thin": lambda z: z / 1e4 + z[:, :1],
    "half on a line": lambda z: np.where(z[::-1, :1] > 0, z, z[:, :1] * [1, 0.3]),
    "gross outliers": lambda z: np.vstack([z, [[1e100, 3e99], [-1e30, 1]]]),
}


@pytest.mark.parametrize("shape", PLANAR)
def test_sectors_give_the_region_that_whole_sweeps_give(rng, monkeypatch, shape):
    rows = PLANAR[shape](rng.standard_normal((400, 2)))

    def summaries():
        regions = [dk.region(rows, count / len(rows)) for count in (3, 20, 100, 170)]
        return [region.volume for region in regions], dk.median(rows)

    volumes, centre = summaries()
    for module in ("regions", "sectors"):
        monkeypatch.setattr(f"depthkit_plugins.kolmogorov.halfspace.{module}.FEW_ROWS", 30)
    in_sectors = summaries()
    precision = 1e-5 if rows.dtype == "float32" else 1e-9
    assert_allclose(in_sectors[0], volumes, rtol=precision)
    assert_allclose(in_sectors[1], centre, atol=precision)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_flat_and_empty_regions_on_degenerate_grids(rng, dimension):
    for _ in range(25):
        size = rng.integers(2, 12)
        rows, points = (
            part / 10 + 3 for part in brute.degenerate_sample(rng, size, dimension, extra=30)
        )
        model = dk.Depth(rows)
        counts, top = np.round(model(points) * size), 0
        for count in range(1, size + 1):
            vertices = dk.Region(model, count / size).vertices
            if not len(vertices):
                assert counts.max() < count
                break
            top, polytope = (
                count,
                Polytope(
                    vertices, model.reference.rounding._replace(unit=np.full(dimension, 1e-12))
                ),
            )
            assert_array_equal(polytope.contains(points), counts >= count)
        assert (
            round(
                model(dk.median(rows)).item() * size
                if dimension == 1
                else model(dk.median(rows)) * size
            )
            == top
        )


def test_the_tukey_median_is_the_centroid_of_the_deepest_region(rng):
    assert_allclose(dk.median([[0, 0], [3, 0], [0, 6]]), [1, 2])
    assert dk.median([1, 2, 4, 9]) == 3
    for dimension in (2, 3):
        rows = rng.exponential(size=(60, dimension))
        centre = dk.median(rows)
        level = dk.depth(centre, rows)
        assert dk.Region(dk.Depth(rows), level + 1 / 60).vertices.shape == (0, dimension)
        vertices = dk.region(rows, level).vertices
        cloud = rng.uniform(vertices.min(axis=0), vertices.max(axis=0), (20_000, dimension))
        inside = cloud[dk.depth(cloud, rows) >= level]
        assert (abs(inside.mean(axis=0) - centre) < 4 * stats.sem(inside)).all()
        moved = np.vstack([rows, [1e6] * dimension]), np.vstack([rows, [1e30] * dimension])
        assert_allclose(*map(dk.median, moved), atol=1e-5)


def test_other_medians(rng):
    rows = rng.exponential(size=(50, 4))
    frame = pd.DataFrame(rows, columns=list("abcd"))
    for name in ("mahalanobis", "zonoid"):
        pd.testing.assert_series_equal(dk.median(frame, name), frame.mean())
    geometric = optimize.minimize(
        lambda x: np.linalg.norm(rows - x, axis=1).sum(), rows.mean(0), tol=1e-12
    ).x
    for name, options in (("spatial", {"whiten": False}), ("energy", {})):
        assert_allclose(dk.median(rows, name, **options), geometric, atol=1e-4)
    assert dk.depth(dk.median(rows), rows) > dk.depth(rows[1:], rows).max()
    assert dk.median(stats.gamma(2)) == pytest.approx(stats.gamma(2).median())
    humps = dk.NormalMixture([0.3, 0.7], [[-5, 0], [5, 1]], [1, 1])
    assert_allclose(dk.median(humps, "likelihood"), [5, 1], atol=1e-5)


@pytest.mark.parametrize(("dimension", "tolerance"), [(1, 1e-6), (2, 1e-3), (3, 5e-3), (5, 0.05)])
def test_a_level_set_against_the_ellipsoid(rng, dimension, tolerance):
    from scipy.special import gamma

    rows = rng.standard_normal((200, dimension)) @ rng.standard_normal((dimension, dimension)) + 100
    region = dk.region(rows, 0.2, "mahalanobis")
    ball = (4 * np.pi) ** (dimension / 2) / gamma(dimension / 2 + 1)
    assert region.volume == pytest.approx(
        ball * np.linalg.det(np.atleast_2d(np.cov(rows.T))) ** 0.5, rel=tolerance
    )
    assert_allclose(region.depth(region.vertices), 0.2, rtol=1e-4)


def test_a_level_set_keeps_its_parts():
    humps = dk.NormalMixture([0.5, 0.5], [[-6, 0], [6, 0]], [0.75, 0.75])
    region = dk.region(
        humps, 0.5 * stats.multivariate_normal([0, 0]).pdf([1, 0]), "likelihood", bandwidth=0.5
    )
    assert len(region.parts) == 2
    assert region.volume == pytest.approx(2 * np.pi, rel=0.01)
    assert_array_equal(region.contains([[6, 0], [0, 0]]), [True, False])


@pytest.mark.parametrize("name", ["halfspace", "mahalanobis"])
def test_unbounded_empty_and_flat_regions(rng, name):
    rows = rng.standard_normal((30, 2))
    assert [dk.Region(dk.Depth(rows, name), level).volume for level in (0, 2)] == [np.inf, 0]
    flat = dk.region(np.column_stack([rows, rows.sum(axis=1)]), 0.2, name)
    assert flat.volume == 0
    assert ConvexHull(flat.vertices[:, :2]).volume == pytest.approx(
        dk.region(rows, 0.2, name).volume, rel=2e-3
    )


def test_exact_regions_under_another_eta(rng):
    rows = rng.standard_normal((50, 2))
    assert dk.region(rows, 0.7, eta="majority").volume == dk.region(rows, 0.2).volume


def test_parts_that_are_far_apart(rng):
    rows = rng.standard_normal((60, 2))
    apart = dk.region(
        np.vstack([rows, rows + 2000, rows + np.array([2000, 0])]), 0.01, "likelihood", bandwidth=1
    )
    assert len(apart.parts) == 3
    assert apart.volume == pytest.approx(
        3 * dk.region(rows, 0.03, "likelihood", bandwidth=1).volume, rel=1e-3
    )


@pytest.mark.parametrize("thinness", [1e-3, 1e-6, 1e-8])
@pytest.mark.parametrize(("size", "dimension"), [(1200, 2), (50, 3)])
def test_the_median_of_thin_data_is_equivariant(rng, size, dimension, thinness):
    rows, shear = rng.standard_normal((size, dimension)), thinness * np.eye(dimension)
    shear[0] = 1
    assert_allclose(dk.median(rows @ shear) @ np.linalg.inv(shear), dk.median(rows), atol=1e-5)


def test_flat_regions_along_a_discrete_column_keep_their_ends(rng):
    size = 9000
    model = dk.Depth(np.column_stack([rng.integers(3, size=size), rng.standard_normal(size)]))
    for level in (0.36, 0.42, 0.47):
        ends = np.sort(dk.Region(model, level).vertices[:, 1])
        around = np.add.outer(ends[[0, -1]], [-1e-7, 1e-7]).ravel()
        reached = dk.Region(model, level).contains(np.column_stack([np.ones(4), around]))
        assert reached.tolist() == [False, True, True, False]


@pytest.mark.parametrize("gap", [1e-7, 1e-9, 1e-17])
def test_a_hull_whose_rows_mostly_share_a_coordinate(gap):
    rows = np.array([[0, 0], [gap, 1], [2 * gap, 2], [3 * gap, 3], [1, 0], [2, 1.5], [1, 3]])
    assert dk.region(rows, 1 / 7).volume == pytest.approx(4.5)
    assert dk.depth(0.9 * rows + 0.1 * rows.mean(axis=0), rows, "peeling").all()


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_level_set_is_in_order_round_each_part(rng, mirror):
    angles = rng.uniform(0, 5, 300)
    crescent = 4 * np.column_stack([np.cos(angles), mirror * np.sin(angles)])
    rows = np.vstack([crescent, rng.normal([12, 0], 0.3, (60, 2))])
    region = dk.region(rows, 0.005, "likelihood", bandwidth=0.5)
    areas = [(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 for x, y in (p.T for p in region.parts)]
    assert len(areas) == 2
    assert sum(areas) == pytest.approx(region.volume, rel=0.01)
    for part in region.parts:
        assert np.linalg.norm(part - np.roll(part, 1, axis=0), axis=1).max() < 0.3


def test_a_region_of_pvalues_is_a_polytope_only_inside_the_hull(rng):
    rows = rng.standard_normal((60, 2))
    outer, inner = (dk.region(rows, level, eta="pvalue") for level in (0.05, 0.5))
    assert (outer.exact, inner.exact) == (False, True)
    assert inner.volume < dk.region(rows, 1 / 60).volume < outer.volume < np.inf
