"""The statistic under study, and the samples that it is tried on."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._core.depth import Depth
from ..._core.registry import StatisticLike
from ..._runtime.errors import StatisticError
from ..._runtime.types import Array, Computed

PATTERN_SIZE = 20
#: How far each of two modes is from their centre, in standard deviations.
MODE = 3.0


@dataclass(frozen=True, repr=False, eq=False)
class Counterexample:
    """Two depths that a property would not allow. Print it to see why, and `rerun` it.

    Attributes
    ----------
    claim : str
    cases : two pairs (pattern, reference)
        A point is a pattern of one row.
    depths : two floats
    """

    claim: str
    cases: tuple[tuple[Array, Array], tuple[Array, Array]]
    depths: tuple[float, ...]
    statistic: StatisticLike
    options: Mapping[str, Any]

    def rerun(self, statistic: StatisticLike | None = None) -> tuple[float, ...]:
        """Compute the two depths again, or those of a mended statistic."""
        chosen = self.statistic if statistic is None else statistic
        return tuple(Depth(rows, chosen, **self.options).pattern(x) for x, rows in self.cases)

    def __repr__(self) -> str:
        return f"{self.claim}: the depths are {self.depths[0]:.4g} and {self.depths[1]:.4g}"


class Subject:
    """Prepares the statistic on any sample, with the user's options."""

    def __init__(self, statistic: StatisticLike, dimension: int, options: dict[str, Any]) -> None:
        self.statistic, self.dimension, self.options = statistic, dimension, options
        self.size = max(100, 10 * dimension)
        rng = self.rng("trial")
        self.trial = self.model(self.normal(rng))
        self.name = self.trial.scorer.name
        least, most = self.trial.scorer.statistic.sizes
        self.pattern_size = int(min(max(PATTERN_SIZE, least), most))
        failures = [self._failure(rng, size) for size in (least, self.pattern_size)]
        if failures[0] and failures[1]:
            raise failures[0]
        # A plain function declares no sizes, and shows them only by failing.
        self.takes_points = least == 1 and not failures[0]
        self.takes_patterns = self.pattern_size > 1 and not failures[1]
        own = getattr(self.trial.scorer.statistic, "gives_pvalue", False)
        #: Whether the depth is the p-value of a test of the user's.
        self.gives_pvalue = own and "eta" not in options
        if not (self.takes_points or own):
            # The default for a one-sample test would permute every pattern.
            self.options = {"eta": "negative", **options}

    def rng(self, purpose: str) -> np.random.Generator:
        """Return a generator that depends only on the user's seed and the purpose."""
        return np.random.default_rng([self.options["rng"], zlib.crc32(purpose.encode())])

    def model(self, rows: Array, **changes: Any) -> Depth:
        """Prepare it."""
        return Depth(rows, self.statistic, **self.options | changes)

    def depths(self, rows: Array, patterns: Array, **changes: Any) -> Array:
        """Return the depths of (q, d) points or (k, n, d) patterns."""
        model = self.model(rows, **changes)
        return model.eta(model.scores(patterns[:, None] if patterns.ndim == 2 else patterns))

    def counterexample(self, claim: str, *cases: tuple[Array, Array]) -> Counterexample:
        """Record two pairs of a point or pattern and a reference."""
        first, second = ((np.atleast_2d(pattern), rows) for pattern, rows in cases)
        depths = tuple(float(self.depths(rows, x[None])[0]) for x, rows in (first, second))
        return Counterexample(claim, (first, second), depths, self.statistic, self.options)

    def normal(self, rng: np.random.Generator, *shape: int) -> Array:
        """Draw standard normal rows: by default a sample."""
        return rng.standard_normal((*(shape or [self.size]), self.dimension))

    def two_modes(self, rng: np.random.Generator) -> Array:
        """Draw a sample whose halves are apart in the first column."""
        rows = self.normal(rng)
        rows[:, 0] += np.resize([MODE, -MODE], len(rows))
        return rows

    def skewed(self, rng: np.random.Generator, *shape: int) -> Computed:
        """Draw skewed, correlated rows."""
        return np.exp(self.normal(rng, *shape) / 2).cumsum(axis=-1)

    def _failure(self, rng: np.random.Generator, size: int) -> StatisticError | None:
        try:
            self.trial.pattern_statistic(self.normal(rng, 2, size))
        except StatisticError as error:
            return error
        return None
