"""The published numbers of modes and Bayes errors. test_tune.py has the tuned options."""

import numpy as np
import pytest
from scipy import signal, stats

from validation.papers import classification, modes


@pytest.mark.parametrize(
    ("statistic", "in_2", "in_10"),
    [
        ("halfspace", 1, 1),
        ("baringhaus_franz", 1, 1),
        ("cressie_read", 2, 2),
        ("neighbors", 2, 2),
        ("energy", 2, 2),
    ],
)
def test_the_numbers_of_modes(statistic, in_2, in_10):
    assert [modes.count_modes(modes.profile(statistic, d)) for d in (2, 10)] == [in_2, in_10]


def test_log_energy_has_two_modes_in_ten_dimensions_though_the_paper_finds_one():
    def mean_log_distance(x):
        return np.mean(
            [stats.ncx2(10, 10 * (x - mode) ** 2).expect(np.log) / 2 for mode in (-2, 2)]
        )

    exact = mean_log_distance(0) - mean_log_distance(1.75)
    assert exact > 0.1
    assert np.diff(modes.model("energy", 10)(np.outer([0, 1.75], np.ones(10)))) == pytest.approx(
        exact, abs=0.02
    )


@pytest.mark.parametrize("dimension", [2, 10])
def test_the_two_highest_modes_of_triplet_depth_are_the_mixtures(dimension):
    depths = modes.profile("triplet", dimension)
    peaks = signal.find_peaks(depths)[0]
    assert sorted(modes.STEPS[peaks[np.argsort(depths[peaks])[-2:]]]) == pytest.approx(
        [-2, 2], abs=0.7
    )


def test_the_bayes_errors():
    found = [
        classification.bayes_error(example)
        for example in (classification.POINTS, classification.PAIRS)
    ]
    assert found == pytest.approx([0.0560, 0.1814], abs=5e-5)
