"""The figures of a monitor and of change points."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import depthkit as dk


def assert_labels_are_clear(ax):
    """Of the line, of one another, and of the edges."""
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    line = ax.lines[0].get_transform().transform_path(ax.lines[0].get_path())
    assert boxes
    for k, box in enumerate(boxes):
        assert not line.intersects_bbox(box, filled=False)
        assert not box.count_overlaps(boxes[:k])
        assert ax.bbox.y0 <= box.y0 < box.y1 <= ax.bbox.y1


def test_a_chart_labels_its_signals_briefly_and_clear_of_the_data(rng):
    new = pd.Series(rng.standard_normal(40) / 2, 1977 + np.arange(40) / 12)
    new.iloc[11:20] = 9
    ax = dk.plot.control_chart(new, rng.standard_normal(300))
    assert ax.texts[0].get_text() == "1977.92"
    assert_labels_are_clear(ax)


def test_a_monitor_shows_the_column_that_moved(rng):
    days = pd.date_range("2026-01-01", periods=560)
    X = pd.DataFrame(rng.standard_normal((560, 3)), days, ["a", "$b$", "c"])
    X.iloc[500:, 1] += 2
    found = dk.Monitor(X[:500]).update(X[500:])
    first, *_, last = dk.plot.monitor(found)
    assert first.get_ylabel() == r"\$b\$"
    assert (first.lines[0].get_ydata() == X["$b$"][500:]).all()
    assert last.texts[0].get_text() == f"{found['signal'].idxmax():%F}"
    assert_labels_are_clear(last)
    assert len(dk.plot.monitor(found[:30])) == 1
    assert dk.plot.monitor(found[:30], X[500:530])[0].get_ylabel() == r"\$b\$"
    ax = plt.subplot()
    assert dk.plot.monitor(found, ax=ax).get_ylabel() == "score"


@pytest.mark.parametrize("held", [pd.DataFrame, np.asarray, dk.Curves])
def test_changes_show_the_column_and_each_median(rng, held):
    X = rng.standard_normal((90, 3))
    X[60:, 2] += 7
    (ax,) = dk.plot.changes(held(X), dk.change_points(held(X)))
    assert (ax.lines[0].get_ydata() == X[:, 2]).all()
    assert [line.get_ydata()[0] for line in ax.lines[1:]] == pytest.approx(
        [np.median(X[:60, 2]), np.median(X[60:, 2])]
    )
    assert_labels_are_clear(ax)


def test_categories_and_no_change_can_be_drawn(rng):
    X = pd.DataFrame({"x": rng.random(80), "site": np.repeat(["a", "b"], 40)})
    found = dk.change_points(X)
    assert [ax.get_ylabel() for ax in dk.plot.changes(X, found)] == ["site"]
    assert [ax.get_ylabel() for ax in dk.plot.changes(X, found[:0])] == ["x", "site"]
    with pytest.raises(TypeError, match="that change_points returns"):
        dk.plot.changes(found, X)


def test_parts_are_drawn_as_proportions_and_angles_without_quartiles(rng):
    later = np.arange(80) >= 40
    amounts = rng.gamma(20 + 30 * np.outer(later, [1, 0, 0]))
    parts = dk.Compositions(amounts)
    drawn = dk.plot.changes(parts, dk.change_points(parts))[0].lines[0].get_ydata()
    assert drawn == pytest.approx(amounts[:, 0] / amounts.sum(axis=1))
    angles = dk.Angles(rng.normal(60 * later, 15) % 360, 360)
    assert len(dk.plot.changes(angles, dk.change_points(angles))[0].lines) == 1
