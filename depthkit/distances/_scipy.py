"""SciPy's metrics."""

from functools import cached_property
from typing import Any

import numpy as np

from .._types import Array
from ._metric import Metric

NORMS = ("chebyshev", "cityblock", "euclidean", "mahalanobis", "minkowski", "seuclidean")
OTHERS = (
    *("braycurtis", "canberra", "correlation", "cosine", "dice", "hamming", "jaccard"),
    *("jensenshannon", "rogerstanimoto", "russellrao", "sokalsneath", "sqeuclidean", "yule"),
)


class SciPyMetric(Metric):
    """A metric of ``scipy.spatial.distance.cdist``."""

    def __init__(self, rows: Array, epsilon: Array, name: str, parameters: dict[str, Any]) -> None:
        super().__init__(rows, epsilon)
        self.name, self.parameters = name, parameters
        square = (rows.shape[1],) * 2
        if "VI" in parameters and np.shape(np.atleast_2d(parameters["VI"])) != square:
            raise ValueError(f"VI has shape {np.shape(parameters['VI'])}, but must be {square}.")
        try:
            self._cdist(rows[:1], rows[:1])
        except (TypeError, ValueError) as error:
            reason = str(error).partition("\n")[0] if isinstance(error, ValueError) else ""
            raise type(error)(
                f"Metric {name!r} cannot take {' and '.join(parameters)} as given. {reason}"
            ) from error

    def between(self, points: Array, rows: Array) -> Array:
        distances = self._cdist(points, rows)
        if not np.isfinite(distances).all():
            point, row = np.argwhere(~np.isfinite(distances))[0]
            raise ValueError(
                f"Metric {self.name!r} is undefined between {points[point]} and {rows[row]}. "
                "Drop such rows, or choose another metric."
            )
        return np.maximum(distances, 0, out=distances)

    def _cdist(self, points: Array, rows: Array) -> Array:
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(points, rows, self.name, **self.parameters))

    def _radius(self, points: Array) -> Array:
        if self.name not in NORMS:
            return super()._radius(points)
        return np.asarray(self._rounding(points) @ self._axis_lengths)

    @cached_property
    def _axis_lengths(self) -> Array:
        origin = np.zeros((1, self.rows.shape[1]))
        axes = (np.eye(1, origin.size, axis) for axis in range(origin.size))
        return np.array([self._cdist(axis, origin).item() for axis in axes])
