"""What tests are built on: sums within the groups of many permutations at once, and ranks."""

from ._groupings import Groupings
from ._ties import places_in_ties, rank_rule

__all__ = ["Groupings", "places_in_ties", "rank_rule"]
