"""What objects and precomputed distances share: they have no coordinates."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._runtime.types import Array
from .defaults import WITH_A_METRIC
from .kind import Kind


class MetricSpace(Kind):
    """Statistics see its points only through a metric."""

    defaults = WITH_A_METRIC
    has_coordinates = has_vectors = False

    def options_for(self, name: str, statistic: Any) -> Mapping[str, Any]:
        if statistic.takes in ("coordinates", "tables", "curves"):
            raise ValueError(
                f"Statistic {name!r} needs coordinates, not {self.noun}. Choose one that takes a "
                f"metric, such as {self.defaults['depth']!r}."
            )
        return {}

    def comparable(self, groups: Array, rng: np.random.Generator) -> tuple[Self, Array]:
        return self, np.ones(len(groups), bool)
