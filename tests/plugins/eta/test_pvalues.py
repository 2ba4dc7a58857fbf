"""P-values of points hold their size and have power, for any statistic and any kind of data."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist

import depthkit as dk

DATA = {
    "normal": lambda rng, m: rng.standard_normal((m, 3)),
    "bits": lambda rng, m: rng.integers(2, size=(m, 6)),
    "ratings": lambda rng, m: rng.binomial(4, 0.5, (m, 3)),
    "sparse": lambda rng, m: rng.random((m, 100)) < 0.02,
    "skewed": lambda rng, m: rng.exponential(size=(m, 30)),
    "wide": lambda rng, m: rng.standard_normal((m, 200)),
}
STATISTICS = {
    "likelihood": ("likelihood", {}),
    "neighbors": ("neighbors", {}),
    "cabana": ("cabana", {"directions": 20}),
    "projection": ("projection", {"directions": 20}),
    "a sum": (lambda p, r: cdist(p, r).sum(), {}),
    "minus a sum": (lambda p, r: -np.exp(-cdist(p, r) / 20).sum(), {}),
    "a count": (lambda p, r: (cdist(p, r) > 1.5).sum(), {}),
}


def check_size_and_power(pvalues, draw, rng):
    """Ties and folds make a p-value conservative, but must leave it a fifth of its size."""
    rates = []
    for _ in range(24):
        rows, fresh = np.split(draw(rng, 200) * 1.0, [99])
        found = pvalues(np.vstack([fresh, np.full(rows.shape[1], 1e6)]), rows)
        assert found[-1] == 1 / 100
        rates.append((found[:-1] <= 0.05).mean())
    assert 0.01 <= np.mean(rates) <= 0.05 + 3 * stats.sem(rates)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("name", STATISTICS)
def test_size_and_power(rng, name, kind):
    statistic, options = STATISTICS[name]
    check_size_and_power(
        lambda points, rows: dk.depth(points, rows, statistic, eta="pvalue", **options),
        DATA[kind],
        rng,
    )


@pytest.mark.parametrize("kind", DATA)
def test_size_and_power_of_the_detector(rng, kind):
    detector = dk.learn.DepthOutlierDetector(alpha=0.05)
    check_size_and_power(lambda points, rows: detector.fit(rows).pvalues(points), DATA[kind], rng)


def test_a_sum_over_few_wide_rows(rng):
    def rate():
        rows, fresh = np.split(rng.standard_normal((99, 200)), [39])
        return (dk.depth(fresh, rows, STATISTICS["a sum"][0], eta="pvalue") <= 0.05).mean()

    rates = [rate() for _ in range(100)]
    assert abs(np.mean(rates) - 0.05) < 3 * stats.sem(rates)


@pytest.mark.parametrize("name", ["halfspace", "zonoid", "simplicial"])
def test_points_outside_the_hull_are_told_apart(rng, name):
    def rate():
        rows, fresh = np.split(rng.standard_normal((139, 3)), [59])
        found = dk.depth(np.vstack([fresh, [1e6] * 3]), rows, name, eta="pvalue")
        assert found[-1] == 1 / 60
        return (found[:-1] <= 0.05).mean()

    rates = [rate() for _ in range(60)]
    assert abs(np.mean(rates) - 0.05) < 3 * stats.sem(rates)


def test_an_absurd_point_under_any_reference(rng):
    rows = rng.standard_normal((30, 4))
    assert dk.depth([1e6] * 60, rng.standard_normal((30, 60)), "spatial", eta="pvalue") == 1 / 31
    far = np.full(30, 1e6)
    assert dk.depth(far, cdist(rows, rows), "lens", metric="precomputed", eta="pvalue") == 1 / 31
    law = stats.multivariate_t([0, 0], df=9)
    assert dk.depth([1e6, 0], law, eta="pvalue", draws=100) == 1 / 10_000


@pytest.mark.parametrize("eta", ["pvalue", "rank"])
@pytest.mark.parametrize("kind", ["normal", "ratings"])
@pytest.mark.parametrize("name", ["halfspace", "likelihood", "projection"])
@pytest.mark.parametrize("resamples", [20, 9999])
def test_a_point_gets_the_same_value_in_any_company(rng, eta, kind, name, resamples):
    points = DATA[kind](rng, 70)

    def prepared():
        return dk.Depth(points[:60], name, eta=eta, eta_options={"resamples": resamples})

    together, apart = prepared()(points), prepared()
    assert_array_equal([apart(point) for point in points[::-1]], together[::-1])
    assert_array_equal(prepared()(points[:60]), together[:60])
    assert_array_equal(prepared().leave_one_out(), together[:60])


def test_a_wild_row_gets_the_least_pvalue_on_its_own(rng):
    for rows in (rng.standard_normal((100, 10)), rng.integers(1, 6, (100, 3))):
        rows[0] += 10
        assert dk.depth(rows[0], rows, "likelihood", eta="pvalue") == 0.01


def test_planes_leave_ranks_uniform_where_rows_are_few(rng):
    def ranks():
        rows, fresh = np.split(rng.standard_normal((139, 30)), [99])
        return dk.depth(fresh, rows, "projection", eta="rank", directions=100)

    assert np.mean([ranks() for _ in range(15)]) == pytest.approx(0.5, abs=0.06)


def test_an_absurd_point_beats_rows_that_only_a_fold_finds_infinitely_far():
    rng = np.random.default_rng(22)
    rows = (rng.random((39, 3)) < 0.3) * rng.exponential(size=(39, 3))
    assert dk.depth([1e6] * 3, rows, "projection", eta="pvalue") == 1 / 40


def test_an_equal_object_is_a_copy():
    sets = [{k, k + 1} for k in (0, 1, 2, 3, 4, 5, 20)]
    model = dk.Depth(sets, "energy", eta="pvalue", metric=lambda a, b: abs(min(a) - min(b)))
    assert model([sets[-1], {20, 21}]).tolist() == [1 / 7, 1 / 7]


def test_held_out_points_take_the_place_of_the_rows(rng):
    rows, held_out, points = rng.standard_normal((3, 30, 2))
    totals = dk.Depth(rows, "mahalanobis").statistic
    expected = (1 + (totals(held_out) >= totals(points)[:, None]).sum(axis=1)) / 31
    found = dk.depth(points, rows, "mahalanobis", eta="pvalue", eta_options={"held_out": held_out})
    np.testing.assert_array_equal(found, expected)
