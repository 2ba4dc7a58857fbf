"""Statistics that see only the distances between points, under any metric."""

import depthkit as dk

from .energy import Energy, Likelihood
from .graphs import CrossMatch, SpanningTree
from .lens import Lens, Spherical
from .neighbors import Neighbors
from .triplet import Triplet


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {
        "cross_match": CrossMatch,
        "energy": Energy,
        "lens": Lens,
        "likelihood": Likelihood,
        "neighbors": Neighbors,
        "spanning_tree": SpanningTree,
        "spherical": Spherical,
        "triplet": Triplet,
    }
