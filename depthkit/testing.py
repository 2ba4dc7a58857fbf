"""Checks of the contract, for the authors of statistics."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cloudpickle
import numpy as np

from ._core.depth import Depth
from ._core.registry import StatisticLike
from ._core.resampling import random_subsets
from ._runtime.types import Array, Computed
from .protocols import QuickLeaveOneOut, QuickSplits

__all__ = ["check_statistic"]


def check_statistic(statistic: StatisticLike, *, dimension: int = 2, **options: Any) -> None:
    """Raise an AssertionError that names the first rule that a statistic breaks.

    Parameters
    ----------
    statistic : str, function or Statistic subclass
    dimension : int
        The number of columns in the samples that it is tried on.
    **options
        The statistic's options.

    Examples
    --------
    >>> check_statistic(lambda pattern, reference: abs(pattern.mean() - reference.mean()))
    """
    try:
        trial = _Trial(statistic, dimension, options)
    except Exception as error:
        raise AssertionError(f"It cannot score a small normal sample: {error}") from error
    for check in _CHECKS:
        try:
            check(trial)
        except Exception as error:
            rule = (check.__doc__ or "").strip()
            raise AssertionError(
                f"Statistic {trial.model.scorer.name!r}: {rule}\n{error}"
            ) from error


class _Trial:
    def __init__(self, statistic: StatisticLike, dimension: int, options: dict[str, Any]) -> None:
        self._statistic, self._options = statistic, options
        rng = np.random.default_rng(0)
        self.rows = rng.standard_normal((30, dimension))
        self.model = self.prepare(self.rows)
        self.statistic = self.model.scorer.statistic
        least, most = self.statistic.sizes
        sizes = sorted({least, int(min(least + 3, most))})
        self.batches = [rng.standard_normal((7, size, dimension)) for size in sizes]
        self.totals = [self.model.pattern_statistic(batch) for batch in self.batches]

    def prepare(self, rows: Array, **options: Any) -> Depth:
        return Depth(rows, self._statistic, n_jobs=1, **(self._options | options))

    def gives_same(self, score: Callable[[Array], Any]) -> None:
        for batch, totals in zip(self.batches, self.totals, strict=True):
            _assert_close(score(batch), totals)


def _assert_close(actual: Any, expected: Any) -> None:
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-10)


def _require(holds: Any, detail: str) -> None:
    if not np.all(holds):
        raise AssertionError(detail)


def _repeats(trial: _Trial) -> None:
    """The same call must give the same T. Take random numbers from reference.rng, once."""
    trial.gives_same(trial.model.pattern_statistic)
    trial.gives_same(trial.prepare(trial.rows).pattern_statistic)
    if trial.statistic.sizes[0] == 1:
        own, points = trial.prepare(trial.rows).scorer, trial.rows[:, None]
        _assert_close(own.score(points, own=True).total, trial.model.scorer.score(points).total)


def _ignores_the_batch(trial: _Trial) -> None:
    """T must not depend on the other patterns in the batch, or on their order."""
    score = trial.model.scorer.statistic.score

    def varying(patterns: Array) -> Computed:
        return np.atleast_2d(score(np.ascontiguousarray(patterns)))[0]

    for batch in trial.batches:
        _assert_close(varying(batch[::-1])[::-1], varying(batch))
        _assert_close([varying(pattern[None])[0] for pattern in batch], varying(batch))


def _ignores_order(trial: _Trial) -> None:
    """T must not depend on the order of the points in a pattern."""
    if trial.model.exact:
        trial.gives_same(lambda batch: trial.model.pattern_statistic(batch[:, ::-1]))


def _stays_in_bounds(trial: _Trial) -> None:
    """T must stay within its bounds, its keys must rise with it, and its default η must suit it."""
    for batch in trial.batches:
        batch = np.concatenate([batch, batch + 3, batch / 10, trial.rows[None, : batch.shape[1]]])
        scores = trial.model.scorer.score(batch)
        low, high = trial.statistic.bounds(scores.size) or (-np.inf, np.inf)
        totals = scores.total[np.argsort(scores.key)]
        _require((totals >= low - 1e-9) & (totals <= high + 1e-9), f"T = {totals}")
        _require(totals[1:] >= totals[:-1] - 1e-9, f"In the order of the keys, T = {totals}")
        trial.model.pattern(batch)


def _is_large_for_a_bad_fit(trial: _Trial) -> None:
    """T must be large for a bad fit: it must rise for patterns that are far off or far too wide."""
    score = trial.model.pattern_statistic
    for batch, totals in zip(trial.batches, trial.totals, strict=True):
        worst = max(np.median(score(odd)) for odd in (batch + 20, batch - 20, batch * 20))
        _require(worst >= np.median(totals), f"T is {worst} there, and {np.median(totals)} nearby.")


def _travels(trial: _Trial) -> None:
    """It must survive pickling, and calls from several threads at once."""
    received = cloudpickle.loads(cloudpickle.dumps(trial.model.scorer))
    trial.gives_same(lambda batch: received.score(batch).total)
    with ThreadPoolExecutor(4) as pool:
        for totals in pool.map(trial.model.pattern_statistic, [trial.batches[0]] * 4):
            _assert_close(totals, trial.totals[0])


def _leaves_out_rightly(trial: _Trial) -> None:
    """leave_one_out, and constant with `without`, must agree with a fit that lacks the row."""
    quick = trial.model.scorer.fast_path(QuickLeaveOneOut)
    if trial.statistic.sizes[0] == 1 and (trial.statistic.exact or not quick):
        rows = np.array([4, 0, 29])
        settled = trial.model.settled
        others = (trial.prepare(np.delete(trial.rows, row, axis=0), **settled) for row in rows)
        expected = [m.statistic(trial.rows[[row]])[0] for m, row in zip(others, rows, strict=True)]
        _assert_close(trial.model.scorer.leave_one_out(rows).total, expected)


def _splits_rightly(trial: _Trial) -> None:
    """score_splits must agree with a fit for each split, up to one constant."""
    size, statistic = trial.batches[-1].shape[1], trial.model.scorer.fast_path(QuickSplits)
    if statistic and size > 1:
        rng, rows = np.random.default_rng(0), trial.rows
        splits = random_subsets(len(rows), size, 5, rng)
        rests = (trial.prepare(np.delete(rows, s, axis=0), **trial.model.settled) for s in splits)
        expected = [m.pattern_statistic(rows[s]) for m, s in zip(rests, splits, strict=True)]
        found = statistic.score_splits(splits)
        _assert_close(found - found[0], np.subtract(expected, expected[0]))


def _sees_only_distances(trial: _Trial) -> None:
    """One that takes distances must give the same T for objects as for precomputed distances."""
    if trial.statistic.takes != "distances" or trial.model.reference.metric_options:
        return
    size, between = len(trial.rows), trial.model.reference.metric.between
    try:
        precomputed = trial.prepare(between(trial.rows, trial.rows), metric="precomputed")
    except ValueError as error:
        if "precomputed" in str(error):  # It says itself that these options need coordinates.
            return
        raise
    for pattern in (batch[0] for batch in trial.batches):
        pool = np.vstack([trial.rows, pattern])
        names, distances = np.arange(len(pool)).astype(str), between(pool, pool)
        by_name = trial.prepare(names[:size], metric=lambda a, b, d=distances: d[int(a), int(b)])
        expected = precomputed.pattern_statistic(distances[size:])
        _assert_close(by_name.pattern_statistic(names[size:]), expected)


_CHECKS = (
    _repeats,
    _ignores_the_batch,
    _ignores_order,
    _stays_in_bounds,
    _is_large_for_a_bad_fit,
    _travels,
    _leaves_out_rightly,
    _splits_rightly,
    _sees_only_distances,
)
