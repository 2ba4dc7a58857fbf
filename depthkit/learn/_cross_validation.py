"""The leave-n-out error of the maximum-depth rule, and the choice of options by it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import options as check
from .._core.arguments import seed_of
from .._core.depth import Depth
from .._core.registry import EtaLike, StatisticLike, takes_objects
from .._input.kind import Kind
from .._input.reader import read_kind
from .._runtime.chunks import checkpoint
from .._runtime.types import Array
from .._runtime.waits import one_job
from .._summaries.tune import Tuning, candidates_of, check_apart, search_space
from ._base import read_classes
from ._classes import ClassDepths, leaders


@one_job
def leave_n_out_error(
    X: Any,
    y: Any,
    statistic: StatisticLike = "neighbors",
    *,
    n: int = 1,
    eta: EtaLike = "rank",
    subsets: int = 10_000,
    rng: Any = 0,
    **options: Any,
) -> float:
    """Estimate the error of the maximum-depth rule on sets of n points: (19) of Dong and Lee.

    Each set of n rows of one class is left out, and then classified. A tie between the right class
    and one other counts as half an error.

    Parameters
    ----------
    X : array or frame, (m, d)
        The training rows.
    y : (m,) labels
        The class of each row.
    statistic : str, function or Statistic subclass, default "neighbors"
        The depth.
    n : int, default 1
        The number of points in each set.
    eta : str, function or Eta subclass, default "rank"
        The transform that makes the classes' depths comparable.
    subsets : int, default 10,000
        If there are more sets than this, about this many are drawn.
    rng : int, Generator or None, default 0
        Seeds those sets, and any directions that the statistic draws.
    **options
        The statistic's options.

    See Also
    --------
    choose_options : Finds the options with the least error.

    Examples
    --------
    >>> leave_n_out_error([1, 2, 3, 7, 8, 9], list("aaabbb"), "halfspace", eta=None)
    0.3333333333333333
    """
    n, subsets, seed = check.count("n", n), check.count("subsets", subsets), seed_of(rng)
    kind, groups = _by_class(X, y, n, statistic, options)
    totals = [math.comb(len(group), n) for group in groups]

    def depth_of(rows: Array) -> Depth:
        return Depth(kind.among(rows), statistic, eta=eta, rng=seed, **options)

    models, rows = [*map(depth_of, groups)], kind.rows
    tolerance = ClassDepths(models).tie_tolerance
    error, draw = 0.0, np.random.default_rng(seed)
    for k, (group, total) in enumerate(zip(groups, totals, strict=True)):
        fraction = total / sum(totals)
        most = total if sum(totals) <= subsets else math.ceil(subsets * fraction)
        sets = models[k].reference.scheme.subsets(n, most, draw)
        depths = np.zeros((len(sets), len(groups)))
        for other in set(range(len(groups))) - {k}:
            depths[:, other] = models[other]._evaluate(rows[group[sets]])
        for row, chosen in enumerate(sets):
            checkpoint()
            depths[row, k] = depth_of(np.delete(group, chosen))._evaluate(
                rows[None, group[chosen]]
            )[0]
        best = leaders(depths, tolerance)
        error += fraction * (1 - best[:, k] / best.sum(axis=1)).mean()
    return float(error)


@one_job
def choose_options(
    X: Any,
    y: Any,
    statistic: StatisticLike = "neighbors",
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    n: int = 1,
    eta: EtaLike = "rank",
    subsets: int = 10_000,
    rng: Any = 0,
    **options: Any,
) -> Tuning:
    """Choose a statistic's options by the least `leave_n_out_error`, which is the result's score.

    Parameters
    ----------
    X : array or frame, (m, d)
        The training rows.
    y : (m,) labels
        The class of each row.
    statistic : str, function or Statistic subclass, default "neighbors"
        The depth.
    grid : dict, optional
        Maps option names to candidates. By default, about twenty of the statistic's own.
    n : int, default 1
        The number of points in each set.
    eta : str, function or Eta subclass, default "rank"
        The transform that makes the classes' depths comparable.
    subsets : int, default 10,000
        If there are more sets than this, about this many are drawn.
    rng : int, Generator or None, default 0
        Seeds those sets, and any directions that the statistic draws.
    **options
        The statistic's options.

    See Also
    --------
    leave_n_out_error : The error for one choice of options.

    Examples
    --------
    >>> X, y = [0, 1, 2, 20, 21, 22, 9, 10, 11, 12], list("aaaaaabbbb")
    >>> choose_options(X, y, "likelihood", eta=None, grid={"bandwidth": [1, 30]}).options
    {'bandwidth': 1}
    """
    if grid is None:
        kind, groups = _by_class(X, y, n, statistic, options)
        space = search_space(Depth(kind.among(groups[0]), statistic, **options).scorer, options)
        grid = {option: values[:: -(-len(values) // 20)] for option, values in space.items()}
    candidates = candidates_of(grid)
    check_apart(candidates[0], options)
    shared = {"n": n, "eta": eta, "subsets": subsets, "rng": seed_of(rng), **options}
    errors = [leave_n_out_error(X, y, statistic, **shared, **candidate) for candidate in candidates]
    return Tuning.of(candidates, errors, options, sign=-1)


def _by_class(
    X: Any, y: Any, n: int, statistic: StatisticLike, options: Mapping[str, Any]
) -> tuple[Kind, list[Array]]:
    """The sample, and the numbers of each class's rows."""
    from sklearn.utils.multiclass import check_classification_targets

    n = check.count("n", n)
    kind = read_kind(X, options.get("metric"), takes_objects(statistic), "X")
    labels = np.asarray(read_classes(y, X))
    if labels.shape != (len(kind),):
        raise ValueError(f"X has {len(kind)} rows, but y has shape {labels.shape}.")
    check_classification_targets(labels)
    names, counts = np.unique(labels, return_counts=True)
    if len(names) < 2 or counts.min() <= n:
        raise ValueError(
            f"y needs two or more classes of over n = {n} rows each, but has sizes {counts}."
        )
    return kind, [np.flatnonzero(labels == name) for name in names]
