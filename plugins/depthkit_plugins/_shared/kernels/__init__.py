"""Means of a function of distance, on which the energy statistics are built."""

from .shapes import Distance, Gaussian, Kernel, Power, UserKernel, rule_of_thumb
from .statistic import KernelStatistic

__all__ = [
    "Distance",
    "Gaussian",
    "Kernel",
    "KernelStatistic",
    "Power",
    "UserKernel",
    "rule_of_thumb",
]
