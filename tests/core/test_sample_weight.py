"""Whole weights are repeated rows, real ones work too, and what cannot honour them refuses."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist

import depthkit as dk
from tests import brute

pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth")

ABLE = [
    "baringhaus_franz",
    "energy",
    "halfspace",
    "l2",
    "likelihood",
    "mahalanobis",
    "neighbors",
    "projection",
    "spatial",
]
VARIANTS = [(name, {}) for name in ABLE] + [
    ("energy", {"kernel": "log"}),
    ("energy", {"kernel": "gaussian"}),
    ("energy", {"metric": "cityblock"}),
    ("likelihood", {"whiten": True}),
    ("mahalanobis", {"estimator": "robust"}),
    ("neighbors", {"gamma": 0.3}),
    ("projection", {"skew": True}),
    ("spatial", {"whiten": False}),
]


def sample(kind, size, dimension, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((size, dimension))
    if kind == "tied":
        rows = (1.5 * rows).round()
    elif kind == "outliers":
        rows[:3] += 1000
    elif kind == "flat":
        rows[:, -1] = 2 * rows[:, 0]
    return rows, rng.integers(0, 5, size)


@pytest.mark.parametrize(("name", "options"), VARIANTS)
@pytest.mark.parametrize(
    ("kind", "dimension"),
    [("plain", 1), ("plain", 2), ("tied", 2), ("tied", 3), ("outliers", 3), ("flat", 3)],
)
def test_whole_weights_are_repeated_rows(name, options, kind, dimension):
    rows, weights = sample(kind, 60, dimension)
    points = np.vstack([rows, rows[:10] / 3 + rows[10:20] / 2])
    weighted = dk.Depth(rows, name, sample_weight=weights, **options)
    repeated = dk.Depth(rows.repeat(weights, axis=0), name, **options)
    assert_allclose(weighted(points), repeated(points), rtol=1e-9, atol=1e-13)
    if weighted.scorer.statistic.sizes[1] > 1:
        patterns = points[40:].reshape(-1, 5, dimension)
        assert_allclose(weighted.pattern(patterns), repeated.pattern(patterns), rtol=1e-9)


@pytest.mark.parametrize("name", ABLE)
@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_medians_of_repeated_rows(name, dimension):
    rows, weights = sample("plain", 31, dimension)
    expected = dk.median(rows.repeat(weights, axis=0), name)
    assert_allclose(dk.median(rows, name, sample_weight=weights), expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["plain", "tied", "flat"])
@pytest.mark.parametrize(("size", "dimension"), [(40, 1), (40, 2), (1500, 2), (40, 3), (20, 4)])
@pytest.mark.parametrize("scale", [1, 0.1])
def test_tukey_regions_and_medians_of_repeated_rows(kind, size, dimension, scale):
    rows, weights = sample(kind, size, dimension)
    repeated = rows.repeat(weights, axis=0)
    for level in (0.01, 0.2):
        ours, expected = (
            dk.region(rows, level, sample_weight=scale * weights),
            dk.region(repeated, level),
        )
        assert ours.exact
        assert_allclose([ours.lower, ours.upper], [expected.lower, expected.upper], atol=1e-8)
        assert_allclose(ours.volume, expected.volume, atol=1e-8)
    assert_allclose(dk.median(rows, sample_weight=scale * weights), dk.median(repeated), atol=1e-7)


def lightest(point, rows, weights):
    """The least weight whose removal leaves the point outside the hull of the rest."""
    holders, weights = brute.minimal_holders(point, rows), [*map(Fraction, weights)]
    cuts = (cut for cut in range(2 ** len(rows)) if all(cut & holder for holder in holders))
    return min(sum(w for i, w in enumerate(weights) if cut >> i & 1) for cut in cuts) / sum(weights)


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_halfspace_depth_with_real_weights_by_brute_force(seed, dimension):
    rng = np.random.default_rng(seed)
    rows, weights = rng.integers(-2, 3, (9, dimension)), rng.lognormal(size=9)
    points = np.vstack([rows[:2], np.zeros(dimension, dtype=int)])
    expected = [float(lightest(point, rows, weights)) for point in points]
    assert_allclose(dk.depth(points, rows, sample_weight=weights), expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize(("size", "dimension"), [(5000, 2), (300, 3), (70, 5), (24, 8)])
@pytest.mark.parametrize("kind", ["plain", "tied"])
def test_the_searches_for_large_tables_take_weights(size, dimension, kind):
    rows, weights = sample(kind, size, dimension)
    points = np.vstack([rows, rows / 4])
    expected = dk.depth(points, rows.repeat(weights, axis=0))
    assert_array_equal(dk.depth(points, rows, sample_weight=weights), expected)
    real = weights * (1 + 1e-9 * np.random.default_rng(1).random(size))
    assert_allclose(dk.depth(points, rows, sample_weight=real), expected, rtol=0, atol=2e-7)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_a_tukey_region_of_real_weights_holds_just_the_deep_points(rng, dimension):
    rows, weights = rng.standard_normal((60, dimension)), rng.lognormal(size=60)
    model = dk.Depth(rows, sample_weight=weights)
    level = np.sort(model(rows))[45]
    corners = dk.Region(model, level).vertices
    centre = corners.mean(axis=0)
    assert (model(centre + 0.9999 * (corners - centre)) >= level).all()
    assert (model(centre + 1.0001 * (corners - centre)) < level).all()
    summit = dk.median(rows, sample_weight=weights)
    assert model(summit[None]) >= model(summit + 0.1 * rng.standard_normal((500, dimension))).max()


def test_real_weights_by_the_formulas(rng):
    rows, weights, x = rng.standard_normal((30, 2)), 1 + rng.random(30), np.array([[0.3, -0.2]])
    fractions, gaps = weights / weights.sum(), x - rows
    lengths = np.hypot(*gaps.T)

    def depth(name, **options):
        return dk.depth(x, rows, name, sample_weight=weights, **options)[0]

    centred = rows - fractions @ rows
    scatter, gap = weights * centred.T @ centred / (weights.sum() - 1), fractions @ gaps
    assert_allclose(depth("mahalanobis"), 1 / (1 + gap @ np.linalg.solve(scatter, gap)))
    assert_allclose(depth("l2", whiten=False), 1 / (1 + fractions @ lengths))
    assert_allclose(depth("spatial", whiten=False), 1 - np.hypot(*(fractions / lengths @ gaps)))
    assert_allclose(depth("likelihood", bandwidth=1), fractions @ stats.norm.pdf(gaps).prod(axis=1))
    energy = fractions @ lengths - fractions @ cdist(rows, rows) @ fractions / 2
    assert_allclose(depth("energy"), 1 / (1 + energy))
    radius = np.quantile(lengths, 0.3, weights=weights, method="inverted_cdf")
    assert_allclose(depth("neighbors", gamma=0.3, eta="negative"), -radius)
    middle = np.quantile(rows[:, 0], 0.5, weights=weights, method="inverted_cdf")
    spread = np.quantile(abs(rows[:, 0] - middle), 0.5, weights=weights, method="inverted_cdf")
    assert_allclose(depth("projection", directions=[[1, 0]]), 1 / (1 + abs(0.3 - middle) / spread))


@pytest.mark.parametrize("name", ABLE)
def test_weights_that_sum_to_one_count_as_many_rows_as_there_are(rng, name):
    rows = rng.standard_normal((40, 2))
    ours = dk.depth(rows, statistic=name, sample_weight=np.full(40, 1 / 40))
    assert_allclose(ours, dk.depth(rows, statistic=name), rtol=1e-9)


@pytest.mark.parametrize("name", ["energy", "halfspace", "neighbors", "spatial"])
def test_the_scale_of_the_weights_does_not_matter(rng, name):
    rows, weights = rng.standard_normal((60, 2)), rng.lognormal(size=60)
    small, large = (dk.depth(rows, statistic=name, sample_weight=k * weights) for k in (1e-9, 1e9))
    assert_allclose(small, large, rtol=1e-9, atol=1e-14)


def test_a_dropped_row_has_no_say_in_ties_or_distances(rng):
    rows = np.float32([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9], [1, 0], [np.pi, np.e]])
    assert dk.depth([0.2, 0.6], rows, sample_weight=[1, 1, 1, 1, 0]) == 0.5
    rows, weights = sample("plain", 20, 2)
    given = dk.depth(
        cdist(rows, rows), statistic="energy", metric="precomputed", sample_weight=weights
    )
    assert_allclose(given, dk.depth(rows, statistic="energy", sample_weight=weights))


def test_a_series_is_matched_by_its_index():
    rows, weights = sample("plain", 20, 2)
    frame = pd.DataFrame(rows, index=[f"r{k}" for k in range(20)])
    series, expected = pd.Series(weights, frame.index), dk.depth(rows, sample_weight=weights)
    found = dk.depth(frame, sample_weight=series[::-1])
    assert found.index.equals(frame.index)
    assert_array_equal(found, expected)
    assert_array_equal(
        pickle.loads(pickle.dumps(dk.Depth(frame, sample_weight=series)))(rows), expected
    )
    fewer = dk.median(frame[3:], sample_weight=series)
    assert_array_equal(fewer, dk.median(rows[3:], sample_weight=weights[3:]))
    with pytest.raises(ValueError, match="by its index: it lacks 'r0'"):
        dk.depth(frame, sample_weight=series[1:])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], "negative, -1, at row 1"),
        ([1, np.nan, 1], "sample_weight has .* row 1"),
        ([1, np.inf, 1], "sample_weight has .* row 1"),
        ([0, 0, 0], "0 for every row"),
        ([1, 1], "each of the reference's 3 rows"),
        (2, "each of the reference's 3 rows"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        dk.depth([1, 2, 3], sample_weight=weights)


def test_a_function_gets_the_weights_that_it_names():
    def gap(pattern, reference, sample_weight=None):
        return abs(pattern.mean() - np.average(reference[:, 0], weights=sample_weight))

    assert dk.Depth([0, 4, 9], gap, sample_weight=[0.3, 0.1, 0]).statistic(3) == pytest.approx(2)
    assert dk.Depth([0, 4], gap).statistic(3) == 1


class Heir(dk.statistics()["mahalanobis"]):
    def score(self, patterns):
        return np.abs(patterns.mean(axis=1) - self.reference.rows.mean(axis=0)).sum(axis=1)


ROWS, WEIGHTS = sample("plain", 30, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"statistic": name}
        for name in dk.statistics().built_in
        if name not in [*ABLE, "function_class"]
    ]
    + [
        {"statistic": Heir},
        {"statistic": lambda pattern, reference, **ignored: 0.0},
        {"statistic": dk.local("spatial")},
        {"statistic": dk.projected(stats.ks_2samp)},
        {"statistic": "mahalanobis", "estimator": "mcd"},
        {"statistic": "energy", "metric": "seuclidean"},
        {"eta": "rank"},
        {"eta": "pvalue"},
    ],
)
def test_other_depths_refuse(options):
    with pytest.raises(ValueError, match="cannot honour sample_weight"):
        dk.Depth(ROWS, sample_weight=WEIGHTS, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda **w: dk.Depth(ROWS, **w).leave_one_out(),
        lambda **w: dk.region(ROWS, coverage=0.5, **w),
        lambda **w: dk.tune(ROWS, "neighbors", **w),
        lambda **w: dk.rank_test(ROWS, ROWS + 1, **w),
        lambda **w: dk.k_sample_test(ROWS, ROWS + 1, **w),
        lambda **w: dk.k_sample_test(ROWS, ROWS + 1, statistic="energy", **w),
        lambda **w: dk.goodness_of_fit(ROWS, stats.multivariate_normal, **w),
        lambda **w: dk.plot.scale_curve(ROWS, **w),
        lambda **w: dk.plot.control_chart(ROWS, ROWS, alpha=0.1, **w),
        lambda **w: dk.learn.DepthOutlierDetector("spatial", options=w).fit(ROWS),
        lambda **w: dk.learn.DepthCovariance(options=w).fit(ROWS),
        lambda **w: dk.Depth(dk.Curves(ROWS), "l2", **w),
        lambda **w: dk.Depth(stats.norm(), **w),
    ],
)
def test_other_tools_refuse(call):
    with pytest.raises((TypeError, ValueError), match="sample_weight"):
        call(sample_weight=WEIGHTS)


@pytest.mark.parametrize("name", ["likelihood", "neighbors"])
@pytest.mark.parametrize(("heavy", "light"), [(1, 1e-9), (10**7, 1)])
def test_light_rows_do_not_set_a_scale(rng, name, heavy, light):
    near, far = rng.standard_normal((400, 2)), 100 * rng.standard_normal((800, 2))
    weights = np.r_[np.full(400, heavy), np.full(800, light)]
    both = dk.Depth(np.vstack([near, far]), name, sample_weight=weights / weights.mean() * 9)
    alone = dk.Depth(near, name, sample_weight=np.full(400, 27))
    assert_allclose(both([[0, 0], [1, 1]]), alone([[0, 0], [1, 1]]), rtol=0.1)


def test_a_median_that_is_not_unique_is_that_of_repeated_rows():
    assert dk.median([0, 1, 2, 10], "spatial", sample_weight=[3, 1, 1, 1]) == pytest.approx(0.5)


def test_far_points_keep_the_keys_of_repeated_rows():
    far = np.array([[[100.0, 0]], [[0, 300]]])
    weighted = dk.Depth(ROWS, "likelihood", sample_weight=WEIGHTS)
    repeated = dk.Depth(ROWS.repeat(WEIGHTS, axis=0), "likelihood")
    assert_allclose(weighted.scores(far).key, repeated.scores(far).key)
