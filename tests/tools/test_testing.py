"""check_statistic passes sound statistics, and names the rule that others break."""

import numpy as np
import pytest
from scipy import stats

import depthkit as dk


class Gap(dk.Statistic):
    def score(self, patterns):
        return np.abs(patterns.mean(axis=1) - self.reference.rows.mean(axis=0)).sum(axis=1)


class Gregarious(Gap):
    def score(self, patterns):
        return super().score(patterns - patterns.mean())


class Boastful(Gap):
    def bounds(self, size):
        return 0, 1


class Forgetful(Gap):
    def leave_one_out(self, rows):
        return self.score(self.reference.rows[rows, None])


class Misshapen(Gap):
    def score(self, patterns):
        return super().score(patterns)[:, None]


class Peeking(Gap):
    takes = "distances"


def test_sound_statistics_pass():
    assert dk.testing.check_statistic(Gap) is None
    assert dk.testing.check_statistic(stats.mannwhitneyu, dimension=1) is None
    assert dk.testing.check_statistic(dk.projected(stats.ks_2samp), directions=2) is None


@pytest.mark.parametrize(
    ("statistic", "rule"),
    [
        (Gregarious, "other patterns in the batch"),
        (Boastful, "within its bounds"),
        (Forgetful, "leave_one_out"),
        (Misshapen, "one number for each"),
        (Peeking, "precomputed"),
        (lambda pattern, reference: np.random.default_rng().random(), "the same T"),
        (lambda pattern, reference: np.exp(-np.abs(pattern).sum()), "large for a bad fit"),
        (lambda pattern, reference: np.abs(pattern[0]).sum(), "order of the points"),
    ],
)
def test_faults_are_named(statistic, rule):
    with pytest.raises(AssertionError, match=rule):
        dk.testing.check_statistic(statistic)
