"""The transforms η, from a statistic T to a depth."""

import depthkit as dk

from .calibrated import PValue, Rank
from .formulas import Complement, Likelihood, Majority, Negative, Reciprocal, Scaled


@dk.hookimpl
def depthkit_etas() -> dict[str, type[dk.Eta]]:
    return {
        "complement": Complement,
        "likelihood": Likelihood,
        "majority": Majority,
        "negative": Negative,
        "pvalue": PValue,
        "rank": Rank,
        "reciprocal": Reciprocal,
        "scaled": Scaled,
    }
