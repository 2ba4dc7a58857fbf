"""The rules for every statistic. Each check's docstring is its rule."""

from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np

from .._runtime.types import Array, Computed
from ._trial import Trial, assert_close, require


def _repeats(trial: Trial) -> None:
    """The same call must give the same T. Take random numbers from reference.rng, once."""
    trial.gives_same(trial.model.pattern_statistic)
    trial.gives_same(trial.prepare(trial.rows).pattern_statistic)


def _ignores_the_batch(trial: Trial) -> None:
    """T must not depend on the other patterns in the batch, or on their order."""
    score = trial.model.scorer.statistic.score

    def varying(patterns: Array) -> Computed:
        return np.atleast_2d(score(np.ascontiguousarray(patterns)))[0]

    for batch in trial.batches:
        assert_close(varying(batch[::-1])[::-1], varying(batch))
        assert_close([varying(pattern[None])[0] for pattern in batch], varying(batch))


def _ignores_order(trial: Trial) -> None:
    """T must not depend on the order of the points in a pattern."""
    if trial.model.exact:
        trial.gives_same(lambda batch: trial.model.pattern_statistic(batch[:, ::-1]))


def _stays_in_bounds(trial: Trial) -> None:
    """T must stay within its bounds, its keys must rise with it, and its default η must suit it."""
    for batch in trial.batches:
        batch = np.concatenate([batch, batch + 3, batch / 10, trial.rows[None, : batch.shape[1]]])
        scores = trial.model.scorer.score(batch)
        low, high = trial.statistic.bounds(scores.size) or (-np.inf, np.inf)
        totals = scores.total[np.argsort(scores.key)]
        require((totals >= low - 1e-9) & (totals <= high + 1e-9), f"T = {totals}")
        require(totals[1:] >= totals[:-1] - 1e-9, f"In the order of the keys, T = {totals}")
        trial.model.pattern(batch)


def _is_large_for_a_bad_fit(trial: Trial) -> None:
    """T must be large for a bad fit: it must rise for patterns that are far off or far too wide."""
    score = trial.model.pattern_statistic
    for batch, totals in zip(trial.batches, trial.totals, strict=True):
        worst = max(np.median(score(odd)) for odd in (batch + 20, batch - 20, batch * 20))
        require(worst >= np.median(totals), f"T is {worst} there, and {np.median(totals)} nearby.")


def _travels(trial: Trial) -> None:
    """It must survive pickling, and calls from several threads at once."""
    received = cloudpickle.loads(cloudpickle.dumps(trial.model.scorer))
    trial.gives_same(lambda batch: received.score(batch).total)
    with ThreadPoolExecutor(4) as pool:
        for totals in pool.map(trial.model.pattern_statistic, [trial.batches[0]] * 4):
            assert_close(totals, trial.totals[0])


def _sees_only_distances(trial: Trial) -> None:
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
        assert_close(by_name.pattern_statistic(names[size:]), expected)


def _varies(trial: Trial) -> None:
    """T must not be constant: a depth that is the same everywhere ranks nothing."""
    for batch in trial.batches:
        own = trial.rows[None, : batch.shape[1]]
        keys = trial.model.scores(
            np.concatenate([batch, batch / 10, batch + 20, batch * 20, own])
        ).key
        require(
            not np.allclose(keys, keys[0], rtol=1e-12, atol=0), f"It is {keys[0]} near and far."
        )


def _ignores_the_origin(trial: Trial) -> None:
    """One that says that it ignores the origin must give the same T after a shift."""
    if trial.model.scorer.ignores_origin:
        shifted = trial.prepare(trial.rows + 3)
        trial.gives_same(lambda batch: shifted.pattern_statistic(batch + 3))


CONTRACT = (
    _repeats,
    _ignores_the_batch,
    _ignores_order,
    _stays_in_bounds,
    _varies,
    _is_large_for_a_bad_fit,
    _ignores_the_origin,
    _travels,
    _sees_only_distances,
)
