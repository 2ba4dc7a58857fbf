"""The classical depths, each as a statistic with an η like any other."""

import depthkit as dk

from .local_simplicial import LocalSimplicial
from .mahalanobis import Mahalanobis
from .oja import Oja
from .peeling import Peeling
from .projection import Projection
from .simplicial import Simplicial
from .whitened import L2, Spatial
from .zonoid import Zonoid


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {
        "l2": L2,
        "local_simplicial": LocalSimplicial,
        "mahalanobis": Mahalanobis,
        "oja": Oja,
        "peeling": Peeling,
        "projection": Projection,
        "simplicial": Simplicial,
        "spatial": Spatial,
        "zonoid": Zonoid,
    }
