"""Energy, neighbours and the graph tests, and every way to give a distance."""

import pickle
import tracemalloc
from collections import Counter
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from scipy.spatial.distance import cdist, pdist
from statsmodels.nonparametric.kernel_density import KDEMultivariate

import depthkit as dk

rng = np.random.default_rng(0)
X, POINTS = np.split(rng.standard_normal((82, 3)), [75])
TIED = np.vstack([X[:30], X[:5]])
ANY_METRIC = [
    "neighbors",
    "energy",
    "likelihood",
    "triplet",
    "lens",
    "spanning_tree",
    "cross_match",
]
KERNELS = [
    ({}, lambda r: -r),
    ({"kernel": "log"}, lambda r: -np.log(r)),
    ({"kernel": "power", "kappa": 0.7}, lambda r: (r**-0.7 - 1) / 0.7),
    ({"kernel": "power", "kappa": -1.5}, lambda r: (r**1.5 - 1) / -1.5),
    (
        {"kernel": "gaussian", "bandwidth": 0.8},
        lambda r: stats.norm.pdf(r, scale=0.8) * stats.norm.pdf(0, scale=0.8) ** 2,
    ),
    *(({"kernel": kernel}, kernel) for kernel in (lambda r: 1 / (1 + r), lambda r: 1 / r)),
]


@pytest.mark.parametrize(("options", "kernel"), KERNELS)
@pytest.mark.parametrize("rows", [X, TIED], ids=["distinct", "tied"])
@pytest.mark.parametrize("pattern", [POINTS[:1], X[:1], POINTS, X[[0, 0, 1]]], ids=len)
def test_energy_is_equation_12(options, kernel, rows, pattern):
    def mean(distances):
        with np.errstate(divide="ignore"):
            values = kernel(distances)
        return values[np.isfinite(values)].mean() if distances.size else 0

    expected = mean(pdist(pattern)) / 2 - mean(cdist(pattern, rows)) + mean(cdist(rows, rows)) / 2
    model = dk.Depth(rows, "energy", diagonal=False, **options)
    assert model.pattern_statistic(pattern) == pytest.approx(expected)
    if len(pattern) > 1 and options in ({}, {"kernel": "power", "kappa": -1.5}):
        expected += (mean(cdist(pattern, pattern)) - mean(pdist(pattern))) / 2
    assert dk.Depth(rows, "energy", **options).pattern_statistic(pattern) == pytest.approx(expected)


def test_energy_does_not_reward_spread(rng):
    model = dk.Depth(rng.standard_normal((200, 2)), "energy", eta="pvalue")
    assert model.pattern([[-100, 0], [100, 0]]) == 0.001


@pytest.mark.filterwarnings("ignore::FutureWarning")  # About a seed that it does not use.
def test_the_reductions_to_energy():
    assert_allclose(dk.depth(POINTS, X, "energy"), dk.depth(POINTS, X, "baringhaus_franz"))
    gaussian = dk.depth(POINTS, X, "energy", kernel="gaussian", bandwidth=0.6, eta="likelihood")
    assert_allclose(gaussian, KDEMultivariate(X, "ccc", bw=[0.6] * 3).pdf(POINTS))
    assert_allclose(gaussian, dk.depth(POINTS, X, "likelihood", bandwidth=0.6))
    whitened = dk.depth(POINTS, X, "likelihood", bandwidth=0.6, whiten=True)
    assert_allclose(
        whitened, stats.gaussian_kde(X.T, 0.6)(POINTS.T) * np.linalg.det(np.cov(X.T)) ** 0.5
    )


def test_cramer_statistics_of_patterns():
    found = dk.Depth(X[:, 0], "baringhaus_franz").pattern_statistic(POINTS[:, 0])
    assert found == pytest.approx(7 * stats.energy_distance(POINTS[:, 0], X[:, 0]) ** 2 / 2)
    means = [
        np.exp(-cdist(a, b, "sqeuclidean") / 8).mean()
        for a, b in ((POINTS, POINTS), (POINTS, X), (X, X))
    ]
    found = dk.Depth(X, "characteristic_function", bandwidth=2).pattern_statistic(POINTS)
    assert found == pytest.approx(7 * np.dot([1, -2, 1], means))
    sampled = dk.Depth(X, "characteristic_function", frequencies=rng.normal(size=(20_000, 3)) / 2)
    assert sampled.pattern_statistic(POINTS) == pytest.approx(found, rel=0.03)


def test_far_points_stay_in_order_past_underflow():
    rows = np.concatenate([X[:, 0], [100, 300, 700]])
    found = dk.depth(rows, statistic="likelihood", bandwidth=1, eta="pvalue")
    assert_array_equal(found[-3:] * 78, [3, 2, 1])


@pytest.mark.parametrize(
    ("size", "dimension", "gamma", "rank"),
    [
        (100, 1, 0.14, 14),
        (100, 4, 0.14, 14),
        (30, 2, None, 2),
        (9, 1, 1, 9),
        (20_000, 2, 0.0005, 10),
        (3000, 9, 0.05, 150),
    ],
)
def test_the_radius_of_the_neighbours(size, dimension, gamma, rank):
    rows, points = np.split(rng.standard_normal((size + 50, dimension)).round(2), [size])
    found = dk.Depth(rows, "neighbors", gamma=gamma).statistic(points)
    assert_allclose(found, np.sort(cdist(points, rows))[:, rank - 1], atol=1e-14)


def test_neighbours_of_a_pattern_tie_as_typed():
    rows, pattern = rng.integers(6, size=(40, 2)), rng.integers(6, size=(15, 2))
    reach = np.sort(cdist(pattern, rows, "sqeuclidean"))[:, [7]]
    found = dk.Depth(rows / 10 + 5, "neighbors", gamma=0.2).pattern_statistic(pattern / 10 + 5)
    assert found == (cdist(pattern, pattern, "sqeuclidean") <= reach).sum()


def test_propositions_1_and_2():
    law = dk.NormalMixture([0.85, 0.15], [3, -3], [1, 1])
    model = dk.Depth(law, "neighbors", gamma=0.05)
    for bracket, sign in (((2, 4), 1), ((-4, -2), 1), ((-2, 1), -1)):
        x = optimize.minimize_scalar(
            lambda x, s=sign: s * model.statistic(x), bounds=bracket, options={"xatol": 1e-8}
        ).x
        ends = x + np.array([-1, 1]) * model.statistic(x)
        assert np.diff(law.cdf(ends)) == pytest.approx(0.05)
        assert law.pdf(ends[0]) == pytest.approx(law.pdf(ends[1]), rel=1e-4)
        assert sign * np.diff(law.pdf(ends + 1e-5) - law.pdf(ends - 1e-5)) < 0
    slopes = np.sign(np.diff(dk.depth(np.linspace(-3, 12, 300), stats.gamma(3), "neighbors")))
    assert list(slopes[np.flatnonzero(np.diff(slopes, prepend=0))]) == [1, -1]


@pytest.mark.parametrize("size", [7, 75, 900])
def test_the_spanning_tree_against_prim(size):
    rows = rng.standard_normal((size, 3))
    distances = cdist(*[np.vstack([rows, POINTS])] * 2)
    reach, source, crossing = distances[0].copy(), np.zeros(size + 7, int), 0
    outside = np.arange(size + 7) > 0
    while outside.any():
        new = np.where(outside, reach, np.inf).argmin()
        outside[new], crossing = False, crossing + ((new >= size) != (source[new] >= size))
        source[distances[new] < reach], reach = new, np.minimum(reach, distances[new])
    found = dk.Depth(rows, "spanning_tree").pattern_statistic(POINTS)
    assert found == pytest.approx(1 - crossing / (2 * 7 * size / (7 + size)))


@pytest.mark.parametrize("size", [5, 6])
def test_the_matching_against_all_matchings(size):
    pool = np.vstack([X[:size], POINTS[:5]])

    @cache
    def best(left):
        if len(left) % 2:
            return min(best(left[:k] + left[k + 1 :]) for k in range(len(left)))
        options = [(0.0, 0)] if not left else []
        for k, other in enumerate(left[1:], 1):
            length, crossing = best(left[1:k] + left[k + 1 :])
            options.append(
                (
                    length + np.linalg.norm(pool[left[0]] - pool[other]),
                    crossing + (left[0] < size <= other),
                )
            )
        return min(options)

    expected = 5 * size / (size + 5 - (size % 2))
    found = dk.Depth(X[:size], "cross_match").pattern_statistic(POINTS[:5])
    assert found == pytest.approx(1 - best(tuple(range(size + 5)))[1] / expected)


@pytest.mark.parametrize("name", ["spanning_tree", "cross_match"])
def test_ties_in_a_graph_favour_neither_sample(name):
    draws = (rng.integers(3, size=(2, 20, 2)) for _ in range(60))
    totals = [dk.Depth(rows, name, rng=rng).pattern_statistic(pattern) for rows, pattern in draws]
    assert abs(np.mean(totals)) < 3 * stats.sem(totals)
    with pytest.raises(ValueError, match="at most"):
        dk.Depth(np.zeros(10**5), name)


def evaluate(model, points, pattern):
    sizes = model.scorer.statistic.sizes
    found = [model(points), model.leave_one_out()] if sizes[0] == 1 else []
    return np.hstack(found + ([model.pattern(pattern)] if sizes[1] > 1 else []))


@pytest.mark.parametrize("name", ANY_METRIC)
@pytest.mark.parametrize("eta", [None, "rank", "pvalue"])
def test_every_way_to_give_a_distance_agrees(name, eta):
    rows, options = X[:25], {"eta": eta, "eta_options": eta and {"resamples": 30}}
    options |= {"dimensions": 3} if name == "likelihood" else {}
    expected = evaluate(dk.Depth(rows, name, metric="minkowski", p=3, **options), POINTS, POINTS)
    full = cdist(*[np.vstack([rows, POINTS])] * 2, "minkowski", p=3)
    given = dk.Depth(full[:25, :25], name, metric="precomputed", **options)
    assert_allclose(evaluate(given, full[25:, :25], full[25:]), expected)
    own = dk.Depth(rows, name, metric=lambda a, b: np.linalg.norm(a - b, 3), **options)
    assert_allclose(evaluate(own, POINTS, POINTS), expected)


@pytest.mark.parametrize(
    ("metric", "fixed"),
    [("seuclidean", {"V": X.var(0, ddof=1)}), ("mahalanobis", {"VI": np.linalg.inv(np.cov(X.T))})],
)
def test_parameters_come_from_the_reference_alone(metric, fixed):
    expected = np.sort(cdist(9 * POINTS, X, metric, **fixed))[:, 3]
    assert_allclose(dk.Depth(X, "neighbors", metric=metric).statistic(9 * POINTS), expected)
    assert_allclose(
        dk.Depth(X, "neighbors", metric=metric, **fixed).statistic(9 * POINTS), expected
    )


def letters_apart(a, b):
    return len(set(a) ^ set(b))


@pytest.mark.parametrize("name", ANY_METRIC)
def test_strings_are_compared_once(name):
    words = [
        "depth",
        "deep",
        "steep",
        "step",
        "stem",
        "system",
        "sister",
        "resist",
        "assist",
        "asset",
        "basset",
        "basket",
    ]
    calls = Counter()

    def counted(a, b):
        calls[frozenset([a, b])] += 1
        return letters_apart(a, b)

    model = dk.Depth(words, name, metric=counted, eta="pvalue", eta_options={"resamples": 50})
    found = evaluate(model, ["steel", "zzz"], ["quiz", "quay", "quo"])
    # When T has ties, a p-value scores each new point against a second reference, one row short.
    assert all(
        count == 1 or (count == 2 and pair & {"steel", "zzz"}) for pair, count in calls.items()
    )
    plain = dk.Depth(words, name, metric=letters_apart, eta="pvalue", eta_options={"resamples": 50})
    assert_array_equal(
        evaluate(pickle.loads(pickle.dumps(plain)), ["steel", "zzz"], ["quiz", "quay", "quo"]),
        found,
    )


def test_shapes_of_objects():
    model = dk.Depth([[1], [1, 2], [2, 3, 4]], "energy", metric=letters_apart)
    assert model([1, 2]) == model([[1, 2], [9]])[0]
    assert model.pattern([[1], [2, 9]]) == model.pattern([[[1], [2, 9]], [[3]]])[0]
    assert type(dk.depth("ab", ["a", "b"], "energy", metric=letters_apart)) is float


@pytest.mark.parametrize(
    ("reference", "metric", "message"),
    [
        (X, "precomputed", "negative distance"),
        (abs(X), "precomputed", r"\(m, m\)"),
        (abs(X[:3]), "precomputed", "symmetric"),
        (np.vstack([X, [0, 0, 0]]), "cosine", "undefined"),
        (X, lambda a, b: -1, "gave -1"),
        (["a", "b"], lambda a, b: a - b, "failed on '.' and '.'"),
    ],
)
def test_bad_distances(reference, metric, message):
    with pytest.raises(ValueError, match=message):
        dk.depth(reference, statistic="lens", metric=metric)


@pytest.mark.parametrize("name", ["neighbors", "energy", "likelihood"])
def test_memory_is_bounded(name):
    rows = rng.standard_normal((12_000, 8))
    tracemalloc.start()
    dk.depth(rows, statistic=name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize("spread", [1, 1e-2, 1e-9])
def test_matrix_products_keep_small_distances(spread):
    rows = spread * rng.standard_normal((2000, 8)) + rng.integers(2, size=(2000, 8)) + 1e3
    targets = dk.Depth(rows, "energy").reference.metric.targets(rows, 0.7)
    assert_allclose(targets(rows[:50]), cdist(rows[:50], rows, "sqeuclidean") / 0.49, rtol=1e-13)


def test_precomputed_frames_are_matched_by_name():
    import pandas as pd

    table = pd.DataFrame(cdist(X, X))
    found, expected = (
        dk.depth(t, table, "lens", metric="precomputed") for t in (table.iloc[:3, ::-1], table[:3])
    )
    assert_array_equal(found, expected)
    with pytest.raises(ValueError, match=r"VI has shape \(1, 1\)"):
        dk.Depth(X, "lens", metric="mahalanobis", VI=np.eye(1))


def test_a_density_that_overflows_is_pointed_out():
    wide = rng.standard_normal((30, 500)) / 100
    with pytest.warns(UserWarning, match="dimensions=1"):
        dk.depth(wide, statistic="likelihood")
    with pytest.raises(ValueError, match="overflows"):
        dk.depth(wide, statistic="energy", kernel="gaussian")
    assert len(set(dk.depth(wide, statistic="likelihood", eta="pvalue"))) > 25
