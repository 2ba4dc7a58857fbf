"""Every kind of data, by every tool, by the default, a built-in, a user's function and a list.

All the kinds hold the same normal rows in two columns, so one check serves each tool.
"""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from depthkit_example import Percentages
from scipy import linalg, stats
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score

import depthkit as dk
from depthkit import learn

X, NEW = np.split(np.random.default_rng(0).standard_normal((180, 2)), [60])
FAR = NEW[:12] / 2 + np.array([7, 0])
TIMES = np.linspace(0, 1, 6)


def parsed(words):
    return np.array([[float(part) for part in word.split()] for word in words])


def between_words(first, second):
    return float(np.linalg.norm(np.subtract(*parsed([first, second]))))


def mean_distance(pattern, reference):
    if pattern.dtype == object:
        pattern, reference = parsed(pattern), parsed(reference)
    return np.linalg.norm(pattern.mean(axis=0) - reference.mean(axis=0))


class Table:
    """Turns rows into a sample, and into queries against the sample of some other rows."""

    options = ()

    def sample(self, rows):
        return pd.DataFrame(rows, columns=["u", "v"])

    def queries(self, rows, among=X):
        return self.sample(rows)

    def pattern(self, rows):
        return self.queries(rows)

    def as_row(self, median):
        return np.asarray(median)


class Curves(Table):
    def sample(self, rows):
        return dk.Curves(rows[:, :1] + rows[:, 1:] * np.cos(3 * TIMES), TIMES)

    def as_row(self, median):
        return np.polyfit(np.cos(3 * TIMES), median, 1)[::-1]


class Objects(Table):
    def sample(self, rows):
        return [f"{u} {v}" for u, v in rows.tolist()]

    def as_row(self, median):
        return parsed([median])[0]


class ObjectsWithAMetric(Objects):
    options = (("metric", between_words),)


class Precomputed(Table):
    options = (("metric", "precomputed"),)

    def sample(self, rows):
        return cdist(rows, rows)

    def queries(self, rows, among=X):
        return cdist(rows, among)

    def pattern(self, rows):
        return cdist(rows, np.vstack([X, rows]))

    def as_row(self, median):
        return X[median]


class OwnKind(Table):
    def sample(self, rows):
        return Percentages(super().sample(1 / (1 + np.exp(-rows))), total=1)

    def as_row(self, median):
        return np.log(median / (1 - median))


class MixedTables(Table):
    def sample(self, rows):
        sign = np.where(rows[:, 1] > 0, "up", "down")
        hidden = np.round(100 * rows[:, 1]) % 10 == 3
        return super().sample(rows).assign(sign=pd.Series(sign).mask(hidden))

    def as_row(self, median):
        return median[:2].to_numpy(float)


class Angles(Table):
    def sample(self, rows):
        return dk.Angles(5 * rows[:, 0], period=360)

    def as_row(self, median):
        return np.array([((median + 180) % 360 - 180) / 5, 0])


class UnitVectors(Table):
    def sample(self, rows):
        return dk.UnitVectors(np.column_stack([rows, np.full(len(rows), 20)]))

    def as_row(self, median):
        return 20 * median[:2] / median[2]


class Compositions(Table):
    def sample(self, rows):
        return dk.Compositions(np.exp(rows @ linalg.helmert(3)))

    def as_row(self, median):
        return linalg.helmert(3) @ np.log(median)


KINDS = {
    "Tables": Table(),
    "Mixed tables": MixedTables(),
    "Curves": Curves(),
    "Objects with a metric": ObjectsWithAMetric(),
    "Objects": Objects(),
    "Precomputed distances": Precomputed(),
    "Your own kind": OwnKind(),
}
STATISTICS = {
    "default": "auto",
    "built-in": "energy",
    "function": mean_distance,
    "list": ["energy", "neighbors"],
}


def stored(model):
    return pickle.loads(pickle.dumps(model))


def check_depths(kind, statistic, options):
    model = stored(dk.Depth(kind.sample(X), statistic, **options))
    assert np.min(model(kind.queries(NEW[:9] / 4))) > np.max(model(kind.queries(FAR)))
    pvalues = dk.depth(kind.queries(NEW), kind.sample(X), statistic, eta="pvalue", **options)
    assert 0.35 < np.mean(pvalues) < 0.65


def check_median(kind, statistic, options):
    median = dk.median(kind.sample(X), statistic, **options)
    assert np.linalg.norm(kind.as_row(median) - X.mean(axis=0)) < 0.8


def check_regions(kind, statistic, options):
    for asked in ({}, {"confidence": 0.5}):
        region = stored(
            dk.region(kind.sample(X), None, statistic, coverage=0.8, **asked, **options)
        )
        assert 0.6 < np.mean(region.contains(kind.queries(NEW))) < 0.95
        assert not np.any(region.contains(kind.queries(FAR)))


def check_shape(kind, statistic, options):
    region = dk.region(kind.sample(X), None, statistic, coverage=0.8, **options)
    low, high = kind.as_row(region.lower), kind.as_row(region.upper)
    assert np.all((low > -3.5) & (low < -1) & (high > 1) & (high < 3.5))
    assert 6 < region.volume < 16


def check_groups(kind, statistic, options):
    def pvalue(second):
        pooled, by = kind.sample(np.vstack([X[:24], second])), np.arange(36) >= 24
        return dk.k_sample_test(pooled, by=by, statistic=statistic, resamples=39, **options).pvalue

    assert pvalue(FAR) == 0.025 < 0.05 < pvalue(NEW[:12])


def check_rank_test(kind, statistic, options):
    def pvalue(second):
        samples = kind.sample(X[:24]), kind.sample(second)
        return dk.rank_test(*samples, statistic, resamples=19, **options).pvalue

    assert pvalue(FAR) == 0.05 < pvalue(NEW[:12])


def check_fit(kind, statistic, options):
    def pvalue(rows):
        law = stats.multivariate_normal([0, 0])
        return dk.goodness_of_fit(kind.sample(rows), law, statistic, resamples=39, **options).pvalue

    assert pvalue(FAR) == 0.025 < 0.05 < pvalue(X[:12])


def signals(kind, statistic, options, size):
    new = kind.queries(np.vstack([NEW[:12] / (1 + (size == 1)), FAR]))
    resamples = {"eta_options": {"resamples": 99}}
    ax = dk.plot.control_chart(
        new, kind.sample(X), statistic, alpha=0.02, size=size, **resamples, **options
    )
    return (ax.lines[0].get_ydata() <= 0.02).tolist()


def check_chart(kind, statistic, options):
    assert signals(kind, statistic, options, 1) == [False] * 12 + [True] * 12


def check_subgroups(kind, statistic, options):
    assert signals(kind, statistic, options, 6) == [False, False, True, True]


def check_detector(kind, statistic, options):
    rows = np.vstack([X, 3 * FAR[0]])
    detector = stored(learn.DepthOutlierDetector(statistic, options=options).fit(kind.sample(rows)))
    flags = detector.predict(kind.queries(rows, rows)) < 0
    assert flags[-1]
    assert flags.sum() <= 3
    assert detector.predict(kind.queries(np.array([[0, 0.1], [-30, 0]]), rows)).tolist() == [1, -1]
    detector.set_params(alpha=0.2, max_samples=40).fit(kind.sample(X))
    assert 0.08 < np.mean(detector.predict(kind.queries(NEW)) < 0) < 0.35


def check_classifiers(kind, statistic, options):
    y = np.arange(60) % 2
    rows, new = X + 5 * y[:, None], NEW[:60] + 5 * y[:, None]
    for estimator in (learn.MaxDepthClassifier, learn.DDClassifier):
        model = estimator(statistic, options=options)
        assert cross_val_score(model, kind.sample(rows), y, cv=2, error_score="raise").mean() > 0.9
        assert stored(model.fit(kind.sample(rows), y)).score(kind.queries(new, rows), y) > 0.9
    transformer = learn.DepthTransformer(statistic, options=options, cross_fit=True)
    assert np.mean(transformer.fit_transform(kind.sample(rows), y).argmax(axis=1) == y) > 0.9


def check_covariance(kind, statistic, options):
    sample = kind.sample(np.vstack([X, FAR[:5]]))
    model = stored(learn.DepthCovariance(statistic, options=options).fit(sample))
    np.testing.assert_allclose(model.covariance_, np.eye(2), atol=0.4)


TOOLS = {
    "Depths and p-values": check_depths,
    "`median`": check_median,
    "A region's `contains`": check_regions,
    "A region's shape": check_shape,
    "`k_sample_test`": check_groups,
    "`rank_test`": check_rank_test,
    "`goodness_of_fit`": check_fit,
    "A chart of rows": check_chart,
    "A chart of subgroups": check_subgroups,
    "The detector": check_detector,
    "The classifiers": check_classifiers,
    "`DepthCovariance`": check_covariance,
}

#: Each refusal has a letter, by which the manual gives its reason, and a message.
NO_SPACE = "S", "needs coordinates, not|is one of coordinates|in place of a real number"
NO_DISTANCES = "D", "distances among its own rows|between the samples too"
OF_SPACE = "A region's shape", "`goodness_of_fit`", "`DepthCovariance`"


def refusal(kind, tool):
    if tool in OF_SPACE and kind not in ("Tables", "Your own kind"):
        return NO_SPACE
    if kind == "Precomputed distances" and tool in ("`rank_test`", "A chart of subgroups"):
        return NO_DISTANCES
    return None


def suits(kind, statistic):
    """Objects alone give a built-in nothing to compute with, and distances a function no rows."""
    if kind == "Objects":
        return statistic == "function"
    if kind == "Mixed tables":
        return statistic != "function"
    return statistic != "function" or not KINDS[kind].options


@pytest.mark.filterwarnings("ignore:.*share the least depth")
@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("kind", "statistic"), [(k, s) for k in KINDS for s in STATISTICS if suits(k, s)]
)
def test_each_cell_gives_a_checked_answer_or_its_reason(kind, statistic, tool):
    arguments = KINDS[kind], STATISTICS[statistic], dict(KINDS[kind].options)
    if (kind, statistic, tool) == ("Curves", "default", "A region's shape"):
        band = dk.region(KINDS[kind].sample(X), coverage=0.8)
        assert np.all((band.lower < -1) & (band.upper > 1) & (band.upper - band.lower < 7))
    elif (kind, statistic, tool) == ("Mixed tables", "default", "Depths and p-values"):
        with pytest.raises(ValueError, match="categories in 'sign'"):
            TOOLS[tool](*arguments)
    elif refused := refusal(kind, tool):
        with pytest.raises((ValueError, TypeError), match=refused[1]):
            TOOLS[tool](*arguments)
    else:
        TOOLS[tool](*arguments)


@pytest.mark.parametrize("tool", [tool for tool in TOOLS if tool != "A region's shape"])
@pytest.mark.parametrize("kind", [Angles, UnitVectors, Compositions])
def test_directions_and_compositions(kind, tool):
    if tool in OF_SPACE and kind is not Compositions:
        with pytest.raises(ValueError, match=NO_SPACE[1]):
            TOOLS[tool](kind(), "auto", {})
    else:
        TOOLS[tool](kind(), "auto", {})


@pytest.mark.parametrize(
    ("kind", "statistic", "message"),
    [
        ("Objects", "halfspace", "there are categories in"),
        ("Objects with a metric", "halfspace", "no option 'metric'|in place of a real number"),
        ("Objects with a metric", ["energy", "halfspace"], "needs coordinates, not objects"),
        ("Precomputed distances", mean_distance, "no option 'metric'"),
        ("Precomputed distances", ["energy", mean_distance], "needs coordinates, not precomputed"),
        ("Curves", "halfspace", "degenerates on whole curves"),
    ],
)
def test_a_statistic_that_does_not_suit_the_kind(kind, statistic, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dk.Depth(KINDS[kind].sample(X), statistic, **dict(KINDS[kind].options))


def test_a_function_of_objects_combines_with_a_statistic_of_their_distances():
    kind = KINDS["Objects with a metric"]
    check_depths(kind, ["energy", mean_distance], dict(kind.options))


def test_the_manual_shows_this_matrix():
    page = (Path(__file__).parents[1] / "docs" / "kinds.md").read_text("utf-8")
    lines = [f"| | {' | '.join(KINDS)} |"]
    for tool in TOOLS:
        cells = ((refusal(kind, tool) or ["yes"])[0] for kind in KINDS)
        lines.append(f"| {tool} | {' | '.join(cells)} |")
    assert set(lines) <= set(re.findall(r"^\|.*", page, re.M))
