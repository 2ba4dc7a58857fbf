"""The prepared distance kernels, against differences and a full sort."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from depthkit._select import smallest
from depthkit.distances import make_metric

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
