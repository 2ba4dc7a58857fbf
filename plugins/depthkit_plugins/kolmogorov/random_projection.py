"""The random Tukey depth, for vectors and for curves."""

from numbers import Number
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.directions import DEFAULT_COUNT, make_directions

from .._shared.fractions import OneMinusFraction, counted
from .._shared.projections import RankTest, Splits, Tails
from .line import closeness


class RandomProjection(RankTest, OneMinusFraction):
    """The largest Kolmogorov–Smirnov distance along directions that are drawn once.

    Parameters
    ----------
    directions : int or (K, d) array
    times : (d,) array, optional
        The rows are curves sampled at these rising times. Inner products are then integrals by
        the trapezoidal rule, and the directions are Brownian paths from a normal start.

    Notes
    -----
    - Invariance: shift and scale.
    - Cost: K log m.
    - Blind to: a direction that was not drawn, and how far a point is beyond the rows.

    References
    ----------
    Cuesta-Albertos and Nieto-Reyes (2008), "The random Tukey depth", Computational Statistics &
    Data Analysis 52.

    Examples
    --------
    >>> dk.depth([1, 1], [[0, 0], [1, 2], [2, 1], [3, 3]], "random_projection", directions=[[1, 1]])
    0.25
    """

    symmetric = True
    remedy = "The depths 'spatial' and 'energy' rank wide tables and curves."

    def __init__(
        self, reference: dk.Reference, directions: Any = DEFAULT_COUNT, times: Any = None
    ) -> None:
        vectors, self.exact = make_directions(directions, reference)
        if times is not None:
            if reference.stretch is not None:
                raise ValueError("times is for a plain table. Curves have their own grid.")
            steps = _steps(options.numbers("times", times), reference.dimension)
            if isinstance(directions, Number):
                vectors = (vectors * np.sqrt(np.concatenate([[1], steps]))).cumsum(axis=1)
            vectors = vectors * np.convolve(steps, [0.5, 0.5])
        super().__init__(reference, vectors)
        self.size = reference.size

    def along(self, tails: Tails) -> Computed:
        total = tails.rows or 1
        near = closeness(tails.below + tails.equal, tails.above + tails.equal, total)
        return near / -(total * tails.below.shape[-1])

    def along_splits(self, splits: Splits, below: Array) -> Array:
        return splits.largest_differences(below) - 1

    def score(self, patterns: Array) -> dk.Score:
        score = super().score(patterns)
        return score if self.uses_law or patterns.shape[1] > 1 else _with_counts(score, self.size)

    def leave_one_out(self, rows: Array) -> dk.Score:
        return _with_counts(super().leave_one_out(rows), self.size - 1)


def _with_counts(score: dk.Score, total: int) -> dk.Score:
    return counted(np.round(np.multiply(score, -total)), total)


def _steps(given: Array, dimension: int) -> Computed:
    if given.shape != (dimension,) or dimension < 2 or (np.diff(given) <= 0).any():
        raise ValueError(f"times must rise strictly, with one for each of the {dimension} columns.")
    return np.diff(given) / np.ptp(given)
