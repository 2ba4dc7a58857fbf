"""Distributions as references: every kind, under one interface."""

from ._fits import Fits
from ._law import Law, is_distribution
from ._mixture import NormalMixture
from ._summed import with_bounded_sums

__all__ = ["Fits", "Law", "NormalMixture", "is_distribution", "with_bounded_sums"]
