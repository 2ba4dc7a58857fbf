"""Statistics that see only the distances between points, under any metric."""

import depthkit as dk

from .triplet import Lens, Triplet


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"lens": Lens, "triplet": Triplet}
