"""Each protocol must agree with the generic path that it replaces."""

import numpy as np

from .. import protocols
from .._runtime.types import Computed
from ..groups import Groupings
from ..rounding import lowered
from ._trial import Trial, assert_close, require


def _scores_own_rows(trial: Trial) -> None:
    """score_own_rows must agree with score, in T and in the keys."""
    if trial.statistic.sizes[0] == 1:
        points = trial.rows[:, None]
        own, plain = (
            trial.prepare(trial.rows).scorer.score(points, own=True),
            trial.model.scores(points),
        )
        assert_close([own.total, own.key], [plain.total, plain.key])


def _leaves_out_rightly(trial: Trial) -> None:
    """leave_one_out, and constant with `without`, must agree with a fit that lacks the row."""
    if trial.statistic.sizes[0] > 1:
        return
    rows = np.array([4, 0, 29, 11, 17])

    def refitted(**seed: int) -> Computed:
        settled = trial.model.settled | seed
        others = (trial.prepare(np.delete(trial.rows, row, axis=0), **settled) for row in rows)
        return np.ravel([m.statistic(trial.rows[[r]]) for m, r in zip(others, rows, strict=True)])

    found, expected = trial.model.scorer.leave_one_out(rows).total, refitted()
    # What is sampled anew for each fit agrees only as well as two seeds do.
    noise = (
        0.0
        if trial.statistic.exact
        else np.ptp([expected, refitted(rng=1), refitted(rng=2)], axis=0).max()
    )
    # Evenly spaced directions are alike for all seeds, but those that are kept are not a refit's.
    rtol = 1e-4 if trial.model.scorer.fast_path(protocols.SameDirections) else 1e-7
    np.testing.assert_allclose(found, expected, rtol=rtol, atol=1e-10 + 3 * np.nan_to_num(noise))


def _splits_rightly(trial: Trial) -> None:
    """score_splits must agree with a fit for each split, up to one constant."""
    statistic = trial.model.scorer.fast_path(protocols.QuickSplits)
    for size in (batch.shape[1] for batch in trial.batches):
        if statistic and size > 1:
            rows, settled = trial.rows, trial.model.settled
            splits = trial.model.reference.scheme.subsets(size, 5, np.random.default_rng(0))
            rests = (trial.prepare(np.delete(rows, split, axis=0), **settled) for split in splits)
            expected = [m.pattern_statistic(rows[s]) for m, s in zip(rests, splits, strict=True)]
            found = statistic.score_splits(splits)
            assert_close(found - found[0], np.subtract(expected, expected[0]))


def _groups_rightly(trial: Trial) -> None:
    """score_groups must ignore the groups' numbers and the batch, and rise if they are apart."""
    if statistic := trial.model.scorer.fast_path(protocols.QuickGroups):
        labels = Groupings.random(np.array([8, 10, 12]), 9, np.random.default_rng(0)).labels
        labels[0, np.argsort(trial.rows[:, 0])] = np.sort(labels[0])
        totals = statistic.score_groups(Groupings(labels))
        assert_close(statistic.score_groups(Groupings(2 - labels[::-2])), totals[::-2])
        require(totals[0] > np.median(totals[1:]), f"T is {totals[0]} apart, and else {totals[1:]}")


def _keeps_directions_rightly(trial: Trial) -> None:
    """leave_out_with_same_directions must give each row one T or NaN, whatever the batch."""
    if statistic := trial.model.scorer.fast_path(protocols.SameDirections):
        rows = np.arange(len(trial.rows))
        totals = statistic.leave_out_with_same_directions(rows)
        require(np.shape(totals) == rows.shape, f"It has shape {np.shape(totals)}.")
        assert_close(statistic.leave_out_with_same_directions(rows[::-3]), totals[::-3])


def _scores_subsets_rightly(trial: Trial) -> None:
    """depths_among must ignore the batch, and be greater for a set's own rows than for far ones."""
    if statistic := trial.model.scorer.fast_path(protocols.QuickSubsets):
        marks = np.random.default_rng(0).random((5, len(trial.rows))) < 0.5
        marks[0] = trial.rows[:, 0] > np.median(trial.rows[:, 0])
        depths = statistic.depths_among(marks)
        require(np.shape(depths) == marks.shape, f"It has shape {np.shape(depths)}.")
        assert_close(statistic.depths_among(marks[::-2].copy()), depths[::-2])
        own, far = depths[0, marks[0]].mean(), depths[0, ~marks[0]].mean()
        require(own > far, f"The mean depth is {own} in the set, and {far} beyond it.")


def _plans_rightly(trial: Trial) -> None:
    """plan must order all the points, each once, and T must not depend on that order."""
    statistic = trial.model.scorer.fast_path(protocols.QuickTogether)
    points = np.random.default_rng(1).standard_normal((2000, trial.rows.shape[1]))
    if statistic and (plan := statistic.plan(points)):
        require(np.array_equal(np.sort(plan[0]), range(len(points))), "It is no permutation.")
        alone = [trial.model.statistic(point[None])[0] for point in points[:9]]
        assert_close(trial.model.statistic(points)[:9], alone)


def _shares_candidates_rightly(trial: Trial) -> None:
    """search_space must offer valid options, and score_candidates agree with a fit for each."""
    tunable = trial.model.scorer.fast_path(protocols.Tunable)
    quick = trial.model.scorer.fast_path(protocols.QuickCandidates)
    rows, points = np.array([4, 0]), trial.batches[0][:3, 0]
    for option, values in (tunable.search_space() if tunable else {}).items():
        some = [values[0], values[len(values) // 2], values[-1]]
        models = [trial.prepare(trial.rows, **{option: value}).scorer for value in some]
        if quick and quick.candidate_option == option:
            expected = [model.score(points[:, None]).varying for model in models]
            assert_close(trial.model.scorer.score_candidates(some, points)[0], expected)
            expected = [model.leave_one_out(rows).varying for model in models]
            assert_close(
                trial.model.scorer.score_candidates(some, trial.rows[rows], rows)[0], expected
            )


def _knows_the_deepest(trial: Trial) -> None:
    """deepest must give a location that is at least as deep as any row, or any point near it."""
    if statistic := trial.model.scorer.fast_path(protocols.KnownDeepest):
        best = trial.rows[trial.model.scores(trial.rows[:, None]).key.argmin()]
        if (point := statistic.deepest(best)) is not None:
            points = np.vstack([point, trial.rows, point + trial.rows / 20])
            keys = trial.model.scores(points[:, None]).key
            require(
                keys[1:] >= keys[0] - 1e-7 * np.ptp(keys), f"{points[keys.argmin()]} is deeper."
            )


def _has_convex_regions(trial: Trial) -> None:
    """levels must run from the worst fit up, and each region hold just the points that reach it."""
    statistic = trial.model.scorer.fast_path(protocols.ConvexRegions)
    if statistic is None or (levels := statistic.levels()) is None or trial.rows.shape[1] > 3:
        return
    keys = np.atleast_2d(np.array(levels))[-1]
    require(np.diff(keys) <= 0, f"Their keys are {keys}.")
    usual = np.median(trial.model.scores(trial.rows[:, None]).key)
    level = int(np.count_nonzero(keys > usual))
    corners = statistic.region(level)
    centre = corners.mean(axis=0)
    inner, outer = (centre + factor * (corners - centre) for factor in (0.999, 1.001))
    inside, outside = (trial.model.scores(x[:, None]).key for x in (inner, outer))
    require(lowered(inside) <= keys[level], "A point inside the region does not reach its level.")
    # Some of the points may be inside their hull, but the farthest is not.
    farthest = np.linalg.norm(corners - centre, axis=1).argmax()
    require(outside[farthest] > keys[level], "A point outside the region reaches its level.")


FAST_PATHS = (
    _scores_own_rows,
    _keeps_directions_rightly,
    _leaves_out_rightly,
    _splits_rightly,
    _groups_rightly,
    _scores_subsets_rightly,
    _plans_rightly,
    _shares_candidates_rightly,
    _knows_the_deepest,
    _has_convex_regions,
)
