import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

import depthkit as dk

LAW = dk.NormalMixture([0.85, 0.15], [3, -3], [1, 1])


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        ("neighbors", {"gamma": 0.14}),
        ("triplet", {"weights": (0, 0.6, 0.4)}),
        ("local_simplicial", {"tau": 3.5}),
    ],
)
def test_the_papers_choices(statistic, expected):
    assert dk.tune(LAW, statistic, box=[(-10, 10)]).options == expected


def test_the_criterion_for_a_distribution_rises_as_the_bandwidth_falls():
    result = dk.tune(LAW, "likelihood", box=(-10, 10), grid={"bandwidth": [1, 0.3, 0.055, 0.001]})
    scores = [row["score"] for row in result.table]
    assert scores == sorted(scores)
    assert result.score == pytest.approx(LAW.pdf(np.linspace(-10, 10, 100_000)).std(), rel=1e-4)


@pytest.mark.parametrize("dimension", [1, 2, 10])
def test_a_gaussian_kernel_against_its_closed_form(rng, dimension):
    rows, bandwidths = rng.standard_normal((200, dimension)), [0.1, 0.3, 0.5, 0.7, 1, 1.5]
    squares, volume = cdist(rows, rows, "sqeuclidean"), 24.0**dimension

    def kernel(h):
        return np.exp(-squares / (2 * h * h)) / (2 * np.pi * h * h) ** (dimension / 2)

    def criterion(h):
        left_out = kernel(h)[~np.eye(200, dtype=bool)].mean()
        return (
            (left_out - 1 / volume)
            / volume
            / np.sqrt(kernel(2**0.5 * h).mean() / volume - volume**-2)
        )

    result = dk.tune(
        rows, "likelihood", box=[(-12, 12)] * dimension, grid={"bandwidth": bandwidths}
    )
    expected = np.array([criterion(h) for h in bandwidths])
    assert_allclose(
        [row["score"] for row in result.table], expected, rtol=0.05, atol=1e-3 * expected.max()
    )
    assert expected[bandwidths.index(result.options["bandwidth"])] > 0.99 * expected.max()


@pytest.mark.parametrize(
    ("statistic", "grid"),
    [
        ("neighbors", {"gamma": [0.05, 0.31]}),
        ("triplet", {"weights": [(1, 0, 0), (0, 1, 2)]}),
        ("likelihood", {"bandwidth": [0.2, 1]}),
    ],
)
def test_shared_work_changes_no_score(rng, statistic, grid):
    rows = rng.standard_normal((40, 2))
    shared, apart = (
        dk.tune(rows, statistic, grid=grid | more) for more in ({}, {"metric": ["euclidean"]})
    )
    assert_allclose(*([row["score"] for row in result.table] for result in (shared, apart)))


def test_a_plain_function_and_a_distribution_as_the_weight(rng):
    def gap(pattern, reference, shift):
        return np.tanh(abs(pattern.mean() - shift))

    assert dk.tune(
        rng.normal(1, size=200), gap, box=stats.norm(0, 4), grid={"shift": [-1, 0, 1, 2]}
    ).options == {"shift": 1}


def test_the_default_search_finds_the_scale_of_clusters(rng):
    rows = rng.standard_normal((150, 2)) / 10 + 5 * rng.integers(2, size=(150, 1))
    assert 0.02 < dk.tune(rows, "likelihood").options["bandwidth"] < 0.15


@pytest.mark.parametrize(
    ("statistic", "options", "message"),
    [
        ("halfspace", {}, "Give a grid"),
        ("neighbors", {"grid": {"gama": [0.1]}}, "Did you mean 'gamma'"),
        ("neighbors", {"grid": {"gamma": 0.1}}, "lists of candidates"),
        ("neighbors", {"grid": {"gamma": [0.1]}, "gamma": 0.2}, "both"),
        ("neighbors", {"box": [(1, 0)]}, "low < high"),
        ("neighbors", {"box": [(50, 60)]}, "holds none"),
        ("cressie_read", {"grid": {"bins": [2, 3]}}, "infinite"),
    ],
)
def test_bad_searches(statistic, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dk.tune([1, 2, 4, 8], statistic, **options)


@pytest.mark.parametrize("dimension", [1, 2])
def test_neither_rounding_nor_a_wild_row_collapses_the_bandwidth(rng, dimension):
    rows = rng.standard_normal((200, dimension))
    for odd in (rows.round(), np.vstack([rows, [1e6] * dimension])):
        assert 0.2 <= dk.tune(odd, "likelihood").options["bandwidth"] <= 1.5
