"""The base of statistics whose classical depth is a fraction: T = 1 − fraction."""

import depthkit as dk
from depthkit import Array

from .builtin import BuiltIn


class OneMinusFraction(BuiltIn):
    """`score` gives minus the fraction, so that the default η returns it to the last bit."""

    def constant(self, size: int, without: Array | None = None) -> float:
        return 1.0

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, 1.0

    def default_eta(self, size: int) -> str:
        return "complement"


def counted(count: Array, total: float | Array) -> dk.Score:
    """Score by count/total, and rank by the count.

    A row that is left out has one row fewer to count among. By fractions, it would never tie with
    a new point of the same count, and p-values would be too small by the size of that tie.
    """
    return -(count / total), -count
