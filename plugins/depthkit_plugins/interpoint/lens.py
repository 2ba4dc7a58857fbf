"""Lens and spherical depth: the fraction of the pairs of rows that have the point between them."""

from typing import Any, ClassVar, Literal

import depthkit as dk
from depthkit import Array, Computed
from depthkit.laws import Law

from .._shared.fractions import OneMinusFraction, counted
from .triangles import triangles


class Lens(OneMinusFraction):
    """The fraction of the pairs of rows that are farther from each other than from the point.

    Notes
    -----
    - Invariance: similarity.
    - Cost: m².
    - Blind to: how far a remote point is, and the columns with small units.

    References
    ----------
    Liu and Modarres (2011), "Lens data depth and median", Journal of Nonparametric Statistics 23.

    Examples
    --------
    >>> dk.depth([1.5, 20], [0, 1, 2, 3], "lens").round(3)
    array([0.667, 0.   ])
    """

    takes: ClassVar[Literal["coordinates", "distances"]] = "distances"
    draws = 2000
    sizes = (1, 1)
    obtuse = False

    def __init__(self, reference: dk.Reference) -> None:
        self.reference, self.triangles = reference, triangles(reference, self.obtuse)

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        if reference.law_on_line:
            return LensOnLine(reference.law_on_line)
        return super().prepare(reference, options)

    def score(self, patterns: Array) -> dk.Score:
        return self._among(self.reference.size, patterns[:, 0])

    def leave_one_out(self, rows: Array) -> dk.Score:
        """No lens holds its own ends."""
        return self._among(self.reference.size - 1, self.reference.rows[rows])

    def cost(self, size: int) -> dk.Cost:
        return self.triangles.cost(size)

    def _among(self, size: int, points: Array) -> dk.Score:
        if size < 2:
            raise ValueError(f"This depth needs a pair of reference rows, but has only {size}.")
        return counted(self.triangles.count(points, shortest=False)[1], size * (size - 1))


class Spherical(Lens):
    """The fraction of the pairs of rows that are a diameter of an open ball that holds the point.

    Notes
    -----
    - Invariance: similarity.
    - Cost: m².
    - Blind to: how far a remote point is, and the columns with small units.

    References
    ----------
    Elmore, Hettmansperger and Xuan (2006), "Spherical data depth and a multivariate median", in
    Data Depth, DIMACS 72.

    Examples
    --------
    >>> dk.depth([0.5, 0.5], [[0, 0], [1, 0], [0, 1]], "spherical")
    0.3333333333333333
    """

    takes = "coordinates"
    obtuse = True


class LensOnLine(OneMinusFraction):
    """The chance that the point is strictly between two draws."""

    sizes = (1, 1)
    uses_law = True

    def __init__(self, law: Law) -> None:
        self.law = law

    def score(self, patterns: Array) -> Computed:
        return -2 * self.law.below(patterns[:, 0, 0]) * self.law.above(patterns[:, 0, 0])
