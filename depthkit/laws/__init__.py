"""Distributions as references: every kind, under one interface."""

from ._law import Law, is_distribution
from ._mixture import NormalMixture

__all__ = ["Law", "NormalMixture", "is_distribution"]
