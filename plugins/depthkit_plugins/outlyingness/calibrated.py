"""What the statistics of outlyingness share."""

import math

import depthkit as dk

#: Standardised values that differ by less than this tie.
SLACK = 1e-9


class Calibrated(dk.Statistic):
    """A statistic of single points, whose T is a surprise among the reference's own rows."""

    sizes = (1, 1)
    is_surprise = True

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, math.inf


class OfTables(Calibrated):
    """It takes categories and missing values, and curves as vectors."""

    takes = "tables"
