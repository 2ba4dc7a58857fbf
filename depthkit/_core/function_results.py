"""Reads T from whatever the user's function returns."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.errors import StatisticError
from .._runtime.types import Array
from .scores import describe


class ResultReader:
    """Takes numbers, test results and tuples, for one pattern or for several."""

    def __init__(self, name: str) -> None:
        self.name = name
        #: Whether the results are those of a test. Only a first one can tell.
        self.is_test: bool | None = None

    def __call__(self, result: Any, patterns: Array, use_pvalue: bool) -> Array:
        """Return T, less its constant, for each of the patterns that gave this result."""
        is_test = is_test_result(result)
        if use_pvalue and self.is_test is (not is_test):
            raise StatisticError(
                f"Statistic {self.name!r} gave a test result for some patterns and a number for "
                f"others, such as {describe(patterns[0])}. Return one kind."
            )
        self.is_test = is_test
        if not is_test:
            return self._numbers(result, patterns)
        statistic, pvalue = (
            (getattr(result, "statistic", None), result.pvalue)
            if hasattr(result, "pvalue")
            else result[:2]
        )
        if not use_pvalue:
            return self._numbers(statistic, patterns)
        if isinstance(pvalue, tuple | list | str | dict | None):
            raise self._not_a_pvalue(f"a {type(pvalue).__name__} as its second item")
        pvalues = self._numbers(pvalue, patterns)
        for k in np.flatnonzero((pvalues < 0) | (pvalues > 1 + 1e-9))[:1]:
            raise self._not_a_pvalue(f"the p-value {pvalues[k]} for {describe(patterns[k])}")
        return -np.minimum(pvalues, 1.0)

    def check_tuple(self, result: Any, test: Callable[[Array], Any], rows: Array) -> None:
        """Refuse a second item that ignores the pattern. `test` takes one against the rows."""
        try:
            with warnings.catch_warnings(action="ignore"):
                trials = [result, test(rows), test(rows + 10 * np.ptp(rows, axis=0))]
            firsts, seconds = ({np.asarray(t[k], float).item() for t in trials} for k in (0, 1))
        except Exception:  # It need not take a pattern as large as the reference.
            return
        if len(firsts) > 1 and len(seconds) == 1:
            raise self._not_a_pvalue(
                f"the second item {seconds.pop():g} for good and bad fits alike"
            )

    def _not_a_pvalue(self, what: str) -> StatisticError:
        return StatisticError(
            f"Statistic {self.name!r} gave {what}. A tuple is read as (statistic, p-value, ...). "
            "Wrap any other function so that it returns that, or one number, as in "
            "lambda pattern, reference: f(pattern, reference)[0]."
        )

    def _numbers(self, result: Any, patterns: Array) -> Array:
        values = np.asarray(result)
        boxed = values.dtype == object and all(hasattr(v, "__float__") for v in values.flat)
        if values.size == len(patterns) and (values.dtype.kind in "biuf" or boxed):
            return values.astype(float).ravel()
        where = describe(patterns[0]) if len(patterns) == 1 else f"{len(patterns)} patterns"
        if result is None:
            raise StatisticError(
                f"Statistic {self.name!r} gave None for {where}. Is a return missing?"
            )
        got = f"shape {values.shape}" if values.size != len(patterns) else repr(result)
        if len(patterns) > 1:
            raise StatisticError(
                f"Statistic {self.name!r} gave {got} for {where}. With vectorized=True it must "
                "return one real number for each."
            )
        raise StatisticError(
            f"Statistic {self.name!r} gave {got} for {where}, not one real number. "
            "A univariate test needs dk.projected(test) to work on several columns."
        )


def is_test_result(result: Any) -> bool:
    """Whether this holds a statistic and a p-value."""
    return hasattr(result, "pvalue") or (isinstance(result, tuple) and len(result) >= 2)
