"""The two-sample test of Liu and Singh."""

from typing import Any, NamedTuple

import numpy as np

from . import options as check
from ._depth import Depth, StatisticLike
from ._driver import Cost, checkpoint
from ._types import Array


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

    Q is the mean, over Y's rows, of the share of X's rows that are no deeper. It falls below ½
    when Y is shifted or more spread out, and rises when Y is more concentrated.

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
    pool, size = model.scorer.pooled(model.pattern_rows(Y)), model.reference.size
    rows = pool.reference.rows[:, None]

    def quality(splits: Array) -> Array:
        values = np.empty(len(splits))
        for k, second in enumerate(splits):
            checkpoint()
            keys = pool.without(second).score(rows).key
            first, floor = np.sort(np.delete(keys, second)), keys[second]
            values[k] = (
                1 - np.searchsorted(first, floor * (1 - 1e-12 * np.sign(floor))).mean() / size
            )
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
    return RankTestResult(float(result.statistic), float(result.pvalue))
