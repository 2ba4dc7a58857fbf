"""What tests are built on: sums within the groups of many permutations at once, and ranks."""

from ._groupings import Groupings, members_of
from ._ties import places_in_ties, rank_rule

__all__ = ["Groupings", "members_of", "places_in_ties", "rank_rule"]
