"""The permutation test of two or more samples."""

from typing import Any

import numpy as np

from .. import options as check
from .._core.arguments import seed_of
from .._core.calibration.evidence import conclude
from .._core.calibration.permutation import TermsOf, regrouped
from .._core.reference import Reference
from .._core.registry import takes_objects
from .._core.scorer import Scorer
from .._input.samples import pool
from .._lifts.terms import group_terms
from .._runtime.types import Array
from .._runtime.waits import one_job
from .checks import MOST_RESAMPLES, options_of_a_test, warn_if_constant
from .result import TestResult


@one_job
def k_sample_test(
    *samples: Any,
    by: Any = None,
    columns: Any = None,
    statistic: Any = "auto",
    resamples: int = 999,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> TestResult:
    """Test whether two or more samples come from one distribution, by permuting their rows.

    The rows must be independent. The test is then exact, for groups of any sizes.

    Parameters
    ----------
    *samples : arrays or frames, (n, d) or (n,), or Curves
        Two or more, of any sizes. With `by`, one table. Tables may have categories, dates and
        missing values.
    by : column name, list of them, or one label for each row; optional
    columns : list, optional
        Those to compare. By default all but labels and row numbers.
    statistic : "auto", any statistic, or a list of them to combine
        "auto" is "smooth", which combines rank tests of location, spread, shape and dependence. It
        ignores the columns' units, and resists heavy tails. With a `metric` it ranks the distances.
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
    kind, groups = pool(samples, by, options.get("metric"), takes_objects(statistic), columns)
    statistic = kind.chosen(statistic, "test", options.get("metric"))
    own, shared = options_of_a_test(statistic, options, distribution=False)
    seed = seed_of(rng)
    comparable, groups = kind.comparable(groups, np.random.default_rng(seed))
    reference = Reference(comparable, rng=seed, n_jobs=n_jobs, progress=progress, **shared)

    def prepare(rows: Reference, groups: Array) -> TermsOf:
        return group_terms(Scorer(statistic, rows, own), groups)

    terms = regrouped(prepare, reference, groups, resamples)
    if reference.find(reference.rows).any():
        warn_if_constant(terms)
    conclusion = conclude(terms, reference.about_origin().tie_tolerance)
    schema = kind.table.schema
    return TestResult(
        *conclusion,
        left_out=1 - comparable.observations / kind.observations,
        columns_used=kind.table.columns or (schema.used_names if columns is not None else None),
        columns_left_out=schema.left_out if schema else None,
    )
