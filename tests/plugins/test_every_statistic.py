"""The rules for every depth, over every built-in statistic and every awkward kind of input."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import depthkit as dk

BUILT_INS = sorted(
    n for n, kind in dk.statistics().items() if kind.__module__.startswith("depthkit_plugins")
)
REQUIRED = {"function_class": {"functions": lambda x: np.tanh(x)}}
VARIANTS = [
    *((name, {}) for name in BUILT_INS),
    *((name, {"exact": False}) for name in ("halfspace", "simplicial", "local_simplicial", "oja")),
    *(("directional", {"cdf": cdf}) for cdf in ("normal", "kde", "empirical")),
    *(("directional", {"cdf": cdf, "whiten": False}) for cdf in ("fgld", "empirical")),
    *(("energy", {"kernel": kernel}) for kernel in ("log", "power", "gaussian")),
    *((name, {"whiten": whiten}) for name in ("spatial", "l2") for whiten in (False, True)),
    *(("cressie_read", {"lambda_": power}) for power in (0, -0.5)),
    *(("neighbors", {"metric": metric}) for metric in ("cityblock", "mahalanobis")),
    ("cramer_von_mises", {"weight": "anderson_darling"}),
    ("cramer_von_mises", {"weight": "makhoukhi", "beta": 1}),
    ("likelihood", {"whiten": True}),
    *(("mahalanobis", {"estimator": estimator}) for estimator in ("mcd", "robust")),
]
COUNTING = [
    "halfspace",
    "simplicial",
    "lens",
    "spherical",
    "triplet",
    "peeling",
    "random_projection",
]
AFFINE = [
    "halfspace",
    "simplicial",
    "mahalanobis",
    "spatial",
    "l2",
    "oja",
    "zonoid",
    "peeling",
    "projection",
]
IN_THE_HULL = [
    "mahalanobis",
    "spatial",
    "l2",
    "oja",
    "zonoid",
    "peeling",
    "projection",
    "directional",
]

X, POINTS = np.split(np.random.default_rng(0).standard_normal((36, 3)), [24])
every_variant = pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)
pytestmark = pytest.mark.filterwarnings("ignore:.*share the least depth")


def prepare(rows, name, options=(), **more):
    return dk.Depth(rows, name, **REQUIRED.get(name, {}), **dict(options), **more)


def depths(points, rows, name, options=(), **more):
    """Of the points, or of two patterns made of them."""
    model = prepare(rows, name, options, **more)
    if model.scorer.statistic.sizes[0] == 1:
        return np.asarray(model(points))
    return model.pattern([points[:2], points[-3:]])


@every_variant
@pytest.mark.parametrize("dimension", [1, 3])
def test_the_contract(name, options, dimension):
    """It raises an AssertionError that names the broken rule."""
    dk.testing.check_statistic(name, dimension=dimension, **REQUIRED.get(name, {}), **options)


@every_variant
def test_containers_and_types_change_nothing(name, options):
    rows, points = (np.round(20 * part + 100) for part in (X, POINTS))
    expected = depths(points, rows, name, options)
    for convert in (
        lambda values: values.astype(np.uint8),
        lambda values: values.astype("f4").tolist(),
        lambda values: values.astype(">f4"),
        lambda values: np.asfortranarray(np.repeat(values[:, ::-1], 2, axis=0))[::2, ::-1],
        pd.DataFrame,
    ):
        assert_array_equal(depths(convert(points), convert(rows), name, options), expected)


@every_variant
def test_no_hidden_randomness(name, options):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert_array_equal(depths(POINTS, X, name, options), depths(POINTS, X, name, options))
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


AWKWARD = {
    "one row": X[:1],
    "two rows": X[:2],
    "all equal": np.full((9, 3), 0.1),
    "all zero": np.zeros((9, 3)),
    "mostly equal": np.vstack([np.ones((30, 3)), X[:4]]),
    "a line": np.outer(np.arange(9) / 10, [1, 2, 3]),
    "a constant column": X * [1, 0, 1] + 7,
    "binary": (X > 0).astype(int),
    "huge": X * 1e150,
    "tiny": X * 1e-150,
    "mixed units": X * [1e9, 1, 1e-6],
    "a sentinel": np.vstack([X, [1e36] * 3]),
    "wide": np.random.default_rng(0).standard_normal((6, 200)),
}


def refusal(name, options, kind):
    """What the error must say, in the only cases that may be refused."""
    if "simplicial" in name and kind in ("one row", "two rows", "wide"):
        return r"A simplex in \d+ dimensions needs \d+ reference rows"
    if "band" in name and (kind == "one row" or (kind, name) == ("two rows", "modified_band")):
        return "needs 2"
    if name in ("lens", "spherical") and kind in ("one row", "two rows"):
        return "needs a pair of reference rows"
    if options.get("kernel") in ("log", "power") and kind in ("one row", "all equal", "all zero"):
        return "needs two reference rows that differ"
    if options.get("kernel") == "gaussian" and kind == "tiny":
        return "The Gaussian density overflows"
    return None


@every_variant
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_references_give_numbers_or_the_cause(name, options, kind):
    rows = AWKWARD[kind]
    points = np.vstack([rows[:3], rows.mean(axis=0), rows[0] * 1.1 + 1e-3, rows[0] * 0 + 1e200])

    def every_depth():
        found, model = depths(points, rows, name, options), prepare(rows, name, options)
        quick = model.scorer.statistic.sizes[0] == 1 and not model.scorer.refits_slowly
        return np.append(found, model.leave_one_out() if quick and len(rows) > 1 else [])

    if message := refusal(name, options, kind):
        with pytest.raises(ValueError, match=message):
            every_depth()
    else:
        assert not np.isnan(every_depth()).any()


# The others have a length of their own.
SCALE_FREE = [
    (name, options)
    for name, options in VARIANTS
    if name != "function_class" and options.get("kernel") != "power"
]


@pytest.mark.parametrize(("name", "options"), SCALE_FREE, ids=str)
@pytest.mark.parametrize("factor", [1e-150, 1e150])
def test_the_unit_changes_no_rank(name, options, factor):
    # The volumes of simplices must stay within the doubles.
    factor **= 0.5 if name == "local_simplicial" else 1
    found, expected = (
        depths(POINTS * f, X * f, name, options, eta="rank", eta_options={"resamples": 30})
        for f in (factor, 1)
    )
    assert_array_equal(found, expected)


@pytest.mark.parametrize("name", [*COUNTING, "cramer_von_mises", "cabana", "cressie_read"])
@pytest.mark.parametrize("columns", [[1], [0, 1], [2, 3], [0, 1, 2, 3]], ids=str)
def test_iris_ties_as_typed(iris, name, columns):
    rows = iris[:, columns]
    expected = dk.depth(np.round(10 * rows), statistic=name)
    for same in (rows, rows * 1e-12, rows + 1000, rows - rows.mean(axis=0), rows.astype("f4")):
        assert_array_equal(dk.depth(same, statistic=name), expected)


@pytest.mark.parametrize("name", AFFINE)
def test_affine_invariance_and_mixed_units(name, rng):
    matrix = rng.standard_normal((3, 3)) * [1e9, 1, 1e-6]
    points = np.vstack([POINTS / 2, X])
    assert_allclose(
        depths(points @ matrix + matrix[0], X @ matrix + matrix[0], name),
        depths(points, X, name),
        atol=1e-12,
    )


@pytest.mark.parametrize("name", IN_THE_HULL)
def test_flat_data_are_scored_inside_their_hull(name):
    padded = np.column_stack([X[:, :2], np.full(24, 7), X[:, 0] + X[:, 1]])
    sampled = name == "directional"
    assert_allclose(
        depths(padded, padded, name),
        depths(X[:, :2], X[:, :2], name),
        atol=5e-3 if sampled else 1e-12,
    )
    assert_array_equal(depths(padded[:4] + np.eye(4) * 1e-6, padded, name), 0)


@pytest.mark.parametrize("name", BUILT_INS)
def test_patterns_are_tests_with_level_and_power(name, rng):
    options = (
        {"directions": 8} if name in ("cabana", "cramer_von_mises", "random_projection") else {}
    )
    options |= {"eta": "pvalue", "eta_options": {"resamples": 19}, "rng": rng}
    if prepare(X, name).scorer.statistic.sizes[1] == 1:
        with pytest.raises(ValueError, match="only single points"):
            prepare(X, name).pattern(POINTS)
        return

    def pvalue(shift):
        rows, pattern = rng.standard_normal((24, 2)), rng.standard_normal((12, 2))
        return prepare(rows, name, options).pattern(pattern + shift)

    null = np.array([pvalue(0) for _ in range(100)])
    assert stats.binomtest((null <= 0.05).sum(), 100, 0.05, "greater").pvalue > 0.002
    assert 0.25 < (null <= 0.5).mean() < 0.65  # A discrete T is somewhat conservative.
    assert np.mean([pvalue(2.5) <= 0.05 for _ in range(20)]) >= 0.8


@pytest.mark.parametrize("name", ["cross_match", "spanning_tree"])
def test_points_are_refused_by_tests_of_patterns(name):
    with pytest.raises(ValueError, match="only patterns of at least 2"):
        dk.depth(X, statistic=name)


@pytest.mark.parametrize("name", sorted(set(BUILT_INS) - {"cross_match", "spanning_tree"}))
@pytest.mark.parametrize(("size", "dimension"), [(22, 1), (45, 3)])
def test_pvalues_of_points_hold_their_level(name, size, dimension, rng):
    options = (
        {"directions": 10}
        if name in ("cabana", "cramer_von_mises", "directional", "projection")
        else {}
    )

    def rate():
        rows, fresh = np.split(rng.standard_normal((size + 40, dimension)), [size])
        options.update({"exact": False, "simplices": 500} if name == "local_simplicial" else {})
        return (prepare(rows, name, options, eta="pvalue")(fresh) <= 0.05).mean()

    rates = [rate() for _ in range(40)]
    assert 0.02 <= np.mean(rates) <= 0.05 + 3 * stats.sem(rates)


@pytest.mark.parametrize("name", ["mahalanobis", "spatial", "l2"])
def test_level_depths_of_few_rows_are_pointed_out(name, rng):
    with pytest.warns(UserWarning, match="30 of the 30 rows.*whiten=False"):
        dk.depth(rng.standard_normal((30, 60)), statistic=name)
