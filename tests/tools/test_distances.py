"""The prepared distance kernels, against differences and a full sort."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import depthkit as dk
from depthkit.distances import make_metric
from depthkit.distances._select import smallest

SHAPES = {
    "normal": lambda z: z,
    "heavy tails": lambda z: z / z[::-1, :1] ** 3,
    "far from the origin": lambda z: z + 1e9,
    "tight clusters": lambda z: z * 1e-7 + np.sign(z[::-1, :1]),
    "lattice": lambda z: np.round(z),
    "mostly one row": lambda z: z * (z[::-1, :1] > 1),
    "tiny": lambda z: z * 1e-140,
    "gross outliers": lambda z: z * np.where(z[::-1, :1] > 2, 1e100, 1),
}


@pytest.mark.parametrize(("size", "dimension"), [(1, 2), (33, 1), (64, 3), (1501, 7), (600, 40)])
@pytest.mark.parametrize("shape", SHAPES)
def test_squares_and_their_order_statistics(rng, size, dimension, shape):
    data = SHAPES[shape](rng.standard_normal((size + 20, dimension)))
    rows, points = data[:size], data[-30:]
    metric = make_metric(rows, np.array([2e-16]))
    unit = 1.7 * metric.unit
    targets = metric.targets(rows, unit)
    expected = np.square(cdist(points, rows) / unit)
    for columns in (slice(None), slice(size // 3, size - size // 5)):
        assert_allclose(targets(points, columns), expected[:, columns], rtol=1e-13)
    for rank in {1, size // 20 + 1, size // 2 + 1, size}:
        assert_allclose(targets.smallest(points, rank), np.sort(expected)[:, rank - 1], rtol=1e-13)


@pytest.mark.parametrize("size", [1, 63, 64, 65, 70_000])
def test_selection_is_exact_at_any_scale(rng, size):
    lines = np.array(
        [
            rng.random(size),
            1 + rng.integers(5, size=size) * 2.0**-52,
            10 ** rng.uniform(-320, 308, size),
            rng.integers(4, size=size) * 5e-324,
            rng.choice([0, 1e300, np.inf], size),
            np.full(size, np.inf),
        ]
    )
    for rank in {1, size // 3 + 1, size}:
        assert_array_equal(smallest(lines, rank), np.sort(lines)[:, rank - 1])


def test_tiles_cover_each_pair_once(rng):
    rows = rng.standard_normal((9000, 2))
    seen = np.zeros((300, 9000), dtype=int)
    for block, columns in make_metric(rows, np.array([2e-16])).targets(rows, 1).tiles(300, 7):
        seen[block, columns] += 1
    assert_array_equal(seen, np.broadcast_to(np.arange(9000) >= 7, seen.shape))


def between(points, rows, **options):
    return dk.Depth(rows, "energy", **options).reference.metric.between(points, rows)


@pytest.mark.parametrize("name", ["dice", "jaccard", "rogerstanimoto", "sokalsneath", "yule"])
def test_metrics_of_bits_binarise_counts(rng, name):
    counts = rng.poisson(1, (20, 12)) * 1.0
    assert_allclose(between(counts, counts, metric=name), cdist(counts > 0, counts > 0, name))


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_high_powers_at_any_scale(rng, scale):
    rows, options = rng.standard_normal((20, 3)), {"metric": "minkowski", "p": 50, "w": [1, 0, 3]}
    found = between(rows * scale, rows * scale, **options)
    assert_allclose(found / scale, cdist(rows, rows, **options), rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"metric": "minkowski", "p": -1}, "p must be"), ({"metric": "seuclidean", "V": [1, 0]}, "V")],
)
def test_bad_parameters_of_a_metric(options, message):
    with pytest.raises(ValueError, match=message):
        dk.Depth(np.eye(2), "energy", **options)


@pytest.mark.parametrize(("metric", "parameter"), [("seuclidean", "V"), ("mahalanobis", "VI")])
def test_a_parameter_of_none_comes_from_the_reference_alone(rng, metric, parameter):
    points, rows = rng.standard_normal((2, 20, 2)) * [[[9]], [[1]]]
    found = dk.depth(points, rows, "energy", metric=metric, **{parameter: None})
    assert_array_equal(found, dk.depth(points, rows, "energy", metric=metric))


def test_equal_distributions_are_no_distance_apart():
    rows = np.array([[0.3, 0.6, 2.1], [0.1, 0.2, 0.7]])
    assert_array_equal(between(rows, rows, metric="jensenshannon"), 0)
