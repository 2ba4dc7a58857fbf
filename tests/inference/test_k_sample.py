import pickle
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import depthkit as dk
from depthkit._core.resampling import Exchangeable
from depthkit.groups import Groupings
from validation.accuracy import size_and_power as study

A, B, C = np.random.default_rng(0).standard_normal((3, 30, 3))
FRAME = pd.DataFrame(np.vstack([A, B + 0.4]), columns=[*"xyz"]).assign(g=[*"a" * 30, *"b" * 30])


def rate(make, draws, **options):
    rngs = (np.random.default_rng([1, seed]) for seed in range(draws))
    return np.mean([dk.k_sample_test(*make(r), rng=r, **options).pvalue <= 0.05 for r in rngs])


def same(first, second):
    assert first.statistic == pytest.approx(second.statistic, rel=1e-6)
    assert (first.pvalue, first.parts) == (second.pvalue, second.parts)


@pytest.mark.parametrize("kind", study.SAME)
def test_the_default_holds_its_size(kind):
    assert 0.025 < rate(study.SAME[kind], 500, resamples=99) < 0.075


@pytest.mark.parametrize("name", [*study.takes_patterns(), "function_class", "lens"])
def test_every_statistic_holds_its_size(name):
    rngs = [np.random.default_rng([2, seed]) for seed in range(25)]
    samples = [(make(r), r) for r in rngs for make in study.SAME.values()]
    found = [dk.k_sample_test(*s, rng=r, **study.options_for(name)) for s, r in samples]
    assert np.mean([result.pvalue <= 0.05 for result in found]) < 0.13
    assert 0.4 < np.mean([*map(study.mid_pvalue, found)]) < 0.6


def test_the_default_has_power_against_everything():
    found = [rate(make, 60, resamples=199) for make in study.GROUPS.values()]
    assert min(found) > 0.4
    assert np.mean(found) > 0.65


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("location", lambda r: study.normal(r, 100) + 3),
        ("spread", lambda r: study.normal(r, 100) * 3),
        ("shape", lambda r: r.exponential(size=(100, 5)) - 1),
        ("dependence", lambda r: study.normal(r, 100, correlation=0.7)),
    ],
)
def test_parts_name_what_differs_and_nothing_else(part, change):
    rng = np.random.default_rng(0)
    results = [dk.k_sample_test(study.normal(rng, 100), change(rng)) for _ in range(40)]
    named = (pd.DataFrame([result.parts for result in results]) <= 0.01).mean()
    assert named[part] >= 0.9
    # The winsorised variance of skewed data does differ.
    assert named.drop([part, *["spread"] * (part == "shape")]).max() <= 0.1


@pytest.mark.parametrize(
    "unchanged",
    [
        lambda r: r.random(2000) < 0.3,
        lambda r: r.random(2000) < 0.5,
        lambda r: np.eye(4)[r.integers(4, size=2000)],
        lambda r: r.exponential(size=2000) * (r.random(2000) < 0.3),
    ],
    ids=["binary", "balanced", "one-hot", "zero-inflated"],
)
def test_parts_are_not_misled_by_discrete_columns(unchanged, rng):
    later = np.arange(2000) >= 1500
    rows = np.column_stack(
        [study.normal(rng, 2000) + 0.5 * np.outer(later, study.ONE), unchanged(rng)]
    )
    parts = dk.k_sample_test(rows, by=later).parts
    assert [name for name, pvalue in parts.items() if pvalue <= 0.01] == ["location"]


def test_a_change_of_a_binary_column_is_one_of_location(rng):
    later = np.arange(1000) >= 600
    rows = np.column_stack([study.normal(rng, 1000), rng.random(1000) < 0.2 + 0.25 * later])
    parts = dk.k_sample_test(rows, by=later).parts
    assert [name for name, pvalue in parts.items() if pvalue <= 0.01] == ["location"]


@pytest.mark.parametrize(
    ("count", "value"), [(10, -9999), (10, 50 + np.arange(10)), (100, 0)], ids=str
)
def test_a_few_wild_cells_or_a_heap_are_found(count, value, rng):
    first, second = study.normal(rng, 2000, 20), study.normal(rng, 500, 20)
    second[:count, 3] = value
    result = dk.k_sample_test(first, second)
    assert result.pvalue <= result.parts["shape"] <= 0.05


@pytest.mark.parametrize(
    "draw",
    [
        lambda r: r.choice([0.1, 0.2, 0.3, 0.4], 200),
        lambda r: np.log(r.integers(1, 6, (200, 2))),
        lambda r: np.where(r.random(200) < 0.5, 0.1, r.random(200)),
    ],
)
def test_a_sample_does_not_differ_from_its_float32_copy(draw, rng):
    values = draw(rng)
    copy, groups = values.astype("float32"), np.arange(400) // 200
    assert dk.k_sample_test(values, copy).pvalue == 1
    assert dk.k_sample_test(np.concatenate([copy, values]), by=groups).pvalue == 1
    curves = (dk.Curves(x.reshape(-1, 4)) for x in (copy, values))
    assert dk.k_sample_test(*curves).pvalue == 1


def test_whole_numbers_are_not_taken_for_float32(rng):
    assert dk.k_sample_test(np.full(30, 1e9), 1e9 + 1 + rng.random(30)).pvalue == 0.001


def test_dependence_that_no_correlation_shows():
    rng = np.random.default_rng(0)
    crossed = np.vstack([study.crossed(rng) for _ in range(6)])
    result = dk.k_sample_test(study.normal(rng, 300, 2), crossed)
    assert min(result.parts, key=result.parts.get) == "dependence"
    assert result.pvalue < 0.01


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.permutations(range(3)), st.lists(st.sampled_from([-1e9, 1e-9, 3]), min_size=3, max_size=3)
)
def test_the_default_ignores_units_and_the_order_of_columns(order, units):
    moved = [(sample[:, order] + 7) * units for sample in (A, B + 0.4, C)]
    same(dk.k_sample_test(*moved), dk.k_sample_test(A, B + 0.4, C))


def test_the_default_sees_only_ranks():
    assert dk.k_sample_test(np.exp(9 * A), np.exp(9 * B)).pvalue == dk.k_sample_test(A, B).pvalue


def signed(pattern, reference):
    return pattern.mean() - reference.mean()


@pytest.mark.parametrize("statistic", ["auto", "cramer_von_mises", "cabana", "lens", signed])
def test_the_order_of_samples_does_not_matter(statistic):
    """With every grouping taken, there is no Monte Carlo error."""
    a, b = A[:4, :2], B[:6, :2] + 1
    found = [dk.k_sample_test(*pair, statistic=statistic) for pair in ((a, b), (b, a))]
    assert len(found[0].null_distribution) == 209
    same(*found)


def test_few_rows_get_the_exact_pvalue():
    a, b = A[:5, 0], B[:6, 0] + 1
    result = dk.k_sample_test(a, b, statistic="halfspace")
    assert (result.statistic, result.pvalue) == pytest.approx(stats.ks_2samp(a, b)[:2])
    result = dk.k_sample_test(a[:5], b[:5], statistic=signed)
    assert result.pvalue == pytest.approx(stats.permutation_test((a, b[:5]), signed).pvalue)


@pytest.mark.parametrize(
    ("options", "kernel", "diagonal"),
    [
        ({}, np.negative, True),
        ({"metric": "cityblock"}, np.negative, True),
        ({"kernel": "gaussian", "bandwidth": 2}, lambda r: np.exp(-r * r / 8), False),
        ({"kernel": "log"}, lambda r: -np.log(np.where(r > 0, r, np.nan)), True),
    ],
)
def test_kernel_statistics_sum_over_pairs_of_groups(options, kernel, diagonal):
    samples = np.split(np.random.default_rng(0).integers(5, size=(300, 2)), [20, 170])

    def mean(x, y):
        values = kernel(cdist(x, y, options.get("metric", "euclidean")).astype(float))
        return np.nanmean(values if diagonal or x is not y else values[~np.eye(len(x), dtype=bool)])

    expected = sum(
        len(x) * len(y) / (len(x) + len(y)) * (mean(x, x) + mean(y, y) - 2 * mean(x, y))
        for x, y in combinations(samples, 2)
    )
    result = dk.k_sample_test(*samples, statistic="energy", **options)
    assert result.statistic == pytest.approx(expected, rel=1e-9)


def test_mahalanobis_gives_pillais_trace():
    rows = np.vstack([A, B, C[:9]])
    between = sum(len(g) * np.outer(*[g.mean(0) - rows.mean(0)] * 2) for g in (A, B, C[:9]))
    expected = np.trace(np.linalg.solve(np.cov(rows.T), between))
    assert dk.k_sample_test(A, B, C[:9], statistic="mahalanobis").statistic == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", [name for name in dk.statistics() if name != "function_class"])
def test_every_statistic_finds_a_plain_difference(name):
    options = study.options_for(name) | {"resamples": 39}
    assert dk.k_sample_test(A[:25, :2], B[:, :2] + 4, **options).pvalue <= 0.05


@pytest.mark.parametrize("name", ["cramer_von_mises", "cabana"])
@pytest.mark.parametrize("chance", [0.1, 0.3])
def test_rank_statistics_see_either_change_in_tied_data(name, chance):
    first, second = np.random.default_rng(0).random((2, 500)) < [[0.2], [chance]]
    assert dk.k_sample_test(first, second, statistic=name).pvalue < 0.02
    assert dk.goodness_of_fit(second, stats.bernoulli(0.2), name).pvalue < 0.02


def test_a_list_combines_statistics_with_their_own_options():
    listed = ["mahalanobis", "cabana", signed, signed]
    result = dk.k_sample_test(A, B * 3, statistic=listed, directions=9)
    assert [*result.parts] == ["mahalanobis", "cabana", "signed", "signed #2"]
    assert result.pvalue <= result.parts["cabana"] < 0.05 < result.parts["mahalanobis"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: dk.k_sample_test(FRAME, by="g"),
        lambda: dk.k_sample_test(pl.from_pandas(FRAME), by="g"),
        lambda: dk.k_sample_test(FRAME.assign(g=pd.Categorical(FRAME.g, [*"abc"])), by=["g"]),
        lambda: dk.k_sample_test(FRAME[[*"xyz"]], by=FRAME.g[::-1]),
        lambda: dk.k_sample_test(FRAME[[*"xyz"]].to_numpy().tolist(), by=[*FRAME.g]),
        lambda: dk.k_sample_test(FRAME, by=FRAME.g),
        lambda: dk.k_sample_test(FRAME.assign(g=np.arange(60) // 30), by=np.arange(60) // 30),
        lambda: dk.k_sample_test(FRAME[[*"xyz"]][:30], FRAME[[*"zxy"]][30:]),
        lambda: dk.k_sample_test(A, B + 0.4, n_jobs=2, progress=False),
    ],
)
def test_every_form_of_the_data_gives_one_result(call):
    same(call(), dk.k_sample_test(A, B + 0.4))


@pytest.mark.parametrize("statistic", ["auto", "energy", "spanning_tree", "lens"])
def test_any_metric(statistic):
    rows, by = np.vstack([A, B + 1]).round(1)[::2], np.arange(30) // 15
    options = {"by": by, "statistic": statistic, "resamples": 99}
    named = dk.k_sample_test(rows, metric="cityblock", **options)
    words = [" ".join(map(str, row)) for row in rows]

    def between(a, b):
        return np.abs(np.subtract(*np.array([a.split(), b.split()], dtype=float))).sum()

    same(dk.k_sample_test(cdist(rows, rows, "cityblock"), metric="precomputed", **options), named)
    same(dk.k_sample_test(words, metric=between, **options), named)


def test_odd_but_valid_samples():
    assert dk.k_sample_test(A, B[:1] + 9).pvalue == 1 / 31
    assert dk.k_sample_test(np.ones((20, 2)), np.ones((9, 2))).pvalue == 1
    wide = np.random.default_rng(0).standard_normal((20, 900))
    assert dk.k_sample_test(wide[:10], wide[10:]).pvalue > 0.05
    assert dk.k_sample_test(wide[:10], wide[10:] + 0.3).pvalue == 0.001
    with pytest.warns(UserWarning, match="can find nothing"):
        dk.k_sample_test(wide[:10], wide[10:], statistic="likelihood")


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ((A,), {}, "two or more samples"),
        ((A, B[:0]), {}, "sample 2 is empty"),
        ((A, B[:, :2]), {}, r"sample 2 has 2 column\(s\), but sample 1 has 3"),
        ((FRAME[["x", "y"]], FRAME[["x", "z"]]), {}, r"sample 2 lacks sample 1's columns \['y'\]"),
        ((A, B * [1, np.inf, 1]), {}, "sample 2 has -?inf at row 0, column 1"),
        ((A, B, "energy"), {}, "statistic= or by="),
        ((FRAME,), {"by": "G"}, "names no column"),
        ((FRAME[:30],), {"by": "g"}, "only one label"),
        ((FRAME.assign(g=FRAME.g.where(FRAME.index != 4)),), {"by": "g"}, "missing label at row 4"),
        ((A,), {"by": ["a", "b"] * 14 + ["a", np.nan]}, "missing label at row 29"),
        ((A,), {"by": [1, 2]}, "each of the 30 rows"),
        ((A,), {"by": A[:, 0]}, "30 groups for 30 rows"),
        ((FRAME[["x"]],), {"by": FRAME.g[1:]}, "another index"),
        ((A, B[:1]), {"statistic": "spanning_tree"}, "at least 2 rows, but one has 1"),
        ((A, B), {"directions": 5}, "'smooth' has no option 'directions'"),
        ((A, B), {"statistic": "energy", "gamma": 1}, "'energy' has no option 'gamma'"),
        (
            (A, B),
            {"statistic": ["mahalanobis", "cabana"], "metric": "cosine"},
            "'metric' is no option of 'mahalanobis' or 'cabana'",
        ),
        ((A, B), {"metric": "precomputed"}, "one matrix of all the rows"),
        ((A[:2], B[:2]), {"statistic": "mahalanobis"}, "every grouping has the same"),
        ((A, B), {"statistic": []}, "empty list"),
    ],
)
def test_bad_input(samples, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dk.k_sample_test(*samples, **options)


@pytest.mark.parametrize("statistic", ["auto", "energy", "cabana"])
def test_groupings_that_come_in_blocks_hold_the_same_statistic(statistic, monkeypatch):
    options = {"statistic": statistic, "resamples": 499}
    whole = dk.k_sample_test(A[:, 0], B[:, 0] + 0.4, **options)
    every = Exchangeable.regroupings

    def in_blocks(*arguments):
        (groupings,) = every(*arguments)
        return map(Groupings, np.array_split(groupings.labels, 7))

    monkeypatch.setattr(Exchangeable, "regroupings", in_blocks)
    parts = dk.k_sample_test(A[:, 0], B[:, 0] + 0.4, **options)
    same(parts, whole)
    np.testing.assert_allclose(parts.null_distribution, whole.null_distribution, atol=1e-9)


@pytest.mark.parametrize("statistic", ["auto", "energy"])
def test_large_samples_take_little_memory_and_show_a_bar(statistic, capsys):
    X, Y = np.random.default_rng(0).standard_normal((2, 5000, 3))
    tracemalloc.start()
    result = dk.k_sample_test(X, Y + 0.1, statistic=statistic, resamples=99, progress=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.pvalue == 0.01
    assert peak < 60e6  # All the distances would take 800 MB.
    assert "100%" in capsys.readouterr().err


def test_a_result_can_be_stored():
    result = dk.k_sample_test(A, B)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_rows_that_are_in_both_groups_are_no_heap(rng):
    X = rng.standard_normal((200, 2))
    parts = [X[start : start + 20] for start in range(0, 200, 20)]
    assert np.median([dk.k_sample_test(part, X, resamples=99).pvalue for part in parts]) > 0.3


def test_smooth_as_a_depth_of_many_rows_and_of_few(rng):
    centre, far = dk.depth([[0.5, 0.5], [5, -5]], rng.standard_normal((2001, 2)), "smooth")
    assert centre > far
    draws = (np.split(rng.standard_normal((59, 3)), [40]) for _ in range(30))
    pvalues = np.array([dk.depth(*draw, "smooth", eta="pvalue") for draw in draws])
    assert 0.05 < np.mean(pvalues <= 0.1) < 0.135
