"""The test of a sample against a distribution, or against a family of them."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import options as check
from .._core.calibration.evidence import conclude
from .._core.reference import Reference
from .._core.registry import takes_objects
from .._core.scorer import Scorer
from .._input.kind import Kind
from .._input.reader import read_kind
from .._lifts.terms import fit_terms
from .._runtime.blas import one_blas_thread
from .._runtime.types import Array
from .._runtime.waits import one_job, warn
from ..laws import Fits, Law
from ..protocols import Term
from .checks import MOST_RESAMPLES, options_of_a_test, warn_if_constant
from .families import Family, family_of
from .result import TestResult
from .rounded import Sampler, cells_of, sampler_like, steps_of

# Each batch of draws has its own seed, so that the workers change no result.
_MOST_DRAWS_IN_A_BATCH, _MOST_VALUES_IN_A_BATCH = 125, 2**16
# A search for shapes has an overhead for each batch, which matters more than the cache.
_MOST_VALUES_IN_A_SEARCH = 2**19
# A sample that stands for each draw's own distribution has at most so many rows.
_DRAWS_OF_EACH_FIT = 1000


@one_job
def goodness_of_fit(
    data: Any,
    distribution: Any,
    statistic: Any = "auto",
    *,
    known: Mapping[str, Any] | None = None,
    step: Any = None,
    resamples: int = 999,
    rng: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> TestResult:
    """Test whether a sample comes from a distribution, or from some member of a family.

    Pass the family, not a distribution that you fitted to the same data. That one fits too well,
    and its p-value is far too high. A family is fitted again to every draw, which allows for it.
    If the data were rounded, as their ties show, so are the draws, and the result names the step.

    Parameters
    ----------
    data : array or frame, (n,) or (n, d)
        The sample. Its rows must be independent.
    distribution : distribution, family or function
        A frozen distribution; a SciPy family, continuous or discrete, such as
        ``scipy.stats.gamma``; ``scipy.stats.multivariate_normal``; or a function that takes a
        sample and returns a frozen distribution.
    statistic : str, function, Statistic subclass or list, default "auto"
        "auto" is "smooth". It combines Anderson and Darling's distance, or Henze and Zirkler's for
        a multivariate normal, with tests of location, spread, skewness and tails.
    known : dict, optional
        The parameters of a family that are fixed, by SciPy's names. By default all are fitted,
        except that a discrete family's `loc` is 0.
    step : float, or one for each column, optional
        The step to which the values were rounded, or 0 to take them as exact. By default it is
        found from the values that repeat, and may be uneven, as for significant digits.
    resamples : int, default 999
        The number of samples to simulate. The p-value is at least 1/(resamples + 1).
    rng : int, Generator or None, default 0
        Seeds the simulated samples. None gives different results on each call.
    n_jobs : int, optional
        The number of workers. By default every available core, or one for a Python function.
    progress : bool, optional
        Whether to show a progress bar. By default only for long work in a terminal or notebook.
    **options
        The statistic's options, and `draws`. In a list, each gets those that it takes.

    Returns
    -------
    TestResult
        Its `fitted` is the distribution that was fitted to the data, and its `step` is the
        rounding step.

    See Also
    --------
    k_sample_test : Compares samples with each other.
    depthkit.plot.null : Draws the statistic among those of the simulated samples.

    References
    ----------
    Stute, González Manteiga and Presedo Quindimil (1993), "Bootstrap based goodness-of-fit-tests",
    Metrika 40.

    Examples
    --------
    >>> import depthkit as dk, scipy.stats
    >>> waits = scipy.stats.expon.rvs(size=100, random_state=0)
    >>> dk.goodness_of_fit(waits, scipy.stats.norm).pvalue
    0.001
    >>> dk.goodness_of_fit(waits, scipy.stats.gamma, known={"loc": 0}).pvalue > 0.05
    True
    >>> dk.goodness_of_fit(waits.round(1), scipy.stats.expon).step
    0.1
    """
    resamples = check.count("resamples", resamples, most=MOST_RESAMPLES)
    statistic = Kind.chosen(statistic, "test")
    own, shared = options_of_a_test(statistic, options, distribution=True)
    kind = read_kind(data, shared.get("metric"), takes_objects(statistic), "data")
    if reason := kind.why_no_coordinates(kind.rows, "data"):
        raise ValueError(f"A distribution is one of coordinates, but {reason}.")
    if not kind.has_coordinates:
        raise ValueError(f"A distribution is one of coordinates, and data holds {kind.noun}.")
    rows = kind.rows
    if len(rows) < 2:
        raise ValueError("data has one row. For the p-value of a point use dk.depth(eta='pvalue').")
    cells = cells_of(rows, step, kind.columns)
    family = family_of(distribution, known, rows, kind.columns, cells)
    if "draws" not in options:
        usual = shared["draws"] if family.is_pivotal else min(shared["draws"], _DRAWS_OF_EACH_FIT)
        shared["draws"] = max(2 * len(rows), usual)
    reference = Reference(family.fitted, rng=rng, n_jobs=n_jobs, progress=progress, **shared)
    law = reference.law
    assert law is not None
    if law.dimension != rows.shape[1]:
        raise ValueError(
            f"data has {rows.shape[1]} column(s), but the distribution has {law.dimension}."
        )
    if law.discrete and any(cells):
        if step is not None:
            raise ValueError("step is for a continuous distribution. Leave it out for this one.")
        cells = [None]
    steps = steps_of(cells)
    # In random order, a table that is sorted looks like the draws.
    rows = reference.kind.snapped(reference.rng("order").permutation(rows))[None]
    compute_terms = fit_terms(Scorer(statistic, reference, own), rows.shape[1], family.fitted_parts)
    with one_blas_thread():
        terms = compute_terms(
            Fits(family.comparable(rows), None if family.is_pivotal else lambda _: law)
        )
        draw = sampler_like(rows[0], cells, reference, family)
        null = _null_values(reference, family, draw, compute_terms, rows[0], len(terms), resamples)
    failed = resamples - null.shape[1]
    _check_null(null, failed)
    if not family.fitted_parts and not _is_possible(law, rows[0], steps[0]):
        terms = [term._replace(values=np.array([np.inf])) for term in terms]
    terms = [
        t._replace(values=np.append(t.values, row)) for t, row in zip(terms, null, strict=True)
    ]
    warn_if_constant(terms)
    step = steps if len(steps) > 1 else steps.item()
    return TestResult(*conclude(terms), family.unrounded or family.fitted, failed, step)


def _null_values(
    reference: Reference,
    family: Family,
    draw: Sampler,
    compute_terms: Callable[[Fits], list[Term]],
    rows: Array,
    terms: int,
    count: int,
) -> Array:
    """Return each term's values on the draws that could be fitted."""
    most = (_MOST_VALUES_IN_A_BATCH if family.is_pivotal else _MOST_VALUES_IN_A_SEARCH) // rows.size
    batch = max(1, min(_MOST_DRAWS_IN_A_BATCH, most))

    def task(starts: Array) -> Array:
        found = [np.empty((terms, 0))]
        for start in starts:
            fits = family.refit(draw(min(batch, count - start), reference.rng("null", start)))
            if len(fits.samples):
                found.append(np.array([term.values for term in compute_terms(fits)]))
        return np.hstack(found)

    starts = np.arange(0, count, batch)
    # The fits silence their warnings, and threads might otherwise leave it so.
    with warnings.catch_warnings():
        return reference._driver.run(task, starts, None, threaded=False, name="goodness_of_fit")


def _is_possible(law: Law, rows: Array, step: float) -> bool:
    """Whether all the rows may have come from the support, as far as the distribution says."""
    if law.discrete:
        return bool(law.mass(rows[:, 0]).all())
    if law.on_line:
        low, high = law.support()
        return bool(low <= rows.min() + step / 2 and rows.max() - step / 2 <= high)
    return True


def _check_null(null: Array, failed: int) -> None:
    count = failed + null.shape[1]
    if 2 * failed > count:
        raise ValueError(
            f"The fit failed on {failed:,} of {count:,} draws from the fitted distribution, so "
            "the data cannot be compared with them. Hold more parameters, or use more data."
        )
    if failed:
        warn(
            f"The fit failed on {failed:,} of {count:,} draws. The p-value compares the data with "
            "the others, on which it succeeded as it did on the data."
        )
    if (np.mean(null >= 1e300, axis=1) > 0.5).all():
        raise ValueError(
            "The statistic is infinite for most draws from the distribution itself, so it cannot "
            "tell a bad fit. Use the default statistic."
        )
