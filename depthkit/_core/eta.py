"""The contract between the core and a transform η."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from .._runtime.types import Array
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

    def __init__(self, scorer: "Scorer") -> None:
        self.scorer = scorer

    @abstractmethod
    def __call__(self, scores: Scores) -> Array:
        """Return the depth of each pattern."""
