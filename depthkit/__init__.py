"""Statistical data depth from any goodness-of-fit statistic.

A depth is a reference, a statistic T and a decreasing transform η.

>>> import depthkit as dk
>>> dk.depth([1, 2, 3, 4, 5])
array([0.2, 0.4, 0.6, 0.4, 0.2])
"""

from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

if PathFinder.find_spec("_euclidean", [f"{__path__[0]}/distances"]) is None:
    raise ImportError(
        "This is depthkit's source folder, whose kernels are not built. Start Python in another "
        "directory to use an installed copy, or build them here with: pip install -e ."
    )

from ._core.calibration.calibration import Calibration
from ._core.depth import Depth, depth
from ._core.eta import Eta
from ._core.reference import Reference
from ._core.registry import etas, register_eta, register_statistic, statistics
from ._core.scorer import Scorer
from ._core.scores import Scores
from ._core.statistic import Score, Statistic
from ._inference.goodness_of_fit import goodness_of_fit
from ._inference.k_sample import k_sample_test
from ._inference.rank_test import rank_test
from ._inference.result import TestResult
from ._inference.study import Study, study
from ._inference.time_order.changes import change_points
from ._inference.time_order.monitor import Monitor
from ._input.compositions import Compositions
from ._input.curves import Curves
from ._input.kind import Kind
from ._input.spherical import Angles, UnitVectors
from ._lifts.combined import combined
from ._lifts.integrated import integrated
from ._lifts.local import local
from ._lifts.projected import projected
from ._regression.depth import regression_depth
from ._runtime.chunks import Cost, blocks, checkpoint
from ._runtime.errors import StatisticError
from ._runtime.types import Array, Computed
from ._summaries.band import Band
from ._summaries.make_region import region
from ._summaries.median import median
from ._summaries.region import Region
from ._summaries.tune import Tuning, tune
from .hookspecs import hookimpl
from .laws import NormalMixture

__version__ = "0.4.0"

__all__ = [
    "Angles",
    "Array",
    "Band",
    "Calibration",
    "Compositions",
    "Computed",
    "Cost",
    "Curves",
    "Depth",
    "Eta",
    "Kind",
    "Monitor",
    "NormalMixture",
    "Reference",
    "Region",
    "Score",
    "Scorer",
    "Scores",
    "Statistic",
    "StatisticError",
    "Study",
    "TestResult",
    "Tuning",
    "UnitVectors",
    "blocks",
    "change_points",
    "checkpoint",
    "combined",
    "depth",
    "etas",
    "goodness_of_fit",
    "hookimpl",
    "integrated",
    "k_sample_test",
    "local",
    "median",
    "projected",
    "rank_test",
    "region",
    "register_eta",
    "register_statistic",
    "regression_depth",
    "statistics",
    "study",
    "tune",
]

_LOADED_ON_FIRST_USE = ("learn", "plot", "r", "testing")


def __getattr__(name: str) -> ModuleType:
    if name in _LOADED_ON_FIRST_USE:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_LOADED_ON_FIRST_USE]
