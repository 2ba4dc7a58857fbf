"""Tukey's counts of many points in the plane, at a cost of about m/∛q for each."""

import numpy as np

import depthkit as dk
from depthkit import Array
from depthkit.rounding import rough_median

from ..._shared.geometry import Frame
from . import _halfspace, _planar

_LEAST_ROWS, _LEAST_POINTS = 4000, 2000


def pays(frame: Frame, count: int) -> bool:
    """Whether so many points are counted faster together."""
    return frame.rank == 2 and frame.columns.shape[1] >= _LEAST_ROWS and count >= _LEAST_POINTS


def plan(frame: Frame, placed: Array) -> tuple[Array, dk.Cost]:
    """Order the points by angle, as those of one sector have like half planes."""
    seconds = 3e-8 * frame.columns.shape[1] / len(placed) ** (1 / 3)
    order = np.argsort(np.arctan2(*(placed - rough_median(frame.columns.T)).T))
    # A chunk is at least two set-ups long, and usually ten. Shorter ones would share too little.
    return order, dk.Cost(seconds, 16, setup=max(0.6 * _LEAST_POINTS, len(placed) / 640) * seconds)


def heaviest(frame: Frame, placed: Array) -> Array:
    """The most rows in an open half plane through each placed point."""
    pairs, places = np.unique(placed.view(complex).ravel(), return_inverse=True)
    distinct = pairs.view(float).reshape(-1, 2)
    counts = np.full(len(distinct), -1)
    if pays(frame, len(distinct)):
        counts = _planar.heaviest(frame, distinct)
    counts[counts < 0] = _halfspace.heaviest(frame, distinct[counts < 0], frame.columns.shape[1])
    return counts[places]
