"""The triplet statistic of Bartoszyński, Pearl and Lawrence."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.laws import Law

from .._shared.builtin import BuiltIn
from .triangles import triangles


class _TripletForm(BuiltIn):
    """The quadratic form νᵀAν, however ν is found."""

    candidate_option = "weights"

    def __init__(self, weights: Any) -> None:
        self.matrix = _weight_matrix(weights)

    @abstractmethod
    def chances(self, points: Array, left_out: bool = False) -> Array:
        """The (2, q) chances that a pair is the shortest side, and the longest."""

    def score(self, patterns: Array) -> Array:
        count, size, width = patterns.shape
        chances = self.chances(patterns.reshape(-1, width))
        return _form(self.matrix, chances.reshape(2, count, size).mean(axis=2))

    def search_space(self) -> dict[str, Sequence[Any]]:
        steps = [(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]
        return {"weights": [(a / 20, b / 20, c / 20) for a, b, c in steps]}

    def score_candidates(self, values: Sequence[Any], points: Array, rows: Array | None) -> Array:
        matrices = np.array([_weight_matrix(weights) for weights in values])
        return _form(matrices, self.chances(points, rows is not None))

    def bounds(self, size: int) -> tuple[float, float]:
        return 0.0, float(_form(self.matrix, np.array([[0, 1, 0], [0, 0, 1]])).max())


class Triplet(_TripletForm):
    """How far a point is from making the shortest, middle and longest side equally likely.

    Two rows and the point form a triangle. ν₁, ν₂ and ν₃ are the chances that the side between
    the rows is the shortest, the middle and the longest one, each less ⅓. T = νᵀAν.

    Parameters
    ----------
    weights : three numbers ≥ 0, or a positive semidefinite 3 × 3 matrix
        The diagonal of A, or A itself.

    Notes
    -----
    - Invariance: similarity.
    - Cost: m², or m for one column.
    - Blind to: the density, which it follows only roughly, and the columns with small units.

    References
    ----------
    Dong and Lee (2014), "Depth functions as measures of representativeness", Statistical Papers 55.

    Examples
    --------
    >>> dk.depth([1.5, 20], [0, 1, 2, 3], "triplet").round(3)
    array([0.993, 0.783])
    """

    takes = "distances"
    draws = 2000

    def __init__(self, reference: dk.Reference, weights: Any = (0.5, 0.5, 0)) -> None:
        super().__init__(weights)
        self.reference, self.triangles = reference, triangles(reference)

    @classmethod
    def prepare(cls, reference: dk.Reference, options: dict[str, Any]) -> dk.Statistic:
        if reference.law_on_line:
            return TripletOnLine(reference.law_on_line, options["weights"])
        return super().prepare(reference, options)

    def chances(self, points: Array, left_out: bool = False) -> Array:
        """A pair that includes the point itself is neither the shortest side nor the longest."""
        return self.triangles.count(points, shortest=True) / (self.reference.size - left_out) ** 2

    def leave_one_out(self, rows: Array) -> Array:
        return _form(self.matrix, self.chances(self.reference.rows[rows], left_out=True))

    def cost(self, size: int) -> dk.Cost:
        return self.triangles.cost(size)


def _form(matrices: Array, chances: Array) -> Computed:
    first, third = chances - 1 / 3
    nu = np.array([first, -first - third, third])
    return np.maximum(((matrices @ nu) * nu).sum(axis=-2), 0)


def _weight_matrix(weights: Any) -> Array:
    given = options.numbers("weights", weights)
    matrix = np.diag(given) if given.shape == (3,) else given
    if matrix.shape != (3, 3):
        raise ValueError(f"weights has shape {given.shape}. Give three numbers, or a 3 × 3 matrix.")
    slack = 1e-12 * np.abs(matrix).max()
    if (
        not slack
        or np.abs(matrix - matrix.T).max() > slack
        or np.linalg.eigvalsh(matrix)[0] < -slack
    ):
        raise ValueError(
            "weights must be non-negative, or a symmetric positive semidefinite matrix, "
            f"and not all zero. Got {given.tolist()}."
        )
    return matrix


class TripletOnLine(_TripletForm):
    """ν for a distribution, by quadrature."""

    uses_law = True

    def __init__(self, law: Law, weights: Any) -> None:
        super().__init__(weights)
        self.law = law

    def chances(self, points: Array, left_out: bool = False) -> Array:
        law, x = self.law, points[:, :1]
        below, above = law.below(x[:, 0]), law.above(x[:, 0])

        def nearer(y: Array) -> Computed:
            """The other draw is strictly between the farther one, y, and its midpoint with x."""
            low, high = np.minimum(y, (x + y) / 2), np.maximum(y, (x + y) / 2)
            between = 1 - law.above(high) - law.mass(high) - law.below(low) - law.mass(low)
            return (y != x) * (2 * between + law.mass(y))

        shortest = law.expect(nearer, x)
        return np.array([shortest, 2 * below * above])

    def cost(self, size: int) -> dk.Cost:
        return self.law.cost_of_expect(size)
