"""The outlier detector's default statistics."""

import depthkit as dk

from .curves import CurveOutlyingness
from .tables import Outlyingness


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"curve_outlyingness": CurveOutlyingness, "outlyingness": Outlyingness}
