import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import depthkit as dk

pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth")
RNG = np.random.default_rng(0)
GRID = np.array([0, 1, 2, 5, 9.0])
VALUES = RNG.standard_normal((26, 5, 2)).cumsum(axis=1).round(1)
VALUES[:, 1:][RNG.random((26, 4)) < 0.2] = np.nan


def mean_gap(pattern, reference, power=2):
    return np.linalg.norm(pattern.mean(0) - reference.mean(0)) ** power


def brute(x, rows, statistic, reduce, **options):
    times = np.flatnonzero(~np.isnan(x[:, 0]))
    found = [
        dk.depth(x[[t]], rows[~np.isnan(rows[:, t, 0]), t], statistic, **options)[0] for t in times
    ]
    return min(found) if reduce == "min" else np.average(found, weights=np.gradient(GRID)[times])


@pytest.mark.parametrize(
    ("statistic", "options"),
    [
        ("halfspace", {}),
        ("simplicial", {}),
        ("spatial", {"whiten": False}),
        ("likelihood", {"bandwidth": 1}),
        (mean_gap, {"power": 1}),
    ],
)
@pytest.mark.parametrize("reduce", ["mean", "min"])
@pytest.mark.parametrize("channels", [1, 2])
def test_the_definition(statistic, options, reduce, channels):
    rows, new = np.split(VALUES[..., :channels], [20])
    lifted, curves = dk.integrated(statistic, reduce), dk.Curves(rows, GRID)
    model = dk.Depth(curves, lifted, **options)
    assert_allclose(model(new), [brute(x, rows, statistic, reduce, **options) for x in new])
    assert_allclose(dk.depth(curves, statistic=lifted, **options), model(rows))
    expected = [
        brute(rows[k], np.delete(rows, k, 0), statistic, reduce, **options) for k in range(3)
    ]
    assert_allclose(model.leave_one_out()[:3], expected)


def test_a_test_of_scipys_and_the_contract():
    rows = VALUES[:, :1, 0] + np.arange(3)
    found = dk.depth(dk.Curves(rows), statistic=dk.integrated(stats.ttest_ind))
    assert_allclose(found, dk.depth(rows[:, 0], statistic=stats.ttest_ind))
    assert dk.testing.check_statistic(dk.integrated(mean_gap), dimension=3) is None


def test_bad_input():
    with pytest.raises(ValueError, match="Unknown reduce 'max'"):
        dk.integrated("halfspace", "max")
    with pytest.raises(ValueError, match="takes only patterns"):
        dk.Depth(dk.Curves(VALUES), dk.integrated("spanning_tree"))
    with pytest.raises(TypeError, match="Did you mean 'power'"):
        dk.Depth(dk.Curves(VALUES), dk.integrated(mean_gap), powr=1)
    with pytest.raises(ValueError, match="only where too few others"):
        dk.depth([np.nan, 1], dk.Curves([[1, np.nan], [2, np.nan], [3, 5]]))
