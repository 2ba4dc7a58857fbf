"""Lifts a univariate test to any dimension, along directions."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from .. import options
from .._core.arguments import name_of
from .._core.functions import Function, FunctionStatistic
from .._core.margins import Margin, heights
from .._core.reference import Reference
from .._core.statistic import Lift, Statistic
from .._core.storage import stored_in
from .._runtime.checks import read_only
from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ..directions import DEFAULT_COUNT, make_directions


@stored_in("depthkit")
def projected(test: Callable[..., Any], reduce: str = "max") -> Lift:
    """Lift a test of two 1-D samples to any dimension.

    Parameters
    ----------
    test : function
        Takes the projected pattern and reference, and returns a number or a test result. If its
        second parameter is named `cdf`, that gets the projection's distribution function.
    reduce : {"max", "mean"}, default "max"
        How T is combined over directions.

    Returns
    -------
    statistic
        Its options are `directions` (a count, by default 1,000, or an array with one in each row),
        `use`, `vectorized`, and those of `test`.

    See Also
    --------
    depthkit.r.statistic : Makes a statistic from an R test.
    integrated : Extends a depth to curves.

    Examples
    --------
    >>> import depthkit as dk, scipy.stats
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ks = dk.projected(scipy.stats.ks_2samp)
    >>> dk.depth([[0.5, 0.5], [9, 9]], square, ks, directions=5, use="statistic").round(2)
    array([0.67, 0.5 ])
    """
    if not callable(test):
        raise TypeError(f"test must be a function of two 1-D samples, not {test!r}.")
    return _Projected(test, options.choice("reduce", reduce, ("max", "mean")))


class _Projected(Lift):
    def __init__(self, test: Callable[..., Any], reduce: str) -> None:
        self.test, self.reduce, self.__name__ = test, reduce, f"projected({name_of(test)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return projected, (self.test, self.reduce)

    def bind(
        self, name: str, given: Mapping[str, Any], others: Collection[str]
    ) -> tuple[type[Statistic], dict[str, Any]]:
        own = dict(given)
        lifting = {"reduce": self.reduce, "directions": own.pop("directions", DEFAULT_COUNT)}
        function = Function(name, self.test, own, [*others, "directions"])
        return ProjectedStatistic, {"function": function, **lifting}

    def options_of(self, names: Iterable[str]) -> list[str]:
        return [n for n in names if n == "directions" or Function.options_of(self.test, [n])]


class ProjectedStatistic(FunctionStatistic):
    """A function of two 1-D samples, applied along directions."""

    takes_objects = False

    def __init__(
        self, reference: Reference, function: Function, reduce: str, directions: int | Array
    ) -> None:
        super().__init__(reference, function)
        self.reduce = reduce
        # A one-sided test tells a direction from its opposite, so the whole sphere is needed.
        self.directions, self.exact = make_directions(directions, reference, axes=False)

    def score(self, patterns: Array) -> Computed:
        reference, function = self.reference, self.function
        totals = np.empty((len(self.directions), len(patterns)))
        for block in blocks(
            len(totals), patterns[..., 0].size + reference.size * (not self.uses_law)
        ):
            directions = self.directions[block]
            against = (
                [Margin(reference, direction) for direction in directions]
                if function.takes_cdf
                else read_only(heights(reference.rows, directions))
            )
            samples = heights(patterns, directions)
            totals[block] = function(samples, against, patterns, self.use_pvalue, None)
        return totals.max(axis=0) if self.reduce == "max" else totals.mean(axis=0)
