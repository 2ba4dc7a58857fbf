"""Whitening by a sample's moments, and the choice of the rows to take them from."""

from ._linear import Whitening
from ._robust import bulk, core, least_determinant
from ._shrinkage import ridged, scatter

__all__ = ["Whitening", "bulk", "core", "least_determinant", "ridged", "scatter"]
