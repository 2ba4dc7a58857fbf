"""The two-sample test of Liu and Singh."""

from typing import Any, NamedTuple

import numpy as np

from . import options as check
from ._depth import Depth, StatisticLike
from ._driver import Cost, checkpoint
from ._reference import Reference
from ._types import Array
from .hull import robust_scale
from .rounding import lowered


class RankTestResult(NamedTuple):
    """Q, and its permutation p-value."""

    statistic: float
    pvalue: float


def rank_test(
    X: Any,
    Y: Any,
    statistic: StatisticLike = "spatial",
    *,
    alternative: str = "two-sided",
    resamples: int = 999,
    **options: Any,
) -> RankTestResult:
    """Test whether two samples share a distribution, by how deep Y's rows are in X.

    Q is the mean, over Y's rows, of the share of X's rows that are no deeper. It falls when Y is
    shifted or more spread out, and rises when Y is more concentrated. It tends to ½ for large
    samples of one law, but is lower with many columns, which the permutations allow for. Splits
    with equal Q are ordered by the distance of Y's rows from X's mean.

    Parameters
    ----------
    X, Y : arrays or frames, (m, d) and (n, d)
    statistic, **options
        As for `Depth`.
    alternative : {"two-sided", "less", "greater"}
        Which way Q may depart.
    resamples : int
        The number of random splits of the pooled rows.

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.rank_test([4, 5, 6, 7], [-9, 0, 15], "mahalanobis", alternative="less").statistic
    0.0
    """
    from scipy.stats import permutation_test

    check.choice("alternative", alternative, ("two-sided", "less", "greater"))
    model = Depth(X, statistic, **options)
    if model.reference.law:
        raise TypeError("X must be a sample. To test Y against a distribution, use eta='pvalue'.")
    if options.get("metric") == "precomputed":
        raise ValueError("rank_test takes rows or objects, not precomputed distances.")
    try:
        pool, size = model.scorer.pooled(model.coordinates(Y)), model.reference.size
    except (TypeError, ValueError) as error:
        raise type(error)(f"Y does not suit X: {error}") from None
    rows = pool.reference.rows[:, None]
    standard = _standardised(pool.reference)
    # Q moves in steps of this, so less than one such step can settle its ties.
    step = 1 / (size * max(len(rows) - size, 1))

    def quality(splits: Array) -> Array:
        values = np.empty(len(splits))
        for k, second in enumerate(splits):
            checkpoint()
            keys = pool.without(second).score(rows).key
            floors = lowered(keys[second], pool.reference.same)
            deeper = np.searchsorted(np.sort(np.delete(keys, second)), floors)
            values[k] = 1 - deeper.mean() / size + step / 4 * _nearness(standard, second)
        return values

    def batch(first: Array, second: Array, axis: int) -> Array:
        splits = second.reshape(-1, second.shape[-1]).astype(np.intp)
        each = model.scorer.statistic.cost(1)
        # Small fits spend their time in Python, where threads would only contend.
        cost = Cost(each.seconds * len(rows)) if each else None
        model.scorer.check_work(resamples, cost)
        threaded = model.scorer.statistic.threaded and cost is not None and cost.seconds > 1e-3
        found = pool.reference.driver.run(
            quality, splits, cost, threaded=threaded, name="rank_test"
        )
        return found.reshape(second.shape[:-1])

    if min(size, len(rows) - size) < 2:
        raise ValueError("X and Y must each have at least two rows.")
    result = permutation_test(
        (np.arange(size), np.arange(size, len(rows))),
        batch,
        vectorized=True,
        n_resamples=check.count("resamples", resamples),
        batch=max(1, 2**22 // len(rows)),
        alternative=alternative,
        rng=model.reference.rng("splits"),
    )
    return RankTestResult(round(result.statistic / step) * step, float(result.pvalue))


def _standardised(reference: Reference) -> Array:
    if reference.metric.coordinates is None:
        return np.zeros((reference.size, 1))
    centre, scale = robust_scale(reference.rows, reference.rounding)
    return np.asarray((reference.rows - centre).clip(-1e6 * scale, 1e6 * scale) / scale)


def _nearness(rows: Array, second: Array) -> float:
    """From 0 to 1: how close the second sample is to the first's mean, against the first itself."""
    distances = np.linalg.norm(rows - np.delete(rows, second, axis=0).mean(axis=0), axis=1)
    own = np.delete(distances, second).mean()
    return float(own / (own + distances[second].mean() + 1e-300))
