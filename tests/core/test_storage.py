"""Pickles of depths and estimators: the stored format."""

import copy
import io
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.base import clone

import depthkit as dk
from depthkit.learn import DDClassifier, DepthOutlierDetector, DepthTransformer, MaxDepthClassifier

X, POINTS = np.split(np.random.default_rng(0).standard_normal((70, 2)), [60])
Y = np.array(["a", "b"])[(X[:, 0] + X[::-1, 1] > 0) * 1]
FRAME = pd.DataFrame(X, columns=["u", "v"], index=range(100, 160))
GAPPED = np.where(np.arange(120).reshape(60, 2) % 7, X, np.nan)
STORED = Path(__file__).with_name("stored")
WORDS = ["depth", "deep", "steep", "step", "quiz"]


def letters(first, second):
    return len(set(first) ^ set(second))


def depths():
    """Each model, and how to ask it."""
    yield dk.Depth(FRAME), lambda model: model(FRAME[["v", "u"]])
    yield dk.Depth(X, "projection", eta="pvalue", rng=None), lambda model: model(POINTS)
    yield dk.Depth(X, "likelihood", eta="pvalue"), lambda model: model.pattern(POINTS)
    yield dk.Depth(X, dk.statistics()["lens"], eta=dk.etas()["rank"]), dk.Depth.leave_one_out
    yield dk.Depth(X, dk.projected(stats.ks_2samp), directions=3), lambda model: model(POINTS)
    yield dk.Depth(cdist(X, X), "lens", metric="precomputed"), lambda m: m(cdist(POINTS, X))
    yield dk.Depth(WORDS, "energy", metric=letters), lambda model: model(["dept"])
    yield dk.Depth((X.round(1) / 7).astype("f4")), lambda model: model(POINTS.round(1) / 7)
    yield dk.Depth(stats.gamma(2), "spatial", draws=50, rng=None), lambda model: model([1, 2])
    yield dk.Depth(dk.NormalMixture([0.3, 0.7], [0, 3], [1, 2])), lambda model: model([1, 2])
    yield dk.region(X, 0.2), lambda region: region.volume


def estimators():
    for statistic in ("auto", "projection"):
        for kind in (DDClassifier, MaxDepthClassifier):
            model = kind(statistic, random_state=None).fit(FRAME, Y)
            yield model, lambda model: model.decision_function(FRAME[["v", "u"]] + 0.1)
        model = DepthTransformer(statistic).set_output(transform="pandas").fit(X, Y)
        yield model, lambda model: model.transform(POINTS)["depth_a"]
        model = DepthOutlierDetector(statistic, max_samples=40).fit(GAPPED)
        yield (
            model,
            lambda model: [
                f(GAPPED + k) for k in (0, 1) for f in (model.pvalues, model.decision_function)
            ],
        )
        model = DepthOutlierDetector(statistic, alpha=0.1, random_state=None).fit(X)
        yield model, lambda model: [model.pvalues(POINTS), model.decision_function(POINTS)]


def our_modules(stored):
    words = (argument for _, argument, _ in pickletools.genops(stored))
    return {word for word in words if isinstance(word, str) and word.startswith("depthkit")}


@pytest.mark.parametrize("models", [depths, estimators])
def test_the_answers_stay_and_only_public_names_are_stored(models):
    for model, ask in models():
        stored, file = pickle.dumps(model), io.BytesIO()
        assert our_modules(stored) in ({"depthkit"}, {"depthkit.learn"})
        joblib.dump(model, file)
        for loaded in (pickle.loads(stored), joblib.load(io.BytesIO(file.getvalue()))):
            assert_array_equal(ask(loaded), ask(model))
            assert_array_equal(ask(pickle.loads(pickle.dumps(loaded))), ask(model))


def test_labels_and_choices_survive():
    model = pickle.loads(pickle.dumps(dk.Depth(FRAME, "likelihood")))
    assert model.leave_one_out().index.equals(FRAME.index)
    assert model.settled == dk.Depth(X, "likelihood").settled


COPIES = [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]


@pytest.mark.parametrize("copied", COPIES)
def test_changed_fitted_attributes_survive(copied):
    detector = DepthOutlierDetector(contamination=0.1).fit(X)
    fitted = detector.offset_
    detector.offset_ = np.median(detector.scores_)
    twice = copied(copied(detector))
    assert twice.offset_ == detector.offset_
    assert (twice.predict(X) == -1).sum() == 30
    assert twice.fit(X).offset_ == fitted

    model = dk.learn.DepthCovariance().fit(X)
    model.support_[:20] = False
    model.covariance_ *= 2
    for name in ("support_", "covariance_", "location_", "dist_"):
        assert_array_equal(getattr(copied(model), name), getattr(model, name))


class Strict(DepthOutlierDetector):
    def __init__(self, level):
        super().__init__("mahalanobis", contamination=level)
        self.level = level


@pytest.mark.parametrize("copied", COPIES)
def test_a_subclass_with_a_required_argument(copied):
    assert copied(Strict(0.2)).level == 0.2
    model = Strict(0.2).fit(X)
    assert_array_equal(copied(model).decision_function(POINTS), model.decision_function(POINTS))


def test_text_labels_are_stored_without_pyarrow():
    text = pd.Index([f"row {k}" for k in range(60)], name="id")
    for index in (text, pd.CategoricalIndex(text), pd.MultiIndex.from_arrays([text, Y])):
        frame = FRAME.set_axis(index)
        curves = dk.Curves(frame)
        for model in (DepthOutlierDetector().fit(curves), dk.region(frame, 0.1), dk.Depth(curves)):
            assert b"pyarrow" not in pickle.dumps(model)
        pd.testing.assert_index_equal(pickle.loads(pickle.dumps(model)).labels, index)


def test_parameters_that_were_set_after_the_fit_do_not_change_it():
    model = MaxDepthClassifier("halfspace").fit(X, Y).set_params(statistic="energy")
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.statistic == "energy"
    assert_array_equal(loaded.depth(POINTS), model.depth(POINTS))
    assert pickle.loads(pickle.dumps(DDClassifier(degree=2))).get_params()["degree"] == 2


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1"])
def test_a_file_is_little_more_than_its_data(rng, dtype):
    rows = (rng.random((2000, 10)) * 200).astype(dtype)
    for model in (
        dk.Depth(rows, "random_projection", eta="rank"),
        DepthOutlierDetector().fit(rows),
        MaxDepthClassifier("spatial").fit(rows, np.array(["yes", "no"])[np.arange(2000) % 2]),
    ):
        (model if isinstance(model, dk.Depth) else model.depth)(rows[:3])
        assert len(pickle.dumps(model)) < 2 * rows.nbytes


@pytest.mark.parametrize("model", [dk.Depth(X), DepthOutlierDetector().fit(X)], ids=repr)
def test_other_releases_and_newer_formats(model, monkeypatch):
    stored = pickle.dumps(model)
    with monkeypatch.context() as later:
        later.setattr(dk, "__version__", "9.0")
        with pytest.warns(UserWarning, match=r"stored by depthkit 0\..* this is 9\.0"):
            assert type(pickle.loads(stored)) is type(model)
        later.setattr("depthkit._core.storage.FORMAT", 99)
        newer = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"depthkit 9\.0 in format 99.*Upgrade"):
        pickle.loads(newer)


def test_a_later_release_keeps_the_choices_of_an_earlier_one():
    state = dk.Depth(X, "likelihood").__getstate__()
    model = object.__new__(dk.Depth)
    with pytest.warns(UserWarning, match="stored by"):
        model.__setstate__(state | {"version": "0.0", "settled": {"bandwidth": 3.0}})
    assert_array_equal(model(POINTS), dk.depth(POINTS, X, "likelihood", bandwidth=3.0))


def test_a_name_from_a_decorator_travels_as_its_function(tmp_path):
    dk.register_statistic("test_stored")(lambda pattern, reference: 3.0)
    (tmp_path / "model").write_bytes(cloudpickle.dumps(dk.Depth(X, "test_stored")))
    script = "import pickle; model = pickle.load(open('model', 'rb')); print(model, model([0, 0]))"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().strip() == "<Depth 'test_stored' against 60 rows> 0.25"


@pytest.mark.filterwarnings("ignore:.*was stored by depthkit")
@pytest.mark.parametrize("file", sorted(STORED.glob("format_1*")), ids=lambda file: file.stem)
def test_format_1_still_opens(file):
    """Never write these files again. A new format adds one."""
    points, cases = pickle.loads(file.read_bytes())
    assert len(cases) >= 7
    for model, method, expected in cases:
        found = getattr(model, method)(points)
        if isinstance(model, DepthOutlierDetector) and model._model.scorer.name == "outlyingness":
            # The default has been replaced since, and is fitted again to the stored rows.
            assert_array_equal(found, getattr(clone(model).fit(model._kind.rows), method)(points))
        elif isinstance(model, DepthOutlierDetector):
            # Its scores hold a tie-breaker, or a robust scale, which are not part of the format.
            assert_array_equal([found.argsort(), found < 0], [expected.argsort(), expected < 0])
            if file.stem != "format_1_curves":
                assert_allclose(found, expected, atol=model._ranking.spacing)
        else:
            assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.filterwarnings("ignore:.*was stored by depthkit")
def test_format_2_still_opens():
    """Never write this file again. A dict of points stands for a frame."""
    cases = pickle.loads((STORED / "format_2.pickle").read_bytes())
    assert len(cases) == 16
    for model, method, points, expected in cases:
        found = getattr(model, method)(pd.DataFrame(points) if isinstance(points, dict) else points)
        assert_allclose(found["score"] if method == "update" else found, expected, rtol=1e-6)
