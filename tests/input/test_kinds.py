"""A kind of data that the core does not know."""

import pickle

import numpy as np
import pandas as pd
import pytest
from depthkit_example import Percentages
from numpy.testing import assert_allclose, assert_array_equal

import depthkit as dk

ODDS = pd.DataFrame(np.random.default_rng(0).normal(1, 1.5, (80, 2)), range(5, 85), ["a", "b"])
FRAME = 100 / (1 + np.exp(-ODDS))


class Hours(dk.Kind):
    """One column becomes two."""

    def encode(self, values):
        return np.concatenate([f(values * np.pi / 12) for f in (np.cos, np.sin)], axis=-1)

    def decode(self, rows):
        return np.arctan2(rows[:, 1:], rows[:, :1]) * 12 / np.pi % 24


def test_statistics_see_the_coordinates_and_the_kinds_default():
    expected, model = dk.depth(ODDS, statistic="spatial"), dk.Depth(Percentages(FRAME))
    assert dk.depth(Percentages(FRAME)).index.equals(FRAME.index)
    for points in (FRAME, FRAME[["b", "a"]], FRAME.to_numpy().tolist(), Percentages(FRAME)):
        assert_allclose(model(points), expected)
    assert model(FRAME.iloc[3]) == pytest.approx(expected.iloc[3])


def test_results_come_back_in_the_users_units():
    median = dk.median(Percentages(FRAME), "mahalanobis")
    assert_allclose(median[["a", "b"]], 100 / (1 + np.exp(-ODDS.mean())))
    ours, theirs = dk.region(Percentages(FRAME), 0.1, "halfspace"), dk.region(ODDS, 0.1)
    assert_allclose(ours.vertices, 100 / (1 + np.exp(-theirs.vertices)))
    assert ours.upper["a"] == pytest.approx(100 / (1 + np.exp(-theirs.upper["a"])))


def test_a_kind_may_change_the_number_of_columns(rng):
    night = Hours(rng.normal(0, 1, 200) % 24)
    assert abs((dk.median(night, "spatial")[0] + 12) % 24 - 12) < 0.3
    assert dk.region(night, coverage=0.9).contains([23.5, 0.5, 12]).tolist() == [True, True, False]
    assert dk.k_sample_test(night, rng.normal(1, 1, 50) % 24).pvalue == 0.001
    detector = dk.learn.DepthOutlierDetector().fit(night)
    assert detector.predict([0.2, 12]).tolist() == [1, -1]
    assert detector.explain([12]).shape == (1, 2)


def test_its_settings_are_stored():
    model = dk.Depth(Percentages(FRAME / 100, total=1))
    assert_array_equal(pickle.loads(pickle.dumps(model))(FRAME / 100), model(FRAME / 100))


@pytest.mark.parametrize("figure", ["contours", "scatter", "bagplot", "scale_curve", "outliers"])
def test_figures_are_drawn_in_its_coordinates(figure):
    def drawn(data):
        options = (
            {"statistic": "spatial"} if figure in ("contours", "scatter", "scale_curve") else {}
        )
        ax = getattr(dk.plot, figure)(data, **options)
        return [*ax.get_xlim(), *ax.get_ylim()]

    assert_allclose(drawn(Percentages(FRAME)), drawn(ODDS), rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dk.depth(Percentages(FRAME * 2)), "between 0 and 100"),
        (lambda: dk.depth([[50, 100]], Percentages(FRAME)), "between 0 and 100"),
        (lambda: dk.depth(Percentages(FRAME, 200), Percentages(FRAME)), "Wrap both alike"),
        (lambda: dk.depth(Percentages(FRAME), FRAME), "Wrap both alike"),
        (lambda: dk.k_sample_test(Percentages(FRAME), Hours(FRAME)), "Wrap both alike"),
        (lambda: dk.k_sample_test(Percentages(FRAME), by="a"), "have no column 'a'"),
        (
            lambda: dk.depth(FRAME[["a"]], Percentages(FRAME)),
            r"lacks the reference's columns \['b'\]",
        ),
        (
            lambda: dk.learn.DepthOutlierDetector().fit(FRAME).predict(Hours(FRAME)),
            "Wrap both alike",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


class Degrees(dk.Kind):
    def metric(self, rows, options):
        return super().metric(rows, {"metric": lambda a, b: 180 - abs(180 - abs(a - b))})


def test_the_defaults_use_a_kinds_own_metric(rng):
    north = Degrees(rng.normal(0, 15, 60) % 360)
    assert dk.depth(0, north) > dk.depth(180, north)
    for asked in ({}, {"confidence": 0.9}):
        assert dk.region(north, coverage=0.8, **asked).contains([0, 180]).tolist() == [True, False]
    assert dk.learn.DepthOutlierDetector().fit(north).predict([0, 180]).tolist() == [1, -1]
    assert "local" in dk.k_sample_test(north, by=np.arange(60) % 2, resamples=19).parts


def test_a_kind_names_only_the_defaults_that_it_changes():
    changed = {"depth": "spatial", "classifier": "lens"}
    own = type("Own", (dk.Kind,), {"defaults": changed})
    assert own.defaults == dict(dk.Kind.defaults) | changed
    model = dk.learn.MaxDepthClassifier().fit(own([1, 2, 3, 7, 8, 9]), list("aaabbb"))
    assert model.depths_[0].scorer.name == "lens"
