"""Adapts a plain function, or a test of SciPy's or R's, to the contract of a statistic."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from .. import options
from .._runtime.checks import read_only
from .._runtime.chunks import blocks
from .._runtime.errors import StatisticError
from .._runtime.types import Array, Computed
from .arguments import accepted, check_options, parameters_of
from .function_results import ResultReader, is_test_result
from .margins import Margin, has_exact_margins
from .reference import Reference
from .scores import describe
from .statistic import Statistic

_OWN_OPTIONS = ("use", "vectorized")
_VALUES_AT_ONCE = 2**18


class Function:
    """Calls the user's function, for as many patterns at a time as it takes."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        given: Mapping[str, Any],
        others: Collection[str],
        weights: Array | None = None,
    ) -> None:
        self.name, self.function, self.options = name, function, dict(given)
        self.use = options.choice("use", self.options.pop("use", "pvalue"), ("pvalue", "statistic"))
        vectorized = self.options.pop("vectorized", getattr(function, "vectorized", False))
        # A function that swallows any keyword may well ignore this one.
        if weights is not None and "sample_weight" in parameters_of(function):
            self.options["sample_weight"] = weights
        elif weights is not None:
            raise ValueError(
                f"Statistic {name!r} cannot honour sample_weight, as it has no parameter of that "
                "name."
            )
        check_options(f"Statistic {name!r}", function, 2, self.options, [*others, *_OWN_OPTIONS])
        self.read = ResultReader(name)
        inner = getattr(function, "func", function)  # That of a partial.
        from_scipy = str(getattr(inner, "__module__", "")).startswith("scipy.")
        #: R's functions take a chunk of patterns, and loop over it in R.
        self.each = getattr(function, "for_each_pattern", None)
        parameters = function.parameters if self.each else parameters_of(function)  # type: ignore[attr-defined]
        # SciPy's kstest calls its second sample `cdf`, and R's goftest its distribution `null`.
        second = parameters[1:2] if not (from_scipy and inner.__name__ == "kstest") else []
        self.takes_cdf = second == ["cdf"] or (second == ["null"] and bool(self.each))
        #: Whether it looks at a pattern only through the distribution function.
        self.takes_ranks = self.takes_cdf and (from_scipy or bool(self.each))
        axis_given = "axis" in {**getattr(function, "keywords", {}), **self.options}
        self.takes_axis = from_scipy and "axis" in parameters and not axis_given
        self.vectorized = options.flag("vectorized", vectorized) and not self.takes_axis
        if from_scipy and self.takes_cdf:
            self.read.is_test = True

    @staticmethod
    def options_of(function: Callable[..., Any], names: Iterable[str]) -> list[str]:
        """Return those of some options that a function takes."""
        return [name for name in names if name in _OWN_OPTIONS or accepted(function, 2, [name])]

    def __call__(
        self, samples: Array, against: Any, patterns: Array, use_pvalue: bool, names: Any
    ) -> Computed:
        """Return (K, k) values of T, for K views of k patterns.

        Each view has rows or a `Margin` to be compared `against`. `names` are the columns'.
        """
        if self.takes_ranks:
            pairs = zip(against, samples, strict=True)
            samples = np.array([margin.ranks(view) for margin, view in pairs])
            against = [None if self.each else _uniform_cdf] * len(samples)
        samples = read_only(samples)
        if self.takes_axis and samples.shape[3:] in ((), (1,)):
            try:
                return self._along_an_axis(samples, against, patterns, use_pvalue)
            except Exception:  # One at a time, the error names the pattern.
                pass
        views = zip(samples, against, strict=True)
        return np.array([self._view(*view, patterns, use_pvalue, names) for view in views])

    def _view(
        self, samples: Array, against: Any, patterns: Array, use_pvalue: bool, names: Any
    ) -> Any:
        function, given = self.function, self.options
        if self.vectorized or self.each:
            try:
                each = self.each
                result = (
                    each(samples, against, names, given)
                    if each
                    else function(samples, against, **given)
                )
            except Exception as error:
                for half in np.array_split(range(len(samples)), 2) if len(samples) > 1 else ():
                    self._view(read_only(samples[half]), against, patterns[half], use_pvalue, names)
                raise self._failure(error, samples[0], patterns) from error
            return self.read(result, patterns, use_pvalue)
        found = []
        for k, sample in enumerate(samples):
            try:
                result = function(sample, against, **given)
            except Exception as error:
                raise self._failure(error, sample, patterns[k : k + 1]) from error
            if not (isinstance(result, float) and self.read.is_test is False):
                bare = is_test_result(result) and not hasattr(result, "pvalue")
                if bare and use_pvalue and self.read.is_test is None and not self.takes_cdf:
                    self.read.check_tuple(
                        result, lambda rows: function(read_only(rows), against, **given), against
                    )
                result = self.read(result, patterns[k : k + 1], use_pvalue)[0]
            found.append(result)
        return found

    def _along_an_axis(
        self, samples: Array, against: Any, patterns: Array, use_pvalue: bool
    ) -> Array:
        views, count, size = samples.shape[:3]
        flat, found = samples.reshape(-1, size), np.empty(views * count)
        rows = np.empty((views, 0)) if self.takes_cdf else np.reshape(against, (views, -1))
        for block in blocks(len(flat), size + rows.shape[1], _VALUES_AT_ONCE):
            numbers = np.arange(block.start, block.stop)
            others = rows[numbers // count]
            # SciPy chooses some methods by whether any sample of a batch has ties.
            pooled = np.sort(np.hstack([flat[block], others]))
            tied = (pooled[:, 1:] == pooled[:, :-1]).any(axis=1)
            for kind in (tied, ~tied):
                if len(chosen := numbers[kind]):
                    second = against[0] if self.takes_cdf else others[kind]
                    result = self.function(flat[chosen], second, axis=-1, **self.options)
                    found[chosen] = self.read(result, patterns[chosen % count], use_pvalue)
        return found.reshape(views, count)

    def _failure(self, error: Exception, sample: Array, patterns: Array) -> StatisticError:
        hint = ""
        if self.vectorized:
            hint = (
                f" With vectorized=True it gets a batch of shape {(len(patterns), *sample.shape)}."
            )
        elif sample.dtype == object:
            hint = " The data are no numbers, so it got 1-D arrays of the objects themselves."
        elif sample.shape[1:] == (1,):
            hint = " It got (n, 1) arrays; dk.projected passes 1-D ones."
        elif isinstance(error, IndexError | AttributeError):
            hint = " It gets NumPy arrays, also for a frame: take columns by position."
        where = describe(patterns[0]) if len(patterns) == 1 else f"{len(patterns)} patterns at once"
        return StatisticError(
            f"Statistic {self.name!r} failed on {where}: "
            f"{type(error).__name__}: {str(error).rstrip('.')}.{hint}"
        )


def _uniform_cdf(ranks: Array) -> Array:
    return ranks


class FunctionStatistic(Statistic):
    """A function of a pattern, and of the reference's rows or its distribution function."""

    threaded = False
    takes_weights = takes_objects = True

    def __init__(self, reference: Reference, function: Function) -> None:
        self.reference, self.function = reference, function
        if function.takes_cdf:
            reference.refuse_weights("A test of a distribution function")
        # There is nothing to prepare, so only a function that takes batches gains from folds.
        self.slow_fit = None if function.vectorized else False
        self.uses_law = function.takes_cdf and has_exact_margins(reference)
        # A one-sample test's own p-value allows neither for the noise of a sample, nor for ties.
        continuous = self.uses_law and not (reference.law and reference.law.discrete)
        self.use_pvalue = function.use == "pvalue" and (continuous or not function.takes_cdf)

    @classmethod
    def prepare(cls, reference: Reference, options: dict[str, Any]) -> Statistic:
        function = options["function"]
        if cls is FunctionStatistic and function.takes_cdf and reference.dimension > 1:
            raise ValueError(
                f"Statistic {function.name!r} takes a distribution function, which needs one "
                "column. For several, use dk.projected(test)."
            )
        return super().prepare(reference, options)

    def score(self, patterns: Array) -> Computed:
        reference, function = self.reference, self.function
        if function.takes_cdf:
            margin = [Margin(reference, np.ones(1))]
            return function(patterns[None, ..., 0], margin, patterns, self.use_pvalue, None)[0]
        rows, samples = read_only(reference.rows), patterns
        if rows.dtype == object:
            rows, samples = rows[:, 0], samples[..., 0]
        return function(samples[None], [rows], patterns, self.use_pvalue, reference.columns)[0]

    @property
    def gives_pvalue(self) -> bool:
        """Whether T is 1 − p. Only a first result can tell."""
        return self.use_pvalue and bool(self.function.read.is_test)

    def constant(self, size: int, without: Array | None = None) -> float:
        return float(self.gives_pvalue)

    def default_eta(self, size: int) -> str:
        if not (self.function.read.is_test and self.function.use == "pvalue"):
            return "reciprocal"
        return "complement" if self.use_pvalue else "pvalue"
