"""The permutation test of two or more samples."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import options as check
from .. import protocols
from .._core import resampling
from .._core.arguments import seed_of
from .._core.reference import Reference
from .._core.scorer import Scorer
from .._input.comparable import comparable
from .._input.samples import pool
from .._runtime.blas import one_blas_thread
from .._runtime.chunks import Cost
from .._runtime.types import Array
from .._runtime.waits import one_job, paced
from ..groups import Groupings
from . import features
from .choices import AUTO, read_choices
from .combination import Term, averaged, conclude, joined, warn_if_blind
from .result import TestResult

MOST_RESAMPLES = 10**6

#: Gives a statistic's terms for a block of groupings.
_Judge = Callable[[Groupings], list[Term]]


@one_job
def k_sample_test(
    *samples: Any,
    by: Any = None,
    statistic: Any = AUTO,
    resamples: int = 999,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> TestResult:
    """Test whether two or more samples come from one distribution, by permuting their rows.

    Parameters
    ----------
    *samples : arrays or frames, (n, d) or (n,), or Curves
        Two or more, of any sizes. With `by`, one table.
    by : column name, list of them, or one label for each row; optional
    statistic : "auto", any statistic, or a list of them to combine
        "auto" combines rank tests of location, spread, shape and dependence, so it ignores the
        columns' units, and resists heavy tails. With a `metric` it ranks the distances.
    resamples : int
        The number of random regroupings. If there are no more than that, it takes them all.
    rng, n_jobs, progress
        As for `Depth`.
    **options
        `metric` and the statistic's options. In a list, each gets those that it takes.

    Returns
    -------
    TestResult
        Its `parts` say which of the combined tests found a difference.

    References
    ----------
    Westfall and Young (1993), *Resampling-Based Multiple Testing*.
    Wilson (2019), "The harmonic mean p-value for combining dependent tests", PNAS 116.

    Examples
    --------
    >>> import depthkit as dk
    >>> from sklearn.datasets import load_iris
    >>> dk.k_sample_test(load_iris(as_frame=True).frame, by="target").pvalue
    0.001
    """
    resamples = check.count("resamples", resamples, most=MOST_RESAMPLES)
    choices, shared = read_choices(statistic, options, distribution=False)
    seed = seed_of(rng)
    table, groups = comparable(
        *pool(samples, by, shared.get("metric")), np.random.default_rng(seed)
    )
    reference = Reference(table, rng=seed, n_jobs=n_jobs, progress=progress, **shared)
    # In random order, whatever is fitted to some of the rows knows nothing of their groups.
    order = reference.rng("order").permutation(reference.size)
    reference, groups = reference.among(order), groups[order]
    judges: list[_Judge] = []
    with one_blas_thread():
        for choice in choices:
            if choice.target is None:
                judges.append(_default(reference, groups))
            else:
                judges.append(partial(_named, choice.on(reference), groups))
        blocks = resampling.regroupings(groups, resamples, reference.rng("groupings"))
        found = [joined([judge(block) for judge in judges]) for block in blocks]
    terms = [
        pieces[0]._replace(values=np.concatenate([piece.values for piece in pieces]))
        for pieces in zip(*found, strict=True)
    ]
    if reference.find(reference.rows).any():
        warn_if_blind(terms)
    return conclude(terms, reference.about_origin().same)


def _default(reference: Reference, groups: Array) -> _Judge:
    explaining: list[features.Features] = []
    # Gaps in curves are filled without regard to the groups, so the test stays exact.
    rows = reference._kind.completed(reference.rows)
    if "metric" in reference.metric_options:
        vectors = reference.with_rows(rows).as_vectors()
        deciding = features.of_distances(vectors.rows, vectors.metric)
    else:
        deciding = features.of_columns(rows)
        explaining = features.aligned(reference.centred(rows), groups, reference.rng("ties"))
    every, replaced = deciding + explaining, {each.part for each in explaining}
    width = np.mean([each.width for each in every])

    def judge(groupings: Groupings) -> list[Term]:
        def task(numbers: Array) -> Array:
            return np.column_stack([every[number].score(groupings) for number in numbers])

        cost = Cost(1e-11 * groupings.labels.size * width * min(len(groupings.sizes), 12))
        found = reference._driver.run(
            task, np.arange(len(every)), cost, threaded=True, name="k_sample_test"
        )
        terms = [Term(e.part, values, e.weight) for e, values in zip(every, found.T, strict=True)]
        return [
            *(t._replace(part=None) if t.part in replaced else t for t in terms[: len(deciding)]),
            *(t._replace(decides=False) for t in terms[len(deciding) :]),
        ]

    return judge


def _named(scorer: Scorer, groups: Array, groupings: Groupings) -> list[Term]:
    """A statistic's own form for groups, or else one term for each group against the rest."""
    sizes, reference = groupings.sizes, scorer.reference
    if quick := scorer.fast_path(protocols.QuickGroups):
        return [Term(scorer.name, scorer.score_groups(quick, groupings))]
    least, most = scorer.statistic.sizes
    for size in sizes[(sizes < least) | (sizes > most)][:1]:
        limit = f"at least {least}" if size < least else f"at most {most}"
        raise ValueError(
            f"Statistic {scorer.name!r} takes groups of {limit} rows, but one has {size}. The "
            "default takes any size."
        )
    terms, one_test = [], len(sizes) == 2 and scorer.statistic.symmetric
    for group in paced([g for g, size in enumerate(sizes) if not one_test or size == min(sizes)]):
        values, constant = scorer.score_splits(groupings.members(group)), 0.0
        if len(sizes) == 2 and np.isfinite(values[0]):
            rows = np.flatnonzero(groups == group)
            constant = scorer.without(rows).score(reference.rows[None, rows]).total[0] - values[0]
        terms.append(Term(scorer.name, values, constant=constant))
    return [averaged(terms)] if one_test else terms
