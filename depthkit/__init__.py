"""Statistical data depth from any goodness-of-fit statistic.

A depth is a reference, a statistic T and a decreasing transform η.

>>> import depthkit as dk
>>> dk.depth([1, 2, 3, 4, 5])
array([0.2, 0.4, 0.6, 0.4, 0.2])
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

if find_spec("._euclidean", __name__) is None:
    raise ImportError(
        "This is depthkit's source folder, whose kernels are not built. Start Python in another "
        "directory to use an installed copy, or build them here with: pip install -e ."
    )

from ._depth import Depth, depth
from ._driver import Cost, blocks, checkpoint
from ._errors import StatisticError
from ._eta import Eta
from ._functions import projected
from ._median import median
from ._mixture import NormalMixture
from ._rank_test import rank_test
from ._reference import Reference
from ._region import Region, region
from ._registry import etas, register_eta, register_statistic, statistics
from ._scorer import Scorer, Scores
from ._statistic import Score, Statistic
from ._tune import Tuning, tune
from ._types import Array
from .hookspecs import hookimpl

__version__ = "0.2.0"

__all__ = [
    "Array",
    "Cost",
    "Depth",
    "Eta",
    "NormalMixture",
    "Reference",
    "Region",
    "Score",
    "Scorer",
    "Scores",
    "Statistic",
    "StatisticError",
    "Tuning",
    "blocks",
    "checkpoint",
    "depth",
    "etas",
    "hookimpl",
    "median",
    "projected",
    "rank_test",
    "region",
    "register_eta",
    "register_statistic",
    "statistics",
    "tune",
]

_LOADED_ON_FIRST_USE = ("learn", "plot", "r", "testing")


def __getattr__(name: str) -> ModuleType:
    if name in _LOADED_ON_FIRST_USE:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_LOADED_ON_FIRST_USE]
