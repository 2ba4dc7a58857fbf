"""Depths that are made for curves."""

import depthkit as dk

from .bands import Band, ModifiedBand
from .extremal import Extremal
from .supremum import Supremum


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"band": Band, "extremal": Extremal, "modified_band": ModifiedBand, "supremum": Supremum}
