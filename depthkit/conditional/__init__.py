"""The conditional model: what to expect of a column, given other columns or the past."""

from ._autoregression import Autoregression, Memory
from ._basis import Basis, Scales
from ._design import Design
from ._model import ConditionalModel
from ._normal import Normal

__all__ = ["Autoregression", "Basis", "ConditionalModel", "Design", "Memory", "Normal", "Scales"]
