"""What to expect of the cells of compositions and directions, which are not their coordinates."""

from typing import Any

import numpy as np

from .._input.kind import Kind
from .._input.spherical import Angles
from .._runtime.types import Array, Computed
from .._summaries.median import median
from ..protocols import Expectation
from ..surprise import OUTLIER
from ._report import CellModel

_TAILS = np.array([0.025, 0.975])


class _OfValues(CellModel):
    """Its cells are the values as the user gave them."""

    def __init__(self, inliers: Kind) -> None:
        self.kind, self._schema = inliers, None

    def given(self, X: Any, rows: Array, numbers: Array, columns: Array) -> Computed:
        return self._values(X)[numbers, columns]

    @property
    def names(self) -> list[Any]:
        return self.kind.table.columns or [*range(self.kind._width)]

    @property
    def has_names(self) -> bool:
        return self.kind.table.columns is not None

    def _as_given(self, X: Any, numbers: Array, values: Array) -> Computed:
        return values

    def _values(self, X: Any) -> Array:
        return self.kind._read_queries(X, "X").values.reshape(-1, self.kind._width)


class PartModel(_OfValues):
    """Predicts each part from the ratios of the others, by a normal model of the log-ratios.

    The centred log-ratios cannot be taken for cells, as each is minus the sum of the others.
    """

    def __init__(self, inliers: Kind) -> None:
        super().__init__(inliers)
        rows = inliers.rows
        self._centre, covariance = rows.mean(axis=0), np.cov(rows.T, bias=True)
        # One more row, with the same spread every way, keeps the inverse finite.
        ridge = max(covariance.diagonal().mean() / len(rows), inliers.encoding_error**2)
        centring = np.eye(len(covariance)) - 1 / len(covariance)
        inverse = np.linalg.inv(covariance + ridge * np.eye(len(covariance)))
        self._precision = centring @ inverse @ centring

    def __call__(self, rows: Array) -> Expectation:
        from scipy.special import ndtri

        excess, surprise = self._excess(rows)
        # A part that is clearly wrong has no say in what is expected of the others.
        is_wrong = (surprise == surprise.max(axis=1, keepdims=True)) & (surprise > OUTLIER)
        mended = self._excess(rows - is_wrong * excess)
        excess, surprise = np.where(is_wrong, (excess, surprise), mended)
        expected = self.kind.decode(rows) * np.exp(-excess)
        low, high = np.exp(ndtri(_TAILS)[:, None] / np.sqrt(self._precision.diagonal()))
        return Expectation(expected, expected * low, expected * high, surprise)

    def _excess(self, rows: Array) -> tuple[Array, Array]:
        """By how much the log of each part passes what the others predict, and its surprise."""
        from scipy.special import log_ndtr

        weights = self._precision.diagonal()
        excess = (rows - self._centre) @ self._precision / weights
        return excess, -np.log(2) - log_ndtr(-np.abs(excess) * np.sqrt(weights))

    def _as_given(self, X: Any, numbers: Array, values: Array) -> Computed:
        return values * self._values(X)[numbers].sum(axis=1, keepdims=True)


class DirectionModel(_OfValues):
    """Expects the median. A direction is wrong as a whole, so all its columns are suspect."""

    def __init__(self, inliers: Kind) -> None:
        super().__init__(inliers)
        centre, values = np.asarray(median(inliers)).reshape(-1), inliers.decode(inliers.rows)
        if isinstance(inliers, Angles):
            opposite = centre - inliers.period / 2
            turned = (values - opposite) % inliers.period
            ends = (opposite + np.quantile(turned, _TAILS, axis=0)) % inliers.period
        else:
            ends = np.quantile(values, _TAILS, axis=0)
            ends = np.array([np.minimum(ends[0], centre), np.maximum(ends[1], centre)])
        self._usual = np.vstack([centre, ends, np.full(len(centre), 2 * OUTLIER)])

    def __call__(self, rows: Array) -> Expectation:
        return Expectation._make(self._usual[:, None].repeat(len(rows), axis=1))

    def _as_given(self, X: Any, numbers: Array, values: Array) -> Computed:
        if isinstance(self.kind, Angles):
            return values
        return values * np.hypot.reduce(self._values(X)[numbers], axis=1, keepdims=True)
