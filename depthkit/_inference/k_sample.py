"""The permutation test of two or more samples."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
lazy import pandas

from .. import options as check
from .._core.arguments import seed_of
from .._core.calibration.evidence import Conclusion, conclude, counts_among
from .._core.calibration.permutation import TermsOf, regrouped
from .._core.reference import Reference
from .._core.registry import statistics, takes_objects
from .._core.restricted import Restricted
from .._core.scorer import Scorer
from .._input.samples import Groups, pool
from .._lifts.terms import group_terms
from .._runtime.types import Array
from .._runtime.waits import one_job, paced, warn
from .checks import MOST_RESAMPLES, options_of_a_test, warn_if_constant
from .design import adjusted, balanced, check_design, description, scheme_of
from .differences import Differences
from .result import TestResult
from .serial import conditioned, times_in

_MOST_GROUPS_IN_PAIRS = 50
# A pair that few resamples match is tested again with so many for each pair, so that Holm's rule
# can give it 1%.
_FEW_RESAMPLES, _RESAMPLES_FOR_A_PAIR = 10, 100


@one_job
def k_sample_test(
    *samples: Any,
    by: Any = None,
    paired: bool = False,
    strata: Any = None,
    cluster: Any = None,
    given: Any = None,
    serial: bool | None = None,
    pairs: bool = False,
    columns: Any = None,
    statistic: Any = "auto",
    resamples: int = 999,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> TestResult:
    """Test whether two or more samples come from one distribution, by permuting their rows.

    Unless `paired`, `strata`, `cluster` or `serial` says otherwise, the rows must be independent.
    The test is then exact, for groups of any sizes.

    Parameters
    ----------
    *samples : arrays or frames, (n, d) or (n,), or Curves
        Two or more, of any sizes. With `by`, one table. Tables may have categories, dates and
        missing values.
    by : column name, list of them, or one label for each row; optional
        Numbers, dates and the levels of a categorical put the groups in their order. Other labels
        are in the order in which they first appear.
    paired : bool, default False
        Whether each sample has a row for each of the same subjects. They are matched by index if
        they hold the same labels, and by position if they share none. It is exact.
    strata : as for `by`, optional
        Blocks, such as fields or subjects. Rows change places only within each. It is exact.
    cluster : as for `by`, optional
        Sets of dependent rows, such as one subject's, that lie in one group and move as one. It is
        exact if their sizes are unrelated to the group.
    given : column names, or a table with a row for each; optional
        Covariates. The groups' standardised residuals are compared, which is approximate.
    serial : bool, optional
        Whether the rows are in time order, so that each may depend on those before it. Their
        errors of prediction are then compared, which is approximate. By default they are if the
        index is rising dates, each group is one unbroken stretch of it, and there are no pairs,
        strata or clusters.
    pairs : bool, default False
        Whether to test each two groups too, for the result's `pairs`.
    columns : list, optional
        Those to compare. By default all but labels and row numbers.
    statistic : "auto", any statistic, or a list of them to combine; default "auto"
        "auto" is "smooth", which combines rank tests of location, spread, shape and dependence. It
        ignores the columns' units, and resists heavy tails. With a `metric` it ranks the distances.
    resamples : int, default 999
        The number of random regroupings. If there are no more than that, it takes them all.
    rng, n_jobs, progress
        As for `Depth`.
    **options
        `metric` and the statistic's options. In a list, each gets those that it takes.

    Returns
    -------
    TestResult
        Its `effect` says how much the groups differ, its `columns` where, and its `parts` how.

    See Also
    --------
    depthkit.plot.differences : Draws the result's `columns`.
    change_points : Finds when a series changed, if that is not known in advance.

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
    paired, pairs = check.flag("paired", paired), check.flag("pairs", pairs)
    design = {"paired": paired, "strata": strata, "cluster": cluster, "given": given}
    groups = pool(samples, by, options.get("metric"), takes_objects(statistic), columns, design)
    groups = groups._replace(times=times_in(groups, samples, serial))
    if pairs and len(groups.names) > _MOST_GROUPS_IN_PAIRS:
        raise ValueError(
            f"pairs=True takes at most {_MOST_GROUPS_IN_PAIRS} groups, not {len(groups.names):,}."
        )
    kind, seed = groups.kind, seed_of(rng)
    statistic = kind.chosen(statistic, "test", options.get("metric"))
    own, shared = options_of_a_test(statistic, options, distribution=False)
    comparable, kept = kind.comparable(groups.numbers, np.random.default_rng(seed))
    check_design(groups := groups.among(np.flatnonzero(kept), comparable))
    settings = {"rng": seed, "n_jobs": n_jobs, "progress": progress, **shared}
    test = partial(_test, statistic=statistic, own=own, settings=settings)
    conclusion, differences, rows_used = test(groups, resamples, is_main=True)
    schema, in_words = kind.table.schema, description(groups, paired)
    if rows_used < len(groups.numbers):
        in_words += f", cut to {rows_used:,} rows as one group's clusters are larger"
    return TestResult(
        *conclusion,
        left_out=1 - comparable.observations / kind.observations,
        columns_used=kind.table.columns or (schema.used_names if columns is not None else None),
        columns_left_out=schema.left_out if schema else None,
        design=in_words,
        sizes=dict(zip(groups.names, np.bincount(groups.numbers).tolist(), strict=True)),
        pairs=_pairs(groups, test, resamples) if pairs else None,
        _differences=differences,
    )


def _test(
    given: Groups,
    resamples: int,
    statistic: Any,
    own: dict[str, Any],
    settings: dict[str, Any],
    is_main: bool = False,
) -> tuple[Conclusion, Differences, int]:
    """The last is the number of rows that were used."""
    residuals = adjusted(given)
    tested, inflation = conditioned(residuals, settings["rng"])
    groups = tested
    takes_clusters = getattr(statistics().resolve(statistic)[1], "takes_clusters", False)
    if not takes_clusters:
        groups = balanced(groups, np.random.default_rng(settings["rng"]))
    reference = Reference(groups.kind, **settings)
    reference.scheme = scheme = scheme_of(groups, by_units=takes_clusters)

    def prepare(rows: Reference, numbers: Array) -> TermsOf:
        return group_terms(Scorer(statistic, rows, own), numbers)

    terms = regrouped(prepare, reference, groups.numbers, resamples)
    if is_main and reference.find(reference.rows).any():
        warn_if_constant(terms)
    conclusion = conclude(terms, reference.about_origin().tie_tolerance)
    if is_main and isinstance(scheme, Restricted) and len(terms[0].values) <= resamples:
        _warn_if_too_few(conclusion, "strata" if scheme.clusters is None else "clusters")
    differences = Differences(given, tested, reference, resamples)
    if inflation is not None:
        differences.size_by(Differences(given, residuals, reference, resamples), inflation)
    return conclusion, differences, reference.size


def _warn_if_too_few(conclusion: Conclusion, units: str) -> None:
    totals = np.append(conclusion.statistic, conclusion.null_distribution)
    # Where all tie, the data are at fault and not the design.
    if 0.05 < (least := counts_among(totals, 1e-9).min() / len(totals)) < 1:
        warn(
            f"There are too few {units} for any p-value below {least:.2g}: they allow only "
            f"{len(totals)} regroupings."
        )


def _pairs(groups: Groups, test: Callable[..., Any], resamples: int) -> Any:
    """Each pair is permuted on its own, as a third group may differ. Holm's rule adjusts them."""
    every, lines = [*combinations(range(len(groups.names)), 2)], []
    more = min(_RESAMPLES_FOR_A_PAIR * len(every) - 1, MOST_RESAMPLES)
    for pair in paced(every):
        some = groups.among(np.flatnonzero(np.isin(groups.numbers, pair)))
        conclusion, differences, _ = test(some, resamples)
        if more > resamples and conclusion.pvalue * resamples < _FEW_RESAMPLES:
            conclusion = test(some, more)[0]
        lines.append((*some.names, conclusion.pvalue, differences.effect))
    table = pandas.DataFrame(lines, columns=["first", "second", "pvalue", "effect"])
    ordered = table["pvalue"].sort_values()
    return table.assign(pvalue=(ordered * np.arange(len(every), 0, -1)).cummax().clip(upper=1))
