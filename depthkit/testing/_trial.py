"""The statistic under test, prepared on a small sample."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.depth import Depth
from .._core.registry import StatisticLike
from .._runtime.types import Array


class Trial:
    def __init__(self, statistic: StatisticLike, dimension: int, options: dict[str, Any]) -> None:
        self._statistic, self._options = statistic, options
        rng = np.random.default_rng(0)
        self.rows = rng.standard_normal((30, dimension))
        self.model = self.prepare(self.rows)
        self.statistic = self.model.scorer.statistic
        least, most = self.statistic.sizes
        sizes = sorted({least, int(min(least + 3, most))})
        self.batches = [rng.standard_normal((7, size, dimension)) for size in sizes]
        self.totals = [self.model.pattern_statistic(batch) for batch in self.batches]

    def prepare(self, rows: Array, **options: Any) -> Depth:
        return Depth(rows, self._statistic, n_jobs=1, **(self._options | options))

    def gives_same(self, score: Callable[[Array], Any]) -> None:
        for batch, totals in zip(self.batches, self.totals, strict=True):
            assert_close(score(batch), totals)


def assert_close(actual: Any, expected: Any) -> None:
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-10)


def require(holds: Any, detail: str) -> None:
    if not np.all(holds):
        raise AssertionError(detail)
