"""R functions as Python callables."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._runtime.types import Array
from ._session import call

_FORMALS = (
    "function(source) as.character(names(formals(args(match.fun(eval(parse(text = source)))))))"
)


# Applies a test to each pattern, and gives (statistic, p-value, whether it is a test) for each.
_FOR_EACH_PATTERN = """
function(f) function(.patterns, .reference, .columns, ...) {
  read <- function(result) {
    if (is.atomic(result) && !is.character(result) && length(result) == 1) return(c(result, NA, 0))
    if (inherits(result, "kSamples")) {
      for (name in intersect(c("ad", "qn", "st", "JT"), names(result))) {
        line <- rbind(result[[name]])[1, ]
        return(c(line[1], line[length(line)], 1))
      }
    }
    if (is.list(result) && "p.value" %in% names(result))
      return(c(c(result[["statistic"]], NA)[1], c(result[["p.value"]], NA)[1], 1))
    entries <- c(names(result), "1")
    stop("it gave a ", class(result)[1], " of length ", length(result), ", not one number or an ",
         "htest. Wrap it to pick one, as in function(x, y) f(x, y)[[",
         if (length(entries) > 1) deparse(entries[1]) else 1, "]]",
         if (length(entries) > 2) paste0(". Its entries are ", toString(names(result))))
  }
  shape <- dim(.patterns)[-1]
  as_table <- function(x) {
    if (length(shape) == 1) x else matrix(x, ncol = shape[2], dimnames = list(NULL, .columns))
  }
  y <- if (is.null(.reference)) stats::punif else as_table(.reference)
  flat <- matrix(.patterns, dim(.patterns)[1])
  vapply(seq_len(nrow(flat)), function(k) {
    x <- as_table(flat[k, ])
    set.seed(0)
    as.double(read(f(x, y, ...)))
  }, numeric(3))
}
"""
_WITH_COLUMNS = """
function(f) function(.points, .rows, .columns, ...) {
  colnames(.points) <- colnames(.rows) <- .columns
  f(.points, .rows, ...)
}
"""


class HTest(NamedTuple):
    """The two numbers of R's ``htest``."""

    statistic: Any
    pvalue: Any


class RFunction:
    """Any R function, given as its source or name. It may be called from any thread or process.

    Arrays go in as vectors and matrices. Numbers come back as arrays, text as a list, a list as
    a dict, and an ``htest`` as a (statistic, pvalue) pair. Each call starts from the same seed.

    Parameters
    ----------
    source : str
        R code that evaluates to a function, such as ``"ddalpha::depth.spatial"``.

    See Also
    --------
    statistic : Uses an R test as a statistic.

    Examples
    --------
    >>> RFunction("function(x, power) sum(x^power)")([1, 2], power=2)
    array([5.])
    """

    __module__ = "depthkit.r"

    def __init__(self, source: str) -> None:
        if not isinstance(source, str):
            raise TypeError(f"Give the R function as its source or its name, not {source!r}.")
        self.source = source
        words = " ".join(source.split())
        self.__name__ = words if len(words) <= 40 else words[:37] + "..."
        self.__doc__ = f"In R: {self.__name__}"
        #: The names of its arguments.
        self.parameters: list[str] = call(_FORMALS, [source], {})

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        result = call(self.source, arguments, keywords)
        if isinstance(result, dict) and "p.value" in result:
            parts = (result.get(name) for name in ("statistic", "p.value"))
            return HTest(*(math.nan if part is None else part for part in parts))
        return result

    def for_each_pattern(
        self, patterns: Array, reference: Array | None, columns: Any, options: Mapping[str, Any]
    ) -> Any:
        """Test a batch of patterns in one call, against rows or else the uniform distribution."""
        arguments = [patterns, reference, _as_text(columns)]
        statistics, pvalues, is_test = call(self.source, arguments, options, _FOR_EACH_PATTERN)
        if is_test.any() != is_test.all():
            raise TypeError("It gave an htest for some patterns, and a number for others.")
        return HTest(statistics, pvalues) if is_test.all() else statistics

    def on_tables(
        self, points: Array, rows: Array, columns: Any, options: Mapping[str, Any]
    ) -> Any:
        """Call it on two matrices with these column names."""
        return call(self.source, [points, rows, _as_text(columns)], options, _WITH_COLUMNS)

    def __reduce__(self) -> tuple[Any, ...]:
        return RFunction, (self.source,)

    def __repr__(self) -> str:
        return f"RFunction({self.source!r})"


def _as_text(columns: Any) -> list[str] | None:
    return columns and [str(column) for column in columns]


def statistic(source: str) -> RFunction:
    """Turn an R goodness-of-fit test into a statistic, for every η.

    Parameters
    ----------
    source : str
        An R function of the pattern and the reference, as (n, d) and (m, d) matrices with a
        frame's column names, and then any options. It returns a number that is large for a bad
        fit, or an ``htest`` or a result of kSamples, whose p-value is then the depth. If its second
        argument is named `null` or `cdf`, as in goftest, it gets the ranks F(x) and ``punif``. R's
        univariate tests pool the columns of a matrix, so lift them with `depthkit.projected`.

    See Also
    --------
    compare : Checks a depth against R.
    depthkit.projected : Extends a univariate test to several columns.

    Examples
    --------
    >>> import depthkit as dk
    >>> ks = dk.projected(dk.r.statistic("function(x, y) ks.test(x, y)"))
    >>> dk.depth([2.5, 9], [1, 2, 3, 4], ks).round(2)
    array([1. , 0.4])
    """
    return RFunction(source)
