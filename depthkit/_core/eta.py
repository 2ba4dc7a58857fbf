"""The contract between the core and a transform η, and plain functions as η."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.checks import read_only
from .._runtime.errors import StatisticError
from .._runtime.types import Array
from .arguments import check_options, honours_weights
from .scores import Scores

if TYPE_CHECKING:
    from .scorer import Scorer


class Eta(ABC):
    """A decreasing transform from T to depth that may depend on the reference.

    Write ``__call__``. The parameters of ``__init__`` after `scorer` are its `eta_options`.

    Examples
    --------
    >>> import depthkit as dk
    >>> class AgainstWorstRow(dk.Eta):
    ...     def __init__(self, scorer):
    ...         self.worst = scorer.score(scorer.reference.rows[:, None]).total.max()
    ...     def __call__(self, scores):
    ...         return 1 - scores.total / self.worst
    >>> dk.depth([2, 3], [1, 2, 3], "mahalanobis", eta=AgainstWorstRow)
    array([1., 0.])
    """

    #: A statistic whose declared range goes past this one is refused.
    domain: tuple[float, float] = (-math.inf, math.inf)
    #: False if rows, pairs or draws were sampled.
    exact: bool = True
    #: True if it scores some patterns again in its own way. T is then computed only if it asks.
    rescores: bool = False
    #: True if it honours ``reference.weights``, as any formula in T alone does.
    takes_weights: bool = False

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    @abstractmethod
    def __call__(self, scores: Scores) -> Array:
        """Return the depth of each pattern."""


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


def prepare_eta(name: str, target: Any, scorer: Scorer, given: Mapping[str, Any]) -> Eta:
    """Build an η from its class or its function."""
    check_options(f"eta {name!r}", target, 1, given)
    if isinstance(target, type) and not honours_weights(target):
        scorer.reference.refuse_weights(f"eta {name!r}")
    return target(scorer, **given) if isinstance(target, type) else FunctionEta(name, target, given)
