"""The classical depths, each as a statistic with an η like any other."""

import depthkit as dk

from .mahalanobis import Mahalanobis
from .simplicial import Simplicial


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"mahalanobis": Mahalanobis, "simplicial": Simplicial}
