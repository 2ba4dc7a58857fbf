"""Statistics that are made of named, weighted parts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import depthkit as dk

X, POINTS = np.split(np.random.default_rng(0).standard_normal((130, 2)), [100])


def first(pattern, reference):
    return abs(pattern[:, 0].mean() - reference[:, 0].mean())


def second(pattern, reference, power=1):
    return abs(pattern[:, 1].mean() - reference[:, 1].mean()) ** power


@pytest.mark.parametrize(
    "parts",
    [
        ["mahalanobis", "neighbors"],
        [first, "energy"],
        ["halfspace", ["spatial", second]],
        ["smooth"],
    ],
)
def test_the_contract(parts):
    dk.testing.check_statistic(parts)


def test_t_is_the_log_of_the_weighted_mean_of_the_parts_evidence():
    alone = np.array([dk.Depth(X, [part]).statistic(POINTS) for part in (first, second)])
    both = dk.Depth(X, dk.combined({"u": first, "v": second}, weights={"v": 1, "u": 3}))
    evidence = np.exp(alone.T) * [0.75, 0.25]
    assert_allclose(both.statistic(POINTS), np.log(evidence.sum(axis=1)))
    assert_allclose(both.explain(POINTS), evidence / evidence.sum(axis=1, keepdims=True))


def test_a_part_alone_is_minus_the_log_of_its_pvalue(rng):
    rows, points = rng.standard_normal((2000, 2)), np.outer([0.1, 1, 1.6, 2, 2.6], [1, 0])
    exact = -np.log(2 * stats.norm.sf(points[:, 0]))
    assert_allclose(dk.Depth(rows, [first]).statistic(points), exact, rtol=0.15, atol=0.02)


def test_far_points_stay_in_order():
    totals = dk.Depth(X, ["halfspace", "mahalanobis"]).statistic(
        np.outer(10.0 ** np.arange(40), [1, 1])
    )
    assert (np.diff(totals) > 0).all()


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.floats(-50, 50), st.floats(-9, 9))
def test_a_parts_unit_and_origin_do_not_matter(power, shift):
    def changed(pattern, reference):
        return (second(pattern, reference) + shift) * 10**power

    assert_allclose(dk.depth(POINTS, X, [first, changed]), dk.depth(POINTS, X, [first, second]))


@pytest.mark.parametrize(("size", "samples"), [(19, 200), (99, 60)])
def test_the_pvalues_of_many_parts_hold_their_size(size, samples, rng):
    parts = {
        str(j): lambda pattern, rows, j=j: abs(pattern[..., 0, j] - rows[:, j].mean())
        for j in range(6)
    }

    def rate():
        rows, fresh = np.split(rng.standard_normal((size + 40, 6)), [size])
        return np.mean(dk.depth(fresh, rows, dk.combined(parts), eta="pvalue") <= 0.05)

    assert 0.038 < np.mean([rate() for _ in range(samples)]) < 0.062


def test_explain_says_which_part_spoke():
    frame = pd.DataFrame([[6, 0], [0, 6]], ["a", "b"], ["u", "v"])
    model = dk.Depth(pd.DataFrame(X, columns=["u", "v"]), [first, second])
    assert model.explain(frame).idxmax(axis=1).to_dict() == {"a": "first", "b": "second"}
    assert model.explain(frame[:0]).shape == (0, 2)
    with pytest.raises(ValueError, match="'halfspace' has no parts"):
        dk.Depth(X).explain(POINTS)


def test_tests_name_the_parts_and_follow_the_weights():
    shifted = POINTS + np.array([0.75, 0])
    for test in (
        lambda s: dk.k_sample_test(X, shifted, statistic=s),
        lambda s: dk.goodness_of_fit(shifted, stats.multivariate_normal([0, 0]), s),
    ):
        results = [test(dk.combined({"u": first, "v": second}, w)) for w in ([1, 1], [1e-9, 1])]
        assert results[0].parts["u"] < 0.02 < 0.05 < results[0].parts["v"]
        assert results[1].pvalue > 0.05


def test_a_list_shows_a_parts_own_parts_and_a_dict_does_not():
    listed = dk.k_sample_test(X, POINTS, statistic=["auto", "spatial"], resamples=19)
    named = dk.k_sample_test(
        X, POINTS, statistic=dk.combined({"a": "smooth", "b": "spatial"}), resamples=19
    )
    assert [*listed.parts] == ["location", "spread", "shape", "dependence", "spatial"]
    assert ([*named.parts], named.pvalue) == (["a", "b"], listed.pvalue)


def test_a_part_of_the_default_can_be_replaced():
    options = {"statistic": ["smooth", first], "parts": {"location": 0}}
    result = dk.k_sample_test(X, POINTS + np.array([1, 0]), **options)
    assert [*result.parts] == ["spread", "shape", "dependence", "first"]
    assert result.parts["first"] <= 0.002


def test_patterns(rng):
    model = dk.Depth(X, [first, second], eta="pvalue", eta_options={"resamples": 39})
    assert model.pattern(POINTS + np.array([0, 2])) <= 0.05
    totals = model.pattern_statistic([POINTS[:5], POINTS[:5] + 2, POINTS[:5] + 4])
    assert (np.diff(totals) > 0).all()
    assert 0.4 < np.mean(model.pattern(rng.standard_normal((60, 10, 2)))) < 0.65


def test_each_part_gets_the_options_that_it_takes():
    def t(statistic, **options):
        return dk.Depth(X, statistic, **options).explain(POINTS).to_numpy()

    def squared(pattern, reference):
        return second(pattern, reference, 2)

    assert_allclose(t([first, second], power=2), t([first, squared]))
    assert not np.allclose(
        t(["neighbors", "spatial"], metric="chebyshev"), t(["neighbors", "spatial"])
    )


def test_it_is_stored_by_public_names_and_can_be_registered():
    both = dk.combined({"near": "neighbors", "far": dk.statistics()["likelihood"]}, [2, 1])
    dk.register_statistic("test_combined")(both)
    for statistic in (both, ["neighbors", "likelihood"], "test_combined"):
        model = dk.Depth(X, statistic)
        assert b"depthkit_plugins" not in pickle.dumps(model)
        assert b"depthkit._" not in pickle.dumps(model)
        assert_array_equal(pickle.loads(pickle.dumps(model))(POINTS), model(POINTS))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dk.combined("energy"), "a dict or a list"),
        (lambda: dk.combined({}), "empty list or dict"),
        (lambda: dk.combined({1: "energy"}), "must be strings"),
        (lambda: dk.combined(["energy", "lens"], [1]), "one positive number for each"),
        (lambda: dk.combined(["energy", "lens"], [1, 0]), "one positive number for each"),
        (lambda: dk.combined(["energy"], {"lens": 1}), r"the keys \['energy'\]"),
        (lambda: dk.depth(X, statistic=["energi"]), "Did you mean 'energy'"),
        (lambda: dk.depth(X, statistic=["energy"], gamma=1), "'gamma' is no option of 'energy'"),
        (lambda: dk.depth(X, statistic=["energy"], sample_weight=X[:, 0] ** 2), "sample_weight"),
        (lambda: dk.depth(POINTS, X[:1], ["energy"]), "needs over 1 rows"),
        (lambda: dk.k_sample_test(X, POINTS, parts={"locaton": 0}), "Did you mean 'location'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
