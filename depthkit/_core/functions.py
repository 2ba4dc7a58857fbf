"""Adapts plain functions to the contracts of a statistic and of an η."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import options
from .._runtime.checks import read_only
from .._runtime.errors import StatisticError
from .._runtime.types import Array
from .arguments import accepted, check_options
from .eta import Eta
from .reference import Reference
from .scores import Scores, describe
from .statistic import Statistic

if TYPE_CHECKING:
    from .scorer import Scorer


class Function:
    """Calls the user's function, and reads T from whatever it returns."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        given: Mapping[str, Any],
        others: Collection[str],
    ) -> None:
        self.name, self.function, self.options = name, function, dict(given)
        self.use = options.choice("use", self.options.pop("use", "pvalue"), ("pvalue", "statistic"))
        check_options(f"Statistic {name!r}", function, 2, self.options, [*others, "use"])
        #: Whether T is 1 − p. Only a first result can tell, and all later ones must agree.
        self.gives_pvalue: bool | None = None

    @staticmethod
    def options_of(function: Callable[..., Any], names: Iterable[str]) -> list[str]:
        """Return those of some options that a function takes."""
        return [name for name in names if name == "use" or accepted(function, 2, [name])]

    def __call__(self, sample: Array, reference: Array, pattern: Array) -> float:
        try:
            result = self.function(sample, reference, **self.options)
        except Exception as error:
            hint = ""
            if sample.shape[1:] == (1,):
                hint = " It got (n, 1) arrays; dk.projected passes 1-D ones."
            elif isinstance(error, IndexError | AttributeError):
                hint = " It gets NumPy arrays, also for a frame: take columns by position."
            raise StatisticError(
                f"Statistic {self.name!r} failed on {describe(pattern)}: "
                f"{type(error).__name__}: {str(error).rstrip('.')}.{hint}"
            ) from error
        is_tuple = isinstance(result, tuple) and len(result) >= 2
        is_test = not isinstance(result, float) and (is_tuple or hasattr(result, "pvalue"))
        gives_pvalue = is_test and self.use == "pvalue"
        if gives_pvalue != self.gives_pvalue:
            if self.gives_pvalue is not None:
                raise StatisticError(
                    f"Statistic {self.name!r} gave a test result for some patterns and a number "
                    f"for others, such as {describe(pattern)}. Return one kind."
                )
            if gives_pvalue and not hasattr(result, "pvalue"):
                self._check_tuple(result, reference, pattern)
            self.gives_pvalue = gives_pvalue
        if not is_test:
            return result if isinstance(result, float) else self._number(result, pattern)
        statistic, pvalue = (
            (getattr(result, "statistic", None), result.pvalue)
            if hasattr(result, "pvalue")
            else result[:2]
        )
        if not gives_pvalue:
            return self._number(statistic, pattern)
        pvalue = self._number(pvalue, pattern)
        if pvalue < 0 or pvalue > 1 + 1e-9:
            raise self._not_a_pvalue(f"the p-value {pvalue} for {describe(pattern)}")
        return -min(pvalue, 1.0)

    def _check_tuple(self, result: tuple[Any, ...], reference: Array, pattern: Array) -> None:
        """Refuse a second item that is no number, or that ignores the pattern."""
        if isinstance(result[1], tuple | list | str | dict | None):
            raise self._not_a_pvalue(f"a {type(result[1]).__name__} as its second item")
        first, second = (self._number(item, pattern) for item in result[:2])
        try:
            with warnings.catch_warnings(action="ignore"):
                trials = [
                    [self._number(item, pattern) for item in self._try(rows, reference)[:2]]
                    for rows in (reference, reference + 10 * np.ptp(reference, axis=0))
                ]
        except Exception:  # It need not take a pattern as large as the reference.
            return
        firsts, seconds = zip((first, second), *trials, strict=True)
        if len(set(firsts)) > 1 and len(set(seconds)) == 1:
            raise self._not_a_pvalue(f"the second item {second:g} for good and bad fits alike")

    def _try(self, sample: Array, reference: Array) -> Any:
        return self.function(read_only(sample), reference, **self.options)

    def _not_a_pvalue(self, what: str) -> StatisticError:
        return StatisticError(
            f"Statistic {self.name!r} gave {what}. A tuple is read as (statistic, p-value, ...). "
            "Wrap any other function so that it returns that, or one number, as in "
            "lambda pattern, reference: f(pattern, reference)[0]."
        )

    def _number(self, result: Any, pattern: Array) -> float:
        value = np.asarray(result)
        if value.size == 1 and (value.dtype.kind in "biuf" or _is_boxed_number(value)):
            return float(value.item())
        if result is None:
            raise StatisticError(
                f"Statistic {self.name!r} gave None for {describe(pattern)}. Is a return missing?"
            )
        got = f"shape {value.shape}" if value.size != 1 else repr(result)
        raise StatisticError(
            f"Statistic {self.name!r} gave {got} for {describe(pattern)}, not one real number. "
            "A univariate test needs dk.projected(test) to work on several columns."
        )


def _is_boxed_number(value: Array) -> bool:
    return value.dtype == object and hasattr(value.item(), "__float__")


class FunctionStatistic(Statistic):
    """A function of a pattern and the reference."""

    threaded = False

    def __init__(self, reference: Reference, function: Function) -> None:
        self.reference, self.function = reference, function

    def score(self, patterns: Array) -> Array:
        rows = read_only(self.reference.rows)
        return np.array([self.function(pattern, rows, pattern) for pattern in patterns])

    def constant(self, size: int, without: Array | None = None) -> float:
        return 1.0 if self.function.gives_pvalue else 0.0

    def default_eta(self, size: int) -> str:
        return "complement" if self.function.gives_pvalue else "reciprocal"


class FunctionEta(Eta):
    """A function of an array of T."""

    def __init__(self, name: str, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        self.name, self.function, self.options = name, function, options

    def __call__(self, scores: Scores) -> Array:
        total = read_only(scores.total)
        try:
            depths = np.array(self.function(total, **self.options), dtype=np.float64)
        except Exception as error:
            raise StatisticError(
                f"eta {self.name!r} failed on an array of T: {type(error).__name__}: {error}"
            ) from error
        if depths.shape == total.shape:
            best, worst = depths[total.argmin()], depths[total.argmax()]
            if worst > best and not np.isclose(worst, best):
                raise StatisticError(
                    f"eta {self.name!r} must decrease, but it gave {best:g} at T = {total.min():g} "
                    f"and {worst:g} at T = {total.max():g}."
                )
        return depths


def prepare_eta(name: str, target: Any, scorer: "Scorer", given: Mapping[str, Any]) -> Eta:
    """Build an η from its class or its function."""
    check_options(f"eta {name!r}", target, 1, given)
    return target(scorer, **given) if isinstance(target, type) else FunctionEta(name, target, given)
