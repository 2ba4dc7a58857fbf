"""Statistics of the Cramér–von Mises type: mean squared differences over a class of functions."""

import depthkit as dk

from .cramer_von_mises import CramerVonMises
from .kernel_distances import BaringhausFranz, CharacteristicFunction


@dk.hookimpl
def depthkit_statistics() -> dict[str, type[dk.Statistic]]:
    return {
        "baringhaus_franz": BaringhausFranz,
        "characteristic_function": CharacteristicFunction,
        "cramer_von_mises": CramerVonMises,
    }
