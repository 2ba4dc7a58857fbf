"""The two-sample test of Liu and Singh."""

from typing import Any, NamedTuple

import numpy as np

from .. import options as check
from .._core import resampling
from .._core.depth import Depth
from .._core.reference import Reference
from .._core.registry import StatisticLike
from .._core.scorer import Scorer
from .._input.comparable import comparable
from .._input.curves import Curves
from .._input.distances import Distances
from .._input.kinds import kind_of
from .._input.samples import pool as pool_samples
from .._runtime.chunks import Cost
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..rounding import lowered, robust_scale
from .combination import pvalue_of


class RankTestResult(NamedTuple):
    """Q, and its permutation p-value."""

    statistic: float
    pvalue: float


@one_job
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

    Q is the mean, over Y's rows, of the fraction of X's rows that are no deeper. It falls when Y is
    shifted or more spread out, and rises when Y is more concentrated. It tends to ½ for large
    samples of one distribution, but is lower with many columns, which the permutations allow for.
    Splits with equal Q are ordered by the distance of Y's rows from X's mean.

    The two-sided test asks how low Q is both ways, of Y in X and of X in Y, so its p-value does
    not depend on the order of the samples.

    With as many columns as each sample has rows, whitening would put each sample off the other's
    hull. A depth that whitens then takes the standardised columns, unless `whiten` is given.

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
    from scipy.stats import rankdata

    check.choice("alternative", alternative, ("two-sided", "less", "greater"))
    model = Depth(X, statistic, **options)
    model.reference.refuse_weights("rank_test")
    if model.reference.law:
        raise TypeError("X must be a sample. To test Y against a distribution, use eta='pvalue'.")
    if kind_of(X, options.get("metric")) is Distances:
        raise ValueError("rank_test takes rows or objects, not precomputed distances.")
    try:
        first, second = model.reference.rows, model.coordinates(Y)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Y does not suit X: {error}") from None
    if min(len(first), len(second)) < 2:
        raise ValueError("X and Y must each have at least two rows.")
    # The samples are pooled and split in an order of their own, whichever the user gave first.
    swapped = (len(first), repr(first[:20].tolist())) < (len(second), repr(second[:20].tolist()))
    if model.reference.has_curves and not isinstance(Y, Curves):
        Y = model.reference._kind.decoded(second)
    pool, groups = _pooled(model, (Y, X) if swapped else (X, Y))
    first, second = np.flatnonzero(groups == 0), np.flatnonzero(groups == 1)
    standard, unwhitened = _standardised(pool.reference), pool.statistic.curve_options
    if unwhitened and not unwhitened.keys() & options.keys() and standard.shape[1] >= len(first):
        pool = pool.on(pool.reference.of_points(standard), unwhitened)
    rows = pool.reference.rows[:, None]
    resamples, rng = check.count("resamples", resamples), pool.reference.rng("splits")
    splits = resampling.splits(len(rows), len(second), resamples, rng)
    ways = [swapped, not swapped] if alternative == "two-sided" else [swapped]
    # Q moves in steps of this, so less than one such step can settle its ties.
    step = 1 / (len(first) * len(second))

    # A few rows are placed well enough among some of the many. These are drawn blind to the split.
    yardsticks = pool.reference.rng("yardsticks").permutation(len(rows))

    def quality(rest: Scorer, scored: Array, most: int = max(10 * len(second), 500)) -> float:
        chosen = yardsticks[~np.isin(yardsticks, scored)][:most]
        keys = rest.score(rows[np.append(scored, chosen)]).key
        others = np.sort(keys[len(scored) :])
        deeper = np.searchsorted(others, lowered(keys[: len(scored)], pool.tie_tolerance))
        return float(1 - deeper.mean() / len(others) + step / 4 * _nearness(standard, scored))

    def qualities(chosen: Array) -> Array:
        firsts = np.array([np.delete(np.arange(len(rows)), split) for split in chosen])
        return np.array([resampling.refits(pool, quality, firsts if w else chosen) for w in ways])

    each = pool.statistic.cost(1)
    cost = (
        Cost(each.seconds * min(len(rows), 11 * len(second) + 500) * len(ways) / 2)
        if each
        else None
    )
    model.scorer.check_work(len(splits), cost)
    # Small fits spend their time in Python, where threads would only contend.
    threaded = model.scorer.statistic.threaded and cost is not None and cost.seconds > 2e-3
    found = pool.reference._driver.run(qualities, splits, cost, threaded=threaded, name="rank_test")
    signed = np.round(found / step, 9) * (-1 if alternative == "greater" else 1)
    evidence = (1 / rankdata(signed, "max", axis=1)).sum(axis=0)
    scored = np.arange(len(first)) if swapped else splits[0]
    whole = quality(pool.without(scored), scored, len(rows))
    return RankTestResult(round(whole / step) * step, pvalue_of(evidence))


def _pooled(model: Depth, samples: tuple[Any, Any]) -> tuple[Scorer, Array]:
    """The statistic on the rows of both samples, and the sample that each row is from."""
    reference = model.reference
    pooled = pool_samples(samples, None, reference.metric_options.get("metric"))
    table, groups = comparable(*pooled, reference.rng("observation"))
    driver = reference._driver
    settings = {"rng": reference.seed, "n_jobs": driver.n_jobs, "progress": driver.progress}
    return model.scorer.on(Reference(table, **settings, **reference.metric_options)), groups


def _standardised(reference: Reference) -> Computed:
    if not reference.has_coordinates:
        return np.zeros((reference.size, 1))
    centre, scale = robust_scale(reference.rows, reference.rounding)
    standard = (reference.rows - centre).clip(-1e6 * scale, 1e6 * scale) / scale
    # A wide table has the same distances within the span of its rows.
    return (
        np.transpose(np.linalg.qr(standard.T, mode="r"))
        if reference.dimension > reference.size
        else standard
    )


def _nearness(rows: Array, second: Array) -> float:
    """From 0 to 1: how close the second sample is to the first's mean, against the first itself."""
    distances = np.linalg.norm(rows - np.delete(rows, second, axis=0).mean(axis=0), axis=1)
    own = np.delete(distances, second).mean()
    return float(own / (own + distances[second].mean() + 1e-300))
