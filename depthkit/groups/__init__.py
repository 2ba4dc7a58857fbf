"""Sums within the groups of many permutations at once, on which quick tests are built."""

from ._groupings import Groupings
from ._ties import places_in_ties

__all__ = ["Groupings", "places_in_ties"]
