"""The outlier detector's default statistics."""

import depthkit as dk

from .cells import Cells
from .curves import CurveOutlyingness
from .tables import Outlyingness


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"cells": Cells, "curve_outlyingness": CurveOutlyingness, "outlyingness": Outlyingness}
