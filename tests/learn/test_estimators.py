import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import depthkit as dk
from depthkit.learn import (
    DDClassifier,
    DepthOutlierDetector,
    DepthTransformer,
    MaxDepthClassifier,
    choose_options,
    leave_n_out_error,
)
from depthkit.learn._auto import CHOICES, _Groups
from depthkit.learn._separator import choose_separator, fit_separators

KINDS = DepthTransformer, MaxDepthClassifier, DDClassifier, DepthOutlierDetector
X, Y = make_moons(120, noise=0.2, random_state=0)


@parametrize_with_checks([kind(name) for kind in KINDS for name in ("auto", "likelihood")])
def test_scikit_learns_checks(estimator, check):
    # These two demand a flag in clean blobs.
    if check.func.__name__ in ("check_outliers_train", "check_outliers_fit_predict"):
        estimator = type(estimator)(estimator.statistic, contamination=0.1)
    check(estimator)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer, load_digits])
@pytest.mark.parametrize(
    "estimator",
    [
        DDClassifier(),
        MaxDepthClassifier(),
        make_pipeline(DepthTransformer(), StandardScaler(), LogisticRegression()),
    ],
    ids=["dd", "max", "features"],
)
def test_the_defaults_on_ordinary_tables(load, estimator):
    X, y = load(return_X_y=True)
    assert estimator.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.93


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(40, 500), (12, 1)])
def test_any_width(kind, shape, rng):
    y = np.arange(shape[0]) % 2
    rows = rng.standard_normal(shape) + 9 * y[:, None]
    model = kind().fit(rows, y)
    if kind is DepthOutlierDetector:
        assert_array_equal(model.predict(rows + 30), -1)
    else:
        assert_array_equal(model.depth(rows + 0.1).argmax(axis=1), y)


def test_frames_labels_and_pipelines():
    frame, labels = (
        pd.DataFrame(X, columns=["a", "b"], index=range(5, 125)),
        np.array(["up", "down"])[Y],
    )
    features = (
        DepthTransformer("halfspace")
        .set_output(transform="pandas")
        .fit(frame, labels)
        .transform(frame[["b", "a"]])
    )
    assert list(features.columns) == ["depth_down", "depth_up"]
    pd.testing.assert_series_equal(
        features["depth_up"], dk.depth(frame, frame[Y == 0]), check_names=False
    )
    grid = {"ddclassifier__options": [{"bandwidth": 30}, {"bandwidth": 0.3}]}
    search = GridSearchCV(make_pipeline(StandardScaler(), DDClassifier("likelihood")), grid).fit(
        frame, labels
    )
    assert search.best_params_ == {"ddclassifier__options": {"bandwidth": 0.3}}
    with pytest.raises(ValueError, match=r"NaN at row 0 \(label 5\), column 'b'"):
        MaxDepthClassifier("halfspace").fit(frame.assign(b=np.nan), labels)


def test_cross_fitted_features():
    found = DepthTransformer("likelihood", cross_fit=True).fit_transform(X, Y)
    assert_allclose(found[Y == 0, 0], dk.Depth(X[Y == 0], "likelihood").leave_one_out())
    assert_allclose(found[Y == 1, 0], dk.depth(X[Y == 1], X[Y == 0], "likelihood"))


def test_rule_18_and_priors():
    ranks = np.transpose([dk.depth(X + 0.05, X[k == Y], "triplet", eta="rank") for k in (0, 1)])
    model, clear = MaxDepthClassifier("triplet", eta="rank").fit(X, Y), ranks[:, 0] != ranks[:, 1]
    assert_array_equal(model.inconclusive(X + 0.05), ~clear)
    assert_array_equal(model.predict(X + 0.05)[clear], ranks.argmax(axis=1)[clear])
    densities = DepthTransformer("likelihood").fit_transform(X, Y)
    weighted = MaxDepthClassifier("likelihood", priors={0: 1, 1: 9}).fit(X, Y)
    assert_array_equal(weighted.predict(X), (densities * [1, 9]).argmax(axis=1))


@pytest.mark.parametrize("kind", [MaxDepthClassifier, DDClassifier])
@pytest.mark.parametrize(
    "statistic", ["halfspace", "auto", lambda p, r: np.abs(p - r).sum(axis=1).min()]
)
def test_renaming_the_classes_changes_nothing(kind, statistic, rng):
    y, points = Y + (X[:, 0] > 1.2), rng.uniform(-4, 4, (200, 2))
    plain, renamed = (kind(statistic).fit(X, labels).predict(points) for labels in (y, 2 - y))
    assert_array_equal(plain, 2 - renamed)


@pytest.mark.parametrize("kind", [MaxDepthClassifier, DDClassifier])
@pytest.mark.parametrize(
    ("statistic", "options"), [("halfspace", {}), ("likelihood", {"bandwidth": 0.3})]
)
def test_far_points_go_to_the_nearer_class(kind, statistic, options):
    model, far = kind(statistic, options=options).fit(X, Y), [[-90, 0], [90, 0]]
    assert model.inconclusive(far).all()
    assert_array_equal(model.predict(far), [0, 1])


@pytest.mark.parametrize("statistic", ["auto", "energy", "triplet"])
def test_patterns(statistic):
    model = MaxDepthClassifier(statistic).fit(X[:80], Y[:80])
    first, second = X[80:][Y[80:] == 0], X[80:][Y[80:] == 1]
    assert model.predict_pattern(second) == 1
    assert_array_equal(model.predict_pattern([second[:9], first, second[:12]]), [1, 0, 1])
    assert not model.inconclusive_pattern(np.array([first[:9], second[:9]])).any()


def test_separators_find_the_fewest_errors(rng):
    depths = rng.random((300, 2))
    noisy = (depths[:, 1] > 0.7 * depths[:, 0]) ^ (rng.random(300) < 0.2)
    least = min(
        ((depths[:, 1] > slope * depths[:, 0]) != noisy).sum()
        for slope in depths[:, 1] / depths[:, 0] + 1e-12
    )
    line = fit_separators(depths, noisy, 1, rng)[0]
    assert ((line.side(depths) > 0) != noisy).sum() == least
    for argument in (0, 1):
        x, y = depths[:, argument], depths[:, 1 - argument]
        second = (y > 4 * x - 9 * x**2 + 6 * x**3) != argument
        cubic = fit_separators(depths, second, 3, rng)[-1]
        assert cubic.argument == argument
        assert ((cubic.side(depths) > 0) != second).mean() <= 0.02


def test_the_degree_rises_only_when_it_helps(rng):
    y = np.arange(1000) % 2
    rows = rng.standard_normal((1000, 2))
    assert DDClassifier("mahalanobis").fit(rows + y[:, None], y).separators_[0, 1].degree == 1
    depths = rng.random((1000, 2))
    assert (
        choose_separator(
            depths, depths[:, 1] > 3 * depths[:, 0] * (1 - depths[:, 0]), range(1, 4), rng
        ).degree
        == 2
    )


def test_leave_n_out_error_is_equation_19():
    from itertools import combinations

    rows, labels = X[:16], Y[:16]
    errors = []
    for k in (0, 1):
        own, other = rows[labels == k], rows[labels != k]
        for pair in map(list, combinations(range(len(own)), 2)):
            mine, theirs = (
                dk.Depth(r, "energy", eta="rank").pattern(own[pair])
                for r in (np.delete(own, pair, 0), other)
            )
            errors.append((mine < theirs) + (mine == theirs) / 2)
    assert leave_n_out_error(rows, labels, "energy", n=2) == pytest.approx(np.mean(errors))
    chosen = choose_options(X[:50], Y[:50], "neighbors")
    assert (
        chosen.score
        == min(row["score"] for row in chosen.table)
        == leave_n_out_error(X[:50], Y[:50], **chosen.options)
    )


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (DDClassifier(options={"gamma": 0.1}), "Name a statistic"),
        (DDClassifier("energy", options={"kernel": "log"}, eta="negative"), "depths ≥ 0"),
        (MaxDepthClassifier(priors=[1, 2, 3]), "one weight"),
        (DepthOutlierDetector(fdr=True), "needs alpha"),
        (DepthOutlierDetector(contamination=0.9), "contamination"),
    ],
)
def test_bad_parameters(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, Y)


def test_numbered_columns_and_priors_are_matched_by_name():
    frame = pd.DataFrame(X)
    model = MaxDepthClassifier(priors=pd.Series({1: 3, 0: 1})).fit(frame, Y)
    assert_array_equal(model.priors_, [0.25, 0.75])
    assert_array_equal(model.predict(frame[[1, 0]]), model.predict(frame))
    with pytest.raises(ValueError, match="columns"):
        model.predict(frame.rename(columns={0: 5}))


@pytest.mark.parametrize("statistic", ["auto", "mahalanobis"])
@pytest.mark.parametrize("size", [1, 2])
def test_tiny_classes(statistic, size):
    rows, y = np.vstack([X[:30], X[:size] + 9]), np.arange(30 + size) >= 30
    assert DDClassifier(statistic).fit(rows, y).score(rows, y) == 1
    assert DDClassifier(statistic).fit(0 * rows, y).predict(rows).shape == y.shape


@pytest.mark.parametrize("offset", [0, 1e5])
def test_a_point_midway_is_inconclusive_wherever_the_origin_is(offset):
    X = np.array([[1], [2], [4], [10], [12], [13]]) / 10 + offset
    model = dk.learn.MaxDepthClassifier("mahalanobis").fit(X, list("aaabbb"))
    assert model.inconclusive([[0.7 + offset], [0.71 + offset]]).tolist() == [True, False]


@pytest.mark.parametrize("kind", [DDClassifier, MaxDepthClassifier])
@pytest.mark.parametrize("name", ["auto", "halfspace", "likelihood"])
@pytest.mark.parametrize("count", [2, 3])
def test_the_decision_function_ranks_rows_and_leads_with_the_prediction(rng, kind, name, count):
    y = np.arange(600) % count
    X = rng.standard_normal((600, 2)) + 2 * np.eye(3, 2)[y]
    model = kind(name).fit(X[:300], y[:300])
    points = np.vstack([X[300:], 1e3 * X[:20]])
    scores = model.decision_function(points).reshape(len(points), -1)
    scores = np.hstack([-scores, scores]) if count == 2 else scores
    assert_array_equal(scores.argmax(axis=1), model.predict(points))
    assert roc_auc_score(y[300:] == 1, scores[:300, 1]) > 0.85


def test_one_option_can_be_set_as_a_nested_parameter():
    given = {"gamma": 0.1, "metric": "cityblock"}
    model = MaxDepthClassifier("neighbors", options=given).set_params(options__gamma=0.3, n_jobs=1)
    assert (model.options, model.n_jobs) == ({"gamma": 0.3, "metric": "cityblock"}, 1)
    assert given["gamma"] == 0.1


def test_a_new_fit_leaves_nothing_of_the_old():
    model = MaxDepthClassifier("halfspace").fit(pd.DataFrame(X, columns=["a", "b"]), Y)
    model.set_params(statistic="auto").fit(X, Y)
    assert [hasattr(model, name) for name in ("depths_", "feature_names_in_")] == [False, False]
    detector = DepthOutlierDetector(alpha=0.05).fit(X)
    assert detector.pvalues(X + 9).max() < 0.01 < detector.fit(X + 9).pvalues(X + 9).max()


@pytest.mark.parametrize("kind", KINDS)
def test_a_failed_fit_changes_nothing(kind):
    model = kind("simplicial")
    with pytest.raises(ValueError, match="A simplex"):
        model.fit(np.eye(4), [0, 0, 1, 1])
    with pytest.raises(NotFittedError):
        model.depth(X)
    expected = model.fit(X, Y).depth(X[:5])
    with pytest.raises(ValueError, match="A simplex"):
        model.fit(np.eye(4), [0, 0, 1, 1])
    assert_array_equal(model.depth(X[:5]), expected)


@pytest.mark.parametrize("wild", [30, 1e4, 1e9])
@pytest.mark.parametrize("estimator", [dk.learn.DDClassifier, dk.learn.MaxDepthClassifier])
def test_a_few_wild_rows_do_not_break_the_default(rng, estimator, wild):
    y = np.arange(1120) % 2
    X = rng.standard_normal((1120, 4)) + 1.5 * y[:, None]
    X[0], X[1], X[5, 0] = wild * np.array([1, -1, 1, 1]), -wild, wild
    assert estimator().fit(X[:120], y[:120]).score(X[120:], y[120:]) > 0.89


def test_priors_follow_the_rule_of_bayes(rng):
    y = np.arange(4000) % 10 == 0
    X = rng.standard_normal((4000, 2)) + np.outer(y, [3, 0])
    model = dk.learn.MaxDepthClassifier(priors="empirical").fit(X[:500], y[:500])
    best = X[:, 0] > 1.5 + np.log(9) / 3
    assert np.mean(model.predict(X) == best) > 0.985
    assert np.array_equal(model.predict(X), model.set_params(priors=None).predict(X))


def test_the_default_priors_are_equal(rng):
    y = np.arange(4400) % 2
    X = rng.standard_normal((4400, 4)) * (1 + 2 * y[:, None])
    plain, equal = (MaxDepthClassifier(priors=p).fit(X[:400], y[:400]) for p in (None, [0.5, 0.5]))
    assert_array_equal(plain.decision_function(X), equal.decision_function(X))
    assert plain.score(X[400:], y[400:]) > 0.905  # Bayes's rule gets 92.3%.


def test_priors_allow_for_unequal_spreads(rng):
    y = np.arange(4000) % 4 > 0
    X = rng.standard_normal((4000, 10)) * (1 + y[:, None]) + y[:, None]
    model = dk.learn.MaxDepthClassifier(priors="empirical").fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.955


def test_the_automatic_choice_scores_the_depths_that_it_would_use(rng):
    groups = _Groups(rng.standard_normal((60, 3)), np.arange(60) // 25, 3)
    points = 3 * rng.standard_normal((20, 3))
    normal = dk.NormalMixture([1], [np.zeros(points.shape[1])], [1])
    standard = dk.Scorer("mahalanobis", dk.Reference(normal))
    for choice, keys in zip(CHOICES, groups.keys(CHOICES, points, standard), strict=True):
        expected = groups.depths(choice, {})(points[:, None]).keys
        np.testing.assert_allclose(keys, expected, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("priors", [None, [0.3, 0.7]])
def test_the_automatic_depth_gives_a_pattern_to_its_likeliest_class(rng, priors):
    def rings(count, radius):
        angles = rng.uniform(0, 7, count)
        return radius * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.2, (count, 2))

    for draw in (rings, lambda count, spread: rng.normal(0, spread, (count, 2))):
        rows = np.vstack([draw(300, 1), draw(300, 3)])
        model = MaxDepthClassifier(priors=priors).fit(rows, np.repeat([1, 3], 300))
        for label in (1, 3):
            assert (model.predict_pattern(draw(1000, label).reshape(50, 20, 2)) == label).all()
        assert_array_equal(model.predict_pattern(rows[:, None]), model.predict(rows))


def test_one_wild_row_does_not_decide_a_pattern(rng):
    classes = np.repeat([0, 1], 100)
    model = MaxDepthClassifier().fit(rng.normal(classes[:, None], 1, (200, 3)), classes)
    patterns = rng.normal(classes[:, None, None], 1, (200, 20, 3))
    patterns[:, 0, 0] = 1000
    assert np.mean(model.predict_pattern(patterns) == classes) > 0.98


def test_a_frame_after_a_fit_on_an_array_gets_scikit_learns_warning():
    rows = np.random.default_rng(0).standard_normal((30, 2))
    detector = dk.learn.DepthOutlierDetector().fit(rows)
    with pytest.warns(UserWarning, match="X has feature names, but .* was fitted without"):
        found = detector.score_samples(pd.DataFrame(rows, columns=["a", "b"]))
    assert (found == detector.score_samples(pd.DataFrame(rows))).all()
