"""The power-divergence statistics of Cressie and Read, over the cells of a partition."""

import depthkit as dk

from .divergence import CressieRead


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"cressie_read": CressieRead}
