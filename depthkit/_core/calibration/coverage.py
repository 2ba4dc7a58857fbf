"""Thresholds: the ranks at which to cut held-out rows, for a stated coverage and confidence."""

import math
from typing import NamedTuple

import numpy as np

from ... import options as check
from ..._runtime.types import Array
from ..reference import Reference


class Coverage(NamedTuple):
    """The fraction of new points to hold: on average, or at least that with a `confidence`."""

    fraction: float
    confidence: float | None

    @classmethod
    def of(cls, fraction: object, confidence: object) -> Coverage:
        """Check the user's arguments."""
        given = None if confidence is None else _probability("confidence", confidence)
        return cls(_probability("coverage", fraction), given)

    def __str__(self) -> str:
        sure = f" at {100 * self.confidence:g}% confidence" if self.confidence else ""
        return f"{100 * self.fraction:g}% coverage{sure}"

    @property
    def least_rows(self) -> int:
        """The fewest rows whose most outlying one gives a threshold."""
        if self.confidence is None:
            return check.share_of(self.fraction / (1 - self.fraction) * (1 - 1e-9), 1)
        return check.share_of(math.log1p(-self.confidence) / math.log(self.fraction), 1)

    def rank(self, count: int) -> int:
        """Which of so many held-out rows to cut at, from 1 for the most outlying (Wilks)."""
        from scipy.special import betaincc

        if self.confidence is None:
            return count + 1 - check.share_of(self.fraction, count + 1)
        ranks = np.arange(1, count + 1)
        chances = betaincc(count + 1 - ranks, ranks, self.fraction)
        return int(np.count_nonzero(chances >= self.confidence * (1 - 1e-12)))

    def need_rows(self, reference: Reference, to_fit: int) -> None:
        """Refuse a sample that is too small."""
        if reference.law is None and reference.size < self.least_rows + to_fit:
            raise ValueError(
                f"A region of {self} needs at least {self.least_rows + to_fit} "
                f"{reference.kind.noun}, but there are {reference.size}. Ask for less coverage."
            )

    def split(
        self, reference: Reference, to_fit: int, eligible: Array | None = None
    ) -> tuple[Array, Array]:
        """Return the numbers of the rows to fit to, at least so many, and those to hold out."""
        self.need_rows(reference, to_fit)
        order = reference.rng("coverage").permutation(reference.size)
        count = max(self.least_rows, min(reference.size // 2, reference.size - to_fit))
        held = np.sort((order if eligible is None else order[eligible[order]])[:count])
        return np.delete(np.arange(reference.size), held), held


def _probability(name: str, value: object) -> float:
    if not 0 < (number := check.number(name, value)) < 1:
        raise ValueError(f"{name} must be a fraction between 0 and 1, such as 0.95, not {value}.")
    return number
