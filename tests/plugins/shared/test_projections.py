"""Statistics along directions, against their definitions and against SciPy and statsmodels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, optimize, special, stats
from statsmodels.stats.diagnostic import anderson_statistic

import depthkit as dk

rng = np.random.default_rng(0)
LINE, SAMPLE = rng.normal(size=40).round(1), rng.normal(0.3, size=9).round(1)
X, POINTS = rng.gamma(2, size=(60, 3)) @ rng.normal(size=(3, 3)), rng.normal(size=(8, 3)) * 2
AXES = rng.normal(size=(5, 3))
AXES /= np.linalg.norm(AXES, axis=1, keepdims=True)


def ranks(values, rows):
    return np.array(
        [((rows < x).sum() + (rows == x).sum() / 2 + 0.5) / (len(rows) + 1) for x in values]
    )


def test_random_projection_is_the_largest_ks_distance():
    expected = max(stats.ks_2samp(POINTS @ axis, X @ axis).statistic for axis in AXES)
    assert dk.Depth(X, "random_projection", directions=AXES).pattern_statistic(
        POINTS
    ) == pytest.approx(expected)
    assert_array_equal(dk.depth(SAMPLE, LINE, "random_projection"), dk.depth(SAMPLE, LINE))
    excess = dk.depth(X, X, "random_projection", directions=50_000) - dk.depth(X)
    assert 0 <= excess.min() <= excess.mean() < 0.005


def test_projections_of_different_rows_tie_as_typed(iris):
    options = {"statistic": "random_projection", "directions": [[1, 1, 0, 0], [1, -2, 3, 0]]}
    heights = np.round(10 * iris) @ np.transpose(options["directions"])
    expected = np.minimum(dk.depth(heights[:, 0]), dk.depth(heights[:, 1]))
    assert_array_equal(dk.depth(iris, **options), expected)


def test_curves_are_projected_by_the_integral():
    times = np.sort(rng.random(12))
    curves, shapes = rng.normal(size=(30, 12)).cumsum(axis=1), np.array([times, np.cos(9 * times)])
    heights = integrate.trapezoid(curves[:, None] * shapes, times)
    found = dk.depth(curves, statistic="random_projection", directions=shapes, times=times)
    assert_array_equal(found, np.minimum(dk.depth(heights[:, 0]), dk.depth(heights[:, 1])))
    with pytest.raises(ValueError, match="times must rise"):
        dk.Depth(curves, "random_projection", times=times[::-1])


@pytest.mark.parametrize(
    ("options", "weight"),
    [
        ({}, lambda u: 1),
        ({"weight": "anderson_darling"}, lambda u: 1 / (u * (1 - u))),
        *(
            ({"weight": "makhoukhi", "beta": b}, lambda u, b=b: u ** (2 * b))
            for b in (-0.9, -0.5, 1.5)
        ),
        *(({"weight": h}, h) for h in (np.exp, lambda u: 1 / (u * (1 - u)))),
    ],
)
@pytest.mark.parametrize("size", [1, 9])
def test_cramer_von_mises_is_its_integral(options, weight, size):
    u = ranks(SAMPLE[:size], LINE)
    expected = integrate.quad(lambda t: ((u <= t).mean() - t) ** 2 * weight(t), 0, 1, points=u)[0]
    found = dk.Depth(LINE, "cramer_von_mises", **options).pattern_statistic(SAMPLE[:size])
    assert found == pytest.approx(size * expected, rel=1e-7)


def test_cramer_von_mises_against_scipy_and_statsmodels():
    law = stats.logistic(0.2, 2)
    uniform, weighted = (
        dk.Depth(law, "cramer_von_mises", weight=w) for w in ("uniform", "anderson_darling")
    )
    assert uniform.pattern_statistic(SAMPLE) == pytest.approx(
        stats.cramervonmises(SAMPLE, law.cdf).statistic
    )
    expected = anderson_statistic(SAMPLE, stats.logistic, fit=False, params=(0.2, 2))
    assert weighted.pattern_statistic(SAMPLE) == pytest.approx(expected)
    # The paper's reduction to simplicial depth, as corrected.
    assert_allclose(
        2 * np.exp(-1 - weighted.statistic(SAMPLE)), dk.depth(SAMPLE, law, "simplicial")
    )


def test_cramer_von_mises_tends_to_the_mean_angle():
    rows = rng.normal(size=(1500, 3))
    units = (rows - POINTS[0]) / np.linalg.norm(rows - POINTS[0], axis=1, keepdims=True)
    expected = 1 / 3 - np.arccos((units @ units.T).clip(-1, 1)).mean() / (2 * np.pi)
    found = dk.Depth(rows, "cramer_von_mises", directions=20_000).statistic(POINTS[0])
    assert found == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("shape", [None, lambda u: 1.0, lambda u: np.cos(7 * u)])
@pytest.mark.parametrize("size", [1, 2, 9])
def test_cabana_is_its_supremum(shape, size):
    a = shape or (lambda u: 1.0)

    def peak(u):
        def process(s):
            drift = [integrate.quad(lambda t: a(t) / (1 - t), 0, min(x, s))[0] for x in u]
            return abs(np.mean([a(x) * (x <= s) for x in u]) - np.mean(drift))

        return max(map(process, [*u, *(u - 1e-12), *(np.pi * np.array([1, 3]) / 14)]))

    u = ranks(SAMPLE[:size], LINE)
    found = dk.Depth(LINE, "cabana", score=shape).pattern_statistic(SAMPLE[:size])
    assert found == pytest.approx(max(peak(u), peak(1 - u)), rel=1e-5)


def fgld(heights):
    m = len(heights)
    i, psi = np.arange(1, m + 1), special.digamma
    design = np.column_stack(
        [i * 0 + 1, i / (m + 1), psi(i) - psi(m + 1), psi(m + 1) - psi(m - i + 1)]
    )
    theta = optimize.lsq_linear(design, np.sort(heights), ([-np.inf, 0, 0, 0], np.inf), "bvls").x

    def gap(u, t):
        return theta @ [1, u, np.log(u), -np.log1p(-u)] - t

    def cdf(t):
        ends = 1e-300, 1 - 1e-16
        inside = gap(ends[0], t) < 0 < gap(ends[1], t)
        return optimize.brentq(gap, *ends, args=t, xtol=1e-15) if inside else float(gap(0.5, t) < 0)

    return np.vectorize(cdf)


def kde(heights):
    h = 0.9 * min(heights.std(ddof=1), stats.iqr(heights) / 1.34) * len(heights) ** -0.2
    return lambda t: special.ndtr((t[:, None] - heights) / h).mean(axis=1)


FITS = {
    "normal": lambda heights: stats.norm(heights.mean(), heights.std(ddof=1)).cdf,
    "fgld": fgld,
    "kde": kde,
    "empirical": lambda heights: (
        lambda t: stats.percentileofscore(heights.round(9), t.round(9), "mean") / 100
    ),
}


@pytest.mark.parametrize("cdf", FITS)
@pytest.mark.parametrize("whiten", [True, False])
@pytest.mark.parametrize(
    "rows", [X, rng.random((50, 3)), rng.standard_cauchy((80, 3))], ids=["gamma", "box", "cauchy"]
)
def test_directional_is_its_definition(cdf, whiten, rows):
    values, vectors = np.linalg.eigh(np.corrcoef(rows.T))
    matrix = (
        vectors / np.sqrt(values) @ vectors.T / rows.std(axis=0)[:, None] if whiten else np.eye(3)
    )
    points = np.vstack([POINTS, rows[:20], 40 * POINTS])
    fractions = [FITS[cdf](rows @ matrix @ axis)(points @ matrix @ axis) for axis in AXES]
    expected = 1 - np.abs(2 * np.array(fractions) - 1).mean(axis=0)
    for option in (cdf, FITS[cdf]):
        found = dk.depth(points, rows, "directional", cdf=option, directions=AXES, whiten=whiten)
        assert_allclose(found, expected, rtol=0, atol=1e-6 if cdf == "kde" else 1e-10)


def test_directional_with_normal_marginals_tends_to_its_limit():
    distances = np.sqrt(dk.Depth(X[:, :2], "mahalanobis").statistic(POINTS[:, :2]))
    expected = [
        integrate.quad(lambda a, r=r: 4 / np.pi * special.ndtr(-r * np.cos(a)), 0, np.pi / 2)[0]
        for r in distances
    ]
    assert_allclose(
        dk.depth(POINTS[:, :2], X[:, :2], "directional", cdf="normal"), expected, atol=1e-5
    )
    assert dk.depth(12, [1, 2, 3], "directional", cdf="normal") == pytest.approx(
        2 * special.ndtr(-10), rel=1e-8, abs=0
    )


def test_the_mahalanobis_identity():
    """On whitened data the mean of (sᵀx − sᵀμ)² is r²/d."""
    options = {"cdf": lambda heights: lambda t: 0.5 + (t - heights.mean()) ** 2 / 1e4}
    found = dk.Depth(X[:, :2], "directional", **options).statistic(POINTS[:, :2]) * 1e4 / 2
    assert_allclose(
        found, dk.Depth(X[:, :2], "mahalanobis").statistic(POINTS[:, :2]) / 2, rtol=1e-8
    )


@pytest.mark.parametrize("size", [59, 60])
def test_projection_depth_is_its_definition(size):
    heights = X[:size] @ AXES.T
    spreads = stats.median_abs_deviation(heights)
    worst = (np.abs(POINTS @ AXES.T - np.median(heights, axis=0)) / spreads).max(axis=1)
    assert_allclose(dk.depth(POINTS, X[:size], "projection", directions=AXES), 1 / (1 + worst))


def test_projection_depth_is_not_masked_by_outliers():
    rows = rng.normal(size=(200, 4))
    clean = dk.depth(rows[:20], rows, "projection")
    found = dk.depth(rows[:20], np.vstack([rows, 1e9 + rows[:3]]), "projection")
    assert_allclose(found, clean, rtol=0.15)
    assert_array_equal(dk.depth([1, 2], [1, 1, 1, 5], "projection"), [1, 0])


@pytest.mark.parametrize("alpha", [np.inf, 2, 1.5])
def test_function_class(alpha):
    def functions(x):
        return np.exp(1j * x @ AXES.T)

    gaps, measure = abs(functions(POINTS).mean(axis=0) - functions(X).mean(axis=0)), np.arange(5)
    options = {} if alpha == np.inf else {"alpha": alpha, "measure": measure}
    expected = gaps.max() if alpha == np.inf else 8 ** (alpha / 2) * measure @ gaps**alpha
    assert dk.Depth(X, "function_class", functions=functions, **options).pattern_statistic(
        POINTS
    ) == pytest.approx(expected)
    at_frequencies = dk.Depth(X, "characteristic_function", frequencies=AXES).pattern_statistic(
        POINTS
    )
    assert at_frequencies == pytest.approx(8 * np.mean(gaps**2))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("random_projection", {}),
        ("cramer_von_mises", {}),
        ("cramer_von_mises", {"weight": "anderson_darling"}),
        ("cramer_von_mises", {"weight": "makhoukhi", "beta": 1}),
        ("cabana", {}),
        ("cabana", {"score": lambda u: np.cos(7 * u)}),
    ],
)
@pytest.mark.parametrize("rows", [X, np.round(X / 4), np.round(X[:, :1] / 3)], ids="abc")
@pytest.mark.parametrize("size", [1, 7, 45])
def test_the_walk_over_splits_equals_a_fit_for_each(name, options, rows, size):
    pool = dk.Scorer(name, dk.Reference(rows), {"directions": 4, **options})
    splits = np.argsort(np.random.default_rng(0).random((4, len(rows))))[:, :size]
    expected = [pool.without(split).score(rows[None, split]).varying[0] for split in splits]
    assert_allclose(pool.score_splits(splits), expected, atol=1e-12)


def test_equal_points_spread_over_the_weight_that_they_tie_with():
    """A pattern in the distribution's own proportions fits as well as any can."""
    model = dk.Depth(stats.bernoulli(0.25), "cramer_von_mises")
    assert model.pattern_statistic([0] * 15 + [1] * 5) == pytest.approx(1 / (12 * 20))


@pytest.mark.parametrize("size", [59, 60])
def test_projection_depth_with_a_scale_for_each_side(size):
    heights, points, half = np.sort(X[:size] @ AXES.T, axis=0), POINTS @ AXES.T, (size + 1) // 2
    middle, low, high = (
        np.median(part, axis=0) for part in (heights, heights[:half], heights[-half:])
    )
    expected = np.maximum((points - middle) / (high - middle), (middle - points) / (middle - low))
    model = dk.Depth(X[:size], "projection", directions=AXES, skew=True)
    assert_allclose(model.statistic(POINTS), expected.max(axis=1))
    law = stats.expon()
    assert_allclose(dk.depth(law.ppf([0.25, 0.75]), law, "projection", skew=True), 0.5)
