import dataclasses
from itertools import pairwise

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal

import depthkit as dk
from depthkit.plot._canvas import size_in_inches

X = pd.DataFrame(np.random.default_rng(0).standard_normal((80, 2)), columns=["$a_$", "b"])
Y = np.array(["$x^$", "y"])[np.arange(80) % 2]
PLOTS = {
    "contours": lambda X, **ax: dk.plot.contours(X, resolution=30, **ax),
    "surface": lambda X, **ax: dk.plot.surface(X, resolution=10, **ax),
    "scatter": lambda X, **ax: dk.plot.scatter(X, name=1, **ax),
    "curves": lambda X, **ax: dk.plot.curves(X, name=1, **ax),
    "bagplot": dk.plot.bagplot,
    "scale_curve": dk.plot.scale_curve,
    "dd_plot": lambda X, **ax: dk.plot.dd_plot(X, Y[: len(X)], **ax),
}


@pytest.mark.parametrize("name", PLOTS)
def test_each_draws_on_the_given_axes_and_changes_nothing_else(name):
    ax = matplotlib.figure.Figure().add_subplot(projection="3d" if name == "surface" else None)
    settings = dict(matplotlib.rcParams)
    assert PLOTS[name](X, ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert (plt.get_fignums(), dict(matplotlib.rcParams)) == ([], settings)
    if name in ("contours", "surface", "scatter", "bagplot"):
        assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$a_\$", "b")


@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.parametrize(
    "rows",
    [np.ones((6, 2)), np.outer(np.arange(9), [1, 2]), np.eye(2), X.round().to_numpy()],
    ids=len,
)
def test_flat_and_tied_data(name, rows):
    ax = PLOTS[name](rows)
    ax.figure.draw_without_rendering()
    assert ax.has_data()


def test_contour_levels_follow_the_quantiles():
    bands = dk.plot.contours(X, "triplet", levels=4, resolution=40).collections[0]
    assert_allclose(
        bands.levels[:4], np.quantile(dk.depth(X, statistic="triplet"), [0, 0.25, 0.5, 0.75])
    )


@pytest.mark.parametrize("degree", [1, 3])
def test_the_separator_is_drawn_where_the_classifier_puts_it(degree):
    model = dk.learn.DDClassifier("spatial", degree=degree).fit(X + (Y == "y")[:, None], Y)
    curve, separator = dk.plot.dd_plot(X, Y, model).lines[-1].get_xydata(), model.separators_[0, 1]
    nudge = 1e-9 * np.eye(2)[1 - separator.argument]
    assert_array_equal(separator.side(curve + nudge), -separator.side(curve - nudge))


@pytest.mark.parametrize(
    "grid", [{"gamma": [0.1, 0.3]}, {"metric": ["cityblock", "euclidean"], "gamma": [0.1, 0.3]}]
)
def test_the_tuning_profile_marks_the_best(grid):
    result = dk.tune(X, "neighbors", grid=grid)
    assert dk.plot.tuning(result).collections[0].get_offsets()[0, 1] == result.score


def test_of_tied_rows_the_farthest_are_named_and_labels_stay_apart():
    rows = np.vstack([X, [[40, 40], [40, 40], [-30, 25]]])
    ax = dk.plot.scatter(rows[[*range(81), 82]], name=2)
    assert [text.get_text() for text in ax.texts] == ["80", "81"]
    ax = dk.plot.scatter(rows, "mahalanobis", name=3)
    heights = {text.get_text(): text.get_position()[1] for text in ax.texts}
    assert abs(heights["80"] - heights["81"]) > 0.04 * np.ptp(ax.get_ylim())


@pytest.mark.parametrize("shift", [0, 9])
def test_the_null_distribution_shows_every_resample_and_the_data(shift):
    result = dk.k_sample_test(X[:40], X[40:] + shift, resamples=199)
    ax = dk.plot.null(result, ax=matplotlib.figure.Figure().add_subplot())
    assert sum(bar.get_height() for bar in ax.patches) == 199
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert f"location: p = {result.parts['location']:.3g}" in labels
    assert any("off the scale" in label for label in labels) == bool(shift)
    with pytest.raises(TypeError, match="result of k_sample_test"):
        dk.plot.null(result.pvalue)


@pytest.mark.parametrize("observed", [-50, 0.5, 0.9995, 3, 200, np.inf])
def test_resamples_are_drawn_on_their_own_side_of_the_data(observed):
    values = np.append(np.linspace(0, 1, 1997), [2.5, 100])
    result = dk.k_sample_test(X[:40], X[40:], resamples=9)
    result = dataclasses.replace(result, statistic=observed, null_distribution=values)
    ax = dk.plot.null(result, ax=matplotlib.figure.Figure().add_subplot())
    place = ax.lines[0].get_xdata()[0]
    right = [bar.get_height() for bar in ax.patches if bar.get_center()[0] > place]
    assert sum(right) == np.sum(values >= observed)
    assert sum(bar.get_height() for bar in ax.patches) == len(values)


def test_the_flagged_rows_and_their_columns():
    frame = X.set_axis([f"${k}" for k in range(80)])
    assert dk.plot.outliers(frame).get_title() == "0 of 80 rows flagged"
    frame.iloc[3], frame.iloc[5, 0] = (np.nan, 9), 30
    ax = dk.plot.outliers(frame, ax=matplotlib.figure.Figure().add_subplot())
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$5", r"\$3"]
    assert ax.images[0].get_array().argmax(axis=1).tolist() == [0, 1]
    ax.figure.draw_without_rendering()


def names(ax):
    return [text.get_text() for text in ax.texts]


def test_a_picture_of_curves_names_those_of_the_table_and_the_detector():
    from statsmodels.datasets import elnino

    frame = elnino.load_pandas().data.astype({"YEAR": int}).set_index("YEAR")
    curves = dk.Curves(frame)
    assert names(dk.plot.curves(frame, name=4)) == [*map(str, dk.depth(curves).nsmallest(4).index)]
    with pytest.warns(UserWarning, match="share the least depth"):
        tied = dk.depth(frame, statistic="random_projection").nsmallest(4).index
    assert names(dk.plot.curves(frame, "random_projection", name=4)) == [*map(str, tied)]
    flagged = frame.index[dk.learn.DepthOutlierDetector().fit_predict(curves) < 0]
    assert {*names(dk.plot.magnitude_shape(curves))} == {*map(str, flagged)}


def test_the_functional_boxplot_is_that_of_statsmodels():
    from statsmodels.graphics.functional import fboxplot

    values = np.random.default_rng(0).standard_normal((40, 12)).cumsum(axis=1)
    values[7] += 25
    ax = dk.plot.boxplot(dk.Curves(values))
    order = fboxplot(values)[2]
    assert names(ax) == ["7"]
    band = ax.collections[0].get_paths()[0].vertices
    assert {*band[:, 1]} == {*values[order[:20]].min(0), *values[order[:20]].max(0)}
    assert_array_equal(ax.lines[2].get_ydata(), values[order[0]])


@pytest.mark.parametrize("name", ["curves", "boxplot", "magnitude_shape"])
def test_channels_dates_and_gaps(name):
    values = np.random.default_rng(0).standard_normal((30, 6, 2))
    values[0] += 9
    values[1, 2:] = np.nan
    curves = dk.Curves(
        values, pd.to_datetime("2020-01-01") + pd.to_timedelta([0, 9, 40, 99, 200, 500], "D")
    )
    axes = getattr(dk.plot, name)(curves)
    axes[0].figure.draw_without_rendering()
    assert len(axes) == 2
    assert name == "magnitude_shape" or "2021" in [t.get_text() for t in axes[1].get_xticklabels()]
    with pytest.raises(ValueError, match="ax must be 2 Axes"):
        getattr(dk.plot, name)(curves, ax=axes[0])


def test_numeric_columns_place_the_curves():
    frame = pd.DataFrame(np.arange(12).reshape(4, 3), columns=[1, 2, 10])
    assert dk.plot.curves(frame).collections[0].get_segments()[0][:, 0].tolist() == [1, 2, 10]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_two_bagplots_on_one_axis(rng):
    ax = dk.plot.bagplot(rng.random((30, 2)), label="first")
    dk.plot.bagplot(rng.random((30, 2)), label="second", color="red", ax=ax)
    assert legend(ax) == ["first", "second"]
    assert ax.patches[-1].get_edgecolor() == (1, 0, 0, 1) != ax.patches[1].get_edgecolor()


def test_a_scale_curve_above_the_plane_has_a_root_axis(rng):
    ax = dk.plot.scale_curve(rng.normal(size=(80, 3)))
    assert ax.yaxis.get_transform().transform(np.array([8.0])) == pytest.approx(2)


def test_long_ticks_do_not_overprint(rng):
    ax = plt.figure(figsize=(3, 3)).add_subplot()
    dk.plot.scatter(rng.random((30, 2)) * 800_000 - 900_000, "spatial", eta="pvalue", ax=ax)
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()[1:-1]]
    assert len(boxes) > 1
    assert not any(box.overlaps(other) for box, other in pairwise(boxes))
    assert ax.figure.axes[1].get_ylabel() == "spatial p-value"


def test_the_legend_of_a_dd_plot_is_whole_and_clear_of_the_data(rng):
    ax = dk.plot.dd_plot(rng.random((20, 2)), ["_a", "b"] * 10)
    ax.figure.canvas.draw()
    assert legend(ax) == ["_a", "b"]
    assert not ax.get_legend().get_window_extent().overlaps(ax.get_window_extent())


def test_a_scale_curve_in_three_columns_is_nearly_exact(rng):
    model = dk.Depth(rng.normal(size=(200, 3)))
    depths = model(model.reference.rows)
    for fraction, volume in dk.plot.scale_curve(model).lines[0].get_xydata()[::4]:
        level = np.sort(depths)[-round(200 * fraction)]
        assert 1 - 1e-9 <= volume / dk.Region(model, level).volume <= 1.01


def test_a_short_curve_is_drawn_as_far_out_as_it_is_at_its_own_times(rng):
    values = rng.normal(size=(60, 1)) * np.geomspace(0.01, 10, 12) + rng.normal(0, 0.003, (60, 12))
    values[0] = [-0.2, -0.2] + [np.nan] * 10
    cloud, *flagged = dk.plot.magnitude_shape(dk.Curves(values)).collections
    least = min(marks.get_offsets()[:, 0].min() for marks in flagged)
    assert least < 3 * cloud.get_offsets()[:, 0].min()


@pytest.mark.parametrize(
    "name", ["scatter", "contours", "bagplot", "outliers", "curves", "boxplot"]
)
def test_axes_in_a_subfigure(name):
    rows = np.random.default_rng(0).standard_normal((40, 2))
    rows[0] = 30
    figure = plt.figure(figsize=(12, 4))
    ax = figure.subfigures(1, 2)[1].add_subplot()
    assert getattr(dk.plot, name)(rows, ax=ax) is ax
    figure.canvas.draw()
    assert size_in_inches(ax) == pytest.approx(ax.bbox.size / figure.dpi)
    plt.close(figure)


def test_labels_cover_no_points(rng):
    rows = rng.random((60, 3))
    ax = dk.plot.scatter(rows, "mahalanobis", name=6)
    ax.figure.draw_without_rendering()
    dots = ax.transData.transform(rows[:, :2])
    assert not any(Text.get_window_extent(text).count_contains(dots) for text in ax.texts)


def test_the_labels_of_several_groups_stay_apart(rng):
    values = rng.normal(size=(40, 5))
    values[:2] = [9, 9, 9, 9, 50]
    ax = dk.plot.boxplot(values, by=np.arange(40) % 2)
    ax.figure.draw_without_rendering()
    boxes = {text.get_text(): Text.get_window_extent(text) for text in ax.texts}
    assert not boxes["0"].overlaps(boxes["1"])


@pytest.mark.parametrize("observed", [-50, 2.5, 200])
def test_a_line_for_the_data_is_at_their_value_and_the_legend_has_the_pvalue(observed):
    result = dk.k_sample_test(X[:40], X[40:], resamples=9)
    result = dataclasses.replace(result, statistic=observed, null_distribution=np.linspace(0, 1))
    ax = dk.plot.null(result)
    mark = ax.lines[0]
    assert mark.get_label().endswith(f"p = {result.pvalue:.3g}")
    if observed == 2.5:
        assert mark.get_xdata()[0] == observed
    else:
        assert mark.get_marker() == "<>"[observed > 0]
        assert mark.get_xdata()[0] in ax.get_xlim()


def test_centile_charts_name_the_median_and_differ_in_colour():
    ax = dk.plot.region(dk.region(X, given="b", coverage=0.9))
    dk.plot.region(dk.region(X, given="b", coverage=0.5), X[:0], ax=ax)
    assert legend(ax).count("median") == 1
    assert ax.lines[0].get_color() != ax.lines[-1].get_color()
