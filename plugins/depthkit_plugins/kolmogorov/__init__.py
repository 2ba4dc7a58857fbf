"""Statistics of the Kolmogorov–Smirnov type: the largest gap over a class of functions."""

import depthkit as dk

from .halfspace import Halfspace


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"halfspace": Halfspace}
