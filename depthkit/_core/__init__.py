"""A depth: its reference, its statistic, its η, and the scoring that joins them."""
