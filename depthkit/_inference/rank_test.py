"""The two-sample test of Liu and Singh."""

from typing import Any, NamedTuple

import numpy as np

from .. import options as check
from .._core.arguments import seed_of
from .._core.calibration.evidence import pvalue_of
from .._core.depth import Depth
from .._core.reference import Reference
from .._core.registry import StatisticLike, takes_objects
from .._core.scorer import Scorer
from .._input.samples import pool as pool_samples
from .._runtime.chunks import Cost
from .._runtime.types import Array, Computed
from .._runtime.waits import one_job
from ..laws import is_distribution
from ..rounding import lowered
from ..scale import Standardiser

# A few rows are ranked well enough among so many of the others, or so many times their number.
_LEAST_RANKED_AMONG, _TIMES_AS_MANY = 500, 10


class RankTestResult(NamedTuple):
    """Q, and its permutation p-value."""

    statistic: float
    pvalue: float


@one_job
def rank_test(
    X: Any,
    Y: Any,
    statistic: StatisticLike | None = None,
    *,
    columns: Any = None,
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
    X, Y : arrays or frames, (m, d) and (n, d), or Curves
        The two samples. All their rows must be independent.
    statistic : str, function, Statistic subclass or list, optional
        The depth. By default "spatial", or with a `metric` or for a mixed table "energy".
    columns : list, optional
        The columns to compare. By default all but text labels and row numbers.
    alternative : {"two-sided", "less", "greater"}, default "two-sided"
        "less" tests whether Y is shifted or more spread out, and "greater" whether it is more
        concentrated.
    resamples : int, default 999
        The number of random splits of the pooled rows.
    **options
        The statistic's options, and `rng` (default 0), `n_jobs` and `progress` as for `Depth`.

    Returns
    -------
    RankTestResult
        A named tuple of Q, as `statistic`, and its `pvalue`.

    See Also
    --------
    k_sample_test : A general test of two or more groups, for any design.

    Examples
    --------
    >>> import depthkit as dk
    >>> dk.rank_test([4, 5, 6, 7], [-9, 0, 15], "mahalanobis", alternative="less").statistic
    0.0
    """
    from scipy.stats import rankdata

    check.choice("alternative", alternative, ("two-sided", "less", "greater"))
    if is_distribution(X):
        raise TypeError("X must be a sample. To test Y against a distribution, use eta='pvalue'.")
    if options.get("sample_weight") is not None:
        raise ValueError("rank_test cannot honour sample_weight. Repeat the rows instead.")
    metric, seed = options.get("metric"), seed_of(options.pop("rng", 0))
    kind, groups = pool_samples((X, Y), None, metric, takes_objects(statistic), columns)[:2]
    if np.bincount(groups).min() < 2:
        raise ValueError("X and Y must each have at least two rows.")
    # The samples are pooled and split in an order of their own, whichever the user gave first.
    order = [(len(x), repr(x[:20].tolist())) for x in (kind.rows[groups == g] for g in (0, 1))]
    if swapped := order[0] < order[1]:
        kind, groups = kind[np.argsort(1 - groups, kind="stable")], np.sort(1 - groups)
    kind, kept = kind.comparable(groups, np.random.default_rng(seed))
    groups = groups[kept]
    pool = Depth(kind, kind.chosen(statistic, "rank_test", metric), rng=seed, **options).scorer
    reference = pool.reference
    first, second = np.flatnonzero(groups == 0), np.flatnonzero(groups == 1)
    standard, unwhitened = _standardised(pool.reference), pool.statistic.curve_options
    wide = kind.has_coordinates and standard.shape[1] >= len(first)
    if wide and unwhitened and not unwhitened.keys() & options.keys():
        pool = pool.on(pool.reference.of_points(standard), unwhitened)
    rows, resamples = pool.reference.rows[:, None], check.count("resamples", resamples)
    every = pool.reference.scheme.regroupings(groups, resamples, reference.rng("splits"))
    splits = np.concatenate([block.members(1) for block in every])
    ways = [swapped, not swapped] if alternative == "two-sided" else [swapped]
    # Q moves in steps of this, so less than one such step can settle its ties.
    step = 1 / (len(first) * len(second))

    # The rows to rank among are drawn blind to the split.
    reference_subset = reference.rng("reference subset").permutation(len(rows))
    enough = max(_TIMES_AS_MANY * len(second), _LEAST_RANKED_AMONG)

    def quality(rest: Scorer, scored: Array, most: int = enough) -> float:
        among = reference_subset[~np.isin(reference_subset, scored)][:most]
        keys = rest.score(rows[np.append(scored, among)]).key
        others = np.sort(keys[len(scored) :])
        deeper = np.searchsorted(others, lowered(keys[: len(scored)], pool.tie_tolerance))
        return float(1 - deeper.mean() / len(others) + step / 4 * _nearness(standard, scored))

    def qualities(some: Array) -> Array:
        firsts = np.array([np.delete(np.arange(len(rows)), split) for split in some])
        return np.array([pool.refits(quality, firsts if way else some) for way in ways])

    each = pool.statistic.cost(1)
    cost = each and Cost(each.seconds * min(len(rows), len(second) + enough) * len(ways) / 2)
    pool.check_work(len(splits), cost)
    # Small fits spend their time in Python, where threads would only contend.
    threaded = pool.statistic.threaded and cost is not None and cost.seconds > 2e-3
    found = pool.reference._driver.run(qualities, splits, cost, threaded=threaded, name="rank_test")
    signed = np.round(found / step, 9) * (-1 if alternative == "greater" else 1)
    evidence = (1 / rankdata(signed, "max", axis=1)).sum(axis=0)
    scored = np.arange(len(first)) if swapped else splits[0]
    whole = quality(pool.without(scored), scored, len(rows))
    return RankTestResult(round(whole / step) * step, pvalue_of(evidence))


def _standardised(reference: Reference) -> Computed:
    if not reference.has_coordinates:
        return np.zeros((reference.size, 1))
    standard = Standardiser(reference.rows)(reference.rows)
    # A wide table has the same distances within the span of its rows.
    wide = reference.dimension > reference.size
    return np.transpose(np.linalg.qr(standard.T, mode="r")) if wide else standard


def _nearness(rows: Array, second: Array) -> float:
    """From 0 to 1: how close the second sample is to the first's mean, against the first itself."""
    distances = np.linalg.norm(rows - np.delete(rows, second, axis=0).mean(axis=0), axis=1)
    own = np.delete(distances, second).mean()
    return float(own / (own + distances[second].mean() + 1e-300))
