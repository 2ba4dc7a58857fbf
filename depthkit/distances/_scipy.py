"""SciPy's metrics."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import options
from .._runtime.chunks import blocks
from .._runtime.types import Array, Computed
from ._euclid import Euclidean
from ._metric import Metric, Targets
from ._targets import Tiles

NORMS = ("chebyshev", "cityblock", "euclidean", "mahalanobis", "minkowski", "seuclidean")
OTHERS = (
    *("braycurtis", "canberra", "correlation", "cosine", "dice", "hamming", "jaccard"),
    *("jensenshannon", "rogerstanimoto", "russellrao", "sokalsneath", "sqeuclidean", "yule"),
)

_OF_BITS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")


class SciPyMetric(Metric):
    """A metric of ``scipy.spatial.distance.cdist``."""

    def __init__(self, rows: Array, epsilon: Array, name: str, parameters: dict[str, Any]) -> None:
        super().__init__(rows, epsilon)
        self.name, self.parameters = name, parameters
        self.ignores_origin = name in (*NORMS, "sqeuclidean")
        if name == "minkowski":
            options.number("p", parameters.get("p", 2), above=0, most=np.inf)
        if "V" in parameters and (options.numbers("V", parameters["V"]) <= 0).any():
            raise ValueError(f"V must be positive variances, not {parameters['V']}.")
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

        if self.name in _OF_BITS:
            points, rows = points != 0, rows != 0
        distances: Array = cdist(points, rows, self.name, **self.parameters)
        if self.name == "minkowski":
            self._mend_powers(distances, points, rows)
        elif self.name == "dice":
            distances[np.isnan(distances)] = 0  # Between two rows of zeros.
        elif self.name == "jensenshannon":
            # Between equal distributions it is the root of rounding, which may be negative.
            valid = [(part.min(axis=1) >= 0) & (part.max(axis=1) > 0) for part in (points, rows)]
            distances[np.outer(*valid) & ~(distances > 3e-8)] = 0
        return distances

    def _mend_powers(self, distances: Array, points: Array, rows: Array) -> None:
        """Compute again, by the largest difference, the distances whose powers left the doubles."""
        power, weights = self.parameters.get("p", 2), self.parameters.get("w", 1)
        if not 1 < power < np.inf:
            return
        pairs = np.argwhere((distances < 1e-290 ** (1 / power)) | ~np.isfinite(distances))
        for i, j in (pairs[block].T for block in blocks(len(pairs), rows.shape[1])):
            differences = np.abs(points[i] - rows[j]) * np.power(weights, 1 / power)
            largest = np.maximum(differences.max(axis=1), 5e-324)
            distances[i, j] = largest * np.linalg.norm(
                differences / largest[:, None], power, axis=1
            )

    def _radius(self, points: Array) -> Computed:
        if self.name not in NORMS:
            return super()._radius(points)
        return self._rounding(points) @ self._axis_lengths

    @cached_property
    def _axis_lengths(self) -> Array:
        origin = np.zeros((1, self.rows.shape[1]))
        axes = (np.eye(1, origin.size, axis) for axis in range(origin.size))
        return np.array([self._cdist(axis, origin).item() for axis in axes])


class Cityblock(SciPyMetric):
    """The sum of the differences, whose sums and order statistics come from a compiled kernel."""

    threaded = True

    @property
    def seconds(self) -> float:
        return 1e-10 * (5 + len(self.rows[0]))

    def targets(self, rows: Array, unit: float) -> Targets:
        return Tiles(self, rows, unit, cityblock=True)


class Cosine(SciPyMetric):
    """Half the squared distance between unit vectors, from the Euclidean kernels."""

    threaded = True

    @property
    def seconds(self) -> float:
        return 1e-10 * (5 + len(self.rows[0]))

    def targets(self, rows: Array, unit: float) -> Targets:
        return _Chords(self, rows, unit)

    def within(self, patterns: Array) -> Computed:
        units = self.directions(patterns.reshape(-1, patterns.shape[-1])).reshape(patterns.shape)
        distances = 1 - units @ units.mT
        return distances * (distances > 1e-15)

    def directions(self, points: Array) -> Computed:
        """Return the unit vectors."""
        with np.errstate(all="ignore"):
            lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
        for row in np.flatnonzero(~((lengths > 0) & (lengths < np.inf)))[:1]:
            self.between(points[[row]], points[[row]])  # This names it.
        return points / lengths[:, None]


class _Chords(Targets):
    metric: Cosine

    def __init__(self, metric: Cosine, rows: Array, unit: float) -> None:
        super().__init__(metric, rows, unit)
        directions = metric.directions(rows)
        self._chords = Euclidean(directions, metric.epsilon).targets(directions, 1.0)

    def __call__(self, points: Array, columns: slice = slice(None)) -> Computed:
        return np.square(self._chords(self.metric.directions(points), columns) / (2 * self.unit))

    def smallest(self, points: Array, rank: int) -> Computed:
        chords = self._chords.smallest(self.metric.directions(points), rank)
        return np.square(chords / (2 * self.unit))
