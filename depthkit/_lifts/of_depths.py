"""What the lifts share that work on another statistic's depths."""

import math
from collections.abc import Iterable
from typing import Any

from .._core.registry import StatisticLike, options_of, statistics
from .._core.scorer import Scorer
from .._core.statistic import Lift, Statistic
from .._runtime.types import Array


class LiftOfDepth(Lift):
    """Passes the user's options on to the statistic that it lifts."""

    def __init__(self, verb: str, statistic: StatisticLike) -> None:
        name, self.target = statistics().resolve(statistic)
        self.statistic, self.__name__ = statistic, f"{verb}({name})"

    @property
    def inner(self) -> list[Any]:
        return [self.target]

    def options_of(self, names: Iterable[str]) -> list[str]:
        return options_of(self.target, names)


class OneMinusDepth(Statistic):
    """`score` gives minus a depth. If that is a fraction, T is 1 − depth, which suits every η."""

    takes = "curves"
    sizes = (1, 1)

    def __init__(self, scorer: Scorer) -> None:
        if scorer.statistic.sizes[0] > 1:
            raise ValueError(
                f"This needs a depth of points, but {scorer.name!r} takes only patterns."
            )
        self.remedy = scorer.statistic.remedy
        self._is_fraction = scorer.statistic.default_eta(1) not in ("negative", "likelihood")

    def constant(self, size: int, without: Array | None = None) -> float:
        return float(self._is_fraction)

    def bounds(self, size: int) -> tuple[float, float]:
        return (0.0, 1.0) if self._is_fraction else (-math.inf, math.inf)

    def default_eta(self, size: int) -> str:
        return "complement" if self._is_fraction else "negative"
