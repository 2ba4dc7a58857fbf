"""The directional distribution depth of Redivo and Viroli."""

import depthkit as dk

from .depth import Directional


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"directional": Directional}
