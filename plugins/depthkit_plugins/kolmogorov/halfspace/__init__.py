"""Tukey's halfspace depth: its counts, its regions and its form for distributions."""

from .statistic import Halfspace

__all__ = ["Halfspace"]
