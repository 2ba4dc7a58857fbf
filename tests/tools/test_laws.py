"""Distributions as the reference."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import depthkit as dk

TWO_HUMPS = dk.NormalMixture(
    [0.3, 0.7], [[-2, 0], [1, 1]], [[[1, 0.6], [0.6, 1]], [[2, 0], [0, 0.5]]]
)
ON_LINE = {
    "frozen": stats.gamma(2, scale=0.7),
    "discrete": stats.poisson(2),
    "listed": stats.rv_discrete(values=([0, 0.5, 3], [0.2, 0.5, 0.3])),
    "new": stats.Uniform(a=-1, b=4),
    "mixture": dk.NormalMixture([0.4, 0.6], [0, 3], [1, 0.25]),
}
if hasattr(stats, "Binomial"):  # From SciPy 1.16.
    ON_LINE["new discrete"] = stats.Binomial(n=6, p=0.3)
CLOSED_ON_LINE = [
    *(
        (name, {})
        for name in ("halfspace", "simplicial", "mahalanobis", "triplet", "lens", "cabana")
    ),
    *(
        (name, {})
        for name in ("random_projection", "cramer_von_mises", "baringhaus_franz", "energy")
    ),
    ("directional", {"cdf": "empirical"}),
    ("directional", {"cdf": "normal"}),
    ("energy", {"kernel": "log"}),
    ("neighbors", {"gamma": 0.33}),
    ("likelihood", {"bandwidth": 0.4}),
    ("characteristic_function", {"bandwidth": 1}),
    ("cressie_read", {"width": 1}),
    ("local_simplicial", {"tau": 2}),
    ("function_class", {"functions": lambda x: np.hstack([x <= 1, np.sin(x)])}),
]


def assert_converges(law, name, options, points, size, exact):
    model = dk.Depth(law, name, **options)
    assert model.exact == exact
    rows = model.reference.law.sample(size, np.random.default_rng(1))
    sample = dk.Depth(rows, name, **options)
    assert_allclose(sample(points), model(points), atol=0.03)
    if model.scorer.statistic.sizes[1] > 1 and name not in ("neighbors", "cressie_read"):
        assert sample.pattern(points) == pytest.approx(model.pattern(points), abs=0.03)


@pytest.mark.parametrize("law", ON_LINE)
@pytest.mark.parametrize(
    ("name", "options"), CLOSED_ON_LINE, ids=[name for name, _ in CLOSED_ON_LINE]
)
def test_samples_converge_on_the_line(law, name, options):
    assert_converges(ON_LINE[law], name, options, np.array([0.5, 1, 2.3, 3]), 8000, exact=True)


@pytest.mark.parametrize(
    ("name", "options", "exact"),
    [
        ("halfspace", {}, True),
        ("mahalanobis", {}, True),
        ("likelihood", {"bandwidth": 0.3}, True),
        ("energy", {"kernel": "gaussian", "bandwidth": 0.3}, True),
        ("cressie_read", {"width": 2}, False),
        ("directional", {"cdf": "empirical"}, False),
        ("cramer_von_mises", {}, False),
        ("triplet", {}, False),
        ("zonoid", {}, False),
    ],
    ids=str,
)
def test_samples_converge_to_a_mixture(name, options, exact):
    assert_converges(
        TWO_HUMPS, name, options, np.array([[-2, 0], [0, 0.5], [1, 1], [3, 2]]), 6000, exact
    )


def test_normal_tails_keep_their_precision():
    normal = stats.multivariate_normal([1, 2, 3], np.diag([1, 4, 9]))
    for law, point in ((stats.norm(), 10), (stats.Normal(), -10), (normal, [7, 18, 3])):
        assert dk.depth(point, law) == pytest.approx(special.ndtr(-10), rel=1e-12, abs=0)


def test_the_best_direction_is_found_in_ten_dimensions(rng):
    twin = dk.NormalMixture([0.5, 0.5], np.zeros((2, 10)), [np.diag(np.arange(1, 11))] * 2)
    points = rng.standard_normal((5, 10)) * 2
    assert_allclose(
        dk.depth(points, twin), special.ndtr(-np.sqrt((points**2 / np.arange(1, 11)).sum(axis=1)))
    )
    law = dk.NormalMixture([0.5, 0.5], np.outer([-2, 2], np.ones(10)), [1, 1])
    angles = np.linspace(0, 2 * np.pi, 400_001)
    for point in points:
        along = point.sum() / 10**0.5
        height = along * np.cos(angles) + (point @ point - along**2) ** 0.5 * np.sin(angles)
        tails = sum(special.ndtr(height + side * 40**0.5 * np.cos(angles)) for side in (-1, 1)) / 2
        assert dk.depth(point, law) == pytest.approx(tails.min(), rel=1e-5)


def test_quadrature_is_precise():
    x, normal = np.array([-3, 0, 0.7, 8]), stats.norm()
    mean_distance = 2 * normal.pdf(x) + x * (2 * normal.cdf(x) - 1)
    assert_allclose(
        dk.Depth(normal, "energy").statistic(x), mean_distance - 1 / np.pi**0.5, rtol=1e-9
    )
    assert_allclose(
        dk.depth(x, stats.truncnorm(-30, 30), "likelihood", bandwidth=0.01)[:3],
        stats.norm.pdf(x[:3], scale=1.0001**0.5),
        rtol=1e-7,
    )
    assert dk.depth(0, normal, "neighbors", gamma=0.5) == pytest.approx(1 / (1 + 0.5**0.5))
    assert dk.Depth(normal).pattern_statistic(x) == pytest.approx(
        stats.kstest(x, normal.cdf).statistic
    )


def test_the_generic_path_draws_seeded_samples():
    law = stats.multivariate_t([0, 0], df=3)
    model = dk.Depth(law, draws=500)
    assert not model.exact
    assert (
        model([1, 0]) == dk.depth([1, 0], model.reference.rows) == dk.depth([1, 0], law, draws=500)
    )
    assert dk.depth([1, 0], law, "l2", rng=None) != dk.depth([1, 0], law, "l2", rng=None)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dk.Depth(stats.gamma), "one valid value"),
        (lambda: dk.Depth(stats.norm([0, 1])), "one valid value|one distribution"),
        (lambda: dk.Depth(stats.Normal(mu=[0, 1], sigma=1)), "one distribution"),
        (lambda: dk.Depth(stats.cauchy(), "mahalanobis"), "finite, positive variance"),
        (lambda: dk.Depth(stats.cauchy(), "energy"), "finite mean"),
        (lambda: dk.Depth(stats.vonmises(2)), "vonmises_line"),
        (lambda: dk.Depth(stats.uniform([0, 0, 0], [1, 2, 3])), "one distribution"),
        (lambda: dk.Depth(stats.multivariate_t([0, 0], df=1), "mahalanobis"), "finite, positive"),
        (lambda: dk.Depth(stats.multivariate_t([0, 0], df=1), "l2"), "finite mean"),
        (lambda: dk.Depth(stats.norm()).leave_one_out(), "reference sample"),
        (lambda: dk.NormalMixture([0.5, 0.6], [0, 1], [1, 1]), "sum to 1"),
        (lambda: dk.NormalMixture([1], [[0, 0]], [[[1, 2], [2, 1]]]), "positive definite"),
    ],
)
def test_bad_distributions(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("shift", [0.1, 0.5, -7.25])
@pytest.mark.parametrize("name", ["halfspace", "triplet", "energy", "lens", "l2"])
def test_a_lattice_off_the_integers(name, shift):
    points = np.array([0, 2.5, 3, 4, 5])
    found, expected = (dk.depth(points + s, stats.poisson(3, loc=s), name) for s in (shift, 0))
    assert_allclose(found, expected, atol=0.01 if name == "l2" else 1e-12)


def test_default_bins_give_far_and_impossible_points_the_least_depth():
    impossible, tail, far = dk.depth([-1, 9, 20], stats.gamma(2), "cressie_read")
    assert 0 == impossible < far < tail


@pytest.mark.parametrize("shift", [-1, 0.1])
def test_listed_values_that_are_shifted(shift):
    law = stats.rv_discrete(values=([1, 2, 4], [0.2, 0.5, 0.3]))(loc=shift)
    points = np.round(np.array([1, 2, 4, 3, 5]) + shift, 1)
    for same in (points, points.astype("f4")):
        assert_allclose(dk.depth(same, law), [0.2, 0.7, 0.3, 0.3, 0])


@pytest.mark.parametrize(
    ("law", "twin"),
    [
        (stats.truncate(stats.Normal(), -1, 1), stats.truncnorm(-1, 1)),
        (stats.exp(stats.Normal()), stats.lognorm(1)),
        (stats.abs(stats.Normal()), stats.halfnorm()),
    ],
)
@pytest.mark.parametrize("name", ["halfspace", "cramer_von_mises", "mahalanobis"])
def test_transformed_distributions(law, twin, name):
    assert_allclose(dk.depth([0.2, 0.9], law, name), dk.depth([0.2, 0.9], twin, name), rtol=1e-6)


def test_the_moments_of_a_multivariate_t():
    assert dk.depth([1, 1], stats.multivariate_t([0, 0], df=4), "mahalanobis") == pytest.approx(0.5)
    assert dk.depth([0, 0], stats.multivariate_t([0, 0], df=1), "spatial") > 0.95


@pytest.mark.parametrize("law", [stats.norm(), stats.multivariate_normal([0, 0])])
@pytest.mark.parametrize("name", ["halfspace", "simplicial"])
def test_options_are_checked_where_a_formula_needs_none(law, name):
    with pytest.raises(TypeError, match="exact must be True or False"):
        dk.Depth(law, name, exact="banana")
