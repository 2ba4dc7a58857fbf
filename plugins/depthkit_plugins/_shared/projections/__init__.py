"""Univariate rank statistics along directions, which several families share."""

from .ranks import Tails, has_projections, projections, sorted_projections
from .splits import Splits
from .statistic import RankStatistic, RankTest
from .unit_interval import running_integral, values_on

__all__ = [
    "RankStatistic",
    "RankTest",
    "Splits",
    "Tails",
    "has_projections",
    "projections",
    "running_integral",
    "sorted_projections",
    "values_on",
]
