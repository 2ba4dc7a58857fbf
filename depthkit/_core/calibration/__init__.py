"""Held-out scores, the order of ties, p-values and thresholds: for every tool, in one place."""
