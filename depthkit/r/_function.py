"""R functions as Python callables."""

import math
from typing import Any, NamedTuple

from ._session import call

_FORMALS = (
    "function(source) as.character(names(formals(args(match.fun(eval(parse(text = source)))))))"
)


class HTest(NamedTuple):
    """The two numbers of R's ``htest``."""

    statistic: Any
    pvalue: Any


class RFunction:
    """Any R function, given as its source or name. It may be called from any thread or process.

    Arrays go in as vectors and matrices. Numbers come back as arrays, text as a list, a list as
    a dict, and an ``htest`` as a (statistic, pvalue) pair. Each call starts from the same seed.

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

    def __reduce__(self) -> tuple[Any, ...]:
        return RFunction, (self.source,)

    def __repr__(self) -> str:
        return f"RFunction({self.source!r})"


def statistic(source: str) -> RFunction:
    """Turn an R goodness-of-fit test into a statistic, for every η.

    Parameters
    ----------
    source : str
        An R function of the pattern and the reference, as (n, d) and (m, d) matrices, and then
        any options. It returns a number that is large for a bad fit, or an ``htest``, whose
        p-value is then the depth. R's univariate tests pool the columns of a matrix, so lift them
        with `depthkit.projected`.

    Examples
    --------
    >>> import depthkit as dk
    >>> ks = dk.projected(dk.r.statistic("function(x, y) ks.test(x, y)"))
    >>> dk.depth([2.5, 9], [1, 2, 3, 4], ks).round(2)
    array([1. , 0.4])
    """
    return RFunction(source)
