"""The conditional model: what to expect of a column, given other columns."""

from ._basis import Basis, Scales
from ._design import Design
from ._model import ConditionalModel
from ._normal import Normal

__all__ = ["Basis", "ConditionalModel", "Design", "Normal", "Scales"]
