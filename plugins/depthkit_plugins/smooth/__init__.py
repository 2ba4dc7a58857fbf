"""Smooth tests: the default of `k_sample_test` and `goodness_of_fit`."""

import depthkit as dk

from .statistic import Smooth


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {"smooth": Smooth}
