"""Figures about a circle and in a triangle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import depthkit as dk

PARTS = np.random.default_rng(0).dirichlet([8, 4, 3], 50)
IN_A_TRIANGLE = PARTS @ [[0.5, 0.75**0.5], [0, 0], [1, 0]]


@pytest.mark.parametrize(("period", "way"), [(360, [1, 0]), (24, [1, 0]), (2 * np.pi, [0, 1])])
def test_a_quarter_turn_is_east_but_in_radians_up(period, way):
    dots = dk.plot.scatter(dk.Angles([period / 4] * 2, period)).collections[0].get_offsets()
    lengths = np.hypot(*dots.T)
    assert_allclose(dots / lengths[:, None], [way, way], atol=1e-12)
    assert 1 < lengths.min() < lengths.max()


def test_the_sector_covers_the_arc_through_north():
    arc = dk.region(dk.Angles([340, 350, 355, 10, 30], 360), 0.4, "halfspace")
    ax = dk.plot.region(arc, [0, 180])
    assert_allclose([ax.patches[0].theta1, ax.patches[0].theta2], [80, 100])
    assert ax.texts[-1].get_text() == "1"


def test_the_deepest_band_points_to_the_median(rng):
    ax = dk.plot.contours(dk.Angles(rng.normal(90, 20, 200), 360))
    east, north = ax.collections[0].get_paths()[-1].vertices.T
    assert (np.abs(north) < 0.2 * east).all()


@pytest.mark.parametrize("figure", ["scatter", "contours", "bagplot", "region"])
def test_three_parts_are_drawn_in_a_triangle(figure):
    data = dk.Compositions(100 * PARTS)
    ax = getattr(dk.plot, figure)(dk.region(data, 0.1) if figure == "region" else data)
    dots = np.vstack([each.get_offsets() for each in ax.collections])
    assert np.abs(IN_A_TRIANGLE[:, None] - dots).sum(axis=2).min(axis=1).max() < 1e-12
    assert {"part 0", "part 1", "part 2"} <= {text.get_text() for text in ax.texts}


def test_the_outline_in_a_triangle_holds_the_rows_that_the_region_does():
    region = dk.region(dk.Compositions(PARTS), coverage=0.7)
    outline = dk.plot.region(region).patches[0].get_path()
    new = np.random.default_rng(1).dirichlet([8, 4, 3], 500)
    drawn = outline.contains_points(new @ np.linalg.lstsq(PARTS, IN_A_TRIANGLE)[0])
    assert np.mean(drawn == region.contains(new)) > 0.99


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dk.plot.contours(dk.Angles([1, 2]), box=[0, 1]), "drawn whole: drop box"),
        (lambda: dk.plot.scatter(dk.Compositions(PARTS), columns=(1, 2)), "drop columns"),
        (lambda: dk.plot.bagplot(dk.Angles([1, 2])), "needs coordinates, not angles"),
    ],
)
def test_what_a_diagram_cannot_honour(call, message):
    with pytest.raises(ValueError, match=message):
        call()
