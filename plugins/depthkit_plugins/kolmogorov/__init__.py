"""Statistics of the Kolmogorov–Smirnov type: the largest difference over a class of functions."""

import depthkit as dk

from .cabana import Cabana
from .function_class import FunctionClass
from .halfspace.statistic import Halfspace
from .random_projection import RandomProjection


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {
        "cabana": Cabana,
        "function_class": FunctionClass,
        "halfspace": Halfspace,
        "random_projection": RandomProjection,
    }
