"""The conditional model: what to expect of a column, given other columns."""

from ._basis import Basis, Scales
from ._normal import Normal

__all__ = ["Basis", "Normal", "Scales"]
