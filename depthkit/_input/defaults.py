"""The one place that names the statistics which the tools use by default."""

from types import MappingProxyType

#: By tool, for rows of numbers.
OF_TABLES = MappingProxyType(
    {
        "depth": "halfspace",
        # Its regions are bounded and follow skewed data, whatever the units and the dimension.
        "region": "spatial",
        "chart": "spatial",
        "test": "smooth",
        "rank_test": "spatial",
        "outliers": "outlyingness",
        "covariance": "projection",
    }
)
OF_CURVES = MappingProxyType(
    OF_TABLES
    | {
        "depth": "modified_band",
        "region": "supremum",
        "chart": "modified_band",
        "outliers": "curve_outlyingness",
    }
)
#: For any kind of data, once the user gives a metric.
WITH_A_METRIC = MappingProxyType(
    {
        **dict.fromkeys(("depth", "region", "chart", "rank_test", "covariance"), "energy"),
        "test": "smooth",
        "outliers": "neighbors",
        "classifier": "neighbors",
    }
)
OF_MIXED_TABLES = MappingProxyType(
    OF_TABLES
    | dict.fromkeys(("region", "chart"), "neighbors")
    | dict.fromkeys(("median", "rank_test"), "energy")
)

#: The detector's report takes the expected value of a cell from this.
OF_CELLS = "cells"

#: Regression depth is this depth of the origin, among the signed rows of the design.
OF_FITS = "halfspace"

#: The classifiers search among these: for a normal class, and for one of any shape.
NORMAL_DEPTH, KERNEL_DEPTH = "mahalanobis", "likelihood"

#: These order the points whose T ties.
TIE_BREAKER_OF_COORDINATES = "mahalanobis", MappingProxyType({"estimator": "robust"})
TIE_BREAKER_OF_DISTANCES = "energy"


def is_default(statistic: object) -> bool:
    """Whether the user leaves the choice to the tool."""
    return statistic is None or (isinstance(statistic, str) and statistic == "auto")
