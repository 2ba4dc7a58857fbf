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


class Unordered(Gap):
    def plan(self, points):
        return np.zeros(len(points), dtype=int), dk.Cost(1e-6)


class Shallow(Gap):
    def deepest(self, guess):
        return guess


class Boxed(Gap):
    def levels(self):
        return np.linspace(5, 0, 50)

    def region(self, level):
        return np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


class Hasty(Gap):
    candidate_option = "power"

    def __init__(self, reference, power=1):
        self.reference, self.power = reference, power

    def score(self, patterns):
        return super().score(patterns) ** self.power

    def search_space(self):
        return {"power": [1, 2]}

    def score_candidates(self, values, points, rows):
        return np.array([Gap.score(self, points[:, None]) ** power for power in values])


class Partial(Gap):
    def score_groups(self, groupings):
        return groupings.sums(self.reference.rows)[0, :, 0] ** 2


class Anchored(dk.Statistic):
    def score(self, patterns):
        return np.abs(patterns).sum(axis=(1, 2))

    @classmethod
    def ignores_origin(cls, options):
        return True


class Sampled(Forgetful):
    exact = False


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
        (Unordered, "plan must order"),
        (Shallow, "deepest must"),
        (Boxed, "each region hold"),
        (Hasty, "score_candidates agree"),
        (Partial, "score_groups must"),
        (Anchored, "ignores the origin"),
        (Sampled, "leave_one_out"),
        (lambda pattern, reference: 1.0, "must not be constant"),
        (Peeking, "precomputed"),
        (lambda pattern, reference: np.random.default_rng().random(), "the same T"),
        (lambda pattern, reference: np.exp(-np.abs(pattern).sum()), "large for a bad fit"),
        (lambda pattern, reference: np.abs(pattern[0]).sum(), "order of the points"),
    ],
)
def test_faults_are_named(statistic, rule):
    with pytest.raises(AssertionError, match=rule):
        dk.testing.check_statistic(statistic)
