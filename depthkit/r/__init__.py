"""Checks depths against R, and turns R's tests into statistics. It needs the extra ``r``."""

from ._compare import Comparison, compare
from ._counterparts import COUNTERPARTS
from ._function import RFunction, statistic
from ._session import RError

__all__ = ["COUNTERPARTS", "Comparison", "RError", "RFunction", "compare", "statistic"]
