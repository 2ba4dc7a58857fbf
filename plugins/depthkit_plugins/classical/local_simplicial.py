"""The local simplicial depth of Agostinelli and Romanazzi."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import depthkit as dk
from depthkit import Array, Computed, options
from depthkit.laws import Law

from .._shared.fractions import counted
from .simplicial import DEFAULT_SIMPLICES, SimplexCounts, draw_subsets

_MOST_KEPT = 2**22


class LocalSimplicial(SimplexCounts):
    """Simplicial depth that counts only the simplices of volume below τ, and so sees several modes.

    Parameters
    ----------
    tau : float, optional
        By default the lower quartile of the positive volumes.
    exact, simplices
        As for "simplicial".

    Notes
    -----
    - Invariance: maps that keep volumes.
    - Cost: m^(d+1), or log m for one column.
    - Blind to: how far a point is from the rows once no small simplex holds it.

    References
    ----------
    Agostinelli and Romanazzi (2011), "Local depth", Journal of Statistical Planning and Inference
    141.

    Examples
    --------
    >>> dk.depth([1.5, 6], [1, 2, 10, 11], "local_simplicial", tau=2).round(3)
    array([0.167, 0.   ])
    """

    draws = 200

    def __init__(
        self,
        reference: dk.Reference,
        tau: float | None = None,
        exact: bool = True,
        simplices: int = DEFAULT_SIMPLICES,
    ) -> None:
        super().__init__(reference, exact, simplices)
        if tau is None:
            some = draw_subsets(reference.rng("simplices"), reference.size, 2000, self.corners)
            volumes, errors = self._volumes(some)
            tau = (
                float(np.quantile(volumes[volumes > errors], 0.25))
                if (volumes > errors).any()
                else math.inf
            )
            self.settled = {"tau": tau}
        self.tau = options.number("tau", tau, above=0, most=math.inf)
        self.law = reference.law_on_line
        self.uses_law = self.law is not None
        self.on_line = exact and reference.dimension == 1
        self.kept: list[Array] | None = None
        if self.on_line:
            self.ordered = np.sort(reference.rows[:, 0])
        elif self.total * self.corners <= 3 * _MOST_KEPT:
            self.kept = list(self._small())

    def score(self, patterns: Array) -> dk.Score:
        if self.law:
            return -self._chance(self.law, patterns[:, 0])
        return counted(self._counts(patterns[:, 0]), float(self.total))

    def leave_one_out(self, rows: Array) -> dk.Score:
        points = self.reference.rows[rows]
        if self.on_line:
            reach = self._reach(points[:, 0])
            low, high = (
                np.searchsorted(self.ordered, points[:, 0] + side) for side in (-reach, reach)
            )
            own = high - low - 1
        else:
            counts = (np.bincount(b.ravel(), minlength=self.reference.size) for b in self._small())
            own = np.asarray(sum(counts))[rows]
        return counted(self._counts(points) - own, self.total_without(rows))

    def search_space(self) -> dict[str, Sequence[Any]]:
        return (
            {"tau": options.round_numbers(self.tau / 10, self.tau * 50)}
            if self.tau < math.inf
            else {}
        )

    def cost(self, size: int) -> dk.Cost:
        if self.law:
            return self.law.cost_of_expect(1)
        if self.on_line:
            return dk.Cost(3e-7, 16, setup=self.reference.size * 1e-7)
        setup = 0 if self.kept else self.total * self.corners * 1e-7
        return dk.Cost(self.seconds_to_test(self.total), 8 * self.corners, setup)

    def _counts(self, points: Array) -> Computed:
        if not self.on_line:
            return self.test(points, self._small())
        # Count the short pairs that start at or below x, less those that also end below it.
        ordered, x = self.ordered, points[:, 0]
        ends = np.searchsorted(ordered, ordered + self._reach(ordered))
        numbers = np.arange(len(ordered))
        starting = np.concatenate([[0], np.cumsum(np.maximum(ends - numbers - 1, 0))])
        ending = np.concatenate(
            [[0], np.cumsum(np.maximum(numbers - np.searchsorted(ends, numbers, "right"), 0))]
        )
        slack = 2 * self.reference.rounding(x)
        return (
            starting[np.searchsorted(ordered, x + slack, "right")]
            - ending[np.searchsorted(ordered, x - slack)]
        )

    def _reach(self, values: Array) -> Computed:
        """Lengths below this are below τ by more than their rounding."""
        return self.tau - 2 * self.reference.rounding(
            np.abs(values) + min(self.tau, np.ptp(self.ordered))
        )

    def _small(self) -> Iterator[Array]:
        if self.kept is not None:
            yield from self.kept
            return
        for block in self.simplices():
            dk.checkpoint()
            volumes, errors = self._volumes(block)
            yield block[volumes + errors < self.tau]

    def _volumes(self, simplices: Array) -> tuple[Array, Array]:
        """Each volume, and a bound on its rounding by Hadamard's inequality."""
        volumes, errors = np.empty((2, len(simplices)))
        for block in dk.blocks(len(simplices), self.corners**2, 2**18):
            corners = self.reference.rows[simplices[block]]
            edges = corners[:, 1:] - corners[:, :1]
            spans = np.abs(edges).sum(axis=1)
            slack = self.corners * self.reference.rounding(corners[:, 0] + spans)
            with np.errstate(all="ignore"):
                volumes[block] = np.abs(np.linalg.det(edges))
                errors[block] = np.nan_to_num(spans.prod(axis=1) * (slack / spans).sum(axis=1))
        simplex = float(math.factorial(min(self.corners - 1, 170)))
        return np.minimum(volumes, 1e307) / simplex, np.minimum(errors, 1e307) / simplex

    def _chance(self, law: Law, x: Array) -> Computed:
        """The lower draw y is at most x, and the upper one is from x to just short of y + τ."""
        tau = min(self.tau, 1e300)
        upper = law.expect(
            lambda y: (y <= x) * np.maximum(law.below(y + tau) - law.below(x), 0), x - [tau, 0]
        )
        return 2 * upper - law.mass(x[:, 0]) ** 2
