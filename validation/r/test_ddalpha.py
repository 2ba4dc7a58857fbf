"""Each row of dk.r.COUNTERPARTS against the real ddalpha. Brute force settles disagreements."""

from dataclasses import replace

import numpy as np
import pytest

import depthkit as dk
from tests import brute
from validation.r.arbiters import ARBITERS
from validation.r.samples import KINDS, Sample, sample, samples, table

SHAPES = [(150, 2), (61, 3), (31, 4), (21, 5)]
OWN_SHAPES = {
    # Small enough for brute force to settle the many disagreements.
    "simplicial": [(150, 2), (14, 3), (11, 4), (10, 5)],
    "mahalanobis": [*SHAPES, (300, 10), (300, 50)],
}
CASES = [
    (name, *shape)
    for name, row in dk.r.COUNTERPARTS.items()
    if not row.sampled
    for shape in OWN_SHAPES.get(name, SHAPES)
]


@pytest.fixture
def settle(tallies):
    """Compare the two sides, and assert that ours is the true value wherever they differ."""

    def run(name, points, data, factor=1.0, label=""):
        inputs = data.typed(points) * factor, data.typed(data.rows) * factor, name
        try:
            result = dk.r.compare(*inputs)
        except dk.r.RError as error:
            # Where ddalpha fails outright, every point goes to the arbiter.
            result = dk.r.compare(*inputs, against="function(x, data) rep(NA, nrow(x))")
            result = replace(result, causes=tuple(str(error).split("Likely cause: ")[1:]))
        tally = tallies[name]
        tally.cases += 1
        tally.points += len(points)
        gaps = np.delete(result.ours - result.theirs, result.rows)
        tally.largest = max(tally.largest, np.abs(gaps).max(initial=0))
        counted = dk.r.COUNTERPARTS[name].total is not None
        for row in result.rows:
            assert name in ARBITERS, f"{label}: {result}"
            truth = float(ARBITERS[name](points[row], data.rows))
            assert result.ours[row] == pytest.approx(truth, rel=0, abs=0 if counted else 1e-10), (
                label
            )
            tally.ddalpha_wrong += 1
        assert result.agrees or result.causes, f"{label}: an unknown fault of ddalpha. {result}"
        return result

    return run


@pytest.mark.filterwarnings("ignore:.*share the least depth")
@pytest.mark.parametrize(("name", "size", "dimension"), CASES)
def test_new_points_and_own_rows(settle, name, size, dimension):
    for label, data in samples(size, dimension):
        settle(name, data.new, data, label=label)
        settle(name, data.rows, data, label=label)


@pytest.mark.parametrize(("size", "dimension"), [(60, 3), (30, 4), (22, 5)])
def test_simplicial_depth_in_larger_samples(settle, size, dimension):
    for kind in KINDS[:4]:
        data = sample(kind, size, dimension)
        settle("simplicial", data.new[:6] // 3, data, label=kind)


def whole_table(name, scale, columns):
    rows = np.round(table(name)[:, columns] * scale).astype(np.int64)
    return Sample(rows, rows[:0], scale)


@pytest.mark.parametrize("name", ["halfspace", "simplicial", "mahalanobis"])
@pytest.mark.parametrize(("data", "scale"), [("iris", 10), ("faithful", 1000), ("quakes", 100)])
def test_whole_tables_in_the_plane(settle, name, data, scale):
    whole = whole_table(data, scale, [0, 1])
    settle(name, whole.rows, whole)


# The known faults. Each test holds whether or not ddalpha still has the fault.


@pytest.mark.parametrize("size", [1291, 1292, 5000])
def test_simplicial_depth_past_32_bits(settle, size):
    rows = np.round(np.random.default_rng(size).standard_normal((size, 2)) * 1e6).astype(np.int64)
    result = settle("simplicial", np.zeros((1, 2), np.int64), Sample(rows, rows[:0], 10**6))
    assert result.ours == pytest.approx(0.25, abs=0.005)


@pytest.mark.parametrize("name", ["halfspace", "simplicial"])
@pytest.mark.parametrize("factor", [1e-8, 1e-10])
def test_small_scales(settle, name, factor):
    rows = np.round(np.random.default_rng(0).standard_normal((100, 2)) * 1e6).astype(np.int64)
    settle(name, rows, Sample(rows, rows[:0], 10**6), factor)


def test_own_rows_are_vertices(settle):
    data = sample("normal", 12, 3)
    assert settle("simplicial", data.rows, data).ours.min() * 495 == pytest.approx(165)


def test_lens_depth_of_tied_decimals(settle):
    iris = whole_table("iris", 10, [0, 1])
    decimals = settle("lens", iris.rows, iris)
    whole = settle("lens", iris.rows, iris._replace(scale=1))
    np.testing.assert_array_equal(decimals.ours, whole.ours)


def test_one_column(settle):
    iris = whole_table("iris", 10, [0])
    settle("halfspace", iris.rows, iris)


@pytest.mark.parametrize("kind", KINDS[:4])
def test_projection_depth(settle, kind):
    """On a line every direction is alike. In the plane, many directions come close to all."""
    data = sample(kind, 61, 2)
    line = Sample(data.rows[:, [0]] * [1, 2], data.new[:, [0]] * [1, 2], data.scale)
    assert settle("projection", np.vstack([line.rows, line.new]), line).agrees
    rows, new = data.typed(data.rows), data.typed(data.new)
    assert dk.r.compare(new, rows, "projection", directions=100_000, tolerance=1e-3).agrees


def test_projection_depth_of_an_even_number_of_rows():
    x = np.random.default_rng(0).standard_normal(30)
    result = dk.r.compare(np.outer(x, [1, 2]), statistic="projection")
    gaps = np.abs(x - np.median(x))
    np.testing.assert_allclose(result.ours, 1 / (1 + gaps / np.median(gaps)))
    assert result.agrees or "even number" in result.summary()


@pytest.mark.parametrize("dimension", [2, 3, 4, 5])
@pytest.mark.parametrize("whiten", [False, True])
def test_likelihood_is_potential_depth_over_m(dimension, whiten):
    potential = """function(x, data, bandwidth, whiten) ddalpha::depth.potential(
      x, data, if (whiten) "1Mom", kernel.bandwidth = bandwidth^2) / nrow(data)"""
    data = sample("skewed", 80, dimension)
    rows, new = data.typed(data.rows), data.typed(data.new)
    options = {"against": potential, "bandwidth": 0.8, "whiten": whiten}
    result = dk.r.compare(new, rows, "likelihood", **options)
    if not result.agrees:  # In odd dimensions ddalpha's kernel lacks one factor of its height.
        assert dimension % 2
        np.testing.assert_allclose(
            result.ours * 0.8 * (2 * np.pi) ** 0.5, result.theirs, rtol=1e-10
        )


@pytest.mark.parametrize("dimension", [1, 4])
def test_the_energy_package(dimension):
    data = sample("heavy-tailed", 80, dimension)
    rows, new = data.typed(data.rows), data.typed(data.new)
    in_r = dk.r.statistic("function(x, y) energy::eqdist.e(rbind(x, y), c(nrow(x), nrow(y)))")
    ours, theirs = (dk.Depth(rows, s).pattern_statistic(new) for s in ("baringhaus_franz", in_r))
    assert 2 * 80 / (80 + len(new)) * ours == pytest.approx(theirs, rel=1e-10)


def test_the_robust_centre_resists_outliers():
    rows = np.random.default_rng(0).standard_normal((200, 2))
    rows[:30] += 50
    result = dk.r.compare([[0, 0], rows.mean(axis=0)], rows, "mahalanobis", estimator="mcd")
    assert result.ours[0] > 0.9 > 0.02 > result.ours[1]
    assert result.agrees or "plain mean" in result.summary()


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_the_halfspace_arbiter_follows_the_definition(dimension):
    rng = np.random.default_rng(dimension)
    for _ in range(5):
        rows, points = brute.degenerate_sample(rng, 7, dimension)
        for point in points:
            assert 7 * ARBITERS["halfspace"](point, rows) == brute.tukey_count(point, rows)
