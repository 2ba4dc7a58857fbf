import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import depthkit as dk

X, PATTERN = np.split(np.random.default_rng(0).random((400, 2)), [340])
NAMES = [
    "pearson",
    "log-likelihood",
    "freeman-tukey",
    "mod-log-likelihood",
    "neyman",
    "cressie-read",
]


@pytest.mark.parametrize("power", [*NAMES, 2.5, -0.3, -1.7])
@pytest.mark.parametrize(
    "cells",
    [
        {"width": 0.5},
        {"bins": [0, 0.5, 1]},
        {"bins": [[0, 0.5, 1], [-np.inf, 0.5, np.inf]]},
        {"bins": lambda x: x > 0.5},
        {"bins": lambda x: np.array(["a", "bb", "c", "d"])[(x > 0.5) @ [1, 2]]},
    ],
)
def test_against_scipy(power, cells):
    observed, counts = (np.histogramdd(part, [[0, 0.5, 1]] * 2)[0].ravel() for part in (PATTERN, X))
    expected = stats.power_divergence(observed, counts * 60 / 340, lambda_=power).statistic
    assert dk.Depth(X, "cressie_read", lambda_=power, **cells).pattern_statistic(
        PATTERN
    ) == pytest.approx(expected)


def test_a_count_of_bins_is_numpys_histogram():
    for bins in (3, [2, 5]):
        found = dk.depth(X, statistic="cressie_read", bins=bins)
        counts = np.histogramdd(X, bins)[0]
        assert_allclose(
            np.sort(found),
            np.repeat(np.sort(counts.ravel()), np.sort(counts.ravel()).astype(int)) / 340,
        )


def test_empty_cells():
    def total(power, pattern):
        return dk.Depth([0.5, 1.5], "cressie_read", width=1, lambda_=power).pattern_statistic(
            pattern
        )

    assert [total(power, [0.5, 9]) for power in (1, 0, -1, -2)] == [np.inf] * 4
    assert total(-0.5, [9]) == pytest.approx(8)
    assert total(-1, [0.5, 1.5, 9]) == pytest.approx(2 * 3 * np.log(1.5))
    assert dk.depth(9, [0.5, 1.5], "cressie_read") == 0
    with pytest.raises(ValueError, match="empty cell"):
        total(-1, [0.5])


def test_edges_fall_as_typed():
    assert_array_equal(
        dk.depth([0.3, 0.7, 0.29], [0.35, 0.75], "cressie_read", width=0.1), [0.5, 0.5, 0]
    )


def test_many_dimensions_and_leaving_out(rng):
    rows = rng.standard_normal((60, 10)) * [1, 1, *[0] * 8]
    expected = [
        dk.depth(rows[k], np.delete(rows, k, axis=0), "cressie_read", bins=3) for k in range(60)
    ]
    found = dk.Depth(rows, "cressie_read", bins=3).leave_one_out()
    assert_array_equal(found == 0, np.equal(expected, 0))
    assert_allclose(found, expected)
    with pytest.warns(UserWarning, match="5000 of the 5000 rows"):
        found = dk.depth(rng.standard_normal((5000, 30)), statistic="cressie_read", bins=1000)
    assert found.max() == pytest.approx(1 / 5000)


def test_cells_of_a_correlated_normal_repeat_and_are_right():
    law = stats.multivariate_normal(cov=[[1, 0.5, 0.2], [0.5, 2, -0.6], [0.2, -0.6, 1]])
    corners = np.array([[0, 0, 0], [1, -1, 0], [-2, 1, -1]])
    found = dk.depth(corners + 0.5, law, "cressie_read", width=1)
    assert_array_equal(found, [dk.depth(c + 0.5, law, "cressie_read", width=1) for c in corners])
    assert_allclose(found, law.cdf(corners + 1, lower_limit=corners), rtol=1e-3, atol=2e-5)
